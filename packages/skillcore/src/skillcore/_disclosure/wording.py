"""Every word that skillcore says to a model.

Text from a skill is made to fit one line wherever it shares a line with ours. An error starts
with `ERROR`, since some APIs have no other way to flag one, and names the next call to make. It
never repeats a name that the model sent, so a hidden skill and a missing one look the same.
"""

from collections.abc import Iterable, Mapping, Sequence
lazy import json

lazy from .._execution.values import Outcome, Output
lazy from .._skill.function import Function
lazy from .tools import ToolNames

ERROR = "Error: "
_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"  # some scripts are spelt with them


def one_line(text: str) -> str:
    """Text without line breaks, or the invisible characters that could hide words in it."""
    if text.isprintable():
        return text
    text = " ".join(text.split())
    return (
        text if text.isprintable() else "".join(c for c in text if c.isprintable() or c in _JOINERS)
    )


def _some(names: Sequence[str], limit: int) -> str:
    more = f", and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(one_line, names[:limit])) + more


# The tools

LOAD_TOOL = "Get a skill's full instructions and its list of files."
READ_TOOL = "Read a file of a loaded skill, by relative path. Use offset to continue a long one."
RUN_TOOL = "Run a script of a loaded skill. args is its command line, one argument per item."
SEARCH_TOOL = "Find skills for a task, including unlisted ones. Describe the task in query."


# The catalog


def catalog_heading(tools: ToolNames) -> str:
    return (
        f"Skills hold instructions for specific tasks. When a task matches one, call {tools.load} "
        "first and follow it.\nSkills:"
    )


def catalog_entry(name: str, description: str) -> str:
    return f"- {name}: {description}"


def catalog(heading: str, entries: Iterable[tuple[str, str]]) -> str:
    """The heading and a `catalog_entry` for each, joined without first copying every line."""
    pieces = [heading]
    for name, description in entries:
        pieces += "\n- ", name, ": ", one_line(description)
    return "".join(pieces)


def shortened(description: str, length: int) -> str:
    if len(description) <= length:
        return description
    cut = description[: length - 1]
    space = cut.rfind(" ", length - 20)
    return (cut[:space] if space > 0 else cut) + "\N{HORIZONTAL ELLIPSIS}"


def descriptions_shortened(tools: ToolNames) -> str:
    return f"Descriptions are shortened. {tools.search} finds skills by their full text."


def names_only(count: int, tools: ToolNames) -> str:
    return f"{count:,} skills are not shown in full. Use {tools.search} to choose among them:"


def not_shown(count: int, tools: ToolNames) -> str:
    return f"{count:,} skills are not shown. Call {tools.search} with the task to find them."


TOPICS = "Their topics, with counts: "


def topic(word: str, count: int) -> str:
    return f"{word} ({count:,})"


def search_results(entries: Iterable[tuple[str, str]], tools: ToolNames) -> str:
    lines = [catalog_entry(name, shortened(one_line(text), 500)) for name, text in entries]
    if not lines:
        return "No skill matches. Try other words, or go on without a skill."
    return "\n".join([f"Best matches first. Call {tools.load} for one that fits.", *lines])


# Loading a skill

LOADED_END = "\n</skill>"
_LISTED_FILES = 50


def loaded_start(name: str) -> str:
    escaped = name.replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;")
    return f'<skill name="{escaped}">\n'


def loaded(name: str, instructions: str, notes: Iterable[str]) -> str:
    return "".join([loaded_start(name), "\n\n".join([instructions, *notes]), LOADED_END])


def already_loaded(name: str) -> str:
    return f"{name} is already loaded. Its instructions are above, unchanged: follow them."


def reminder(instructions: str, commanded: bool) -> str:
    why = "The next message asks for this skill" if commanded else "This skill was loaded earlier"
    return f"{why}. Follow it, with no need to load it again.\n{instructions}"


def arguments_note(arguments: str) -> str:
    return f"The user's arguments: {arguments}"


def files_note(files: Sequence[str], tools: ToolNames) -> str:
    hint = " (read a folder to list it)" if len(files) > _LISTED_FILES else ""
    return f"Files for {tools.read}: {_some(files, _LISTED_FILES)}{hint}"


def scripts_note(scripts: Sequence[str], workdir: str | None, tools: ToolNames) -> str:
    folder = f"the working folder, {workdir}" if workdir else "a private working folder"
    return (
        f"Scripts for {tools.run}: {_some(scripts, _LISTED_FILES)}\n"
        f"Relative paths in args point into {folder}. "
        "Start an argument with ${SKILL_DIR}/ to name one of the skill's files."
    )


def functions_note(functions: Mapping[str, Function], tools: ToolNames) -> str:
    lines = [f"Functions for {tools.run}. args is a list of one string, a JSON object:"]
    for name, function in functions.items():
        lines += [
            catalog_entry(name, one_line(function.description)),
            f"  Parameters: {json.dumps(function.schema, ensure_ascii=False)}",
            f"  Example args: {json.dumps([json.dumps(function.example)])}",
        ]
    return "\n".join(lines)


FILES_UNREACHABLE = "This skill's files cannot be fetched just now."
SCRIPTS_UNAVAILABLE = "This skill's scripts cannot be run here."


# Reading a file

EMPTY_FILE = "(The file is empty.)"
IN_GIT_LFS = "This file is stored in Git LFS, and only a pointer to it is here. Do without it."


