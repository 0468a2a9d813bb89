"""One child process, from its start to the end of everything that it started.

However a run ends, nothing of it stays behind. A descendant is known by its process group, by its
parent or, once it has detached from both, by a mark that it inherits in its environment.
"""

import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO

import psutil

from .._skill.errors import SkillError
from .capture import Capture
from .executor import Job
from .values import Outcome

_MARK = "SKILLCORE_RUN"
_POLL_SECONDS = 0.1
# How long output may trail the exit, as it does from `exec > >(tee log)`.
_TRAILING_SECONDS = 0.2
# A process may fork while it is being hunted, so the hunt is repeated.
_SWEEPS = 50


def run_process(
    job: Job, *, watch: Callable[[int], str | None] | None = None, hunt: bool = True
) -> Outcome:
    """Run `job.command` on this machine, within the job's time and output limits.

    `watch` is called with the process's id while it runs. It ends the run by returning the name
    of a limit that has been exceeded. With `hunt=False`, detached processes are spared, as a
    container engine's own helpers must be.
    """
    mark = os.urandom(8).hex()
    bystanders = set() if sys.platform == "linux" else set(psutil.pids())
    process = _start(job, mark)
    exited = threading.Event()
    try:
        assert process.stdout and process.stderr
        out, err = (Capture(pipe, job.output_limit) for pipe in (process.stdout, process.stderr))
        if process.stdin and job.stdin:
            threading.Thread(target=_feed, args=(process.stdin, job.stdin), daemon=True).start()
        threading.Thread(target=_await, args=(process, exited), daemon=True).start()

        deadline = time.monotonic() + job.timeout
        timed_out, exceeded = False, None
        while not exited.wait(_POLL_SECONDS):
            timed_out = time.monotonic() >= deadline
            exceeded = watch(process.pid) if watch else None
            if timed_out or exceeded or (job.cancelled and job.cancelled.is_set()):
                break
        else:
            _drain(out, err)
    finally:
        if hunt:
            _end_tree(process, mark, bystanders)
        process.kill()
    _drain(out, err)
    return Outcome(process.wait(), out.finish(), err.finish(), timed_out, exceeded=exceeded)


def not_installed(program: str, place: str = "here") -> SkillError:
    return SkillError(f"The script needs the program {program!r}, which is not installed {place}.")


def _start(job: Job, mark: str) -> subprocess.Popen[bytes]:
    name = job.command[0]
    # Not on the job's PATH, where a skill's package could stand in for a sandbox's own program.
    program = shutil.which(name)
    if program is None:
        raise not_installed(name)
    try:
        return subprocess.Popen(
            (os.path.abspath(program), *job.command[1:]),
            bufsize=0,
            cwd=job.workdir,
            env={**job.env, _MARK: mark},
            stdin=subprocess.PIPE if job.stdin else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except ValueError as error:
        raise SkillError(f"An argument or variable cannot be given to a script: {error}.") from None
    except OSError as error:
        if error.errno == errno.E2BIG:
            raise SkillError("The arguments are too long. Send long text as stdin.") from None
        raise SkillError(f"The program {name!r} cannot be started: {error}.") from error


def _await(process: subprocess.Popen[bytes], exited: threading.Event) -> None:
    process.wait()  # with a timeout it would poll, and so notice the end late
    exited.set()


def _feed(pipe: IO[bytes], data: bytes) -> None:
    rest = memoryview(data)
    with suppress(OSError), pipe:  # a script need not read its input
        while rest:
            rest = rest[pipe.write(rest) :]


def _drain(*captures: Capture) -> None:
    for capture in captures:
        capture.join(_TRAILING_SECONDS)


def _end_tree(process: subprocess.Popen[bytes], mark: str, bystanders: set[int]) -> None:
    victims = []
    if process.returncode is None:
        with suppress(psutil.Error):
            victims = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    for _ in range(_SWEEPS):
        suspects = _started_after(process.pid) - bystanders
        victims += filter(None, (_marked(pid, mark) for pid in suspects))
        if not victims:
            return
        while victims:
            with suppress(psutil.Error):
                victims.pop().kill()
        time.sleep(0.002)


def _started_after(pid: int) -> set[int]:
    """The ids of all later processes, and perhaps others. Listing every process is slow."""
    with suppress(OSError, ValueError), open("/proc/loadavg", "rb", buffering=0) as file:
        latest = int(file.read().split()[-1])  # Linux gives ids out in order
        if 0 <= latest - pid < 100:
            return set(range(pid + 1, latest + 1))
    return set(psutil.pids())


def _marked(pid: int, mark: str) -> psutil.Process | None:
    with suppress(psutil.Error, OSError):
        if not psutil.pid_exists(pid):
            return None
        process = psutil.Process(pid)
        if process.environ().get(_MARK) == mark:
            return process
    return None
