"""What is particular to the OpenAI Agents SDK. The rest is in test_scenarios.py."""

import asyncio
import gc

import pytest

pytest.importorskip("agents")

from agents import Agent, AgentHooks, OpenAIResponsesModel, Runner

from skillcore import SkillError, Toolkit
from skillcore_openai import AgentSkills
from tests.adapters.drivers.openai import async_client
from tests.adapters.harness import Model, everything_sent, load, read, run
from tests.support.openai_stub import OpenAIStub, call


@pytest.fixture
def stub():
    with OpenAIStub() as stub:
        yield stub


def agent_on(stub, **settings):
    return Agent("a", model=OpenAIResponsesModel("stub", async_client(stub)), **settings)


def converse(agent, prompt="Help.", **settings):
    return asyncio.run(Runner.run(agent, prompt, **settings))


def test_the_tools_and_instructions_work_without_attach(library, stub):
    skills = AgentSkills(library)
    scripts = run("notes", "note.py", "write", "a"), run("notes", "note.py", "list")
    stub.script = [*scripts, load("notes"), load("notes")]
    converse(agent_on(stub, instructions=skills.instructions, tools=skills.tools))
    _, listed, first, second = stub.requests[-1].results
    assert stub.requests[0].system == Toolkit(library).catalog
    assert "holds ['a']" in listed
    assert "Notes body." in first == second


def test_the_agents_own_instructions_and_hooks_still_run(library, stub):
    events = []

    class Hooks(AgentHooks):
        async def on_llm_end(self, context, agent, response):
            events.append("model")

        async def on_tool_end(self, context, agent, tool, result):
            events.append(tool.name)

    stub.script = [load("notes")]
    agent = agent_on(stub, instructions=lambda run, agent: f"Serve {run.context}.", hooks=Hooks())
    converse(AgentSkills(library).attach(agent), context="acme")
    assert stub.requests[0].system == f"Serve acme.\n\n{Toolkit(library).catalog}"
    assert events == ["model", "load_skill", "model"]
    assert agent.tools == []


def test_where_the_server_holds_the_history_nothing_is_refused_or_sent_twice(library, stub):
    agent = AgentSkills(library, commands=True).attach(agent_on(stub))
    guide = read("notes", "guide.md")
    stub.script = [load("notes"), guide, "Done.", guide, guide]
    first = converse(agent, "/deploy now", auto_previous_response_id=True)
    converse(agent, "More.", previous_response_id=first.last_response_id)
    last = stub.requests[-1]
    assert last.results[1:] == ["The guide's text."] * 3
    assert [everything_sent(last).count(text) for text in ("Notes body.", "Deploy to")] == [1, 1]


def test_parallel_runs_of_an_agent_used_as_a_tool_share_nothing(library, stub):
    skills = AgentSkills(library)
    helper = skills.attach(agent_on(stub)).as_tool("helper", "Helps.")
    turns = {
        name: [
            load("notes"),
            run("notes", "note.py", "write", name),
            run("notes", "note.py", "list"),
        ]
        for name in ("a", "b")
    }
    stub.script = Model({**turns, "Help.": [[call("helper", input=name) for name in turns]]})
    converse(skills.attach(agent_on(stub, tools=[helper])))
    last = {request.parts[1].text: request for request in stub.requests}
    assert [last[name].results[-1][-11:] for name in turns] == ["holds ['a']", "holds ['b']"]


def test_a_run_resumed_in_the_same_process_keeps_its_folder(library, stub):
    agent = AgentSkills(library, needs_approval=True).attach(agent_on(stub))
    stub.script = [load("notes"), *(run("notes", "note.py", "write", name) for name in "ab")]
    result = converse(agent)
    while result.interruptions:
        state = result.to_state()
        state.approve(result.interruptions[0])
        result = converse(agent, state)
    assert "holds ['a', 'b']" in stub.requests[-1].results[-1]
    assert result.context_wrapper.tool_input is None


def test_tenants_tool_names_must_be_declared(library, stub):
    names = {"load_skill": "open_playbook"}
    toolkit = Toolkit(library, tool_names=names)
    with pytest.raises(SkillError, match="tool_names"):
        converse(AgentSkills(lambda run: toolkit).attach(agent_on(stub)))
    converse(AgentSkills(lambda run: toolkit, tool_names=names).attach(agent_on(stub)))
    assert "open_playbook" in stub.requests[0].tools


def test_nothing_of_a_finished_run_is_kept(library, stub):
    skills = AgentSkills(library)
    stub.script = [load("notes")]
    converse(skills.attach(agent_on(stub)))
    gc.collect()
    assert not skills._runs


def test_a_workdir_function_keeps_the_folder_where_the_server_has_the_history(
    library, stub, tmp_path
):
    toolkit = Toolkit(library, workdir=lambda skill, run: tmp_path / run.context)
    agent = AgentSkills(toolkit).attach(agent_on(stub))
    stub.script = [run("notes", "note.py", "write", "a"), "Done.", run("notes", "note.py", "list")]
    first = converse(agent, context="chat-7")
    converse(agent, "More.", context="chat-7", previous_response_id=first.last_response_id)
    assert "holds ['a']" in stub.requests[-1].results[-1]
