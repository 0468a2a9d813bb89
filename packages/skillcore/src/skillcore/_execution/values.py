"""What is asked of a script, and what came of it."""

from typing import NamedTuple

from .._skill.model import Skill


class ScriptRequest(NamedTuple):
    """A run that the model has asked for. An approval hook sees this."""

    skill: Skill
    script: str
    args: tuple[str, ...] = ()
    stdin: str | None = None


class Output(NamedTuple):
    """A stream's text. When it was too long, `omitted` bytes lay between `head` and `tail`."""

    head: str = ""
    omitted: int = 0
    tail: str = ""


class Outcome(NamedTuple):
    exit_code: int
    stdout: Output = Output()
    stderr: Output = Output()
    timed_out: bool = False
    # Files that the run made or changed, relative to the working folder.
    written: tuple[str, ...] = ()
    # The module whose import ended the run, if one did.
    missing_module: str | None = None
    # The sandbox's limit, "memory" or "processes", for which the run was ended, if it was.
    exceeded: str | None = None
