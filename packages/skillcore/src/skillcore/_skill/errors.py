"""Errors, sorted by who can fix them.

The application's developer gets a `SkillError`, a skill's author a `Problem`, and the model a
tool result, which is disclosure's business.
"""

from collections.abc import Iterable
from typing import Literal
lazy import difflib

import attrs

Severity = Literal["warning", "error"]


class SkillError(Exception):
    """Something that the application's developer can fix. The message says how."""


class SourceError(SkillError):
    """A source cannot be read: it is missing, unreachable, or refuses the credentials."""


class StaleSourceError(SourceError):
    """A file changed at its source after it was listed. Refreshing the registry mends it."""


class UnknownSkillError(SkillError, KeyError):
    """The registry has no skill of that name."""

    __str__ = Exception.__str__  # KeyError would put the message in quotes


class UnreadableSkillError(SkillError):
    """A SKILL.md that yields no skill. Discovery reports it as a `Problem` and carries on."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


@attrs.frozen
class Problem:
    """Something for a skill's author to fix. With an "error" the skill did not load."""

    path: str
    message: str
    severity: Severity = "warning"
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.severity}: {self.message}"


def close_matches(name: str, choices: Iterable[str], limit: int = 3) -> list[str]:
    """The few choices that a mistyped or half-remembered name may have meant."""
    wanted = name[:100].lower()
    pairs = {wanted[start : start + 2] for start in range(len(wanted) - 1)}

    def shared_pairs(choice: str) -> float:
        return sum(map(choice.lower().__contains__, pairs)) / (len(choice) + len(wanted))

    def likeness(choice: str) -> float:
        ratio = difflib.SequenceMatcher(None, wanted, choice.lower()).ratio()
        return ratio + (len(wanted) > 2 and wanted in choice.lower())

    # difflib would take a second over 10,000 names, so a cheaper measure makes the shortlist.
    shortlist = sorted(choices, key=shared_pairs, reverse=True)[:30]
    best = sorted(shortlist, key=likeness, reverse=True)[:limit]
    return [choice for choice in best if likeness(choice) >= 0.6]
