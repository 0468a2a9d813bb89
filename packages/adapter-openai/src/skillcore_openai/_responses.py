"""The shapes of the Responses API, which the Agents SDK uses too."""

from collections.abc import Iterable, Iterator, Sequence

from skillcore import Attachment, Exchange, ToolResult

from ._client import ClientSkills, Item, field, text_of


class ResponsesSkills(ClientSkills):
    """Skills for `client.responses`. Items may be SDK objects or plain dicts."""

    def _view_start(self, items: Sequence[object]) -> int:
        return view_start(items)

    def _exchanges(self, items: Sequence[object]) -> list[Exchange]:
        return Exchange.pair(events(items))

    def _tool(self, function: Item) -> Item:
        return {"type": "function", **function}

    def _call(self, call_id: str, function: Item) -> Item:
        return {"type": "function_call", "call_id": call_id, **function}

    def _answers(self, answers: Sequence[tuple[Exchange, ToolResult]], last: bool) -> list[Item]:
        return [
            {"type": "function_call_output", "call_id": call.id, "output": _output(result)}
            for call, result in answers
        ]


def view_start(items: Sequence[object]) -> int:
    """A compaction item stands for everything before it."""
    ends = (at + 1 for at, item in enumerate(items) if field(item, "type") == "compaction")
    return max(ends, default=0)


def events(items: Iterable[object]) -> Iterator[Exchange | tuple[str, str, bool]]:
    for item in items:
        kind = field(item, "type")
        if kind == "function_call":
            name = "" if field(item, "namespace") else field(item, "name")  # ours have none
            yield Exchange(name, field(item, "arguments") or "{}", id=field(item, "call_id"))
        elif kind == "function_call_output":
            yield field(item, "call_id"), text_of(field(item, "output")), False


def _output(result: ToolResult) -> str | list[Item]:
    if not result.attachments:
        return result.text
    return [{"type": "input_text", "text": result.text}, *map(_part, result.attachments)]


def _part(file: Attachment) -> Item:
    if file.is_image:
        return {"type": "input_image", "image_url": file.data_url, "detail": "auto"}
    return {"type": "input_file", "filename": file.name, "file_data": file.data_url}
