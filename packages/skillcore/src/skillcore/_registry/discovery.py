"""Finding the skills in a storage, whatever its source.

- The walk is breadth-first and alphabetical, so the same skill comes first everywhere.
- Outside a skill, links to folders are followed, each real folder once. Inside one they are not.
- Inside a skill, the walk skips its own material, and looks for nested skills.
- A fault costs only the skill or folder that has it, and always leaves a problem.
"""

from __future__ import annotations

from collections.abc import Mapping
from operator import attrgetter

from .._skill import bundle, limits
from .._skill.errors import Problem, UnreadableSkillError
from .._skill.header import read_header
from .._skill.model import Contents, Home, Skill
from .._skill.storage import ORIGIN_MARKER, Entry, Storage
from .._sources.folder import is_installed

_NEVER_SEARCHED = bundle.CACHES | {".git", ".hg", ".svn", ".venv", ".tox", ".nox"}
_NOT_SEARCHED_IN_A_SKILL = _NEVER_SEARCHED | bundle.MATERIAL
_by_name = attrgetter("name")

# A folder to search: its real path, whether it is trusted, and the SKILL.md of the skill it is in.
_Place = tuple[str, bool, str | None]


def nothing_found(storage: Storage) -> Problem:
    return Problem(storage.root, f"No SKILL.md was found in {storage.root} or any folder below it.")


class Discovery:
    """One walk of one storage. What an earlier walk read is reused where it has not changed."""

    def __init__(self, storage: Storage, earlier: Discovery | None = None) -> None:
        self.storage = storage
        self.skills: dict[str, Skill] = {}  # by the path of their SKILL.md
        self._faults: dict[str, list[Problem]] = {}  # likewise, or by the path of a folder
        self._linked: set[str] = set()
        self._earlier = earlier
        self._walk()
        self._earlier = None

    @property
    def problems(self) -> list[Problem]:
        found = [problem for faults in self._faults.values() for problem in faults]
        return [*self.storage.problems, *found]

    def _walk(self) -> None:
        root = self.storage.root
        level: list[_Place] = [(root, self.storage.trusted, None)]
        self._folders_left = limits.FOLDERS_WITHOUT_SKILLS
        for _ in range(limits.FOLDER_DEPTH + 1):
            deeper: list[_Place] = []
            for place in level:
                self._search(place, deeper)
                if self._folders_left < 0:
                    self._report(
                        root,
                        f"The search stopped at the limit of {limits.FOLDERS_WITHOUT_SKILLS:,} "
                        "folders without a skill. Name the folders that hold skills.",
                    )
                    return
            level = deeper
        for folder, *_ in level:
            self._report(
                folder,
                f"The folder was not searched: it is past the depth limit of "
                f"{limits.FOLDER_DEPTH} folders. Move its skills higher.",
            )

    def _search(self, place: _Place, deeper: list[_Place]) -> None:
        folder, trusted, owner = place
        try:
            entries = {entry.name: entry for entry in self.storage.entries(folder)}
        except OSError as error:
            self._report(folder, f"The folder cannot be read: {error.strerror}.")
            return
        if ORIGIN_MARKER in entries:
            trusted = False

        if file_name := bundle.find_skill_file(entries):
            owner = f"{folder}/{file_name}"
            if owner in self.skills:
                return  # reached before, through a link
            skill_file = entries.pop(file_name)
            if trusted and skill_file.is_symlink():
                trusted = not is_installed(self.storage.resolve(owner))
            if len(entries) > limits.FILES_PER_SKILL:
                self._report(owner, str(bundle.too_many_files()))
                return
            contents = self._look_inside(folder, entries, trusted, owner, deeper)
            self._read(owner, trusted, contents)
        elif not bundle.VIRTUAL_ENVIRONMENT_MARKS.isdisjoint(entries):
            return
        elif owner:
            contents = self._look_inside(folder, entries, trusted, owner, deeper)
            if (skill := self.skills.get(owner)) and contents > skill.home.contents:
                skill.home.contents = contents
        else:
            self._folders_left -= 1
            for entry in sorted(entries.values(), key=_by_name):
                if entry.name in _NEVER_SEARCHED:
                    continue
                if entry.is_symlink():
                    self._follow(f"{folder}/{entry.name}", entry, trusted, deeper)
                elif entry.is_dir():
                    deeper.append((f"{folder}/{entry.name}", trusted, None))

    def _look_inside(
        self,
        folder: str,
        entries: Mapping[str, Entry],
        trusted: bool,
        owner: str,
        deeper: list[_Place],
    ) -> Contents:
        """Note what a skill seems to bundle, and queue the folders that may hold other skills."""
        contents = Contents.NOTHING
        for name in sorted(entries):
            if name in bundle.SCRIPT_FOLDERS or name.endswith(bundle.SCRIPT_SUFFIXES):
                contents = Contents.SCRIPTS
            elif not contents and name[0] != ".":
                contents = Contents.FILES
            if name not in _NOT_SEARCHED_IN_A_SKILL:
                entry = entries[name]
                if not entry.is_symlink() and entry.is_dir():
                    deeper.append((f"{folder}/{name}", trusted, owner))
        return contents

    def _follow(self, link: str, entry: Entry, trusted: bool, deeper: list[_Place]) -> None:
        try:
            if not entry.is_dir():
                self.storage.stat(link)
                return
        except OSError as error:
            message = f"The link leads nowhere: {error.strerror}. Mend or remove it."
            self._faults[link] = [Problem(link, message)]
            return
        target = self.storage.resolve(link)
        # A link to an ancestor is a loop, and would also take in all of that ancestor's children.
        if target not in self._linked and not link.startswith(f"{target.rstrip('/')}/"):
            self._linked.add(target)
            deeper.append((target, trusted and not is_installed(target), None))

    def _read(self, file: str, trusted: bool, contents: Contents) -> None:
        folder, _, file_name = file.rpartition("/")
        storage, earlier = self.storage, self._earlier
        try:
            size, stamp = storage.stat(file)
            if earlier and (known := earlier.skills.get(file)) and known.home.stamp == stamp:
                header = known.name, known.description, known._frontmatter
                faults = earlier._faults.get(file)
            else:
                faults = []
                header = read_header(storage, file, size, faults)
                if file_name != bundle.SKILL_FILE:
                    faults.append(Problem(file, bundle.MISSPELT))
        except UnreadableSkillError as error:
            self._report(file, str(error), error.line)
        except OSError as error:
            self._report(file, f"{file_name} cannot be read: {error.strerror}.")
        else:
            home = Home(storage, folder, file_name, stamp, contents)
            self.skills[file] = Skill(*header, trusted, home)
            if faults:
                self._faults[file] = faults

    def _report(self, path: str, message: str, line: int | None = None) -> None:
        self._faults[path] = [Problem(path, message, "error", line)]
