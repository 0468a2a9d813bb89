"""`skillcore serve`. On stdio, stdout belongs to the protocol."""

import logging
import os
import sys
from argparse import Namespace

from skillcore import Toolkit

from .._errors import Failure, UsageError, needs_extra
from .._library import load_registry, warn_of_skipped
from .._terminal import count, say, warn

_REFRESH_SECONDS = 10


class _Warner(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def serve(args: Namespace) -> None:
    if not args.http and (args.host or args.port is not None):
        raise UsageError("--host and --port go with --http.")
    host, port = args.host or "127.0.0.1", 8000 if args.port is None else args.port
    if not 0 < port < 2**16:
        raise UsageError("--port takes a number from 1 to 65535.")
    with needs_extra("mcp"):
        from skillcore_mcp import SkillServer

    registry = load_registry(args.dirs)
    warn_of_skipped(registry)
    logging.getLogger("skillcore").addHandler(_Warner(logging.WARNING))
    toolkit = Toolkit(
        registry,
        scripts=args.scripts,
        workdir=args.workdir,
        catalog_budget=args.catalog_budget,
        refresh_interval=_REFRESH_SECONDS,
    )
    server = SkillServer(toolkit, scripts=args.scripts)
    shown = sum(not skill.disable_model_invocation for skill in registry.values())
    serving = f"Serving {count(shown, 'skill')}, with scripts {'on' if args.scripts else 'off'},"
    if not args.http:
        say(f"{serving} on stdio.")
        if sys.stdin.isatty():
            say(("This is for an MCP client to start. Ctrl-D stops it; see also --http.", "dim"))
        server.serve_stdio()
        return

    if host not in ("127.0.0.1", "localhost", "::1"):
        may = "read these skills and run their scripts" if args.scripts else "read these skills"
        warn(f"There is no authentication: whoever can reach {host} may {may}.")
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    say(f"{serving} at ", (f"http://{address}/mcp", "cyan"))
    try:
        server.serve_http(host, port)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise Failure(f"Cannot listen on {address}: {reason}. See --host and --port.") from error
