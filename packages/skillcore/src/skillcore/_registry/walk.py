"""Finding the folders that hold a SKILL.md, in any storage.

- The walk is breadth-first and alphabetical, so the same skill comes first everywhere.
- Outside a skill, links to folders are followed, each real folder once. Inside one they are not.
- Inside a skill, the walk skips its own material and looks for nested skills.
- A folder that it cannot search, or a bound that it hits, leaves a problem.
"""

from collections.abc import Mapping
from contextlib import suppress

from .._skill import bundle, limits
from .._skill.errors import Problem
from .._skill.model import Home
from .._skill.storage import ORIGIN_MARKER, Entry, Storage
from .._sources.folder import is_installed

_NEVER_SEARCHED = bundle.CACHES | {".git", ".hg", ".svn", ".venv", ".tox", ".nox"}
_NOT_SEARCHED_IN_A_SKILL = _NEVER_SEARCHED | bundle.MATERIAL


class Walk:
    def __init__(self, storage: Storage) -> None:
        self.homes: dict[str, Home] = {}  # by folder
        self.untrusted: set[str] = set()  # likewise
        self.links: dict[str, str] = {}  # the name of the link to each folder reached by one
        self.problems: list[Problem] = []
        self._storage = storage
        self._folders_left = limits.FOLDERS_WITHOUT_SKILLS
        # The folders to search next: each one's real path, its trust, and the skill that it is in.
        self._next: list[tuple[str, bool, Home | None]] = [(storage.root, storage.trusted, None)]
        self._walk()

    def _walk(self) -> None:
        for _ in range(limits.FOLDER_DEPTH + 1):
            level, self._next = self._next, []
            for folder, trusted, owner in level:
                if self._folders_left < 0:
                    self._report(
                        self._storage.root,
                        f"The search stopped at the limit of {limits.FOLDERS_WITHOUT_SKILLS:,} "
                        "folders without a skill. Name the folders that hold skills.",
                    )
                    return
                self._search(folder, trusted, owner)
        for folder, *_ in self._next:
            self._report(
                folder,
                "The folder was not searched: it is past the depth limit of "
                f"{limits.FOLDER_DEPTH} folders. Move its skills higher.",
            )

    def _search(self, folder: str, trusted: bool, owner: Home | None) -> None:
        try:
            entries = {entry.name: entry for entry in self._storage.entries(folder)}
        except OSError as error:
            self._report(folder, f"The folder cannot be read: {error.strerror}.")
            return
        if ORIGIN_MARKER in entries:
            trusted = False

        if owner:
            file_name = bundle.find_nested_skill_file(self._storage, folder, entries)
        else:
            file_name = bundle.find_skill_file(entries)
        if file_name:
            if folder in self.homes:
                return  # reached before, through a link
            owner = Home(self._storage, folder, file_name)
            if entries.pop(file_name).is_symlink() and trusted:
                trusted = not is_installed(self._storage.resolve(owner.file))
            if len(entries) > limits.FILES_PER_SKILL:
                self._report(owner.file, str(bundle.too_many_files()))
                return
            self.homes[folder] = owner
            if not trusted:
                self.untrusted.add(folder)
        elif not bundle.VIRTUAL_ENVIRONMENT_MARKS.isdisjoint(entries):
            return

        if owner:
            self._look_in_skill(folder, entries, trusted, owner)
        else:
            self._look_in_library(folder, entries, trusted)

    def _look_in_skill(
        self, folder: str, entries: Mapping[str, Entry], trusted: bool, owner: Home
    ) -> None:
        for name in sorted(entries):
            if name[0] != ".":
                owner.may_have_files = True
                if name in bundle.SCRIPT_FOLDERS or name.endswith(bundle.SCRIPT_SUFFIXES):
                    owner.may_have_scripts = True
            if name not in _NOT_SEARCHED_IN_A_SKILL:
                entry = entries[name]
                if entry.is_symlink():
                    self._report_linked_skill(f"{folder}/{name}", owner)
                elif entry.is_dir():
                    inside = None if name == bundle.LIBRARY else owner
                    self._next.append((f"{folder}/{name}", trusted, inside))

    def _look_in_library(self, folder: str, entries: Mapping[str, Entry], trusted: bool) -> None:
        self._folders_left -= 1
        for name in sorted(entries.keys() - _NEVER_SEARCHED):
            entry = entries[name]
            if entry.is_symlink():
                self._follow(f"{folder}/{name}", entry, trusted)
            elif entry.is_dir():
                self._next.append((f"{folder}/{name}", trusted, None))

    def _follow(self, link: str, entry: Entry, trusted: bool) -> None:
        storage = self._storage
        target = storage.resolve(link)
        try:
            if not entry.is_dir():
                storage.stat(link)
                return
            # A link to an ancestor would take in all of its children, so it must be to a skill.
            if link.startswith(f"{target.rstrip('/')}/") and not self._is_skill(target):
                return
        except OSError as error:
            message = f"The link cannot be followed: {error.strerror}. Mend or remove it."
            self.problems.append(Problem(link, message))
            return
        if target not in self.links:
            self.links[target] = entry.name
            self._next.append((target, trusted and not is_installed(target), None))

    def _report_linked_skill(self, link: str, owner: Home) -> None:
        target = self._storage.resolve(link)
        with suppress(OSError):
            if not f"{target}/".startswith(f"{owner.folder}/") and self._is_skill(target):
                message = "A link out of a skill is not followed. Put it beside that skill instead."
                self.problems.append(Problem(link, message))

    def _is_skill(self, folder: str) -> bool:
        return bool(bundle.find_skill_file({e.name for e in self._storage.entries(folder)}))

    def _report(self, path: str, message: str) -> None:
        self.problems.append(Problem(path, message, "error"))
