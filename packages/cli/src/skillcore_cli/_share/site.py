"""Where skills are installed: in a project, or in the user's home.

A project may be a stranger's clone, with any lock file and any links. So the only folders that
are ever written or deleted are `<an agent's folder>/<folder_name(name)>`, inside the project.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from filelock import FileLock

from skillcore import AGENT_FOLDERS, ORIGIN_MARKER, Cache, LockedSkill, Lockfile

from .._errors import Failure, UsageError
from .._terminal import short_path

_SHARED = "agents"


def folder_name(skill_name: str) -> str:
    """One plain path segment, which is the name itself if that follows the specification."""
    return re.sub(r"[^\w-]+", "-", skill_name.lower())[:64].strip("-") or "skill"


class Site:
    def __init__(self, for_user: bool) -> None:
        home, self._root = Path.home().resolve(), Path.cwd().resolve()
        # In the home folder, a project's skills would be the user's, under a second lock file.
        self._for_user = for_user or self._root == home
        self.lock_path = home / ".agents/skills.lock" if self._for_user else Path("skills.lock")
        self.lock_name = short_path(self.lock_path)
        self._folders = {
            agent: Path(os.path.expanduser(f.user) if self._for_user else f.project).resolve()
            for agent, f in AGENT_FOLDERS.items()
        }
        if not self._for_user and self.lock_path.is_symlink():
            raise Failure("skills.lock is a link, which could lead anywhere. Make it a file.")

    @contextmanager
    def locked(self, *, missing_ok: bool = False) -> Iterator[Lockfile]:
        """The lock file. Another command at this site waits until the block ends."""
        if not (missing_ok or self.lock_path.exists()):
            raise Failure(f"There is no {self.lock_name}. `skillcore add` makes one.")
        key = sha256(os.fsencode(self.lock_path.resolve())).hexdigest()
        Cache().path.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(Cache().path / f"install-{key[:16]}.lock"):
            yield Lockfile.read(self.lock_path, missing_ok=True)

    def agent_folders(self, agents: Iterable[str]) -> list[Path]:
        return [self._checked(self._folders[_agent(name)]) for name in agents or [_SHARED]]

    def folders_of(self, entry: LockedSkill) -> list[Path]:
        """Where a locked skill belongs. `Registry.lock` names no folders, so there is a default."""
        name = folder_name(entry.name)
        if not entry.installed and entry.kind in ("git", "fsspec"):
            return [folder / name for folder in self.agent_folders([])]
        folders = []
        for path in map(Path, entry.installed):
            if path.name != name or path.parent.resolve() not in self._folders.values():
                raise Failure(
                    f"{self.lock_name} puts {entry.name!r} in {short_path(path)}, which is not its "
                    "place in an agent's folder. Correct or delete that entry."
                )
            folders.append(self._checked(path.parent.resolve()) / name)
        return list(dict.fromkeys(folders))

    def installed(self) -> list[Path]:
        """Every folder here that has an origin marker."""
        return [
            marker.parent
            for folder in filter(self._is_ours, dict.fromkeys(self._folders.values()))
            for marker in sorted(folder.glob(f"*/{ORIGIN_MARKER}"))
            if not marker.parent.is_symlink()
        ]

    def _is_ours(self, folder: Path) -> bool:
        if self._for_user:
            return True  # the links in one's home are one's own
        inside = self._root in folder.parents
        return inside and ".git" not in map(str.lower, folder.relative_to(self._root).parts)

    def _checked(self, folder: Path) -> Path:
        if not self._is_ours(folder):
            raise Failure(
                f"An agent's folder here is a link to {folder}, which is no place for this "
                "project's skills. Remove the link, or use --global."
            )
        return folder


def _agent(name: str) -> str:
    """The agent in a name such as `claude` or `claude-code`."""
    for word in re.split(r"[-_ ]", name.lower()):
        if word in AGENT_FOLDERS:
            return word
    raise UsageError(f"There is no agent {name!r}. Choose from {', '.join(AGENT_FOLDERS)}.")
