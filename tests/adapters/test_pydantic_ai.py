"""What is particular to Pydantic AI. The rest is in test_scenarios.py."""

import asyncio

import pytest

pytest.importorskip("pydantic_ai")

from pydantic_ai import Agent, AgentSpec, CachePoint, DeferredToolRequests
from pydantic_ai.capabilities import ModelFallback, PrepareTools, ProcessHistory
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import ModelRequest

from skillcore import Toolkit
from skillcore_pydantic_ai import SkillsCapability
from tests.adapters.drivers.pydantic_ai import Summarise, scripted
from tests.adapters.harness import SUMMARY, Model, everything_sent, load, read, run
from tests.support.openai_stub import OpenAIStub, call
from tests.support.skills import write_skill


def agent_for(turns, *capabilities, **settings):
    model = Model({"Help.": list(turns)})
    return Agent(scripted(model), capabilities=capabilities, **settings), model.requests


@pytest.mark.parametrize(
    ("entry", "tools"), [("{library}", 3), ("{{skills: [{library}], scripts: false}}", 2)]
)
def test_it_loads_from_a_yaml_agent_spec(library, tmp_path, entry, tools):
    spec = tmp_path / "agent.yaml"
    spec.write_text(f"capabilities:\n  - SkillsCapability: {entry.format(library=library)}\n")
    model = Model({"Help.": [load("notes")]})
    types = [SkillsCapability]
    Agent.from_file(spec, model=scripted(model), custom_capability_types=types).run_sync("Help.")
    assert len(model.requests[0].tools) == tools
    assert "Notes body." in model.requests[-1].results[0]


def test_it_is_in_the_json_schema_of_a_spec():
    schema = AgentSpec.model_json_schema_with_capabilities([SkillsCapability])
    assert "requires_approval" in str(schema["$defs"]["spec_params_SkillsCapability"])


def test_arguments_that_are_json_but_no_object_do_not_end_a_run(library):
    turns = [call("load_skill", raw) for raw in ("[1]", '"notes"', "null", "7", "")]
    agent, requests = agent_for(turns, SkillsCapability(library), retries=0)
    agent.run_sync("Help.")
    assert [result[:7] for result in requests[-1].results] == ["Error: "] * 5


@pytest.mark.parametrize("order", [1, -1])
def test_instructions_survive_a_history_processor_in_either_order(library, order):
    trim = ProcessHistory(lambda messages: [messages[0], *messages[1:][-2:]])
    turns = load("notes"), read("notes", "guide.md"), read("notes", "guide.md")
    agent, requests = agent_for(turns, *[trim, SkillsCapability(library)][::order])
    agent.run_sync("Help.")
    assert [everything_sent(request).count("Notes body.") for request in requests] == [0, 1, 1, 1]
    assert requests[-1].results == ["The guide's text."]


def test_instructions_survive_a_compaction_between_runs(library):
    class SummaryAlone(Summarise):
        async def compact_history(self, ctx, request):
            result = await super().compact_history(ctx, request)
            result.messages = [ModelRequest([result.part])]
            return result

    agent, requests = agent_for([load("notes")], SkillsCapability(library), SummaryAlone())
    compacted = asyncio.run(agent.compact_history(agent.run_sync("Help.").all_messages()))
    agent.run_sync("Help.", message_history=compacted.all_messages())
    assert requests[-1].results == []
    assert "Notes body." in everything_sent(requests[-1])


def test_a_command_leaves_the_prompt_and_the_stored_history_as_they_are(library):
    agent, requests = agent_for([], SkillsCapability(library, commands=True))
    prompt = ["/deploy staging", CachePoint()]
    result = agent.run_sync(prompt)
    reminder, sent = requests[0].body["messages"][0].parts
    assert "Deploy to staging." in reminder.content
    assert sent.content == prompt
    assert b"Deploy to" not in result.all_messages_json()


def test_only_the_scripts_that_a_function_picks_pause_and_no_faulty_call_does(library):
    skills = SkillsCapability(library, requires_approval=lambda request: "write" in request.args)
    scripts = [run("notes", *rest) for rest in (["no.py", "write"], ["note.py", "list"])]
    turns = load("notes"), scripts, run("notes", "note.py", "write", "a")
    agent, requests = agent_for(turns, skills, output_type=[str, DeferredToolRequests])
    [paused] = agent.run_sync("Help.").output.approvals
    _, faulty, listed = requests[-1].results
    assert "no such script" in faulty
    assert "holds []" in listed
    assert paused.args_as_dict()["args"] == ["write", "a"]


