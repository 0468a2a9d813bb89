"""One version of a source's files: listed at once, and each fetched when it is first read."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import sha256

from .._skill.errors import Problem, SourceError, StaleSourceError
from . import limits
from .store import DiskStore, MemoryStore, fingerprint
from .tree import Item, Tree
lazy from .._skill.model import Skill
lazy from .copies import Copy, bundle_paths, digest_of

type Files = Mapping[str, tuple[int | None, int | str]]


class Snapshot:
    """What a source's `open()` returns.

    `root` is a label without credentials, such as "db://acme/skills". `files` maps each relative
    path to its size in bytes (None if unknown) and a version that changes with its content.
    `fetch(path, version)` gives those bytes, or None if that version is gone. `links` maps the
    paths of symbolic links to their targets.

    Fetched files stay in memory. With a `cache_key` they go to the cache on disk instead, shared
    by all snapshots with the same root and key, so the key must say whose files these are.
    """

    trusted = False
    lazy = True

    def __init__(
        self,
        root: str,
        files: Files,
        fetch: Callable[[str, int | str], bytes | None],
        *,
        links: Mapping[str, str] | None = None,
        cache_key: str | None = None,
        trusted: bool = False,
    ) -> None:
        store = MemoryStore() if cache_key is None else DiskStore((root, cache_key))
        self._set_up(root.removesuffix("/"), dict(files), dict(links or {}), store)
        self._fetch = fetch
        self.trusted = trusted

    def _set_up(
        self, root: str, files: Files, links: Mapping[str, str], store: MemoryStore | DiskStore
    ) -> None:
        self.root = root
        self.identity = store.folder.name if isinstance(store, DiskStore) else root
        self.problems: list[Problem] = []
        self._files = files
        self._tree = Tree(files, links)
        self._store = store
        self._copies: dict[str, Copy] = {}
        self._report(self._tree.refused)

    def _report(self, refused: Mapping[str, str]) -> None:
        for path, reason in refused.items():
            self.problems.append(Problem(self.root, f"{path[:200]!r} was refused: {reason}."))

    @staticmethod
    def of_files(root: str, files: Mapping[str, bytes | str], *, trusted: bool = False) -> Snapshot:
        """Files that are at hand already. Nothing goes to disk until a real folder is needed."""
        held = {path: d.encode() if isinstance(d, str) else d for path, d in files.items()}
        listing = {path: (len(data), sha256(data).hexdigest()) for path, data in held.items()}
        snapshot = Snapshot(root, listing, lambda path, _: held[path], trusted=trusted)
        snapshot.lazy = False
        return snapshot

    def entries(self, folder: str, /) -> Iterable[Item]:
        inner = self._inner(folder)
        if inner not in self._tree.folders:
            raise _missing(folder)
        return self._tree.folders[inner].values()

    def version(self, path: str) -> int | str:
        """The stamp that `stat` gives. This never fetches, as `stat` must if it lacks the size."""
        return self._files[self._file(path)][1]

    def stat(self, path: str, /) -> tuple[int, int | str]:
        file = self._file(path)
        size, version = self._files[file]
        if size is None:
            self._ensure([file])
            size = self._size(file) or 0
        return size, version

    def read(self, path: str, start: int, size: int, /) -> bytes:
        file = self._file(path)
        self._ensure([file])
        return self._store.read(self._key(file), start, size)

    def resolve(self, path: str, /) -> str:
        inner = self._inner(path)
        return f"{self.root}/{inner}" if inner else self.root

    def origin(self, folder: str, /) -> str:
        return folder

    def local_path(self, folder: str, /) -> str:
        return os.path.normpath(self.copy_of(folder).root)

    def copy_of(self, folder: str) -> Copy:
        """The skill in `folder` as real files, which are held for as long as this snapshot."""
        copy = self._copies.get(folder)
        if copy is None or not os.path.isdir(copy.root):
            self.fetch_skills([folder])
            copy = Copy(digest_of(self, folder), folder.rpartition("/")[2])
            copy.fill(self, folder)
            self._copies[folder] = copy
        return copy

    def fetch_skills(self, folders: Iterable[str]) -> None:
        """Fetch, in one go, all that these skills still lack."""
        skills = {
            folder: [self._file(path) for path in bundle_paths(self, folder).values()]
            for folder in folders
        }
        self._check_sizes(skills)
        self._ensure(file for files in skills.values() for file in files)
        self._check_sizes(skills)  # some were not known before

    def _check_sizes(self, skills: Mapping[str, list[str]]) -> None:
        for folder, files in skills.items():
            size = sum(self._size(file) or 0 for file in files)
            limits.check_size(f"The skill {folder!r}", size, limits.SKILL_BYTES)

    def _size(self, file: str) -> int | None:
        listed, _ = self._files[file]
        return self._store.size(self._key(file)) if listed is None else listed

    def _ensure(self, files: Iterable[str]) -> None:
        missing = {}
        for file in files:
            size, key = self._files[file][0], self._key(file)
            kept = self._store.size(key)
            # A power cut can leave a file empty, even after it was renamed.
            if (not kept) if size is None else kept != size:
                limits.check_size(repr(f"{self.root}/{file}"), size or 0, limits.FILE_BYTES)
                missing[key] = file
        if not missing:
            return
        for file, data in self._download(list(missing.values())):
            if data is None or self._files[file][0] not in (None, len(data)):
                raise StaleSourceError(
                    f"{f'{self.root}/{file}'!r} has changed since its source was listed. "
                    "Refresh the registry."
                )
            self._store.put(self._key(file), data)

    def _download(self, files: list[str]) -> Iterator[tuple[str, bytes | None]]:
        for file in files:
            try:
                data = self._fetch(file, self._files[file][1])
            except SourceError:
                raise
            except Exception as error:
                # Its text is left out: it may hold credentials, and this may reach the model.
                message = f"{f'{self.root}/{file}'!r} cannot be fetched: {type(error).__name__}."
                raise SourceError(message) from error
            yield file, data

    def _key(self, file: str) -> str:
        return fingerprint(file, self._files[file][1])

    def _inner(self, path: str) -> str:
        inside = f"{path}/".startswith(f"{self.root}/")
        inner = self._tree.resolve(path[len(self.root) + 1 :]) if inside else None
        if inner is None:
            raise _missing(path)
        return inner

    def _file(self, path: str) -> str:
        file = self._inner(path)
        if not self._tree.is_file(file):
            raise _missing(path)
        return file


def prefetch(skills: Iterable[Skill]) -> None:
    """Fetch every file of the remote ones among `skills`."""
    folders: dict[Snapshot, list[str]] = {}
    for skill in skills:
        if isinstance(skill.home.storage, Snapshot):
            folders.setdefault(skill.home.storage, []).append(skill.path)
    for snapshot, its_folders in folders.items():
        snapshot.fetch_skills(its_folders)


def _missing(path: str) -> OSError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
