"""Which skills have which words: FTS5 tables in memory, with a row for each skill.

A skill's summary is its name and what its frontmatter says that it is for. Its whole text is
the summary and the body.
"""

import json
import math
import os
import sqlite3
import threading
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from .._skill.errors import SkillError
from .search_words import EVERYDAY_WORDS, fold

_FTS5 = "content='', tokenize='porter ascii'"
_SCHEMA = f"""
    CREATE VIRTUAL TABLE summary USING fts5(name, purpose, {_FTS5});
    CREATE VIRTUAL TABLE summary_words USING fts5vocab(summary, instance);
    CREATE TABLE summary_lengths(length);
    CREATE VIRTUAL TABLE whole USING fts5(text, {_FTS5});
    CREATE VIRTUAL TABLE stemmer USING fts5(text, {_FTS5});
    CREATE VIRTUAL TABLE stemmer_words USING fts5vocab(stemmer, instance);
    -- Fewer, larger segments are quicker to write and to merge.
    INSERT INTO whole(whole, rank) VALUES ('hashsize', 64000000);
"""
_MERGE = """
    INSERT INTO summary(summary) VALUES ('optimize');
    INSERT INTO whole(whole) VALUES ('optimize');
"""

# BM25's constants, as FTS5 fixes them.
_K1, _B = 1.2, 0.75
# Counting each occurrence more than once makes the first one matter more than the repeats.
_OCCURRENCE = 3.0

# Held for every call into SQLite, and for a fork, so that no child inherits a call half done.
_sqlite = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_sqlite.acquire, after_in_parent=_sqlite.release, after_in_child=_sqlite.release
    )


class Texts(NamedTuple):
    name: str
    purpose: str
    body: str


class Term(NamedTuple):
    """The words that share a stem, and where they are. A strength runs from 0 to 1."""

    skills: int = 0  # how many have it anywhere
    everyday: bool = False
    summaries: Sequence[int] = ()  # ascending
    summary_strengths: Sequence[float] = ()
    names: Sequence[int] = ()


class _Memory(sqlite3.Connection):
    """A database that closes itself, because a registry has no `close`."""

    def __init__(self) -> None:
        super().__init__(":memory:", check_same_thread=False)

    def __del__(self) -> None:
        self.close()


class Tables:
    """Any thread may use it, and so may a forked child. Rows are numbered from 0."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._terms: dict[bytes, Term] = {}  # only those that occur, so it cannot outgrow them
        self._everyday_stems = frozenset(self.stems(EVERYDAY_WORDS))
        lengths = [n for (n,) in self._run("SELECT length FROM summary_lengths ORDER BY rowid")]
        self.size = len(lengths)
        mean = sum(lengths) / self.size
        # For each summary, the number of occurrences that gives a word half strength.
        self._dampings = [_K1 / _OCCURRENCE * (1 - _B + _B * n / mean) for n in lengths]

    @classmethod
    def build(cls, skills: Iterable[Texts]) -> Tables:
        """Index the texts of one skill or more. The texts themselves are not kept."""
        with _sqlite:
            database = _Memory()
            try:
                database.executescript(_SCHEMA)
            except sqlite3.OperationalError as error:
                raise SkillError(
                    f"Search needs SQLite with FTS5, which this Python lacks ({error}). "
                    "Use another build of Python, or pass a ranker."
                ) from error
        for row, texts in enumerate(skills):
            _insert(database, row, *map(fold, texts))
        with _sqlite:
            database.executescript(_MERGE)
        return cls(database)

    @classmethod
    def read(cls, path: Path) -> Tables:
        """Copy a file into memory, after which nothing that happens to it matters."""
        address = f"{path.as_uri()}?mode=ro&immutable=1"
        with _sqlite, closing(sqlite3.connect(address, uri=True)) as file:
            file.backup(database := _Memory())
        return cls(database)

    def write(self, path: Path) -> None:
        with _sqlite, closing(sqlite3.connect(path)) as file:
            file.execute("PRAGMA synchronous = OFF")  # a torn file fails its checksum
            self._database.backup(file)

    def stems(self, words: Iterable[str]) -> list[bytes]:
        """The stem of each word. FTS5 stems bytes, so a stem need not be UTF-8."""
        with _sqlite:
            try:
                self._run("INSERT INTO stemmer VALUES (?)", " ".join(words))
                found = self._run("SELECT CAST(term AS BLOB) FROM stemmer_words ORDER BY offset")
            finally:
                self._database.rollback()
        return [stem for (stem,) in found]

    def term(self, word: str, stem: bytes) -> Term:
        if known := self._terms.get(stem):
            return known
        everyday = stem in self._everyday_stems
        [(skills,)] = self._run("SELECT count(*) FROM whole WHERE whole MATCH ?", _quoted(word))
        if not skills:
            return Term(0, everyday)
        [lists] = self._run(
            "SELECT group_concat(doc), group_concat(CASE col WHEN 'name' THEN doc END) "
            "FROM summary_words WHERE term = CAST(? AS TEXT)",
            stem,
        )
        in_summaries, in_names = (json.loads(f"[{rows or ''}]") for rows in lists)
        counts, dampings = Counter(in_summaries), self._dampings
        strengths = array("f", [n / (n + dampings[row]) for row, n in counts.items()])
        term = Term(skills, everyday, array("i", counts), strengths, array("i", in_names))
        return self._terms.setdefault(stem, term)

    def rows(self, phrase: str) -> list[int]:
        """The skills that have some words side by side."""
        found = self._run("SELECT rowid FROM whole WHERE whole MATCH ?", _quoted(phrase))
        return [row for (row,) in found]

    def strengths(self, word: str, skills: int, among: list[int] | None) -> dict[int, float]:
        """How much each whole text is about a word that so many `skills` have.

        This is BM25 with FTS5's measure of rarity divided out: that measure is all but nil for a
        word in half of the rows, which in a library of two is every word.
        """
        rarity = math.log((self.size - skills + 0.5) / (skills + 0.5))
        scale = -(_K1 + 1) * (rarity if rarity > 0 else 1e-6)
        sql = f"SELECT rowid, bm25(whole, {_OCCURRENCE}) / ? FROM whole WHERE whole MATCH ?"
        if among is not None:
            # The + keeps it to one pass. Without it FTS5 would start afresh for each row.
            sql += f" AND +rowid IN ({','.join(map(str, among))})"
        return dict(self._run(sql, scale, _quoted(word)))

    def _run(self, sql: str, *values: object) -> list[Any]:
        with _sqlite:
            return self._database.execute(sql, values).fetchall()


def _insert(database: sqlite3.Connection, row: int, name: str, purpose: str, body: str) -> None:
    run = database.execute
    with _sqlite:
        run("INSERT INTO summary(rowid, name, purpose) VALUES (?, ?, ?)", (row, name, purpose))
        run("INSERT INTO summary_lengths VALUES (?)", (len(name) + len(purpose) + 1,))
        run("INSERT INTO whole(rowid, text) VALUES (?, ?)", (row, f"{name} {purpose} {body}"))


def _quoted(words: str) -> str:
    """Words hold no quotes, so in quotes they are never FTS5's syntax."""
    return f'"{words}"'
