"""Strict checking of one skill against the specification, for its author.

What the specification requires is an error. What it only recommends is a warning.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any
from unicodedata import normalize

import attrs

from . import bundle, document, frontmatter, header, keys, limits
from .errors import Problem, Severity, UnreadableSkillError, close_matches
from .nodes import Warnings
from .references import missing_references
from .storage import Entry, Storage
from .unseen import unseen_characters

_READABLE = "SKILL.md is UTF-8 text with frontmatter, within the limits"
_BODY_LINES = 500
_BODY_CHARACTERS = 20_000  # about the 5,000 tokens that the specification recommends

_Finding = tuple[int, Severity, str]


@attrs.frozen
class Check:
    """One rule, and what broke it. A warning does not fail it."""

    rule: str
    problems: tuple[Problem, ...] = ()

    @property
    def passed(self) -> bool:
        return all(problem.severity != "error" for problem in self.problems)


@attrs.frozen
class Report:
    """The checks of one SKILL.md. Rules that an earlier failure made moot are left out."""

    path: str
    checks: tuple[Check, ...]

    @property
    def problems(self) -> tuple[Problem, ...]:
        return tuple(problem for check in self.checks for problem in check.problems)

    @property
    def ok(self) -> bool:
        return all(check.passed for check in self.checks)


def unreadable(problem: Problem) -> Report:
    return Report(problem.path, (Check(_READABLE, (attrs.evolve(problem, severity="error"),)),))


def check_skill(storage: Storage, file: str) -> Report:
    try:
        return Report(file, tuple(_Validation(storage, file).checks()))
    except UnreadableSkillError as error:
        return unreadable(Problem(file, str(error), line=error.line))
    except OSError as error:
        return unreadable(Problem(file, f"It cannot be read: {error.strerror}."))


class _Validation:
    def __init__(self, storage: Storage, file: str) -> None:
        self.storage, self.file = storage, file
        self.folder, _, self.file_name = file.rpartition("/")
        size, _ = storage.stat(file)
        self.block, self.first_line = header.read_block(storage, file, size)
        self.guesses: Warnings = []
        self.fields: dict[str, Any] = frontmatter.parse(self.block, self.guesses)
        self.text = document.decode(storage.read(file, 0, size))
        self.body_start = document.body_start(self.text)
        self.body_line = self.text.count("\n", 0, self.body_start) + 1
        self.files = bundle.list_files(storage, self.folder, self.file_name)
        self._entries = cache(self._list)

    def checks(self) -> Iterator[Check]:
        rules = {
            _READABLE: self._file,
            "The frontmatter is valid YAML": self._yaml,
            "name is 1 to 64 lowercase letters, digits and hyphens, as its folder": self._name,
            "description is 1 to 1,024 characters": self._description,
            "license is text, and compatibility 1 to 500 characters": self._optional_text,
            "metadata maps text to text": self._metadata,
            "allowed-tools is text, with spaces between tools": self._allowed_tools,
            "Other keys are well known": self._other_keys,
            "The body is within 500 lines and about 5,000 tokens": self._body,
            "The files that it refers to exist": self._references,
        }
        for rule, find in rules.items():
            found = (Problem(self.file, text, severity, line) for line, severity, text in find())
            yield Check(rule, tuple(found))
        yield Check("No text is hidden from a reader", tuple(self._hidden_text()))

    def _line(self, key: str) -> int:
        return self.first_line + header.key_line(self.block, key)

    def _file(self) -> Iterator[_Finding]:
        if self.file_name != bundle.SKILL_FILE:
            yield 1, "error", bundle.MISSPELT
        if self.first_line > 2:
            yield 1, "error", header.NOT_AT_START

    def _yaml(self) -> Iterator[_Finding]:
        for line, message in self.guesses:
            yield self.first_line + line, "error", message

    def _name(self) -> Iterator[_Finding]:
        name = normalize("NFC", str(self.fields.get("name", "")).strip())
        for fault in header.name_faults(name, header.typeable(self.folder.rpartition("/")[2])):
            yield self._line("name"), "error", fault

    def _description(self) -> Iterator[_Finding]:
        if not (description := header.text_of(self.fields.get("description"))):
            yield self._line("description"), "error", header.NO_DESCRIPTION
        yield from self._length("description", description, limits.SPEC_DESCRIPTION_CHARACTERS)

    def _optional_text(self) -> Iterator[_Finding]:
        for key in ("license", "compatibility"):
            value = self.fields.get(key, "absent")
            if not (isinstance(value, str) and value.strip()):
                yield (
                    self._line(key),
                    "error",
                    f"`{key}` is not text. Write a phrase, or remove it.",
                )
        if isinstance(text := self.fields.get("compatibility"), str):
            yield from self._length("compatibility", text, limits.SPEC_COMPATIBILITY_CHARACTERS)

    def _length(self, key: str, text: str, limit: int) -> Iterator[_Finding]:
        if len(text.strip()) > limit:
            yield self._line(key), "error", header.too_long(key, text.strip(), limit)

    def _metadata(self) -> Iterator[_Finding]:
        metadata, line = self.fields.get("metadata") or {}, self._line("metadata")
        if not isinstance(metadata, dict):
            yield line, "error", "`metadata` is not a map. Indent `key: value` lines under it."
        elif nested := [key for key, value in metadata.items() if isinstance(value, list | dict)]:
            names = ", ".join(map(repr, nested[:10]))
            yield (
                line,
                "error",
                f"`metadata` has a list or map at {names}. Write each as one string.",
            )

    def _allowed_tools(self) -> Iterator[_Finding]:
        tools = self.fields.get("allowed-tools", "")
        if not isinstance(tools, str) or "," in re.sub(r"\([^()]*\)", "", tools):
            message = "Other agents expect `allowed-tools` as one string, like `Read Bash(git:*)`."
            yield self._line("allowed-tools"), "warning", message

    def _other_keys(self) -> Iterator[_Finding]:
        unknown = [key for key in self.fields if not keys.is_well_known(key)]
        for key in unknown[:50]:
            near = close_matches(key, sorted(keys.WELL_KNOWN), limit=1)
            remedy = f"Write `{near[0]}` if that was meant, or move" if near else "Move"
            message = f"The key {key!r} is not in the specification. {remedy} it under `metadata`."
            yield self._line(key), "warning", message

    def _body(self) -> Iterator[_Finding]:
        body = self.text[self.body_start :].strip()
        lines = body.count("\n") + 1
        if lines > _BODY_LINES or len(body) > _BODY_CHARACTERS:
            message = (
                f"The body is oversized, at {lines:,} lines and {len(body):,} characters, and all "
                "of it enters the context on load. Move detail into files under references/."
            )
            yield self.body_line, "warning", message

    def _references(self) -> Iterator[_Finding]:
        body = self.text[self.body_start :]
        for line, path, is_link in missing_references(body, self.files, self._exists_elsewhere):
            message = f"The skill bundles no file {path!r}. Add the file, or mend the path."
            yield self.body_line + line, "error" if is_link else "warning", message

    def _exists_elsewhere(self, path: str) -> bool:
        """Whether a path that is no bundled file is a folder, or a file of some other skill."""
        steps = path.split("/")
        folder = self.folder.split("/")[: -steps.count("..") or None]
        *parents, name = folder + [step for step in steps if step != ".."]
        entry = self._entries("/".join(parents)).get(name)
        if entry is None or name.startswith(".") or not bundle.CACHES.isdisjoint(steps):
            return False
        return ".." in steps or not entry.is_symlink()

    def _list(self, folder: str) -> dict[str, Entry]:
        try:
            return {entry.name: entry for entry in self.storage.entries(folder)}
        except OSError, ValueError:
            return {}

    def _hidden_text(self) -> Iterator[Problem]:
        yield from unseen_characters(self.file, self.text)
        for path in self.files:
            if path.endswith((".md", ".txt", *bundle.SCRIPT_SUFFIXES)):
                file = f"{self.folder}/{path}"
                data = self.storage.read(self.storage.resolve(file), 0, limits.SKILL_FILE_BYTES)
                yield from unseen_characters(file, data.decode("utf-8-sig", "replace"))
