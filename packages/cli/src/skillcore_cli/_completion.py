"""`skillcore completion`."""

from argparse import Namespace

import shtab

from ._parser import build_parser
from ._terminal import write


def completion(args: Namespace) -> None:
    parser = build_parser(completers={"file": shtab.FILE, "directory": shtab.DIRECTORY})
    write(f"{shtab.complete(parser, args.shell)}\n")
