"""From a request to an outcome: choosing the executor, preparing its job, reading the result."""

import os
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from stat import S_ISREG

from .._skill.errors import SkillError
from .._sources.cache import Cache
from .executor import Executor, Job
from .guards import disarm, guarded
from .host import HostExecutor
from .interpreter import Python, find_python
from .paths import is_within
from .preparation import prepare
from .values import Outcome, ScriptRequest
from .written import Watch
lazy from .bubblewrap import BubblewrapExecutor
lazy from .container import ContainerExecutor

_MISSING_MODULE = re.compile(
    r"^(?:ModuleNotFoundError: No module named|Error.{0,30}: Cannot find (?:module|package)) "
    r"'([\w@][\w@./-]{0,200})'",
    re.MULTILINE,
)


class Runner:
    """Runs scripts for one Toolkit, from any number of threads."""

    def __init__(
        self,
        *,
        executor: Executor | None,
        sandbox: Executor | None,
        python: str | None,
        packages: Mapping[str, Sequence[str]],
        timeout: float,
        output_limit: int,
    ) -> None:
        for given in (executor, sandbox):
            if given is not None and not isinstance(given, Executor):
                raise SkillError(f"{given!r} is not an instance of a subclass of Executor.")
        if sandbox and not sandbox.isolating:
            raise SkillError(
                f"{type(sandbox).__name__} is not isolating, so it cannot be the sandbox. "
                "To run fetched skills on the host, vouch for them with `registry.trusted()`."
            )
        for name, listed in packages.items():
            if isinstance(listed, str):
                raise SkillError(f"packages[{name!r}] must be a list, such as [{listed!r}].")
        self._executor = executor or HostExecutor()
        self._sandbox = sandbox
        self._python = os.fspath(python) if python else None
        self._packages = packages
        self._timeout = timeout
        self._output_limit = output_limit
        self._pythons: dict[bool, Python] = {}

    def refusal(self, trusted: bool) -> str | None:
        """Why the scripts of a trusted, or an untrusted, skill cannot run here, if they cannot."""
        chosen = self._for_trusted if trusted else self._for_untrusted
        return chosen if isinstance(chosen, str) else None

    def run(
        self,
        request: ScriptRequest,
        *,
        workdir: str,
        env: Mapping[str, str],
        cancelled: threading.Event | None,
        protect: Iterable[str] = (),
    ) -> Outcome:
        """Run a script. In a sandbox it cannot change `protect`, the other skills' folders."""
        trusted = request.skill.trusted
        executor = self._for_trusted if trusted else self._for_untrusted
        if isinstance(executor, str):
            raise SkillError(executor)
        if trusted not in self._pythons:
            self._pythons[trusted] = find_python(executor, self._python, cancelled)

        job = Job(
            command=(),
            workdir=workdir,
            env={name: str(value) for name, value in env.items() if value is not None},
            stdin=request.stdin.encode(errors="replace") if request.stdin else None,
            timeout=self._timeout,
            output_limit=self._output_limit,
            cancelled=cancelled,
        )
        packages = self._packages.get(request.skill.name, ())
        with ExitStack() as leases:
            job = prepare(job, request, executor, self._pythons[trusted], packages, leases)
            # A session's private folder holds only what scripts have put there.
            real_workdir = os.path.realpath(workdir)
            private = is_within(real_workdir, str(Cache().path))
            if executor.isolating and not private:
                job = guarded(job, protect)
            watch = Watch(real_workdir, request.args, exhaustive=private and executor.isolating)
            if cancelled and cancelled.is_set():
                raise SkillError("The run was cancelled.")
            try:
                outcome = executor.run(job)
            finally:
                written = _written(watch, executor.isolating, private)
        return outcome._replace(written=written, missing_module=_missing_module(outcome))

    @cached_property
    def _for_trusted(self) -> Executor | str:
        return self._executor.unavailable() or self._executor

    @cached_property
    def _for_untrusted(self) -> Executor | str:
        choices = [self._sandbox] if self._sandbox else [BubblewrapExecutor(), ContainerExecutor()]
        reasons = []
        for sandbox in choices:
            if not (reason := sandbox.unavailable()):
                return sandbox
            reasons.append(reason)
        return (
            f"No sandbox works here. {' Or: '.join(reasons)} "
            "Or vouch for the skills with `registry.trusted()`, which runs them on the host."
        )


def _written(watch: Watch, sandboxed: bool, private: bool) -> tuple[str, ...]:
    files = set()
    for path, status in watch.entries():
        changed = watch.has_changed(path, status)
        if sandboxed and (changed or private):
            disarm(path, status, watch.workdir)
        if changed and S_ISREG(status.st_mode) and (name := watch.name(path)):
            files.add(name)
    return tuple(sorted(files))


def _missing_module(outcome: Outcome) -> str | None:
    found = _MISSING_MODULE.findall(f"{outcome.stderr.head}\n{outcome.stderr.tail}")
    return found[-1] if found and outcome.exit_code and not outcome.timed_out else None
