"""Agent Skills for OpenAI's client and Agents SDK. Only `AgentSkills` needs either installed."""

from typing import TYPE_CHECKING

from ._chat import ChatSkills as ChatSkills
from ._responses import ResponsesSkills as ResponsesSkills
lazy from ._hosted import HostedSkills as HostedSkills

if TYPE_CHECKING:
    from ._agents import AgentSkills as AgentSkills
else:
    # AgentSkills is left out, so that `import *` and `help` work without the Agents SDK.
    __all__ = ["ChatSkills", "HostedSkills", "ResponsesSkills"]

    def __getattr__(name: str) -> object:
        if name != "AgentSkills":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from ._agents import AgentSkills

        return AgentSkills
