"""What S3 does better than a file system in general.

One request gives a file and its version, and a listing can be resumed after any key.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import Any

lazy from fsspec.asyn import sync

from . import limits

CONNECTIONS = 32
_PAGE_KEYS = 1000
_ROOM_TO_GROW = 50
_BATCH_FILES = 512
_BATCH_BYTES = 64 * 2**20


def walk(filesystem: Any, root: str, known: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Every key under `root`, by its full path.

    Pages come one after another, each named by the last. But the files that were `known` last time
    tell where pages may begin, so those are asked for together. Such a page is used only once its
    starting key has been met, so a stale guess costs a request and never a file.
    """
    bucket, prefix = _bucket_and_prefix(filesystem, root)
    starts, page_keys = _page_starts(known)

    async def list_page(**where: str) -> Any:
        return await filesystem._call_s3(
            "list_objects_v2", Bucket=bucket, Prefix=prefix, MaxKeys=page_keys, **where
        )

    async def list_all() -> dict[str, dict[str, Any]]:
        ahead = await _concurrently(
            lambda key: list_page(StartAfter=key) if key else list_page(),
            ["", *(prefix + file for file in starts)],
        )
        found = {}
        page = ahead.pop("")
        while page:
            for item in page.get("Contents", ()):
                key = item["Key"]
                info = {"type": "file", "size": item["Size"], "ETag": item.get("ETag")}
                found[f"{bucket}/{key}"] = info
                limits.check_count("The source", len(found), limits.LISTED_FILES)
                if key in ahead:
                    page = ahead.pop(key)
                    break
            else:
                more = page.get("IsTruncated")
                page = more and await list_page(ContinuationToken=page["NextContinuationToken"])
        return found

    return sync(filesystem.loop, list_all)  # type: ignore[no-any-return]


def _page_starts(known: Sequence[str]) -> tuple[Sequence[str], int]:
    """The files after which even pages would begin, and how many keys to ask for in each."""
    # A bucket that lists in no order, as a directory bucket does, cannot resume after a key.
    if len(known) <= _PAGE_KEYS or list(known) != sorted(known):
        return (), _PAGE_KEYS
    pages = math.ceil(len(known) / (_PAGE_KEYS - _ROOM_TO_GROW))
    step = math.ceil(len(known) / pages)
    return known[step - 1 : -1 : step], step + _ROOM_TO_GROW


def download(
    filesystem: Any, folder: str, sizes: Mapping[str, int | None]
) -> Iterator[tuple[str, dict[str, Any], bytes | None]]:
    """Each file, what the server says of it, and its bytes unless it is gone or has a new size."""
    bucket, prefix = _bucket_and_prefix(filesystem, folder)

    async def get(file: str) -> tuple[str, dict[str, Any], bytes | None]:
        try:
            reply = await filesystem._call_s3("get_object", Bucket=bucket, Key=prefix + file)
        except FileNotFoundError:
            return file, {}, None
        try:
            size = reply.get("ContentLength", sizes[file])
            data = await reply["Body"].read() if size == sizes[file] else None
        finally:
            reply["Body"].close()
        return file, {"ETag": reply.get("ETag"), "size": size}, data

    for batch in batches(sizes):
        yield from sync(filesystem.loop, _concurrently, get, batch).values()


def _bucket_and_prefix(filesystem: Any, folder: str) -> tuple[str, str]:
    bucket, key, _ = filesystem.split_path(folder)
    return bucket, f"{key}/" if key else ""


async def _concurrently[T](request: Callable[[str], Awaitable[T]], keys: list[str]) -> dict[str, T]:
    pending = iter(keys)
    replies = {}

    async def work() -> None:
        for key in pending:
            replies[key] = await request(key)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in keys[:CONNECTIONS]:
                group.create_task(work())
    except ExceptionGroup as errors:
        first = errors.exceptions[0]
        raise first from first.__cause__
    return replies


def batches(sizes: Mapping[str, int | None]) -> Iterator[list[str]]:
    """Groups of files that fit in memory together."""
    batch: list[str] = []
    total = 0
    for file, size in sizes.items():
        if batch and (total + (size or 0) > _BATCH_BYTES or len(batch) == _BATCH_FILES):
            yield batch
            batch, total = [], 0
        batch.append(file)
        total += size or 0
    yield batch
