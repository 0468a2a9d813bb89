"""One capability, however many skills there are. Each run gets a copy with a session of its own."""

import asyncio
import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any

from pydantic_ai import AgentRunResult, RunContext
from pydantic_ai.capabilities import AbstractCapability, CombinedCapability
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.tools import AgentDepsT

from skillcore import Skills, Toolkit

from ._run import RemindingModel, Run
from ._toolset import RequiresApproval, SkillsToolset


@dataclass
class SkillsCapability(AbstractCapability[AgentDepsT]):
    """Gives an agent a catalog of skills, and the tools to load and use them.

    Args:
        skills: A Toolkit, what a Toolkit takes, or a function from the `RunContext` to either.
        requires_approval: Whether a script's run pauses for approval, or a function that says.
        commands: Whether a person's `/name arguments` activates that skill.
    """

    skills: Skills
    _: KW_ONLY
    requires_approval: RequiresApproval = False
    commands: bool = False

    def __post_init__(self) -> None:
        self._toolkit_for = Toolkit.resolver(self.skills)
        self._run: Run | None = None
        self._toolset: SkillsToolset | None = None

    @classmethod
    def from_spec(
        cls,
        skills: str | list[str],
        *,
        requires_approval: bool = False,
        commands: bool = False,
        **settings: Any,
    ) -> SkillsCapability[Any]:
        """From an agent spec, where any other key is a setting of the Toolkit."""
        toolkit = Toolkit(skills, **settings)
        return cls(toolkit, requires_approval=requires_approval, commands=commands)

    async def for_run(self, ctx: RunContext[AgentDepsT]) -> AbstractCapability[AgentDepsT]:
        if callable(self.skills):  # it may load a tenant's skills
            toolkit = await asyncio.to_thread(self._toolkit_for, ctx)
        else:
            toolkit = self._toolkit_for(ctx)
        bound = copy.copy(self)
        bound._run = Run(toolkit, ctx, self.commands)
        bound._toolset = SkillsToolset(bound._run, self.requires_approval, self.id)
        return CombinedCapability([bound, _Reminders(bound)]) if self.defer_loading else bound

    def get_instructions(self) -> str | None:
        return (self._run and self._run.session.catalog) or None

    def get_toolset(self) -> SkillsToolset | None:
        return self._toolset

    def get_wrapper_model(self, model: Model) -> Model | None:
        if self._run and (self._run.session.loaded or self.commands):
            return RemindingModel(model, self._run)
        return None

    async def before_model_request(
        self, ctx: RunContext[AgentDepsT], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self._save(ctx.messages)
        return request_context

    async def after_model_request(
        self,
        ctx: RunContext[AgentDepsT],
        *,
        request_context: ModelRequestContext,
        response: ModelResponse,
    ) -> ModelResponse:
        if self._toolset and ctx.tool_manager and (step_tools := ctx.tool_manager.tools):
            for call in response.tool_calls:
                self._toolset.admit(call.tool_name, step_tools)
        return response

    async def after_run(
        self, ctx: RunContext[AgentDepsT], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        self._save(result.all_messages())
        return result

    def _save(self, messages: list[ModelMessage]) -> None:
        if self._run and messages:
            self._run.save(messages[-1])


@dataclass
class _Reminders(AbstractCapability[Any]):
    """Wraps the model for a capability with `defer_loading`, which is never asked to."""

    owner: SkillsCapability[Any]

    def get_wrapper_model(self, model: Model) -> Model | None:
        return self.owner.get_wrapper_model(model)
