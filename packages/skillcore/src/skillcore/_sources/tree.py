"""Folders made from a flat listing that may be hostile.

A path gets in only if it is a plain relative one, and a link only if it leads to something else
in the listing. So whatever is here can be written under a real folder without leaving it.
"""

from __future__ import annotations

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
        self._links = {path: links[path] for path in links if is_plain_path(path)}
        for path in files:
            self._add(path)
        for path in links:
            target = self.resolve(path)
            if path not in self._links:
                self._add(path)  # which refuses it
            elif target is not None and (target in self.folders or self.is_file(target)):
                self._add(path, folder=target in self.folders, link=True)
            else:
                self.refused[path] = "it is a link that leads outside the source, or nowhere"

    def is_file(self, path: str) -> bool:
        parent, _, name = path.rpartition("/")
        return self.folders.get(parent, {}).get(name) == (name, False, False)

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

    def _add(self, path: str, folder: bool = False, link: bool = False) -> None:
        if not is_plain_path(path):
            self.refused[path] = "its path is unsafe. Use a plain relative path, without `..`"
            return
        if path in self.folders:
            return  # a bucket may have both `a` and `a/b`, and then the folder wins
        while path:
            path, _, name = path.rpartition("/")
            known = path in self.folders
            self.folders.setdefault(path, {})[name] = Item(name, folder, link)
            if known:
                return
            folder, link = True, False
