"""The argument parser, built from the commands' declarations."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any, NoReturn

from ._commands import COMMANDS
from ._errors import UsageError
from ._terminal import has_colour, out

SUMMARY = "Write, check, find, install, run and publish Agent Skills."
EXAMPLES = ["skillcore list", "skillcore create --help"]


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a similar option is added.
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings
        )

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        # Refused here, so that the error points to the help of the command and not of the whole.
        parsed, unknown = super().parse_known_args(args, namespace)
        if unknown:
            self.error(f"unexpected argument {unknown[0]!r}")
        return parsed, unknown

    def error(self, message: str) -> NoReturn:
        if typed := re.match(r"argument COMMAND: invalid choice: '(.*?)'", message):
            from difflib import get_close_matches

            near = get_close_matches(typed[1], [command.name for command in COMMANDS], 1)
            hint = f"Did you mean {near[0]}?" if near else "See `skillcore --help`."
            raise UsageError(f"There is no command {typed[1]!r}. {hint}")
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def format_help(self) -> str:
        if has_colour(sys.stdout):
            from rich_argparse import RawDescriptionRichHelpFormatter as Formatter

            Formatter.help_markup = Formatter.text_markup = False
            self.formatter_class = partial(Formatter, max_help_position=30)
        return super().format_help()


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        out(f"skillcore {version('skillcore')}")
        parser.exit()


def build_parser(completers: Mapping[str, object] | None = None) -> argparse.ArgumentParser:
    parser = _Parser(prog="skillcore", description=SUMMARY, epilog=_examples(EXAMPLES))
    parser.add_argument("-V", "--version", action=_Version, nargs=0, help="print the version")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", prog="skillcore")
    for command in COMMANDS:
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


def _examples(lines: list[str]) -> str:
    return "\n  ".join(["Examples:", *lines])
