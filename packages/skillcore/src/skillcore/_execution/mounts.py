"""What a sandbox shows of this machine. Everything keeps its own path.

The working folder is writable, and may hold things that must not be. Those are mounted over it,
and so is each folder on the way to them, because a mount point cannot be renamed and replaced.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from .._skill.errors import SkillError
from .executor import Job
from .paths import is_within

Access = Literal["write", "read", "hide"]


class Mount(NamedTuple):
    target: str
    source: str
    access: Access


def plan_mounts(job: Job, also_readable: Iterable[str] = ()) -> list[Mount]:
    """The mounts for a job, each after those that it lies in."""
    work, real_work = os.path.normpath(job.workdir), os.path.realpath(job.workdir)
    home = os.path.realpath(os.path.expanduser("~"))
    if real_work in (home, Path(real_work).anchor):
        raise SkillError(
            f"A sandbox cannot work in {work}, which would give the script the home folder. "
            "The application's developer can choose another `workdir`."
        )

    mounts = {work: Mount(work, real_work, "write")}
    wishes: list[tuple[str, Access]] = [(path, "read") for path in (*job.readable, *also_readable)]
    wishes += [(path, "hide") for path in (*job.hidden, home)]
    for path, access in wishes:
        real = os.path.realpath(path)
        as_named = real_work + path[len(work) :] if is_within(path, work) else path
        if is_within(as_named, real_work) and as_named != real:
            continue  # a script may have made this link, to have its target mounted
        if access == "read":
            mounts[path] = Mount(path, real, access)
        if is_within(real, real_work) and os.path.exists(real):
            target = work + real[len(real_work) :]
            mounts[target] = Mount(target, real, access)

    guarded = [m.target for m in mounts.values() if m.access != "write"]
    guarded = [target for target in guarded if is_within(target, work)]
    for target in guarded:
        while is_within(target := os.path.dirname(target), work) and target != work:
            if not any(is_within(target, other) for other in guarded):
                mounts[target] = Mount(target, real_work + target[len(work) :], "write")
    return sorted(mounts.values())
