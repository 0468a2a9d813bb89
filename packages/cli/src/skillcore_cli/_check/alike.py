"""Finding descriptions that a model could not tell apart.

Likeness is the weight of the words that two descriptions share, over the weight of all their
words. Rare words weigh more, so a family with one boilerplate and distinct subjects is not alike.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

_TOO_ALIKE = 0.6
_CJK = r"\u3040-\u30ff\u3400-\u9fff"  # written without spaces, so taken two characters at a time
_WORD = re.compile(rf"[^\W{_CJK}]+|[{_CJK}](?=([{_CJK}]))")
_FILLER = re.compile(r"an?|and|any|for|from|in|is|it|of|on|or|that|the|this|to|use|when|with")


def alike(descriptions: Mapping[str, str]) -> Iterator[tuple[str, str, float]]:
    """Each name whose description is too like an earlier one's, with that name and the likeness."""
    words = {name: _words(text) for name, text in descriptions.items()}
    uses = Counter(word for found in words.values() for word in found)
    weights = {word: math.log(1 + len(words) / times) for word, times in uses.items()}

    def weight(some: Iterable[str]) -> float:
        return sum(map(weights.__getitem__, some))

    totals = {name: weight(found) for name, found in words.items()}

    def likeness(one: str, other: str) -> float:
        shared = weight(words[one] & words[other])
        return shared / (totals[one] + totals[other] - shared)

    # Two that are alike must share one of their rarest words, so only those pairs are compared.
    holders: defaultdict[str, list[str]] = defaultdict(list)
    for name, found in words.items():
        rarest, rest = [], totals[name]
        for word in sorted(found, key=lambda word: (uses[word], word)):
            if rest >= _TOO_ALIKE * totals[name]:
                rarest.append(word)
                rest -= weights[word]
        candidates = {other for word in rarest for other in holders[word]}
        best, other = max(((likeness(name, o), o) for o in candidates), default=(0.0, ""))
        if best >= _TOO_ALIKE:
            yield name, other, best
        else:
            for word in rarest:
                holders[word].append(name)


def _words(text: str) -> set[str]:
    found = (match[0] + (match[1] or "") for match in _WORD.finditer(text.casefold()))
    return {word.removesuffix("s") for word in found if not _FILLER.fullmatch(word)}
