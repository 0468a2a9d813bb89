"""A sandbox made of Linux namespaces, by bubblewrap."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from glob import glob
from pathlib import Path

import attrs
import psutil

from .._skill.errors import SkillError
from .._sources.cache import scratch_folder
from .entries import cached
from .executor import Executor, Job
from .mounts import Mount, plan_mounts
from .paths import is_within
from .process import not_installed, run_process
from .values import Outcome

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
# Applications and their settings are often put here, among the system's programs.
_PRIVATE = ("/usr/src", "/usr/local/src", "/usr/local/etc")
# The parts of /etc that programs need and that hold no secrets.
_SETTINGS = (
    *("alternatives", "ld.so.cache", "localtime", "mime.types", "fonts", "libreoffice"),
    *("ImageMagick-*", "java-*", "ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf"),
    *("ca-certificates", "pki/ca-trust", "pki/tls/certs", "crypto-policies"),
)
_NETWORK_SETTINGS = ("/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf")
# Version managers keep these in the home folder. No other program is fetched from there.
_PORTABLE_INTERPRETERS = ("node", "bun", "deno")


class BubblewrapExecutor(Executor):
    """Shows a script the system's programs, its skill and its working folder, and nothing else.

    Args:
        network: Whether scripts share this machine's network, loopback included.
        memory: Bytes that a run may use.
        processes: How many processes and threads a run may have.
        readable: More files and folders to show, read-only.
    """

    isolating = True

    def __init__(
        self,
        *,
        network: bool = False,
        memory: int = 2 * 1024**3,
        processes: int = 256,
        readable: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        if memory <= 0 or processes <= 0:
            raise SkillError("memory and processes must be above 0.")
        if isinstance(readable, str):
            raise SkillError("readable must be a list of paths.")
        self._network = network
        self._memory = memory
        self._processes = processes
        self._readable = [os.path.abspath(os.path.expanduser(path)) for path in readable]

    def unavailable(self) -> str | None:
        if sys.platform != "linux":
            return "bubblewrap runs only on Linux."
        if not shutil.which("bwrap") or not shutil.which("prlimit", path=_SYSTEM_PATH):
            return "Install the packages bubblewrap and util-linux."
        try:
            with scratch_folder() as folder:
                job = Job(command=("true",), workdir=str(folder), env={"PATH": _SYSTEM_PATH})
                outcome = self.run(job)
        except SkillError as error:
            return str(error)
        if outcome.exit_code:
            return (
                f"bubblewrap cannot start ({outcome.stderr.head.strip()}). "
                "Allow it to make unprivileged user namespaces."
            )
        return None

    def run(self, job: Job) -> Outcome:
        bwrap = shutil.which("bwrap")
        prlimit = shutil.which("prlimit", path=_SYSTEM_PATH)
        if not bwrap or not prlimit:
            raise not_installed("prlimit" if bwrap else "bwrap")
        program, outside = self._find(job)
        mounts = _needed(plan_mounts(job, [*self._readable, *outside]))
        limits = f"--data={self._memory}", f"--nproc={self._processes}", "--core=0"
        with ExitStack() as leases:
            command = (
                *(bwrap, "--unshare-all", "--unshare-user", "--cap-drop", "ALL"),
                *("--die-with-parent", "--new-session", "--hostname", "sandbox"),
                *(["--disable-userns"] if _has_option(bwrap, "--disable-userns") else []),
                *self._system(bwrap, leases),
                *_mount_options(mounts),
                *("--remount-ro", "/", "--chdir", job.workdir),
                *("--", prlimit, *limits, "--", program, *job.command[1:]),
            )
            # bwrap has the script's environment and no more: the script can read it in /proc.
            return run_process(attrs.evolve(job, command=command), watch=self._exceeded)

    def _find(self, job: Job) -> tuple[str, list[str]]:
        """The job's program as the sandbox will see it, and what else to show for its sake."""
        name = job.command[0]
        if os.path.isabs(name):
            return name, []
        visible = (*_SYSTEM, *job.readable, *self._readable)
        folders = job.env.get("PATH", _SYSTEM_PATH).split(os.pathsep)
        shown = (folder for folder in folders if any(is_within(folder, v) for v in visible))
        if path := shutil.which(name, path=os.pathsep.join(shown)):
            return path, []
        others = (folder for folder in folders if not is_within(folder, job.workdir))
        path = shutil.which(name, path=os.pathsep.join(others))
        if path and name in _PORTABLE_INTERPRETERS:
            return path, [path]
        raise not_installed(name, "in the sandbox")

    def _system(self, bwrap: str, leases: ExitStack) -> Iterator[str]:
        yield from _system_options()
        yield from ("--proc", "/proc", "--dev", "/dev")
        for folder in ("/tmp", "/dev/shm"):
            if _has_option(bwrap, "--size"):
                yield from ("--size", str(self._memory // 4))
            yield from ("--tmpfs", folder)
        yield from ("--remount-ro", "/dev")

        stand_ins = cached(("etc", os.getuid(), os.getgid()), _write_stand_ins, leases)
        yield from ("--ro-bind", f"{stand_ins}/passwd", "/etc/passwd")
        if self._network:
            yield "--share-net"
            for file in _NETWORK_SETTINGS:
                yield from ("--ro-bind-try", file, file)
        else:
            yield from ("--ro-bind", f"{stand_ins}/hosts", "/etc/hosts")

    def _exceeded(self, pid: int) -> str | None:
        """The kernel's limits bind each process alone, miss shared memory, and spare root."""
        tasks = memory = 0
        with suppress(psutil.Error):
            family = psutil.Process(pid).children(recursive=True)
            for process in family:
                with suppress(psutil.Error):
                    tasks += process.num_threads()
                    memory += process.memory_info().rss
            if tasks > self._processes:
                return "processes"
            # That sum counts shared pages again and again. The true figure is slower to get.
            if memory > self._memory and sum(map(_fair_share, family)) > self._memory:
                return "memory"
        return None


def _fair_share(process: psutil.Process) -> int:
    try:
        return int(getattr(process.memory_full_info(), "pss"))  # noqa: B009  # only Linux has it
    except psutil.AccessDenied:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _needed(mounts: list[Mount]) -> list[Mount]:
    """Without those that are readable already: each costs time, and one on a link would fail."""
    access = dict.fromkeys(_SYSTEM, "read") | dict.fromkeys(_PRIVATE, "hide")
    needed = []
    for mount in mounts:
        around = max((path for path in access if is_within(mount.target, path)), default="")
        if not mount.access == access.get(around) == "read":
            access[mount.target] = mount.access
            needed.append(mount)
    return needed


def _mount_options(mounts: list[Mount]) -> Iterator[str]:
    emptied = []
    for target, source, access in mounts:
        if access != "hide":
            yield from ("--bind" if access == "write" else "--ro-bind", source, target)
        elif os.path.isdir(source):
            emptied.append(target)
            yield from ("--tmpfs", target)
        else:
            yield from ("--ro-bind", os.devnull, target)
    for target in (*emptied, *filter(os.path.isdir, _PRIVATE)):
        if target in emptied or all(mount.target != target for mount in mounts):
            yield from ("--remount-ro", target)


@cache
def _system_options() -> tuple[str, ...]:
    options: list[str] = []
    for folder in _SYSTEM:
        if os.path.islink(folder):
            options += ("--symlink", os.readlink(folder), folder)
        elif os.path.isdir(folder):
            options += ("--ro-bind", folder, folder)
    for folder in filter(os.path.isdir, _PRIVATE):
        options += ("--tmpfs", folder)
    for pattern in _SETTINGS:
        for path in glob(f"/etc/{pattern}"):
            options += ("--ro-bind-try", path, path)
    return tuple(options)


@cache
def _has_option(bwrap: str, option: str) -> bool:
    """Older releases lack some."""
    return option in run_process(Job(command=(bwrap, "--help"), workdir="/", env={})).stdout.head


def _write_stand_ins(folder: Path) -> None:
    """Programs expect to find their user and localhost, but need not learn of any others."""
    (folder / "passwd").write_text(f"sandbox:x:{os.getuid()}:{os.getgid()}::/tmp:/bin/sh\n")
    (folder / "hosts").write_text("127.0.0.1 localhost sandbox\n::1 localhost\n")
