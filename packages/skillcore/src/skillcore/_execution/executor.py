"""The extension point: something that runs one command."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping

import attrs

from .values import Outcome


@attrs.frozen(kw_only=True)
class Job:
    """A command that is ready to run. Its paths are this machine's, and absolute."""

    command: tuple[str, ...]
    workdir: str
    # The whole environment. Nothing is to be inherited beside it.
    env: Mapping[str, str] = attrs.field(repr=False)
    stdin: bytes | None = None
    # What the command must be able to read, and a sandbox must keep it from changing.
    readable: tuple[str, ...] = ()
    # What lies in the working folder, and a sandbox must keep out of sight.
    hidden: tuple[str, ...] = ()
    timeout: float = 60
    output_limit: int = 64 * 1024
    cancelled: threading.Event | None = None


class Executor(ABC):
    """Runs jobs, from any number of threads. `run_process` does most of the work."""

    # Whether a job is kept from the host's files, processes and secrets. Untrusted skills run
    # only where it is.
    isolating: bool = False

    # The Python to call, for an executor that has its own in place of this machine's.
    python: str | None = None

    @abstractmethod
    def run(self, job: Job) -> Outcome:
        """Run the job to its end, or raise `SkillError` if it cannot start."""

    def unavailable(self) -> str | None:
        """Why this executor cannot work on this machine, with the remedy, if it cannot."""
        return None
