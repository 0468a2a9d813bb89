"""Whole skills as real folders in the cache, each found by the digest of its content."""

import errno
import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from .._skill import bundle
from .._skill.errors import SkillError, SourceError
from .._skill.storage import ORIGIN_MARKER, Storage
from .cache import cache_folder, hold, scratch_folder, writing
from .folder import Folder
from .tree import is_plain_path

_CHUNK_BYTES = 2**20
# Buckets keep no file modes, so a program is known by how it starts: a script, ELF or Mach-O.
_PROGRAMS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def digest_of(storage: Storage, folder: str) -> str:
    """A hash of the names and bytes of a skill's files, which is the same wherever they are."""
    whole = sha256()
    for file, path in bundle_paths(storage, folder).items():
        content = sha256()
        for chunk in _chunks(storage, path):
            content.update(chunk)
        name = bundle.SKILL_FILE if file in bundle.SKILL_FILE_SPELLINGS else file
        whole.update(name.encode(errors="surrogateescape") + b"\0" + content.digest())
    return f"sha256:{whole.hexdigest()}"


def bundle_paths(storage: Storage, folder: str) -> dict[str, str]:
    """Where the bytes of SKILL.md and of each bundled file are."""
    skill_file = bundle.find_skill_file({entry.name for entry in storage.entries(folder)})
    if not skill_file:
        raise FileNotFoundError(errno.ENOENT, "there is no SKILL.md", folder)
    files = (skill_file, *bundle.list_files(storage, folder, skill_file))
    return {file: f"{folder}/{file}" for file in files}


class Copy(Folder):
    """The place for one skill's exact bytes. It is held while this object lives."""

    def __init__(self, digest: str, name: str) -> None:
        self.digest = digest
        self._entry = cache_folder("skills") / digest.removeprefix("sha256:")
        self._lease = hold(self._entry)
        usable = is_plain_path(name) and name != ORIGIN_MARKER
        super().__init__((self._entry / (name if usable else "skill")).as_posix())

    @property
    def trusted(self) -> bool:
        return False

    def is_intact(self) -> bool:
        try:
            return digest_of(self, self.root) == self.digest
        except OSError, SkillError:
            return False

    def fill(self, storage: Storage, folder: str) -> None:
        """Make the copy, unless it is there and undamaged."""
        if self.is_intact():
            return
        with scratch_folder() as scratch, writing():
            for file, path in bundle_paths(storage, folder).items():
                try:
                    _write(scratch / "new" / file, _chunks(storage, path))
                except OSError as error:
                    if error.errno not in (errno.EEXIST, errno.ENAMETOOLONG, errno.EINVAL):
                        raise
                    raise SourceError(
                        f"{path!r} cannot be a file on this machine: {error.strerror}. Rename it."
                    ) from error
            self._entry.mkdir(exist_ok=True)
            # With this mark, the copy stays untrusted even if it is loaded as a local folder.
            (self._entry / ORIGIN_MARKER).touch()
            if os.path.lexists(self.root) and not self.is_intact():
                with suppress(FileNotFoundError):
                    os.rename(self.root, scratch / "damaged")
            try:
                os.rename(scratch / "new", self.root)
            except OSError:
                if not os.path.isdir(self.root):  # if it is, another process was quicker
                    raise


def _chunks(storage: Storage, path: str) -> Iterator[bytes]:
    size, _ = storage.stat(path)
    for start in range(0, size, _CHUNK_BYTES):
        yield storage.read(path, start, min(_CHUNK_BYTES, size - start))


def _write(path: Path, chunks: Iterator[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    head = next(chunks, b"")
    with path.open("xb") as file:
        file.write(head)
        file.writelines(chunks)
    path.chmod(0o755 if head.startswith(_PROGRAMS) else 0o644)
