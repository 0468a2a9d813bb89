"""A folder or an archive at any fsspec URL."""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

lazy from fsspec.core import url_to_fs

from . import filesystems, limits
from .cache import scratch_folder, writing
from .locations import ARCHIVE_SUFFIX
from .remote import Listing, RemoteSource, folder_of, without_credentials
from .store import DiskStore, fingerprint
from .tree import is_plain_path
lazy from .archives import unpack
lazy from .s3_client import connect
lazy from .web import with_guarded_credentials

_IN_AN_ARCHIVE = re.compile(r"(?:zip|tar)(?:://(?P<folder>.*?))?(?:::(?P<archive>.+))?")
_SECRET_OPTION = re.compile(r"(?i)key|secret|token|passw|auth|credential|connection_string")

# What chooses the endpoint or the credentials when the options do not.
_AMBIENT = re.compile(
    r"AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|(DEFAULT_)?PROFILE|ROLE_ARN|ENDPOINT_URL.*)|"
    r"AWS_(CONFIG|SHARED_CREDENTIALS)_FILE|AZURE_(STORAGE|CLIENT|TENANT)_.*|FSSPEC_.*|"
    r"GOOGLE_APPLICATION_CREDENTIALS|STORAGE_EMULATOR_HOST|HF_(TOKEN|ENDPOINT)"
)


