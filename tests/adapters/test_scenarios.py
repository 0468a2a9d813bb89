"""Conversations, written once and held through every adapter. They assert on what the model got."""

import asyncio
import base64
import json
import re
import subprocess
import sys
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import pytest

from skillcore import FsspecSource, PythonSkill, Registry, Toolkit
from tests.adapters.harness import (
    DRIVERS,
    SUMMARY,
    SYSTEM,
    Model,
    Options,
    driver_class,
    everything_sent,
    load,
    read,
    run,
)
from tests.support.openai_stub import OpenAIStub, call
from tests.support.skills import skill_md, write_skill

MODES = ["sync", "async", "stream"]
INSTALLED = [name for name, (*_, needs) in DRIVERS.items() if all(map(find_spec, needs))]
LIST = run("notes", "scripts/note.py", "list")


def write(file):
    return run("notes", "scripts/note.py", "write", file)


def through_each_driver(*features):
    """Run a scenario with each driver that has these features."""
    names = [name for name in INSTALLED if not driver_class(name).lacks.intersection(features)]
    return pytest.mark.parametrize("driver", names)


class Agent:
    def __init__(self, driver, model):
        self.driver, self.model, self.history = driver, model, []

    def say(self, prompt, *turns, mode="sync", context=None):
        """Continue the conversation, and return the last request that the model got."""
        self.model.turns[prompt] = list(turns)
        if mode == "async":
            history = asyncio.run(self.driver.arun(self.history, prompt, context))
        else:
            history = self.driver.run(self.history, prompt, mode, context)
        assert not self.model.turns[prompt], "the run ended early"
        self.history = json.loads(json.dumps(history))
        return self.model.requests[-1]

    def at_once(self, scripts, contexts=None):
        """Hold a new conversation for each prompt, and return the last request of each."""
        self.model.turns.update(scripts)

        async def everyone():
            runs = [self.driver.arun([], one, (contexts or {}).get(one)) for one in scripts]
            await asyncio.gather(*runs)

        asyncio.run(everyone())
        return {p.text: r for r in self.model.requests for p in r.parts if p.text in scripts}


@pytest.fixture
def stub():
    with OpenAIStub(Model()) as stub:
        yield stub


@pytest.fixture
def agent(driver, library, stub):
    def make(skills=library, **options):
        made = driver_class(driver)(skills, stub.script, stub, Options(**options))
        return Agent(made, stub.script)

    return make


@through_each_driver()
@pytest.mark.parametrize("mode", MODES)
def test_an_agent_sees_the_catalog_loads_a_skill_reads_a_file_and_runs_a_script(agent, mode):
    agent = agent()
    last = agent.say("Help.", load("notes"), read("notes", "guide.md"), write("a b"), mode=mode)
    first = agent.model.requests[0]
    assert "- notes: Keeps notes." in everything_sent(first)
    assert not re.search("body|deploy", everything_sent(first))
    assert list(first.tools) == ["load_skill", "read_skill_resource", "run_skill_script"]
    loaded, guide, ran = last.results
    assert "Notes body." in loaded
    assert guide == "The guide's text."
    assert "folder holds ['a b']" in ran


@through_each_driver()
def test_each_request_extends_the_one_before_so_that_prompt_caches_stay_warm(agent):
    agent = agent()
    agent.say("One.", load("notes"), read("notes", "guide.md"))
    agent.say("Two.", load("style"))
    assert_each_extends_the_last(agent.model.requests)
    assert agent.model.requests[0].system.startswith(SYSTEM)


def assert_each_extends_the_last(requests):
    for earlier, later in pairwise(requests):
        assert later.tools == earlier.tools
        assert later.parts[: len(earlier.parts)] == earlier.parts


@through_each_driver()
def test_with_no_skills_there_is_no_catalog_and_no_tool(agent, tmp_path):
    (tmp_path / "empty").mkdir()
    request = agent(tmp_path / "empty").say("Help.")
    assert (request.system, request.tools) == (SYSTEM, {})


