"""Loading the skills that a command works on."""

from __future__ import annotations

import os
from collections.abc import Sequence

from skillcore import Registry

from ._terminal import progress, short_path, warn


def load_registry(sources: Sequence[str]) -> Registry:
    """The skills at these folders or URLs or, given none, in the usual folders."""
    if not sources:
        return Registry.discover()
    if all(map(os.path.isdir, sources)):
        return Registry.load(*sources)
    with progress("Fetching skills"):
        return Registry.load(*sources)


def warn_of_skipped(registry: Registry) -> None:
    """For commands that do not show `problems` in full: no skill vanishes without a word."""
    for problem in registry.problems:
        if problem.severity == "error":
            warn(f"Skipped {short_path(problem.path)}: {problem.message}")
