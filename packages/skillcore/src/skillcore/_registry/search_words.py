"""Cutting text into words, by one rule for skills and for queries.

A word is a run of letters and digits, without case or accents. In scripts that are written
without spaces, every two adjacent characters count as a word.
"""

import re
import unicodedata
from functools import lru_cache, partial

# Thai and Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff"
)
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")  # `re` scans for this faster than for a +
_WORD = re.compile(r"[0-9a-z\x80-\U0010ffff]+")  # what SQLite's "ascii" tokenizer keeps
# Latin, Hebrew and Arabic marks, and what is invisible inside a word.
_IGNORED = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\xad\u200c\u200d\ufe00-\ufe0f]")
_STROKED = str.maketrans("øłđħ\u0131", "oldhi")  # Unicode does not take these apart
_SPELLED_OUT = {
    re.compile(r"\+\+(?<=\b[Cc]..)", re.ASCII): "pp ",
    re.compile(r"#(?<=\b[CcFf].)", re.ASCII): "sharp ",
}
_LONGEST_WORD = 64

_ENGLISH_GRAMMAR = """
    a about after all also am an and any are as at be been before being both but by can could did
    do does doing don each for from had has have he help her here him his how i if in into is it
    its just ll m me might must my need no nor not of off on once only or other our out own please
    re s she should so some such t than that the their them then there these they this those
    through to too us ve very want was we were what when where which while who whom why will with
    would you your
"""
_GRAMMAR = frozenset(_ENGLISH_GRAMMAR.split())


# What nearly any skill or task says. A large library shows that by itself; a small one cannot.
_EVERYDAY = """
    0 1 2 3 4 5 10 add always another ask available back base best better build call change check
    clear code common complete content create current data day default detail different edit end
    every example existing explain file find first follow full generate get give go good guide
    high include information input instead keep key know last let like list long look make many
    more most much multiple name never new next note now number one open output over part per
    plan process produce project provide put read real request require result return right run same
    say see set short show simple skill small something specific start step support take task
    tell test thing three time tool try two type under up update use user value way well without
    work write
    con da das de del der des die du ein eine el en es est et ich ist je la las le les los mit para
    por pour que um un una und une von y zu
"""
EVERYDAY_WORDS = _EVERYDAY.split()
# Hiragana by itself is mostly grammar, and so is a pair with one of these particles or pronouns.
_PARTICLE = re.compile("[\u3040-\u309f]+|.?[的了吗呢吧我你帮把这那一是么のをはがに].?")
_DISCLAIMER = re.compile(
    r"\b(?:(?:do not|don't|never) (?:use|trigger|invoke)|not for)\b.*?(?:\.\s|\Z)",
    re.IGNORECASE | re.DOTALL,
)


def split_disclaimers(description: str) -> tuple[str, str]:
    """What a description says that its skill is for, and what it says that it is not for."""
    return _DISCLAIMER.sub("", description), " ".join(_DISCLAIMER.findall(description))


def fold(text: str, *, singles: bool = True) -> str:
    """The text as SQLite is to read it. SQLite sees to ASCII's case and punctuation, and stems.

    With `singles`, each unspaced character is a word too, so that a query of one finds it.
    """
    for symbols, letters in _SPELLED_OUT.items():
        text = symbols.sub(letters, text)
    return text if text.isascii() else _NOT_ASCII.sub(partial(_fold_run, singles), text)


def words_of(text: str) -> list[str]:
    words = _WORD.findall(fold(text, singles=False).lower())
    return [word for word in words if len(word) <= _LONGEST_WORD]


def is_grammar(word: str) -> bool:
    """Whether a word says nothing about a topic."""
    return word in _GRAMMAR


def is_particle(word: str) -> bool:
    """Whether a word is likely to be Chinese or Japanese grammar."""
    return bool(_PARTICLE.fullmatch(word))


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED_RUN.match(word))


def _fold_run(singles: bool, run: re.Match[str]) -> str:
    folded = "".join(map(_fold_character, run[0]))
    if folded.isascii():
        return folded
    return _UNSPACED_RUN.sub(partial(_pair_up, singles), unicodedata.normalize("NFC", folded))


@lru_cache(maxsize=16_384)
def _fold_character(character: str) -> str:
    if unicodedata.category(character)[0] not in "LMN":
        return "" if _IGNORED.match(character) else " "
    return _IGNORED.sub("", unicodedata.normalize("NFKD", character).casefold()).translate(_STROKED)


def _pair_up(singles: bool, run: re.Match[str]) -> str:
    text = run[0]
    words = list(map(str.__add__, text, text[1:], strict=False))
    if singles or not words:
        words += text
    return f" {' '.join(words)} "
