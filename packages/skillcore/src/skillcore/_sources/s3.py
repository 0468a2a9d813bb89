"""What S3 does better than a file system in general: one request gives a file and its version."""

from __future__ import annotations

import asyncio
import copy
from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree import ElementTree

CONNECTIONS = 32
_BATCH_FILES = 512
_BATCH_BYTES = 64 * 2**20


def connect(options: Mapping[str, Any]) -> Any:
    """An s3fs file system that fetches many files at once, and notices an outage in seconds."""
    from s3fs import S3FileSystem

    config = {
        "max_pool_connections": CONNECTIONS,
        "retries": {"mode": "standard", "total_max_attempts": 3},
        **copy.deepcopy(options.get("config_kwargs") or {}),  # botocore changes it
    }
    filesystem = S3FileSystem(**{**options, "config_kwargs": config})
    filesystem.retries = 1  # these would multiply botocore's
    # botocore parses every field of every reply, which would take much of a start.
    events = filesystem.connect().meta.events
    events.register("before-parse.s3.ListObjectsV2", _take_contents)
    events.register("before-parse.s3.GetObject", _take_headers)
    return filesystem


def _take_headers(
    response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: object
) -> None:
    headers = response_dict["headers"]
    if response_dict["status_code"] == 200:
        response_dict["headers"] = {}
        customized_response_dict["ETag"] = headers.get("etag")
        if length := headers.get("content-length"):
            customized_response_dict["ContentLength"] = int(length)


def _take_contents(
    response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: object
) -> None:
    try:
        page = ElementTree.fromstring(response_dict["body"])
    except ElementTree.ParseError:
        return  # botocore knows what to make of it
    space = page.tag.removesuffix("ListBucketResult")
    if items := page.findall(f"{space}Contents"):
        customized_response_dict["Contents"] = [
            {
                "Key": item.findtext(f"{space}Key"),
                "ETag": item.findtext(f"{space}ETag"),
                "Size": int(item.findtext(f"{space}Size", "0")),
            }
            for item in items
        ]
        page[:] = [child for child in page if child.tag != f"{space}Contents"]
        response_dict["body"] = ElementTree.tostring(page)


def walk(filesystem: Any, root: str) -> list[dict[str, Any]]:
    """Every key under `root`. `find` would also work out their folders, which takes as long."""
    from fsspec.asyn import sync

    return list(sync(filesystem.loop, filesystem._lsdir, root, refresh=True, delimiter=""))


def download(
    filesystem: Any, folder: str, sizes: Mapping[str, int | None]
) -> Iterator[tuple[str, dict[str, Any], bytes | None]]:
    """Each file, what the server says of it, and its bytes unless it is gone or has a new size."""
    from fsspec.asyn import sync

    bucket, prefix, _ = filesystem.split_path(folder)
    prefix = f"{prefix}/" if prefix else ""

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

    async def get_all(files: list[str]) -> list[tuple[str, dict[str, Any], bytes | None]]:
        pending = iter(files)
        results = []

        async def work() -> None:
            for file in pending:
                results.append(await get(file))

        try:
            async with asyncio.TaskGroup() as group:
                for _ in files[:CONNECTIONS]:
                    group.create_task(work())
        except ExceptionGroup as errors:
            first = errors.exceptions[0]
            raise first from first.__cause__
        return results

    for batch in batches(sizes):
        yield from sync(filesystem.loop, get_all, batch)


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
