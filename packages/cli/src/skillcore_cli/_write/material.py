"""The closed set of documents that `learn` may read. The model can only pick from it."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from skillcore import GitSource

from .._agent.documents import LARGEST_BYTES, listing, page, read_document, text_of
from .._errors import Failure, UsageError
from .._terminal import count, progress, safe, say, short_path, warn
from .private import is_private, is_secret_file, masked, open_files
from .request import named_paths, named_urls
from .web import fetch_text, public_form

_MOST_FILES = 50_000
_OPENING_CHARACTERS = 100_000
_REPOSITORY = re.compile(
    r"(?P<url>https://(?:github|gitlab)\.com/[\w.-]+/[\w.-]+|.*\.git)"
    r"(?:/tree/(?P<ref>[^/]+)(?P<path>/.+)?)?/?"
)

_File = tuple[str, Callable[[], str]]  # its name, and how to get its text


class Material:
    def __init__(self, request: str) -> None:
        self.sources: dict[str, None] = {}  # what the model has been given, in order
        self._readers: dict[str, Callable[[], str]] = {}
        self._texts: dict[str, str] = {}
        self._first: list[str] = []
        paths, urls = named_paths(request), named_urls(request)
        if not (paths or urls):
            raise UsageError(
                "The request names nothing that exists. Name a path such as ./docs, a URL, "
                "or `this repo`."
            )
        for path in paths:
            self._add_path(path)
        for url in urls:
            self._add_url(url)
        if not self._readers:
            raise Failure("All that the request names is empty, ignored or secret.")

    def opening(self) -> str:
        """The list of files, and as much of what was named outright as is worth sending at once."""
        text = f"The files that you can read:\n{self.list_files()}"
        for name in self._first:
            if len(text) < _OPENING_CHARACTERS:
                text += f"\n\n<source name={name!r}>\n{self.read_file(name)}\n</source>"
        return text

    def list_files(self, containing: str = "") -> str:
        """List the files that can be read.

        Args:
            containing: Part of a path, such as a folder's name or a suffix.
        """
        part = containing.removeprefix("./").lower()
        return listing([name for name in self._readers if part in name.lower()])

    def read_file(self, path: str, offset: int = 0) -> str:
        """Read one of the listed files or URLs as text.

        Args:
            path: As it is listed.
            offset: Where to continue a file that was cut.
        """
        name = path if path in self._readers else _label(os.path.abspath(path))
        if name not in self._readers:
            raise Failure("That is not among the files that you can read. Call list_files.")
        text = page(self._text(name), offset)
        self.sources[name] = None
        return text

    def _text(self, name: str) -> str:
        if name not in self._texts:
            self._texts[name] = masked(self._readers[name]())
        return self._texts[name]

    def _add_path(self, path: Path) -> None:
        if is_secret_file(path):
            warn(f"{short_path(path)} is left out, as it may hold secrets.")
        elif path.is_dir():
            self._add_folder(short_path(path), _local_files(path))
        else:
            self._add_document(_label(path), partial(read_document, path))

    def _add_url(self, url: str) -> None:
        name = public_form(url).rstrip("/")
        if not (repository := _REPOSITORY.fullmatch(url)):
            again = f" ({len(self._readers) + 1})" * (name in self._readers)
            self._add_document(name + again, partial(fetch_text, url))
        else:
            self._add_folder(name, _repository_files(GitSource(*repository.groups("")), name))

    def _add_document(self, name: str, reader: Callable[[], str]) -> None:
        self._readers[name] = reader
        try:
            with progress(f"Reading {name}"):
                self._text(name)
        except Failure as failure:
            raise Failure(f"Cannot read {name}: {failure}") from None
        self._first.append(name)
        say((" source ", "bold cyan"), name)

    def _add_folder(self, shown: str, found: Iterator[_File]) -> None:
        with progress(f"Listing {shown}"):
            files = dict(islice(found, _MOST_FILES + 1))
        if len(files) > _MOST_FILES:
            raise Failure(f"{shown} has over {_MOST_FILES:,} files. Name the parts that matter.")
        self._readers.update(files)
        say((" source ", "bold cyan"), shown, (f"  {count(len(files), 'file')}", "dim"))


def _local_files(folder: Path) -> Iterator[_File]:
    return ((_label(file), partial(read_document, file)) for file in open_files(folder))


def _repository_files(source: GitSource, name: str) -> Iterator[_File]:
    """Each is fetched only if it is read."""
    storage = source.open()

    def read(path: str) -> str:
        return text_of(storage.read(storage.root + path, 0, LARGEST_BYTES + 1))

    pending = [""]
    for folder in pending:
        for entry in storage.entries(storage.root + folder):
            path = f"{folder}/{entry.name}"
            if is_private(entry.name) or entry.is_symlink():
                continue
            if entry.is_dir():
                pending.append(path)
            else:
                yield safe(name + path), partial(read, path)


def _label(path: str | Path) -> str:
    return safe(short_path(path)).replace(os.sep, "/")
