"""Translating between LangChain's messages and the core's values."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from skillcore import Attachment, Exchange, ToolResult

Content = str | list[str | dict[str, Any]]


def exchanges(messages: Iterable[object]) -> list[Exchange]:
    def events() -> Iterator[Exchange | tuple[str, str, bool]]:
        for message in messages:
            if isinstance(message, AIMessage):
                for call in message.tool_calls:
                    yield Exchange(call["name"], call["args"], id=call["id"] or "")
            elif isinstance(message, ToolMessage):
                text = message.content if isinstance(message.content, str) else message.text
                yield message.tool_call_id, text, message.status == "error"

    return Exchange.pair(events())


def content(result: ToolResult) -> Content:
    if not result.attachments:
        return result.text
    return [{"type": "text", "text": result.text}, *map(_block, result.attachments)]


def _block(file: Attachment) -> dict[str, Any]:
    block = {"base64": file.base64, "mime_type": file.media_type}
    if file.is_image:
        return {"type": "image", **block}
    return {"type": "file", **block, "filename": file.name}


def move_attachments[M: BaseMessage](
    messages: Sequence[M], tool: str = "read_skill_resource"
) -> list[M | HumanMessage]:
    """The messages, with the tool's images and PDFs in a user message after each batch of results.

    Every API accepts them there. Chat Completions accepts them nowhere else.
    """
    moved: list[M | HumanMessage] = []
    blocks: list[str | dict[str, Any]] = []
    for message in messages:
        if isinstance(message, ToolMessage):
            if message.name == tool and _has_file(message.content):
                blocks += message.content
                message = message.model_copy(update={"content": str(message.text)})
        elif blocks:
            moved.append(HumanMessage(blocks))
            blocks = []
        moved.append(message)
    return [*moved, HumanMessage(blocks)] if blocks else moved


def _has_file(content: Content) -> bool:
    return isinstance(content, list) and any(isinstance(b, dict) and "base64" in b for b in content)
