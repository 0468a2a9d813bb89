"""Agent Skills for Pydantic AI."""

from importlib.util import find_spec

if not find_spec("pydantic_ai"):
    raise ImportError("This adapter needs Pydantic AI. Install the extra: skillcore[pydantic-ai]")

from ._capability import SkillsCapability

__all__ = ["SkillsCapability"]
