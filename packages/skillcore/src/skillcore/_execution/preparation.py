"""A script's command, environment and files: the same for every executor."""

import os
from collections.abc import Sequence
from contextlib import ExitStack

import attrs

from .command import fits_python_path, program_command, python_command
from .dependencies import Wanted, check_version, environment
from .executor import Executor, Job
from .interpreter import Python
from .repair import is_damaged, repaired_copy, starts_damaged_helper
from .requirements import PYTHON, read_script
from .values import ScriptRequest
from .variables import inherited

_FOR_PYTHON = {
    "PYTHONDONTWRITEBYTECODE": "1",  # a run leaves nothing in the skill's folder
    "PYTHONUNBUFFERED": "1",  # a timeout keeps what was printed
    "PYTHONUTF8": "1",
}
_IN_A_SANDBOX = {"HOME": "/tmp", "TMPDIR": "/tmp", "USER": "sandbox", "LANG": "C.UTF-8"}


def prepare(
    job: Job,
    request: ScriptRequest,
    executor: Executor,
    python: Python,
    packages: Sequence[str],
    leases: ExitStack,
) -> Job:
    """Complete a job that has only the developer's settings. `leases` must outlast its run."""
    skill, name = request.skill, request.script
    root = skill_dir = runs_from = skill.local_path()
    script = read_script(skill, name)
    interpreter, declared, versions = script.requirements
    if versions:
        check_version(versions, python.version)
    if starts_damaged_helper(skill, name, script, root):
        skill_dir = runs_from = repaired_copy(skill, root, leases)
    elif is_damaged(script):
        runs_from = repaired_copy(skill, root, leases)
    path = os.path.join(runs_from, *name.split("/"))

    on_host = not executor.isolating and not executor.python
    env = inherited() if on_host else _IN_A_SANDBOX | inherited(("TZ",))
    env |= _FOR_PYTHON
    readable = [root, runs_from, *python.files]
    if declared or packages:
        own_settings = (path, script.uv_settings) if script.uv_settings and declared else None
        wanted = Wanted(
            declared or packages, skill.trusted, own_settings if skill.trusted else None
        )
        setup = Job(command=(), workdir="", env=env, readable=python.files, cancelled=job.cancelled)
        venv = environment(wanted, python, executor, setup, leases)
        on_windows = os.name == "nt" and not executor.python
        executable = str(venv / ("Scripts/python.exe" if on_windows else "bin/python"))
        programs = os.path.dirname(executable)
        env["VIRTUAL_ENV"] = str(venv)
        readable.append(str(venv))
    else:
        links = python.folder_for_path(leases)
        programs, executable = links or os.path.dirname(python.executable), python.executable
        readable += filter(None, [links])

    env |= {"SKILL_DIR": skill_dir} | dict(job.env)
    if executor.python:
        env["PATH"] = f"{programs}:{env.get('PATH', python.path)}"
    else:
        search = env.get("PATH") or os.environ.get("PATH", os.defpath)
        # A relative entry would be looked up in the working folder.
        env["PATH"] = os.pathsep.join(filter(os.path.isabs, [programs, *search.split(os.pathsep)]))
    if fits_python_path(runs_from):
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [runs_from, env.get("PYTHONPATH")]))

    if interpreter == PYTHON:
        command = python_command(script, name, runs_from, executable)
    else:
        command = program_command(script, path, on_host)
    if script.env:
        # Not in the job's environment, which a sandbox's program has while it is still outside.
        command = ("env", *script.env, *command)
    return attrs.evolve(
        job, command=(*command, *request.args), env=env, readable=tuple(dict.fromkeys(readable))
    )
