"""One run's tools."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from pydantic_ai import BinaryContent, RunContext, ToolDefinition
from pydantic_ai.exceptions import ApprovalRequired, ToolFailed
from pydantic_ai.messages import INVALID_JSON_KEY, ToolCallPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from skillcore import ScriptRequest, Tool, ToolResult

from ._run import Run

RequiresApproval: TypeAlias = bool | Callable[[ScriptRequest], bool]

_UNOFFERED = "skillcore_unoffered"


class SkillsToolset(AbstractToolset[Any]):
    def __init__(self, run: Run, requires_approval: RequiresApproval, id: str | None) -> None:
        self._run, self._requires_approval, self._id = run, requires_approval, id
        offered = run.session.tools
        self._tools = self._made(offered, None)
        self.unoffered = self._made(
            (tool for tool in run.all_tools if tool not in offered), {_UNOFFERED: True}
        )

    def _made(
        self, tools: Iterable[Tool], metadata: dict[str, Any] | None
    ) -> dict[str, ToolsetTool[Any]]:
        return {
            name: ToolsetTool(
                toolset=self,
                tool_def=ToolDefinition(
                    name=name, description=text, parameters_json_schema=schema, metadata=metadata
                ),
                max_retries=1,
                args_validator=_Unchecked(),
            )
            for name, text, schema in tools
        }

    @property
    def id(self) -> str | None:
        return self._id

    @property
    def tool_name_conflict_hint(self) -> str:
        return "Rename skillcore's tool with `Toolkit(skills, tool_names={...})`."

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        return dict(self._tools)

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        session, result = self._run.session, None
        arguments = "" if INVALID_JSON_KEY in tool_args else tool_args
        self._run.observe_batch(ctx.messages)
        if self._requires_approval and name == session.tool_names.run:
            result = None if ctx.tool_call_approved else await self._review(arguments)
        result = result or await session.acall(name, arguments)
        if result.is_error:
            raise ToolFailed(result.text)  # unlike ModelRetry, it has no budget to run out of
        files = [BinaryContent(f.data, media_type=f.media_type) for f in result.attachments]
        return [result.text, *files] if files else result.text

    async def _review(self, arguments: dict[str, Any] | str) -> ToolResult | None:
        """Pause for approval, or refuse a faulty call without asking anyone. None lets it run."""
        request = await asyncio.to_thread(self._run.session.script_request, arguments)
        if request is None:
            return await asyncio.to_thread(self._run.session.decline, arguments)
        if not callable(self._requires_approval) or self._requires_approval(request):
            raise ApprovalRequired
        return None


@dataclass
class WithUnoffered(WrapperToolset[Any]):
    """Answers calls to our tools that are not offered. An unknown name would spend retries.

    It wraps all of the agent's tools, so that one of the application's own keeps its name.
    """

    skills: SkillsToolset

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await self.wrapped.get_tools(ctx)
        return tools | {name: t for name, t in self.skills.unoffered.items() if name not in tools}

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        owner = self.skills if tool.toolset is self.skills else self.wrapped
        return await owner.call_tool(name, tool_args, ctx, tool)


def without_unoffered(parameters: ModelRequestParameters) -> ModelRequestParameters:
    shown = [tool for tool in parameters.function_tools if _UNOFFERED not in (tool.metadata or {})]
    return replace(parameters, function_tools=shown)


class _Unchecked:
    """The session checks arguments. A failure here would spend the agent's retries."""

    def validate_json(self, input: Any, **options: Any) -> dict[str, Any]:
        return ToolCallPart("", input, "").args_as_dict()

    def validate_python(self, input: Any, **options: Any) -> Any:
        return input
