import json
import os
import signal
import subprocess
import time

import psutil
import pytest

from skillcore_cli._agent.choice import DEFAULTS, configured_model
from skillcore_cli._agent.run import read_file
from skillcore_cli._errors import Failure
from tests.support.openai_stub import OpenAIStub, call
from tests.support.skills import write_files, write_skill

LOAD = ("load_skill", {"skill_name": "shout"})
SCRIPT = ("run_skill_script", {"skill_name": "shout", "script_name": "go.py", "args": ["a b.txt"]})


@pytest.fixture(autouse=True)
def project(tmp_path):
    script = "import sys; open('loud.txt', 'w').write(open(sys.argv[1]).read().upper())"
    write_skill(tmp_path, "skills/shout", files={"scripts/go.py": script})
    write_files(tmp_path, {"a b.txt": "hello", ".env": "CANARY"})


def test_run_works_here_and_shows_each_step(cli, claude, tmp_path):
    reads = [("read_file", {"path": path}) for path in (".env", "loud.txt")]
    stub = claude(LOAD, SCRIPT, *reads, "It says \x1b[2JHELLO.")
    result = cli("run", "Shout it", "--skills-dirs", "skills")
    assert result.stdout == "It says \\x1b[2JHELLO.\n"
    *steps, summary = [line.strip() for line in result.stderr.splitlines()]
    assert steps == [
        "load shout",
        "run shout go.py 'a b.txt'",
        "read .env",
        "Only the working directory can be read, and none of its dotfiles.",
        "read loud.txt",
    ]
    assert summary.startswith(f"{DEFAULTS['anthropic']}, 600 tokens, ")
    assert "HELLO" in json.dumps(stub.requests[-1]["messages"][-1])
    assert "CANARY" not in json.dumps(stub.requests)


def test_malformed_and_stray_calls_do_not_end_a_run(cli, claude):
    stray = ("search_skills", {"query": "shout"})
    claude(*[("read_file", {"file": 7})] * 5, *[stray] * 5, "Done.")
    assert cli("run", "--skills", "skills", "Go").stdout == "Done.\n"


def test_a_compatible_server_needs_no_key(cli):
    with OpenAIStub([call("load_skill", skill_name="shout"), "Done."]) as stub:
        env = {"OPENAI_BASE_URL": stub.url}
        result = cli("run", "Go", "--skills", "skills", "--llm", "llama3:8b", env=env)
    assert result.stdout == "Done.\n"
    assert stub.requests[1].body["model"] == "llama3:8b"
    assert "Instructions of shout." in stub.requests[1].results[0]


def test_a_slash_command_loads_a_skill_with_the_default_openai_model(cli, tmp_path):
    write_skill(tmp_path, ".agents/skills/greet", body="Greet $ARGUMENTS.")
    with OpenAIStub() as stub:
        cli("run", "/greet Ada", env=stub.env)
    [request] = stub.requests
    assert request.body["model"] == DEFAULTS["openai"]
    assert "Greet Ada." in json.dumps(request.body)


def test_a_model_that_must_reason_is_reached_through_responses(cli):
    with OpenAIStub([call("load_skill", skill_name="shout"), "Done."]) as stub:
        cli("run", "Go", "--skills", "skills", "--llm", "gpt-6.2-sol", env=stub.env)
    assert "input" in stub.requests[1].body
    assert "Instructions of shout." in stub.requests[1].results[0]


def test_verbose_shows_results_and_metrics_the_figures(cli, claude, tmp_path):
    write_skill(tmp_path, "skills/unchosen")
    stub = claude(LOAD, "Done.")
    said = cli("run", "Go", "--skills", "skills/shout", "--verbose", "--metrics").stderr
    assert "Instructions of shout." in said
    assert "Requests       2\nInput tokens   200 (0 cached)\nOutput tokens  40\nTime" in said
    assert "unchosen" not in json.dumps(stub.requests)


@pytest.mark.parametrize(("status", "said"), [(401, "ANTHROPIC_API_KEY"), (429, "rate limit")])
def test_a_refusal_is_one_line(cli, claude, status, said):
    claude(status)
    [line] = cli("run", "Go", "--skills", "skills", code=1).stderr.splitlines()
    assert said in line
    assert str(status) in line


def test_a_missing_key_is_one_line(cli):
    [line] = cli("run", "Go", code=1).stderr.splitlines()
    assert "OPENAI_API_KEY or ANTHROPIC_API_KEY" in line


def test_an_unreachable_server_is_one_line(cli, claude):
    claude("Unused.").stop()
    [line] = cli("run", "Go", "--skills", "skills", code=1).stderr.splitlines()
    assert "Cannot reach 127.0.0.1" in line


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_ends_the_script_too(entry_point, claude, tmp_path, sent):
    script = "import os, time; os.mkdir(f'pid-{os.getpid()}'); time.sleep(50)"
    write_files(tmp_path, {"skills/shout/scripts/go.py": script})
    claude(LOAD, SCRIPT, "Done.")
    command = [entry_point, "run", "Go", "--skills", "skills"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not (started := list(tmp_path.glob("pid-*"))):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        child = psutil.Process(int(started[0].name[4:]))
        process.send_signal(sent)
        said = process.communicate(timeout=30)[1]
    assert (process.returncode, said.splitlines()[-1]) == (130, "Interrupted.")
    assert not child.is_running()


@pytest.mark.parametrize("path", ["../a b.txt", "link", "hidden", ".git/config", "a\0b", "loop"])
def test_read_file_stays_in_the_directory_and_out_of_dotfiles(tmp_path, monkeypatch, path):
    here = write_files(tmp_path / "here", {".git/config": "CANARY"})
    (here / "link").symlink_to(tmp_path / "a b.txt")
    (here / "hidden").symlink_to(".git/config")
    (here / "loop").symlink_to("loop")
    monkeypatch.chdir(here)
    with pytest.raises(Failure):
        read_file(path)


def test_read_file_lists_a_folder_and_pages_a_long_file(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"long.txt": "é" * 30_000 + "end"}))
    assert read_file(".") == "a b.txt\nlong.txt\nskills/"
    assert read_file("long.txt").endswith("offset=30000.]")
    assert read_file("long.txt", 30_000) == "end"


BOTH = {"OPENAI_API_KEY": "a", "ANTHROPIC_API_KEY": "b"}
LOCAL = {"OPENAI_BASE_URL": "http://127.0.0.1:1/v1"}


@pytest.mark.parametrize(
    ("llm", "env", "model"),
    [
        (None, {}, None),
        (None, BOTH, f"openai:{DEFAULTS['openai']}"),
        (None, {**BOTH, "SKILLCORE_MODEL": "claude-x"}, "anthropic:claude-x"),
        ("openai/gpt-x", {**BOTH, "SKILLCORE_MODEL": "claude-x"}, "openai:gpt-x"),
        ("llama3:8b", LOCAL, "openai-chat:llama3:8b"),
        ("anthropic/claude-x", LOCAL, "openai-chat:anthropic/claude-x"),
        ("openai:claude-x", BOTH | LOCAL, "openai-chat:claude-x"),
    ],
)
def test_the_model_comes_from_the_option_or_the_environment(monkeypatch, llm, env, model):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert configured_model(llm) == model
