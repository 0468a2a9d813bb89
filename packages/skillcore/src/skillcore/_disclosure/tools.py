"""The four tools, and which of them a set of skills calls for."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from .._skill.errors import SkillError
from .._skill.model import Skill
from . import wording

# How many skills' files may be listed to decide on one tool.
_SAMPLE = 32

_TEXT = {"type": "string"}


class ToolNames(NamedTuple):
    load: str = "load_skill"
    read: str = "read_skill_resource"
    run: str = "run_skill_script"
    search: str = "search_skills"


class Tool(NamedTuple):
    """A tool as a model is shown it. `parameters` is a strict JSON Schema."""

    name: str
    description: str
    parameters: dict[str, Any]


def define_tools(names: ToolNames) -> dict[str, Tool]:
    def tool(name: str, description: str, **properties: dict[str, Any]) -> Tool:
        parameters = {
            "type": "object",
            "properties": {key: dict(schema) for key, schema in properties.items()},
            "required": list(properties),
            "additionalProperties": False,
        }
        return Tool(name, description, parameters)

    tools = (
        tool(names.load, wording.LOAD_TOOL, skill_name=_TEXT),
        tool(
            names.read,
            wording.READ_TOOL,
            skill_name=_TEXT,
            resource_name=_TEXT,
            offset={"type": ["integer", "null"]},
        ),
        tool(
            names.run,
            wording.RUN_TOOL,
            skill_name=_TEXT,
            script_name=_TEXT,
            args={"type": ["array", "null"], "items": dict(_TEXT)},
            stdin={"type": ["string", "null"]},
        ),
        tool(names.search, wording.SEARCH_TOOL, query=_TEXT),
    )
    return {tool.name: tool for tool in tools}


def any_has_files(skills: Collection[Skill]) -> bool:
    likely = [skill for skill in skills if skill.home.may_have_files]
    return _any_has(lambda skill: skill.files, likely, ())


def any_has_scripts(skills: Collection[Skill]) -> bool:
    likely = [skill for skill in skills if skill.home.may_have_scripts]
    others = (s for s in skills if s.home.may_have_files and not s.home.may_have_scripts)
    return _any_has(lambda skill: skill.scripts, likely, others)


def _any_has(find: Callable[[Skill], object], likely: list[Skill], others: Iterable[Skill]) -> bool:
    """Look in the likeliest few skills. For the rest, go by what discovery saw in passing."""
    for skill in islice(chain(likely, others), _SAMPLE):
        with suppress(SkillError):
            if find(skill):
                return True
    return len(likely) > _SAMPLE
