"""How well each skill suits a query.

- A word weighs more the rarer it is in the library, and the more often the query says it.
- A skill earns that weight once for its summary and once for its whole text, by BM25. It earns
  more for words that stand side by side as in the query, and if the query spells out its name.
- Its fit is what it earned over what the query weighs, words that no skill has included. Both
  grow alike with the library, so a fit means the same at any size.
- If even the best fit could be chance, nothing is found.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

from .._skill.model import Skill
from .search_tables import Tables, Term
from .search_words import is_grammar, is_particle, is_unspaced, words_of

# A long query is cut to its most telling parts, which is both quicker and more accurate.
_WORDS_LOOKED_UP = 500
_WORDS_SOUGHT_IN_BODIES = 24
_PAIRS_SOUGHT = 16
# No skill covers all of a long task, so a query weighs only as much as its heaviest words.
_WORDS_WEIGHED = 6

_PAIR_WEIGHT = 0.3
_NAME_BONUS = 0.25
_PARTICLE_WEIGHT = 0.02  # not nil, because some real words look like particles

# Rarity is judged as if the library had this many more skills, half with each everyday word.
_IMAGINED_SKILLS = 30

# The rarest words are scored in every body, up to this many. The rest, only in the leaders'.
_BODIES_SCORED = 300
_LEADERS = 40


class Hit(NamedTuple):
    row: int
    score: float
    words: tuple[str, ...]


class _Word(NamedTuple):
    """One of the query's words. Spellings that share a stem are one word."""

    text: str
    term: Term
    emphasis: float
    rarity: float
    rarity_in_summaries: float


def rank(tables: Tables, skills: Sequence[Skill], query: str, limit: int) -> list[Hit]:
    """The skills that suit a query, best first. `skills` has the skill of each row."""
    texts = words_of(query)
    spellings = _look_up(tables, texts)
    words = list({word.text: word for word in spellings.values()}.values())

    tally = _Tally(tables, max(limit, _LEADERS))
    tally.credit_summaries(words)
    tally.credit_pairs(texts, spellings)
    tally.credit_bodies(words)
    earned = tally.leaders_with_bonus(words, skills)

    weight = sum(nlargest(_WORDS_WEIGHED, map(_full_weight, words)))
    fits = {row: earned[row] / weight for row in nlargest(limit, earned, key=earned.__getitem__)}
    if not fits:
        return []
    best_row, best = next(iter(fits.items()))
    chance = _chance_fit(tables.size)
    if best < chance and len(tally.words_in(best_row)) < len(words):
        return []
    return [
        Hit(row, fit**2 / (1 + fit**2), tally.words_in(row))
        for row, fit in fits.items()
        if fit >= min(chance, best / 2)
    ]


def _chance_fit(size: int) -> float:
    """About the best fit that an off-topic query finds. More skills give it more tries."""
    return 0.2 + 0.05 * math.log(size)


def _rarity(tables: Tables, skills: int, everyday: bool = False) -> float:
    imagined = _IMAGINED_SKILLS / 2 if everyday else 0.5
    return math.log((tables.size + _IMAGINED_SKILLS) / (skills + imagined))


def _full_weight(word: _Word) -> float:
    weight = word.emphasis * (word.rarity + word.rarity_in_summaries) / 2
    # A pair of characters that no skill has may well be the halves of two words.
    return weight / 2 if not word.term.skills and is_unspaced(word.text) else weight


def _look_up(tables: Tables, texts: list[str]) -> dict[str, _Word]:
    """The query's words by their spellings, in the order that it says them."""
    counts = Counter(text for text in texts if not is_grammar(text))
    if len(counts) > _WORDS_LOOKED_UP:
        counts = Counter(dict(counts.most_common(_WORDS_LOOKED_UP)))
    by_stem: defaultdict[bytes, list[str]] = defaultdict(list)
    for text, stem in zip(counts, tables.stems(counts), strict=True):
        by_stem[stem].append(text)
    words = {}
    for stem, spellings in by_stem.items():
        term = tables.term(spellings[0], stem)
        emphasis = math.sqrt(sum(counts[text] for text in spellings))
        word = _Word(
            spellings[0],
            term,
            emphasis=emphasis * (_PARTICLE_WEIGHT if is_particle(spellings[0]) else 1),
            rarity=_rarity(tables, term.skills, term.everyday),
            rarity_in_summaries=_rarity(tables, len(term.summaries), term.everyday),
        )
        words.update(dict.fromkeys(spellings, word))
    return words


