"""The argument parser, built from the commands' declarations."""

import argparse
import re
from collections.abc import Mapping
from functools import partial
from itertools import cycle
from typing import Any, NoReturn
lazy from difflib import get_close_matches
lazy from importlib.metadata import version

from ._commands import COMMANDS
from ._errors import UsageError
from ._terminal import out, say, width

SUMMARY = "Write, check, find, install, run and publish Agent Skills."
EXAMPLES = ["skillcore list", "skillcore create --help"]

# Given a width, argparse does not import shutil, and with it three compression libraries.
_FORMATTER = partial(argparse.RawDescriptionHelpFormatter, max_help_position=26, width=width() - 2)
# Headings, commands and options. Colouring them with rich would triple the time that --help takes.
_HELP_STYLES = re.compile(
    r"(^usage:|^[A-Za-z ]+:$)|(?<=^    )([a-z]+)(?=  |$)|(?<![\w-])(--?[a-zA-Z][\w-]*)",
    re.MULTILINE,
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a similar option is added.
        super().__init__(allow_abbrev=False, formatter_class=_FORMATTER, **settings)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        try:
            parsed, unknown = super().parse_known_args(args, namespace)
        except UsageError as error:
            if not (self.get_default("handler") and "arguments are required" in str(error)):
                raise
            parsed, unknown = super().parse_known_args(_with_last_listed_first(args), namespace)
        # Refused here, so that the error points to the help of the command and not of the whole.
        if unknown:
            self.error(f"unexpected argument {unknown[0]!r}")
        return parsed, unknown

    def error(self, message: str) -> NoReturn:
        if typed := re.match(r"argument COMMAND: invalid choice: '(.*?)'", message):
            near = get_close_matches(typed[1], [command.name for command in COMMANDS], 1)
            hint = f"Did you mean {near[0]}?" if near else "See `skillcore --help`."
            raise UsageError(f"There is no command {typed[1]!r}. {hint}")
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def print_help(self, file: object = None) -> None:
        pieces = _HELP_STYLES.split(self.format_help().rstrip())
        styles = cycle(["", "bold green", "bold cyan", "bold cyan"])
        parts = [(text, style) for text, style in zip(pieces, styles, strict=False) if text]
        (say if file else out)(*parts)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        out(f"skillcore {version('skillcore')}")
        parser.exit()


def build_parser(
    first_word: str = "", completers: Mapping[str, object] | None = None
) -> argparse.ArgumentParser:
    """The whole parser or, if the first word is a command, only as much as that needs."""
    parser = _Parser(prog="skillcore", color=False, description=SUMMARY, epilog=_examples(EXAMPLES))
    parser.add_argument("-V", "--version", action=_Version, nargs=0, help="print the version")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", prog="skillcore")
    for command in [c for c in COMMANDS if c.name == first_word] or COMMANDS:
        subparser = subparsers.add_parser(
            command.name,
            help=command.summary,
            description=f"{command.summary}.\n\n{command.details}".strip(),
            epilog=_examples(list(command.examples)),
        )
        subparser.set_defaults(handler=command.handler)
        for names, settings, complete in command.arguments:
            action = subparser.add_argument(*names, **settings)
            if completers and complete:
                vars(action)["complete"] = completers[complete]
    return parser


def _with_last_listed_first(words: list[str]) -> list[str]:
    """In `--dirs skills pdf`, the list took the word that was meant for the command itself."""
    for at in reversed(range(1, len(words))):
        if not (words[at].startswith("-") or words[at - 1].startswith("-")):
            return [words[at], *words[:at], *words[at + 1 :]]
    return words


def _examples(lines: list[str]) -> str:
    return "\n  ".join(["examples:", *lines])
