from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_ai import BinaryContent, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ModelMessage, ToolCallPart, ToolReturnPart
from pydantic_ai.tools import AgentDepsT
from pydantic_ai.toolsets import FunctionToolset

from skillcore import Exchange, Session, Skills, Toolkit


@dataclass
class SkillsCapability(AbstractCapability[AgentDepsT]):
    """Gives an agent a catalog of skills, and the tools to load and use them."""

    skills: Skills

    def __post_init__(self) -> None:
        self._toolkit_for = Toolkit.resolver(self.skills)

    async def for_run(self, ctx: RunContext[AgentDepsT]) -> AbstractCapability[AgentDepsT]:
        toolkit = await asyncio.to_thread(self._toolkit_for, ctx)
        return _Run(toolkit.session(context=ctx))


@dataclass
class _Run(AbstractCapability[Any]):
    session: Session

    def get_instructions(self) -> str | None:
        return self.session.catalog or None

    def get_toolset(self) -> FunctionToolset[Any]:
        return FunctionToolset(
            [Tool.from_schema(self._call, *tool, takes_ctx=True) for tool in self.session.tools]
        )

    async def _call(self, ctx: RunContext[Any], /, **arguments: Any) -> Any:
        self.session.observe(_exchanges(ctx.messages))
        result = await self.session.acall(ctx.tool_name or "", arguments)
        if result.is_error:
            raise ToolFailed(result.text)
        files = [BinaryContent(a.data, media_type=a.media_type) for a in result.attachments]
        return [result.text, *files] if files else result.text


def _exchanges(messages: Sequence[ModelMessage]) -> list[Exchange]:
    parts = [part for message in messages for part in message.parts]
    results = {p.tool_call_id: str(p.content) for p in parts if isinstance(p, ToolReturnPart)}
    return [
        Exchange(p.tool_name, p.args or {}, results.get(p.tool_call_id))
        for p in parts
        if isinstance(p, ToolCallPart)
    ]
