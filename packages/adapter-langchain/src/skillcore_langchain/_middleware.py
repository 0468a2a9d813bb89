"""Skills as middleware for `create_agent`.

A run's session lives in a channel that is never saved, so the run keeps its registry and a
checkpoint holds only the session's small state. Everything else is added to each request afresh.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from itertools import count
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    PrivateStateAttr,
    ToolCallRequest,
)
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.tracers.context import register_configure_hook
from langgraph.channels import UntrackedValue
from langgraph.config import get_config
from langgraph.types import Command
from pydantic import ValidationError

from skillcore import Session, Skills, Tool, Toolkit

from ._messages import exchanges, move_attachments
from ._tools import make_tool

_STATE, _SESSION = "skillcore", "skillcore_session"
_RETRIES = 5
_NOT_AN_OBJECT = (
    "Your last reply was dropped, as a tool call's arguments were not a JSON object. Try again."
)


class _Handle(str):
    """Carries a run's session. Streams show every channel, and to a serialiser this is text."""

    session: Session

    def __reduce__(self) -> tuple[type[str], tuple[()]]:
        return str, ()


def _handle(session: Session) -> _Handle:
    handle = _Handle()
    handle.session = session
    return handle


class SkillsState(AgentState[Any]):
    skillcore: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]
    skillcore_session: NotRequired[Annotated[str, PrivateStateAttr, UntrackedValue]]


class SkillsMiddleware(AgentMiddleware[SkillsState, Any]):
    """Gives an agent a catalog of skills and their tools, and keeps loaded skills in view.

    Args:
        skills: A Toolkit, what a Toolkit takes, or a function from the `Runtime` to either.
        commands: Whether a person's `/name arguments` activates that skill.
    """

    state_schema = SkillsState

    def __init__(self, skills: Skills, *, commands: bool = False) -> None:
        self._toolkit_for = Toolkit.resolver(skills)
        self._commands = commands
        self._tools: dict[str, BaseTool] = {}
        # A refresh may add a tool, so all are registered, and each request shows those on offer.
        known = () if callable(skills) else self._toolkit_for(None).all_tools
        self.tools = [self._tool(tool) for tool in known]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        session = self._session(request.state, request.runtime)
        reminders = session.reminders(*self._observe(session, request))
        asked = self._request(session, request, reminders)
        with _watching() as sent:
            for retries in count():
                try:
                    response = handler(asked)
                    break
                except ValidationError as error:
                    asked = _asked_again(asked, error, retries)
        for message, call in _malformed_calls(session, response):
            _refuse(response, message, call, session.call(call["name"], "").text)
        return _finish(session, request, sent.messages, response)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        session = await self._asession(request.state, request.runtime)
        reminders = await session.areminders(*self._observe(session, request))
        asked = self._request(session, request, reminders)
        with _watching() as sent:
            for retries in count():
                try:
                    response = await handler(asked)
                    break
                except ValidationError as error:
                    asked = _asked_again(asked, error, retries)
        for message, call in _malformed_calls(session, response):
            _refuse(response, message, call, (await session.acall(call["name"], "")).text)
        return _finish(session, request, sent.messages, response)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]
    ) -> Any:
        if request.tool is None or self._is_ours(request.tool):
            session = self._session(request.state, request.runtime)
            request = self._tool_request(session, request)
        return handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        if request.tool is None or self._is_ours(request.tool):
            session = await self._asession(request.state, request.runtime)
            request = self._tool_request(session, request)
        return await handler(request)

    def _session(self, state: Any, runtime: Any) -> Session:
        if isinstance(running := state.get(_SESSION), _Handle):
            return running.session
        messages = state["messages"]
        noted = (message.response_metadata.get(_STATE) for message in reversed(messages))
        saved = state.get(_STATE) or next(filter(None, noted), None)
        toolkit = self._toolkit_for(runtime)
        session = toolkit.session(saved, history=exchanges(messages), context=runtime)
        # After a pause nothing says what the model was sent, only which calls it made.
        session.observe(exchanges([m for m in messages if isinstance(m, AIMessage)][-1:]))
        return session

    async def _asession(self, state: Any, runtime: Any) -> Session:
        if isinstance(running := state.get(_SESSION), _Handle):
            return running.session
        # It may load a tenant's skills.
        return await asyncio.to_thread(self._session, state, runtime)

    def _tool(self, tool: Tool) -> BaseTool:
        made = self._tools.get(tool.name) or make_tool(
            tool, lambda run: run.state[_SESSION].session
        )
        return self._tools.setdefault(tool.name, made)

    def _is_ours(self, tool: object) -> bool:
        return isinstance(tool, BaseTool) and self._tools.get(tool.name) is tool

    def _tool_request(self, session: Session, request: ToolCallRequest) -> ToolCallRequest:
        offered = (self._tool(t) for t in session.tools if t.name == request.tool_call["name"])
        runtime = replace(request.runtime, state={**request.state, _SESSION: _handle(session)})
        return replace(request, tool=request.tool or next(offered, None), runtime=runtime)

    def _observe(self, session: Session, request: ModelRequest[Any]) -> tuple[int, dict[int, str]]:
        """Show the session a request, and find the places that it needs for its reminders."""
        messages = request.messages
        compacted = _last_compaction(messages)
        session.observe(exchanges(messages[max(compacted, 0) :]))
        places = range(compacted + 1, len(messages))
        free = (at for at in places if messages[at].type not in ("system", "tool"))
        people = [at for at in places if messages[at].type == "human"] if self._commands else []
        return next(free, len(messages)), {at: messages[at].text for at in people}

    def _request(
        self, session: Session, request: ModelRequest[Any], reminders: list[tuple[int, str]]
    ) -> ModelRequest[Any]:
        messages = list(request.messages)
        for at, text in reversed(reminders):
            messages.insert(at, HumanMessage(text))
        shown = {tool.name for tool in request.tools if isinstance(tool, BaseTool)}
        withheld = {tool.name for tool in self.tools} - shown  # by middleware outside ours
        offered = [self._tool(tool) for tool in session.tools if tool.name not in withheld]
        own = [tool for tool in request.tools if not self._is_ours(tool)]
        session.refuse_clashes(tool.name for tool in own if isinstance(tool, BaseTool))
        return request.override(
            system_message=_with_catalog(request.system_message, session.catalog),
            messages=move_attachments(messages, session.tool_names.read),
            tools=[*own, *offered],
        )


