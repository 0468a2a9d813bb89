"""One entry of a lock file, and getting its exact bytes back.

The digest alone decides. A copy in the cache that matches it is used without the network, and
otherwise the source is asked. A lock file may come from anyone, so it never makes a skill trusted.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal

import attrs

from .._skill.errors import Problem, SkillError, SourceError
from .._skill.model import Skill
from .._skill.storage import Source, Storage
from .._sources.copies import Copy, digest_of
from .._sources.folder import Folder, FolderSource
from .._sources.git import GitSource
from .._sources.remote import RemoteSnapshot, RemoteSource, without_credentials
from .._sources.snapshot import Snapshot
from .._sources.store import fingerprint
from .discovery import Discovery
lazy from .._sources.fsspec import FsspecSource

Kind = Literal["folder", "git", "fsspec", "custom"]


def _absolute(folders: Iterable[str | os.PathLike[str]]) -> tuple[str, ...]:
    return tuple(sorted({os.path.abspath(folder) for folder in folders}))


@attrs.frozen(kw_only=True)
class LockedSkill:
    """Where one skill came from, and the digest of its files. Local paths are absolute here."""

    name: str
    kind: Kind
    source: str  # a URL without credentials, or a local path
    ref: str | None = None  # the branch or tag that an update follows
    revision: str | None = None  # the commit, or a hash of the files' ETags
    path: str = ""  # the source's folder in a repository or an archive
    folder: str = ""  # the skill's folder in the source
    digest: str
    installed: tuple[str, ...] = attrs.field(default=(), converter=_absolute)

    @staticmethod
    def of(skill: Skill, installed: Iterable[str | os.PathLike[str]] = ()) -> LockedSkill:
        """The entry for a skill. All its files are fetched, and kept in the cache."""
        storage = skill.home.storage
        if isinstance(storage, _LockedCopy):
            return attrs.evolve(storage.entry, name=skill.name, installed=installed)
        if storage.root.startswith("python://"):
            raise SkillError(
                f"The skill {skill.name!r} is defined in Python, so it cannot be locked. "
                "Lock the others, and merge it in after loading them."
            )
        with _blamed_on(skill.name):
            if isinstance(storage, Snapshot):
                digest = storage.copy_of(skill.path).digest
            else:
                digest = digest_of(storage, skill.path)
        entry = LockedSkill(
            name=skill.name, kind="folder", source=skill.path, digest=digest, installed=installed
        )
        if isinstance(storage, Folder):
            return entry
        entry = attrs.evolve(entry, folder=skill.path[len(storage.root) + 1 :])
        if not isinstance(storage, RemoteSnapshot):
            return attrs.evolve(entry, kind="custom", source=without_credentials(storage.root))
        source, revision = storage.source, storage.listing.revision
        if not revision:
            # Each skill has its own, so that a change to one is a change to one entry.
            files = (skill.home.file_name, *skill.files)
            revision = fingerprint([storage.version(f"{skill.path}/{file}") for file in files])
        return attrs.evolve(
            entry,
            kind="git" if isinstance(source, GitSource) else "fsspec",
            source=source.url,
            ref=source.ref,
            revision=revision,
            path=source.path,
        )

    @staticmethod
    def digest_of(skill: Skill) -> str:
        """The digest of a skill's files as they are now. An unedited copy has its original's."""
        storage = skill.home.storage
        with _blamed_on(skill.name):
            if isinstance(storage, Snapshot):
                storage.fetch_skills([skill.path])
            return digest_of(storage, skill.path)

    def with_installed(self, folders: Iterable[str | os.PathLike[str]]) -> LockedSkill:
        """This entry, with another list of the folders where the skill is installed."""
        return attrs.evolve(self, installed=folders)

    def fetch(self, *sources: Source) -> Skill:
        """The skill, with exactly the locked bytes. `sources` lend their credentials."""
        return fetch_all([self], sources)[0][0]

    def latest(self, *sources: Source) -> Skill:
        """The skill as its source has it now, under this entry's name."""
        with _blamed_on(self.name):
            storage = self.open_source(*sources).open()
            if isinstance(storage, RemoteSnapshot) and storage.outage:
                raise SourceError(storage.outage)
            return _skill_in(storage, self._folder_in(storage), self.name, [])

    def open_source(self, *sources: Source) -> Source:
        """The source at its moving ref, with the credentials of one in `sources` at its URL."""
        return self._source_at(self.ref, sources)

    def _source_at(self, ref: str | None, sources: Sequence[Source]) -> Source:
        if self.kind == "folder":
            return FolderSource(self.source)
        if self.kind == "custom":
            for source in sources:
                is_custom = not isinstance(source, RemoteSource | str | os.PathLike)
                if is_custom and without_credentials(source.open().root) == self.source:
                    return source
            raise SourceError(f"It comes from a custom source, {self.source}. Pass that source.")
        return self._remote_at(ref, sources)

    def _remote_at(self, ref: str | None, sources: Sequence[Source]) -> RemoteSource:
        if self.kind == "git":
            own = GitSource(self.source)
            lent = (s for s in sources if isinstance(s, GitSource) and _repo(s) == _repo(own))
            return next(lent, own).at(ref, self.path)
        for source in sources:
            if isinstance(source, FsspecSource) and source.url == self.source:
                return source.at(None, self.path)
        return FsspecSource(self.source).at(None, self.path)

    def _folder_in(self, storage: Storage) -> str:
        return f"{storage.root}/{self.folder}" if self.folder else storage.root

    def _folder_name(self) -> str:
        if self.folder or self.kind == "custom":
            return (self.folder or self.source).rpartition("/")[2]
        return self._remote_at(None, ()).root.rpartition("/")[2]


