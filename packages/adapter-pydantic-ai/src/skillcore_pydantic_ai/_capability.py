"""One capability, however many skills there are. Each run gets a copy with a session of its own."""

from __future__ import annotations

import asyncio
import copy
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

from pydantic_ai import AgentRunResult, BinaryContent, RunContext, Tool, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability, RawToolArgs
from pydantic_ai.exceptions import ApprovalRequired, ToolFailed
from pydantic_ai.messages import ModelMessage, ToolCallPart
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.tools import AgentDepsT
from pydantic_ai.toolsets import FunctionToolset

from skillcore import ScriptRequest, Skills, Toolkit, ToolResult

from ._run import RemindingModel, Run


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
    requires_approval: bool | Callable[[ScriptRequest], bool] = False
    commands: bool = False

    def __post_init__(self) -> None:
        self._toolkit_for = Toolkit.resolver(self.skills)
        self._run: Run | None = None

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
        toolkit = await asyncio.to_thread(self._toolkit_for, ctx)  # it may load a tenant's skills
        bound = copy.copy(self)
        bound._run = Run(toolkit, ctx, self.commands)
        return bound

    def get_instructions(self) -> str | None:
        return (self._run and self._run.session.catalog) or None

    def get_toolset(self) -> FunctionToolset[AgentDepsT] | None:
        if not self._run:
            return None
        tools = [
            Tool.from_schema(partial(self._call, self._run, tool.name), *tool, takes_ctx=True)
            for tool in self._run.session.tools
        ]
        return FunctionToolset(tools, id=self.id)

    def get_wrapper_model(self, model: Model) -> Model | None:
        return RemindingModel(model, self._run) if self._run else None

    async def before_model_request(
        self, ctx: RunContext[AgentDepsT], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self._save(ctx.messages)
        return request_context

    async def after_run(
        self, ctx: RunContext[AgentDepsT], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        self._save(result.all_messages())
        return result

    async def before_tool_validate(
        self,
        ctx: RunContext[AgentDepsT],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: RawToolArgs,
    ) -> RawToolArgs:
        """Arguments that are no JSON object would spend the agent's retries, or end the run."""
        if self._run and any(tool.name == tool_def.name for tool in self._run.session.tools):
            try:
                call.args_as_dict(raise_if_invalid=True)
            except (ValueError, AssertionError):
                raise ToolFailed((await self._run.session.acall(tool_def.name, "")).text) from None
        return args

    def _save(self, messages: list[ModelMessage]) -> None:
        if self._run and messages:
            self._run.save(messages[-1])

    async def _call(self, run: Run, tool: str, ctx: RunContext[Any], /, **arguments: Any) -> Any:
        run.observe_batch(ctx.messages)
        result = None
        if self.requires_approval and tool == run.session.tool_names.run:
            result = None if ctx.tool_call_approved else await self._review(run, arguments)
        result = result or await run.session.acall(tool, arguments)
        if result.is_error:
            raise ToolFailed(result.text)  # unlike ModelRetry, it has no budget to run out of
        files = [
            BinaryContent(file.data, media_type=file.media_type) for file in result.attachments
        ]
        return [result.text, *files] if files else result.text

    async def _review(self, run: Run, arguments: dict[str, Any]) -> ToolResult | None:
        """Pause for approval, or refuse a faulty call without asking anyone. None lets it run."""
        request = await asyncio.to_thread(run.session.script_request, arguments)
        if request is None:
            return await asyncio.to_thread(run.session.decline, arguments)
        if not callable(self.requires_approval) or self.requires_approval(request):
            raise ApprovalRequired
        return None
