"""The private cache that processes share: `<cache>/skillcore-v1/<area>/<entry>`.

An entry is what is held and pruned as a whole. Nothing outside the areas is ever deleted, so the
cache may be put in a folder that has other uses. A new layout gets a new folder.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

lazy from platformdirs import user_cache_dir

from .._skill.errors import SourceError
from .leases import Lease, unless_held

_LAYOUT = "skillcore-v1"
_AREAS = ("sources", "skills", "work", "envs", "search", "scratch")


def cache_folder(area: str) -> Path:
    """The folder of one area, made if need be."""
    base = _base()
    with writing():
        for folder in (base.parent, base, base / area):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        if hasattr(os, "geteuid") and base.stat().st_uid != os.geteuid():
            raise PermissionError(0, "it belongs to another user")
    return base / area


def hold(entry: Path) -> Lease:
    """Mark a direct child of an area as in use and recently used. It need not exist yet."""
    with writing():
        return Lease(entry)


@contextmanager
def writing() -> Iterator[None]:
    """Blame the cache for an `OSError`, which would otherwise pass for a fault in one skill."""
    try:
        yield
    except OSError as error:
        raise SourceError(
            f"The cache at {_base()} cannot be written: {error.strerror or error}. "
            "Free some space there, or set SKILLCORE_CACHE_DIR to a folder of your own."
        ) from error


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder to build something in before renaming it. If the process dies, pruning takes it."""
    folder = cache_folder("scratch") / os.urandom(8).hex()
    with hold(folder):
        with writing():
            folder.mkdir()
        try:
            yield folder
        finally:
            _delete(folder)


def replace_file(path: Path, data: bytes) -> None:
    """Write a file so that readers find all of it or none of it."""
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


class Usage(NamedTuple):
    entries: int
    bytes: int


class Cache:
    """What skillcore keeps on disk: fetched skills, working folders, environments and indexes."""

    @property
    def path(self) -> Path:
        return _base()

    def usage(self) -> dict[str, Usage]:
        """How much each area holds."""
        return {area: _total([_size(entry) for entry in _entries(area)]) for area in _AREAS}

    def prune(self, older_than: timedelta | float = timedelta(days=30)) -> Usage:
        """Delete what has not been used for that long (or that many seconds), and say how much.

        Whatever a running process is using is spared, however old it is.
        """
        age = older_than.total_seconds() if isinstance(older_than, timedelta) else older_than
        now = time.time()
        sizes = []
        for area in _AREAS:
            for entry in _entries(area):
                if doomed := _take_out(entry, now if area == "scratch" else now - age):
                    sizes.append(_size(doomed))
                    _delete(doomed)
        return _total(sizes)


def _base() -> Path:
    if not (chosen := os.environ.get("SKILLCORE_CACHE_DIR")):
        chosen = user_cache_dir("skillcore", appauthor=False)
    return Path(os.path.realpath(os.path.expanduser(chosen)), _LAYOUT)


def _entries(area: str) -> list[Path]:
    folder = _base() / area
    return list(folder.iterdir()) if folder.is_dir() and not folder.is_symlink() else []


def _take_out(entry: Path, unused_since: float) -> Path | None:
    """Move an idle entry aside in one step, so that nobody finds it half deleted."""
    doomed = cache_folder("scratch") / os.urandom(8).hex()
    with unless_held(entry) as free, suppress(FileNotFoundError, PermissionError):
        if free and entry.lstat().st_mtime <= unused_since:
            return entry.rename(doomed)
    return None


def _delete(path: Path) -> None:
    with suppress(OSError):
        if path.is_symlink() or not path.is_dir():
            path.unlink()
            return
        shutil.rmtree(path, ignore_errors=True)
        # Scripts and Git leave read-only things behind. Windows cannot delete even such a file.
        for folder, folders, files in os.walk(path):
            for name in folders + (files if os.name == "nt" else []):
                if not os.path.islink(child := os.path.join(folder, name)):
                    os.chmod(child, 0o700)
        shutil.rmtree(path, ignore_errors=True)


def _size(path: Path) -> int:
    size = 0
    pending = [path]
    for item in pending:
        with suppress(OSError):  # another process may be deleting it
            if item.is_dir() and not item.is_symlink():
                pending += item.iterdir()
            else:
                size += item.lstat().st_size
    return size


def _total(sizes: list[int]) -> Usage:
    return Usage(len(sizes), sum(sizes))
