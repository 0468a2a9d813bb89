"""Showing a bundled file: text by the page, images and PDFs whole, anything else by its path."""

import codecs
import posixpath
import re
from collections.abc import Callable
lazy import mimetypes

from .._skill.bundle import LFS_POINTER
from .._skill.model import Part
from . import wording
from .results import Attachment, RefusedError, ToolResult
from .tools import ToolNames

PAGE_BYTES = 32_000

# Known by their first bytes, since an API fails the whole request over a mislabelled file.
_ATTACHABLE = re.compile(
    rb"(?P<png>\x89PNG\r\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)"
    rb"|(?P<pdf>%PDF-)",
    re.DOTALL,
)
_IMAGE_BYTES = 3_750_000  # 5 MB in base64, the lowest of the providers' limits
_PDF_BYTES = 10_000_000


def show_file(
    name: str,
    read: Callable[[int, int], Part],
    folder: Callable[[], str] | None,
    offset: int,
    tools: ToolNames,
) -> ToolResult:
    data, size = read(offset, PAGE_BYTES)
    if offset and offset >= size:
        raise RefusedError(wording.past_the_end(size))
    if not offset and LFS_POINTER.match(data):
        raise RefusedError(wording.IN_GIT_LFS)
    if signature := _ATTACHABLE.match(read(0, 12).data if offset else data):
        is_pdf = signature.lastgroup == "pdf"
        media_type = "application/pdf" if is_pdf else f"image/{signature.lastgroup}"
        if size <= (limit := _PDF_BYTES if is_pdf else _IMAGE_BYTES):
            attachment = Attachment(posixpath.basename(name), media_type, read(0, limit).data)
            return ToolResult(wording.attached(name, media_type, size), attachments=(attachment,))
    elif (page := _page(data, offset, size)) is not None:
        text, end = page
        if end < size:
            return ToolResult(wording.page(text, end, size, tools))
        return ToolResult(text or wording.EMPTY_FILE)

    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return ToolResult(wording.not_text(media_type, size, f"{folder()}/{name}" if folder else None))


def _page(data: bytes, offset: int, size: int) -> tuple[str, int] | None:
    """The text of a page and the offset of the next one, or None if this is not text."""
    end = offset + len(data)
    if end < size and (line_end := data.rfind(b"\n", -1000)) > 0:
        data, end = data[: line_end + 1], offset + line_end + 1
    if offset:
        data = data.lstrip(bytes(range(0x80, 0xC0)))  # the rest of a character that began earlier
    try:
        text, used = codecs.utf_8_decode(data, "strict", end >= size)
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else (text.removeprefix("\ufeff"), end - len(data) + used)
