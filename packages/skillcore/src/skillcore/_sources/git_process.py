"""Running git in a throwaway repository: no prompts, no secrets on disk, and a real timeout."""

import os
import re
import shlex
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple
lazy import subprocess

lazy from git import Git

from .._skill.errors import SourceError
from . import limits
from .cache import scratch_folder, writing
from .git_errors import explain

_OUTPUT_BYTES = 64 * 2**20
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_SETTINGS = (
    ("protocol.version", "2"),  # older versions cannot ask for an object by its id
    ("remote.origin.promisor", "true"),
    ("fetch.negotiationAlgorithm", "noop"),
    ("fetch.unpackLimit", "1"),
    ("maintenance.auto", "false"),
    ("core.fsync", "none"),
    ("core.fsmonitor", "false"),
)

_OPENSSH = re.compile(r"(\S*/)?ssh(\.exe)?( |$)")


class Access(NamedTuple):
    """How to reach one repository."""

    url: str
    timeout: float
    settings: Sequence[tuple[str, str]]
    env: Mapping[str, str]
    secrets: Sequence[str]
    ssh: Sequence[str] | None  # options for ssh, or None where it plays no part


@contextmanager
def scratch_repository(access: Access) -> Iterator[Repository]:
    """An empty repository for one job. As none is shared, none can be left locked or damaged."""
    with scratch_folder() as folder:
        with writing():
            (folder / "objects").mkdir()
            (folder / "refs").mkdir()
            (folder / "HEAD").write_bytes(b"ref: refs/heads/unborn\n")
        yield Repository(folder, access)


class Repository:
    def __init__(self, folder: Path, access: Access) -> None:
        self._folder = folder
        self._access = access
        self._env = {
            **_NO_PROMPTS,
            **access.env,
            **_as_variables([*_SETTINGS, ("remote.origin.url", access.url), *access.settings]),
            "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
            # All four, because inside a Git hook they point at the user's own repository.
            "GIT_DIR": str(folder),
            "GIT_COMMON_DIR": str(folder),
            "GIT_OBJECT_DIRECTORY": str(folder / "objects"),
            "GIT_INDEX_FILE": str(folder / "index"),
        }
        if access.ssh is not None:
            self._choose_ssh(access.ssh)

    def _choose_ssh(self, options: Sequence[str]) -> None:
        """Add to the user's own command. Without BatchMode, OpenSSH would try empty passwords."""
        command = (
            os.environ.get("GIT_SSH_COMMAND")
            or self.run("config", "--default=", "core.sshCommand").strip()
            or shlex.quote(os.environ.get("GIT_SSH") or "ssh")
        )
        if options or _OPENSSH.match(command):
            self._env["GIT_SSH_COMMAND"] = f"{command} {shlex.join(options)} -o BatchMode=yes"

    def fetch(self, wanted: Iterable[str], *options: str) -> None:
        quiet = ("--quiet", "--no-tags", "--no-recurse-submodules")
        self.run("fetch", *quiet, *options, "--stdin", "origin", lines=wanted)

    def run(self, *arguments: str, lines: Iterable[str] = ()) -> str:
        with self.stream(*arguments, lines=lines) as output:
            data = output.read(_OUTPUT_BYTES + 1)
            limits.check_size(f"The listing of {self._access.url}", len(data), _OUTPUT_BYTES)
        return data.decode(errors="surrogateescape")

    @contextmanager
    def stream(self, *arguments: str, lines: Iterable[str] = ()) -> Iterator[IO[bytes]]:
        """The output of a command that reads `lines`. If it fails, the block's end raises."""
        request = self._folder / "request"
        with writing():
            request.write_bytes("".join(f"{line}\n" for line in lines).encode())
        with _git(self._folder) as git, request.open("rb") as stdin:
            # GitPython's calls above `execute` refuse any Git before 2.52.
            # A session of its own has no terminal to prompt on, and can be killed as a whole.
            handle = git.execute(
                [git.GIT_PYTHON_GIT_EXECUTABLE or "git", *arguments],
                istream=stdin,
                env=self._env,
                as_process=True,
                start_new_session=True,
            )
        process: Any = handle.proc
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            _kill_tree(process.pid)

        timer = threading.Timer(self._access.timeout, expire)
        timer.daemon = True
        with process:
            timer.start()
            try:
                yield process.stdout
                complaint = process.stderr.read(2**16) if process.wait() else None
            except BaseException:
                _kill_tree(process.pid)
                raise
            finally:
                timer.cancel()
        if complaint is not None:
            late = f"timed out after {self._access.timeout:g} seconds"
            said = late if expired.is_set() else complaint.decode(errors="replace")
            raise explain(said, self._access.url, self._access.secrets)


@contextmanager
def _git(folder: Path) -> Iterator[Git]:
    missing = SourceError("The git program was not found. Install Git, and put it on PATH.")
    try:
        import git
    except ImportError as error:  # GitPython looks for the program as it is imported
        raise missing from error
    try:
        yield git.Git(folder)
    except git.GitCommandNotFound as error:
        raise missing from error


def _as_variables(settings: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Git's settings as variables, after any that the user has given in the same way."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    env = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


def _kill_tree(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
