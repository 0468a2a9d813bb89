"""What Git and fsspec sources share: opening, the last good copy, and labels without secrets.

To open a source is to list it, fetch its SKILL.md files, and only then save the listing. So the
saved listing always describes a copy that can be loaded without the network.
"""

import copy
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, Self

from .._skill import bundle
from .._skill.errors import Problem, SourceError, StaleSourceError
from .._skill.limits import SKILL_FILE_BYTES
from .snapshot import Snapshot
from .store import DiskStore, fingerprint

# A URL's `user:password@`. People paste passwords with a slash in them; a port is no password.
USER_INFO = r"(?:[^/\s]*|[^/:@\[\s]*:(?!\d+/)[^@\s]*)@"


class UnreachableError(SourceError):
    """The source gave no answer, or a server's error. A refusal is not this."""


class Listing(NamedTuple):
    revision: str
    files: dict[str, tuple[int | None, str]]  # each version is also the file's key in the store
    links: dict[str, str]
    skipped: dict[str, str]  # why each of these paths was left out


class RemoteSource(ABC):
    url: str  # without credentials
    root: str
    ref: str | None = None
    path: str = ""
    _latest: RemoteSnapshot | None = None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.root!r}>"

    def open(self) -> RemoteSnapshot:
        """The files as they are now or, if the source cannot be reached, as they last were."""
        store = DiskStore(self._identity())
        last = self._saved_listing(store)
        try:
            try:
                snapshot = self._current(store, last)
            except StaleSourceError:  # someone was publishing just then
                snapshot = self._current(store, last)
        except UnreachableError as error:
            if last is None:
                raise
            return RemoteSnapshot(self, store, last, outage=error)
        if snapshot.listing != last:
            store.put(self._listing_key(), json.dumps(snapshot.listing).encode())
        return snapshot

    def at(self, ref: str | None, path: str) -> Self:
        """Another ref or folder of this repository or archive, with the same credentials."""
        other = copy.copy(self)
        other._latest = None
        other._point_at(ref, path)
        return other

    def is_cached(self) -> bool:
        """Whether there is a last good copy to fall back on."""
        return self._saved_listing(DiskStore(self._identity())) is not None

    def _listing_key(self) -> str:
        return fingerprint("listing", self.ref, self.path)

    def _saved_listing(self, store: DiskStore) -> Listing | None:
        with suppress(ValueError, TypeError):  # there is none, or it is damaged
            revision, files, links, skipped = json.loads(store.get(self._listing_key()) or b"")
            return Listing(revision, {path: tuple(files[path]) for path in files}, links, skipped)
        return None

    def _current(self, store: DiskStore, last: Listing | None) -> RemoteSnapshot:
        listing = self._list(store, last)
        # Serving the same object again tells a refresh that it may keep what it has.
        snapshot = self._latest
        if not snapshot or (snapshot.listing, snapshot.store.folder) != (listing, store.folder):
            snapshot = RemoteSnapshot(self, store, listing)
        snapshot.fetch_skill_files()
        self._latest = snapshot
        return snapshot

    @abstractmethod
    def _point_at(self, ref: str | None, path: str) -> None:
        """Set `ref`, `path` and `root`."""

    @abstractmethod
    def _identity(self) -> object:
        """The endpoint, the URL and the credentials. Sources share a cache only if all agree."""

    @abstractmethod
    def _list(self, store: DiskStore, last: Listing | None) -> Listing:
        """What the source has now. Any bytes that come along are put in `store`."""

    @abstractmethod
    def _download(self, listing: Listing, files: list[str]) -> Iterator[tuple[str, bytes | None]]:
        """Each file with its bytes, or with None if the listed version is gone."""


class RemoteSnapshot(Snapshot):
    def __init__(
        self,
        source: RemoteSource,
        store: DiskStore,
        listing: Listing,
        outage: UnreachableError | None = None,
    ) -> None:
        self._set_up(source.root, listing.files, listing.links, store)
        self.source = source
        self.store = store
        self.listing = listing
        self.outage = str(outage) if outage else None
        self._report(listing.skipped)
        if outage:
            message = f"Using the last good copy from the cache, which may be stale. {outage}"
            self.problems.append(Problem(self.root, message))

    def fetch_skill_files(self) -> None:
        """Fetch together what discovery would ask for one by one."""
        found = map(self._tree.resolve, filter(is_skill_file, [*self._files, *self.listing.links]))
        self._ensure(
            file
            for file in found
            if file and self._tree.is_file(file) and (self._files[file][0] or 0) <= SKILL_FILE_BYTES
        )

    def _download(self, files: list[str]) -> Iterator[tuple[str, bytes | None]]:
        return self.source._download(self.listing, files)

    def _key(self, file: str) -> str:
        return self.listing.files[file][1]


def is_skill_file(path: str) -> bool:
    return path.endswith(bundle.SKILL_FILE_SPELLINGS) and (
        path.rpartition("/")[2] in bundle.SKILL_FILE_SPELLINGS
    )


def folder_of(location: str) -> str:
    """A location without its last slash or, if it names a SKILL.md, without that."""
    return (location.rpartition("/")[0] if is_skill_file(location) else location).rstrip("/")


def without_credentials(text: str) -> str:
    """The text, with the password and query taken out of each URL in it."""
    text = re.sub(rf"(?i)(https?://){USER_INFO}", r"\1", text)
    # fsspec's github://owner:repository@ref only looks as if it had a password.
    text = re.sub(rf"(?<!github)://({USER_INFO})", lambda m: f"://{m[1][:-1].split(':')[0]}@", text)
    return re.sub(r"(://[^?\s]*)\?[^\s'\"]*", r"\1", text)


def quotable(text: str, secrets: Iterable[str]) -> str:
    """A server's or a library's words, made fit for a message."""
    for secret in filter(None, secrets):
        text = text.replace(secret, "***")
    line = " ".join(without_credentials(text[:2000]).split())
    return "".join(filter(str.isprintable, line))[:400].rstrip(".")
