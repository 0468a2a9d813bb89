"""Writes docs/cli.md from the commands' declarations: python -m tests.cli.reference"""

from pathlib import Path

from skillcore_cli._agent.choice import DEFAULTS
from skillcore_cli._commands import COMMANDS

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"

OPENING = """\
# The `skillcore` command

<!-- Generated from the commands by `python -m tests.cli.reference`. Do not edit. -->

```sh
pip install ".[agent]"    # the extra is for the commands that talk to a model
skillcore create --name sales --description "Summarise sales CSV files" --script
skillcore validate sales
skillcore run "Summarise sales.csv" --skills sales
```

Data goes to stdout and messages to stderr. Colour appears only on a terminal, and `NO_COLOR`
turns it off. The exit code is 0 for success, 1 for findings or failure, 2 for a wrong command
line, and 130 after an interruption.

An option that takes a list gives up its last word if the command's own argument is missing, so
`skillcore show --dirs skills pdf` works.
"""

MODELS = """\
## Models

`create`, `learn` and `run` take their model from `--llm`, else from `SKILLCORE_MODEL`, else from
the first key below that is set. They are tested through the real SDKs against local stubs, and
have not been measured with a live model.

| Service | Set | Default model |
|---|---|---|
| OpenAI | `OPENAI_API_KEY` | `{openai}` |
| Anthropic | `ANTHROPIC_API_KEY` | `{anthropic}` |
| A server with OpenAI's Chat Completions | `OPENAI_BASE_URL`, and a key if it needs one | |

A name that starts with `claude` goes to Anthropic, and any other to OpenAI or the compatible
server. The prefixes `anthropic:` and `openai:` choose outright.
"""


def reference():
    index = ["| Command | Purpose |", "|---|---|"]
    index += [f"| [`{c.name}`](#{c.name}) | {prose(c.summary)} |" for c in COMMANDS]
    parts = [OPENING, "\n".join(index), MODELS.format(**DEFAULTS), *map(section, COMMANDS)]
    return "\n\n".join(part.strip() for part in parts) + "\n"


def section(command):
    lines = [f"## {command.name}", "", prose(f"{command.summary}. {command.details}").strip(), ""]
    if command.arguments:
        lines += ["| Argument | Meaning |", "|---|---|", *map(row, command.arguments), ""]
    return "\n".join([*lines, "```sh", *command.examples, "```"])


def row(argument):
    names, settings, _ = argument
    value = settings.get("metavar") or names[-1].lstrip("-").upper()
    value += "..." * (settings.get("nargs") in ("+", "*"))
    if not names[0].startswith("-"):
        form = value
    else:
        form = ", ".join(names) + f" {value}" * (settings.get("action") != "store_true")
    meaning = prose(settings["help"] % settings) + " (required)" * settings.get("required", False)
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{form}`", meaning)) + " |"


def prose(text):
    return text.replace("<", "&lt;")


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
