"""Ranked search over the skills that the model may choose."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

import attrs

from .._skill.model import Skill

Ranker: TypeAlias = Callable[[str, Sequence[Skill]], Iterable[tuple[str, float]]]


@attrs.frozen
class Match:
    """A skill that suits a query, how well from 0 to 1, and the query's words that it has."""

    skill: Skill
    score: float
    words: tuple[str, ...] = ()


class SearchIndex:
    def __init__(self, skills: Mapping[str, Skill]) -> None:
        self._skills = skills

    def search(self, query: str, limit: int, ranker: Ranker | None) -> list[Match]:
        skills = {n: s for n, s in self._skills.items() if not s.disable_model_invocation}
        if ranker:
            scores = dict(ranker(query, tuple(skills.values())))
            matches = [Match(skills[name], scores[name]) for name in scores if name in skills]
        else:
            asked = _words(query)
            matches = [
                Match(skill, len(shared) / len(asked), tuple(sorted(shared)))
                for skill in skills.values()
                if (shared := asked & _words(f"{skill.name} {skill.description}"))
            ]
        return sorted(matches, key=lambda match: -match.score)[:limit]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.casefold()))
