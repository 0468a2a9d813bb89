"""Bounds on what a remote source may cost to fetch."""

from .._skill.errors import SourceError

FILE_BYTES = 256 * 2**20  # an archive is one file
SKILL_BYTES = 1024 * 2**20
UNPACKED_BYTES = 512 * 2**20
ARCHIVE_MEMBERS = 100_000
LISTED_FILES = 500_000
PATH_CHARACTERS = 1024
LINK_HOPS = 40


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise SourceError(
            f"{what} is too large: the limit is {limit // 2**20:,} MiB. Move bulk data elsewhere."
        )


def check_count(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise SourceError(
            f"{what} has too many files: the limit is {limit:,}. Keep its skills apart."
        )