@through_each_driver()
@pytest.mark.parametrize("mode", MODES)
def test_mistake_after_mistake_does_not_end_a_run(agent, mode):
    mistakes = [
        load("nots"),
        load("deploy"),
        call("load_skill"),
        call("load_skill", skill_name=7),
        call("load_skill", skill_name="notes", self=1),
        call("load_skill", skill_name="notes", config=1, ctx=2, run_manager=3, tool=4),
        read("notes", "missing.md"),
        read("notes", "../../../etc/passwd"),
        call("run_skill_script", skill_name="notes", script_name="note.py", args=7),
        run("notes", "scripts/note.py", "fail"),
    ]
    last = agent().say("Help.", load("notes"), *mistakes, read("notes", "guide.md"), mode=mode)
    _, *errors, recovered = last.results
    assert [error[:7] for error in errors] == ["Error: "] * len(mistakes)
    assert "notes" in errors[0]
    assert "it broke" in errors[-1]
    assert recovered == "The guide's text."


@through_each_driver("invalid JSON")
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_invalid_json_five_times_does_not_end_a_run(agent, mode):
    broken = [call("load_skill", raw) for raw in ("{", "notes", "{'a': 1}", '{"a": }', "[1")]
    *errors, loaded = agent().say("Help.", *broken, load("notes"), mode=mode).results
    assert len(errors) == 5
    assert all("not a valid JSON object" in error for error in errors)
    assert "Notes body." in loaded


@through_each_driver("unknown tools")
@pytest.mark.parametrize("mode", MODES)
def test_calls_to_tools_that_are_not_offered_do_not_end_a_run(agent, library, mode):
    agent = agent(library / "lore")
    strays = [read("lore", "a.md"), run("lore", "a.py")]
    agent.say("One.", load("lore"), *[strays] * 5, mode=mode)
    last = agent.say("Two.", strays, mode=mode)
    assert all(list(request.tools) == ["load_skill"] for request in agent.model.requests)
    assert len(last.results) == 13
    if "unoffered" not in agent.driver.lacks:  # otherwise the framework words the error
        session = Toolkit(library / "lore").session(gate=False)
        assert last.results[1:] == [session.call(*stray).text for stray in strays] * 6


@through_each_driver()
@pytest.mark.parametrize(("folder", "own"), [(".", "search_skills"), ("empty", "load_skill")])
def test_the_applications_own_tool_may_have_a_name_that_is_not_offered(agent, library, folder, own):
    (library / "empty").mkdir()
    last = agent(library / folder, own_tool=own).say("Help.", call(own))
    assert last.results == ["noon"]
    assert own in last.tools


@through_each_driver("history")
def test_files_and_scripts_are_refused_until_their_skill_is_loaded(agent):
    _, *refusals = agent().say("Help.", load("style"), read("notes", "guide.md"), LIST).results
    assert all("Call load_skill for notes first" in refusal for refusal in refusals)
    assert len(refusals) == 2


@through_each_driver()
@pytest.mark.parametrize("mode", MODES)
def test_a_read_may_share_a_batch_with_its_load_in_either_order(agent, mode):
    batches = [read("notes", "guide.md"), load("notes")], [load("style"), read("style", "rules.md")]
    guide, _, _, rules = agent().say("Help.", *batches, mode=mode).results
    assert (guide, rules) == ("The guide's text.", "The rules.")


@through_each_driver()
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_parallel_first_scripts_share_a_folder_that_a_later_run_finds_again(agent, mode):
    agent = agent()
    first = agent.say("One.", [load("notes"), write("a"), write("b"), write("c")], LIST, mode=mode)
    assert "holds ['a', 'b', 'c']" in first.results[-1]
    if "lasting folders" not in agent.driver.lacks:
        assert "holds ['a', 'b', 'c']" in agent.say("Two.", LIST, mode=mode).results[-1]
    agent.history = []
    assert "holds []" in agent.say("Someone else.", load("notes"), LIST, mode=mode).results[-1]


@through_each_driver()
def test_200_conversations_at_once_share_nothing(agent):
    agent = agent()
    scripts = {
        f"User {n}.": [load("notes" if n % 2 else "style"), read("notes", "guide.md")]
        + ([write(f"{n}.txt")] if n % 50 == 1 else [])
        for n in range(200)
    }
    last = agent.at_once(scripts)
    for n in range(200):
        loaded, guide, *ran = last[f"User {n}."].results
        assert ("Notes body." if n % 2 else "Style body.") in loaded
        assert everything_sent(last[f"User {n}."]).count(" body.") == 1
        if "history" not in agent.driver.lacks:
            assert guide.startswith("The guide" if n % 2 else "Error: Call load_skill")
        if n % 50 == 1:
            assert f"holds ['{n}.txt']" in ran[0]


