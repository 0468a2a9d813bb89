"""One run's tools."""

import asyncio
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic_ai import BinaryContent, RunContext, ToolDefinition
from pydantic_ai.exceptions import ApprovalRequired, ModelRetry, ToolFailed
from pydantic_ai.messages import INVALID_JSON_KEY, ToolCallPart
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool

from skillcore import ScriptRequest, ToolResult

from ._run import Run

type RequiresApproval = bool | Callable[[ScriptRequest], bool]


class SkillsToolset(AbstractToolset[Any]):
    def __init__(self, run: Run, requires_approval: RequiresApproval, id: str | None) -> None:
        self._run, self._requires_approval, self._id = run, requires_approval, id
        self._tools = {
            name: ToolsetTool(
                toolset=self,
                tool_def=ToolDefinition(name=name, description=text, parameters_json_schema=schema),
                max_retries=1,
                args_validator=_Unchecked(),
            )
            for name, text, schema in run.session.tools
        }

    @property
    def id(self) -> str | None:
        return self._id

    @property
    def tool_name_conflict_hint(self) -> str:
        return "Rename skillcore's tool with `Toolkit(skills, tool_names={...})`."

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        return dict(self._tools)

    def admit(self, name: str, step_tools: dict[str, ToolsetTool[Any]]) -> None:
        """Let this step's call to one of our tools that is not offered reach the session.

        An unknown name would spend the agent's retries. The application's own tool keeps its name.
        """
        if name in self._tools or name in step_tools or name not in self._run.session.tool_names:
            return
        if sibling := next((tool for tool in step_tools.values() if tool.toolset is self), None):
            definition = replace(sibling.tool_def, name=name)
            step_tools[name] = replace(sibling, tool_def=definition, max_retries=sys.maxsize)

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        session, result = self._run.session, None
        arguments = "" if INVALID_JSON_KEY in tool_args else tool_args
        self._run.observe_batch(ctx.messages)
        if self._requires_approval and name == session.tool_names.run:
            result = None if ctx.tool_call_approved else await self._review(arguments)
        result = result or await session.acall(name, arguments)
        if result.is_error and name not in self._tools:
            raise ModelRetry(result.text)  # after any other result it would count as withdrawn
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


class _Unchecked:
    """The session checks arguments. A failure here would spend the agent's retries."""

    def validate_json(self, input: Any, **options: Any) -> dict[str, Any]:
        return ToolCallPart("", input, "").args_as_dict()

    def validate_python(self, input: Any, **options: Any) -> Any:
        return input
