"""Running a job as an ordinary child process."""

from __future__ import annotations

from .executor import Executor, Job
from .process import run_process
from .values import Outcome


class HostExecutor(Executor):
    """Runs scripts with the application's own rights, but without its environment."""

    def run(self, job: Job) -> Outcome:
        return run_process(job)
