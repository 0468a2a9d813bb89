"""Making real skills acceptable to the extension's clients, which are strict.

A client drops a skill unless its name, its URI and its frontmatter agree and follow the
specification. A SKILL.md that does is served as it is. Any other gets new frontmatter.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any

from mcp.extensions.skills.catalog import SkillCatalog, SkillDefinition
from mcp.extensions.skills.types import is_skill_name

from skillcore import Skill

SKILL_FILE = "SKILL.md"


def by_served_name(skills: Sequence[Skill]) -> dict[str, Skill]:
    """Each skill under its own name if that is allowed, or else the nearest one that is free."""
    served = {skill.name: skill for skill in skills if is_skill_name(skill.name)}
    for skill in skills:
        if skill.name not in served:
            name = re.sub("[^a-z0-9]+", "-", skill.name.lower())[:55].strip("-")
            if not name or name in served:
                name = f"{name or 'skill'}-{sha256(skill.name.encode()).hexdigest()[:8]}"
            served.setdefault(name, skill)
    return served


def skill_file(name: str, skill: Skill) -> tuple[bytes, dict[str, Any]]:
    """The SKILL.md to serve under `name`, and its frontmatter as a client will read it."""
    data = skill.read(SKILL_FILE)
    with suppress(ValueError):
        [entry] = SkillCatalog({f"{name}/{SKILL_FILE}": data}).skills.values()
        if entry.description.strip() == skill.description:
            return data, entry.frontmatter
    rewritten = SkillCatalog(
        SkillDefinition(
            name=name,
            description=skill.description[:1024],
            instructions="",
            frontmatter=_optional_fields(skill),
        )
    )
    [header], [entry] = rewritten.files.values(), rewritten.skills.values()
    return f"{str(header).rstrip()}\n\n{skill.read_instructions()}\n".encode(), entry.frontmatter


def _optional_fields(skill: Skill) -> dict[str, Any]:
    specified = {
        "license": skill.license,
        "compatibility": (skill.compatibility or "")[:500],
        "allowed-tools": " ".join(skill.allowed_tools),
        "metadata": {
            key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for key, value in skill.metadata.items()
        },
    }
    others = {
        key: value
        for key, value in skill.frontmatter.items()
        if key.lower() not in ("name", "description", *specified)
    }
    return {key: value for key, value in specified.items() if value} | others
