"""From a request to an outcome."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Mapping, Sequence

from .._skill.errors import SkillError
from .executor import Executor, Job
from .host import HostExecutor
from .requirements import PYTHON, read_script
from .values import Outcome, ScriptRequest


class Runner:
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
        self._executor = executor or HostExecutor()
        self._python = python or sys.executable
        self._timeout = timeout
        self._output_limit = output_limit

    def refusal(self, trusted: bool) -> str | None:
        return None if trusted else "There is no sandbox. Install bubblewrap."

    def run(
        self,
        request: ScriptRequest,
        *,
        workdir: str,
        env: Mapping[str, str],
        cancelled: threading.Event | None,
    ) -> Outcome:
        if refusal := self.refusal(request.skill.trusted):
            raise SkillError(refusal)
        root = request.skill.local_path()
        script = read_script(request.skill, request.script)
        program = script.requirements.interpreter
        program = self._python if program == PYTHON else program
        base = {"PATH": os.environ["PATH"], "PYTHONPATH": root, "PYTHONDONTWRITEBYTECODE": "1"}
        job = Job(
            command=(program, *script.options, os.path.join(root, request.script), *request.args),
            workdir=workdir,
            env={**base, "SKILL_DIR": root, **env},
            stdin=request.stdin.encode() if request.stdin else None,
            timeout=self._timeout,
            output_limit=self._output_limit,
            cancelled=cancelled,
        )
        return self._executor.run(job)
