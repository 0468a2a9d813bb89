"""Agent Skills for OpenAI's client and Agents SDK. Only `AgentSkills` needs either installed."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._chat import ChatSkills as ChatSkills
from ._responses import ResponsesSkills as ResponsesSkills

if TYPE_CHECKING:
    from ._agents import AgentSkills as AgentSkills
    from ._hosted import HostedSkills as HostedSkills
else:
    _MODULES = {"AgentSkills": "._agents", "HostedSkills": "._hosted"}

    # AgentSkills is left out, so that `import *` works without the Agents SDK.
    __all__ = ["ChatSkills", "HostedSkills", "ResponsesSkills"]

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)