def test_it_can_wait_to_be_loaded_like_any_capability(library):
    skills = SkillsCapability(library, id="skills", description="Skills.", defer_loading=True)
    turns = call("load_capability", id="skills"), load("notes"), read("notes", "guide.md")
    agent, requests = agent_for(turns, skills)
    agent.run_sync("Help.")
    assert "Keeps notes." not in everything_sent(requests[0])
    assert "Keeps notes." in everything_sent(requests[1])
    assert requests[-1].results[-1] == "The guide's text."


def test_one_that_waited_to_be_loaded_also_restores_instructions_after_a_compaction(library):
    skills = SkillsCapability(library, id="skills", description="Skills.", defer_loading=True)
    guide = read("notes", "guide.md")
    turns = call("load_capability", id="skills"), load("notes"), load("notes"), guide
    agent, requests = agent_for(turns, skills, Summarise(4))
    agent.run_sync("Help.")
    assert "already loaded" in requests[-2].results[-1]
    assert SUMMARY in everything_sent(requests[-1])
    assert everything_sent(requests[-1]).count("Notes body.") == 1


@pytest.mark.parametrize("deferred", [False, True])
def test_a_fallback_model_gets_the_instructions_too(library, deferred):
    def down(request):
        raise ModelHTTPError(500, "first")

    waiting = {"id": "skills", "description": "Skills.", "defer_loading": deferred}
    backup = Model({"/deploy now": []})
    skills = SkillsCapability(library, commands=True, **waiting)
    agent = Agent(scripted(down), capabilities=[skills, ModelFallback(scripted(backup))])
    agent.run_sync("/deploy now")
    assert "Deploy to now." in everything_sent(backup.requests[0])


def test_two_capabilities_with_different_tool_names_keep_apart(library, tmp_path):
    second = Toolkit(write_skill(tmp_path, "other"), tool_names={"load_skill": "open_playbook"})
    turns = load("notes"), call("open_playbook", skill_name="other"), load("other")
    agent, requests = agent_for(turns, SkillsCapability(library), SkillsCapability(second))
    agent.run_sync("Help.")
    assert [result[:6] for result in requests[-1].results] == ["<skill", "<skill", "Error:"]


@pytest.mark.parametrize("api", ["OpenAIChatModel", "OpenAIResponsesModel"])
def test_openai_accepts_the_files_and_a_reminder(library, api):
    pytest.importorskip("openai")
    from pydantic_ai.models import openai
    from pydantic_ai.providers.openai import OpenAIProvider

    turns = load("notes"), [read("notes", "logo.png"), read("notes", "form.pdf")]
    with OpenAIStub(turns) as stub:
        model = getattr(openai, api)("stub", provider=OpenAIProvider(stub.url, "dummy"))
        Agent(model, capabilities=[SkillsCapability(library), Summarise(2)]).run_sync("Help.")
    last = stub.requests[-1]
    assert [part.kind for part in last.parts if part.kind in ("image", "file")] == ["image", "file"]
    assert [part.role for part in last.parts if "Notes body." in part.text] == ["user"]


def test_a_tool_that_the_application_withholds_cannot_be_called(library, tmp_path):
    async def no_scripts(ctx, tools):
        return [tool for tool in tools if tool.name != "run_skill_script"]

    skills = SkillsCapability(Toolkit(library, workdir=tmp_path))
    turns = load("notes"), run("notes", "note.py", "write", "ran")
    agent, requests = agent_for(turns, skills, PrepareTools(no_scripts))
    agent.run_sync("Help.")
    assert "Unknown tool name" in everything_sent(requests[-1])
    assert not (tmp_path / "ran").exists()


def test_a_search_that_is_not_offered_spends_no_retries(library):
    turns = [call("search_skills", query="prose")] * 5
    agent, requests = agent_for(turns, SkillsCapability(library), retries=0)
    agent.run_sync("Help.")
    assert len(requests[-1].results) == 5
    assert requests[-1].results[0] == Toolkit(library).session().call(*turns[0]).text
    assert not any("search_skills" in request.tools for request in requests)
