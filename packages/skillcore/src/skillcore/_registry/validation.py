"""Validating every skill in a place, including those that do not load."""

from __future__ import annotations

import os

from .._skill.bundle import SKILL_FILE_SPELLINGS
from .._skill.errors import Problem
from .._skill.model import Skill
from .._skill.storage import Source
from .._skill.validation import Report, check_skill, unreadable
from .discovery import Discovery, nothing_found
from .registry import source_at


def validate(target: str | os.PathLike[str] | Source | Skill) -> list[Report]:
    """Check a skill, or each SKILL.md in a folder or source, against the specification."""
    if isinstance(target, Skill):
        return [check_skill(target.home.storage, target.home.file)]
    source = source_at(os.fspath(target)) if isinstance(target, str | os.PathLike) else target
    found = Discovery(source.open())
    storage = found.storage

    def explain(error: Problem) -> Report:
        if error.path.endswith(SKILL_FILE_SPELLINGS):
            return check_skill(storage, error.path)  # it may have other faults too
        return unreadable(error)

    reports = [check_skill(storage, skill.home.file) for skill in found.skills.values()]
    reports += [explain(problem) for problem in found.problems if problem.severity == "error"]
    return sorted(reports, key=lambda report: report.path) or [unreadable(nothing_found(storage))]
