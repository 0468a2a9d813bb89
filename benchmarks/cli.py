"""The command's start-up and listing, beside a Python that does nothing.

Needs a POSIX system: each command runs on a pseudo-terminal as well as into a pipe.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress
from functools import partial

from .harness import SCRATCH, interleave, print_table
from .libraries import library

ROUNDS = 15
SKILLCORE = shutil.which("skillcore", path=sysconfig.get_path("scripts"))
# As installed: with bytecode, and with Python's own buffering.
ENV = {**os.environ, "TERM": "xterm", "PYTHONPYCACHEPREFIX": str(SCRATCH / "bytecode")}
ENV |= dict.fromkeys(["PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "NO_COLOR"], "")


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command, channel):
    """Wall and CPU milliseconds."""
    reader, writer = channel()
    wall, cpu = time.perf_counter(), cpu_seconds()
    with subprocess.Popen(command, stdout=writer, stderr=writer, env=ENV) as process:
        os.close(writer)
        with suppress(OSError):  # a terminal's way to say that it has ended
            while os.read(reader, 1 << 16):
                pass
    os.close(reader)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return (time.perf_counter() - wall) * 1000, (cpu_seconds() - cpu) * 1000


def main():
    small, large = ["--dirs", library(20)], ["--dirs", library(10_000)]
    contenders = {"python -c pass": partial(run, [sys.executable, "-c", "pass"], os.pipe)}
    for name, args in {
        "--help": ["--help"],
        "list, 20 skills": ["list", *small],
        "list --json, 10,000 skills": ["list", "--json", *large],
    }.items():
        for place, channel in {"pipe": os.pipe, "terminal": os.openpty}.items():
            contenders[f"{name} ({place})"] = partial(run, [SKILLCORE, *args], channel)
    interleave(contenders, 1)  # writes the bytecode
    times = {
        name: [statistics.median(column) for column in zip(*runs, strict=True)]
        for name, runs in interleave(contenders, ROUNDS).items()
    }
    bare_wall, bare_cpu = times["python -c pass"]
    print_table(
        "The command line (median ms)",
        ["Command", "Wall", "Over Python", "CPU", "CPU over Python", "Times Python"],
        [
            [name, wall, wall - bare_wall, cpu, cpu - bare_cpu, wall / bare_wall]
            for name, (wall, cpu) in times.items()
        ],
    )


if __name__ == "__main__":
    main()
