"""Whether a skill's scripts parse, and whether this machine has what they need.

Nothing of the skill's is run or imported. An interpreter is only asked to parse, and is found on
PATH by a name of ours, never at a path that the script gives. Perl is not asked, because
`perl -c` runs BEGIN blocks.
"""

import posixpath
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from typing import Literal

from skillcore import Problem, Requirements, Skill, SkillError, script_requirements

from . import python_source, shell_source

_LARGEST_SCRIPT = 1_000_000
# A script passes if any one of its interpreter's sets of options accepts it.
_PARSE_ONLY = {
    "bash": [["-O", "extglob", "-n"]],
    "sh": [["-n"]],
    "zsh": [["-f", "-n"]],
    "node": [["--check", "--input-type=commonjs"], ["--check", "--input-type=module"]],
    "ruby": [["-c"]],
}
_SHELLS = ("bash", "sh", "zsh")
# Code here is more often a sample than something to run, so its faults are only warnings.
_SAMPLES = ("assets/", "examples/", "references/", "templates/", "tests/")

_Fault = tuple[int | None, Literal["error", "warning"], str]

_which = cache(shutil.which)


def unmet_needs(skill: Skill, skill_file: str) -> list[Problem]:
    try:
        return list(_Needs(skill).problems(skill_file))
    except (SkillError, OSError) as error:
        return [Problem(skill_file, f"The skill's files cannot be read: {error}", "error")]


class _Needs:
    def __init__(self, skill: Skill) -> None:
        self.skill = skill
        # Names that need no report: the skill's own files and folders, and those reported already.
        self.modules = {part.partition(".")[0] for f in skill.files for part in f.split("/")}
        self.programs = {*self.modules, "python", "pip"}
        self.sources = {script: self._read(script) for script in skill.scripts}
        for script, source in self.sources.items():
            if not script.endswith((".py", ".js")):
                self.programs |= shell_source.provided_names(_text(source))

    def problems(self, skill_file: str) -> Iterator[Problem]:
        for script, source in self.sources.items():
            for line, severity, message in self._script(script, source):
                severity = "warning" if script.startswith(_SAMPLES) else severity
                yield Problem(f"{self.skill.path}/{script}", message, severity, line)
        instructions = _text(self.skill.read("SKILL.md"))
        self.programs |= shell_source.provided_names(instructions)
        for start, block in shell_source.shell_blocks(instructions):
            for line, _, message in self._missing(shell_source.started_programs(block)):
                yield Problem(skill_file, message, "warning", start + (line or 0))

    def _read(self, script: str) -> bytes:
        return self.skill.read(script, 0, _LARGEST_SCRIPT + 1)

    def _script(self, script: str, source: bytes) -> Iterator[_Fault]:
        try:
            needs = script_requirements(self.skill, script)
        except SkillError as error:
            yield None, "error", str(error)
            return
        name = posixpath.basename(needs.interpreter)
        if len(source) > _LARGEST_SCRIPT:
            yield None, "warning", "It was not checked: it is over the limit of 1 MB."
        elif name == "python":
            yield from self._python(source, needs)
        elif not (_which(needs.interpreter) or _which(name)):
            yield 1, "error", f"Its interpreter, {name}, is not installed. Install it."
        elif script.endswith((".ts", ".mts", ".cts")):
            return  # `node --check` would take its types for faults
        elif fault := _syntax_fault(name, _text(source)):
            yield fault
        elif name in _SHELLS:
            yield from self._missing(shell_source.started_programs(_text(source)))

    def _python(self, source: bytes, needs: Requirements) -> Iterator[_Fault]:
        try:
            tree = python_source.parse(source)
            imports = sorted(python_source.required_imports(tree))
        except SyntaxError as error:
            oldest = re.search(r"[>=~]= *3\.(\d+)", needs.requires_python or "")
            if not (oldest and int(oldest[1]) > sys.version_info.minor):  # else we cannot judge
                yield error.lineno, "error", f"Syntax error: {error.msg}."
            return
        except (ValueError, RecursionError, MemoryError) as error:
            yield None, "error", f"Python cannot parse it: {error}."
            return
        if needs.dependencies:  # they are installed for it, under names that imports do not reveal
            if not (_which("uv") or _is_importable("uv")):
                yield 1, "error", "It declares dependencies, which need uv. Install uv."
            imports = []
        for line, module in imports:
            if module not in self.modules and not _is_importable(module):
                self.modules.add(module)
                remedy = "Install it, or declare its package in a `# /// script` block."
                yield line, "error", f"The Python module {module} is not installed. {remedy}"
        yield from self._missing(python_source.started_programs(tree))

    def _missing(self, programs: Iterable[tuple[int, str]]) -> Iterator[_Fault]:
        """Only a warning: the line that starts a program may never be reached."""
        for line, program in programs:
            if program not in self.programs and re.fullmatch(r"[\w-]+", program):
                self.programs.add(program)
                if not _which(program):
                    yield line, "warning", f"The program {program} is not installed."


def _text(source: bytes) -> str:
    return source.decode("utf-8-sig", "replace").replace("\r\n", "\n")


@cache
def _is_importable(module: str) -> bool:
    # Finding a top-level module does not import it.
    return module in sys.stdlib_module_names or module in sys.modules or bool(find_spec(module))


def _syntax_fault(interpreter: str, source: str) -> _Fault | None:
    if interpreter not in _PARSE_ONLY or not (program := _which(interpreter)):
        return None
    faults: list[_Fault] = []
    for options in _PARSE_ONLY[interpreter]:
        try:
            result = subprocess.run(
                [program, *options], input=source.encode(), capture_output=True, timeout=30
            )
        except subprocess.TimeoutExpired:
            return None, "warning", f"It was not checked: {interpreter} took too long to parse it."
        if not result.returncode:
            return None
        complaint = _text(result.stderr)
        line = re.search(r"(?:line |\]:|-:|sh: ?)(\d+)", complaint)
        reason = re.search(r"(?im)^SyntaxError: (.+)", complaint) or re.search(
            r"(?i)\d: (?:syntax error[:,]? )?(.+)", complaint
        )
        message = f"Syntax error: {reason[1][:200]}." if reason else "Syntax error."
        faults.append((int(line[1]) if line else None, "error", message))
    return max(faults, key=lambda fault: fault[0] or 0)  # the reading that got furthest
