"""A folder of a Git repository, at a branch, a tag or a commit.

Nothing is checked out. One commit's trees are fetched without their files, and then the files
by their ids, as they are needed. An id fixes the content, so a read can never mix versions.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from .._skill.errors import SourceError
from . import git_lfs, limits
from .git_access import access_to
from .git_errors import MissingObjectError, UnadvertisedError
from .git_objects import EVERY_REF, blobs, fetch_whole, sizes_in
from .git_process import Repository, scratch_repository
from .remote import Listing, RemoteSource, folder_of, is_skill_file
from .store import DiskStore
from .tree import is_plain_path

_COMMIT = re.compile(r"[0-9a-fA-F]{7,40}")
_REF = re.compile(r"(?![-+/.])(?!.*(?:\.\.|@\{))[^\x00-\x20\x7f~^:?*\[\\]+")
_LINK, _SUBMODULE = "120000", "160000"
_EMPTY_FILE = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


class GitSource(RemoteSource):
    """Skills in the folder `path` of a repository. With no `ref`, those of its default branch.

    Without `token` (for HTTP) or `ssh_key` (a file), Git uses the user's own credentials.
    `timeout` is in seconds, for each git command.
    """

    def __init__(
        self,
        url: str | os.PathLike[str],
        ref: str | None = None,
        path: str = "",
        *,
        token: str | None = None,
        username: str | None = None,
        ssh_key: str | os.PathLike[str] | None = None,
        timeout: float = 60,
    ) -> None:
        url = os.fspath(url).removeprefix("git+")
        self._access = access_to(url, username, token, ssh_key, timeout)
        self.url = self._access.url
        self._point_at(ref, path)

    def _point_at(self, ref: str | None, path: str) -> None:
        if ref and not (_REF.fullmatch(ref) and ref.isprintable()):
            raise SourceError(f"The ref {ref!r} was refused. Name a branch, a tag or a commit.")
        names = folder_of((path or "").replace("\\", "/")).split("/")
        path = "/".join(name for name in names if name not in ("", "."))
        if path and not is_plain_path(path):
            raise SourceError(f"The path {path!r} was refused. Name a folder in the repository.")
        self.ref, self.path = ref or None, path
        base = self.url.removesuffix(".git").rstrip("/")
        name = re.split("[/:]", base)[-1]
        if ref or not base.endswith(f"/{name}"):
            self.root = f"{base}@{ref or 'HEAD'}/{path or name}"
        else:
            self.root = f"{base}/{path}".rstrip("/")

    def _identity(self) -> object:
        return self.url, self._access.settings, self._access.env, self._access.ssh

    def _list(self, store: DiskStore, last: Listing | None) -> Listing:
        if last and self._is_current(last.revision):
            return last
        ref = self.ref or "HEAD"
        try:
            try:
                return self._fetch_listing(store, ref)
            except MissingObjectError:
                if len(ref) == 40 or not _COMMIT.fullmatch(ref):
                    raise
                return self._fetch_listing(store, self._full_id(ref))
        except MissingObjectError as error:
            raise MissingObjectError(
                f"The ref {ref!r} was not found in {self.url}. Name a branch, a tag or a commit "
                "that has been pushed."
            ) from error

    def _is_current(self, commit: str) -> bool:
        ref = self.ref or "HEAD"
        if _COMMIT.fullmatch(ref) and commit.startswith(ref.lower()):
            return True
        # Version 0 of the protocol lists every ref in one request, where version 2 takes two.
        command = ["-c", "protocol.version=0", "ls-remote"]
        if ref != "HEAD" and not ref.startswith("refs/"):
            command = ["ls-remote", "--heads", "--tags"]
        with scratch_repository(self._access) as repository:
            lines = repository.run(*command, "origin", ref, f"{ref}^{{}}").splitlines()
        ids = {name: id for id, _, name in (line.partition("\t") for line in lines)}
        # Git's own order, and for an annotated tag the commit that it points at.
        names = (p + ref + s for p in ("", "refs/tags/", "refs/heads/") for s in ("^{}", ""))
        return next((ids[name] for name in names if name in ids), None) == commit

    def _full_id(self, short: str) -> str:
        """Servers take only full ids, so a short one is looked up in the bare history."""
        with scratch_repository(self._access) as repository:
            repository.fetch(EVERY_REF, "--filter=tree:0")
            found = repository.run("rev-parse", f"--disambiguate={short}").split()
        if len(found) != 1:
            raise MissingObjectError(f"{len(found)} commits start with {short}.")
        return found[0]

    def _fetch_listing(self, store: DiskStore, ref: str) -> Listing:
        with suppress(UnadvertisedError), scratch_repository(self._access) as repository:
            repository.fetch([ref], "--depth=1", "--filter=blob:none")
            return self._listing_of(repository, "FETCH_HEAD", store)
        with scratch_repository(self._access) as repository:
            return self._listing_of(repository, fetch_whole(repository, ref), store)

    def _listing_of(self, repository: Repository, revision: str, store: DiskStore) -> Listing:
        commit = repository.run("rev-parse", "--verify", f"{revision}^{{commit}}").strip()
        ids, links, skipped, attributes = self._read_tree(repository, commit)
        needed = {id for path, id in ids.items() if path in links or is_skill_file(path)}
        sizes = self._keep(repository, store, needed | attributes, [*ids.values(), *attributes])

        prefix = f"{self.path}/" if self.path else ""
        texts = (store.get(id) or b"" for id in attributes)
        if tracked := git_lfs.tracked(repository, commit, texts, (prefix + path for path in ids)):
            suspects = {path: ids[path] for path in (full[len(prefix) :] for full in tracked)}
            sizes = self._keep(repository, store, suspects.values(), suspects.values())
            skipped |= {
                path: git_lfs.LEFT_OUT
                for path, id in suspects.items()
                if git_lfs.is_pointer(store, id)
            }

        sizes[_EMPTY_FILE] = 0
        left_out = {*links, *skipped}
        files = {path: (sizes.get(id), id) for path, id in ids.items() if path not in left_out}
        targets = {path: _link_target(store, ids[path]) for path in links}
        return Listing(commit, files, targets, skipped)

    def _keep(
        self, repository: Repository, store: DiskStore, needed: Iterable[str], wanted: Iterable[str]
    ) -> dict[str, int]:
        """Fetch what is `needed`, store what has arrived of `wanted`, and give all known sizes."""
        sizes = sizes_in(repository)  # a server that cannot filter has sent every file already
        if absent := [id for id in needed if id not in sizes and not store.size(id)]:
            repository.fetch(absent, "--filter=blob:none")
            sizes = sizes_in(repository)
        arrived = {id for id in wanted if sizes.get(id, -1) in range(limits.FILE_BYTES)}
        limits.check_size(self.root, sum(map(sizes.__getitem__, arrived)), limits.SKILL_BYTES)
        for id, data in blobs(repository, arrived):
            store.put(id, data)
        return sizes

    def _read_tree(
        self, repository: Repository, commit: str
    ) -> tuple[dict[str, str], set[str], dict[str, str], set[str]]:
        """The id of each file and link, the links, what was left out, and the attributes' ids."""
        prefix = f"{self.path}/" if self.path else ""
        above = [
            prefix[: name.start()] + git_lfs.ATTRIBUTES for name in re.finditer("[^/]+", prefix)
        ]
        command = ["--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", commit, "--"]
        records = repository.run(*command, prefix or ".", *above).split("\0")[:-1]
        limits.check_count(self.root, len(records), limits.LISTED_FILES)
        ids, links, skipped, attributes = {}, set(), {}, set()
        for record in records:
            about, _, path = record.partition("\t")
            mode, kind, id = about.split()
            if kind == "blob" and path.rpartition("/")[2] == git_lfs.ATTRIBUTES:
                attributes.add(id)
            if not path.startswith(prefix):
                continue
            path = path.removeprefix(prefix)
            if mode == _SUBMODULE:
                skipped[path] = "it is a submodule. Load its repository as a source of its own"
            else:
                ids[path] = id
            if mode == _LINK:
                links.add(path)
        if prefix and not (ids or skipped):
            raise SourceError(
                f"The folder {self.path!r} was not found in {self.url} at {self.ref or 'HEAD'}. "
                "Give the path of a real folder, from the top of the repository."
            )
        return ids, links, skipped, attributes

    def _download(self, listing: Listing, files: list[str]) -> Iterator[tuple[str, bytes | None]]:
        paths = {listing.files[file][1]: file for file in files}
        with scratch_repository(self._access) as repository:
            with suppress(MissingObjectError):
                try:
                    repository.fetch(paths, "--filter=blob:none")
                except UnadvertisedError:
                    fetch_whole(repository, listing.revision)
            sizes = sizes_in(repository)
            if not paths.keys() <= sizes.keys():  # the history was rewritten
                yield files[0], None
                return
            for id, file in paths.items():
                limits.check_size(repr(f"{self.root}/{file}"), sizes[id], limits.FILE_BYTES)
            for id, data in blobs(repository, paths):
                yield paths[id], data


def _link_target(store: DiskStore, id: str) -> str:
    kept = store.size(id) is not None
    return store.read(id, 0, limits.PATH_CHARACTERS).decode(errors="replace") if kept else "/"
