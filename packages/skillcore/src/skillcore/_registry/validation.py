"""Validating every skill in a place, including those that do not load."""

import os
from typing import cast

from .._skill.bundle import SKILL_FILE_SPELLINGS
from .._skill.errors import Problem
from .._skill.storage import Source
from .._skill.validation import Report, check_skill, unreadable
from .discovery import Discovery, nothing_found
from .registry import Registry, SourceLike, source_at


def validate(target: SourceLike) -> list[Report]:
    """Check skills against the specification. In a folder or source, that is every SKILL.md."""
    if isinstance(target, list | tuple):
        return [report for item in target for report in validate(item)]
    if isinstance(target, str | os.PathLike):
        target = source_at(os.fspath(target))
    if not hasattr(target, "open"):
        homes = (skill.home for skill in Registry.load(target).values())
        return [check_skill(home.storage, home.file) for home in homes]
    found = Discovery(cast(Source, target).open())
    storage = found.storage

    def explain(error: Problem) -> Report:
        if error.path.endswith(SKILL_FILE_SPELLINGS):
            return check_skill(storage, error.path)  # it may have other faults too
        return unreadable(error)

    reports = [check_skill(storage, skill.home.file) for skill in found.skills.values()]
    reports += [explain(problem) for problem in found.problems if problem.severity == "error"]
    return sorted(reports, key=lambda report: report.path) or [unreadable(nothing_found(storage))]
