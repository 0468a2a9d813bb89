"""A folder on this machine, read in place."""

import errno
import os
import time
from collections.abc import Iterable
from stat import S_ISREG

from .._skill.errors import Problem, SourceError
from .._skill.storage import ORIGIN_MARKER

# Without O_NONBLOCK, opening a FIFO that has taken a file's place would wait for ever.
_READ = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)

# A file that changed within the last tick of the clock is given a few ticks to settle. Its writer
# may not have finished, and another write in that tick would leave its stamp as it is.
_CLOCK_TICK_NS = 10_000_000
_PATIENCE = 5


class FolderSource:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._given = os.fspath(path)
        # Absolute now, so that a later chdir cannot change what a refresh reads.
        self._path = os.path.abspath(os.path.expanduser(path))
        self._folder: Folder | None = None

    def open(self) -> Folder:
        path = self._path
        if os.path.basename(path).lower() == "skill.md" and os.path.isfile(path):
            path = os.path.dirname(path)
        if "@" in self._given.partition("/")[0].partition(":")[2] and not os.path.isdir(path):
            raise SourceError("That looks like a URL with a password. Begin it with its scheme.")
        if not self._given or not os.path.isdir(path):
            fault = "is not a folder" if self._given and os.path.exists(path) else "does not exist"
            raise SourceError(
                f"The skills folder {self._given!r} {fault} (looked at {path}). "
                "Give a folder of skills, or one skill's own folder."
            )
        root = _real_path(path)
        # Serving the same object again tells a refresh that it may keep what it has.
        if self._folder is None or self._folder.root != root:
            self._folder = Folder(root)
        return self._folder


class Folder:
    """The `Storage` of a local folder. Its paths are the machine's own."""

    problems: tuple[Problem, ...] = ()
    lazy = False

    def __init__(self, root: str) -> None:
        self.root = self.identity = root

    @property
    def trusted(self) -> bool:
        return not is_installed(self.root)

    def entries(self, folder: str) -> Iterable[os.DirEntry[str]]:
        return os.scandir(folder)

    def stat(self, path: str) -> tuple[int, int]:
        status = os.stat(path)
        if not S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file", path)
        for _ in range(_PATIENCE):
            if not 0 <= time.time_ns() - status.st_ctime_ns < _CLOCK_TICK_NS:
                break
            time.sleep(_CLOCK_TICK_NS / 1e9)
            status = os.stat(path)
        size = status.st_size
        return size, hash((status.st_ino, size, status.st_mtime_ns, status.st_ctime_ns))

    def read(self, path: str, start: int, size: int) -> bytes:
        descriptor = os.open(path, _READ)
        try:
            if start:
                os.lseek(descriptor, start, os.SEEK_SET)
            return os.read(descriptor, size)
        finally:
            os.close(descriptor)

    def resolve(self, path: str) -> str:
        # The root is a real path already, so only the names below it can be links.
        below = path
        while below.startswith(f"{self.root}/") and not os.path.islink(below):
            below = below.rpartition("/")[0]
        return path if below == self.root else _real_path(path)

    def origin(self, folder: str) -> str:
        return folder

    def local_path(self, folder: str) -> str:
        return os.path.normpath(folder)


def _real_path(path: str) -> str:
    return os.path.realpath(path).replace(os.sep, "/")


def is_installed(path: str) -> bool:
    """Whether `path` is, or is inside, a folder that was installed from elsewhere."""
    while not os.path.lexists(f"{path}/{ORIGIN_MARKER}"):
        path, name = os.path.split(path)
        if not name:
            return False
    return True
