"""Where agents keep skills on a person's machine."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .._skill.errors import SkillError
from .._skill.model import Skill


class AgentFolders(NamedTuple):
    project: str
    user: str
    system: str | None = None


AGENT_FOLDERS: Mapping[str, AgentFolders] = frozendict(
    {
        "agents": AgentFolders(".agents/skills", "~/.agents/skills"),
        "claude": AgentFolders(".claude/skills", "~/.claude/skills"),
        "copilot": AgentFolders(".github/skills", "~/.copilot/skills"),
        "cursor": AgentFolders(".cursor/skills", "~/.cursor/skills"),
        "gemini": AgentFolders(".gemini/skills", "~/.gemini/skills"),
        "windsurf": AgentFolders(".windsurf/skills", "~/.codeium/windsurf/skills"),
        "codex": AgentFolders(".codex/skills", "~/.codex/skills"),
        "kiro": AgentFolders(".kiro/skills", "~/.kiro/skills"),
        "opencode": AgentFolders(".opencode/skills", "~/.config/opencode/skills"),
        "praisonai": AgentFolders(".praison/skills", "~/.praisonai/skills", "/etc/praison/skills"),
    }
)

_OTHER_NAMES = {"claude-code": "claude", "github-copilot": "copilot", "gemini-cli": "gemini"}
_OTHER_NAMES |= {"openai-codex": "codex", "codex-cli": "codex", "praison": "praisonai"}
_SYSTEMS = {"linux": "linux", "macos": "darwin", "darwin": "darwin", "mac": "darwin"}
_SYSTEMS |= {"osx": "darwin", "windows": "win32", "win32": "win32"}


def _canonical(agent: str) -> str:
    name = "-".join(agent.lower().replace("_", " ").split())
    return _OTHER_NAMES.get(name, name)


def choose_agents(agents: Iterable[str]) -> frozenset[str]:
    chosen = frozenset(map(_canonical, agents))
    if unknown := sorted(chosen - AGENT_FOLDERS.keys()):
        raise SkillError(f"Unknown agent {unknown[0]!r}. Choose from {', '.join(AGENT_FOLDERS)}.")
    return chosen


def usual_folders(project: str, agents: frozenset[str] | None) -> list[str]:
    """The project's folders, then the user's, then the system's. Every agent reads `.agents`."""
    chosen = [
        folders
        for agent, folders in AGENT_FOLDERS.items()
        if agents is None or agent in agents or agent == "agents"
    ]
    return [
        *(os.path.join(project, folders.project) for folders in chosen),
        *(os.path.expanduser(folders.user) for folders in chosen),
        *(folders.system for folders in chosen if folders.system),
    ]


def suits(skill: Skill, agents: frozenset[str] | None) -> bool:
    """Whether `platforms` allows this system and the chosen agents. Authors use it for both."""
    platforms = set(map(_canonical, skill.platforms))
    if platforms & {"all", "any", "*"}:
        return True
    systems = {_SYSTEMS[platform] for platform in platforms & _SYSTEMS.keys()}
    named_agents = platforms - _SYSTEMS.keys()
    if systems and sys.platform not in systems:
        return False
    return not (agents and named_agents) or not named_agents.isdisjoint(agents)
