"""What a command will change. Nothing is touched until all of it has been fetched and written."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from skillcore import LockedSkill, Lockfile, Skill

from .._files import staged_folder
from .._terminal import progress, say, short_path
from . import copies
from .copies import Copy
from .site import Site


class Plan:
    def __init__(self, site: Site, lock: Lockfile, force: bool) -> None:
        self.failed = False
        self._site = site
        self._force = force
        self._before = lock
        self._entries = dict(lock)
        self._writes: list[tuple[Path, Skill, LockedSkill]] = []
        self._deletions: list[Path] = []

    def fail(self, message: str) -> None:
        """One skill's trouble is reported, and the others go ahead."""
        self.failed = True
        say(("error: ", "bold red"), message)

    def may_replace(self, found: Iterable[Copy], verb: str = "replace") -> bool:
        at_risk = [copy for copy in found if copy.loss and not self._force]
        for copy in at_risk:
            self.fail(f"{short_path(copy.folder)} {copy.loss}. Use --force to {verb} it.")
        return not at_risk

    def outdated(self, entry: LockedSkill) -> list[Copy] | None:
        """The copies to write for `entry` to hold, or None if that would lose someone's work."""
        found = map(copies.inspect, self._site.folders_of(entry))
        outdated = [copy for copy in found if not copy.is_of(entry)]
        differing = (copy for copy in outdated if copy.digest != entry.digest)
        return outdated if self.may_replace(differing) else None

    def install(self, entry: LockedSkill, skill: Skill, outdated: Iterable[Copy]) -> None:
        self._entries[entry.name] = entry
        self._writes += [(copy.folder, skill, entry) for copy in outdated]

    def delete(self, copy: Copy) -> None:
        self._deletions.append(copy.folder)

    def forget(self, name: str) -> None:
        del self._entries[name]

    def apply(self) -> bool:
        """Returns whether any folder changed. If it is cut short, `sync` finishes the job."""
        with progress("Installing") as show, ExitStack() as staged:
            for folder, skill, entry in self._writes:
                show(f"Installing {entry.name}")
                copies.fill(staged.enter_context(staged_folder(folder, replace=True)), skill, entry)
            if self._entries != dict(self._before):
                self._site.lock_path.parent.mkdir(parents=True, exist_ok=True)
                Lockfile(self._entries.values()).write(self._site.lock_path)
        for folder, _, entry in self._writes:
            say(("+ ", "green"), (entry.name, "bold"), (f"  {short_path(folder)}", "dim"))
        for folder in self._deletions:
            copies.delete(folder)
            say(("- ", "red"), (folder.name, "bold"), (f"  {short_path(folder)}", "dim"))
        return bool(self._writes or self._deletions)
