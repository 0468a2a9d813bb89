"""Finding the bundled files that instructions refer to."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from urllib.parse import unquote

from .bundle import SKILL_DIR

_FENCE = re.compile(r"[ \t>]*(`{3,}|~{3,})(.*)")
_CODE = re.compile(r"`[^`]*`")
_LINK = re.compile(r"(?:\]\(|^ {0,3}\[[^^\]][^\]]{0,200}\]: +(?=\S+$))(?:<([^<>]+)>|([^\s()]+))")
# A path under one of the conventional folders, mentioned in prose or in a command.
_MENTION = re.compile(
    r"(?<![\w./-])(?:\./)?((?:scripts|references|assets)/[\w./-]+\.\w+)(?![\w*{/-])"
)
_NOT_A_PATH = re.compile(r"^(?:[\w+.-]+:|[/#~]|www\.)|[{}$*<>|]|\.\.\.")
_PLACEHOLDER = re.compile(f"(?:{SKILL_DIR.pattern})/")


def missing_references(
    body: str, files: Collection[str], exists: Callable[[str], bool]
) -> Iterator[tuple[int, str, bool]]:
    """Each missing path once: its line from 0, the path, and whether it is a Markdown link."""
    seen = {*files, "."}
    for number, line, fenced in _lines(_PLACEHOLDER.sub("", body)):
        links = [] if fenced else [a or b for a, b in _LINK.findall(_CODE.sub("", line))]
        for index, target in enumerate(links + _MENTION.findall(line)):
            # A bare word, as in [text](url), is an example of a link and not a link.
            if _NOT_A_PATH.search(target) or not ("." in target or "/" in target):
                continue
            path = posixpath.normpath(unquote(re.split("[#?]", target)[0]))
            if path not in seen and not exists(path):
                yield number, path, index < len(links)
            seen.add(path)


def _lines(body: str) -> Iterator[tuple[int, str, bool]]:
    """Each line, with its number and whether it is in a code block."""
    opening = None
    for number, line in enumerate(body.split("\n")):
        if fence := _FENCE.match(line):
            if opening is None:
                opening = None if "`" in fence[2] else fence[1]
            elif fence[1].startswith(opening) and not fence[2].strip():
                opening = None
        yield number, line, opening is not None
