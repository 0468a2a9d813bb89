"""The part of disclosure that all conversations share. Nothing about any one of them is here."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from .._registry.registry import Registry, SourceLike
from .._skill.errors import SkillError
from .catalog import MINIMUM_BUDGET, CatalogReport
from .offer import Approve, Env, Offer, Settings, Workdir
from .refreshing import Refresher
from .tools import Tool, ToolNames
lazy from .._execution.executor import Executor
lazy from .._execution.runner import Runner
lazy from .._registry.search import Ranker
lazy from .history import Exchange
lazy from .session import Session


class Toolkit:
    """The catalog and tools for a set of skills. Make one, and a `session` for each conversation.

    Args:
        skills: A registry, a source, or a list of sources.
        catalog_budget: The most characters that the catalog may take. None lists everything.
        pinned: Skills that stay whole in a catalog that is over its budget.
        ranker: Ranks skills for `search_skills`, in place of the built-in search.
        refresh_interval: Seconds after which the sources are read again, in the background.
        tool_names: Other names for the tools, such as `{"load_skill": "open_playbook"}`.
        require_load: Whether a skill's files and scripts are refused until it is loaded.
        resources: Whether the model may read bundled files.
        scripts: Whether the model may run scripts.
        approve: Is asked before each run. It may be async.
        workdir: Where scripts work, or a function of the skill and the run context that says.
            By default each session has a private folder.
        env: Variables to add to a script's minimal environment, or such a function.
        timeout: Seconds that a script may run.
        output_limit: Bytes kept of each of a script's output streams.
        python: The interpreter for Python scripts. By default, the application's own.
        packages: For each skill's name, the packages of its scripts that declare none.
        executor: Runs trusted skills' scripts. By default, the host.
        sandbox: Runs untrusted skills' scripts. By default bubblewrap, else a container engine.
    """

    def __init__(
        self,
        skills: SourceLike,
        *,
        catalog_budget: int | None = 16_000,
        pinned: Iterable[str] = (),
        ranker: Ranker | None = None,
        refresh_interval: float | None = None,
        tool_names: Mapping[str, str] | None = None,
        require_load: bool = True,
        resources: bool = True,
        scripts: bool = True,
        approve: Approve = None,
        workdir: Workdir = None,
        env: Env = None,
        timeout: float = 60,
        output_limit: int = 16_000,
        python: str | None = None,
        packages: Mapping[str, Sequence[str]] | None = None,
        executor: Executor | None = None,
        sandbox: Executor | None = None,
    ) -> None:
        if catalog_budget is not None and catalog_budget < MINIMUM_BUDGET:
            raise SkillError(f"catalog_budget must be at least {MINIMUM_BUDGET}, or None.")
        if not all(
            isinstance(limit, int | float) and limit > 0 for limit in (timeout, output_limit)
        ):
            raise SkillError("timeout and output_limit must be numbers above 0.")
        registry = Registry.load(skills)
        if packages:
            registry.select(packages)  # a name that it lacks raises

        @cache
        def runner() -> Runner:
            return Runner(
                executor=executor,
                sandbox=sandbox,
                python=python,
                packages=packages or {},
                timeout=timeout,
                output_limit=output_limit,
            )

        if executor or sandbox:
            runner()  # an unfit one is refused now, and not in the middle of a conversation
        if isinstance(workdir, str | os.PathLike):
            workdir = os.path.abspath(os.path.expanduser(workdir))
        settings = Settings(
            catalog_budget=catalog_budget,
            pinned=frozenset(registry.select(pinned) if pinned else ()),
            names=_tool_names(tool_names or {}),
            require_load=require_load,
            resources=resources,
            scripts=scripts,
            workdir=workdir,
            env=env,
            timeout=timeout,
            output_limit=output_limit,
            approve=approve,
            ranker=ranker,
            runner=runner,
            sources=tuple(sorted({skill.home.storage.identity for skill in registry.values()})),
        )
        self._refresher = Refresher(Offer(registry, settings), refresh_interval)
        self._offer: Callable[[], Offer] = self._refresher.current

    @classmethod
    def of(cls, skills: Toolkit | SourceLike) -> Toolkit:
        """The Toolkit itself, or one with the default settings."""
        return skills if isinstance(skills, Toolkit) else cls(skills)

    @classmethod
    def resolver(cls, skills: Skills) -> Callable[[Any], Toolkit]:
        """For adapters: whatever an entry point was given, as a function of the run context."""
        if callable(skills):
            return lambda context: cls.of(skills(context))
        toolkit = cls.of(skills)
        return lambda context: toolkit

    @property
    def registry(self) -> Registry:
        return self._offer().registry

    @property
    def catalog(self) -> str:
        """The text for the system prompt. It is empty when the model has no skill to choose."""
        return self._offer().catalog

    @property
    def catalog_report(self) -> CatalogReport:
        """What was cut to keep the catalog within its budget."""
        return self._offer().report

    @property
    def tools(self) -> tuple[Tool, ...]:
        """The tools to offer the model."""
        return self._offer().tools

    @property
    def all_tools(self) -> tuple[Tool, ...]:
        """All four tools, for a framework that must know in advance what a refresh may add."""
        return tuple(self._offer().definitions.values())

    @property
    def tool_names(self) -> ToolNames:
        """The names in use, as `.load`, `.read`, `.run` and `.search`."""
        return self._offer().settings.names

    def refresh(self) -> Registry:
        """Read the sources again now. Sessions under way keep the registry that they began with."""
        return self._refresher.refresh().registry

    def frozen(self) -> Toolkit:
        """This Toolkit as it is now, whatever is refreshed later. A run takes one at its start."""
        offer, frozen = self._offer(), object.__new__(type(self))
        vars(frozen).update(vars(self), _offer=lambda: offer)
        return frozen

    def session(
        self,
        state: Mapping[str, Any] | None = None,
        *,
        history: Iterable[Exchange] | None = None,
        context: Any = None,
        key: str | None = None,
        gate: bool = True,
        scripts: bool = True,
    ) -> Session:
        """Start a conversation, or resume one in any process.

        Args:
            state: An earlier session's `state`.
            history: The tool calls that the model can still see.
            context: The framework's run context, for Python-defined skills, `workdir` and `env`.
            key: A stable name for the conversation. It finds the working folder where there is
                neither state nor history. Tenants that share their sources must not share keys.
            gate: False where nothing shows what is loaded, so that nothing is refused for it.
            scripts: False to turn scripts off for this conversation alone.
        """
        return Session(
            self._offer(), self._refresher.refresh_soon, state, history, context, key, gate, scripts
        )


# What an adapter's entry point takes.
type Skills = Toolkit | SourceLike | Callable[[Any], Toolkit | SourceLike]


def _tool_names(renames: Mapping[str, str]) -> ToolNames:
    usual = ToolNames()
    if unknown := renames.keys() - set(usual):
        raise SkillError(f"tool_names has {min(unknown)!r}. The tools are {', '.join(usual)}.")
    names = ToolNames(*(renames.get(name, name) for name in usual))
    valid = all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in renames.values())
    if not valid or len(set(names)) < len(names):
        raise SkillError("Tool names must differ, and have 1 to 64 letters, digits, _ or -.")
    return names
