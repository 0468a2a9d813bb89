"""Files as text that a model can read, a page at a time."""

import io
import re
import zipfile
from collections.abc import Sequence
from html import unescape
from html.parser import HTMLParser
from pathlib import Path

from .._errors import Failure, needs_extra

LARGEST_BYTES = 20_000_000
_PAGE_CHARACTERS = 30_000
_LISTED = 300


def read_document(path: Path) -> str:
    try:
        if not path.is_file():  # a pipe or a device would never end
            raise Failure("There is no such file.")
        with path.open("rb") as file:
            return text_of(file.read(LARGEST_BYTES + 1))
    except OSError as error:
        raise Failure(f"It cannot be read: {error.strerror}.") from None


def text_of(data: bytes) -> str:
    """The text of a PDF, a Word document or a text file."""
    if len(data) > LARGEST_BYTES:
        raise Failure("It is over the limit of 20 MB.")
    if data.startswith(b"%PDF-"):
        return _pdf_text(data)
    if data.startswith(b"PK\3\4"):
        return _word_text(data)
    if b"\0" in data:
        raise Failure("It is not UTF-8 text, a PDF or a Word document.")
    return data.decode("utf-8-sig", "replace")


def page(text: str, offset: int = 0) -> str:
    start = max(offset, 0)
    if (end := start + _PAGE_CHARACTERS) < len(text):
        return f"{text[start:end]}\n\n[Cut. Of {len(text):,} characters: go on with offset={end}.]"
    return text[start:] or "(There is no text here.)"


def listing(names: Sequence[str]) -> str:
    more = [f"[And {len(names) - _LISTED:,} more.]"] if len(names) > _LISTED else []
    return "\n".join([*names[:_LISTED], *more]) or "(There are no files here.)"


def html_text(html: str) -> str:
    parser = _VisibleText()
    parser.feed(html)
    parser.close()
    return re.sub(r"\n\s*\n", "\n\n", "".join(parser.pieces)).strip()


def _pdf_text(data: bytes) -> str:
    with needs_extra("agent"):
        from pypdf import PdfReader

    try:
        text = "\n\n".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)
    except Exception as error:  # a damaged PDF can make pypdf raise nearly anything
        raise Failure(f"The PDF cannot be read: {error}.") from None
    if not text.strip():
        raise Failure("The PDF has no text. If it is a scan, run OCR on it first.")
    return text.encode(errors="replace").decode()


def _word_text(data: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(data)).open("word/document.xml") as member:
            xml = text_of(member.read(LARGEST_BYTES + 1))
    except KeyError, zipfile.BadZipFile:
        raise Failure("It is an archive, and not a Word document.") from None
    pieces = re.findall(r"<w:t(?: [^<>]*)?>([^<]*)|(</w:p>|<w:br/>)|<w:tab/>", xml)
    return unescape("".join(text or ("\n" if line_end else "\t") for text, line_end in pieces))


class _VisibleText(HTMLParser):
    _UNSEEN = ("script", "style", "svg", "template")
    _BLOCKS = re.compile(r"p|br|div|li|tr|pre|h\d|d[dt]|section|title")

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._unseen = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen += tag in self._UNSEEN
        self.pieces.append("\n" if self._BLOCKS.fullmatch(tag) else "\t" * (tag in ("td", "th")))

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(0, self._unseen - (tag in self._UNSEEN))

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.pieces.append(data)
