"""Folders made from a flat listing that may be hostile.

A path gets in only if it is a plain relative one, and a link only if it leads to something else
in the listing. So whatever is here can be written under a real folder without leaving it.
"""

import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from . import limits

_FORBIDDEN = r"\\\x00-\x1f\x7f" + (":" if os.name == "nt" else "")
_NAME = rf"(?!\.\.?(?:/|$))[^/{_FORBIDDEN}]+"
_PLAIN_PATH = re.compile(rf"(?![A-Za-z]:){_NAME}(?:/{_NAME})*")


def is_plain_path(path: str) -> bool:
    return len(path) <= limits.PATH_CHARACTERS and bool(_PLAIN_PATH.fullmatch(path))


class Item(NamedTuple):
    name: str
    folder: bool
    link: bool = False

    def is_dir(self) -> bool:
        return self.folder

    def is_file(self) -> bool:
        return not self.folder

    def is_symlink(self) -> bool:
        return self.link


class Tree:
    """Its paths are relative, and the top is the empty one."""

    def __init__(self, files: Iterable[str], links: Mapping[str, str]) -> None:
        self.folders: dict[str, dict[str, Item]] = {"": {}}
        self.refused: dict[str, str] = {}  # why each path was left out
        for path in links:
            self._add(path, link=True)
        for path in files:
            self._add(path)
        # Where a file or a folder has the same path as a link, the link has lost its place.
        self._links = {path: links[path] for path in links if self._is(path, link=True)}
        for path in self._links:
            parent, _, name = path.rpartition("/")
            target = self.resolve(path)
            if target is not None and (target in self.folders or self.is_file(target)):
                self.folders[parent][name] = Item(name, target in self.folders, link=True)
            else:
                del self.folders[parent][name]
                self.refused[path] = "it is a link that leads outside the source, or nowhere"

    def is_file(self, path: str) -> bool:
        return self._is(path, link=False)

    def _is(self, path: str, link: bool) -> bool:
        parent, _, name = path.rpartition("/")
        return path[:1] != "/" and self.folders.get(parent, {}).get(name) == (name, False, link)

    def resolve(self, path: str) -> str | None:
        """The path with its links followed, or None if they loop or lead outside."""
        if not self._links:
            return path
        reached: list[str] = []
        ahead = path.split("/")[::-1]
        hops = 0
        while ahead:
            name = ahead.pop()
            if name == "..":
                if not reached:
                    return None
                reached.pop()
            elif (target := self._links.get("/".join([*reached, name]))) is not None:
                hops += 1
                if hops > limits.LINK_HOPS or target[:1] == "/":
                    return None
                ahead += target[: limits.PATH_CHARACTERS].split("/")[::-1]
            elif name not in ("", "."):
                reached.append(name)
        return "/".join(reached)

    def _add(self, path: str, link: bool = False) -> None:
        if not is_plain_path(path):
            self.refused[path] = "its path is unsafe. Use a plain relative path, without `..`"
            return
        if path in self.folders:
            return  # a bucket may have both `a` and `a/b`, and then the folder wins
        folder = False
        while path:
            path, _, name = path.rpartition("/")
            known = path in self.folders
            self.folders.setdefault(path, {})[name] = Item(name, folder, link)
            if known:
                return
            folder, link = True, False
