#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = []
# ///
"""`scripts/script.py` makes one HTTP request, and prints the status and the body as JSON.

```sh
python scripts/script.py https://api.example.com/items
python scripts/script.py https://api.example.com/items --json '{"name": "pen"}'
python scripts/script.py https://api.example.com/items/7 --method DELETE --header "If-Match: 3"
```

The exit code is 1 if the request fails. Ask the user before a request that changes anything.
"""

import argparse
import json
import sys
from contextlib import suppress
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

LARGEST_BYTES = 10_000_000


def main() -> int:
    parser = argparse.ArgumentParser(description="Call an HTTP API.")
    parser.add_argument("url")
    parser.add_argument("--method", type=str.upper, help="default: GET, or POST with --json")
    parser.add_argument("--header", action="append", default=[], metavar="'NAME: VALUE'")
    parser.add_argument("--json", help="the request's body")
    args = parser.parse_args()

    if not args.url.startswith(("http://", "https://")):
        raise ValueError("the URL must start with http:// or https://")
    request = Request(args.url, method=args.method)
    if args.json is not None:
        json.loads(args.json)
        request.data = args.json.encode()
        request.add_header("Content-Type", "application/json")
    for header in args.header:
        name, _, value = header.partition(":")
        # A header may hold a key, so it does not follow a redirect.
        request.add_unredirected_header(name.strip(), value.strip())

    try:
        response = urlopen(request, timeout=30)
    except HTTPError as refusal:
        response = refusal
    with response:
        data = response.read(LARGEST_BYTES + 1)
    if len(data) > LARGEST_BYTES:
        raise ValueError("the response is over the limit of 10 MB")
    body = data.decode(response.headers.get_content_charset("utf-8"), "replace")
    with suppress(ValueError):
        body = json.loads(body)
    print(json.dumps({"status": response.status, "body": body}, indent=2, ensure_ascii=False))
    return int(response.status >= 300)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError, LookupError, HTTPException) as error:
        sys.exit(f"error: {error}")
