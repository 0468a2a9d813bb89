"""Skills that OpenAI's shell tool discloses and runs, in place of our catalog and tools."""

import base64
import io
import zipfile
from collections.abc import Generator, Iterable, Mapping
from typing import Any, NamedTuple
lazy import asyncio

lazy from openai import AsyncOpenAI, OpenAI
lazy from openai.types.responses import FunctionShellToolParam

from skillcore import Registry, Skill, SkillError, Skills, Toolkit, pack

# Yields what each call of a client returned, and is sent that back, awaited if the client is async.
type _Requests[T] = Generator[Any, Any, T]

_INLINE_BYTES = 50 * 2**20


class Upload(NamedTuple):
    """The version at OpenAI that holds a skill. `changed` is False if it was there already."""

    name: str
    id: str
    version: str
    changed: bool


class HostedSkills:
    """Uploads skills, and builds the Responses API's shell tool with them.

    A skill that is hidden from the model is never put in the tool.
    """

    def __init__(self, skills: Skills) -> None:
        if callable(skills):
            raise SkillError("HostedSkills has no run context. Make one for each set of skills.")
        self._skills = skills if isinstance(skills, Toolkit) else Registry.load(skills)

    @property
    def registry(self) -> Registry:
        return self._skills.registry if isinstance(self._skills, Toolkit) else self._skills

    def upload(self, client: OpenAI, *, ids: Mapping[str, str] | None = None) -> list[Upload]:
        """Create each skill, or add a version if its content differs. Returns them all.

        A skill is matched with the project's skill of the same name, unless `ids` gives its id.
        Nothing is sent unless every skill is within the service's limits.
        """
        requests, response = _upload(client, self._bundles(), ids or {}), None
        try:
            while True:
                response = requests.send(response)
        except StopIteration as done:
            return list(done.value)

    async def aupload(
        self, client: AsyncOpenAI, *, ids: Mapping[str, str] | None = None
    ) -> list[Upload]:
        """`upload`, for the async client."""
        bundles = await asyncio.to_thread(self._bundles)
        requests, response = _upload(client, bundles, ids or {}), None
        try:
            while True:
                response = await requests.send(response)
        except StopIteration as done:
            return list(done.value)

    def referenced(self, uploads: Iterable[Upload], **container: Any) -> FunctionShellToolParam:
        """The shell tool, pinned to uploaded versions. Keywords set up its container."""
        offered = self._offered()
        entries = [
            {"type": "skill_reference", "skill_id": skill_id, "version": version}
            for name, skill_id, version, _ in uploads
            if name in offered
        ]
        return _shell(type="container_auto", skills=entries, **container)

    def inline(self, **container: Any) -> FunctionShellToolParam:
        """The shell tool, with the skills inside it. Keywords set up its container."""
        entries, size = [], 0
        for skill in self._offered().prefetch().values():
            bundle = pack(skill, to="openai")
            size += len(bundle)
            if size > _INLINE_BYTES:
                raise SkillError(
                    f"With {skill.name!r}, the zipped skills are over OpenAI's limit of 50 MiB for "
                    "one request. Select fewer, or use `upload` and `referenced`."
                )
            data = base64.b64encode(bundle).decode()
            source = {"type": "base64", "media_type": "application/zip", "data": data}
            entries.append({"type": "inline", **_described(skill), "source": source})
        return _shell(type="container_auto", skills=entries, **container)

    def local(self) -> FunctionShellToolParam:
        """The shell tool for commands that your application runs, with the skills' paths here."""
        skills = self._offered().values()
        for skill in skills:
            if not skill.trusted:
                raise SkillError(
                    f"The skill {skill.name!r} was fetched, and a local shell would run it outside "
                    "any sandbox. Vouch for it with `Registry.trusted`, or use `inline`."
                )
            if skill.has_functions:
                raise SkillError(
                    f"The skill {skill.name!r} has Python functions, which a shell cannot call. "
                    "Offer it through ResponsesSkills."
                )
        entries = [{**_described(skill), "path": skill.local_path()} for skill in skills]
        return _shell(type="local", skills=entries)

    def _offered(self) -> Registry:
        return self.registry.filtered(lambda skill: not skill.disable_model_invocation)

    def _bundles(self) -> dict[str, bytes]:
        return {name: pack(skill, to="openai") for name, skill in self.registry.prefetch().items()}


def _shell(**environment: Any) -> FunctionShellToolParam:
    return {"type": "shell", "environment": environment}  # type: ignore[typeddict-item]


def _described(skill: Skill) -> dict[str, str]:
    return {"name": skill.name, "description": skill.description}


def _upload(
    client: Any, bundles: Mapping[str, bytes], ids: Mapping[str, str]
) -> _Requests[list[Upload]]:
    hosted = yield from _find(client, bundles.keys(), ids)
    uploads = []
    for name, bundle in bundles.items():
        file = (f"{name}.zip", bundle, "application/zip")
        if name not in hosted:
            created = yield client.skills.create(files=file)
            uploads.append(Upload(name, created.id, created.default_version, changed=True))
        elif version := (yield from _version_with(client, hosted[name], bundle)):
            uploads.append(Upload(name, hosted[name].id, version, changed=False))
        else:
            added = yield client.skills.versions.create(hosted[name].id, files=file, default=True)
            uploads.append(Upload(name, hosted[name].id, added.version, changed=True))
    return uploads


def _find(client: Any, names: Iterable[str], ids: Mapping[str, str]) -> _Requests[dict[str, Any]]:
    """The project's skill for each name that has one."""
    if unknown := ids.keys() - names:
        raise SkillError(f"`ids` names {min(unknown)!r}, which is not among these skills.")
    found: dict[str, Any] = {}
    for name, skill_id in ids.items():
        found[name] = yield client.skills.retrieve(skill_id)
    wanted = set(names) - ids.keys()
    if not wanted:
        return found
    page = yield client.skills.list(limit=100)
    while True:
        for skill in page.data:
            if skill.name in wanted and found.setdefault(skill.name, skill).id != skill.id:
                raise SkillError(
                    f"The project has several skills named {skill.name!r}, among them {skill.id} "
                    f"and {found[skill.name].id}. Give the id of the one to update."
                )
        if not page.has_next_page():
            return found
        page = yield page.get_next_page()


def _version_with(client: Any, skill: Any, bundle: bytes) -> _Requests[str | None]:
    """The default or latest version, if it has the same files. The service keeps no digest."""
    for version in dict.fromkeys([skill.default_version, skill.latest_version]):
        stored = yield client.skills.versions.content.retrieve(version, skill_id=skill.id)
        if _same_files(bundle, stored.content):
            return str(version)
    return None


def _same_files(ours: bytes, theirs: bytes) -> bool:
    """Zips are compared by their files, since the service may have zipped them again."""
    with zipfile.ZipFile(io.BytesIO(ours)) as left, zipfile.ZipFile(io.BytesIO(theirs)) as right:
        sizes = [
            {file.filename: file.file_size for file in archive.infolist() if not file.is_dir()}
            for archive in (left, right)
        ]
        return sizes[0] == sizes[1] and all(left.read(p) == right.read(p) for p in sizes[0])
