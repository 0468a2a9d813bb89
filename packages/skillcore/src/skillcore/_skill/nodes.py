"""YAML text to nodes and nodes to values, within the limits, and the same with either parser."""

import re
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode

from . import limits
from .errors import UnreadableSkillError

# A fault for the author, at a line of the block (counted from 0).
Warnings = list[tuple[int, str]]

BOOLEANS = dict.fromkeys(["true", "True", "TRUE"], True)
BOOLEANS |= dict.fromkeys(["false", "False", "FALSE"], False)

FAST_LOADER: Any = yaml.BaseLoader
if yaml.__with_libyaml__:

    class _Composer(yaml.cyaml.CParser):  # type: ignore[name-defined, misc]
        """libyaml alone. It calls these three to find each node's tag, which we never read."""

        descend_resolver = resolve = slice  # any built-in that takes the arguments and is quick
        ascend_resolver = tuple

    FAST_LOADER = _Composer


def compose(block: str) -> Node | None:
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
                    raise too_deep()
        root: Node | None = loader(block).get_single_node()
    except RecursionError:
        raise too_deep() from None
    except (ValueError, OverflowError) as error:  # an escape past the last code point
        raise yaml.YAMLError(error) from None
    return root


def too_deep() -> UnreadableSkillError:
    return UnreadableSkillError(
        f"The frontmatter nests deeper than the limit of {limits.YAML_DEPTH} levels. Flatten it."
    )


def duplicate_key(key: str) -> str:
    return f"The duplicate key `{key}` overrides the earlier one. Remove one of them."


def no_space_after(key: str) -> str:
    return f"Write a colon and a space after `{key}`."


def merged(fields: dict[str, Any]) -> dict[str, Any]:
    """Apply YAML's merge key, `<<: *defaults`."""
    return {**fields.pop("<<"), **fields} if type(fields.get("<<")) is dict else fields


class Converter:
    """Turns one block's nodes into values, counting as it goes, since aliases can multiply them."""

    def __init__(self, block: str) -> None:
        self._block = block
        self.warnings: Warnings = []
        self._room = limits.YAML_CHARACTERS
        self._values_left = limits.YAML_VALUES

    def written(self, node: Node) -> str:
        return self._block[node.start_mark.index : node.end_mark.index].strip()

    def text(self, node: Node) -> str:
        if type(node) is not ScalarNode:
            raise yaml.YAMLError("a key is not text")  # as in a {{ placeholder }}
        text: str = node.value
        self._room -= len(text)
        if self._room < 0:
            raise _too_large()
        if not text and node.style == ">" and re.fullmatch(r">\d", bound := self.written(node)):
            message = f"YAML reads `{bound}` as an empty block. It was kept as text: quote it."
            self.warnings.append((node.start_mark.line, message))
            return bound
        if node.style == '"' and not text.isascii():  # an emoji may be written as two \u escapes
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text

    def value(self, node: Node, depth: int = 1) -> Any:
        self._values_left -= 1
        if self._values_left < 0:
            raise _too_large()
        if type(node) is ScalarNode:
            text = self.text(node)
            return text if node.style else BOOLEANS.get(text, text)
        if depth >= limits.YAML_DEPTH:
            raise too_deep()
        if type(node) is not MappingNode:
            return [self.value(item, depth + 1) for item in node.value]
        fields: dict[str, Any] = {}
        for key_node, item in node.value:
            key, value = self.text(key_node), self.value(item, depth + 1)
            if node.flow_style and value == "" and not key_node.style and ":" in key:  # {a:1}
                key, _, value = key.partition(":")
                self.warnings.append((key_node.start_mark.line, no_space_after(key)))
            if key in fields:
                self.warnings.append((key_node.start_mark.line, duplicate_key(key)))
            fields[key] = value
        return merged(fields)


def _too_large() -> UnreadableSkillError:
    return UnreadableSkillError(
        f"With its aliases expanded, the frontmatter is over the limit of {limits.YAML_VALUES:,} "
        f"values or {limits.YAML_CHARACTERS:,} characters. Move the data into a bundled file."
    )
