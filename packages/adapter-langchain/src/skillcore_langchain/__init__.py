"""Agent Skills for LangChain. Only `SkillsMiddleware` needs more than langchain-core."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

if not find_spec("langchain_core"):
    raise ImportError("This adapter needs langchain-core. Install the extra: skillcore[langchain]")

from ._messages import move_attachments as move_attachments
from ._tools import skill_tools as skill_tools

if TYPE_CHECKING:
    from ._middleware import SkillsMiddleware as SkillsMiddleware
else:
    # SkillsMiddleware is left out, so that `import *` works with langchain-core alone.
    __all__ = ["move_attachments", "skill_tools"]

    def __getattr__(name: str) -> object:
        if name != "SkillsMiddleware":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if not find_spec("langchain"):
            raise ImportError(
                "SkillsMiddleware needs the langchain package. Install it beside "
                "skillcore[langchain], or use skill_tools."
            )
        from ._middleware import SkillsMiddleware

        return SkillsMiddleware
