"""The Python that runs scripts."""

import json
import os
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from threading import Event
from typing import NamedTuple

from .._skill.errors import SkillError
from .._sources.cache import scratch_folder
from . import programs
from .entries import cached
from .executor import Executor, Job
from .host import HostExecutor
from .programs.describe import describe
from .variables import inherited

# An executor's first job may have to fetch an image.
SETUP_SECONDS = 600

# A prefix can be a project or a home folder, so a sandbox is shown only these parts of it.
_PREFIX_PARTS = ("bin", "lib", "lib64", "pyvenv.cfg", "ssl")


class Python(NamedTuple):
    executable: str
    version: str
    machine: str
    libc: tuple[str, str]
    prefixes: tuple[str, str]
    # The PATH of the machine or image that it is on.
    path: str
    # Whether `python` and `python3`, in its folder, both mean it.
    has_usual_names: bool
    # What of this machine it needs in order to start: nothing, if it is an executor's own.
    files: tuple[str, ...] = ()

    def folder_for_path(self, leases: ExitStack) -> str | None:
        """A folder of links that give it its usual names, unless its own folder does."""
        if self.has_usual_names:
            return None

        def link(folder: Path) -> None:
            for name in ("python", "python3"):
                (folder / name).symlink_to(self.executable)

        return str(cached(("names", self.executable), link, leases))


def find_python(executor: Executor, configured: str | None, cancelled: Event | None) -> Python:
    if executor.python:
        return _ask(executor, executor.python, {}, cancelled)
    if not configured:
        return _own_python()
    program = os.path.expanduser(configured)
    return _with_files(_ask(HostExecutor(), program, inherited(), cancelled))


@cache
def _own_python() -> Python:
    if not sys.executable:
        raise SkillError("This application has no Python to run scripts with. Pass `python=`.")
    return _with_files(Python(**describe()))


def _ask(executor: Executor, program: str, env: dict[str, str], cancelled: Event | None) -> Python:
    with scratch_folder() as folder:
        command = (program, "-I", "-c", programs.source("describe"))
        job = Job(
            command=command,
            workdir=str(folder),
            env=env,
            timeout=SETUP_SECONDS,
            cancelled=cancelled,
        )
        outcome = executor.run(job)
    try:
        return Python(**json.loads(outcome.stdout.head.rstrip().rpartition("\n")[2]))
    except ValueError, TypeError:
        reason = outcome.stderr.head.strip()[-500:]
        raise SkillError(f"{program!r} does not start as Python 3.8 or later. {reason}") from None


def _with_files(python: Python) -> Python:
    files = [os.path.join(prefix, part) for prefix in python.prefixes for part in _PREFIX_PARTS]
    hop = python.executable
    files.append(os.path.dirname(hop))
    while os.path.islink(hop):
        hop = os.path.normpath(os.path.join(os.path.dirname(hop), os.readlink(hop)))
        files.append(os.path.dirname(hop))
    files += [os.path.realpath(file) for file in files]
    return python._replace(files=tuple(filter(os.path.exists, dict.fromkeys(files))))
