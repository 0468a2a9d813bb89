"""The shapes of Chat Completions."""

from collections.abc import Iterator, Sequence

from skillcore import Exchange, Session, ToolResult

from ._client import ClientSkills, Item, field, text_of


class ChatSkills(ClientSkills):
    """Skills for `client.chat.completions`. Messages may be SDK objects or plain dicts."""

    def _exchanges(self, items: Sequence[object]) -> list[Exchange]:
        return Exchange.pair(event for message in items for event in _events(message))

    def _tool(self, function: Item) -> Item:
        return {"type": "function", "function": function}

    def _call(self, call_id: str, function: Item) -> Item:
        return {"role": "assistant", "tool_calls": [{"id": call_id, **self._tool(function)}]}

    def _answers(self, answers: Sequence[tuple[Exchange, ToolResult]], last: bool) -> list[Item]:
        # A tool message holds only text, and no user message may come before the last of them.
        if not last:
            answers = [(call, Session.unattached(result)) for call, result in answers]
        messages = [
            {"role": "tool", "tool_call_id": call.id, "content": result.text}
            for call, result in answers
        ]
        files = [part for _, result in answers for part in _files(result)]
        return [*messages, {"role": "user", "content": files}] if files else messages


def _events(message: object) -> Iterator[Exchange | tuple[str, str, bool]]:
    role = field(message, "role")
    if role == "tool":
        yield field(message, "tool_call_id"), text_of(field(message, "content")), False
    elif role == "assistant":
        for call in field(message, "tool_calls") or ():
            function = field(call, "function")  # a custom tool's call has none
            name, arguments = field(function, "name") or "", field(function, "arguments") or "{}"
            yield Exchange(name, arguments, id=field(call, "id"))


def _files(result: ToolResult) -> Iterator[Item]:
    for file in result.attachments:
        yield {"type": "text", "text": result.text}
        if file.is_image:
            yield {"type": "image_url", "image_url": {"url": file.data_url}}
        else:
            yield {"type": "file", "file": {"filename": file.name, "file_data": file.data_url}}
