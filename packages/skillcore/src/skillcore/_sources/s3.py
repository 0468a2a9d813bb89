"""What S3 does better than a file system in general: one request gives a file and its version."""

from __future__ import annotations

import asyncio
import copy
from collections.abc import Iterator, Mapping
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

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
    filesystem.connect()
    if "session" not in options:
        # botocore's own way with dates takes longer than all the rest of a listing.
        parsers = filesystem.session.get_component("response_parser_factory")
        parsers.set_parser_defaults(timestamp_parser=_parse_time)
    return filesystem


def _parse_time(text: str | float) -> object:
    from botocore.utils import parse_timestamp

    try:
        text = str(text)
        return parsedate_to_datetime(text) if text.endswith("GMT") else datetime.fromisoformat(text)
    except ValueError:
        return parse_timestamp(text)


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
            data = await reply["Body"].read() if reply["ContentLength"] == sizes[file] else None
        finally:
            reply["Body"].close()
        return file, {"ETag": reply.get("ETag"), "size": reply["ContentLength"]}, data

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
