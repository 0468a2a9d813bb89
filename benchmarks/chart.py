"""The chart in the docs."""

_ROW, _LABELS, _BARS = 30, 160, 420


def bar_chart(title: str, milliseconds: dict[str, float]) -> str:
    """An SVG of horizontal bars, shortest first, with skillcore's in colour."""
    height = _ROW * (len(milliseconds) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}" '
        'font-family="sans-serif" font-size="14" fill="#14213d">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="12" y="26" font-weight="bold">{title} (shorter is better)</text>',
    ]
    for row, name in enumerate(sorted(milliseconds, key=milliseconds.get)):
        top = 44 + row * _ROW
        time = milliseconds[name]
        width = _BARS * time / max(milliseconds.values())
        colour = "#1b6ca8" if name == "skillcore" else "#b8bec9"
        parts += [
            f'<text x="{_LABELS - 8}" y="{top + 15}" text-anchor="end">{name}</text>',
            f'<rect x="{_LABELS}" y="{top}" width="{width:.1f}" height="20" fill="{colour}"/>',
            f'<text x="{_LABELS + width + 8:.0f}" y="{top + 15}">{time:,.0f} ms</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
