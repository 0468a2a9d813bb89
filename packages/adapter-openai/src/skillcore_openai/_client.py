"""What Chat Completions and Responses share: a history goes in, and items to add come out."""

import asyncio
import copy
import json
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, Self

from skillcore import Exchange, ScriptRequest, Session, SkillError, Skills, Toolkit, ToolResult

# A plain dict. It is not typed as one, so that it fits wherever the SDK wants one of its own.
Item = Any


def field(item: object, name: str) -> Any:
    """A field of a plain dict or of an SDK object, or None."""
    return item.get(name) if isinstance(item, dict) else getattr(item, name, None)


def text_of(content: str | Iterable[object] | None) -> str:
    if isinstance(content, str):
        return content
    return "".join(field(part, "text") or "" for part in content or ())


class ClientSkills(ABC):
    """It holds nothing about any conversation, so one serves them all."""

    def __init__(self, skills: Skills) -> None:
        self._toolkit_for = Toolkit.resolver(skills)
        self._session: Session | None = None

    def conversation(self, state: Mapping[str, Any] | None = None, *, context: Any = None) -> Self:
        """A copy for one conversation, which keeps today's skills and remembers what is loaded.

        Args:
            state: An earlier conversation's `state`.
            context: Goes to the function that picks the skills, to Python-defined skills, and to
                `workdir` and `env`.
        """
        bound = copy.copy(self)
        bound._session = self._toolkit_for(context).session(state, context=context)
        return bound

    @property
    def state(self) -> dict[str, Any]:
        """A small JSON value from which `conversation` resumes this one, in any process."""
        if self._session is None:
            raise SkillError("Only a conversation has state. Start one with `.conversation()`.")
        return self._session.state

    @property
    def instructions(self) -> str:
        """The catalog, for the system prompt."""
        return (self._session or self._toolkit_for(None)).catalog

    @property
    def tools(self) -> list[Item]:
        """The function tools, with strict schemas."""
        tools = (self._session or self._toolkit_for(None)).tools
        return [self._tool({**tool._asdict(), "strict": True}) for tool in tools]

    def answer(
        self, history: Iterable[object], *, approved: Container[str] | None = None
    ) -> list[Item]:
        """Items that answer our unanswered calls. Other tools' calls are left alone.

        Args:
            history: The conversation, or only the model's latest output.
            approved: If given, a script runs only when its call's id is in it.
        """
        session, ours, others = self._open(history)
        results = [
            session.decline(call.arguments)
            if _is_declined(session, call, approved)
            else session.call(call.tool, call.arguments)
            for call in ours
        ]
        return self._answers(list(zip(ours, results, strict=True)), last=not others)

    async def aanswer(
        self, history: Iterable[object], *, approved: Container[str] | None = None
    ) -> list[Item]:
        """`answer`, with the calls served at once and without blocking the event loop."""
        session, ours, others = self._open(history)
        results = await asyncio.gather(
            *(
                asyncio.to_thread(session.decline, call.arguments)
                if _is_declined(session, call, approved)
                else session.acall(call.tool, call.arguments)
                for call in ours
            )
        )
        return self._answers(list(zip(ours, results, strict=True)), last=not others)

    def script_requests(self, history: Iterable[object]) -> dict[str, ScriptRequest]:
        """The scripts that `answer` would run, by their calls' ids, for a person to approve."""
        session, ours, _ = self._open(history)
        return {
            call.id: request
            for call in ours
            if call.tool == session.tool_names.run
            and (request := session.script_request(call.arguments))
        }

    def command(self, message: str) -> list[Item]:
        """Items to add after a person's message, which load a skill if it is `/name arguments`."""
        return self._items(self._open(())[0].run_command(message))

    async def acommand(self, message: str) -> list[Item]:
        return self._items(await self._open(())[0].arun_command(message))

    def restate(self, history: Iterable[object], *, before: Iterable[object] = ()) -> list[Item]:
        """Items to add to a shortened history, which put back the skills that it lost.

        Args:
            history: The history after trimming, summarising or compaction.
            before: The history as it was. A `conversation` remembers without it.
        """
        return self._items(self._open(history, before)[0].restate())

    async def arestate(
        self, history: Iterable[object], *, before: Iterable[object] = ()
    ) -> list[Item]:
        return self._items(await self._open(history, before)[0].arestate())

    def _open(
        self, history: Iterable[object], before: Iterable[object] = ()
    ) -> tuple[Session, list[Exchange], list[Exchange]]:
        """The session that a history shows, our unanswered calls, and those of other tools."""
        items = list(history)
        # With no word from a person, this is only the latest output of a longer conversation.
        whole = any(field(item, "role") == "user" for item in items)
        session = self._session or self._toolkit_for(None).session(gate=whole)
        exchanges = self._exchanges(items)
        session.observe([*self._exchanges(list(before)), *exchanges] if before else exchanges)
        if (start := self._view_start(items)) or before:
            session.observe(self._exchanges(items[start:]))
        unanswered = [call for call in exchanges if call.result is None]
        claimed = _claimed_names(session)
        ours = [call for call in unanswered if call.tool in claimed]
        return session, ours, [call for call in unanswered if call.tool not in claimed]

    def _items(self, exchanges: Iterable[Exchange]) -> list[Item]:
        items = []
        for call in exchanges:
            given = call.arguments
            arguments = given if isinstance(given, str) else json.dumps(given)
            items.append(self._call(call.id, {"name": call.tool, "arguments": arguments}))
            items += self._answers([(call, ToolResult(call.result or ""))], last=True)
        return items

    def _view_start(self, items: Sequence[object]) -> int:
        """The first item that the model still sees."""
        return 0

    @abstractmethod
    def _exchanges(self, items: Sequence[object]) -> list[Exchange]: ...

    @abstractmethod
    def _tool(self, function: Item) -> Item: ...

    @abstractmethod
    def _call(self, call_id: str, function: Item) -> Item: ...

    @abstractmethod
    def _answers(self, answers: Sequence[tuple[Exchange, ToolResult]], last: bool) -> list[Item]:
        """`last` is whether no other tool's answer is still to come."""


def _claimed_names(session: Session) -> set[str]:
    """A model may call a tool that is not offered. Only search's name is likely to be another's."""
    names, offered = session.tool_names, {tool.name for tool in session.tools}
    return offered | {names.load, names.read, names.run} if offered else offered


def _is_declined(session: Session, call: Exchange, approved: Container[str] | None) -> bool:
    return approved is not None and call.tool == session.tool_names.run and call.id not in approved
