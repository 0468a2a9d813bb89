"""Finding characters that a model reads and a person does not see."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from .errors import Problem

_REPORTED_LINES = 20

# Joiners, direction marks and variation selectors have honest uses, but only one or two at a
# time and beside the letters or emoji that need them.
_MODIFIER = "\u200c-\u200f\u061c\ufe00-\ufe0f\U000e0100-\U000e01ef"
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f|[0-9#*]\ufe0f\u20e3")
_UNSEEN = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u034f\u115f\u1160\u180e\u200b\u202a-\u202e\u2060-\u2064"
    "\u2066-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f]"
    f"|(?<![^\\x00-\\x7f])[{_MODIFIER}]|[{_MODIFIER}]{{3}}"
)


def unseen_characters(path: str, text: str) -> Iterator[Problem]:
    lines = enumerate(_FLAG.sub("", text).split("\n"), start=1)
    found = ((number, match[0][0]) for number, line in lines if (match := _UNSEEN.search(line)))
    for number, character in islice(found, _REPORTED_LINES):
        name = unicodedata.name(character, "a control character")
        message = (
            f"U+{ord(character):04X} ({name}) is invisible or changes the direction of text, and "
            "can hide instructions from a reader. Remove it."
        )
        yield Problem(path, message, "error", number)
