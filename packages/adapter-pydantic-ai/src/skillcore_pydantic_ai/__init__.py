"""Agent Skills for Pydantic AI."""

from importlib.util import find_spec

if not find_spec("pydantic_ai"):
    raise ImportError(
        "skillcore_pydantic_ai needs Pydantic AI. "
        "Install skillcore with its extra: skillcore[pydantic-ai]"
    )

from ._capability import SkillsCapability

__all__ = ["SkillsCapability"]
