"""`skillcore check`."""

from argparse import Namespace
from collections.abc import Iterator

from skillcore import Problem, Registry, validate

from .._library import left_out, load_registry
from .._terminal import count, out, out_json, progress, short_path
from .alike import alike
from .needs import unmet_needs
from .report import mark, out_problems, record, tally


def check(args: Namespace) -> int:
    registry = load_registry(args.dirs)
    found: dict[str, list[Problem]] = {}
    files: dict[str, str] = {}
    with progress("Checking") as update:
        for number, (name, skill) in enumerate(registry.items(), 1):
            update(f"Checking {number:,} of {len(registry):,}: {name}")
            [report] = validate(skill)
            files[name] = report.path
            found[name] = [*report.problems, *unmet_needs(skill, report.path)]
        for name, message in _confusable(registry):
            found[name].append(Problem(files[name], message))
    outside = left_out(registry)
    problems = [*outside, *(problem for group in found.values() for problem in group)]

    ok = _ok(problems)
    healthy = sum(not group for group in found.values())
    summary = f"{count(len(found), 'skill')} checked, {healthy:,} healthy: {tally(problems)}."
    if args.json:
        skills = [
            {"name": name, "path": registry[name].path, **_record(group)}
            for name, group in found.items()
        ]
        left = list(map(record, outside))
        out_json({"ok": ok, "summary": summary, "skills": skills, "left_out": left})
        return int(not ok)

    for name, group in found.items():
        if group or args.verbose:
            out(mark(group), (name, "bold"), (f"  {short_path(registry[name].path)}", "dim"))
            out_problems(group, 2)
    if outside:
        out(mark(outside), ("Left out", "bold"))
        out_problems(outside, 2)
    out("\n" if problems or args.verbose else "", (summary, "bold green" if ok else "bold red"))
    return int(not ok)


def _confusable(registry: Registry) -> Iterator[tuple[str, str]]:
    offered = {n: s.description for n, s in registry.items() if not s.disable_model_invocation}
    for name, other, likeness in alike(offered):
        message = (
            f"The descriptions of {name} and {other} are too alike to choose between "
            f"({likeness:.0%} similar). Say in each what sets it apart."
        )
        yield name, message


def _ok(problems: list[Problem]) -> bool:
    return all(problem.severity != "error" for problem in problems)


def _record(problems: list[Problem]) -> dict[str, object]:
    return {"ok": _ok(problems), "problems": list(map(record, problems))}
