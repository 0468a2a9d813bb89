"""What a tool call gives back."""

import base64

import attrs

from . import wording


@attrs.frozen
class Attachment:
    """An image or a PDF, for an adapter to send in the form that its API takes."""

    name: str
    media_type: str
    data: bytes = attrs.field(repr=False)

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@attrs.frozen
class ToolResult:
    text: str
    is_error: bool = False
    attachments: tuple[Attachment, ...] = ()


class RefusedError(Exception):
    """A call that cannot be served. Its message goes to the model, as an error result."""


def error_result(message: str) -> ToolResult:
    # A path or a program's message may hold lone surrogates, which no API accepts.
    return ToolResult(wording.ERROR + message.encode(errors="replace").decode(), is_error=True)
