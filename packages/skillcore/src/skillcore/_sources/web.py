"""Keeping a web server's credentials for that server."""

import base64
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from aiohttp import ClientHandlerType, ClientRequest, ClientResponse
from yarl import URL


def with_guarded_credentials(url: str, options: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The URL and fsspec's options, with every header given only to the URL's own origin.

    After a redirect, aiohttp drops Authorization but would pass on a header like PRIVATE-TOKEN.
    """
    options, client = dict(options), dict(options.get("client_kwargs") or {})
    headers = {**client.pop("headers", {}), **options.pop("headers", {})}
    address = URL(url)
    if address.user or address.password:  # fsspec logs its URLs
        pair = f"{address.user or ''}:{address.password or ''}".encode()
        headers.setdefault("Authorization", f"Basic {base64.b64encode(pair).decode()}")
        url = url.replace(f"//{urlsplit(url).netloc.rpartition('@')[0]}@", "//", 1)

    async def add_headers(request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
        if request.url.origin() == address.origin():
            request.headers.update(headers)
        return await send(request)

    client["middlewares"] = (add_headers, *client.get("middlewares", ()))
    return url, options | {"client_kwargs": client}
