"""The skill itself: its frontmatter at hand, its instructions and files read on first use."""

from __future__ import annotations  # or NamedTuple would resolve the lazy imports

import re
import sys
from bisect import bisect_left
from collections.abc import Mapping
from typing import Any, NamedTuple

import attrs

from . import bundle, document, limits
from .errors import SkillError
from .storage import Storage
lazy from .function import Function

_READ_ATTEMPTS = 5


class Part(NamedTuple):
    """Some of a file's bytes, and the size of the whole file."""

    data: bytes
    size: int


@attrs.define(eq=False, repr=False, weakref_slot=False, on_setattr=attrs.setters.NO_OP)
class Home:
    """Where a skill is stored, and what has been read from there. Renamed copies share it."""

    storage: Storage
    folder: str
    file_name: str
    stamp: int | str = 0
    # What discovery saw in passing. It lets tools be chosen without listing every skill's files.
    may_have_files: bool = False
    may_have_scripts: bool = False
    instructions: str | None = None
    files: tuple[str, ...] | None = None
    scripts: tuple[str, ...] | None = None

    @property
    def file(self) -> str:
        return f"{self.folder}/{self.file_name}"

    @property
    def origin(self) -> str:
        return self.storage.origin(self.folder)

    def read(self, path: str, start: int, length: int) -> Part:
        """Part of one version of a file, even if someone is saving another just now."""
        try:
            before = self.storage.stat(path)
            for _ in range(_READ_ATTEMPTS):
                size = before[0]
                wanted = min(length, size - start)
                data = self.storage.read(path, start, wanted) if wanted > 0 else b""
                if (after := self.storage.stat(path)) == before:
                    return Part(data, size)
                before = after
            cause = "it is being written"
        except OSError as error:
            cause = error.strerror or type(error).__name__
        raise SkillError(f"{path.rpartition('/')[2]!r} cannot be read: {cause}.")

    def list_files(self) -> tuple[str, ...]:
        files = bundle.list_files(self.storage, self.folder, self.file_name)
        if files != self.files:
            self.files, self.scripts = files, None
        return files


class Functions(NamedTuple):
    """The parts of a Python-defined skill that are computed rather than stored."""

    instructions: Function | None = None
    resources: Mapping[str, Function] = frozendict()
    scripts: Mapping[str, Function] = frozendict()


