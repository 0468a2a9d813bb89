"""Keeping a sandboxed script from reaching the host by way of its working folder."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress

import attrs

from .._registry.agents import AGENT_FOLDERS
from .._sources.cache import Cache
from .executor import Job
from .paths import is_within

# What is put here gets run later, outside the sandbox, and a review of changes would not show it.
_READ_ONLY = frozenset(
    {".git", ".venv", "venv"} | {agent.project.split("/")[0] for agent in AGENT_FOLDERS.values()}
)
_SECRETS = (".env", ".env.local", ".env.development", ".env.production", ".envrc")


def guarded(job: Job, protect: Iterable[str]) -> Job:
    """The job, with what it may not change or see in a working folder that is someone's project."""
    work, cache = os.path.realpath(job.workdir), str(Cache().path)

    def present(paths: Iterable[str]) -> list[str]:
        inside = (path for path in paths if path != work and is_within(path, work))
        return sorted(filter(os.path.exists, inside))

    read_only = present([*protect, *(os.path.join(work, name) for name in _READ_ONLY)])
    uv_cache = os.path.realpath(os.environ.get("UV_CACHE_DIR") or cache)
    hidden = present([cache, uv_cache, *(os.path.join(work, name) for name in _SECRETS)])
    return attrs.evolve(job, readable=(*job.readable, *read_only), hidden=tuple(hidden))


def disarm(path: str, status: os.stat_result, workdir: str) -> None:
    """Undo what could harm the next reader: a link that leads out, a FIFO, a setuid bit."""
    mode = status.st_mode
    with suppress(OSError):
        if stat.S_ISDIR(mode):
            if mode & stat.S_IRWXU != stat.S_IRWXU:  # closed, it would shelter the others
                os.chmod(path, stat.S_IRWXU)
        elif not stat.S_ISREG(mode):
            if not (stat.S_ISLNK(mode) and _leads_within(path, workdir)):
                os.unlink(path)
        elif mode & (stat.S_ISUID | stat.S_ISGID):
            os.chmod(path, stat.S_IRWXU & mode)


def _leads_within(link: str, folder: str) -> bool:
    try:
        return is_within(os.path.realpath(link, strict=True), folder)
    except OSError:
        return False
