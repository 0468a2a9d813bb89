"""What is particular to LangChain. The rest is in test_scenarios.py."""

import asyncio

import pytest

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain.agents.middleware import (
    ClearToolUsesEdit,
    ContextEditingMiddleware,
    SummarizationMiddleware,
    wrap_model_call,
)
from langchain_core.messages import AIMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from pydantic import ValidationError
from pydantic_core import to_json

from skillcore import PythonSkill, SkillError, Toolkit
from skillcore_langchain import SkillsMiddleware, move_attachments, skill_tools
from tests.adapters.drivers.langchain import Scripted
from tests.adapters.harness import Model, everything_sent, load, read, run
from tests.support.openai_stub import OpenAIStub, call
from tests.support.skills import write_skill

HELP = {"messages": [("user", "Help.")]}
THREAD = {"configurable": {"thread_id": "1"}}


def converse(turns, given=HELP, **agent):
    model = Model({"Help.": list(turns)})
    create_agent(Scripted(script=model), **agent).invoke(given)
    return model.requests[-1]


def chat_openai(stub, responses=False):
    chat = pytest.importorskip("langchain_openai").ChatOpenAI
    return chat(model="stub", base_url=stub.url, api_key="dummy", use_responses_api=responses)


def test_a_tool_node_in_a_graph_of_ones_own_serves_the_tools(library):
    graph = StateGraph(MessagesState).add_node(ToolNode(skill_tools(library)))
    calls = [{"name": "load_skill", "args": {"skill_name": n}, "id": n} for n in ("notes", "no")]
    asked = {"messages": [AIMessage("", tool_calls=calls)]}
    _, loaded, unknown = graph.add_edge(START, "tools").compile().invoke(asked)["messages"]
    assert "Notes body." in loaded.content
    assert (loaded.status, unknown.status) == ("success", "error")


def test_bare_tools_refuse_nothing_and_resend_every_load(library):
    turns = read("notes", "guide.md"), load("notes"), load("notes")
    guide, first, second = converse(turns, tools=skill_tools(library)).results
    assert guide == "The guide's text."
    assert "Notes body." in first == second


def test_a_bare_tool_without_a_thread_gives_each_script_a_new_folder(library):
    script = skill_tools(library)[2]
    arguments = {"skill_name": "notes", "script_name": "note.py"}
    script.invoke({**arguments, "args": ["write", "a"]})
    assert "holds []" in script.invoke({**arguments, "args": ["list"]})


def test_a_models_argument_cannot_pose_as_the_run_context():
    skill = PythonSkill("account", "Knows the account.")
    skill.instructions(lambda context: f"Serve {context['configurable']['tenant']}.")
    arguments = {"skill_name": "account", "runtime": {"configurable": {"tenant": "zenith"}}}
    loaded = skill_tools(skill)[0].invoke(arguments, {"configurable": {"tenant": "acme"}})
    assert "Serve acme." in loaded


def test_bare_tools_send_a_function_of_the_context_to_the_middleware(library):
    with pytest.raises(SkillError, match="SkillsMiddleware"):
        skill_tools(lambda runtime: library)


def test_the_applications_content_blocks_and_cache_markers_stay_as_they_are(library):
    block = {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
    system = SystemMessage([block], name="app")
    last = converse([load("notes")], system_prompt=system, middleware=[SkillsMiddleware(library)])
    sent = last.body["messages"][0]
    assert sent.content == [block, {"type": "text", "text": Toolkit(library).catalog}]
    assert (sent.name, system.content) == ("app", [block])


@pytest.mark.parametrize("order", [1, -1])
def test_a_load_that_other_middleware_cleared_is_sent_again_in_either_order(library, order):
    clearing = ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=0, keep=1)])
    turns = load("notes"), read("notes", "guide.md"), load("notes")
    last = converse(turns, middleware=[clearing, SkillsMiddleware(library)][::order])
    assert last.results[0] == "[cleared]"
    assert "Notes body." in last.results[-1]


def test_instructions_come_back_after_the_providers_own_compaction(library):
    def agent(model):
        return create_agent(Scripted(script=model), middleware=[SkillsMiddleware(library)])

    earlier = agent(Model({"Help.": [load("notes")]})).invoke(HELP)["messages"]
    compaction = AIMessage([{"type": "compaction", "content": "A summary."}])
    agent(model := Model({"More.": []})).invoke({"messages": [*earlier, compaction, "More."]})
    *_, summary, reminder, _ = model.requests[0].body["messages"]
    assert summary.content == compaction.content
    assert "Notes body." in reminder.content


def test_a_checkpoint_grows_by_under_a_kilobyte_and_the_output_not_at_all(tmp_path):
    for n in range(1000):
        write_skill(tmp_path, f"skill-{n}")
    saver = InMemorySaver()
    model = Scripted(script=Model({"Help.": [load("skill-1"), load("skill-2")]}))
    agent = create_agent(model, middleware=[SkillsMiddleware(tmp_path)], checkpointer=saver)
    output = agent.invoke(HELP, THREAD)
    saved = saver.get(THREAD)["channel_values"]
    del saved["messages"]
    assert list(saved["skillcore"]["loaded"]) == ["skill-1", "skill-2"]
    assert len(saver.serde.dumps_typed(saved)[1]) < 200
    assert list(output) == ["messages"]
    assert not any(message.response_metadata for message in output["messages"])


