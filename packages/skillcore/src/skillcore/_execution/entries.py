"""Folders that a run needs, built once and kept in the cache."""

from collections.abc import Callable
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

from .._sources.cache import cache_folder, hold, scratch_folder, writing


def cached(key: object, build: Callable[[Path], object], leases: ExitStack) -> Path:
    """The folder for `key`, which `build` fills if it is new. It stays until `leases` closes."""
    entry = cache_folder("envs") / sha256(ascii(key).encode()).hexdigest()[:32]
    leases.enter_context(hold(entry))
    if not entry.is_dir():
        with scratch_folder() as folder, writing():
            build(folder)
            try:
                folder.rename(entry)
            except OSError:
                if not entry.is_dir():  # else another run has just built the same
                    raise
    return entry
