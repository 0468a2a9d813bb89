"""What is particular to OpenAI's client. The rest is in test_scenarios.py."""

import asyncio

import pytest

pytest.importorskip("openai")

from openai import BadRequestError

from skillcore import SkillError
from skillcore_openai import ChatSkills, ResponsesSkills
from tests.adapters.drivers.openai import client
from tests.adapters.harness import load, read, run
from tests.support.openai_stub import OpenAIStub, call

USER = {"role": "user", "content": "Help."}


def chat(*calls):
    made = [
        {"id": str(n), "type": "function", "function": c._asdict()} for n, c in enumerate(calls)
    ]
    return {"role": "assistant", "tool_calls": made}


def output(*calls):
    return [
        {"type": "function_call", "call_id": str(n), **c._asdict()} for n, c in enumerate(calls)
    ]


def test_with_previous_response_id_and_no_state_nothing_is_refused_and_loads_resend(library):
    skills, items, previous = ResponsesSkills(library), [USER], None
    with OpenAIStub([read("notes", "guide.md"), load("notes"), load("notes")]) as stub:
        while items:
            response = client(stub).responses.create(
                model="stub", tools=skills.tools, input=items, previous_response_id=previous
            )
            items, previous = skills.answer(response.output), response.id
    guide, first, second = stub.requests[-1].results
    assert guide == "The guide's text."
    assert "Notes body." in first == second
    assert all(tool["strict"] for tool in stub.requests[0].tools.values())


def test_a_conversations_state_keeps_the_gate_on_where_the_history_is_not_visible(library):
    [answer] = ResponsesSkills(library).conversation().answer(output(read("notes", "guide.md")))
    assert answer["output"].startswith("Error: Call load_skill")


def test_only_a_conversation_has_state(library):
    with pytest.raises(SkillError, match="conversation"):
        _ = ChatSkills(library).state


def test_answered_calls_and_other_tools_calls_are_left_alone(library):
    skills = ResponsesSkills(library)
    history = [USER, {"type": "reasoning"}, *output(call("clock"), load("style"), load("notes"))]
    history[3]["namespace"] = "crm"
    answers = skills.answer(history)
    assert [answer["call_id"] for answer in answers] == ["2"]
    assert skills.answer(history + answers) == []


def test_a_server_that_uses_a_call_id_again_is_understood(library):
    skills, history = ChatSkills(library), [USER]
    for turn in (load("notes"), read("notes", "fake.md"), read("style", "rules.md")):
        history += [chat(turn)]
        history += skills.answer(history)
    assert history[-1]["content"].startswith("Error: Call load_skill for style")


def test_an_image_never_comes_between_a_call_and_the_applications_answer(library):
    history = [USER, chat(load("notes"), read("notes", "logo.png"), call("clock"))]
    answers = ChatSkills(library).answer(history)
    assert [answer["role"] for answer in answers] == ["tool", "tool"]
    assert "in a call by itself" in answers[1]["content"]


def test_what_precedes_a_compaction_item_is_out_of_view(library):
    skills, history = ResponsesSkills(library), [USER, *output(load("notes"))]
    history += skills.answer(history)
    assert skills.restate(history) == []
    history.append({"type": "compaction", "encrypted_content": "opaque"})
    assert "Notes body." in skills.answer(history + output(load("notes")))[0]["output"]
    history += skills.restate(history)
    assert "Notes body." in history[-1]["output"]
    assert skills.restate(history) == []


def test_a_script_that_was_not_approved_does_not_run_in_an_async_answer(library):
    skills = ChatSkills(library)
    scripts = run("notes", "note.py", "list"), run("notes", "note.py", "list"), run("notes", "no")
    history = [USER, chat(load("notes"), *scripts)]
    assert list(skills.script_requests(history)) == ["1", "2"]
    _, ran, declined, faulty = asyncio.run(skills.aanswer(history, approved={"1"}))
    assert "holds []" in ran["content"]
    assert "not approved" in declined["content"]
    assert "no such script" in faulty["content"]


IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
OPEN_SCHEMA = {"name": "a", "strict": True, "parameters": {"type": "object"}}


@pytest.mark.parametrize(
    ("messages", "tools", "reason"),
    [
        ([chat(load("a")), USER], [], "must be followed"),
        ([{"role": "tool", "tool_call_id": "0", "content": ""}], [], "must answer"),
        ([chat(load("a")), {"role": "tool", "tool_call_id": "0", "content": [IMAGE]}], [], "user"),
        ([USER], [{"type": "function", "function": OPEN_SCHEMA}], "additionalProperties"),
    ],
)
def test_the_stub_rejects_what_the_service_would(messages, tools, reason):
    with OpenAIStub() as stub, pytest.raises(BadRequestError, match=reason):
        client(stub).chat.completions.create(model="stub", messages=messages, tools=tools)
