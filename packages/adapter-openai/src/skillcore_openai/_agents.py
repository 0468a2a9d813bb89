"""Skills for the OpenAI Agents SDK.

The SDK shows a tool neither the run that it belongs to nor that run's history. So a run's session
rides on its context wrapper, and hooks show it each request and each response.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping
from importlib.util import find_spec
from typing import Any
from weakref import WeakValueDictionary

if not find_spec("agents"):
    raise ImportError(
        "AgentSkills needs the Agents SDK. Install the extra: skillcore[openai-agents]"
    )

from agents import (
    Agent,
    AgentHooks,
    FunctionTool,
    ModelResponse,
    RunContextWrapper,
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
)
from agents.models.fake_id import FAKE_RESPONSES_ID
from agents.tool_context import ToolContext

from skillcore import Attachment, Exchange, Session, SkillError, Skills, Tool, Toolkit

from ._client import Item, field, text_of
from ._responses import events, view_start

NeedsApproval = bool | Callable[[RunContextWrapper[Any], dict[str, Any], str], Awaitable[bool]]

_PAUSED = "skillcore"


class AgentSkills:
    """Tools and instructions for an `Agent`. `attach` gives an agent both.

    Args:
        skills: A Toolkit, what a Toolkit takes, or a function from the run's context wrapper.
        needs_approval: Whether a script's run pauses for approval, as for any `FunctionTool`.
        commands: Whether a person's `/name arguments` activates that skill.
        tool_names: Only where `skills` is a function: the `tool_names` of its Toolkits.
    """

    def __init__(
        self,
        skills: Skills,
        *,
        needs_approval: NeedsApproval = False,
        commands: bool = False,
        tool_names: Mapping[str, str] | None = None,
    ) -> None:
        known = Toolkit([], tool_names=tool_names) if callable(skills) else Toolkit.of(skills)
        self._toolkit_for = Toolkit.resolver(skills if callable(skills) else known)
        self._names = known.tool_names
        self._needs_approval = needs_approval
        self._commands = commands
        # By the identity of a run's usage, which its tools' contexts share. So do the runs nested
        # in it, which the id of a call tells apart.
        self._runs: WeakValueDictionary[tuple[int, str | None], _Run] = WeakValueDictionary()
        self.tools: list[Any] = [self._tool(tool) for tool in known.all_tools]

    async def instructions(self, context: RunContextWrapper[Any], agent: Agent[Any]) -> str:
        """The catalog."""
        return (await self._run(context)).session.catalog

    def attach[A: Agent[Any]](self, agent: A) -> A:
        """A copy of the agent with the skills. Its own instructions, tools and hooks stay."""

        async def instructions(context: RunContextWrapper[Any], current: Agent[Any]) -> str:
            own = await agent.get_system_prompt(context)
            return "\n\n".join(filter(None, [own, await self.instructions(context, current)]))

        tools, hooks = [*agent.tools, *self.tools], _Hooks(self, agent.hooks or AgentHooks())
        return agent.clone(instructions=instructions, tools=tools, hooks=hooks)  # type: ignore[return-value]

    def _tool(self, tool: Tool) -> FunctionTool:
        async def is_enabled(context: RunContextWrapper[Any], agent: object) -> bool:
            return tool in (await self._run(context)).session.tools

        async def invoke(context: ToolContext[Any], arguments: str) -> Any:
            run = await self._run_of_call(context, context.tool_call_id)
            if context.tool_call_id in run.faulty:
                return (await asyncio.to_thread(run.session.decline, arguments or "{}")).text
            result = await run.session.acall(tool.name, arguments or "{}")
            files = [_output(file) for file in result.attachments]
            return [ToolOutputText(text=result.text), *files] if files else result.text

        reviewed = tool.name == self._names.run and self._needs_approval
        approval: NeedsApproval = self._review if reviewed else False
        return FunctionTool(*tool, invoke, is_enabled=is_enabled, needs_approval=approval)

    async def _review(
        self, context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        """Whether to pause. A faulty call is refused without asking anyone."""
        run = await self._run_of_call(context, call_id)
        if await asyncio.to_thread(run.session.script_request, arguments) is None:
            run.faulty.add(call_id)
            return False
        decide = self._needs_approval
        needed = decide(context, arguments, call_id) if callable(decide) else decide
        return bool(await needed if inspect.isawaitable(needed) else needed)

    async def _run_of_call(self, context: RunContextWrapper[Any], call_id: str) -> _Run:
        usage = id(context.usage)
        run = self._runs.get((usage, call_id)) or self._runs.get((usage, None))
        return run or await self._run(context)

    async def _run(self, context: RunContextWrapper[Any]) -> _Run:
        runs = vars(context).setdefault("_skillcore_runs", {})
        if self not in runs:  # a task, since the SDK asks about every tool at once
            runs[self] = asyncio.ensure_future(asyncio.to_thread(self._start, context))
        run: _Run = await runs[self]
        self._runs[id(context.usage), None] = run
        run.usages[id(context.usage)] = context.usage
        run.session.context = context  # a resumed run has a new wrapper
        return run

    def _start(self, context: RunContextWrapper[Any]) -> _Run:
        toolkit = self._toolkit_for(context)
        if toolkit.tool_names != self._names:
            raise SkillError("Give AgentSkills the same `tool_names` as each of its Toolkits.")
        state = field(context.tool_input, _PAUSED)
        return _Run(toolkit.session(state, context=context, gate=False))


class _Run:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.usages: dict[int, object] = {}  # held, so that no other run is given their ids
        self.view: list[Exchange] = []
        self.faulty: set[str] = set()  # calls that nobody reviewed, and that must never run
        # Whether the history is known to be here, and not on the server.
        self.has_history = False
        self.on_chat_completions: bool | None = None  # until the first response


class _Hooks(AgentHooks[Any]):
    def __init__(self, skills: AgentSkills, own: AgentHooks[Any]) -> None:
        self._skills, self._own = skills, own
        for name in dir(AgentHooks):
            if name.startswith("on_") and name not in vars(_Hooks):
                setattr(self, name, getattr(own, name))

    async def on_llm_start(
        self,
        context: RunContextWrapper[Any],
        agent: Agent[Any],
        system_prompt: str | None,
        input_items: list[Item],
    ) -> None:
        run = await self._skills._run(context)
        ours = set(map(id, self._skills.tools))
        run.session.refuse_clashes(tool.name for tool in agent.tools if id(tool) not in ours)
        if field(context.tool_input, _PAUSED):
            context.tool_input = None
        start, seen = view_start(input_items), list(events(input_items))
        calls = {event.id for event in seen if isinstance(event, Exchange)}
        run.view = Exchange.pair(seen)
        run.session.observe(run.view)
        if start:
            run.view = Exchange.pair(events(input_items[start:]))
            run.session.observe(run.view)
        # Where the server holds the history, results come without their calls.
        if all(isinstance(event, Exchange) or event[0] in calls for event in seen):
            run.has_history = bool(calls) or any(
                field(i, "role") == "assistant" for i in input_items
            )
            await self._remind(run.session, input_items, start)
        if run.on_chat_completions is None:
            run.on_chat_completions = any(field(i, "id") == FAKE_RESPONSES_ID for i in input_items)
        if run.on_chat_completions:
            input_items[:] = _with_files_moved(input_items, run)
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse
    ) -> None:
        skills, calls = self._skills, Exchange.pair(events(response.output))
        run = await skills._run(context)
        run.on_chat_completions = response.response_id is None
        run.session.gate = run.has_history or run.on_chat_completions
        run.session.observe([*run.view, *calls])
        run.faulty.clear()
        for call in calls:
            skills._runs[id(context.usage), call.id] = run
            if skills._needs_approval and call.tool == skills._names.run and not context.tool_input:
                # A paused run is saved with this field. Nothing else of it reaches a tool again.
                context.tool_input = {_PAUSED: run.session.state}
        await self._own.on_llm_end(context, agent, response)

    async def _remind(self, session: Session, items: list[Item], start: int) -> None:
        roles = {at: field(items[at], "role") for at in range(start, len(items))}
        first = next((at for at in roles if roles[at] not in ("system", "developer")), len(items))
        users = [at for at in roles if roles[at] == "user"] if self._skills._commands else []
        said = {at: text_of(field(items[at], "content")) for at in users}
        for at, text in reversed(await session.areminders(first, said)):
            items.insert(at, {"role": "user", "content": text})


def _output(file: Attachment) -> ToolOutputImage | ToolOutputFileContent:
    if file.is_image:
        return ToolOutputImage(image_url=file.data_url)
    return ToolOutputFileContent(file_data=file.data_url, filename=file.name)


def _with_files_moved(items: list[Item], run: _Run) -> list[Item]:
    """On Chat Completions the SDK drops a result's files, so a user message repeats them."""
    reads = {call.id for call in run.view if call.tool == run.session.tool_names.read}
    moved: list[Item] = []
    files: list[Item] = []
    for item in items:
        if field(item, "type") == "function_call_output":
            if item["call_id"] in reads and isinstance(item["output"], list):
                files += item["output"]
        elif files:
            moved.append({"role": "user", "content": files})
            files = []
        moved.append(item)
    return [*moved, {"role": "user", "content": files}] if files else moved