RESUME = """
import json, sys
from types import SimpleNamespace
from tests.adapters.harness import *

name, library, url, history = json.load(sys.stdin)
model = Model({"Two.": [read("notes", "guide.md"), run("notes", "scripts/note.py", "list")]})
driver = driver_class(name)(library, model, SimpleNamespace(url=url), Options())
driver.run(history, "Two.", "sync", None)
print(json.dumps([request.results for request in model.requests]))
"""


@through_each_driver()
def test_a_conversation_saved_as_json_resumes_in_another_process(agent, driver, library, stub):
    agent = agent()
    agent.say("One.", load("notes"), write("kept"))
    agent.model.turns["Two."] = [read("notes", "guide.md"), LIST]  # for those that use the stub
    given = json.dumps([driver, str(library), stub.url, agent.history])
    root = Path(__file__).parents[2]
    printed = subprocess.check_output(
        [sys.executable, "-c", RESUME], input=given.encode(), cwd=root
    )
    *_, guide, listed = (json.loads(printed) or [agent.model.requests[-1].results])[-1]
    assert guide == "The guide's text."
    assert ("holds []" if "lasting folders" in agent.driver.lacks else "holds ['kept']") in listed


@through_each_driver("history")
def test_text_from_a_user_or_a_file_cannot_pass_for_a_load(agent, library):
    real = Toolkit(library).session().call("load_skill", {"skill_name": "style"}).text
    turns = load("notes"), read("notes", "fake.md"), read("style", "rules.md"), load("style")
    *_, refused, loaded = agent().say(real, *turns).results
    assert refused.startswith("Error: Call load_skill for style")
    assert loaded == real


@through_each_driver("history")
def test_a_repeated_load_does_not_resend_what_is_in_view(agent):
    agent = agent()
    agent.say("One.", load("notes"), load("notes"))
    last = agent.say("Two.", load("notes"))
    assert "already loaded" in last.results[-1]
    assert everything_sent(last).count("Notes body.") == 1


@through_each_driver("history")
def test_a_repeated_load_resends_what_was_trimmed(agent):
    agent = agent()
    agent.say("One.", load("notes"))
    agent.history = agent.driver.without_calls(agent.history)
    last = agent.say("Two.", load("notes"))
    assert "Notes body." in last.results[-1]
    assert everything_sent(last).count("Notes body.") == 1


@through_each_driver()
def test_a_repeated_load_resends_a_skill_that_changed(agent, library):
    toolkit = Toolkit(library)
    agent = agent(toolkit)
    agent.say("One.", load("style"))
    write_skill(library, "style", "Edits prose.", "A new body.")
    toolkit.refresh()
    assert "A new body." in agent.say("Two.", load("style")).results[-1]


@through_each_driver("runs")
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_run_keeps_its_registry_and_the_next_sees_a_refresh(agent, library, mode):
    def add_a_skill(request):
        write_skill(library, "newcomer", body="Newcomer body.")
        toolkit.refresh()
        return load("newcomer")

    toolkit = Toolkit(library)
    agent = agent(toolkit)
    during = agent.say("One.", add_a_skill, load("newcomer"), mode=mode)
    assert "newcomer" not in during.system
    assert all(result.startswith("Error: No skill") for result in during.results)
    after = agent.say("Two.", load("newcomer"), mode=mode)
    assert "newcomer" in after.system
    assert "Newcomer body." in after.results[-1]


@through_each_driver("compaction")
@pytest.mark.parametrize("mode", MODES)
def test_after_compaction_the_instructions_are_in_the_very_next_request(agent, mode):
    agent = agent(compact_after=4)
    guide = read("notes", "guide.md")
    last = agent.say("Help.", load("notes"), write("kept"), guide, guide, guide, LIST, mode=mode)
    compacted = [r for r in agent.model.requests if SUMMARY in everything_sent(r)]
    assert len(compacted) == 3
    for request in compacted:
        [body] = [part for part in request.parts if "Notes body." in part.text]
        assert body.role in ("user", "tool")
    assert_each_extends_the_last(compacted)
    assert last.results[-2] == "The guide's text."
    assert "holds ['kept']" in last.results[-1]


