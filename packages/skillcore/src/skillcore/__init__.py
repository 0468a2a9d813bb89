"""Agent Skills for any Python agent."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._disclosure.catalog import CatalogReport as CatalogReport
    from ._disclosure.history import Exchange as Exchange
    from ._disclosure.results import Attachment as Attachment
    from ._disclosure.results import ToolResult as ToolResult
    from ._disclosure.session import Session as Session
    from ._disclosure.toolkit import Skills as Skills
    from ._disclosure.toolkit import Toolkit as Toolkit
    from ._disclosure.tools import Tool as Tool
    from ._execution.bubblewrap import BubblewrapExecutor as BubblewrapExecutor
    from ._execution.container import ContainerExecutor as ContainerExecutor
    from ._execution.executor import Executor as Executor
    from ._execution.executor import Job as Job
    from ._execution.host import HostExecutor as HostExecutor
    from ._execution.process import run_process as run_process
    from ._execution.requirements import Requirements as Requirements
    from ._execution.requirements import script_requirements as script_requirements
    from ._execution.values import Outcome as Outcome
    from ._execution.values import ScriptRequest as ScriptRequest
    from ._registry.agents import AGENT_FOLDERS as AGENT_FOLDERS
    from ._registry.changes import Changes as Changes
    from ._registry.lock import LockedSkill as LockedSkill
    from ._registry.lock import Lockfile as Lockfile
    from ._registry.registry import Registry as Registry
    from ._registry.search import Match as Match
    from ._registry.search import Ranker as Ranker
    from ._registry.validation import validate as validate
    from ._skill.errors import Problem as Problem
    from ._skill.errors import SkillError as SkillError
    from ._skill.errors import SourceError as SourceError
    from ._skill.model import Skill as Skill
    from ._skill.packing import pack as pack
    from ._skill.packing import pack_files as pack_files
    from ._skill.storage import ORIGIN_MARKER as ORIGIN_MARKER
    from ._skill.storage import Source as Source
    from ._skill.validation import Check as Check
    from ._skill.validation import Report as Report
    from ._sources.cache import Cache as Cache
    from ._sources.fsspec import FsspecSource as FsspecSource
    from ._sources.git import GitSource as GitSource
    from ._sources.python import PythonSkill as PythonSkill
    from ._sources.snapshot import Snapshot as Snapshot

# Each name is imported when first used, so that reading a folder pays for nothing else.
_MODULES = {
    "AGENT_FOLDERS": "_registry.agents",
    "Attachment": "_disclosure.results",
    "BubblewrapExecutor": "_execution.bubblewrap",
    "Cache": "_sources.cache",
    "CatalogReport": "_disclosure.catalog",
    "Changes": "_registry.changes",
    "Check": "_skill.validation",
    "ContainerExecutor": "_execution.container",
    "Exchange": "_disclosure.history",
    "Executor": "_execution.executor",
    "FsspecSource": "_sources.fsspec",
    "GitSource": "_sources.git",
    "HostExecutor": "_execution.host",
    "Job": "_execution.executor",
    "LockedSkill": "_registry.lock",
    "Lockfile": "_registry.lock",
    "Match": "_registry.search",
    "ORIGIN_MARKER": "_skill.storage",
    "Outcome": "_execution.values",
    "Problem": "_skill.errors",
    "PythonSkill": "_sources.python",
    "Ranker": "_registry.search",
    "Registry": "_registry.registry",
    "Report": "_skill.validation",
    "Requirements": "_execution.requirements",
    "ScriptRequest": "_execution.values",
    "Session": "_disclosure.session",
    "Skill": "_skill.model",
    "SkillError": "_skill.errors",
    "Skills": "_disclosure.toolkit",
    "Snapshot": "_sources.snapshot",
    "Source": "_skill.storage",
    "SourceError": "_skill.errors",
    "Tool": "_disclosure.tools",
    "ToolResult": "_disclosure.results",
    "Toolkit": "_disclosure.toolkit",
    "pack": "_skill.packing",
    "pack_files": "_skill.packing",
    "run_process": "_execution.process",
    "script_requirements": "_execution.requirements",
    "validate": "_registry.validation",
}

if not TYPE_CHECKING:  # hidden from type checkers, so that they still catch a misspelt name
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'skillcore' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f".{_MODULES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return __all__