def page(text: str, end: int, size: int, tools: ToolNames) -> str:
    return f"{text}\n\n[Cut. The file has {size:,} bytes: call {tools.read} with offset={end}.]"


def attached(file: str, media_type: str, size: int) -> str:
    return f"{one_line(file)} ({media_type}, {size:,} bytes) is attached."


CANNOT_ATTACH = "This file cannot be shown beside other tool calls. Ask for it in a call by itself."


def not_text(media_type: str, size: int, path: str | None) -> str:
    place = f" A script can open it at {one_line(path)}" if path else ""
    return (
        f"The file ({media_type}, {size:,} bytes) cannot be shown: it is binary, or its encoding "
        f"is not UTF-8.{place}"
    )


# Running a script. The first line is ours alone: history.py reads the working folder from it.

WORKING_FOLDER = " Working folder: "


def output(stream: Output) -> str:
    if not stream.omitted:
        return stream.head + stream.tail
    return f"{stream.head}\n[... {stream.omitted:,} bytes cut ...]\n{stream.tail}"


def ran(outcome: Outcome, workdir: str, timeout: float) -> str:
    if outcome.timed_out:
        status = f"{ERROR}The script timed out after {timeout:g} seconds and was stopped."
    else:
        status = f"{ERROR if outcome.exit_code else ''}Exit code {outcome.exit_code}."
    lines = [status + WORKING_FOLDER + workdir]
    if outcome.exceeded:
        lines.append(f"The script was stopped at the sandbox's limit on {outcome.exceeded}.")
    if outcome.missing_module:
        lines.append(
            f"The module {one_line(outcome.missing_module)} is not installed. Running the script "
            "again will not help: tell the user, or do the work another way."
        )
    if outcome.written:
        lines.append(f"Files written: {_some(outcome.written, 30)}")
    for label, stream in (("stdout", outcome.stdout), ("stderr", outcome.stderr)):
        if text := output(stream).removesuffix("\n"):
            lines.append(f"{label}:\n{text}")
    return "\n".join(lines)


def returned(stream: Output) -> str:
    return f"Result:\n{output(stream)}"


# Mistakes and faults. These are the text after `ERROR`.


def unknown_tool(offered: Sequence[str]) -> str:
    return f"There is no such tool. The skill tools are: {', '.join(offered) or 'none'}."


NOT_AN_OBJECT = "The arguments are not a valid JSON object."
BAD_ARGS = 'args must be a list of strings, one argument each, such as ["in.csv", "--top", "3"].'
FUNCTION_ARGS = "args must be a list of one string, which holds a JSON object."
EXPECTED = {"string": "a string of text", "integer": "a whole number, 0 or more"}


def unexpected_argument(name: str) -> str:
    return f"There is no argument {name[:60]!r}."


def missing_argument(name: str) -> str:
    return f"{name} is required."


def wrong_type(name: str, kind: str) -> str:
    return f"{name} must be {EXPECTED[kind]}."


def call_again(fault: str, tool: str, parameters: Iterable[str]) -> str:
    return f"{fault} Call {tool} again with: {', '.join(parameters)}."


def function_arguments(fault: str, function: Function) -> str:
    return f"{fault} Example args: {json.dumps([json.dumps(function.example)])}"


def unknown_skill(matches: Sequence[str], searchable: bool, tools: ToolNames) -> str:
    if matches:
        return f"No skill has that name. Call {tools.load} with {' or '.join(matches)}, if meant."
    if searchable:
        return f"No skill has that name. Call {tools.search} to find one."
    return f"No skill has that name. Call {tools.load} with a name from the list of skills."


def not_loaded(name: str, tools: ToolNames) -> str:
    return f"Call {tools.load} for {name} first, read its instructions, then repeat this call."


def not_user_invocable(name: str) -> str:
    return f"{name} cannot be called by name: it sets user-invocable to false."


def unknown_item(kind: str, skill: str, matches: Sequence[str], known: Sequence[str]) -> str:
    if not known:
        return f"{skill} has no {kind}s. Go on with its instructions."
    if matches:
        return f"{skill} has no such {kind}. Did you mean {' or '.join(map(one_line, matches))}?"
    return f"{skill} has no such {kind}. Call again with one of: {_some(known, 20)}"


def is_folder(contents: Sequence[str]) -> str:
    return f"That is a folder. Call again with something in it: {_some(contents, 300)}"


def ambiguous_script(candidates: Sequence[str]) -> str:
    return f"Several scripts have that name. Call again with one of: {_some(candidates, 20)}"


def past_the_end(size: int) -> str:
    return f"offset is past the end of the file, which has {size:,} bytes."


SCRIPTS_OFF = "Scripts are turned off. Go on without running one."
RESOURCES_OFF = "Reading a skill's files is turned off. Go on with its instructions."
DECLINED = "The run was not approved. Do not try it again; ask the user, or go on without it."
STALE = (
    "The skill changed at its source after this run began. It is being refreshed, and will work "
    "again after the user's next message."
)
SOURCE_FAILED = "The skill's source cannot be reached just now. Go on without this file."


def no_sandbox(reason: str) -> str:
    return f"This skill is untrusted, and its scripts need a sandbox. Tell the user: {reason}"


def crashed(error: Exception) -> str:
    # The exception's own text goes to the log only: it may hold a secret.
    return f"The call failed with {type(error).__name__}. The application has logged the details."