class _Sent(BaseCallbackHandler):
    """Catches the messages that the model is sent. Middleware inside ours may have cut them."""

    run_inline = True
    messages: Sequence[BaseMessage] = ()

    def on_chat_model_start(self, serialized: Any, messages: list[Any], **kwargs: Any) -> None:
        self.messages = messages[0]


_sent: ContextVar[_Sent | None] = ContextVar("skillcore_sent", default=None)
register_configure_hook(_sent, inheritable=False)


@contextmanager
def _watching() -> Iterator[_Sent]:
    token = _sent.set(sent := _Sent())
    try:
        yield sent
    finally:
        _sent.reset(token)


def _last_compaction(messages: Sequence[BaseMessage]) -> int:
    """The index of the message in which the provider summed up all before it, or -1."""
    for at in reversed(range(len(messages))):
        if isinstance(blocks := messages[at].content, list) and any(
            isinstance(block, dict) and block.get("type") == "compaction" for block in blocks
        ):
            return at
    return -1


def _with_catalog(system: SystemMessage | None, catalog: str) -> SystemMessage | None:
    if not catalog:
        return system
    if system is None:
        return SystemMessage(catalog)
    if isinstance(system.content, str):
        return system.model_copy(update={"content": f"{system.content}\n\n{catalog}"})
    block = {"type": "text", "text": catalog}
    return system.model_copy(update={"content": [*system.content, block]})


def _asked_again(
    request: ModelRequest[Any], error: ValidationError, retries: int
) -> ModelRequest[Any]:
    """LangChain loses a whole reply if a call's arguments are JSON but no object. Else raise."""
    places = {(error.title, *fault["loc"][::2]) for fault in error.errors()}
    if places != {("AIMessage", "tool_calls", "args")} or retries == _RETRIES:
        raise error
    return request.override(messages=[*request.messages, HumanMessage(_NOT_AN_OBJECT)])


def _malformed_calls(session: Session, response: ModelResponse[Any]) -> list[tuple[AIMessage, Any]]:
    return [
        (message, call)
        for message in response.result
        if isinstance(message, AIMessage)
        for call in message.invalid_tool_calls
        if call["id"] and call["name"] in session.tool_names
    ]


def _refuse(response: ModelResponse[Any], message: AIMessage, call: Any, error: str) -> None:
    """Make a malformed call a call with an error result. The agent would end its run on it."""
    name, call_id = call["name"], call["id"]
    message.invalid_tool_calls.remove(call)
    message.tool_calls.append({"type": "tool_call", "name": name, "args": {}, "id": call_id})
    response.result.append(ToolMessage(error, name=name, tool_call_id=call_id, status="error"))


def _keeps_its_state() -> bool:
    """Whether the agent has a checkpointer. As a subgraph it starts afresh despite its parent's."""
    settings = get_config()["configurable"]
    # LangGraph has no public word for it. Should this key go, the messages carry the state.
    return bool(settings.get("__pregel_checkpointer")) and "|" not in settings["checkpoint_ns"]


def _finish(
    session: Session,
    request: ModelRequest[Any],
    sent: Sequence[BaseMessage],
    response: ModelResponse[Any],
) -> ExtendedModelResponse[Any]:
    session.observe(exchanges([*sent[max(_last_compaction(sent), 0) :], *response.result]))
    if session.loaded and not _keeps_its_state():
        # Only the messages come back, so they carry the state.
        for message in response.result[:1]:
            message.response_metadata = {**message.response_metadata, _STATE: session.state}
    update: dict[str, Any] = {}
    if request.state.get(_STATE) != session.state:
        update[_STATE] = session.state
    if not isinstance(request.state.get(_SESSION), _Handle):
        update[_SESSION] = _handle(session)
    return ExtendedModelResponse(response, Command(update=update) if update else None)
