"""The one way that a skill's bytes are read, wherever they live."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from .errors import Problem

# A file of this name marks its folder as installed from elsewhere, and so untrusted.
ORIGIN_MARKER = ".skillcore-origin.json"


class Entry(Protocol):
    """One item in a folder. `os.DirEntry` fits."""

    @property
    def name(self) -> str: ...
    def is_dir(self) -> bool: ...
    def is_file(self) -> bool: ...
    def is_symlink(self) -> bool: ...


class Storage(Protocol):
    """A read-only tree of files.

    A path is `root`, then names joined by "/". The root is a real path or a URL without
    credentials, so any path can be shown as it is. A missing or unreadable file raises `OSError`;
    trouble with the source as a whole raises `SourceError`.
    """

    @property
    def root(self) -> str: ...

    @property
    def trusted(self) -> bool:
        """Whether these files are the developer's own, rather than fetched."""

    @property
    def lazy(self) -> bool:
        """Whether reading a file may mean fetching it."""

    @property
    def identity(self) -> str:
        """Whose files these are. It outlasts their versions, and tells two tenants' apart."""

    @property
    def problems(self) -> Sequence[Problem]:
        """What went wrong in opening the source, short of failing."""

    def entries(self, folder: str, /) -> Iterable[Entry]: ...

    def stat(self, path: str, /) -> tuple[int, int | str]:
        """A regular file's size, and a stamp that changes with its content, in any process."""

    def read(self, path: str, start: int, size: int, /) -> bytes:
        """Up to `size` bytes of a file, from `start`."""

    def resolve(self, path: str, /) -> str:
        """The path with its links followed."""

    def origin(self, folder: str, /) -> str:
        """Where a folder is at its source, among its siblings, even if this is a copy of it."""

    def local_path(self, folder: str, /) -> str:
        """A real folder on this machine with all of `folder`'s files, fetched if need be."""


class Source(Protocol):
    """A place that holds skills. It is opened at every load and refresh."""

    def open(self) -> Storage:
        """The files as they are now."""
