"""Listing and reading any fsspec file system, and telling its failures apart."""

import errno
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from .._skill import bundle
from .._skill.errors import SourceError
from .._skill.limits import FOLDER_DEPTH
from . import limits, s3
from .remote import UnreachableError, quotable
from .store import fingerprint

type Info = Mapping[str, Any]

_BUCKETS = {"s3", "gs", "gcs", "abfs", "az"}  # these list everything under a prefix in one go
_ONE_AT_A_TIME = {"ftp", "sftp", "ssh", "smb"}  # each has a single connection
_ARCHIVES = {"zip", "tar", "libarchive"}  # whose members' times are often all the same
_TAGS = ("ETag", "etag", "md5Hash", "sha", "blob_id")
_TIMES = ("mtime", "LastModified", "last_modified", "Last-Modified", "modify", "updated")

# By name, because the libraries that define most of them need not be installed.
_OUTAGES = {"ConnectionError", "TimeoutError", "gaierror", "HTTPClientError", "ResponseParserError"}
_OUTAGES |= {"ClientConnectionError", "ClientPayloadError", "IncompleteReadError"}
_NO_ROUTE = {errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTDOWN, errno.EHOSTUNREACH}
_REFUSALS = {"PermissionError", "NoCredentialsError", "PartialCredentialsError"}


def protocols(filesystem: Any) -> set[str]:
    names = filesystem.protocol
    return {names} if isinstance(names, str) else set(names)


def version_of(filesystem: Any, file: str, info: Info) -> str | None:
    """A key that changes with the file's content, if the file system says enough for one."""
    stamp = [str(info[tag]).strip('"') for tag in _TAGS if info.get(tag)][:1]
    if not stamp and protocols(filesystem).isdisjoint(_ARCHIVES):
        times = _times(filesystem, info)
        stamp = [str(time.timestamp() if isinstance(time, datetime) else time) for time in times]
    return fingerprint(file, info.get("size"), stamp) if stamp else None


def _times(filesystem: Any, info: Info) -> list[object]:
    times = [info[key] for key in _TIMES if info.get(key)]
    if not (created := info.get("created")):
        return times
    # The time of creation tells a replaced file, but not one that was written over.
    try:
        return [*(times or [filesystem.modified(info["name"])]), created]
    except NotImplementedError, FileNotFoundError:
        return []


def walk(filesystem: Any, root: str, known: Sequence[str]) -> Iterator[tuple[str, Info]]:
    """Everything under `root` but its folders, by relative path. `known` was there last time."""
    prefix = root if root.endswith("/") or not root else f"{root}/"
    filesystem.invalidate_cache()
    if protocols(filesystem) & _BUCKETS:
        if "s3" in protocols(filesystem):
            found = s3.walk(filesystem, root, known)
        else:
            found = filesystem.find(root, detail=True)
            limits.check_count("The source", len(found), limits.LISTED_FILES)
        if "/" in root and not any(name.startswith(prefix) for name in found):
            raise FileNotFoundError("nothing has that prefix")
        for name, info in found.items():
            if name.startswith(prefix) and not name.endswith("/"):  # which marks a folder
                yield name.removeprefix(prefix), info
        return
    # fsspec's own walk would take a refusal for an empty folder, and follow links.
    pending, seen = [root], {""}
    for folder in pending:
        for info in filesystem.ls(folder, detail=True):
            name = info["name"] if prefix.startswith("/") else info["name"].lstrip("/")
            path = name.removeprefix(prefix).rstrip("/")
            if name == root and info["type"] == "file":
                raise NotADirectoryError("it is a file, and not an archive")
            if path in seen or not name.startswith(prefix):
                continue
            seen.add(path)
            limits.check_count("The source", len(seen), limits.LISTED_FILES)
            if info["type"] != "directory" or info.get("islink"):
                yield path, info
            elif path.count("/") <= 2 * FOLDER_DEPTH and _is_searched(path.rpartition("/")[2]):
                pending.append(info["name"])


def _is_searched(name: str) -> bool:
    return name not in bundle.CACHES and name not in (".", "..", ".git", ".venv")


def join(folder: str, file: str) -> str:
    return f"{folder.removesuffix('/')}/{file}" if folder else file


def download(
    filesystem: Any, folder: str, sizes: Mapping[str, int | None]
) -> Iterator[tuple[str, Info, bytes | None]]:
    """Each file, what the file system said of it after it was read, and its bytes."""
    if "s3" in protocols(filesystem):
        yield from s3.download(filesystem, folder, sizes)
        return

    def get(file: str) -> tuple[str, Info, bytes | None]:
        path = join(folder, file)
        try:
            # One byte more shows that it has grown, without taking all that it has grown to.
            data = (
                filesystem.cat_file(path, start=0, end=size + 1) if (size := sizes[file]) else b""
            )
            return file, filesystem.info(path), data
        except FileNotFoundError as error:
            if _is_outage(error):
                raise
            return file, {}, None

    filesystem.invalidate_cache()
    with ThreadPoolExecutor(1 if protocols(filesystem) & _ONE_AT_A_TIME else 16) as pool:
        for batch in s3.batches(sizes):
            yield from pool.map(get, batch)


def chunks(filesystem: Any, path: str, label: str) -> Iterator[bytes]:
    """A file whose size is unknown or not to be believed, up to the limit."""
    streamed = {"block_size": 0} if "https" in protocols(filesystem) else {}
    total = 0
    with filesystem.open(path, "rb", **streamed) as file:
        while chunk := file.read(2**23):
            total += len(chunk)
            limits.check_size(label, total, limits.FILE_BYTES)
            yield chunk


@contextmanager
def explained(url: str, secrets: Iterable[str]) -> Iterator[None]:
    """Turn whatever a file system raises into a `SourceError` with the cause and the remedy."""
    try:
        yield
    except SourceError:
        raise
    except Exception as error:
        cause = _causes(error)[-1] if isinstance(error, FileNotFoundError) else error
        said = quotable(f"{type(cause).__name__}: {cause}", secrets)
        # The original is not chained, as its text may hold credentials.
        if _is_outage(error):
            raise UnreachableError(
                f"{url} cannot be reached ({said}). Check the network and the endpoint."
            ) from None
        if _kinds(error) & _REFUSALS or _statuses(error) & {401, 403}:
            advice = "Access was denied. Check the credentials, and that they may list and read it"
        elif isinstance(error, FileNotFoundError):
            advice = "It does not exist. Check the bucket or host, and the path"
        else:
            advice = "Check the URL and the options. For a Git repository, start it with git+"
        raise SourceError(f"{url} cannot be read ({said}). {advice}.") from None


def _is_outage(error: BaseException) -> bool:
    return (
        bool(_kinds(error) & _OUTAGES)
        or any(status >= 500 or status in (408, 429) for status in _statuses(error))
        or any(getattr(cause, "errno", None) in _NO_ROUTE for cause in _causes(error))
    )


def _causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__) and cause not in chain:
        chain.append(cause)
    return chain


def _kinds(error: BaseException) -> set[str]:
    return {kind.__name__ for cause in _causes(error) for kind in type(cause).__mro__}


def _statuses(error: BaseException) -> set[int]:
    """The HTTP statuses behind an error, where aiohttp and botocore keep them."""
    found = set()
    for cause in _causes(error):
        found.add(getattr(cause, "status", None))
        if isinstance(response := getattr(cause, "response", None), dict):
            found.add(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
    return {status for status in found if isinstance(status, int)}
