"""Running a job as an ordinary child process."""

import shutil

import attrs

from .executor import Executor, Job
from .process import run_process
from .values import Outcome


class HostExecutor(Executor):
    """Runs scripts with the application's own rights, but without its environment."""

    def run(self, job: Job) -> Outcome:
        name, *arguments = job.command
        program = shutil.which(name, path=job.env.get("PATH")) or name
        return run_process(attrs.evolve(job, command=(program, *arguments)))