class FsspecSource(RemoteSource):
    """Skills in a folder, or in a zip or tar archive, at any URL that fsspec can read.

    `storage_options` go to the file system. With your own `filesystem`, `url` is a path in it.
    """

    def __init__(
        self, url: str | os.PathLike[str], *, filesystem: Any = None, **storage_options: Any
    ) -> None:
        url = os.fspath(url)
        inside = _IN_AN_ARCHIVE.fullmatch(url)
        if inside and not inside["archive"] and isinstance(storage_options.get("fo"), str):
            url = f"{url}::{storage_options['fo']}"
            storage_options = storage_options.get("target_options") or {}
            inside = _IN_AN_ARCHIVE.fullmatch(url)
        self._is_archive = bool(inside and inside["archive"])
        if inside and self._is_archive:
            url, self.path = inside["archive"], folder_of(inside["folder"] or "").lstrip("/")
        if filesystem is None and "://" not in url:
            url = os.path.abspath(os.path.expanduser(url)).replace(os.sep, "/")
        self._location = url if url.endswith(("://", ":///")) else folder_of(url) or url
        self._options = storage_options
        self._given = filesystem
        self._process = os.getpid()
        settings = [self._location, storage_options, filesystem]
        self._settings = fingerprint(json.dumps(settings, default=_describe, sort_keys=True))
        self._connections: dict[tuple[int, str], tuple[Any, str]] = {}

        label = filesystem.unstrip_protocol(self._location) if filesystem else self._location
        self.url = without_credentials(label)
        self._is_archive |= bool(ARCHIVE_SUFFIX.search(self.url))
        self._point_at(None, self.path)

    def _point_at(self, ref: str | None, path: str) -> None:
        self.path = path
        self._is_archive |= bool(path)
        self.root = f"{self.url}/{path}" if path else ARCHIVE_SUFFIX.sub("", self.url)
        self.root = self.root.removesuffix("/")

    def _identity(self) -> str:
        ambient = [(name, os.environ[name]) for name in os.environ if _AMBIENT.fullmatch(name)]
        return fingerprint(self._settings, sorted(ambient))

    def _connect(self) -> tuple[Any, str]:
        """The file system and the path in it. After a fork, the parent's must be left untouched."""
        key = os.getpid(), self._identity()
        if key not in self._connections:
            self._connections[key] = self._new_connection()
        return self._connections[key]

    def _new_connection(self) -> tuple[Any, str]:
        fresh = {"skip_instance_cache": True, "use_listings_cache": False}
        if filesystem := self._given:
            if filesystem.async_impl and os.getpid() != self._process:
                filesystem = type(filesystem)(
                    *filesystem.storage_args, **filesystem.storage_options
                )
        elif re.match(r"s3a?://(?!.*::)", self._location):
            options = {**fresh, **self._options}
            filesystem = connect(options | options.pop("s3", {}))
        else:
            url, options = self._location, {**fresh, **self._options}
            if re.match(r"https?://(?!.*::)", url):
                url, options = with_guarded_credentials(url, options)
            filesystem, path = url_to_fs(url, **options)
            return filesystem, path
        return filesystem, filesystem._strip_protocol(self._location)

    def _list(self, store: DiskStore, last: Listing | None) -> Listing:
        with filesystems.explained(self.url, self._secrets()):
            filesystem, root = self._connect()
            if self._is_archive:
                filesystem.invalidate_cache()
                if (info := filesystem.info(root))["type"] != "directory":
                    return self._list_archive(info, store, last)
            return self._list_folder(store, last)

    def _list_folder(self, store: DiskStore, last: Listing | None) -> Listing:
        filesystem, root = self._connect()
        listing = Listing("", {}, {}, {})
        taken = 0
        for file, info in filesystems.walk(filesystem, root, list(last.files) if last else []):
            if info.get("islink") or info["type"] == "link":
                listing.links[file] = _link_target(filesystems.join(root, file), info)
            elif info["type"] != "file":
                listing.skipped[file] = "it is not a regular file"
            elif info.get("size") is not None and (
                version := filesystems.version_of(filesystem, file, info)
            ):
                listing.files[file] = info["size"], version
            elif is_plain_path(file):
                # A later change could not be noticed, so the only safe time to read it is now.
                path = filesystems.join(root, file)
                data = b"".join(filesystems.chunks(filesystem, path, f"{self.root}/{file}"))
                taken += len(data)
                limits.check_size(self.url, taken, limits.UNPACKED_BYTES)
                listing.files[file] = store.keep(data)
            else:
                listing.files[file] = 0, ""  # for the snapshot to refuse and report
        return listing

    def _list_archive(
        self, info: filesystems.Info, store: DiskStore, last: Listing | None
    ) -> Listing:
        filesystem, path = self._connect()
        revision = filesystems.version_of(filesystem, "", info)
        unchanged = last and last.revision == revision
        if last and unchanged and all(store.size(key) == size for size, key in last.files.values()):
            return last
        label = f"The archive {self.url}"
        limits.check_size(label, info.get("size") or 0, limits.FILE_BYTES)
        with scratch_folder() as scratch:
            archive = scratch / "archive"
            with writing():
                archive.touch()
            for chunk in filesystems.chunks(filesystem, path, label):
                with writing(), archive.open("ab") as file:
                    file.write(chunk)
            return unpack(archive, self.url, self.path, revision or "", store)

    def _download(self, listing: Listing, files: list[str]) -> Iterator[tuple[str, bytes | None]]:
        if listing.revision:  # an archive's members, lost from the cache: a refresh unpacks them
            yield files[0], None
            return
        with filesystems.explained(self.url, self._secrets()):
            filesystem, root = self._connect()
            sizes = {file: listing.files[file][0] for file in files}
            for file, info, data in filesystems.download(filesystem, root, sizes):
                same = filesystems.version_of(filesystem, file, info) == listing.files[file][1]
                yield file, data if same else None

    def _secrets(self) -> Iterator[str]:
        yield from re.findall(r"://[^/:@]*:(.*)@", self._location)
        yield self._location.partition("?")[2]
        yield from _secrets_in(self._given.storage_options if self._given else self._options)


def _describe(value: object) -> object:
    if hasattr(value, "storage_args") and hasattr(value, "storage_options"):
        return [str(type(value)), value.storage_args, value.storage_options]
    # Nothing tells whose session or client this is, so its cache is shared with nobody.
    return os.fspath(value) if isinstance(value, os.PathLike) else os.urandom(16).hex()


def _secrets_in(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if isinstance(value, Mapping):
            yield from _secrets_in(value)
        elif isinstance(value, str) and _SECRET_OPTION.search(name):
            yield value


def _link_target(link: str, info: filesystems.Info) -> str:
    target: str = info.get("destination") or "/"
    return posixpath.relpath(target, posixpath.dirname(link)) if target[0] == "/" else target
