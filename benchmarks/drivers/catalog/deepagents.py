"""Calls SkillsMiddleware's two public hooks. It has no tools: the agent uses read_file/execute."""

from _bench import ROOT, measure

from deepagents.backends import FilesystemBackend
from deepagents.middleware import SkillsMiddleware
from langchain.agents.middleware import ModelRequest


def discover():
    skills = SkillsMiddleware(
        backend=FilesystemBackend(root_dir=ROOT, virtual_mode=True), sources=["/"]
    )
    state = skills.before_agent({}, None, {})
    request = skills.modify_request(ModelRequest(model=None, messages=[], state=state))
    return request.system_message.text, []


measure(discover)
