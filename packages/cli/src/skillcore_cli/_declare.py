"""How a command is declared. Every start reads every declaration, so they are plain data."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple


class Argument(NamedTuple):
    names: tuple[str, ...]
    settings: dict[str, Any]
    complete: Literal["file", "directory"] | None


class Command(NamedTuple):
    """`handler` is "module:function" within this package, imported when the command runs.

    It takes the parsed arguments and returns the exit code, or None for success.
    """

    name: str
    summary: str
    handler: str
    examples: Sequence[str]
    arguments: Sequence[Argument] = ()
    details: str = ""


def argument(
    *names: str, help: str, complete: Literal["file", "directory"] | None = None, **settings: Any
) -> Argument:
    """What `ArgumentParser.add_argument` takes, and what a shell should complete it with."""
    return Argument(names, {"help": help, **settings}, complete)


def flag(*names: str, help: str) -> Argument:
    return argument(*names, help=help, action="store_true")


def several(*names: str, help: str, metavar: str, **settings: Any) -> Argument:
    """An option that takes `--name A B` and `--name A --name B` alike, and defaults to []."""
    return argument(
        *names, help=help, metavar=metavar, nargs="+", action="extend", default=[], **settings
    )


DIRS = several(
    "--dirs",
    metavar="DIR",
    complete="directory",
    help="folders or source URLs to read (default: the usual project, user and system folders)",
)
JSON = flag("--json", help="print JSON")
