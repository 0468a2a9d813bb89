"""Reading frontmatter as its author meant it.

- A scalar is the text that was written. Only unquoted true and false become booleans.
- `name`, `description` and `argument-hint` are text even where YAML would see a list or a map.
- A block that YAML refuses is read again key by key, in `recovery`.
- Size is checked before the work that it would make costly.
"""

from __future__ import annotations

import re
import sys
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode

from . import limits
from .errors import UnreadableSkillError

# A fault for the author, at a line of the block (counted from 0).
Warnings = list[tuple[int, str]]

FAST_LOADER: Any = yaml.BaseLoader
if yaml.__with_libyaml__:

    class _Composer(yaml.cyaml.CParser):  # type: ignore[name-defined, misc]
        """libyaml alone. It calls these three to find each node's tag, which we never read."""

        descend_resolver = resolve = slice  # any built-in that takes the arguments and is quick
        ascend_resolver = tuple

    FAST_LOADER = _Composer

_BOOLEANS = {"true": True, "True": True, "TRUE": True}
_BOOLEANS |= {"false": False, "False": False, "FALSE": False}
TEXT_KEYS = frozenset({"name", "description", "argument-hint", "argument_hint"})
_PROSE_KEYS = frozenset({"description", "when_to_use", "when-to-use", "argument-hint"})


def parse(block: str, warnings: Warnings) -> dict[str, Any]:
    """The block's keys and values. What had to be guessed is added to `warnings`."""
    if " \n" in block or "\t" in block:  # no author means a space that they cannot see
        block = "\n".join(line.rstrip(" \t") for line in block.split("\n"))
    try:
        return parse_strictly(block, warnings)
    except yaml.YAMLError:
        from .recovery import recover

        return recover(block, warnings)


def parse_strictly(block: str, warnings: Warnings) -> dict[str, Any]:
    root = _compose(block)
    if root is None:
        return {}
    if type(root) is not MappingNode:
        raise yaml.YAMLError("not a mapping")
    fields: dict[str, Any] = {}
    found: Warnings = []
    converter = None
    for key_node, node in root.value:
        if type(key_node) is not ScalarNode:
            raise yaml.YAMLError("a key is not text")
        key = sys.intern(_join_surrogates(key_node.value) if key_node.style else key_node.value)
        value = node.value
        if type(node) is ScalarNode:
            if node.style:
                value = _join_surrogates(value) if "\\" in block else value
            elif key in TEXT_KEYS or key in _PROSE_KEYS:
                # Text that ends its line, straight after its key, is all that was written.
                if f"{key}: {value}\n" not in block:
                    value = _plain_text(block, key_node, node, found)
            else:
                value = _BOOLEANS.get(value, value)
        elif key in TEXT_KEYS:
            value = _collection_as_text(block, key, node, found)
        else:
            converter = converter or _Converter()
            value = converter.convert(node, 1)
        if key in fields:
            found.append((key_node.start_mark.line, duplicate_key(key)))
        fields[key] = value
    warnings += found
    return _merge(fields)


def duplicate_key(key: str) -> str:
    return f"The duplicate key `{key}` overrides the earlier one. Remove one of them."


def _compose(block: str) -> Node | None:
    brackets = "[" in block or "{" in block
    # libyaml alone accepts some uses of these characters, so it is not shown them.
    lenient = (
        "\t" in block
        or "\ufeff" in block
        or (brackets and "?" in block)
        or (("!" in block or "#" in block) and re.search(r"(?<!\w)!|[|>][-+\d]*#", block))
    )
    loader = yaml.BaseLoader if lenient else FAST_LOADER
    try:
        return _compose_with(loader, block, brackets)
    except yaml.YAMLError:
        if loader is yaml.BaseLoader:
            raise
        # libyaml alone refuses some things, such as an emoji written as two \u escapes.
        return _compose_with(yaml.BaseLoader, block, brackets)


def _compose_with(loader: Any, block: str, brackets: bool) -> Node | None:
    try:
        # Composing recurses, in C, so a block with room to nest deeply is measured first.
        if len(block) > 2048 or (brackets and block.count("[") + block.count("{") > 32):
            depth = 0
            for event in yaml.parse(block, loader):
                depth += isinstance(event, yaml.CollectionStartEvent)
                depth -= isinstance(event, yaml.CollectionEndEvent)
                if depth > limits.YAML_DEPTH:
                    raise _too_deep()
        root: Node | None = loader(block).get_single_node()
    except RecursionError:
        raise _too_deep() from None
    except (ValueError, OverflowError) as error:  # an escape past the last code point
        raise yaml.YAMLError(error) from None
    return root


def _too_deep() -> UnreadableSkillError:
    return UnreadableSkillError(
        f"The frontmatter nests deeper than the limit of {limits.YAML_DEPTH} levels. Flatten it."
    )


class _Converter:
    """Turns nested nodes into values, counting as it goes, since aliases can multiply them."""

    values = characters = 0

    def convert(self, node: Node, depth: int) -> Any:
        self.values += 1
        if self.values > limits.YAML_VALUES or self.characters > limits.YAML_CHARACTERS:
            raise UnreadableSkillError(
                f"With its aliases expanded, the frontmatter is over the limit of "
                f"{limits.YAML_VALUES:,} values or {limits.YAML_CHARACTERS:,} characters. "
                "Move the data into a bundled file."
            )
        if type(node) is ScalarNode:
            text = node.value
            self.characters += len(text)
            return _join_surrogates(text) if node.style else _BOOLEANS.get(text, text)
        if depth >= limits.YAML_DEPTH:
            raise _too_deep()
        if type(node) is not MappingNode:
            return [self.convert(item, depth + 1) for item in node.value]
        if any(type(key) is not ScalarNode for key, _ in node.value):
            raise yaml.YAMLError("a key is not text")  # as in a {{ placeholder }}
        pairs = ((_join_surrogates(k.value), self.convert(v, depth + 1)) for k, v in node.value)
        return _merge(dict(pairs))


def _merge(fields: dict[str, Any]) -> dict[str, Any]:
    """Apply YAML's merge key, `<<: *defaults`."""
    return {**fields.pop("<<"), **fields} if type(fields.get("<<")) is dict else fields


def _join_surrogates(text: str) -> str:
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _plain_text(block: str, key_node: Node, node: Node, warnings: Warnings) -> str:
    """An unquoted value, with any part that YAML took for a comment, a tag or an anchor."""
    key, text = key_node.value, str(node.value)
    start, end = node.start_mark.index, node.end_mark.index
    if key == "name" or start < key_node.end_mark.index:  # the latter is an alias
        return text
    written = " ".join(block[start:end].split())
    if written.startswith(("!", "&")) and f"*{written[1:].partition(' ')[0]}" not in block:
        text = written
        warnings.append((node.start_mark.line, f"`{key}` starts with a YAML indicator. Quote it."))
    tail = block[end : block.find("\n", end)].rstrip()
    if "#" in tail and block[end - 1] != "\n":
        text = (text + tail).strip()
        if key != "argument-hint":
            message = f"YAML reads ' #' in `{key}` as a comment. It was kept as text: quote it."
            warnings.append((node.end_mark.line, message))
    return text


def _collection_as_text(block: str, key: str, node: Node, warnings: Warnings) -> str:
    if key in ("name", "description"):
        warnings.append((node.start_mark.line, f"`{key}` is not a string to YAML. Quote it."))
    return " ".join(block[node.start_mark.index : node.end_mark.index].split())
