"""What differs between two registries."""

from collections.abc import Mapping
from typing import NamedTuple

from .._skill.errors import SkillError
from .._skill.model import Skill
from .._sources.folder import Folder
lazy from .._sources.snapshot import Snapshot


class Changes(NamedTuple):
    """The names that a refresh added, changed and removed. False when there are none."""

    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return any(self)


def compare(old: Mapping[str, Skill], new: Mapping[str, Skill]) -> Changes:
    return Changes(
        added=tuple(name for name in new if name not in old),
        changed=tuple(name for name in new if name in old and _differs(old[name], new[name])),
        removed=tuple(name for name in old if name not in new),
    )


def _differs(old: Skill, new: Skill) -> bool:
    was, now = old.home, new.home
    if was.stamp != now.stamp or was.folder != now.folder or old.trusted != new.trusted:
        return True
    # A local skill's other files are read live, so there is no older version to compare with.
    if was.storage is now.storage or isinstance(now.storage, Folder):
        return False
    try:
        return _stamps(old) != _stamps(new)
    except OSError, SkillError:
        return True


def _stamps(skill: Skill) -> dict[str, object]:
    # Git knows a file's version without its size, which `stat` would fetch the file to learn.
    storage = skill.home.storage
    stamp = storage.version if isinstance(storage, Snapshot) else storage.stat
    return {file: stamp(f"{skill.path}/{file}") for file in skill.files}
