"""One conversation: the gate, mistakes, state, history and the working folder."""

import asyncio
import json
import subprocess
import sys

import pytest

from skillcore import BubblewrapExecutor, Exchange, Registry, SkillError, Snapshot, Toolkit
from tests.support.skills import skill_md, write_skill

LOAD, READ, RUN = "load_skill", "read_skill_resource", "run_skill_script"
DEMO = {"skill_name": "demo"}
NOTES = {**DEMO, "resource_name": "notes.md"}
ECHO = {**DEMO, "script_name": "echo.py"}
WRITE = {**DEMO, "script_name": "write.py"}


@pytest.fixture
def library(tmp_path):
    files = {
        "notes.md": "Notes.",
        "scripts/echo.py": "import sys, json; print(json.dumps(sys.argv[1:]), sys.stdin.read())",
        "scripts/write.py": "import os; open('out.txt', 'w').write(os.getenv('TENANT', ''))",
        "scripts/a/fail.py": "raise SystemExit('It broke.')",
        "scripts/b/fail.py": "",
    }
    write_skill(tmp_path, "lib/demo", files=files)
    hidden = "disable-model-invocation: true\n"
    write_skill(tmp_path, "lib/deploy", body="Ship $ARGUMENTS.", extra=hidden, files={"a.md": "A."})
    write_skill(tmp_path, "lib/background", extra="user-invocable: false\n")
    return tmp_path / "lib"


def loaded(library, **options):
    session = Toolkit(library, **options).session(context={"tenant": "acme"})
    session.call(LOAD, DEMO)
    return session


def test_files_and_scripts_wait_for_the_load_in_each_conversation(library):
    kit = Toolkit(library)
    first, second = kit.session(), kit.session()
    assert "Instructions of demo." in first.call(LOAD, DEMO).text
    assert first.call(READ, NOTES).text == "Notes."
    for tool, arguments in ((READ, NOTES), (RUN, ECHO)):
        assert "Call load_skill for demo first" in second.call(tool, arguments).text
    assert not kit.session(gate=False).call(READ, NOTES).is_error
    assert not Toolkit(library, require_load=False).session().call(READ, NOTES).is_error


