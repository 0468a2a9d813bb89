"""Output. Data goes to stdout (`out`), and messages to stderr (`say`).

A line is made of parts: text, or `(text, "bold cyan")`. Style never comes from the text, and its
control characters are spelt out, so nothing in a skill can drive the terminal. Lines are written
without rich, which takes as long to import as a whole `list` takes to run.
"""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO
lazy import json
lazy import textwrap

lazy from rich.console import Console
lazy from rich.live import Live
lazy from rich.spinner import Spinner
lazy from rich.text import Text

type Part = str | tuple[str, str]

_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
# Controls other than tab and newline, marks that reorder or hide text, and what XML forbids.
_UNSAFE = (
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f"
    r"\ud800-\udfff\ufffe\uffff]"
)


def out(*parts: Part) -> None:
    _print(sys.stdout, parts)


def say(*parts: Part) -> None:
    sys.stdout.flush()  # so that the two streams stay in order when they share a pipe
    _print(sys.stderr, parts)


def warn(message: str) -> None:
    say(("warning: ", "bold yellow"), message)


def out_wrapped(text: str, indent: int, style: str = "", max_lines: int | None = None) -> None:
    """A paragraph, fitted to the terminal. In a pipe it stays whole on one line, for grep."""
    margin, text = " " * indent, " ".join(text.split())
    if not sys.stdout.isatty():
        out(margin, text)
        return
    room = width() - indent
    lines = textwrap.wrap(text, room, max_lines=max_lines, placeholder=" …", break_on_hyphens=False)
    for line in lines:
        out(margin, (line, style))


def out_json(value: object) -> None:
    # Escaping all but ASCII makes it safe on any terminal and in any locale.
    text = json.dumps(value)
    # Indenting is several times slower, and helps only what is short enough to read.
    write(f"{json.dumps(value, indent=2) if len(text) < 200_000 else text}\n")


def write(text: str) -> None:
    """Write text that is known to be safe to stdout, as it is."""
    sys.stdout.write(text)


def safe(text: str) -> str:
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def width() -> int:
    """The columns to fill: the terminal's, within what is easy to read."""
    columns = os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() else 0
    return min(max(columns or 100, 40), 120)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(bytes_: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if bytes_ >= scale:
            return f"{bytes_ / scale:.1f} {unit}"
    return f"{bytes_} B"


def short_path(path: str | os.PathLike[str]) -> str:
    """A path as a person would type it from here."""
    path = os.fspath(path)
    for folder, sign in ((os.getcwd(), ""), (os.path.expanduser("~"), f"~{os.sep}")):
        if path.startswith(folder + os.sep):
            return sign + path[len(folder) + 1 :]
    return path


@contextmanager
def progress(message: str) -> Iterator[Callable[[str], None]]:
    """A spinner, on a terminal only. It yields a function that changes the message."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    spinner = Spinner("dots", Text(safe(message)), style="cyan")
    console = Console(file=sys.stderr, soft_wrap=True)
    with Live(spinner, console=console, transient=True, redirect_stdout=sys.stdout.isatty()):
        yield lambda message: spinner.update(text=Text(safe(message)))


def _print(stream: TextIO, parts: tuple[Part, ...]) -> None:
    colour = has_colour(stream)
    pieces = []
    for part in parts:
        text, style = (part, "") if isinstance(part, str) else part
        codes = ";".join(_CODES[word] for word in style.split()) if colour else ""
        pieces.append(f"\x1b[{codes}m{safe(text)}\x1b[0m" if codes else safe(text))
    stream.write("".join(pieces) + "\n")
