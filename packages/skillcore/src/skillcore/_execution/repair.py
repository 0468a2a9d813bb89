"""A runnable copy of a skill whose scripts were damaged on their way here.

Windows adds carriage returns and byte order marks, which a shell takes for commands. Archives and
buckets drop the exec bit, which a script needs in order to start a helper. The skill itself is
never changed, and one that runs as it is needs no copy.
"""

import codecs
import os
import posixpath
import re
import shutil
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from .._skill.errors import SkillError
from .._skill.model import Skill
from .._sources.cache import Cache
from .entries import cached
from .requirements import PYTHON, Script

# How many of the files that a script names are looked into.
_HELPERS = 100
_SHELLS = frozenset({"sh", "ash", "bash", "dash", "ksh", "zsh", "fish"})
_SHELL_SUFFIXES = (".sh", ".bash", ".zsh")
# After one of these on its line, a helper is only mentioned, or is handed to its interpreter.
_NOT_EXECUTED = re.compile(r"^\s*[#.]\s|(?<![.\w])(?:python|node|bash|sh|source|uv|ruby|perl)\d?\b")


def is_damaged(script: Script) -> bool:
    """Whether the script's interpreter would trip over how it was saved."""
    is_shell = posixpath.basename(script.requirements.interpreter) in _SHELLS
    return is_shell and (script.text.startswith("\ufeff") or "\r\n" in script.text)


def starts_damaged_helper(skill: Skill, name: str, script: Script, root: str) -> bool:
    """Whether the script names another, which would fail to start in the way that it is used."""
    is_python = script.requirements.interpreter == PYTHON
    words = set(re.findall(r"[\w.-]+", script.text))
    named = (file for file in skill.files if file.rpartition("/")[2] in words and file != name)
    for file in islice(named, _HELPERS):
        if is_python and file.endswith(".py"):
            continue
        word = file.rpartition("/")[2]
        path = os.path.join(root, file)
        head = _head(path)
        from_windows = head.startswith(codecs.BOM_UTF8) or b"\r\n" in head
        if from_windows and file.endswith(_SHELL_SUFFIXES):
            return True
        if _has_shebang(head) and (from_windows or not os.access(path, os.X_OK)):
            mentions = (line.partition(word)[0] for line in script.text.split("\n") if word in line)
            if not all(map(_NOT_EXECUTED.search, mentions)):
                return True
    return False


def repaired_copy(skill: Skill, root: str, leases: ExitStack) -> str:
    def left_out(folder: str, names: list[str]) -> list[str]:
        cache = os.path.split(Cache().path)
        return [name for name in names if name in (".git", ".venv") or (folder, name) == cache]

    def build(folder: Path) -> None:
        # Links are copied as links: following one could bring a file of the host into a sandbox.
        try:
            shutil.copytree(root, folder / name, True, left_out, _copy)
        except shutil.Error as error:
            raise SkillError(f"The skill cannot be copied to mend its scripts: {error}") from None

    name = os.path.basename(root)
    stamps = [_stamp(os.path.join(root, file)) for file in (skill.home.file_name, *skill.files)]
    return str(cached(("repaired", root, stamps), build, leases) / name)


def _stamp(path: str) -> tuple[object, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return (path,)
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _copy(source: str, target: str) -> None:
    if not os.path.isfile(source):
        return
    if source.endswith(_SHELL_SUFFIXES) or _has_shebang(_head(source)):
        content = Path(source).read_bytes().removeprefix(codecs.BOM_UTF8)
        Path(target).write_bytes(content.replace(b"\r\n", b"\n"))
        os.chmod(target, 0o755)
    else:
        shutil.copyfile(source, target)
        os.chmod(target, os.stat(source).st_mode & 0o755)


def _head(path: str) -> bytes:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return b""
    with open(path, "rb") as file:
        return file.read(1024)


def _has_shebang(head: bytes) -> bool:
    return head.removeprefix(codecs.BOM_UTF8).startswith(b"#!")
