"""Reading frontmatter that YAML refuses.

The block is cut at its keys and each is parsed alone. A key that still fails is cut again if it
holds further keys or a list, and otherwise keeps the text that was written.
"""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from yaml import YAMLError

from . import keys, limits
from .document import not_closed
from .frontmatter import parse_strictly
from .nodes import Warnings, duplicate_key, no_space_after, too_deep

# A word, or a few in lower case, and a colon: perhaps full-width, perhaps with no space after it.
_KEY = re.compile(
    r"""(["']?)([\w$][\w.-]*|[a-z]+(?: [a-z]+){1,2})\1 *(?::(?!//|\\)|\N{FULLWIDTH COLON})(.*)"""
)
_ITEM = re.compile(r"()()-(?: |$)(.*)")
_BLOCK_STYLE = re.compile(r"[|>][+\-\d]* *(?:#.*)?")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_ODD_SPACE = "\t\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"
_INDENT = re.compile(f"(?m)^[ {_ODD_SPACE}]+")
_SPACE_AFTER_KEY = re.compile(f"(?m)^( *(?:[\\w.-]+:|-))[{_ODD_SPACE}]+")
# A heading with prose under it: the body has begun, and the `---` that was found is a rule in it.
_BODY = re.compile(r"\n\n#+ .*\n+(?![\w .-]+:)[^\W\d_]")


def recover(block: str, warnings: Warnings) -> dict[str, Any]:
    if _BODY.search(block):
        raise not_closed()
    lines = list(_realigned(_tidy(block, warnings).split("\n"), warnings))
    try:
        return parse_strictly("\n".join(lines), warnings)
    except YAMLError:
        return _mapping([line for line in lines if line != "..."], 0, warnings, depth=0)


def _tidy(block: str, warnings: Warnings) -> str:
    """Replace the characters that YAML refuses, and that no reader can see."""
    if control := _CONTROL.search(block):
        line = block.count("\n", 0, control.start())
        warnings.append((line, "The frontmatter has a control character. Remove it."))
        block = _CONTROL.sub(" ", block)
    indented = _INDENT.sub(lambda found: re.sub("[^ ]", " ", found[0].expandtabs(2)), block)
    if indented != block:
        line = [*map(str.__eq__, block.split("\n"), indented.split("\n"), strict=True)].index(False)
        warnings.append((line, "A line is indented with a tab or a special space. Use spaces."))
    return textwrap.dedent(_SPACE_AFTER_KEY.sub(r"\1 ", indented))


def _realigned(lines: list[str], warnings: Warnings) -> Iterator[str]:
    """Move left each well-known key that is indented under a key with a plain value."""
    under_a_value = False
    for number, line in enumerate(lines):
        found = _KEY.match(line.lstrip(" "))
        if found and line[0] == " " and under_a_value and keys.is_well_known(found[2]):
            warnings.append(
                (number, f"The key `{found[2]}` is indented. Align it with the others.")
            )
            line = line.lstrip(" ")
        if found and line[0] != " ":
            under_a_value = found[3].strip()[:1] not in ("", *"#&!|>[{\"'")
        yield line


def _mapping(lines: list[str], first: int, warnings: Warnings, depth: int) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for offset, key, value, rest in _sections(lines, _KEY):
        if not depth and key != key.lower() and keys.is_well_known(key.lower()):
            warnings.append((first + offset, f"Write the key `{key}` in lower case."))
            key = key.lower()
        if key in fields:
            warnings.append((first + offset, duplicate_key(key)))
        if value and not lines[offset].partition(":")[2].startswith(" "):
            warnings.append((first + offset, no_space_after(key)))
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
        raise too_deep()
    role = key if keys.is_well_known(key) else "value"
    found: Warnings = []
    try:
        parsed = parse_strictly("\n".join([f"{role}: {value}", *rest, ""]), found)
    except YAMLError:
        parsed = {}
    if list(parsed) == [role]:
        warnings += [(line + offset, message) for offset, message in found]
        return parsed[role]

    inner = _unindented(["" if text.startswith("#") else text for text in rest])
    opening = next(filter(_has_content, inner), "")
    if not _has_content(value) and key not in keys.TEXT:
        count = len(warnings)
        if collection := _collection(key, opening, inner, line + 1, warnings, depth + 1):
            if len(warnings) == count:
                warnings.append((line, f"The lines under `{key}` are not indented evenly."))
            return collection
    if key not in keys.PROSE:
        value = re.sub(r" # .*", "", value)
    text = _as_written(value, inner)
    warnings.append((line, f"`{key}` is not valid YAML: {_cause(value or opening, text)}"))
    return text


def _unindented(lines: list[str]) -> list[str]:
    """The lines, moved left by as much of the first one's indent as each has."""
    opening = next(filter(_has_content, lines), "")
    width = len(opening) - len(opening.lstrip(" "))
    return [line[:width].lstrip(" ") + line[width:] for line in lines]


def _collection(
    key: str, opening: str, lines: list[str], first: int, warnings: Warnings, depth: int
) -> dict[str, Any] | list[Any] | None:
    if not _ITEM.match(opening):
        return _mapping(lines, first, warnings, depth) if _KEY.match(opening) else None
    return [
        _mapping([item, *_unindented(more)], first + offset, warnings, depth)
        if _KEY.match(item) and re.match(r"\S+:( |$)", item)
        else _value(key, item, more, first + offset, warnings, depth)
        for offset, _, item, more in _sections(lines, _ITEM)
    ]


def _has_content(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")


def _as_written(value: str, rest: list[str]) -> str:
    if _BLOCK_STYLE.fullmatch(value):
        if value[0] == "|":
            return "\n".join(rest).strip()
        value = ""
    value = re.sub(r"^[|>][+-]? +(?=[^\W\d_])", "", value)  # text begun on the indicator's line
    return _unquoted(" ".join(filter(None, map(str.strip, [value, *rest]))))


def _unquoted(text: str) -> str:
    if (quote := text[:1]) not in ("'", '"'):
        return text
    if text.count(quote) == 1:
        return text[1:]  # never closed
    before_comment, found, _ = text.rpartition(" # ")
    if found and before_comment.rstrip().endswith(quote):
        text = before_comment.rstrip()
    inside = text[1:-1]
    # In `"a" or "b"` the outer marks belong to the words, and in `"say "hi" twice"` they do not.
    closes_early = re.match(f"[^{quote}]*[^\\s({quote}]{quote}(?!\\w)", inside)
    if text.endswith(quote) and not (closes_early and inside.count(quote) % 2 == 0):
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