@attrs.frozen(eq=False, repr=False, weakref_slot=False)
class Skill:
    """One skill. Get it from a `Registry`, or define one with `PythonSkill`."""

    name: str
    description: str
    _frontmatter: dict[str, Any]
    trusted: bool
    home: Home
    functions: Functions = Functions()  # noqa: RUF009 (it is immutable)

    def __repr__(self) -> str:
        return f"<Skill {self.name!r} at {self.path!r}>"

    @property
    def frontmatter(self) -> Mapping[str, Any]:
        """Every key as it was written. Scalars are text, except true and false."""
        return frozendict(self._frontmatter)

    @property
    def path(self) -> str:
        """The skill's folder: a real path, or a URL for a remote skill."""
        return self.home.folder

    @property
    def root(self) -> str:
        """The folder or URL that was loaded to find this skill."""
        return self.home.storage.root

    @property
    def has_functions(self) -> bool:
        """Whether some of the skill is computed in Python, so that files cannot stand for it."""
        return any(self.functions)

    @property
    def instructions(self) -> str:
        """The body of SKILL.md, as it was when first read."""
        if self.home.instructions is None:
            self.home.instructions = self.read_instructions()
        return self.home.instructions

    @property
    def files(self) -> tuple[str, ...]:
        """The bundled files, as sorted relative POSIX paths. SKILL.md is not among them."""
        return self.home.list_files() if self.home.files is None else self.home.files

    @property
    def scripts(self) -> tuple[str, ...]:
        """The bundled files that can be run."""
        if (scripts := self.home.scripts) is None:
            scripts = self.home.scripts = tuple(filter(self._is_script, self.files))
        return scripts

    def read_instructions(self) -> str:
        """The body of SKILL.md as it is now. Nothing is kept."""
        data, size = self.home.read(self.home.file, 0, limits.SKILL_FILE_BYTES)
        document.check_size(size)
        return document.body_of(data)

    def read(self, file: str, start: int = 0, length: int = sys.maxsize) -> bytes:
        """The bytes of a bundled file or of SKILL.md, or `length` of them from `start`."""
        return self.read_part(file, start, length).data

    def read_part(self, file: str, start: int, length: int) -> Part:
        """Like `read`, with the size that the whole file had just then."""
        return self.home.read(self._stored_path(file), start, length)

    def size(self, file: str) -> int:
        """The size in bytes of a bundled file or of SKILL.md."""
        return self.read_part(file, 0, 0).size

    def stamps(self) -> dict[str, tuple[int, int | str]]:
        """SKILL.md and each bundled file as of now: its size, and a stamp that changes with it."""
        home = self.home
        paths = {file: f"{home.folder}/{file}" for file in home.list_files()}
        paths = {bundle.SKILL_FILE: home.file, **paths}
        return {file: home.storage.stat(path) for file, path in paths.items()}

    def local_path(self) -> str:
        """A real folder that holds the skill. A remote skill is fetched whole."""
        return self.home.storage.local_path(self.home.folder)

    def bundles(self, file: str) -> bool:
        """Whether `file` is one of `files`, or has joined them since they were listed."""
        return _is_among(file, self.files) or _is_among(file, self.home.list_files())

    def _stored_path(self, file: str) -> str:
        home = self.home
        if file in (bundle.SKILL_FILE, home.file_name):
            return home.file
        if self.bundles(file):
            # The listing may be old, so a link is judged by where it leads now.
            target = home.storage.resolve(f"{home.folder}/{file}")
            inner = target.removeprefix(f"{home.folder}/")
            if inner != target and (inner in (file, home.file_name) or self.bundles(inner)):
                return target
        raise SkillError(f"The skill {self.name!r} bundles no file {file!r}. See its `files`.")

    def _is_script(self, file: str) -> bool:
        if file.endswith(bundle.SCRIPT_SUFFIXES):
            return not file.endswith(bundle.NEVER_RUN)
        if not bundle.may_have_shebang(file):
            return False
        if self.home.storage.lazy:
            return bundle.is_likely_script(file)
        try:
            return self.read(file, 0, 2) == b"#!"
        except SkillError:
            return False

    @property
    def license(self) -> str | None:
        return _text(self._field("license"))

    @property
    def compatibility(self) -> str | None:
        return _text(self._field("compatibility"))

    @property
    def metadata(self) -> Mapping[str, Any]:
        metadata = self._frontmatter.get("metadata")
        return frozendict(metadata if isinstance(metadata, dict) else {})

    @property
    def allowed_tools(self) -> tuple[str, ...]:
        """The tools that the author expects to use. It grants nothing by itself."""
        value = self._field("allowed-tools")
        # YAML cuts `[Bash(a, b)]` at its comma, so a list is joined and cut again too.
        return _split_tools(_text(value) or "", at_spaces=not isinstance(value, list))

    @property
    def version(self) -> str | None:
        return _text(self._field_or_metadata("version"))

    @property
    def authors(self) -> tuple[str, ...]:
        value = self._field_or_metadata("authors", "author")
        # A comma is as likely to be inside one name ("Acme, Inc.") as between two.
        return _items(value if isinstance(value, list) else [value])

    @property
    def tags(self) -> tuple[str, ...]:
        return _items(self._field_or_metadata("tags"))

    @property
    def platforms(self) -> tuple[str, ...]:
        """The agents or operating systems that the skill is for. Empty means any."""
        return _items(self._field("platforms"))

    @property
    def repository(self) -> str | None:
        return _text(self._field("repository"))

    @property
    def docs(self) -> str | None:
        return _text(self._field("docs"))

    @property
    def when_to_use(self) -> str | None:
        return _text(self._field("when-to-use"))

    @property
    def argument_hint(self) -> str | None:
        return _text(self._field("argument-hint"))

    @property
    def disable_model_invocation(self) -> bool:
        """Whether the skill is hidden from the model. A person can still activate it."""
        fields = self._frontmatter  # not through _field: every catalog asks this of every skill
        value = fields.get("disable-model-invocation") or fields.get("disable_model_invocation")
        return bool(value) and not _means_no(value)

    @property
    def user_invocable(self) -> bool:
        """Whether a person may call the skill as `/name`."""
        return not _means_no(self._field("user-invocable"))

    def _field(self, key: str) -> Any:
        return self._frontmatter.get(key, self._frontmatter.get(key.replace("-", "_")))

    def _field_or_metadata(self, *keys: str) -> Any:
        places = (self._frontmatter, self.metadata)
        return next((place[key] for place in places for key in keys if place.get(key)), None)


def _is_among(file: str, files: tuple[str, ...]) -> bool:
    at = bisect_left(files, file)
    return files[at : at + 1] == (file,)


def _means_no(value: object) -> bool:
    return str(value).strip().lower() in ("false", "no", "off", "0", "null", "~")


def _text(value: object) -> str | None:
    if isinstance(value, dict):
        value = value.get("name") or value.get("url") or [f"{k}: {v}" for k, v in value.items()]
    if isinstance(value, list):
        value = ", ".join(_items(value))
    return None if value in (None, "null", "~") else str(value).strip() or None


def _items(value: object) -> tuple[str, ...]:
    """A YAML list, or text with commas between its items."""
    items = value
    if not isinstance(items, list):
        items = [item.strip("\"' []") for item in (_text(value) or "").split(",")]
    return tuple(filter(None, map(_text, items)))


def _split_tools(text: str, at_spaces: bool) -> tuple[str, ...]:
    """Split at commas and spaces, except inside parentheses, as in `Bash(git add *)`."""
    tools, depth = [""], 0
    for piece in re.split(r"([(),\s])", text.removeprefix("[").removesuffix("]")):
        depth = max(0, depth + (piece == "(") - (piece == ")"))
        if not depth and (piece == "," or (at_spaces and piece.isspace())):
            tools.append("")
        else:
            tools[-1] += piece
    return tuple(tool.strip("\"' ") for tool in tools if tool.strip())
