"""Reading what the catalog needs from the head of a SKILL.md, leniently."""

import re
from typing import Any
lazy from unicodedata import normalize

from . import document, frontmatter, limits
from .errors import Problem, UnreadableSkillError
from .nodes import Warnings
from .storage import Storage

NOT_AT_START = "The frontmatter is not at the start of the file. Move its `---` to line 1."
NO_DESCRIPTION = "The description is missing. Add `description:`, saying what the skill is for."

_PLAIN_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


def read_header(
    storage: Storage, file: str, size: int, problems: list[Problem]
) -> tuple[str, str, dict[str, Any]]:
    return parse_header(*read_block(storage, file, size), file, problems)


def parse_header(
    block: str, first_line: int, file: str, problems: list[Problem], link: str | None = None
) -> tuple[str, str, dict[str, Any]]:
    """A skill's name, description and frontmatter. Its faults are added to `problems`.

    `link` is the name of the link by which its folder was reached. It may go by either name.
    """
    warnings: Warnings = []
    fields = frontmatter.parse(block, warnings)
    name, description = fields.get("name"), fields.get("description")

    if not (description := text_of(description)):
        raise UnreadableSkillError(NO_DESCRIPTION, first_line + key_line(block, "description"))
    if len(description) > limits.SPEC_DESCRIPTION_CHARACTERS:
        fault = too_long("description", description, limits.SPEC_DESCRIPTION_CHARACTERS)
        warnings.append((key_line(block, "description"), fault))

    folder_name = file.rsplit("/", 2)[-2]
    if link and name != folder_name:
        folder_name = link
    if name != folder_name or not _is_plain(name):
        written, folder_name = typeable(str(name or "")), typeable(folder_name)
        warnings += [
            (key_line(block, "name"), fault) for fault in name_faults(written, folder_name)
        ]
        name = written or folder_name
        if not 0 < len(name) <= limits.NAME_CHARACTERS:
            raise UnreadableSkillError(
                f"The name has {len(name):,} characters, and the limit is 1 to "
                f"{limits.NAME_CHARACTERS}. Give the skill a short `name:`."
            )
    if first_line > 2:
        problems.append(Problem(file, NOT_AT_START, "warning", 1))
    for line, message in warnings:
        problems.append(Problem(file, message, "warning", first_line + line))
    return name, description, fields


def read_block(storage: Storage, file: str, size: int) -> tuple[str, int]:
    """The frontmatter's YAML, and the line of the file on which it starts."""
    document.check_size(size)
    for wanted in (document.HEAD_BYTES, limits.FRONTMATTER_BYTES):
        data = storage.read(file, 0, wanted)
        whole = size <= wanted or len(data) < wanted
        text = document.decode(data, whole)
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
    found = re.search(rf"""(?m)^["']?{re.escape(key)}(?![\w-])""", block)
    return block.count("\n", 0, found.start()) if found else 0


def text_of(value: object) -> str:
    """A required value's text, which is empty where YAML means that there is none."""
    return "" if value in (None, "~", "null") else str(value).strip()


def typeable(name: str) -> str:
    """A name on one line, as a model can type it back."""
    return normalize("NFC", "".join(filter(str.isprintable, " ".join(name.split())))).strip()


def name_faults(name: str, folder_name: str) -> list[str]:
    if not name:
        return [f"The name is missing. Add `name: {folder_name}`."]
    faults = []
    # The specification allows lowercase letters of any script.
    if name != name.lower() or not all(part.isalnum() for part in name.split("-")):
        faults.append(
            f"The name {name[:80]!r} has characters that are not allowed. Use lowercase letters "
            "and digits, with single hyphens between them."
        )
    if len(name) > limits.SPEC_NAME_CHARACTERS:
        faults.append(too_long("name", name, limits.SPEC_NAME_CHARACTERS))
    if name != folder_name:
        faults.append(
            f"The name {name[:80]!r} differs from its folder, {folder_name!r}. Rename one."
        )
    return faults


def too_long(key: str, text: str, limit: int) -> str:
    return f"The {key} has {len(text):,} characters, over the specification's {limit}. Shorten it."


def _is_plain(name: str) -> bool:
    return len(name) <= limits.SPEC_NAME_CHARACTERS and bool(_PLAIN_NAME.fullmatch(name))
