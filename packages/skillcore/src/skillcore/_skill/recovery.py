"""Reading frontmatter that YAML refuses.

The block is cut at its keys and each is parsed alone. A key that still fails is cut again if it
holds further keys or a list, and otherwise keeps the text that was written.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from typing import Any

import yaml

from . import limits
from .document import not_closed
from .errors import UnreadableSkillError
from .frontmatter import TEXT_KEYS, Warnings, duplicate_key, parse_strictly

# A word and a colon; the space after it may be missing, or the colon typed full-width.
_KEY = re.compile(r"""(["']?)(\w[\w.-]*)\1 *(?::(?!//)|\N{FULLWIDTH COLON})(.*)""")
_ITEM = re.compile(r"()()-(?: |$)(.*)")
_BLOCK_STYLE = re.compile(r"[|>][+\-\d]* *(?:#.*)?")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_ODD_SPACE = "\t\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"
_INDENT = re.compile(f"(?m)^[ {_ODD_SPACE}]+")
_KEY_UNDER_NAME = re.compile(r"(?m)^name: .+\n( +)(?=[\w-]+: )")
_SPACE_AFTER_KEY = re.compile(f"(?m)^( *(?:[\\w.-]+:|-))[{_ODD_SPACE}]+")


# A heading with prose under it: the body has begun, and the `---` that was found is a rule in it.
_BODY = re.compile(r"\n\n#+ .*\n+(?![\w.-]+:)[^\s#]")


def recover(block: str, warnings: Warnings) -> dict[str, Any]:
    if _BODY.search(block):
        raise not_closed()
    tidy = _tidy(block, warnings)
    try:
        return parse_strictly(tidy, warnings)
    except yaml.YAMLError:
        return _mapping(tidy.splitlines(), 0, warnings, depth=0)


def _tidy(block: str, warnings: Warnings) -> str:
    """Replace the characters that YAML refuses, and that no reader can see."""
    if control := _CONTROL.search(block):
        line = block.count("\n", 0, control.start())
        warnings.append((line, "The frontmatter has a control character. Remove it."))
        block = _CONTROL.sub(" ", block)
    indented = _INDENT.sub(lambda found: re.sub("[^ ]", " ", found[0].expandtabs(2)), block)
    if indented != block:
        line = [*map(str.__eq__, block.split("\n"), indented.split("\n"))].index(False)
        warnings.append((line, "A line is indented with a tab or a special space. Use spaces."))
    if stray := _KEY_UNDER_NAME.search(indented):
        warnings.append((indented.count("\n", 0, stray.end()), "This key is indented. Align it."))
        indented = indented[: stray.start(1)] + indented[stray.end() :]
    spaced = _SPACE_AFTER_KEY.sub(r"\1 ", indented)
    return textwrap.dedent(spaced)


def _mapping(lines: list[str], first: int, warnings: Warnings, depth: int) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for offset, key, value, rest in _sections(lines, _KEY):
        if key in fields:
            warnings.append((first + offset, duplicate_key(key)))
        if value and not lines[offset].partition(":")[2].startswith(" "):
            warnings.append((first + offset, f"Write a colon and a space after `{key}`."))
        fields[key] = _value(key, value, rest, first + offset, warnings, depth)
    if fields and not _KEY.match(opening := next(filter(_has_content, lines))):
        warnings.append((first + lines.index(opening), "This line has no key, and was ignored."))
    return fields


def _sections(
    lines: list[str], start: re.Pattern[str]
) -> Iterator[tuple[int, str, str, list[str]]]:
    """For each line that starts a section: its index, key and value, and the lines under it."""
    starts = [(index, found) for index, line in enumerate(lines) if (found := start.match(line))]
    ends = [index for index, _ in starts[1:]] + [len(lines)]
    for (index, found), end in zip(starts, ends, strict=False):
        yield index, found[2], found[3].strip(), lines[index + 1 : end]


def _value(key: str, value: str, rest: list[str], line: int, warnings: Warnings, depth: int) -> Any:
    if depth > limits.YAML_DEPTH:
        raise UnreadableSkillError(
            f"The frontmatter nests deeper than the limit of {limits.YAML_DEPTH} levels."
        )
    found: Warnings = []
    try:
        parsed = parse_strictly("\n".join([f"{key}: {value}", *rest, ""]), found)
    except yaml.YAMLError:
        parsed = {}
    if list(parsed) == [key]:
        warnings += [(line + offset, message) for offset, message in found]
        return parsed[key]

    rest = ["" if text.startswith("#") else text for text in rest]
    inner = textwrap.dedent("\n".join(rest)).split("\n")
    opening = next(filter(_has_content, inner), "")
    if not _has_content(value) and key not in TEXT_KEYS:
        if _ITEM.match(opening):
            return [
                _item(key, item, more, line + 1 + offset, warnings, depth + 1)
                for offset, _, item, more in _sections(inner, _ITEM)
            ]
        if _KEY.match(opening):
            return _mapping(inner, line + 1, warnings, depth + 1)
    text = _as_written(value, inner)
    warnings.append((line, f"`{key}` is not valid YAML: {_cause(value or opening, text)}"))
    return text


def _item(key: str, item: str, more: list[str], line: int, warnings: Warnings, depth: int) -> Any:
    if _KEY.match(item) and re.match(r"\S+:( |$)", item):
        return _mapping([item, *(text[2:] for text in more)], line, warnings, depth)
    return _value(key, item, more, line, warnings, depth)


def _has_content(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")


def _as_written(value: str, rest: list[str]) -> str:
    if _BLOCK_STYLE.fullmatch(value):
        if value[0] == "|":
            return "\n".join(rest).strip()
        value = ""
    text = " ".join(filter(None, map(str.strip, [value, *rest])))
    quote, inside = text[:1], text[1:-1]
    if quote not in ("'", '"'):
        return text
    if text.count(quote) == 1:
        return text[1:]  # never closed
    # In `"a" or "b"` the outer marks belong to the words, and in `"say "hi" twice"` they do not.
    if text.endswith(quote) and not re.match(f"[^{quote}]*[^\\s({quote}]{quote}(?!\\w)", inside):
        return inside.replace(f"\\{quote}", quote).replace("''", "'")
    return text


def _cause(first_line: str, text: str) -> str:
    if first_line.startswith(("'", '"')):
        cause = "its quotes do not enclose the whole value, or it has a stray quote or backslash"
    elif first_line.startswith(("[", "{")):
        cause = "it has unquoted brackets"
    elif _BLOCK_STYLE.fullmatch(first_line):
        cause = "its lines are not indented evenly"
    elif first_line.startswith(tuple("`@*&!%|>?,-]}")):
        cause = "the value starts with a YAML indicator"
    elif ": " in text or text.endswith(":"):
        cause = "it has an unquoted colon"
    elif "\t" in text:
        cause = "it has a tab"
    else:
        cause = "a line is not indented, or follows a ' #' comment"
    return f"{cause}. It was read as text. Quote the value, or write it under `>-`."
