"""Reading the skills of any storage. A fault costs only the skill that has it."""

from collections.abc import Iterable

from .._skill import bundle
from .._skill.errors import Problem, UnreadableSkillError
from .._skill.header import parse_header, read_block
from .._skill.model import Home, Skill
from .._skill.storage import Storage
from .walk import Walk

# System calls evict the parser from the processor's caches, so files are read a batch at a time.
_BATCH = 256

# A skill's home, with its frontmatter and that block's first line, or with its unchanged self.
_Head = tuple[Home, tuple[str, int] | Skill]


def nothing_found(storage: Storage) -> Problem:
    return Problem(storage.root, f"No SKILL.md was found in {storage.root} or any folder below it.")


class Discovery:
    """The skills of one storage. What an earlier discovery read is reused if it has not changed."""

    def __init__(self, storage: Storage, earlier: Discovery | None = None) -> None:
        self.storage = storage
        self.skills: dict[str, Skill] = {}  # by folder, in the order of the walk
        self._faults: dict[str, list[Problem]] = {}  # likewise
        walk = Walk(storage)
        homes = list(walk.homes.values())
        for start in range(0, len(homes), _BATCH):
            heads = self._read(homes[start : start + _BATCH], earlier)
            self._parse(heads, walk)
        faults = (problem for problems in self._faults.values() for problem in problems)
        self.problems = [*storage.problems, *walk.problems, *faults]

    def _read(self, homes: Iterable[Home], earlier: Discovery | None) -> list[_Head]:
        heads: list[_Head] = []
        for home in homes:
            file = home.file
            try:
                size, home.stamp = self.storage.stat(file)
                known = earlier and earlier.skills.get(home.folder)
                if earlier and known and known.home.stamp == home.stamp:
                    heads.append((home, known))
                    if faults := earlier._faults.get(home.folder):
                        self._faults[home.folder] = faults
                else:
                    heads.append((home, read_block(self.storage, file, size)))
            except UnreadableSkillError as error:
                self._skip(home, str(error), error.line)
            except OSError as error:
                self._skip(home, f"{home.file_name} cannot be read: {error.strerror}.")
        return heads

    def _parse(self, heads: Iterable[_Head], walk: Walk) -> None:
        for home, head in heads:
            folder = home.folder
            faults: list[Problem] = []
            if isinstance(head, Skill):
                name, description, fields = head.name, head.description, head._frontmatter
            else:
                try:
                    name, description, fields = parse_header(
                        *head, home.file, faults, walk.links.get(folder)
                    )
                except UnreadableSkillError as error:
                    self._skip(home, str(error), error.line)
                    continue
                if home.file_name != bundle.SKILL_FILE:
                    faults.append(Problem(home.file, bundle.MISSPELT))
            self.skills[folder] = Skill(
                name, description, fields, folder not in walk.untrusted, home
            )
            if faults:
                self._faults[folder] = faults

    def _skip(self, home: Home, message: str, line: int | None = None) -> None:
        self._faults[home.folder] = [Problem(home.file, message, "error", line)]
