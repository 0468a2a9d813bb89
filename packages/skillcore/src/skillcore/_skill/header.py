"""Reading what the catalog needs from the head of a SKILL.md, leniently."""

from __future__ import annotations

import re
from typing import Any

from . import document, frontmatter, limits
from .errors import Problem, UnreadableSkillError
from .storage import Storage

_PLAIN_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


def is_spec_name(name: str) -> bool:
    """Lowercase letters of any script and digits, with single hyphens between them."""
    if _PLAIN_NAME.fullmatch(name):
        return True
    return name == name.lower() and all(part.isalnum() for part in name.split("-"))


def read_block(storage: Storage, file: str, size: int) -> tuple[str, int]:
    """The frontmatter's YAML, and the line of the file on which it starts."""
    document.check_size(size)
    for wanted in (document.HEAD_BYTES, limits.FRONTMATTER_BYTES):
        data = storage.read(file, 0, wanted)
        whole = size <= wanted or len(data) < wanted
        text = document.decode(data) if whole else document.decode_head(data)
        span = document.locate(text)
        if span and (whole or span[2] < len(text)):
            start, end, _ = span
            return text[start:end], 2 if start == 4 else text.count("\n", 0, start) + 1
        if whole:
            raise document.not_closed()
    raise UnreadableSkillError(
        f"The frontmatter is not closed within the limit of {limits.FRONTMATTER_BYTES:,} bytes. "
        "End it with a `---` line, and move long material into the body.",
        line=1,
    )


def key_line(block: str, key: str) -> int:
    """The line of the block, from 0, that holds a top-level key."""
    found = re.search(rf"""(?m)^["']?{re.escape(key)}\b""", block)
    return block.count("\n", 0, found.start()) if found else 0


def read_header(
    storage: Storage, file: str, size: int, folder_name: str, problems: list[Problem]
) -> tuple[str, str, dict[str, Any]]:
    """A skill's name, description and frontmatter. Its faults are added to `problems`."""
    block, first_line = read_block(storage, file, size)
    warnings: frontmatter.Warnings = []
    fields = frontmatter.parse(block, warnings)
    name = fields.get("name")
    description = fields.get("description")
    if not (name and description):
        name, description = _in_any_case(fields, block, warnings)

    description = str(description or "").strip()
    if not description or description in ("~", "null"):
        raise UnreadableSkillError(
            "The description is missing. Add `description:` to say what the skill does and when.",
            line=first_line + key_line(block, "description"),
        )
    if len(description) > limits.SPEC_DESCRIPTION_CHARACTERS:
        message = (
            f"The description has {len(description):,} characters, over the specification's "
            f"{limits.SPEC_DESCRIPTION_CHARACTERS}. Shorten it."
        )
        warnings.append((key_line(block, "description"), message))

    if name != folder_name or len(name) > 64 or not _PLAIN_NAME.fullmatch(name):
        name, faults = _usable_name(str(name or ""), folder_name)
        warnings += [(key_line(block, "name"), fault) for fault in faults]
    if first_line > 2:
        warnings.append((1 - first_line, "The frontmatter is not at the start. Move it to line 1."))
    for line, message in warnings:
        problems.append(Problem(file, message, "warning", first_line + line))
    return name, description, fields


def _in_any_case(
    fields: dict[str, Any], block: str, warnings: frontmatter.Warnings
) -> tuple[Any, Any]:
    """The name and description, where their keys may have been typed with capitals."""
    found = {key: fields.get(key) for key in ("name", "description")}
    for key, value in fields.items():
        if key.lower() in found and not found[key.lower()] and value:
            found[key.lower()] = value
            warnings.append((key_line(block, key), f"Write the key `{key}` in lower case."))
    return found["name"], found["description"]


def _usable_name(written: str, folder_name: str) -> tuple[str, list[str]]:
    """The name on one line, as a model can type it back, and what is wrong with it."""
    from unicodedata import normalize

    def typeable(text: str) -> str:
        visible = "".join(filter(str.isprintable, " ".join(text.split())))
        return normalize("NFC", visible).strip()

    folder_name = typeable(folder_name)
    name = typeable(written)
    faults = []
    if not name:
        name = folder_name
        faults.append(f"The name is missing, so the folder's was used. Add `name: {name}`.")
    if not 0 < len(name) <= limits.NAME_CHARACTERS:
        raise UnreadableSkillError(
            f"The name has {len(name):,} characters, and the limit is 1 to "
            f"{limits.NAME_CHARACTERS}. Give the skill a short `name:`."
        )
    if not is_spec_name(name):
        faults.append(f"The name {name!r} has characters other than a-z, 0-9 and single hyphens.")
    if len(name) > limits.SPEC_NAME_CHARACTERS:
        faults.append(f"The name is over {limits.SPEC_NAME_CHARACTERS} characters. Shorten it.")
    if name != folder_name:
        faults.append(f"The name {name!r} differs from its folder, {folder_name!r}. Rename one.")
    return name, faults
