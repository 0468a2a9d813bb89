"""How `validate` and `check` show a problem."""

from collections.abc import Iterable

from skillcore import Problem

from .._library import message_of, place
from .._terminal import count, out, out_wrapped


def mark(problems: Iterable[Problem]) -> tuple[str, str]:
    severities = {problem.severity for problem in problems}
    if "error" in severities:
        return "✗ ", "bold red"
    return ("! ", "bold yellow") if severities else ("✓ ", "green")


def out_problems(problems: Iterable[Problem], indent: int) -> None:
    for problem in problems:
        colour = "red" if problem.severity == "error" else "yellow"
        out(" " * indent, (problem.severity, colour), (f" {place(problem)}", "dim"))
        out_wrapped(message_of(problem), indent + 2)


def tally(problems: Iterable[Problem]) -> str:
    severities = [problem.severity for problem in problems]
    return ", ".join(count(severities.count(kind), kind) for kind in ("error", "warning"))


def record(problem: Problem) -> dict[str, object]:
    return {key: getattr(problem, key) for key in ("path", "line", "severity", "message")}
