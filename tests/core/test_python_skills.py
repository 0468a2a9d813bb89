"""Skills defined in Python."""

import asyncio
import datetime
import json
import re
import threading
from typing import Literal

import pydantic
import pytest

from skillcore import PythonSkill, SkillError, Toolkit

ORDERS = {"skill_name": "orders"}


class Address(pydantic.BaseModel):
    city: str


@pytest.fixture
def skill():
    return PythonSkill("orders", "Looks up orders: any kind.", "Be exact.", files={"a.md": "A."})


def start(skill, **options):
    session = Toolkit(skill, **options).session(context={"user": "u1"})
    return session, session.call("load_skill", ORDERS).text


def run(name, args=None):
    return "run_skill_script", {**ORDERS, "script_name": name, "args": args}


def test_plain_values_make_a_skill_beside_those_in_folders():
    files = {"a.md": "A.", "go.py": "print('went')"}
    skill = PythonSkill("orders", "Looks up orders: any kind.", "Be exact.", files=files)
    session, text = start([skill, "examples/skills"])
    assert "- orders: Looks up orders: any kind." in session.catalog
    assert "Be exact." in text
    assert session.call("read_skill_resource", {**ORDERS, "resource_name": "a.md"}).text == "A."
    assert session.call(*run("go.py")).text.endswith("went")


def test_instructions_and_resources_are_computed_from_the_context(skill):
    @skill.instructions
    async def instructions(context):
        return f"Serve {context['user']}."

    @skill.resource("me.json")
    def me(context: "OnlyForTypeCheckers"):  # noqa: F821, UP037
        return context

    session, text = start(skill)
    assert "Serve u1." in text
    assert "me.json" in text
    read = session.call("read_skill_resource", {**ORDERS, "resource_name": "me.json"})
    assert json.loads(read.text) == {"user": "u1"}


def test_only_the_types_that_the_model_must_give_need_to_exist(skill):
    @skill.script
    def count(items: list[int], ctx: Absent[int]) -> Absent:  # noqa: F821
        return len(items)

    def weigh(items: list[Absent]): ...  # noqa: F821

    session, _ = start(skill)
    arguments = {**ORDERS, "script_name": "count", "args": ['{"items": [4, 5]}']}
    assert session.call("run_skill_script", arguments).text == "Result:\n2"
    with pytest.raises(SkillError, match="'Absent' is not defined"):
        skill.script(weigh)


def test_the_example_shown_on_load_is_a_call_that_works(skill):
    @skill.script
    def ship(to: Address, day: datetime.date, schema: Literal["air", "sea"], count: int = 2):
        """Ship an order."""
        return f"{to.city} {day.year} {schema} {count}"

    session, text = start(skill)
    assert "- ship: Ship an order." in text
    example = json.loads(re.search("Example args: (.*)", text)[1])
    for args in (example, example[0], json.loads(example[0]), json.dumps(example)):
        assert session.call(*run("ship", args)).text.endswith("text 2030 air 2")


@pytest.mark.parametrize(
    ("args", "fault"),
    [
        ({}, "count: Field required"),
        ({"count": "many"}, "valid integer"),
        ({"count": 1, "context": "forged"}, "context: Extra inputs"),
        (["1", "2"], "JSON object"),
    ],
)
def test_parameters_are_checked(skill, args, fault):
    @skill.script
    def take(count: int, context):
        raise AssertionError

    result = start(skill)[0].call(*run("take", args))
    assert result.is_error
    assert fault in result.text


def test_an_exception_is_logged_and_its_text_kept_from_the_model(skill, caplog):
    @skill.script
    def connect():
        raise ConnectionError("postgres://user:hunter2@db")

    @skill.script
    def find():
        raise SkillError("There is no such order.")

    session, _ = start(skill)
    result = session.call(*run("connect"))
    assert (result.is_error, "ConnectionError" in result.text) == (True, True)
    assert "hunter2" not in result.text
    assert "hunter2" in caplog.text
    assert "no such order" in session.call(*run("find")).text


def test_an_async_function_runs_on_the_callers_loop_and_can_be_cancelled(skill):
    async def main():
        started, cancelled = asyncio.Event(), asyncio.Event()

        @skill.script
        async def wait():
            started.set()
            try:
                await asyncio.sleep(60)
            finally:
                cancelled.set()

        call = asyncio.create_task(start(skill)[0].acall(*run("wait")))
        await started.wait()
        call.cancel()
        return await asyncio.wait_for(cancelled.wait(), 20)

    assert asyncio.run(main())


def test_results_are_bounded_in_size_and_time(skill):
    skill.script("flood")(lambda: "a" * 10**6 + "end")
    skill.script("hang")(lambda: asyncio.sleep(60))
    session, _ = start(skill, timeout=0.05, output_limit=100)
    assert re.fullmatch(
        r"Result:\na{50}\n.*bytes cut.*\na{47}end", session.call(*run("flood")).text
    )
    assert "TimeoutError" in session.call(*run("hang")).text


def test_the_developers_mistakes_raise_where_they_are_made(skill):
    with pytest.raises(SkillError, match="description is missing"):
        PythonSkill("empty", "")
    with pytest.raises(SkillError, match="Make it a script"):
        skill.resource(lambda key: key)
    with pytest.raises(SkillError, match="cannot be passed by name"):
        skill.script(lambda *words: words)
    with pytest.raises(SkillError, match="already has"):
        skill.resource("a.md")(lambda: "")


def test_a_call_cancelled_while_awaiting_approval_never_starts(skill):
    paid, asked, may_answer = [], threading.Event(), threading.Event()
    skill.script("pay")(lambda: paid.append(True))
    session, _ = start(skill, approve=lambda request: asked.set() or may_answer.wait())

    async def main():
        call = asyncio.create_task(session.acall(*run("pay")))
        await asyncio.to_thread(asked.wait)
        call.cancel()
        await asyncio.wait([call])
        may_answer.set()
        await asyncio.sleep(0.2)

    asyncio.run(main())
    assert paid == []
