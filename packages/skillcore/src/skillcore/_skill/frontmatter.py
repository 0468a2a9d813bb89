"""Reading frontmatter as its author meant it.

- A scalar is the text that was written. Only unquoted true and false become booleans.
- Where YAML would misread prose, the prose is kept, with a warning.
- A block that YAML refuses is read again key by key, in `recovery`.
"""

import re
import sys
from typing import Any

from yaml import MappingNode, Node, ScalarNode, YAMLError

from . import keys
from .nodes import Converter, Warnings, compose, duplicate_key, merged
lazy from .recovery import recover

# After a blank line, a heading that stands alone or a line of prose.
_LIKE_A_BODY = r"""(?m)\n\n(?=#+ .*\n\n(?:##|[A-Z])|(?![\w$.-]+ *:)[^\W\d_])"""
_BULLET = re.compile(r"(?m)^ *- *(?=[\w*./:-]+(?:\(|$))")
_NUMBER_SIGN = re.compile(r" +#\d")


def parse(block: str, warnings: Warnings) -> dict[str, Any]:
    """The block's keys and values. What had to be guessed is added to `warnings`."""
    if " \n" in block or "\t" in block:  # no author means a space that they cannot see
        block = "\n".join(line.rstrip(" \t") for line in block.split("\n"))
    if "\n\n" in block and (body := re.search(_LIKE_A_BODY, block)):
        message = "This looks like the body. If it is, the frontmatter is not closed: add a `---`."
        warnings.append((block.count("\n", 0, body.end()), message))
    try:
        return parse_strictly(block, warnings)
    except YAMLError:
        return recover(block, warnings)


def parse_strictly(block: str, warnings: Warnings) -> dict[str, Any]:
    root = compose(block)
    if root is None:
        return {}
    if type(root) is not MappingNode:
        raise YAMLError("not a mapping")
    fields: dict[str, Any] = {}
    converter = Converter(block)
    found = converter.warnings
    for key_node, node in root.value:
        key = sys.intern(converter.text(key_node))
        if key[:1].isupper():
            key = _capitalised(key, key_node.start_mark.line, block, found)
        if key in fields:
            found.append((key_node.start_mark.line, duplicate_key(key)))
        if key in keys.TEXT or key in keys.PROSE:
            fields[key] = _text(block, key, key_node, node, converter)
        elif key == "allowed-tools":
            fields[key] = _tools(block, key, key_node, node, converter)
        elif key in keys.SHORT_PROSE and _is_plain(node) and _runs_on(block, node):
            fields[key] = _plain_text(block, key, key_node, node, found)
        elif key == "metadata" and _is_plain(node) and _holds_keys(key_node, node):
            raise YAMLError("no key under it has a space after its colon")
        else:
            fields[key] = converter.value(node)
    warnings += found
    return merged(fields)


def _capitalised(key: str, line: int, block: str, warnings: Warnings) -> str:
    lower = key.lower()
    if keys.is_well_known(lower) and f"\n{lower}:" not in f"\n{block}":
        warnings.append((line, f"Write the key `{key}` in lower case."))
        return lower
    if " " in key:
        warnings.append((line, f"`{key}` was read as a key. If it continues a value, indent it."))
    return key


def _is_plain(node: Node) -> bool:
    return type(node) is ScalarNode and not node.style


def _runs_on(block: str, node: Node) -> bool:
    return bool(_NUMBER_SIGN.match(block, node.end_mark.index))


def _holds_keys(key_node: Node, node: Node) -> bool:
    below = node.start_mark.line > key_node.start_mark.line
    return below and bool(re.match(r"[\w.-]+[:\N{FULLWIDTH COLON}](?!//)", node.value))


def _tools(block: str, key: str, key_node: Node, node: Node, converter: Converter) -> Any:
    line, written = node.start_mark.line, converter.written(node)
    if _is_plain(node) and node.value.count("(") > node.value.count(")"):  # `Bash(grep #x *)`
        return _plain_text(block, key, key_node, node, converter.warnings)
    if _is_plain(node) and len(items := _BULLET.split(written)) > 1:
        message = f"`{key}` is not a list to YAML. Put each tool on its own line, after `- `."
        converter.warnings.append((line, message))
        return ", ".join(" ".join(item.split()) for item in items if item)
    # It may be one tool, since some have a space in their name.
    if re.fullmatch(r"\[ *[\w-]+(?:\([^()]*\))? +[A-Za-z][^,]*\]", written):
        message = f"`{key}` lists one tool. Put commas between the tools, or quote that one."
        converter.warnings.append((line, message))
    return converter.value(node)


def _text(block: str, key: str, key_node: Node, node: Node, converter: Converter) -> Any:
    if type(node) is not ScalarNode:
        if key not in keys.TEXT:
            return converter.value(node)
        return _collection_as_text(block, key, node, converter.warnings)
    text = converter.text(node)
    if node.style:
        written = converter.written(node)
        if node.style == '"' and "\\" in written and re.search(r"\b[C-Z]:\\[a-z]{3}", written):
            raise YAMLError(r"a Windows path, whose \t and \n are no escapes")
        return text
    # Text that ends its line, straight after its key, is all that was written.
    if key == "name" or ("#" not in block and f"{key}: {text}\n" in block):
        return text
    return _plain_text(block, key, key_node, node, converter.warnings)


def _plain_text(block: str, key: str, key_node: Node, node: Node, warnings: Warnings) -> str:
    """An unquoted value, with any part that YAML took for a comment, a tag or an anchor."""
    text, start, end = str(node.value), node.start_mark.index, node.end_mark.index
    if start < key_node.end_mark.index:  # an alias
        return text
    written = " ".join(block[start:end].split())
    if written.startswith(("!", "&")) and f"*{written[1:].partition(' ')[0]}" not in block:
        text = written
        warnings.append((node.start_mark.line, f"`{key}` starts with a YAML indicator. Quote it."))
    if tail := _commented_tail(block, end):
        text = f"{text} {tail}".strip()
        if key not in ("argument-hint", "argument_hint"):
            message = f"YAML reads ' #' in `{key}` as a comment. It was kept as text: quote it."
            warnings.append((node.end_mark.line, message))
    return text


def _commented_tail(block: str, end: int) -> str:
    """The rest of a value's last line, and indented lines after it that start like `#12`."""
    tail = re.compile(r"(?<!\n)(?: +#.*)?(?:\n +#[^\s#].*)*").match(block, end)
    return re.sub(r"\n +", " ", tail[0]).strip() if tail else ""


def _collection_as_text(block: str, key: str, node: Node, warnings: Warnings) -> str:
    if key in ("name", "description"):
        warnings.append((node.start_mark.line, f"`{key}` is not a string to YAML. Quote it."))
    written = block[node.start_mark.index : node.end_mark.index]
    tail = _commented_tail(block, node.end_mark.index) if key != "name" else ""
    return " ".join([*re.sub(r"\n#.*", "", written).split(), *tail.split()])
