"""`skillcore validate`."""

import os
from argparse import Namespace

from skillcore import Report, validate

from .._errors import UsageError
from .._terminal import count, out, out_json, progress, short_path
from .report import mark, out_problems, record, tally


def validate_paths(args: Namespace) -> int:
    if not (paths := args.paths + args.path):
        raise UsageError("Say what to validate, as in `skillcore validate ./skills`.")
    with progress("Validating"):
        reports = list({report.path: report for path in paths for report in _at(path)}.values())

    valid = sum(report.ok for report in reports)
    if args.json:
        out_json([_record(report) for report in reports])
    else:
        for report in reports:
            _show(report, every_rule=args.verbose or len(reports) == 1)
        problems = tally(problem for report in reports for problem in report.problems)
        summary = f"{valid:,} of {count(len(reports), 'skill')} valid: {problems}."
        out("\n", (summary, "bold green" if valid == len(reports) else "bold red"))
    return int(valid < len(reports))


def _at(path: str) -> list[Report]:
    folder, name = os.path.split(path)
    if name.lower() == "skill.md" and os.path.isfile(path):
        # The others are skills nested in this one.
        return [min(validate(folder or "."), key=lambda report: len(report.path))]
    return validate(path)


def _show(report: Report, every_rule: bool) -> None:
    out(mark(report.problems), (short_path(report.path), "bold"))
    for check in report.checks:
        if every_rule or check.problems:
            out("  ", mark(check.problems), check.rule)
            out_problems(check.problems, 4)


def _record(report: Report) -> dict[str, object]:
    checks = [
        {"rule": check.rule, "passed": check.passed, "problems": list(map(record, check.problems))}
        for check in report.checks
    ]
    return {"path": report.path, "ok": report.ok, "checks": checks}
