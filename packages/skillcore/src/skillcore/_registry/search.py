"""Ranked search over the skills that the model may choose."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence

import attrs

from .._skill.errors import SkillError
from .._skill.model import Skill
lazy from .search_cache import tables_for
lazy from .search_ranking import rank
lazy from .search_tables import Tables

# Given a query and the skills that the model may choose, it gives names with scores from 0 to 1.
type Ranker = Callable[[str, Sequence[Skill]], Iterable[tuple[str, float]]]


@attrs.frozen
class Match:
    """A skill that suits a query, how well from 0 to 1, and the query's words that counted."""

    skill: Skill
    score: float
    words: tuple[str, ...] = ()


class SearchIndex:
    """Search for one registry. Nothing is read or built until a query needs it."""

    def __init__(self, skills: Mapping[str, Skill]) -> None:
        self._all = skills
        self._choosable: tuple[Skill, ...] | None = None
        self._tables: Tables | None = None
        # One lock for each process: a forked child must not wait for its parent's thread.
        self._building: dict[int, threading.Lock] = {}

    def search(self, query: str, limit: int, ranker: Ranker | None) -> list[Match]:
        if not isinstance(query, str):
            raise SkillError(f"A search query is text, not {type(query).__name__}.")
        if not isinstance(limit, int) or limit < 0:
            raise SkillError(f"The limit of a search is a whole number from 0 up, not {limit!r}.")
        if self._choosable is None:
            self._choosable = tuple(s for s in self._all.values() if not s.disable_model_invocation)
        skills, query = self._choosable, query.strip()
        if not (skills and query and limit):
            return []
        if ranker is not None:
            return self._admitted(ranker(query, skills))[:limit]

        matches = self._by_words(skills, query, limit)
        # A skill's exact name always finds it, even a name like "how-to".
        if named := self._choose(query) or self._choose(query.lower()):
            others = (match for match in matches if match.skill is not named)
            return [Match(named, 1.0, (named.name,)), *others][:limit]
        return matches

    def _by_words(self, skills: Sequence[Skill], query: str, limit: int) -> list[Match]:
        with self._building.setdefault(os.getpid(), threading.Lock()):
            if self._tables is None:
                self._tables = tables_for(skills)
        hits = rank(self._tables, skills, query, limit)
        return [Match(skills[hit.row], hit.score, hit.words) for hit in hits]

    def _admitted(self, ranking: Iterable[tuple[str, float]]) -> list[Match]:
        """A ranker's answer, best first, less what the model may not choose or what scored nil."""
        scores: dict[Skill, float] = {}
        for item in ranking:
            name, score = _name_and_score(item)
            if (skill := self._choose(name)) and score > scores.get(skill, 0):
                scores[skill] = score
        best_first = sorted(scores, key=scores.__getitem__, reverse=True)
        return [Match(skill, min(scores[skill], 1.0)) for skill in best_first]

    def _choose(self, name: str) -> Skill | None:
        skill = self._all.get(name)
        return skill if skill and not skill.disable_model_invocation else None


def _name_and_score(item: object) -> tuple[str, float]:
    match item:
        case (str(name), score) if hasattr(score, "__float__"):
            return name, float(score)
    raise SkillError(f"A ranker gives pairs of a skill's name and a score, not {item!r:.100}.")
