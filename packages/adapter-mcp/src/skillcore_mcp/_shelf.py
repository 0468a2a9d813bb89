"""One registry as `skill://` resources. Nothing is read until a page or a file is asked for.

Left out are the skills hidden from the model, and those with Python functions, which the
extension cannot call. A skill that is left out looks like one that never existed.
"""

import base64
import logging
import mimetypes
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from urllib.parse import quote, unquote

from mcp import MCPError, types
from mcp.extensions.skills import types as extension

from skillcore import Registry, Skill, SkillError, Toolkit

from ._conform import SKILL_FILE, by_served_name, skill_file

_PAGE_SIZE = 200
_PAGES = 100  # the SDK's client gives up after this many
_CHUNK_BYTES = 2**20
_NOT_IN_A_URI = re.compile(r"[\\\ud800-\udfff]")
_UNREADABLE = (OSError, SkillError, ValueError)

logger = logging.getLogger("skillcore")


class Shelf:
    def __init__(self, toolkit: Toolkit, earlier: Shelf | None) -> None:
        self.registry = toolkit.registry
        self._with_files = any(tool.name == toolkit.tool_names.read for tool in toolkit.tools)
        self._skills = by_served_name(
            [
                skill
                for skill in self.registry.values()
                if not (skill.disable_model_invocation or skill.has_functions)
            ]
        )
        self._names = sorted(self._skills)
        # Hashing is the cost of a listing, so each entry is kept with what it was made from.
        known = earlier._entries.copy() if earlier else {}
        self._entries: dict[str, tuple[object, extension.Skill]] = {
            name: entry for name, entry in known.items() if name in self._skills
        }

    def list_skills(self, cursor: str | None) -> extension.ListSkillsResult:
        names, next_cursor = self._page(cursor)
        self._prefetch(names)
        entries = []
        for name in names:
            with suppress(MCPError), _reading(name):  # one bad skill never costs another
                entries.append(self._entry(name))
        return extension.ListSkillsResult.model_construct(skills=entries, next_cursor=next_cursor)

    def get_skill(self, uri: str) -> extension.GetSkillResult:
        name, file = self._locate(uri)
        if file != SKILL_FILE:
            raise _unknown(uri)
        self._prefetch([name])
        with _reading(name):
            return extension.GetSkillResult(skill=self._entry(name))

    def list_resources(self, cursor: str | None) -> types.ListResourcesResult:
        """Each skill's SKILL.md. Its other files are in its entry."""
        names, next_cursor = self._page(cursor)
        resources = [
            types.Resource(
                uri=_uri(name, SKILL_FILE),
                name=name,
                description=self._skills[name].description,
                mime_type="text/markdown",
            )
            for name in names
        ]
        return types.ListResourcesResult(resources=resources, next_cursor=next_cursor)

    def read_resource(self, uri: str) -> types.ReadResourceResult:
        name, file = self._locate(uri)
        skill = self._skills[name]
        with _reading(name):
            if file == SKILL_FILE:
                return _contents(uri, file, skill_file(name, skill)[0])
            if not (self._with_files and skill.bundles(file)):
                raise _unknown(uri)
            if skill.size(file) > extension.MAX_TOTAL_SIZE:
                raise MCPError(types.INVALID_PARAMS, f"{uri} is over the limit of 16 MiB.")
            return _contents(uri, file, skill.read(file))

    def _page(self, cursor: str | None) -> tuple[list[str], str | None]:
        """The cursor is the last name sent, so a refresh between pages skips and repeats none."""
        start = bisect_right(self._names, cursor or "")
        end = start + max(_PAGE_SIZE, len(self._names) // (_PAGES - 1))
        return self._names[start:end], self._names[end - 1] if end < len(self._names) else None

    def _locate(self, uri: str) -> tuple[str, str]:
        name, _, file = uri.removeprefix("skill://").partition("/")
        if not uri.startswith("skill://") or name not in self._skills:
            raise _unknown(uri)
        return name, unquote(file)

    def _prefetch(self, names: list[str]) -> None:
        """Remote skills' files come in one go. A failure shows again in the skill that has it."""
        if self._with_files:
            with suppress(*_UNREADABLE):
                Registry(self._skills[name] for name in names).prefetch()

    def _entry(self, name: str) -> extension.Skill:
        skill = self._skills[name]
        # A local skill is read live, and its digests must match what a read would give now.
        stamps = skill.stamps()
        made_from = (skill.path, skill.frontmatter, stamps)
        if (known := self._entries.get(name)) and known[0] == made_from:
            return known[1]
        data, frontmatter = skill_file(name, skill)
        resources = [_manifest_line(name, SKILL_FILE, len(data), sha256(data).hexdigest())]
        resources += [
            _manifest_line(name, file, size, _digest(skill, file, size))
            for file, (size, _) in stamps.items()
            if self._with_files and file != SKILL_FILE and not _NOT_IN_A_URI.search(file)
        ]
        # Validating an entry costs more than hashing its files, and the SDK does it when sending.
        entry = extension.Skill.model_construct(
            uri=resources[0].uri, frontmatter=frontmatter, resources=resources
        )
        self._entries[name] = made_from, entry
        return entry


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """The cause goes to the log. It may name paths that are none of the client's business."""
    try:
        yield
    except _UNREADABLE as error:
        logger.warning("The skill %r cannot be served: %s", name, error)
        raise MCPError(types.INTERNAL_ERROR, f"The skill {name} cannot be read.") from None


def _unknown(uri: str) -> MCPError:
    return MCPError(types.INVALID_PARAMS, "Unknown resource.", {"uri": uri[:2000]})


def _uri(name: str, file: str) -> str:
    # Escape only what must be, since hosts also make these URIs from links in SKILL.md.
    return f"skill://{name}/" + quote(file, safe="/!$&'()*+,;=:@")


def _digest(skill: Skill, file: str, size: int) -> str:
    digest = sha256()
    for start in range(0, size, _CHUNK_BYTES):
        digest.update(skill.read(file, start, _CHUNK_BYTES))
    return digest.hexdigest()


def _manifest_line(name: str, file: str, size: int, digest: str) -> extension.SkillResource:
    return extension.SkillResource(uri=_uri(name, file), digest=f"sha256:{digest}", size=size)


def _contents(uri: str, file: str, data: bytes) -> types.ReadResourceResult:
    media_type = "text/markdown" if file.endswith(".md") else mimetypes.guess_type(file)[0]
    item: types.TextResourceContents | types.BlobResourceContents
    try:
        item = types.TextResourceContents(uri=uri, mime_type=media_type, text=data.decode())
    except UnicodeDecodeError:
        blob = base64.b64encode(data).decode()
        item = types.BlobResourceContents(uri=uri, mime_type=media_type, blob=blob)
    return types.ReadResourceResult(contents=[item])
