"""Fetching a page that a request names."""

import re
from http.client import HTTPException
from string import punctuation
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from .._agent.documents import LARGEST_BYTES, html_text, text_of
from .._errors import Failure


def fetch_text(url: str) -> str:
    if re.match(r"\w+://[^/?#]*@", url):
        raise Failure("It has a password in it. Download it, and name the file.")
    try:
        request = Request(quote(url, safe=punctuation), headers={"User-Agent": "skillcore"})
        with build_opener(_SameSite).open(request, timeout=30) as response:
            text = text_of(response.read(LARGEST_BYTES + 1))
            return html_text(text) if "html" in response.headers.get_content_type() else text
    except (OSError, ValueError, HTTPException) as error:
        raise Failure(f"{getattr(error, 'reason', error)}.") from None


def public_form(url: str) -> str:
    """Without the credentials or the query, which may hold a key."""
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", url)


class _SameSite(HTTPRedirectHandler):
    """A page cannot send us to a server that the request did not name."""

    def redirect_request(self, request: Request, *details: Any) -> Request | None:
        old, new = (
            urlsplit(u).netloc.removeprefix("www.") for u in (request.full_url, details[-1])
        )
        if old != new:
            raise Failure(f"It redirects to {public_form(details[-1])}. Name that, if you want it.")
        return super().redirect_request(request, *details)
