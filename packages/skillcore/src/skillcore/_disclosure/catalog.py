"""The list of skills in the system prompt, kept within a budget of characters.

The first of these forms that fits is used. Pinned skills stay whole in all of them.

1. Every skill, whole.
2. Every skill, with the longer descriptions shortened.
3. Names only.
4. A count, and an overview of topics.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from .._skill.model import Skill
from . import wording
from .tools import ToolNames

MINIMUM_BUDGET = 100
_SHORTEST_USEFUL_DESCRIPTION = 60
_TOPICS = 150
_NOT_TOPICS = frozenset({"and", "for", "the", "with", "from", "using", "skill", "skills"})


class CatalogReport(NamedTuple):
    """The skills that gave way to the catalog's budget. False when none did."""

    shortened: tuple[str, ...] = ()
    names_only: tuple[str, ...] = ()
    omitted: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return any(self)


def build_catalog(
    skills: Sequence[Skill], budget: int | None, pinned: Collection[str], tools: ToolNames
) -> tuple[str, CatalogReport]:
    if not skills:
        return "", CatalogReport()
    heading = wording.catalog_heading(tools)
    if budget is None or _may_fit(skills, budget):
        whole = wording.catalog(heading, ((skill.name, skill.description) for skill in skills))
        if budget is None or len(whole) <= budget:
            return whole, CatalogReport()

    notice = wording.not_shown(len(skills), tools)
    room = budget - _length([heading, notice])
    if room < 0:
        return notice[:budget], CatalogReport(omitted=_names(skills))
    lines, rest = [heading], []
    for skill in skills:
        if skill.name in pinned and len(entry := _entry(skill)) < room:
            lines.append(entry)
            room -= len(entry) + 1
        else:
            rest.append(skill)

    room = budget - _length(lines)
    more, report = (
        _shortened(rest, room, tools)
        or _names_only(rest, room, tools)
        or _overview(rest, room, tools)
    )
    return "\n".join(lines + more), report


def _may_fit(skills: Sequence[Skill], budget: int) -> bool:
    return len(skills) * len(wording.catalog_entry("a", "b")) <= budget


def _entry(skill: Skill) -> str:
    return wording.catalog_entry(skill.name, wording.one_line(skill.description))


def _length(lines: Iterable[str]) -> int:
    """The room that lines take, each with its line end."""
    return sum(len(line) + 1 for line in lines)


def _names(skills: Iterable[Skill]) -> tuple[str, ...]:
    return tuple(skill.name for skill in skills)


def _shortened(
    skills: Sequence[Skill], room: int, tools: ToolNames
) -> tuple[list[str], CatalogReport] | None:
    if not _may_fit(skills, room):
        return None
    notice = wording.descriptions_shortened(tools)
    room -= _length([notice, *(wording.catalog_entry(skill.name, "") for skill in skills)])
    descriptions = {skill.name: wording.one_line(skill.description) for skill in skills}
    lengths = list(map(len, descriptions.values()))
    # The longest that any description may be, so that the short ones stay whole.
    caps = range(1, max(lengths) + 1)
    cap = bisect_right(caps, room, key=lambda cap: sum(min(cap, length) for length in lengths))
    if cap < _SHORTEST_USEFUL_DESCRIPTION:
        return None
    lines = [
        wording.catalog_entry(name, wording.shortened(description, cap))
        for name, description in descriptions.items()
    ]
    cut = tuple(name for name, description in descriptions.items() if len(description) > cap)
    return [*lines, notice], CatalogReport(shortened=cut)


def _names_only(
    skills: Sequence[Skill], room: int, tools: ToolNames
) -> tuple[list[str], CatalogReport] | None:
    names = _names(skills)
    lines = [wording.names_only(len(names), tools), ", ".join(names)]
    return (lines, CatalogReport(names_only=names)) if _length(lines) <= room else None


def _overview(
    skills: Sequence[Skill], room: int, tools: ToolNames
) -> tuple[list[str], CatalogReport]:
    names = _names(skills)
    lines = [wording.not_shown(len(names), tools)]
    room -= _length([*lines, wording.TOPICS])
    words = Counter(re.findall(r"[^\W\d_][^\W_]+", " ".join(names).lower()))
    topics = []
    for word, count in words.most_common(_TOPICS):
        topic = wording.topic(word, count)
        if word not in _NOT_TOPICS and (room := room - len(topic) - 2) >= 0:
            topics.append(topic)
    if topics:
        lines.append(wording.TOPICS + ", ".join(topics))
    return lines, CatalogReport(omitted=names)