class _Tally:
    """What each skill has earned for one query."""

    def __init__(self, tables: Tables, places: int) -> None:
        self._tables = tables
        self._places = places
        self._earned: defaultdict[int, float] = defaultdict(float)
        self._leaders: list[int] | None = None
        self._summaries: dict[str, Sequence[int]] = {}
        self._bodies: dict[str, dict[int, float]] = {}

    def credit_summaries(self, words: list[_Word]) -> None:
        earned = self._earned
        for word in words:
            weight, term = word.emphasis * word.rarity_in_summaries, word.term
            for row, strength in zip(term.summaries, term.summary_strengths, strict=True):
                earned[row] += weight * strength
            self._summaries[word.text] = term.summaries

    def credit_pairs(self, texts: list[str], words: dict[str, _Word]) -> None:
        """Grammar counts here: "for review" and "review of" tell skills apart."""
        rarities = {text: word.rarity for text, word in words.items() if word.term.skills}
        rarities |= {text: 0.0 for text in set(texts) if is_grammar(text) or is_particle(text)}
        pairs = [
            (math.sqrt(count) * promise, math.sqrt(count), (first, second))
            for (first, second), count in Counter(pairwise(texts)).items()
            if first in rarities and second in rarities
            if (promise := rarities[first] + rarities[second])
        ]
        for _, emphasis, pair in nlargest(_PAIRS_SOUGHT, pairs):
            rows = self._tables.rows(" ".join(pair))
            everyday = all(words[text].term.everyday for text in pair if text in words)
            weight = _PAIR_WEIGHT * emphasis * _rarity(self._tables, len(rows), everyday)
            for row in rows:
                self._earned[row] += weight

    def credit_bodies(self, words: list[_Word]) -> None:
        known = (word for word in words if word.term.skills)
        telling = nlargest(_WORDS_SOUGHT_IN_BODIES, known, key=lambda w: w.emphasis * w.rarity)
        scored = 0
        for word in sorted(telling, key=lambda word: word.term.skills):
            skills = word.term.skills
            scored += skills
            if not self._leaders and scored > _BODIES_SCORED and len(self._earned) >= self._places:
                self._leaders = self._best()
            if self._bodies and self._leaders and skills > self._tables.size / 2:
                break  # these cost the most, and tell the least
            strengths = self._tables.strengths(word.text, skills, among=self._leaders)
            for row, strength in strengths.items():
                self._earned[row] += word.emphasis * word.rarity * strength
            self._bodies[word.text] = strengths

    def leaders_with_bonus(self, words: list[_Word], skills: Sequence[Skill]) -> dict[int, float]:
        """What the leaders earned, and a bonus for how much of each name the query says."""
        earned = {row: self._earned[row] for row in sorted(self._leaders or self._best())}
        said = Counter(row for word in words for row in word.term.names if row in earned)
        for row, count in said.items():
            length = sum(not is_grammar(text) for text in words_of(skills[row].name))
            earned[row] *= 1 + _NAME_BONUS * (count / max(count, length)) ** 2
        return earned

    def words_in(self, row: int) -> tuple[str, ...]:
        """The words that a skill was credited for."""
        return tuple(
            text
            for text, summaries in self._summaries.items()
            if row in self._bodies.get(text, ()) or _is_among(row, summaries)
        )

    def _best(self) -> list[int]:
        return sorted(self._earned, key=self._earned.__getitem__, reverse=True)[: self._places]


def _is_among(row: int, ascending: Sequence[int]) -> bool:
    place = bisect_left(ascending, row)
    return place < len(ascending) and ascending[place] == row
