"""One installed copy of a skill: its origin marker, whether it was edited, and writing it."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillcore import ORIGIN_MARKER, LockedSkill, Registry, Skill, SkillError

_MARKER_VERSION = 1
_MARKER_BYTES = 65_536
_LITTER = frozenset({"__pycache__", ".DS_Store", "Thumbs.db"})


class Copy(NamedTuple):
    """What is in a folder now."""

    folder: Path
    skill: Skill | None = None
    digest: str | None = None  # None unless the folder holds a skill and nothing more
    loss: str | None = None  # why replacing or deleting it would lose someone's work
    marked: bool = False

    def is_of(self, entry: LockedSkill) -> bool:
        """Judged by the files, since a marker that came with a clone can claim anything."""
        return self.marked and self.digest == entry.digest


def inspect(folder: Path) -> Copy:
    if not os.path.lexists(folder):
        return Copy(folder)
    if folder.is_symlink() or not folder.is_dir():
        return Copy(folder, loss="was not installed by skillcore")
    skill, digest = _contents(folder)
    if not os.path.lexists(folder / ORIGIN_MARKER):
        return Copy(folder, skill, digest, "was not installed by skillcore")
    match _read_marker(folder / ORIGIN_MARKER):
        case {"version": 1, "digest": str(installed)}:
            loss = None if installed == digest else "has local edits"
        case {"version": int(version)} if version > _MARKER_VERSION:
            loss = f"has an origin marker of version {version}, which needs a newer skillcore"
        case _:
            loss = "has a damaged origin marker"
    return Copy(folder, skill, digest, loss, marked=True)


def fill(folder: Path, skill: Skill, entry: LockedSkill) -> None:
    """The marker goes first and SKILL.md last, so that no moment shows a trusted or part skill."""
    origin = {"source": entry.source, "revision": entry.revision, "digest": entry.digest}
    if entry.kind != "git" and "://" not in entry.source:
        del origin["source"]  # a path on this machine, in a file that may be committed
    marker = {"version": _MARKER_VERSION, "name": entry.name, **origin}
    (folder / ORIGIN_MARKER).write_bytes(json.dumps(marker, indent=2).encode() + b"\n")
    source = Path(skill.local_path())
    for file in skill.files:
        target = folder / file
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, target)
        if (source / file).stat().st_mode & 0o100:
            target.chmod(0o755)
    (folder / "SKILL.md").write_bytes(skill.read("SKILL.md"))


def delete(folder: Path) -> None:
    """It is moved aside first, so that it is never found half deleted, without its marker."""
    with tempfile.TemporaryDirectory(prefix=".skillcore-", dir=folder.parent) as scratch:
        # Discovery searches dot-folders, but never a cache.
        folder.rename(Path(scratch, "__pycache__"))


def _read_marker(path: Path) -> object:
    with suppress(OSError, ValueError, RecursionError):
        if path.is_file() and path.stat().st_size <= _MARKER_BYTES:
            return json.loads(path.read_bytes())
    return None


def _contents(folder: Path) -> tuple[Skill | None, str | None]:
    with suppress(SkillError):
        for skill in Registry.load(folder).values():
            if Path(skill.path) == folder:
                # A digest leaves out what a skill does not bundle, such as the user's .env.
                whole = _files_in(folder) - {ORIGIN_MARKER} == {"SKILL.md", *skill.files}
                return skill, LockedSkill.digest_of(skill) if whole else None
    return None, None


def _files_in(folder: Path, prefix: str = "") -> set[str]:
    files = set()
    for entry in os.scandir(folder / prefix):
        if entry.name in _LITTER:
            continue
        if entry.is_dir(follow_symlinks=False):
            files |= _files_in(folder, f"{prefix}{entry.name}/")
        else:
            files.add(prefix + entry.name)
    return files