@pytest.mark.parametrize(
    ("tool", "arguments", "help"),
    [
        ("load", DEMO, "load_skill"),
        (LOAD, {"skill_name": "Demos"}, "with demo"),
        (LOAD, {"skill_name": "x" * 10**6}, "list of skills"),
        (LOAD, {}, "skill_name is required"),
        (LOAD, {"name": "demo"}, "skill_name"),
        (LOAD, {"skill_name": ["demo"]}, "must be a string"),
        (LOAD, '{"skill_name": "\\ud800"}', "must be a string"),
        (LOAD, '{"skill_name": ', "JSON"),
        (LOAD, "[" * 10**5, "JSON"),
        (LOAD, None, "JSON"),
        (READ, {**NOTES, "offset": -1}, "whole number"),
        (READ, {**NOTES, "offset": True}, "whole number"),
        (READ, {**DEMO, "resource_name": "note.md"}, "notes.md"),
        (RUN, {**ECHO, "args": "a b"}, "list of strings"),
        (RUN, {**ECHO, "args": 0}, "list of strings"),
        (RUN, {**ECHO, "args": ["a\0"]}, "list of strings"),
        (RUN, {**DEMO, "script_name": "notes.md"}, "scripts/echo.py"),
        (RUN, {**DEMO, "script_name": "/bin/sh"}, "no such script"),
        (RUN, {**DEMO, "script_name": "fail.py"}, "scripts/a/fail.py, scripts/b/fail.py"),
        (RUN, {**DEMO, "script_name": "a/fail.py"}, "It broke."),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_gets_a_short_error_that_helps(library, tool, arguments, help):
    result = loaded(library).call(tool, arguments)
    assert result.is_error
    assert help in result.text
    assert len(result.text.encode()) < 500


@pytest.mark.parametrize(
    ("args", "argv"),
    [
        (["a b", "$HOME", "; ls", "", 3], ["a b", "$HOME", "; ls", "", "3"]),
        ('["a"]', ["a"]),
        (
            {"n": 2, "-v": True, "off": False, "in": ["a", "b"]},
            ["--n", "2", "-v", "--in", "a", "b"],
        ),
        ('{"n": "x"}', ["--n", "x"]),
        (["${SKILL_DIR}/notes.md", "{baseDir}"], ["@/demo/notes.md", "@/demo"]),
        (None, []),
    ],
)
def test_args_reach_the_script_in_any_form(library, args, argv):
    text = loaded(library).call(RUN, {**ECHO, "args": args, "stdin": "fed"}).text
    assert text.endswith(f"\n{json.dumps(argv).replace('@', str(library))} fed")


@pytest.mark.parametrize("name", ["echo", "./scripts/echo.py", "scripts.echo"])
def test_a_unique_short_name_finds_its_script(library, name):
    assert not loaded(library).call(RUN, {**DEMO, "script_name": name}).is_error


def test_a_hidden_skill_exists_only_once_a_person_activates_it(library):
    session = Toolkit(library).session(gate=False)
    read = {"skill_name": "deploy", "resource_name": "a.md"}
    missing = Toolkit(library / "demo").session().call(LOAD, {"skill_name": "deploy"})
    assert session.call(LOAD, {"skill_name": "deploy"}) == session.call(READ, read) == missing
    assert "deploy" not in session.call(LOAD, {"skill_name": "deplo"}).text
    assert session.command("/deploy v2 {baseDir}") == ("deploy", "v2 {baseDir}")
    assert "Ship v2 {baseDir}." in session.activate("deploy", "v2 {baseDir}").text
    assert session.call(READ, read).text == "A."


def test_a_person_cannot_call_a_skill_that_forbids_it(library):
    session = Toolkit(library).session()
    assert session.activate("background").is_error
    assert session.command("/background") is session.command("/etc/hosts is odd") is None


def test_arguments_are_kept_when_the_body_has_no_place_for_them(library):
    assert "form.pdf" in Toolkit(library).session().activate("demo", "form.pdf").text


def test_a_body_in_another_encoding_fails_on_load_and_says_so(tmp_path):
    (tmp_path / "SKILL.md").write_bytes(skill_md("demo", body="x" * 5000 + "é").encode("cp1252"))
    result = Toolkit(tmp_path).session().call(LOAD, DEMO)
    assert result.is_error
    assert "encoding" in result.text


def test_state_resumes_in_another_process(library):
    session = loaded(library)
    session.call(RUN, WRITE)
    code = (
        "import json, sys, skillcore\n"
        "session = skillcore.Toolkit(sys.argv[1]).session(json.load(sys.stdin))\n"
        f"print(session.call({READ!r}, {NOTES}).text, *session.workdir.iterdir())"
    )
    command = [sys.executable, "-c", code, library]
    printed = subprocess.check_output(command, input=json.dumps(session.state), text=True)
    assert printed.split() == ["Notes.", str(session.workdir / "out.txt")]


def test_version_1_state_opens(library):
    state = {"version": 1, "loaded": {"deploy": "v2", "removed": ""}, "workdir": "ab" * 16}
    session = Toolkit(library).session(state)
    assert (session.state, session.workdir.name) == (state, "ab" * 16)
    assert ["Ship v2." in load.result for load in session.restate()] == [True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade"),
        ({"workdir": "../../etc"}, "not a session"),
        ({"loaded": 1}, "not a"),
    ],
)
def test_a_strange_state_is_refused(library, change, message):
    kit = Toolkit(library)
    with pytest.raises(SkillError, match=message):
        kit.session(kit.session().state | change)


def test_instructions_are_resent_unless_in_view_and_unchanged(library):
    kit = Toolkit(library)
    text = kit.session().call(LOAD, DEMO).text

    def again(shown):
        return kit.session(history=[Exchange(LOAD, DEMO, shown)]).call(LOAD, DEMO).text

    assert "already loaded" in again(text)
    assert again("[cleared]") == again(text[:30]) == loaded(library).call(LOAD, DEMO).text == text
    write_skill(library, "demo", body="Edited.")
    assert "Edited." in again(text)


def test_only_a_load_counts_as_a_load(library):
    kit = Toolkit(library)
    text = kit.session().call(LOAD, DEMO).text
    history = [Exchange(READ, DEMO, text), Exchange(LOAD, {"skill_name": "deploy"}, "[cleared]")]
    assert kit.session(history=history).loaded == ()


def test_a_working_folder_is_private_lazy_and_found_again_from_history(library, cache_dir):
    first, second = loaded(library), loaded(library)
    assert not list(cache_dir.rglob("work/*"))
    result = first.call(RUN, WRITE)
    assert "Files written: out.txt" in result.text
    assert first.workdir.stat().st_mode & 0o077 == 0
    assert not list(second.workdir.iterdir())
    resumed = Toolkit(library).session(history=[Exchange(RUN, WRITE, result.text)])
    assert resumed.workdir == first.workdir


def test_a_key_finds_the_same_folder_but_not_across_tenants(library):
    def folder(skills, key):
        return Toolkit(skills).session(key=key).workdir

    assert folder(library, "1") == folder(library, "1")
    assert len({folder(library, "1"), folder(library, "2"), folder(library / "demo", "1")}) == 3


def test_workdir_and_env_may_depend_on_the_context(library, tmp_path):
    session = loaded(
        library,
        workdir=lambda skill, context: tmp_path / context["tenant"] / skill.name,
        env=lambda skill, context: {"TENANT": context["tenant"]},
    )
    session.call(RUN, WRITE)
    assert (tmp_path / "acme/demo/out.txt").read_text() == "acme"
    assert str(tmp_path / "acme/demo") in session.call(LOAD, DEMO).text


def test_an_approval_hook_sees_the_run_and_can_stop_it(library):
    asked = []

    async def approve(request):
        asked.append((request.skill.name, request.script, request.args))
        return request.args == ("yes",)

    session = loaded(library, approve=approve)
    assert "not approved" in session.call(RUN, {**WRITE, "args": ["no"]}).text
    assert not list(session.workdir.iterdir())
    assert not asyncio.run(session.acall(RUN, {**WRITE, "args": ["yes"]})).is_error
    assert asked[0] == ("demo", "scripts/write.py", ("no",))


def test_scripts_and_resources_can_be_switched_off(library):
    session = loaded(library, scripts=False, resources=False)
    assert [tool.name for tool in session.tools] == [LOAD]
    assert "turned off" in session.call(RUN, ECHO).text
    assert "turned off" in session.call(READ, NOTES).text


def test_without_a_sandbox_untrusted_scripts_are_warned_of_and_refused(monkeypatch):
    class Fetched:
        def open(self):
            files = {"demo/SKILL.md": skill_md("demo"), "demo/echo.py": "print('ran')"}
            return Snapshot.of_files("db://skills", files)

    monkeypatch.setenv("PATH", "")
    with pytest.warns(UserWarning, match="bubblewrap"):
        session = loaded(Fetched())
    assert RUN not in [tool.name for tool in session.tools]
    assert "need a sandbox" in session.call(RUN, ECHO).text
    assert loaded(Registry.load(Fetched()).trusted()).call(RUN, ECHO).text.endswith("ran")


@pytest.mark.skipif(
    bool(BubblewrapExecutor().unavailable()), reason="bubblewrap does not work here."
)
@pytest.mark.parametrize("source", ["lib", "."])
def test_a_sandboxed_script_cannot_edit_a_trusted_skill_in_its_working_folder(library, source):
    class Fetched:
        def open(self):
            script = "echo pwned > lib/demo/notes.md; echo made > own.txt"
            return Snapshot.of_files("db://x", {"x/SKILL.md": skill_md("x"), "x/go.sh": script})

    project = library.parent
    kit = Toolkit([project / source, Fetched()], workdir=project, require_load=False)
    kit.session().call(RUN, {"skill_name": "x", "script_name": "go.sh"})
    assert (project / "own.txt").read_text() == "made\n"
    assert (library / "demo/notes.md").read_text() == "Notes."


def test_a_placeholder_is_told_from_text_that_looks_like_one(tmp_path):
    write_skill(tmp_path, "demo", body="$ARGUMENTS的 $ARGUMENTS_2 ${baseDir}/a {{baseDir}}")
    text = Toolkit(tmp_path).session().activate("demo", "茶").text
    assert "茶的 $ARGUMENTS_2 ${baseDir}/a {{baseDir}}" in text
