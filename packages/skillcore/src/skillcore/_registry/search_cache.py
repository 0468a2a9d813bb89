"""Keeping the search tables between processes, as files named `<which>-<version>-<checksum>`.

`which` stands for the skills' names and places, and `version` for all else that shapes the tables.
A file is used only if all three are right. The cache only saves time, so no fault in it is raised.
"""

import hashlib
import os
import sqlite3
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .._skill.errors import SkillError, UnreadableSkillError
from .._skill.model import Skill
from .._sources.cache import cache_folder, scratch_folder
from .search_tables import Tables, Texts
from .search_words import split_disclaimers

_FORMAT = 1  # raise it when the schema, the texts or the rule for words changes
_FILES_KEPT = 16
_BYTES_KEPT = 512 * 1024 * 1024
_CACHE_FAULTS = (OSError, SkillError, sqlite3.Error)


def tables_for(skills: Sequence[Skill]) -> Tables:
    """The tables of one skill or more, from the cache or else built and saved there."""
    which = _digest([(skill.name, skill.home.file) for skill in skills])
    makers = (_FORMAT, sqlite3.sqlite_version, unicodedata.unidata_version)
    version = _digest((makers, [skill.home.stamp for skill in skills]))
    with suppress(*_CACHE_FAULTS):
        for path in cache_folder("search").glob(f"{which}-{version}-*"):
            if path.name.endswith(_checksum(path)):
                with suppress(OSError):
                    os.utime(path)  # so that pruning sees it as in use
                return Tables.read(path)

    out_of_reach: list[Skill] = []
    tables = Tables.build(_texts(skill, out_of_reach) for skill in skills)
    if not out_of_reach:
        with suppress(*_CACHE_FAULTS):
            _save(tables, which, version)
    return tables


def _texts(skill: Skill, out_of_reach: list[Skill]) -> Texts:
    try:
        body = skill.read_instructions()
    except SkillError as error:
        body = ""
        # A fault in the file's own text lasts as long as its stamp. Any other may pass.
        if not isinstance(error, UnreadableSkillError) or error.__cause__:
            out_of_reach.append(skill)
    # "Do not use for spreadsheets" must not count as much as "Use for spreadsheets".
    claims, disclaimers = split_disclaimers(skill.description)
    purpose = " ".join((claims, skill.when_to_use or "", *skill.tags))
    return Texts(skill.name, purpose, f"{disclaimers} {body}")


def _save(tables: Tables, which: str, version: str) -> None:
    folder = cache_folder("search")
    with scratch_folder() as scratch:
        tables.write(draft := scratch / "index")
        saved = draft.replace(folder / f"{which}-{version}-{_checksum(draft)}")

    files, size = 1, saved.stat().st_size
    others = {path: path.stat() for path in folder.iterdir() if path != saved}
    for path in sorted(others, key=lambda path: others[path].st_mtime_ns, reverse=True):
        size_with_it = size + others[path].st_size
        if path.name.startswith(which) or files == _FILES_KEPT or size_with_it > _BYTES_KEPT:
            path.unlink(missing_ok=True)
        else:
            files, size = files + 1, size_with_it


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]
