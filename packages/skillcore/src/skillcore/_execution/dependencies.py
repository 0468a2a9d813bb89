"""Cached virtual environments, filled by uv.

An untrusted skill chooses packages' names and versions, and nothing else:

- Each requirement is parsed and written out again, so none can be a URL, a path or an option.
- uv sees neither the script's [tool.uv] nor any settings in the skill or the working folder.
- Only wheels are taken, so nothing is built.
- They are unpacked into a plain folder, with no link to write through and no interpreter to read
  their .pth files. The executor makes an environment of it, and only the executor starts that.
"""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import attrs
lazy from packaging.requirements import Requirement
lazy from packaging.specifiers import SpecifierSet
lazy from packaging.utils import canonicalize_name

from .._skill.errors import SkillError
from . import programs
from .entries import cached
from .executor import Executor, Job
from .interpreter import SETUP_SECONDS, Python
from .process import run_process
from .values import Outcome
from .variables import PROXIES, inherited

_INDEX_SETTINGS = (
    *("UV_CONFIG_FILE", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL"),
    *("UV_FIND_LINKS", "UV_INDEX", "UV_INDEX_URL"),
)


class Wanted(NamedTuple):
    packages: Sequence[str]
    trusted: bool
    # A trusted script for uv to read for itself, and the settings that it will find there.
    script: tuple[str, str] | None = None


def environment(
    wanted: Wanted, python: Python, executor: Executor, job: Job, leases: ExitStack
) -> Path:
    """A virtual environment with the packages, to be started by `executor` and nothing else."""

    def build(folder: Path) -> None:
        setup = attrs.evolve(job, timeout=SETUP_SECONDS, output_limit=2000)
        (folder / "packages").mkdir()
        if wanted.script:
            (folder / "pyproject.toml").write_text(wanted.script[1], "utf-8")
        command = _install_command(wanted, python, folder, bool(executor.python))
        # uv takes settings from its current folder and those above it.
        install = attrs.evolve(setup, command=command, workdir=folder.anchor, env=_uv_variables())
        _check(run_process(install), wanted)
        command = (python.executable, "-I", "-c", programs.source("make_venv"))
        _check(executor.run(attrs.evolve(setup, command=command, workdir=str(folder))), wanted)

    target = python.executable, python.version, python.machine, tuple(python.libc)
    wish = sorted(wanted.packages), wanted.trusted, wanted.script
    return cached(("venv", wish, target, inherited(_INDEX_SETTINGS)), build, leases) / "venv"


@lru_cache(256)
def check_version(versions: str, version: str) -> None:
    try:
        fits = SpecifierSet(versions).contains(version)
    except ValueError:
        raise SkillError(f"The script's requires-python, {versions!r}, is not valid.") from None
    if not fits:
        raise SkillError(
            f"The script needs Python {versions.strip()}, and scripts run on {version} here. "
            "The application's developer can choose another."
        )


def _install_command(
    wanted: Wanted, python: Python, folder: Path, foreign: bool
) -> tuple[str, ...]:
    command = [_uv(), "pip", "install", "--quiet", "--color=never", "--no-python-downloads"]
    command += [f"--target={folder / 'packages'}"]
    # Links into uv's cache would lead nowhere in a sandbox, or let a change reach other projects.
    command += ["--link-mode=copy"]
    command += [f"--python={sys.executable if foreign else python.executable}"]
    if foreign:
        command += [f"--python-version={python.version}", f"--python-platform={_platform(python)}"]
    if foreign or not wanted.trusted:
        command += ["--only-binary=:all:"]
    if wanted.script:
        # The script gives `uv pip` its sources, but its other settings are read from a project.
        return (*command, f"--project={folder}", f"--requirements={wanted.script[0]}")
    packages = wanted.packages if wanted.trusted else map(_name_and_version, wanted.packages)
    return (*command, "--", *packages)


def _name_and_version(text: str) -> str:
    try:
        requirement = Requirement(text)
    except ValueError, RecursionError:
        requirement = None
    if not requirement or requirement.url or "===" in text:
        raise SkillError(
            f"The dependency {_without_urls(text)[:200]!r} is refused: an untrusted skill may "
            "give only a package's name and version, not a URL, a path or an option."
        )
    # With its dots left in, uv would take the name "x.whl" for a file.
    requirement.name = canonicalize_name(requirement.name)
    return str(requirement)


def _platform(python: Python) -> str:
    """uv's name for a Linux that it cannot look at."""
    library, version = python.libc
    if library != "glibc":
        return f"{python.machine}-unknown-linux-musl"
    minor = int(version.split(".")[1])
    known = max(tag for tag in (17, 28, *range(31, 41)) if tag <= max(minor, 17))
    return f"{python.machine}-manylinux_2_{known}"


def _uv() -> str:
    if found := shutil.which("uv"):
        return found
    try:
        from uv import find_uv_bin

        return find_uv_bin()
    except ImportError, FileNotFoundError:
        raise SkillError(
            "The script's packages are installed with uv, which is missing. The application's "
            "developer can put uv on PATH, or install skillcore with its `uv` extra."
        ) from None


def _uv_variables() -> dict[str, str]:
    """uv's own settings. A package's build code runs with these, so other secrets stay out."""
    settings = tuple(name for name in os.environ if name.startswith(("UV_", "XDG_")))
    variables = inherited() | inherited((*settings, *PROXIES, "NETRC", "SSL_CLIENT_CERT"))
    return variables | {
        "UV_NO_WRAP": "1"
    }  # a URL that is broken over two lines could not be hidden


def _check(outcome: Outcome, wanted: Wanted) -> None:
    if not outcome.exit_code:
        return
    head, omitted, tail = outcome.stderr
    if omitted:  # half of a URL would not be recognised, so words at the cut are dropped
        head = " ".join([*head.split()[:-1], "...", *tail.split()[1:]])
    reason = f"It took over {SETUP_SECONDS} seconds." if outcome.timed_out else head.strip()
    rule = "" if wanted.trusted else " An untrusted skill gets only wheels."
    names = _without_urls(", ".join(wanted.packages))[:500]
    raise SkillError(f"Installing {names} failed.{rule}\n{_without_urls(reason)}")


def _without_urls(text: str) -> str:
    """A credential can be in any part of an index's URL, so all of it goes."""
    return re.sub(r"\S+", lambda word: "<URL>" if "://" in word[0] else word[0], text)
