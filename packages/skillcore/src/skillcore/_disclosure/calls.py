"""Serving one call, once the session has decided that the skill may be used."""

import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .._execution.values import Output, ScriptRequest
from .._skill.bundle import SKILL_DIR
from .._skill.errors import SkillError, SourceError, StaleSourceError
from .._skill.function import BadArgumentsError, Function
from .._skill.model import Part, Skill
from . import wording
from .arguments import command_line, function_arguments
from .caller import Caller
from .offer import Settings
from .paths import find_script
from .resources import show_file
from .results import RefusedError, ToolResult
from .workdir import PrivateFolder

_ARGUMENTS = re.compile(r"\$ARGUMENTS(?![A-Za-z0-9_\[])")
_PLACEHOLDER = re.compile(f"({_ARGUMENTS.pattern})|{SKILL_DIR.pattern}")


class Call(NamedTuple):
    settings: Settings
    context: Any
    private_folder: PrivateFolder
    caller: Caller
    folders_to_protect: Callable[[str], Iterable[str]]

    def instructions(self, skill: Skill, arguments: str) -> str:
        """All that the model is given when a skill is loaded."""
        function = skill.functions.instructions
        body = self._result(function).decode() if function else skill.read_instructions()
        notes = []
        folder = None
        # Searching for the literal parts first is many times quicker than the pattern alone.
        if ("SKILL_DIR}" in body or "{baseDir}" in body) and SKILL_DIR.search(body):
            try:
                folder = skill.local_path()
            except StaleSourceError:
                raise
            except SourceError:  # the instructions are still worth having
                notes.append(wording.FILES_UNREACHABLE)
        if arguments and not _ARGUMENTS.search(body):
            notes.append(wording.arguments_note(arguments))
        if folder or "$ARGUMENTS" in body:
            body = _PLACEHOLDER.sub(
                lambda found: arguments if found[1] else folder or found[0], body
            )
        return wording.loaded(skill.name, body, notes + self._bundle_notes(skill))

    def read(self, skill: Skill, file: str, offset: int) -> ToolResult:
        names = self.settings.names
        if function := skill.functions.resources.get(file):
            data = self._result(function)
            return show_file(
                file,
                lambda at, length: Part(data[at : at + length], len(data)),
                None,
                offset,
                names,
            )
        return show_file(file, partial(skill.read_part, file), skill.local_path, offset, names)

    def request(self, skill: Skill, name: str, args: object, stdin: str | None) -> ScriptRequest:
        script = find_script(skill, name)
        if function := skill.functions.scripts.get(script):
            try:
                arguments = function_arguments(args)
                function.check(arguments)
            except (RefusedError, BadArgumentsError) as error:
                raise RefusedError(wording.function_arguments(str(error), function)) from None
            return ScriptRequest(skill, script, (arguments,))
        if refusal := self.settings.refusal(skill.trusted):
            raise RefusedError(wording.no_sandbox(refusal))
        words = (_in_skill_folder(word, skill.local_path) for word in command_line(args))
        return ScriptRequest(skill, script, tuple(words), stdin)

    def run(self, request: ScriptRequest) -> ToolResult:
        settings, skill = self.settings, request.skill
        if settings.approve and not self.caller.result_of(settings.approve(request)):
            raise RefusedError(wording.DECLINED)
        if function := skill.functions.scripts.get(request.script):
            data = self._result(function, request.args[0])
            return ToolResult(wording.returned(_head_and_tail(data, settings.output_limit)))

        workdir = str(self.workdir(skill))
        env = settings.env(skill, self.context) if callable(settings.env) else settings.env
        outcome = settings.runner().run(
            request,
            workdir=workdir,
            env=env or {},
            cancelled=self.caller.cancelled,
            protect=self.folders_to_protect(os.path.realpath(workdir)),
        )
        failed = outcome.timed_out or outcome.exit_code != 0
        return ToolResult(wording.ran(outcome, workdir, settings.timeout), is_error=failed)

    def workdir(self, skill: Skill | None) -> Path:
        return self._chosen_workdir(skill) or self.private_folder.path()

    def _chosen_workdir(self, skill: Skill | None) -> Path | None:
        folder = self.settings.workdir
        if callable(folder):
            if skill is None:
                raise SkillError("`workdir` is a function of the skill. Load a skill first.")
            folder = folder(skill, self.context)
        if folder is None:
            return None
        path = Path(os.path.abspath(os.path.expanduser(folder)))
        path.mkdir(parents=True, exist_ok=True)
        return path

    def _bundle_notes(self, skill: Skill) -> list[str]:
        settings, functions = self.settings, skill.functions
        scripts = _shallow_first(skill.scripts)
        notes = []
        if settings.scripts and functions.scripts:
            notes.append(wording.functions_note(functions.scripts, settings.names))
        if scripts and (not settings.scripts or settings.refusal(skill.trusted)):
            notes.append(wording.SCRIPTS_UNAVAILABLE)
            scripts = []
        elif scripts:
            workdir = self._chosen_workdir(skill)
            notes.append(wording.scripts_note(scripts, str(workdir or ""), settings.names))
        files = _shallow_first({*skill.files, *functions.resources}.difference(scripts))
        if settings.resources and files:
            notes.insert(0, wording.files_note(files, settings.names))
        return notes

    def _result(self, function: Function, arguments: str = "{}") -> bytes:
        if self.caller.cancelled and self.caller.cancelled.is_set():
            raise SkillError("The call was cancelled.")
        returned = function.call(arguments, self.context)
        return function.encode(self.caller.result_of(returned, self.settings.timeout))


def _shallow_first(paths: Iterable[str]) -> list[str]:
    """A capped list should show the files that instructions are likeliest to mention."""
    return sorted(paths, key=lambda path: (path.count("/"), path))


def _in_skill_folder(word: str, folder: Callable[[], str]) -> str:
    first, slash, rest = word.partition("/")
    return folder() + slash + rest if SKILL_DIR.fullmatch(first) else word


def _head_and_tail(data: bytes, limit: int) -> Output:
    if len(data) <= limit:
        return Output(data.decode(errors="replace"))
    half = limit // 2
    head, tail = data[:half], data[len(data) - half :]
    return Output(
        head.decode(errors="replace"), len(data) - 2 * half, tail.decode(errors="replace")
    )