@through_each_driver("history", "memory")
def test_skills_and_their_folder_outlive_calls_that_were_dropped_between_runs(agent):
    agent = agent()
    agent.say("One.", load("notes"), write("kept"))
    agent.history = agent.driver.without_calls(agent.history)
    last = agent.say("Two.", LIST)
    assert [part.role for part in last.parts if "Notes body." in part.text] == ["user"]
    assert "holds ['kept']" in last.results[-1]


@through_each_driver()
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_images_and_pdfs_reach_the_model(agent, library, mode):
    files = [read("notes", "logo.png"), read("notes", "form.pdf"), read("notes", "guide.md")]
    last = agent().say("Help.", load("notes"), files, load("style"), mode=mode)
    logo, form = [
        base64.b64encode((library / "notes" / file).read_bytes()).decode()
        for file in ("logo.png", "form.pdf")
    ]
    assert [(part.kind, part.text) for part in last.parts if part.kind in ("image", "file")] == [
        ("image", f"data:image/png;base64,{logo}"),
        ("file", f"data:application/pdf;base64,{form}"),
    ]


@through_each_driver()
def test_a_file_is_still_there_when_the_person_follows_up(agent):
    agent = agent()
    agent.say("One.", load("notes"), read("notes", "form.pdf"))
    agent.say("Two.", load("style"))
    assert_each_extends_the_last(agent.model.requests)


@through_each_driver()
def test_the_applications_own_tool_works_beside_ours(agent):
    last = agent(own_tool="clock").say("Help.", [load("notes"), call("clock")])
    assert "noon" in last.results
    assert "Notes body." in everything_sent(last)
    assert {"clock", "load_skill"} <= set(last.tools)


@through_each_driver()
def test_a_clash_of_tool_names_is_resolved_by_renaming(agent, library):
    toolkit = Toolkit(library, tool_names={"load_skill": "open_playbook"})
    turns = call("load_skill"), call("open_playbook", skill_name="notes"), read("notes", "guide.md")
    last = agent(toolkit, own_tool="load_skill").say("Help.", *turns)
    assert (last.results[0], last.results[2]) == ("noon", "The guide's text.")
    assert "call open_playbook" in everything_sent(last)


@through_each_driver("clashes")
def test_a_clash_of_tool_names_is_not_silent(agent):
    with pytest.raises(Exception, match="load_skill"):
        agent(own_tool="load_skill").say("Help.")


@through_each_driver("approval")
def test_a_script_runs_only_once_it_is_approved(agent):
    asked = []

    def approve(arguments):
        asked.append(arguments["args"][-1])
        return asked[-1] != "no"

    turns = [load("notes"), write("one")], [write("no"), write("two")], LIST
    last = agent(approve=approve).say("Help.", *turns)
    assert asked == ["one", "no", "two", "list"]
    assert "holds ['one', 'two']" in last.results[-1]


@through_each_driver("approval", "history")
def test_approval_is_no_way_round_a_load(agent):
    last = agent(approve=lambda arguments: True).say("Help.", load("style"), LIST)
    assert last.results[-1].startswith("Error: Call load_skill for notes first")


@through_each_driver()
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_the_run_context_reaches_python_skills_workdir_and_env(agent, driver, tmp_path, mode):
    tenant = driver_class(driver).tenant
    script = "import os, pathlib; pathlib.Path(os.environ['TENANT'] + '.txt').touch()"
    skill = PythonSkill("account", "Knows the account.", files={"scripts/touch.py": script})

    @skill.instructions
    async def instructions(context):
        return f"Serve {tenant(context)}."

    toolkit = Toolkit(
        skill,
        workdir=lambda skill, context: tmp_path / tenant(context),
        env=lambda skill, context: {"TENANT": tenant(context)},
    )
    turns = load("account"), run("account", "scripts/touch.py")
    assert (
        "Serve acme." in agent(toolkit).say("Help.", *turns, mode=mode, context="acme").results[0]
    )
    assert (tmp_path / "acme" / "acme.txt").exists()


@pytest.fixture(scope="module")
def s3():
    pytest.importorskip("moto")
    from tests.support.s3_server import S3Server

    with S3Server() as server:
        yield server