class _LockedCopy(Copy):
    def __init__(self, entry: LockedSkill) -> None:
        super().__init__(entry.digest, entry._folder_name())
        self.entry = entry
        self.identity = f"{entry.source}/{entry.path}".rstrip("/")

    def origin(self, folder: str) -> str:
        return f"{self.identity}/{self.entry.folder}".rstrip("/")


def fetch_all(
    entries: Iterable[LockedSkill], sources: Sequence[Source]
) -> tuple[list[Skill], list[Problem]]:
    """Each entry's skill. Those that the cache lacks are fetched together, source by source."""
    places: list[tuple[LockedSkill, Storage]] = []
    lacking: dict[object, list[_LockedCopy]] = {}
    for entry in entries:
        with _blamed_on(entry.name):
            if entry.kind == "folder":
                folder = FolderSource(entry.source).open()
                _check(entry, folder, folder.root)
                places.append((entry, folder))
                continue
            copy = _LockedCopy(entry)
            places.append((entry, copy))
            if not copy.is_intact():
                commit = entry.revision if entry.kind == "git" else None
                lacking.setdefault((entry.kind, entry.source, entry.path, commit), []).append(copy)
    for copies in lacking.values():
        _fill(copies, sources)
    skills: list[Skill] = []
    problems: list[Problem] = []
    for entry, storage in places:
        with _blamed_on(entry.name):
            skills.append(_skill_in(storage, storage.root, entry.name, problems))
    return skills, problems


def _fill(copies: list[_LockedCopy], sources: Sequence[Source]) -> None:
    first = copies[0].entry
    with _blamed_on(*(copy.entry.name for copy in copies)):
        storage = first._source_at(first.revision, sources).open()
        if isinstance(storage, Snapshot):
            with suppress(OSError):  # one of them is gone, and the loop below will say which
                storage.fetch_skills(copy.entry._folder_in(storage) for copy in copies)
    for copy in copies:
        with _blamed_on(copy.entry.name):
            folder = copy.entry._folder_in(storage)
            _check(copy.entry, storage, folder)
            copy.fill(storage, folder)


def _check(entry: LockedSkill, storage: Storage, folder: str) -> None:
    if digest_of(storage, folder) != entry.digest:
        raise SourceError(
            f"The files in {folder!r} do not match the lock file's digest. Restore them, or lock "
            "again to accept the change."
        )


def _skill_in(storage: Storage, folder: str, name: str, problems: list[Problem]) -> Skill:
    found = Discovery(storage)
    faults = [fault for fault in found.problems if fault.path.rpartition("/")[0] == folder]
    for skill in found.skills.values():
        if skill.path == folder:
            problems += faults
            return attrs.evolve(skill, name=name)
    raise SourceError(faults[0].message if faults else f"There is no skill in {folder!r}.")


def _repo(source: GitSource) -> str:
    return source.url.removesuffix(".git")


@contextmanager
def _blamed_on(*names: str) -> Iterator[None]:
    who = ", ".join(map(repr, names[:10])) + (" and others" if names[10:] else "")
    try:
        yield
    except SkillError as error:
        raise SourceError(f"Cannot get the skill {who}. {error}") from error
    except OSError as error:
        message = f"Cannot get the skill {who}. {error.filename!r}: {error.strerror}."
        raise SourceError(message) from error
