"""From what a person typed to the skills that they meant."""

import os
import re
import sys
from collections.abc import Sequence
lazy from difflib import get_close_matches

from skillcore import Registry

from .._errors import Failure
from .._library import left_out, load_registry, message_of, place, warn_of_skipped
from .._terminal import say, warn

_ON_GITHUB = re.compile(r"([A-Za-z0-9][\w-]*)/([\w.-]+?)(?:\.git)?(?:/([^@]*))?(@.+)?")
# A web address that names no file, since no skill can be installed from a web page.
_REPOSITORY = re.compile(
    r"(https?|ssh)://(?![^/]*github\.com/)[^/]+(/[^/@#?]+)*/[^/@#?.]+/?([@#].*)?"
)


def expand(source: str) -> str:
    """The full URL for a short way of naming a repository. Anything else stays as it is."""
    if (short := _ON_GITHUB.fullmatch(source)) and not os.path.exists(short[1]):
        owner, repository, folder, ref = short.groups("")
        return f"git+https://github.com/{owner}/{repository}{ref}#subdirectory={folder}"
    return f"git+{source}" if _REPOSITORY.fullmatch(source) else source


def load_some(source: str) -> Registry:
    registry = load_registry([source])
    if not registry:
        problem = left_out(registry)[0]
        where = f"{place(problem)}: " if problem.severity == "error" else ""
        raise Failure(where + message_of(problem))
    warn_of_skipped(registry)
    return registry


def choose(offered: Registry, names: Sequence[str], ask: bool) -> Registry:
    if names:
        return _named(offered, names)
    if not (ask and len(offered) > 1 and sys.stdin.isatty() and sys.stderr.isatty()):
        return offered
    numbered = dict(enumerate(offered, 1))
    width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
    for number, name in numbered.items():
        about = " ".join(offered[name].description.split())
        room = max(width - len(name) - 7, 1)
        about = about if len(about) <= room else f"{about[: room - 1]}…"
        say(f"{number:>3} ", (name, "bold"), (f"  {about}", "dim"))
    while True:
        print("Install which? Give numbers or names, or Enter for all: ", end="", file=sys.stderr)
        sys.stderr.flush()
        if not (answer := sys.stdin.readline()):
            say()
            raise KeyboardInterrupt
        words = answer.replace(",", " ").split()
        picks = [numbered.get(int(word), word) if word.isdecimal() else word for word in words]
        try:
            return _named(offered, picks) if picks else offered
        except Failure as error:
            warn(str(error))


def _named(offered: Registry, names: Sequence[str]) -> Registry:
    require_names(names, list(offered), "The source")
    return offered.select(names)


def require_names(names: Sequence[str], known: Sequence[str], owner: str) -> None:
    for name in names:
        if name not in known:
            shown = ", ".join(known[:10]) + (", …" if known[10:] else "") or "none"
            close = " or ".join(get_close_matches(name.lower(), known))
            hint = f"Did you mean {close}?" if close else f"It has {shown}."
            raise Failure(f"{owner} has no skill named {name!r}. {hint}")
