"""Loading the skills that a command works on."""

import os
from collections.abc import Sequence
lazy from difflib import get_close_matches

from skillcore import Problem, Registry

from ._errors import Failure
from ._terminal import progress, say, short_path, warn

_WARNINGS_SHOWN = 3


def load_registry(sources: Sequence[str]) -> Registry:
    """The skills at these folders or URLs or, given none, in the usual folders."""
    if not sources:
        return Registry.discover()
    if all(map(os.path.isdir, sources)):
        return Registry.load(*sources)
    with progress("Fetching skills"):
        return Registry.load(*sources)


def pick_skills(picks: Sequence[str], library: Registry) -> Registry:
    """Each pick is the name of a skill in the library, or else a folder or a URL."""
    parts = []
    for pick in picks:
        if pick in library:
            parts.append(library.select([pick]))
        elif os.path.exists(pick) or any(sign in pick for sign in "/\\:"):
            parts.append(load_registry([pick]))
        else:
            raise _unknown(pick, library)
    return Registry.load(*parts)


def _unknown(name: str, library: Registry) -> Failure:
    for problem in left_out(library):
        if os.path.basename(os.path.dirname(problem.path)) == name:
            return Failure(f"{name!r} did not load. {place(problem)}: {problem.message}")
    if matches := get_close_matches(name.lower(), library):
        return Failure(f"No skill is named {name!r}. Did you mean {' or '.join(matches)}?")
    return Failure(f"No skill is named {name!r}. See `skillcore list`, or say where with --dirs.")


def left_out(registry: Registry) -> list[Problem]:
    """The problems that are not about a loaded skill: what was skipped, shadowed or unreachable."""
    loaded = {skill.path for skill in registry.values()}
    return [p for p in registry.problems if p.path.rpartition("/")[0] not in loaded]


def warn_of_skipped(registry: Registry) -> None:
    """For commands that do not show `problems` in full: no skill vanishes without a word."""
    problems = left_out(registry)
    if len(problems) > _WARNINGS_SHOWN:
        warn("Several skills were skipped or shadowed. `skillcore list` says which, and why.")
        return
    for problem in problems:
        say_problem(problem)


def say_problem(problem: Problem) -> None:
    label = "skipped" if problem.severity == "error" else "warning"
    say((f"{label}: ", "bold yellow"), (f"{place(problem)}: ", "dim"), message_of(problem))


def place(problem: Problem) -> str:
    return short_path(problem.path) + (f":{problem.line}" if problem.line else "")


def message_of(problem: Problem) -> str:
    """Its message, with paths below the current folder made relative."""
    return problem.message.replace(f" {os.getcwd()}{os.sep}", " ")
