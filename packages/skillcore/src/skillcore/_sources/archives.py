"""Unpacking a zip or tar archive into a store. No member's name is ever used as a real path."""

import bz2
import gzip
import lzma
import stat
import tarfile
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

from .._skill.errors import SourceError
from . import limits
from .remote import Listing, quotable
from .store import DiskStore

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip, b"BZh": bz2, b"\xfd7z": lzma}


def unpack(archive: Path, label: str, folder: str, revision: str, store: DiskStore) -> Listing:
    """Store the members under `folder`, and list them relative to it."""
    unpacker = _Unpacker(label, folder, store, Listing(revision, {}, {}, {}))
    try:
        with archive.open("rb") as file:
            magic = file.read(4)
            file.seek(0)
            if magic in (b"PK\3\4", b"PK\5\6"):
                unpacker.read_zip(file)
            else:
                module = _DECOMPRESSORS.get(magic[:3])
                unpacker.read_tar(module.open(file) if module else file)
    except (*_DAMAGE, ValueError, RuntimeError) as error:
        raise SourceError(
            f"{label} cannot be read as a zip or tar archive ({quotable(str(error), ())}). "
            "Pack it again, without a password."
        ) from error
    if folder and not unpacker.listing.files:
        raise SourceError(f"The folder {folder!r} was not found in {label}. Check the path.")
    return unpacker.listing


class _Unpacker:
    def __init__(self, label: str, folder: str, store: DiskStore, listing: Listing) -> None:
        self.listing = listing
        self._label = f"The archive {label}"
        self._prefix = f"{folder}/" if folder else ""
        self._store = store
        self._members = self._bytes = 0

    def read_zip(self, file: IO[bytes]) -> None:
        archive = zipfile.ZipFile(file)
        for member in archive.infolist():
            self._count(member.file_size)
            # Python puts no bound on what the other methods expand to.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("only deflate compression is supported")
        for member in archive.infolist():
            name = member.filename.replace("\\", "/")  # as Windows PowerShell writes them
            if name.endswith("/") or not (path := self._path(name)):
                continue
            with archive.open(member) as content:
                data = content.read(member.file_size)
            if stat.S_ISLNK(member.external_attr >> 16):
                self.listing.links[path] = data[: limits.PATH_CHARACTERS].decode(errors="replace")
            else:
                self.listing.files[path] = self._store.keep(data)

    def read_tar(self, file: IO[bytes]) -> None:
        files = self.listing.files
        bounded: Any = _Bounded(file, self._label)
        with tarfile.open(fileobj=bounded, mode="r|", bufsize=2**16) as archive:
            for member in archive:
                self._count(member.size)
                if member.isdir() or not (path := self._path(member.name)):
                    continue
                if member.issym():
                    self.listing.links[path] = member.linkname
                elif member.islnk() and (original := self._path(member.linkname)) in files:
                    files[path] = files[original]
                elif member.isfile() and (content := archive.extractfile(member)):
                    files[path] = self._store.keep(content.read())
                else:
                    self.listing.skipped[path] = "it is neither a file nor a link to one in here"
        while bounded.read(2**16):
            pass  # the checksum of a compressed archive is at its very end

    def _path(self, name: str) -> str:
        """A member's path within the chosen folder, or nothing if it lies elsewhere."""
        name = name.removeprefix("./")
        return name.removeprefix(self._prefix) if name.startswith(self._prefix) else ""

    def _count(self, size: int) -> None:
        self._members += 1
        self._bytes += max(size, 0)
        limits.check_count(self._label, self._members, limits.ARCHIVE_MEMBERS)
        limits.check_size(f"{self._label} has a file that", size, limits.FILE_BYTES)
        limits.check_size(self._label, self._bytes, limits.UNPACKED_BYTES)


class _Bounded:
    """Headers can be made huge too, and `tarfile` reads them before it yields a member."""

    def __init__(self, file: IO[bytes], label: str) -> None:
        self._file = file
        self._label = label

    def read(self, size: int) -> bytes:
        limits.check_size(self._label, self._file.tell(), limits.UNPACKED_BYTES)
        return self._file.read(size)
