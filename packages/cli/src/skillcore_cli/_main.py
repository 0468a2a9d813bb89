"""The entry point: parse, run one command, and turn what went wrong into a line and a code."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
lazy import logging
lazy import warnings

from ._errors import UsageError, explain
from ._parser import build_parser
from ._terminal import say, warn


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(100_000)  # a large library is many objects, and none of them is garbage
    # Being told to stop becomes Ctrl-C, which asyncio turns into an orderly cancellation.
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        try:
            return _run(sys.argv[1:] if argv is None else argv)
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        say("Interrupted.")
        return 130
    except BrokenPipeError:
        # Python flushes again at exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        say(("Stopped: the output was closed.", "dim"))
        return 1
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        say(("error: ", "bold red"), " ".join(message.split()))
        return 2 if isinstance(error, UsageError) else 1


def _run(argv: Sequence[str]) -> int:
    parser = build_parser(argv[0] if argv else "")
    args = parser.parse_args(argv)
    if "handler" not in args:
        parser.print_help(sys.stderr)
        return 2
    warnings.showwarning = lambda message, *_, **__: warn(str(message))
    # The commands report skipped skills and damaged files themselves.
    for library in ("skillcore", "pypdf"):
        logging.getLogger(library).addHandler(logging.NullHandler())
    module, _, function = args.handler.partition(":")
    return getattr(import_module(f"{__package__}.{module}"), function)(args) or 0
