"""What one registry offers a model, and the settings that shape it."""

from __future__ import annotations  # or NamedTuple would resolve the lazy imports

import os
from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple
lazy import warnings

from .._registry.registry import Registry
from .._skill.model import Skill
from .catalog import build_catalog
from .tools import ToolNames, any_has_files, any_has_scripts, define_tools
lazy from .._execution.runner import Runner
lazy from .._execution.values import ScriptRequest
lazy from .._registry.search import Ranker

type Folder = str | os.PathLike[str]
type Workdir = Folder | Callable[[Skill, Any], Folder | None] | None
type Env = Mapping[str, str] | Callable[[Skill, Any], Mapping[str, str]] | None
type Approve = Callable[[ScriptRequest], bool | Awaitable[bool]] | None


class Settings(NamedTuple):
    """A Toolkit's arguments. They outlive any one registry."""

    catalog_budget: int | None
    pinned: frozenset[str]
    names: ToolNames
    require_load: bool
    resources: bool
    scripts: bool
    workdir: Workdir
    env: Env
    timeout: float
    output_limit: int
    approve: Approve
    ranker: Ranker | None
    runner: Callable[[], Runner]
    # The identities of the sources that the Toolkit was made with.
    sources: tuple[str, ...]

    def refusal(self, trusted: bool) -> str | None:
        """Why such a skill's scripts cannot run here, if they cannot."""
        return None if trusted else self.runner().refusal(trusted)


class Offer:
    """The catalog and tools of one registry. They never change, which keeps prompt caches warm."""

    def __init__(self, registry: Registry, settings: Settings) -> None:
        self.registry = registry
        self.settings = settings
        names = settings.names
        self.choosable = [s for s in registry.values() if not s.disable_model_invocation]
        self.catalog, self.report = build_catalog(
            self.choosable, settings.catalog_budget, settings.pinned, names
        )
        self.definitions = define_tools(names)
        offered = {
            names.load: bool(self.choosable),
            names.read: settings.resources and self._can_read_something(),
            names.run: settings.scripts and self._can_run_something(),
            names.search: bool(self.report),
        }
        self.tools = tuple(self.definitions[name] for name in names if offered[name])

    @cached_property
    def by_origin(self) -> dict[str, Skill]:
        return {skill.home.origin: skill for skill in self.registry.values()}

    def folders_to_protect(self, workdir: str) -> Iterator[str]:
        """The folders of all skills, as few as will do, that a sandbox must not write to."""
        skills = self.registry.values()
        yield from (roots := {skill.root for skill in skills})
        libraries = tuple(f"{root}/" for root in roots if root.startswith(f"{workdir}/"))
        yield from (skill.path for skill in skills if not skill.path.startswith(libraries))

    def _can_read_something(self) -> bool:
        skills = self.registry.values()
        return any_has_files(skills) or any(skill.functions.resources for skill in skills)

    def _can_run_something(self) -> bool:
        skills = self.registry.values()
        untrusted = any_has_scripts([skill for skill in skills if not skill.trusted])
        if untrusted and (refusal := self.settings.refusal(trusted=False)):
            warnings.warn(f"Untrusted skills' scripts are not offered. {refusal}", stacklevel=4)
            untrusted = False
        return (
            untrusted
            or any_has_scripts([skill for skill in skills if skill.trusted])
            or any(skill.functions.scripts for skill in skills)
        )
