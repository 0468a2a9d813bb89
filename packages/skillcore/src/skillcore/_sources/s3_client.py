"""An s3fs file system that is quick to set up and to use.

Left alone, botocore takes longer to make a client than a server takes to list a thousand keys, and
it starts afresh for each tenant's. Endpoints, credentials, signing and retries all remain its own.
"""

import copy
import gzip
import json
import marshal
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any, Self
from xml.etree import ElementTree

import botocore
from aiobotocore.httpsession import AIOHTTPSession
from aiobotocore.session import AioSession
from botocore.loaders import JSONFileLoader, Loader, create_loader
from s3fs import S3FileSystem

from .._skill.errors import SourceError
from .s3 import CONNECTIONS
from .store import DiskStore, fingerprint


def connect(options: Mapping[str, Any]) -> Any:
    """A file system that fetches many files at once, and notices an outage in seconds."""
    config = {
        "http_session_cls": _Connections,
        "max_pool_connections": CONNECTIONS,
        "retries": {"mode": "standard", "total_max_attempts": 3},
        **copy.deepcopy(options.get("config_kwargs") or {}),  # botocore changes it
    }
    filesystem = S3FileSystem(**{**options, "config_kwargs": config})
    filesystem.retries = 1  # these would multiply botocore's
    filesystem.close_session = partial(_close, os.getpid())
    if filesystem.session is None:
        filesystem.session = session = AioSession(**filesystem.kwargs)
        session.register_component("data_loader", _models(session.get_config_variable("data_path")))
    # botocore parses every field of every reply, which would take much of a start.
    events = filesystem.connect().meta.events
    events.register("before-parse.s3.ListObjectsV2", _take_contents)
    events.register("before-parse.s3.GetObject", _take_headers)
    return filesystem


def _close(owner: int, loop: object, client: object) -> None:
    if os.getpid() == owner:  # a forked child would wait a second for a loop that it lacks
        S3FileSystem.close_session(loop, client)


@cache
def _models(data_path: str | None) -> _Models:
    """Shared by all clients. It holds descriptions of AWS's services, and nothing of a user's."""
    folders = create_loader(data_path).search_paths
    return _Models(folders, _ModelFiles(), include_default_search_paths=False)


class _Models(Loader):  # type: ignore[misc]
    def list_available_services(self, type_name: str) -> list[str]:
        """Every service's folder, without looking into each of the hundreds for `type_name`."""
        folders = filter(os.path.isdir, self.search_paths)
        return [name for folder in folders for name in os.listdir(folder)]


class _ModelFiles(JSONFileLoader):  # type: ignore[misc]
    """Keeps botocore's megabytes of JSON in the cache, in a form that is quicker to read."""

    def load_file(self, file_path: str) -> Any:
        for path, opener in ((f"{file_path}.json", open), (f"{file_path}.json.gz", gzip.open)):
            if os.path.isfile(path):
                store = DiskStore(("botocore", botocore.__version__, sys.version))
                key = fingerprint(path, os.path.getmtime(path))
                with suppress(EOFError, ValueError, TypeError):  # there is none, or it is damaged
                    return marshal.loads(store.get(key) or b"")
                with opener(path, "rb") as file:
                    model = json.load(file)
                with suppress(SourceError):  # a full disk need not stop a warm start
                    store.put(key, marshal.dumps(model))
                return model
        return None


class _Connections(AIOHTTPSession):  # type: ignore[misc]
    """Reads the certificate authorities only once a request needs them."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._plain = AIOHTTPSession(**settings | {"verify": False})
        self._has_proxy = bool(settings.get("proxies"))  # which may speak TLS itself

    async def __aenter__(self) -> Self:
        await self._plain.__aenter__()
        await super().__aenter__()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._plain.__aexit__(*error)
        await super().__aexit__(*error)

    async def send(self, request: Any) -> Any:
        if request.url.startswith("http://") and not self._has_proxy:
            return await self._plain.send(request)
        return await super().send(request)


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
