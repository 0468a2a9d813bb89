"""Finding what a run wrote, at a small cost however large the working folder is.

A folder with few entries is compared in full, before and after. In a larger one the search keeps
to where changes are likely: the top levels, the paths in the script's arguments, and the folders
there that have gained or lost an entry.
"""

import math
import os
import stat
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from .paths import is_within

# How many entries are looked at, and how many where something has changed.
_ENTRIES = 200
_CHANGED_ENTRIES = 20_000
_SKIPPED = frozenset({".git", ".venv", "__pycache__", "node_modules"})
# File times come from a coarser clock than ours.
_TICK_NS = 10_000_000

Entry = tuple[str, os.stat_result]


class Watch:
    """Made before a run, and asked after it. If `exhaustive`, it searches to the end."""

    def __init__(self, workdir: str, args: Iterable[str], exhaustive: bool) -> None:
        self.workdir = workdir  # with no link in it
        self._exhaustive = exhaustive
        named = (os.path.normpath(os.path.join(workdir, arg.rpartition("=")[2])) for arg in args)
        near = (path for name in islice(named, 50) for path in (name, os.path.dirname(name)))
        self._starts = dict.fromkeys([workdir, *(p for p in near if is_within(p, workdir))])
        self._started = time.time_ns() - _TICK_NS
        self._seen_all = True
        entries = self._walk(math.inf if exhaustive else _ENTRIES, 0)
        self._before = {path: _stamp(status) for path, status in entries}
        self._knew_all = self._seen_all

    def entries(self) -> Iterator[Entry]:
        """What is there now. A folder is listed only after it has been yielded."""
        if self._knew_all:
            return self._walk(math.inf, math.inf)  # what is not known, the script has made
        return self._walk(_ENTRIES, _CHANGED_ENTRIES)

    def has_changed(self, path: str, status: os.stat_result) -> bool:
        if path in self._before:
            return self._before[path] != _stamp(status)
        if self._knew_all and self.name(path):
            return True
        return max(status.st_ctime_ns, status.st_mtime_ns) >= self._started

    def name(self, path: str) -> str | None:
        """What to call a file in a result, unless it is some tool's own business."""
        parts = os.fsencode(path[len(self.workdir) :]).decode(errors="replace").split(os.sep)
        return "/".join(filter(None, parts)) if _SKIPPED.isdisjoint(parts) else None

    def _walk(self, unchanged_entries: float, changed_entries: float) -> Iterator[Entry]:
        budgets = {False: unchanged_entries, True: changed_entries}
        folders: deque[tuple[str, bool]] = deque()
        queued = set()

        def visit(path: str, status: os.stat_result) -> Entry:
            if stat.S_ISDIR(status.st_mode) and path not in queued:
                queued.add(path)
                changed = bool(changed_entries) and self.has_changed(path, status)
                if changed or self._exhaustive or os.path.basename(path) not in _SKIPPED:
                    folders.append((path, changed))
            return path, status

        for path in self._starts:
            with suppress(OSError, ValueError):
                status = os.lstat(path)
                if path == self.workdir or os.path.realpath(path) == path:
                    yield visit(path, status)
        while folders:
            folder, changed = folders.popleft()
            if budgets[changed] < 0:
                continue
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    budgets[changed] -= 1
                    if budgets[changed] < 0:
                        self._seen_all = False
                        break
                    try:
                        status = entry.stat(follow_symlinks=False)
                    except OSError:
                        continue
                    yield visit(entry.path, status)


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    # Not the inode's number: Windows leaves it out of a folder's listing.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
