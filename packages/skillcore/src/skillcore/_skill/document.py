"""Finding the two parts of a SKILL.md: the frontmatter between its `---` lines, and the body."""

import codecs
import re

from . import limits
from .errors import UnreadableSkillError

# Discovery reads this much of each file, and more only for frontmatter that runs past it.
HEAD_BYTES = 4096

_NOT_UTF_8 = "The file's encoding is not UTF-8. Save it as UTF-8."

# Blank lines, a comment or a heading may precede the frontmatter; so may a pasted code fence.
_OPENING = re.compile(r"(?:(?:[ \t]*|#.*|```.*|<!--(?s:.*?)-->[ \t]*)\n)*+[ \t]*-{3,}[ \t]*\n")
_CLOSING = re.compile(r"\n---+[ \t]*(?:\n|\Z)")


def check_size(size: int) -> None:
    if size > limits.SKILL_FILE_BYTES:
        raise UnreadableSkillError(
            f"SKILL.md has {size:,} bytes, over the size limit of {limits.SKILL_FILE_BYTES:,}. "
            "Move material into bundled files."
        )


def decode(data: bytes, whole: bool = True) -> str:
    """The text, with Unix line ends. The head of a longer file may end in mid-character."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        text, _ = codecs.utf_8_decode(data, "strict", whole)
    except UnicodeDecodeError as error:
        raise UnreadableSkillError(_NOT_UTF_8, data.count(b"\n", 0, error.start) + 1) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def locate(text: str) -> tuple[int, int, int] | None:
    """Where the YAML starts and ends and the body starts, or None if the YAML is not closed."""
    if text.startswith("---\n"):
        start = 4
    elif opening := _OPENING.match(text):
        start = opening.end()
    elif "\0" in text:
        raise UnreadableSkillError(_NOT_UTF_8, line=1)
    else:
        raise UnreadableSkillError(
            "The file has no frontmatter. Begin it with a `---` line, then `name:` and "
            "`description:`, then another `---` line.",
            line=1,
        )
    closing = _CLOSING.search(text, start - 1)
    return (start, closing.start() + 1, closing.end()) if closing else None


def not_closed() -> UnreadableSkillError:
    return UnreadableSkillError("The frontmatter is not closed. End it with a `---` line.", line=1)


def body_start(text: str) -> int:
    if not (span := locate(text)):
        raise not_closed()
    return span[2]


def body_of(data: bytes) -> str:
    text = decode(data)
    body = re.sub(r"\A\s*\n", "", text[body_start(text) :]).rstrip()
    fence = re.match(r"\s*(`{3,})", text)  # the whole file may have been pasted in one
    return body.removesuffix(fence[1]).rstrip() if fence else body
