"""The command line that runs a script as its author would have, from any folder."""

import os
import posixpath
import re
import sys

from . import programs
from .requirements import Script

_RELATIVE_IMPORT = re.compile(r"^[\ufeff \t]*from[ \t]+(\.++)[\w.]*+[ \t]+import\b", re.MULTILINE)
_DOTTED_IMPORT = re.compile(r"^[\ufeff \t]*(?:from|import)[ \t]+(\w+)\.(\w+)", re.MULTILINE)


def program_command(script: Script, path: str, on_host: bool) -> tuple[str, ...]:
    """The command for a script that is not Python."""
    program = script.requirements.interpreter
    if not (on_host and os.path.isabs(program) and os.path.isfile(program)):
        program = posixpath.basename(program)  # the path is from the author's machine
    return (program, *script.options, path)


def python_command(script: Script, name: str, root: str, python: str) -> tuple[str, ...]:
    path = os.path.join(root, *name.split("/"))
    home, module = _as_module(script.text, name, root)
    if not module and fits_python_path(root):
        return (python, *script.options, path)
    return (python, *script.options, "-c", programs.source("launch"), root, home, module, path)


def fits_python_path(root: str) -> bool:
    """Whether the skill's folder can go on PYTHONPATH, which comes before the standard library."""
    return os.pathsep not in root and not any(
        entry.endswith(".py") or os.path.exists(os.path.join(root, entry, "__init__.py"))
        for entry in os.listdir(root)
        if entry.removesuffix(".py") in sys.stdlib_module_names
    )


def _as_module(text: str, name: str, root: str) -> tuple[str, str]:
    """Where `python -m` would be typed and with what name, if the script was written for that."""
    *folders, stem = parts = name.removesuffix(".py").split("/")
    if not name.endswith(".py") or any("." in part for part in parts):
        return "", ""
    levels = max(map(len, _RELATIVE_IMPORT.findall(text)), default=0)
    if levels > len(folders):
        return "", ".".join(["__skill__", *parts])
    # A script that imports from a folder that it is in shows where its package starts.
    imported = set(_DOTTED_IMPORT.findall(text))
    for depth, folder in enumerate(folders[: len(folders) - max(levels - 1, 0)]):
        home = os.path.join(root, *folders[:depth])
        members = (os.path.join(home, folder, member) for top, member in imported if top == folder)
        if any(os.path.isdir(member) or os.path.isfile(f"{member}.py") for member in members):
            return home, ".".join([*folders[depth:], stem])
    return (root, ".".join(parts)) if levels else ("", "")
