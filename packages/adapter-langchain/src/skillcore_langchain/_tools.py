"""The tools, on langchain-core alone."""

from collections.abc import Callable
from typing import Annotated, Any

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, ToolException
lazy from langgraph.types import Command

from skillcore import Session, SkillError, Skills, Tool, Toolkit, ToolResult

from ._messages import content, exchanges, move_attachments

# LangGraph's ToolNode fills in a parameter named `runtime`. Nothing else does.
ToolRuntime = Annotated[Any, InjectedToolArg]


def skill_tools(skills: Skills) -> list[BaseTool]:
    """Tools for `bind_tools`, a `ToolNode` or `create_agent`. The catalog rides on the first.

    They cannot tell what the model still sees, so every load sends the instructions, and no file
    or script is refused for want of one.
    """
    if callable(skills):
        raise SkillError(
            "A tool's description cannot follow the run context. Give this function to "
            "SkillsMiddleware, or call skill_tools with each tenant's skills."
        )
    toolkit = Toolkit.of(skills)
    offer = toolkit.frozen()

    def session(runtime: Any) -> Session:
        config = ensure_config()
        key = config["configurable"].get("thread_id")
        if key is None and (step := getattr(runtime, "execution_info", None)):
            key = step.checkpoint_id  # the calls of one batch share it; later ones read the history
        runs = [call for call in exchanges(_messages(runtime)) if call.tool == offer.tool_names.run]
        key = None if key is None else str(key)
        return toolkit.session(history=runs, context=runtime or config, key=key, gate=False)

    def described(tool: Tool) -> Tool:
        catalog = f"\n\n{offer.catalog}" if tool.name == offer.tool_names.load else ""
        return tool._replace(description=tool.description + catalog)

    return [make_tool(described(tool), session, _output_in_graph) for tool in offer.tools]


def _output(result: ToolResult, runtime: Any = None) -> Any:
    if result.is_error:
        raise ToolException(result.text)
    return content(result)


def make_tool(
    tool: Tool,
    session: Callable[[Any], Session],
    output: Callable[[ToolResult, Any], Any] = _output,
) -> BaseTool:
    def call(*, runtime: ToolRuntime = None, **arguments: Any) -> Any:
        runtime = _injected(runtime)
        return output(session(runtime).call(tool.name, arguments), runtime)

    async def acall(*, runtime: ToolRuntime = None, **arguments: Any) -> Any:
        runtime = _injected(runtime)
        return output(await session(runtime).acall(tool.name, arguments), runtime)

    return _SkillTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.parameters,
        func=call,
        coroutine=acall,
        handle_tool_error=True,
    )


class _SkillTool(StructuredTool):
    """Passes on every argument. StructuredTool would crash on `self`, and swallow `config`."""

    func: Callable[..., Any]
    coroutine: Callable[..., Any]

    def _run(self, /, **arguments: Any) -> Any:  # type: ignore[override]
        return self.func(**arguments)

    async def _arun(self, /, **arguments: Any) -> Any:  # type: ignore[override]
        return await self.coroutine(**arguments)


def _injected(runtime: object) -> Any:
    """Outside a graph, a model could send an argument named `runtime` to pose as the context."""
    return runtime if hasattr(runtime, "tool_call_id") else None


def _messages(runtime: Any) -> list[Any]:
    state = getattr(runtime, "state", None)
    return state.get("messages", []) if isinstance(state, dict) else []


def _output_in_graph(result: ToolResult, runtime: Any) -> Any:
    """On Chat Completions a file needs a user message, and that must end the batch."""
    batch = next((m for m in reversed(_messages(runtime)) if isinstance(m, AIMessage)), None)
    on_chat_completions = batch and batch.response_metadata.get("finish_reason") == "tool_calls"
    if not (result.attachments and batch and on_chat_completions):
        return _output(result)
    last = batch.tool_calls[-1]
    if last["id"] != runtime.tool_call_id:
        return _output(Session.unattached(result))

    message = ToolMessage(content(result), tool_call_id=last["id"], name=last["name"])
    return Command(update={"messages": move_attachments([message], last["name"])})
