"""The lock file: sorted JSON with a version, no credentials, and paths relative to itself."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import attrs

from .._skill.errors import Problem, SkillError
from .._skill.model import Skill
from .._skill.storage import Source
from .._sources.cache import replace_file
from .._sources.snapshot import prefetch
from .._sources.tree import is_plain_path
from .locked import Kind, fetch_all
from .locked import LockedSkill as LockedSkill

_VERSION = 1


class Lockfile(Mapping[str, LockedSkill]):
    """Locked skills by name. It is immutable: `adding` and `without` give new ones."""

    def __init__(self, entries: Iterable[LockedSkill] = ()) -> None:
        named = {entry.name: entry for entry in entries}
        self._entries = dict(sorted(named.items()))

    @classmethod
    def read(
        cls, path: str | os.PathLike[str] = "skills.lock", *, missing_ok: bool = False
    ) -> Lockfile:
        """Read a lock file. With `missing_ok`, one that does not exist is empty."""
        file = _real(path)
        try:
            document = json.loads(file.read_bytes())
            if (version := document["version"]) != _VERSION:
                raise SkillError(
                    f"The lock file {file} has version {version!r}, and this skillcore reads "
                    f"version {_VERSION}. Upgrade skillcore, or lock again."
                )
            skills = document["skills"]
            return cls(_decode(name, fields, file.parent) for name, fields in skills.items())
        except OSError as error:
            if missing_ok and isinstance(error, FileNotFoundError):
                return cls()
            raise SkillError(
                f"The lock file {file} cannot be read: {error.strerror}. "
                "Make one with `Registry.lock()` or `skillcore add`."
            ) from error
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            fault = f"{error} is missing" if isinstance(error, KeyError) else error
            raise SkillError(
                f"The lock file {file} is not valid: {fault}. Resolve any merge conflict in it, "
                "or lock again."
            ) from error

    def write(self, path: str | os.PathLike[str] = "skills.lock") -> None:
        """Replace the file in one step, so that nobody reads half of it."""
        file = _real(path)
        skills = {name: _encode(entry, file.parent) for name, entry in self._entries.items()}
        text = json.dumps({"version": _VERSION, "skills": skills}, indent=2)
        try:
            replace_file(file, f"{text}\n".encode())
        except OSError as error:
            message = f"The lock file {file} cannot be written: {error.strerror}."
            raise SkillError(message) from error

    def adding(self, *entries: LockedSkill) -> Lockfile:
        """With these entries too. Each replaces any other of its name."""
        return Lockfile([*self.values(), *entries])

    def without(self, *names: str) -> Lockfile:
        return Lockfile(entry for entry in self.values() if entry.name not in names)

    def fetch(self, *sources: Source) -> list[Skill]:
        """Every entry's exact bytes, with one request to each source for what the cache lacks."""
        return fetch_all(self.values(), sources)[0]

    def __getitem__(self, name: str) -> LockedSkill:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"<Lockfile of {len(self)} skills>"


def write_lock(skills: Mapping[str, Skill], path: str | os.PathLike[str]) -> None:
    prefetch(skills.values())
    installed = {}
    with suppress(SkillError):  # locking again is the remedy for a file that cannot be read
        installed = {name: entry.installed for name, entry in Lockfile.read(path).items()}
    Lockfile(LockedSkill.of(s, installed.get(s.name, ())) for s in skills.values()).write(path)


def load_locked(
    path: str | os.PathLike[str], sources: Sequence[Source]
) -> tuple[list[Skill], list[Problem]]:
    return fetch_all(Lockfile.read(path).values(), sources)


def _real(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _is_local(kind: str, source: str) -> bool:
    return kind == "folder" or (kind == "fsspec" and "://" not in source)


def _encode(entry: LockedSkill, base: Path) -> dict[str, Any]:
    def relative(path: str) -> str:
        folder, name = os.path.split(path)
        path = os.path.join(os.path.realpath(folder), name)
        with suppress(ValueError):  # on another Windows drive
            path = os.path.relpath(path, base)
        return path.replace(os.sep, "/")

    fields = attrs.asdict(entry) | {"installed": list(map(relative, entry.installed))}
    if _is_local(entry.kind, entry.source):
        fields["source"] = relative(entry.source)
    return {key: value for key, value in fields.items() if value and key != "name"}


def _decode(name: str, written: dict[str, Any], base: Path) -> LockedSkill:
    def absolute(path: str) -> str:
        return os.path.normpath(base / path).replace(os.sep, "/")

    fields = {"name": name, **written}
    installed = fields.pop("installed", [])
    for key in ("kind", "source", "digest"):
        fields.setdefault(key, "")
    known = attrs.fields_dict(LockedSkill)
    wrong = [key for key, value in fields.items() if key not in known or not _is_text(value)]
    if not (isinstance(installed, list) and all(map(_is_text, installed))):
        wrong.append("installed")
    if not wrong:
        checks = {
            "name": fields["name"] == name and name.isprintable(),
            "kind": fields["kind"] in get_args(Kind),
            "digest": re.fullmatch(r"sha256:[0-9a-f]{64}", fields["digest"]),
            "folder": is_plain_path(fields.get("folder", "absent")),
            "revision": fields["kind"] != "git"
            or re.fullmatch(r"[0-9a-f]{40}", fields.get("revision", "")),
        }
        wrong = [key for key, passed in checks.items() if not passed]
    if wrong:
        raise ValueError(f"the skill {name!r} has a bad or missing {wrong[0]!r}")
    if _is_local(fields["kind"], fields["source"]):
        fields["source"] = absolute(fields["source"])
    return LockedSkill(**fields, installed=map(absolute, installed))


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value