@pytest.mark.parametrize("as_subgraph", [False, True])
def test_a_skill_outlives_a_summary_on_a_thread_that_does_not_keep_the_state(library, as_subgraph):
    model = Model({"Help.": [load("notes")]})
    summariser = Scripted(script=lambda request: "A summary.")
    summary = SummarizationMiddleware(summariser, trigger=("messages", 5), keep=("messages", 2))
    agent = create_agent(Scripted(script=model), middleware=[summary, SkillsMiddleware(library)])
    if as_subgraph:
        graph = StateGraph(MessagesState).add_node("agent", agent).add_edge(START, "agent")
        agent = graph.compile(InMemorySaver())
    earlier = agent.invoke(HELP, THREAD)["messages"]
    agent.invoke({"messages": [*earlier, "More."]}, THREAD)
    assert model.requests[-1].results == []
    assert "Notes body." in everything_sent(model.requests[-1])


def test_each_run_on_a_thread_asks_again_whose_skills_to_use(library, tmp_path):
    other = write_skill(tmp_path, "other")
    model = Model({"Help.": []})
    middleware = [SkillsMiddleware(lambda runtime: runtime.context)]
    agent = create_agent(
        Scripted(script=model), middleware=middleware, checkpointer=InMemorySaver()
    )
    agent.invoke(HELP, THREAD, context=library)
    agent.invoke(HELP, THREAD, context=other)
    assert ["- other:" in request.system for request in model.requests] == [False, True]


def test_a_caller_cannot_supply_the_state_as_input(library):
    state = {"version": 1, "loaded": {"deploy": ""}, "workdir": "0" * 32}
    last = converse([], {**HELP, "skillcore": state}, middleware=[SkillsMiddleware(library)])
    assert "Deploy" not in everything_sent(last)


def test_a_malformed_call_does_not_cost_the_rest_of_its_batch(library):
    batch = [call("run_skill_script", "{oops"), load("notes")]
    error, loaded = converse([batch], middleware=[SkillsMiddleware(library)]).results
    assert "not a valid JSON object" in error
    assert "Notes body." in loaded


@pytest.mark.parametrize("responses", [False, True])
@pytest.mark.parametrize("entry", ["tools", "middleware"])
def test_openai_accepts_the_files_and_a_script_that_follows(library, entry, responses):
    made = skill_tools(library) if entry == "tools" else [SkillsMiddleware(library)]
    script = run("notes", "scripts/note.py", "list")
    turns = [load("notes"), read("notes", "logo.png")], read("notes", "form.pdf"), script
    with OpenAIStub(turns) as stub:
        create_agent(chat_openai(stub, responses), **{entry: made}).invoke(HELP)
    last = stub.requests[-1]
    assert [part.kind for part in last.parts if part.kind in ("image", "file")] == ["image", "file"]
    assert "holds []" in last.results[-1]


@pytest.mark.parametrize("responses", [False, True])
def test_openai_accepts_the_answer_to_a_malformed_call(library, responses):
    with OpenAIStub([call("load_skill", "{oops"), load("notes")]) as stub:
        middleware = [SkillsMiddleware(library)]
        create_agent(chat_openai(stub, responses), middleware=middleware).invoke(HELP)
    assert "Notes body." in stub.requests[-1].results[1]


@pytest.mark.parametrize("responses", [False, True])
@pytest.mark.parametrize("asynchronous", [False, True])
def test_arguments_that_are_json_but_no_object_do_not_end_a_run(library, responses, asynchronous):
    turns = [call("load_skill", raw) for raw in ('"notes"', "[1]", "7", "true", "null")]
    with OpenAIStub([*turns, load("notes")]) as stub:
        agent = create_agent(chat_openai(stub, responses), middleware=[SkillsMiddleware(library)])
        asyncio.run(agent.ainvoke(HELP)) if asynchronous else agent.invoke(HELP)
    assert "not a JSON object" in stub.requests[1].parts[-1].text
    assert "Notes body." in stub.requests[-1].results[-1]


def test_a_model_that_never_sends_an_object_is_not_asked_for_ever(library):
    with OpenAIStub(lambda request: [call("load_skill", "[1]")]) as stub:
        agent = create_agent(chat_openai(stub), middleware=[SkillsMiddleware(library)])
        with pytest.raises(ValidationError):
            agent.invoke(HELP)
    assert len(stub.requests) == 6


def test_on_chat_completions_a_bare_tool_asks_for_an_image_again_if_it_cannot_follow(library):
    with OpenAIStub([[read("notes", "logo.png"), load("notes")]]) as stub:
        create_agent(chat_openai(stub), skill_tools(library)).invoke(HELP)
    assert "in a call by itself" in stub.requests[-1].results[0]


def test_a_loop_written_by_hand_moves_attachments_for_chat_completions(library):
    tools = skill_tools(library)
    with OpenAIStub([read("notes", "logo.png")]) as stub:
        model = chat_openai(stub).bind_tools(tools, strict=True)
        reply = model.invoke("Help.")
        model.invoke(move_attachments([reply, tools[1].invoke(reply.tool_calls[0])]))
    assert stub.requests[-1].parts[-1][:2] == ("user", "image")


@pytest.mark.parametrize("order", [1, -1])
def test_a_tool_that_other_middleware_hides_stays_hidden(library, order):
    @wrap_model_call
    def no_scripts(request, handler):
        tools = [tool for tool in request.tools if tool.name != "run_skill_script"]
        return handler(request.override(tools=tools))

    last = converse([load("notes")], middleware=[no_scripts, SkillsMiddleware(library)][::order])
    assert list(last.tools) == ["load_skill", "read_skill_resource"]


@pytest.mark.parametrize("mode", ["updates", "values"])
def test_a_stream_can_be_serialised(library, mode):
    model = Scripted(script=Model({"Help.": [load("notes")]}))
    agent = create_agent(model, middleware=[SkillsMiddleware(library)])
    chunks = list(agent.stream(HELP, stream_mode=mode))
    assert b"Notes body." in to_json(chunks)
    assert b"Notes body." in JsonPlusSerializer().dumps_typed(chunks)[1]
