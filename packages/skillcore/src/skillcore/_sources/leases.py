"""Marks that tell every process which cache entries are in use.

A mark is a shared lock on one byte of one file, at an offset that stands for the entry. So any
number of marks cost one descriptor, and the system drops them when the process dies. Such locks
belong to the process as a whole, which is why they are counted here, and taken again after a fork.
"""

import os
import sys
import threading
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

_mutex = threading.RLock()  # re-entrant, because garbage collection may end a lease at any point


class Lease:
    """Keeps an entry from being pruned, until it is closed or collected, or the process ends."""

    def __init__(self, entry: Path) -> None:
        with _mutex:
            marks = _marks_for(entry)
            marks.add(_offset(entry))
        self._end = weakref.finalize(self, _release, marks, entry)
        _touch(entry)

    def close(self) -> None:
        self._end()

    def __enter__(self) -> Lease:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def unless_held(entry: Path) -> Iterator[bool]:
    """Whether nobody holds `entry`. If so, nobody can until the block ends."""
    with _mutex, _marks_for(entry).exclusive(_offset(entry)) as free:
        yield free


if sys.platform == "win32":

    class _Marks:
        """Python has no shared locks here, so a mark is a file that vanishes with its handle."""

        def __init__(self, path: Path) -> None:
            self._path = path
            self._handles: dict[int, list[int]] = {}

        def add(self, offset: int) -> None:
            mark = f"{self._path}.{offset}.{os.urandom(8).hex()}"
            self._handles.setdefault(offset, []).append(os.open(mark, os.O_CREAT | os.O_TEMPORARY))

        def remove(self, offset: int) -> None:
            os.close(self._handles[offset].pop())

        @contextmanager
        def exclusive(self, offset: int) -> Iterator[bool]:
            yield not any(self._path.parent.glob(f"{self._path.name}.{offset}.*"))

else:
    import fcntl

    class _Marks:
        def __init__(self, path: Path) -> None:
            self._descriptor = os.open(path, os.O_RDWR)
            self._counts: Counter[int] = Counter()
            weakref.finalize(self, os.close, self._descriptor)

        def add(self, offset: int) -> None:
            self._counts[offset] += 1
            self._lock(fcntl.LOCK_SH, offset)

        def remove(self, offset: int) -> None:
            self._counts[offset] -= 1
            if not self._counts[offset]:
                del self._counts[offset]
                self._lock(fcntl.LOCK_UN, offset)

        @contextmanager
        def exclusive(self, offset: int) -> Iterator[bool]:
            free = False
            if offset not in self._counts:
                with suppress(BlockingIOError, PermissionError):
                    self._lock(fcntl.LOCK_EX | fcntl.LOCK_NB, offset)
                    free = True
            try:
                yield free
            finally:
                if free:
                    self._lock(fcntl.LOCK_UN, offset)

        def inherit(self) -> None:
            for offset in list(self._counts):
                self._lock(fcntl.LOCK_SH, offset)

        def _lock(self, operation: int, offset: int) -> None:
            fcntl.lockf(self._descriptor, operation, 1, offset)

    def _inherit() -> None:
        _mutex.release()
        for marks in list(_marks.values()):
            marks.inherit()

    os.register_at_fork(
        before=_mutex.acquire, after_in_parent=_mutex.release, after_in_child=_inherit
    )


_marks: weakref.WeakValueDictionary[tuple[int, int], _Marks] = weakref.WeakValueDictionary()


def _marks_for(entry: Path) -> _Marks:
    # Closing any descriptor of the file would drop all its locks, so it is opened only once.
    path = entry.parent.with_name("leases")
    if not path.exists():
        path.touch(0o600)
    status = path.stat()
    file = status.st_dev, status.st_ino
    return _marks.get(file) or _marks.setdefault(file, _Marks(path))


def _offset(entry: Path) -> int:
    return int.from_bytes(sha256(os.fsencode(f"{entry.parent.name}/{entry.name}")).digest()[:7])


def _release(marks: _Marks, entry: Path) -> None:
    _touch(entry)
    with _mutex, suppress(OSError):  # at exit, the descriptor may be closed already
        marks.remove(_offset(entry))


def _touch(entry: Path) -> None:
    with suppress(OSError):  # it may not exist yet
        os.utime(entry)
