"""Keeping a session in step with one run's messages."""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    RetryPromptPart,
    TextContent,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
    post_compaction_window,
)
from pydantic_ai.models import Model, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel

from skillcore import Exchange, Toolkit


class Run:
    def __init__(self, toolkit: Toolkit, ctx: RunContext[Any], commands: bool) -> None:
        self._commands = commands
        self._key = f"skillcore.{toolkit.tool_names.load}"  # an agent may have two capabilities
        saved = ((message.metadata or {}).get(self._key) for message in reversed(ctx.messages))
        state = next(filter(None, saved), None)
        self.session = toolkit.session(state, history=_exchanges(ctx.messages), context=ctx)
        # The calls in the latest request. They matter only once a skill is loaded.
        self._view: list[Exchange] = []

    def save(self, message: ModelMessage) -> None:
        """Note the state on a message, out of the model's sight, so that it outlives the loads."""
        if self.session.loaded:
            message.metadata = {**(message.metadata or {}), self._key: self.session.state}

    def observe_batch(self, messages: Sequence[ModelMessage]) -> None:
        """Show the session what the model saw, and the calls that it made in reply."""
        replies = (message for message in reversed(messages) if isinstance(message, ModelResponse))
        self.session.observe([*self._view, *_exchanges(islice(replies, 1))])

    async def remind(self, messages: list[ModelMessage]) -> list[ModelMessage]:
        """A request's messages, with the instructions of each loaded skill that they lack."""
        window = post_compaction_window(messages)
        self._view = _exchanges(window)
        self.session.observe(self._view)
        requests = {
            at: message
            for at, message in enumerate(messages)
            if at >= len(messages) - len(window) and isinstance(message, ModelRequest)
        }
        if not requests:
            return messages
        prompts = {
            (at, index): _text(part.content)
            for at, request in requests.items()
            for index, part in enumerate(request.parts)
            if isinstance(part, UserPromptPart)
        }
        first = min(requests)
        start = min([(first, len(requests[first].parts)), *prompts])
        reminders = await self.session.areminders(start, prompts if self._commands else {})
        for (at, index), text in reversed(reminders):
            parts = list(requests[at].parts)
            parts.insert(index, UserPromptPart(text))
            requests[at] = replace(requests[at], parts=parts)
        return [requests.get(at, message) for at, message in enumerate(messages)]


class RemindingModel(WrapperModel):
    """Only the model sees a request after every history processor, hook and compaction."""

    def __init__(self, wrapped: Model, run: Run) -> None:
        super().__init__(wrapped)
        self._run = run

    async def request(self, messages: list[ModelMessage], *args: Any, **kw: Any) -> ModelResponse:
        return await self.wrapped.request(await self._run.remind(messages), *args, **kw)

    @asynccontextmanager
    async def request_stream(
        self, messages: list[ModelMessage], *args: Any, **kw: Any
    ) -> AsyncIterator[StreamedResponse]:
        messages = await self._run.remind(messages)
        async with self.wrapped.request_stream(messages, *args, **kw) as stream:
            yield stream


def _exchanges(messages: Iterable[ModelMessage]) -> list[Exchange]:
    def events() -> Iterator[Exchange | tuple[str, str, bool]]:
        for part in (part for message in messages for part in message.parts):
            if isinstance(part, ToolCallPart):
                yield Exchange(part.tool_name, part.args or {}, id=part.tool_call_id)
            elif isinstance(part, ToolReturnPart):
                text = part.content if isinstance(part.content, str) else ""
                yield part.tool_call_id, text, part.outcome != "success"
            elif isinstance(part, RetryPromptPart):
                yield part.tool_call_id, "", True

    return Exchange.pair(events())


def _text(content: str | Sequence[object]) -> str:
    if isinstance(content, str):
        return content
    texts = (item.content if isinstance(item, TextContent) else item for item in content)
    return "".join(text for text in texts if isinstance(text, str))
