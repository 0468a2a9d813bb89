"""A sandbox made by Docker or Podman."""

import csv
import io
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import attrs

from .._skill.errors import SkillError
from .executor import Executor, Job
from .mounts import Mount, plan_mounts
from .process import not_installed, run_process
from .values import Outcome
from .variables import PROXIES

DEFAULT_IMAGE = "python:3.15-slim"

# A shell is the first process, because that one must reap orphans and is deaf to most signals.
# The command reaches it as arguments, which it does not interpret.
_MISSING = "skillcore: no such program"
_INIT = f'command -v "$1" >/dev/null || {{ echo {_MISSING} >&2; exit 127; }}; "$@"; exit $?'

# The engine's client needs its own values of these. None of them is a secret.
_BY_VALUE = ("HOME", "PATH", "PYTHONPATH", "SKILL_DIR", "TMPDIR", "USER", "VIRTUAL_ENV")


class _Engine(NamedTuple):
    command: tuple[str, ...]
    is_podman: bool
    is_rootless: bool


class ContainerExecutor(Executor):
    """Runs each script in a new container, which sees its skill and its working folder.

    Args:
        image: It must have `sh`, `python3`, and the other programs that the scripts use.
        engine: The engine's command, or a list with its global options. By default, the first
            of `podman` and `docker` that is running.
        network: Whether scripts get the engine's usual network.
        memory: Bytes that a run may use.
        processes: How many processes and threads a run may have.
        options: More options for the engine's `run` command.
    """

    isolating = True
    python = "python3"

    def __init__(
        self,
        image: str = DEFAULT_IMAGE,
        *,
        engine: str | Sequence[str] | None = None,
        network: bool = False,
        memory: int = 2 * 1024**3,
        processes: int = 256,
        options: Sequence[str] = (),
    ) -> None:
        if memory <= 0 or processes <= 0:
            raise SkillError("memory and processes must be above 0.")
        if isinstance(options, str):
            raise SkillError("options must be a list of words.")
        chosen = (engine,) if isinstance(engine, str) else tuple(engine or ())
        self._candidates = [chosen] if chosen else [("podman",), ("docker",)]
        self._image = image
        self._network = network
        self._memory = memory
        self._processes = processes
        self._options = tuple(options)

    def unavailable(self) -> str | None:
        try:
            _ = self._engine
        except SkillError as error:
            return str(error)
        return None

    def run(self, job: Job) -> Outcome:
        engine = self._engine
        name = f"skillcore-{os.urandom(8).hex()}"
        mounts = plan_mounts(job)
        # Docker would pass on the proxies in its settings, with their passwords.
        env = dict.fromkeys(() if engine.is_podman else PROXIES, "") | dict(job.env)
        # Anyone can read a command line, so values travel in the client's environment.
        by_name = {key: value for key, value in job.env.items() if key not in _BY_VALUE}
        command = (
            *(*engine.command, "run", "--rm", "--interactive", f"--name={name}"),
            *self._confinement(engine),
            *(_mount_option(mount, engine) for mount in mounts),
            *(f"--env={k}" if k in by_name else f"--env={k}={_inside(env[k])}" for k in env),
            f"--workdir={_inside(job.workdir)}",
            *(*self._options, "--entrypoint=sh", "--", self._image, "-c", _INIT, "sh"),
            *map(_inside, job.command),
        )
        outcome = None
        try:
            client = attrs.evolve(job, command=command, env={**os.environ, **by_name})
            outcome = run_process(client, hunt=False)
        finally:
            stopped = job.cancelled and job.cancelled.is_set()
            if not outcome or outcome.timed_out or stopped:  # a container outlives its client
                at_once = ("--time=0",) if engine.is_podman else ()
                _call(*engine.command, "rm", "--force", *at_once, name)
        if outcome.exit_code == 125 and re.search("^(Error|docker): ", outcome.stderr.head, re.M):
            raise SkillError(f"The container did not start. {outcome.stderr.head.strip()}")
        if outcome.exit_code == 137 and not (outcome.timed_out or stopped):
            return outcome._replace(exceeded="memory")  # the kernel's way of enforcing it
        if outcome.exit_code == 127 and outcome.stderr.head.endswith(f"{_MISSING}\n"):
            raise not_installed(job.command[0], f"in the image {self._image}")
        return outcome

    @cached_property
    def _engine(self) -> _Engine:
        reasons = []
        for command in self._candidates:
            if not shutil.which(command[0]):
                reasons.append(f"{command[0]} is not installed")
                continue
            outcome = _call(*command, "info", "--format={{json .}}")
            info = outcome.stdout.head
            if not outcome.exit_code and '"ServerErrors"' not in info:
                is_rootless = re.search(r'"rootless":\s*true|name=rootless', info)
                return _Engine(command, "buildahVersion" in info, bool(is_rootless))
            reasons.append(f"{command[0]} is not running")
        raise SkillError(f"Install or start a container engine: {', and '.join(reasons)}.")

    def _confinement(self, engine: _Engine) -> Iterator[str]:
        yield from ("--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges")
        yield "--security-opt=label=disable"  # else SELinux would need the user's files relabelled
        yield "--log-driver=none"  # a log would keep all output on disk
        yield f"--tmpfs=/tmp:rw,exec,mode=1777,size={self._memory // 4}"
        yield from (f"--memory={self._memory}", f"--memory-swap={self._memory}")
        yield from (f"--pids-limit={self._processes}", f"--ulimit=data={self._memory}")
        yield "--ulimit=core=0"
        if not self._network:
            yield "--network=none"
        if engine.is_podman:
            yield from ("--http-proxy=false", "--read-only-tmpfs=false")
            # Left alone, Podman raises these two, and fails where it may not. Rootless, it may
            # also have no cgroup to enforce --pids-limit with.
            yield "--ulimit=nofile=4096"
            yield f"--ulimit=nproc={self._processes if engine.is_rootless else 16384}"
        # What a script writes should belong to the user. A rootless engine's root is that user.
        if engine.is_rootless:
            yield "--user=0:0"
        elif sys.platform != "win32":
            yield f"--user={os.getuid()}:{os.getgid()}"


def _call(*command: str) -> Outcome:
    job = Job(command=command, workdir=os.sep, env=os.environ, timeout=20, output_limit=2**20)
    return run_process(job, hunt=False)


def _mount_option(mount: Mount, engine: _Engine) -> str:
    fields = [f"destination={_inside(mount.target)}"]
    if mount.access != "hide":
        fields += ["type=bind", f"source={mount.source}"]
    elif os.path.isdir(mount.source):
        fields += ["type=tmpfs", *(["notmpcopyup"] if engine.is_podman else [])]
    else:
        fields += ["type=bind", "source=/dev/null"]
    if mount.access != "write":
        fields.append("ro")
    line = io.StringIO()
    csv.writer(line).writerow(fields)  # so that a comma in a path cannot start another field
    return "--mount=" + line.getvalue().removesuffix("\r\n")


def _inside(text: str) -> str:
    r"""A Linux container knows Windows's C:\skills as /c/skills. Other paths stay the same."""
    if sys.platform != "win32" or not re.match(r"[A-Za-z]:[\\/]", text):
        return text
    return f"/{text[0].lower()}{text[2:]}".replace("\\", "/")
