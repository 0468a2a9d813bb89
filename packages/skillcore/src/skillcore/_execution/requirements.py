"""What a script needs in order to run, read from its name and text."""

import posixpath
import re
import shlex
from typing import NamedTuple
lazy import tomllib

from .._skill.bundle import NODE_SUFFIXES
from .._skill.errors import SkillError
from .._skill.model import Skill

PYTHON = "python"

# Whatever decides how a script is run comes near its top.
_HEAD_BYTES = 256 * 1024
# Parsing TOML can take the square of its length.
_BLOCK_CHARACTERS = 8000

_BY_SUFFIX = {
    ".py": PYTHON,
    ".sh": "bash",
    ".bash": "bash",
    ".zsh": "zsh",
    **dict.fromkeys(NODE_SUFFIXES, "node"),
    ".rb": "ruby",
    ".pl": "perl",
    ".ps1": "pwsh",
}
_PYTHON_3 = re.compile(r"python(3[.\d]*)?(\.exe)?")
_PYTHON_LAUNCHERS = frozenset({"uv", "pipx", "pdm", "hatch", "poetry"})


class Requirements(NamedTuple):
    """What must be installed for a script to run."""

    # A program's name or path. "python" stands for the application's own interpreter.
    interpreter: str
    # The packages, and the versions of Python, that the script declares (PEP 723).
    dependencies: tuple[str, ...] = ()
    requires_python: str | None = None


class Script(NamedTuple):
    text: str
    requirements: Requirements
    # The interpreter's options and variables, from the #! line.
    options: tuple[str, ...]
    env: tuple[str, ...]
    # Its [tool.uv] table, as text that tells one table from another.
    uv_settings: str = ""


def script_requirements(skill: Skill, script: str) -> Requirements:
    """What one of `skill.scripts` needs. Nothing is run; `SkillError` says that nothing could."""
    return read_script(skill, script).requirements


def read_script(skill: Skill, script: str) -> Script:
    text = skill.read(script, 0, _HEAD_BYTES).decode(errors="replace")
    words, env = _shebang(text)
    program, *options = words or [_BY_SUFFIX.get(posixpath.splitext(script)[1].lower(), "")]
    if not program:
        raise SkillError(f"{script!r} cannot be run: it has no #! line and no script's suffix.")

    name = posixpath.basename(program)
    if name in _PYTHON_LAUNCHERS and "run" in options:
        extra = re.findall(r"(?:^|\0)--with[=\0]([^\0]+)", "\0".join(options))
        return _python_script(script, text, (), env, extra)
    if _PYTHON_3.fullmatch(name):
        return _python_script(script, text, tuple(options), env, [])
    return Script(text, Requirements(program), tuple(options), env)


def _shebang(text: str) -> tuple[list[str], tuple[str, ...]]:
    """The command on the #! line, and the variables that `env` would set for it."""
    found = re.match(r"\ufeff?#!([^\r\n]{0,1024})", text)
    line = found[1] if found else ""
    try:
        words = shlex.split(line, comments=True)
    except ValueError:
        words = line.split()
    env = []
    if words and posixpath.basename(words[0]) == "env":
        del words[0]
        while words and (words[0].startswith("-") or "=" in words[0]):
            env.append(words.pop(0))
    return words, tuple(word for word in env if not word.startswith("-"))


def _python_script(
    script: str, text: str, options: tuple[str, ...], env: tuple[str, ...], extra: list[str]
) -> Script:
    block = _inline_metadata(text)
    if not block:
        return Script(text, Requirements(PYTHON, tuple(extra)), options, env)

    if len(block) > _BLOCK_CHARACTERS:
        raise SkillError(
            f"The `# /// script` block of {script!r} is over {_BLOCK_CHARACTERS:,} characters long."
        )

    try:
        metadata = tomllib.loads(block)
    except (ValueError, RecursionError) as error:
        raise SkillError(f"The `# /// script` block of {script!r} is not TOML: {error}.") from None
    listed, versions = metadata.get("dependencies", []), metadata.get("requires-python", "")
    if not isinstance(listed, list) or not all(isinstance(v, str) for v in (*listed, versions)):
        raise SkillError(
            f"In the `# /// script` block of {script!r}, `dependencies` must be a list of strings "
            "and `requires-python` a string."
        )
    requirements = Requirements(PYTHON, (*listed, *extra), versions or None)
    return Script(text, requirements, options, env, block if "tool" in metadata else "")


def _inline_metadata(text: str) -> str:
    """The TOML in the run of comments from `# /// script` to `# ///`."""
    found = re.search(r"^\ufeff?# /// script[ \t]*\r?\n((?:#.*\n?)*)", text, re.MULTILINE)
    lines = [line[1:].removeprefix(" ").rstrip() for line in found[1].split("\n")] if found else []
    return "\n".join(lines[: lines.index("///")]) if "///" in lines else ""