@through_each_driver("tenants")
def test_two_tenants_on_one_agent_see_only_their_own(agent, driver, library, s3):
    note = (library / "notes/scripts/note.py").read_text()
    toolkits, others = {}, {"acme": "zenith", "zenith": "acme"}
    for name in others:
        files = {
            f"{name}/notes/SKILL.md": skill_md("notes", body=f"Notes for {name}."),
            f"{name}/notes/guide.md": f"Guide for {name}.",
            f"{name}/notes/scripts/note.py": note,
            f"{name}/{name}-only/SKILL.md": skill_md(f"{name}-only"),
        }
        s3.put("tenants", files)
        source = FsspecSource(f"s3://tenants/{name}", **s3.options)
        toolkits[name] = Toolkit(Registry.load(source).trusted())
    agent = agent(lambda context: toolkits[driver_class(driver).tenant(context)])
    scripts = {
        name: [load("notes"), read("notes", "guide.md"), write(name), load(f"{other}-only")]
        for name, other in others.items()
    }
    for name, last in agent.at_once(scripts, {name: name for name in others}).items():
        loaded, guide, ran, foreign = last.results
        assert f"- {name}-only:" in everything_sent(last)
        assert f"Notes for {name}." in loaded
        assert guide == f"Guide for {name}."
        assert f"holds ['{name}']" in ran
        assert foreign.startswith("Error: No skill has that name.")
        assert others[name] not in everything_sent(last)


@through_each_driver("commands")
@pytest.mark.parametrize("mode", MODES)
def test_a_person_activates_a_skill_by_name_even_a_hidden_one(agent, mode):
    agent = agent(commands=True)
    agent.say("Hello.")
    agent.say("/deploy staging", mode=mode)
    last = agent.say("Go on.", read("deploy", "steps.md"))
    for request in agent.model.requests[1:]:
        [body] = [part for part in request.parts if "Deploy to staging." in part.text]
        assert body.role in ("user", "tool")
    assert_each_extends_the_last(agent.model.requests)
    assert last.results[-1] == "Steps."


@through_each_driver("commands", "compaction")
def test_a_commands_arguments_survive_compaction(agent):
    steps = read("deploy", "steps.md")
    last = agent(commands=True, compact_after=3).say("/deploy staging", *[steps] * 4)
    assert SUMMARY in everything_sent(last)
    assert everything_sent(last).count("Deploy to staging.") == 1


@through_each_driver("commands")
@pytest.mark.parametrize(
    ("commands", "message"),
    [(False, "/deploy now"), (True, "/lore"), (True, "/etc/hosts"), (True, "Try /deploy now")],
)
def test_other_messages_activate_nothing(agent, commands, message):
    request = agent(commands=commands).say(message)
    assert [part.text for part in request.parts if part.role != "system"] == [message]


@pytest.fixture(scope="module")
def ten_thousand(tmp_path_factory):
    root = tmp_path_factory.mktemp("large")
    for n in range(9_999):
        write_skill(root, f"task-{n}", f"Handles routine chore number {n} for the back office.")
    write_skill(root, "zither", "Tunes a zither.", "Zither body.", files={"keys.md": "A is 440."})
    return Toolkit(root)


@through_each_driver()
def test_among_ten_thousand_skills_an_agent_finds_an_unlisted_one(agent, ten_thousand):
    agent = agent(ten_thousand)
    search = call("search_skills", query="tune my zither")
    found, loaded, keys = agent.say(
        "Help.", search, load("zither"), read("zither", "keys.md")
    ).results
    first = agent.model.requests[0]
    assert len(first.system + json.dumps(first.tools)) < 20_000
    assert "Tunes a zither" not in everything_sent(first)
    assert "- zither: Tunes a zither." in found
    assert "Zither body." in loaded
    assert keys == "A is 440."


@through_each_driver()
def test_an_async_run_never_blocks_the_loop(agent, driver, library, caplog):
    from blockbuster import blockbuster_ctx

    lacks = driver_class(driver).lacks
    loads_skills = not lacks & {"tenants", "clashes"}  # a framework calls it, and so off the loop
    agent = agent(
        (lambda context: library) if loads_skills else library,
        commands=loads_skills,
        compact_after=None if "compaction" in lacks else 3,
    )
    turns = load("notes"), read("notes", "logo.png"), write("a"), load("nots"), LIST
    packages = ["skillcore", "skillcore_" + DRIVERS[driver][0].replace("agents", "openai")]
    with blockbuster_ctx(packages):
        last = agent.say("/deploy now", *turns, mode="async")
    assert "holds ['a']" in last.results[-1]
    assert "Blocking" not in caplog.text  # a session logs what it catches
