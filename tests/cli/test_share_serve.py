"""serve and cache."""

import asyncio
import json
import os
import signal
import socket
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from tests.support.mcp_process import listening
from tests.support.skills import write_files, write_skill


@pytest.fixture
def skills(tmp_path):
    write_files(tmp_path, {".agents/skills/broken/SKILL.md": "No frontmatter"})
    return write_skill(tmp_path / ".agents/skills", "pdf", files={"a.py": "open('made', 'w')"})


async def run_the_script(server):
    async with Client(server) as client:
        call = {"skill_name": "pdf", "script_name": "a.py"}
        tools = [tool.name for tool in (await client.list_tools()).tools]
        return tools, (await client.call_tool("run_skill_script", call)).is_error


def test_serve_offers_the_usual_folders_on_stdio_without_scripts(entry_point, skills, tmp_path):
    server = StdioServerParameters(
        command=entry_point, args=["serve"], cwd=tmp_path, env=dict(os.environ)
    )
    assert asyncio.run(run_the_script(server)) == (["load_skill", "read_skill_resource"], True)


def test_serve_runs_scripts_over_http_when_asked(entry_point, skills, tmp_path):
    options = ["--dirs", skills, "--scripts", "--workdir", tmp_path, "--http", "--port"]
    with listening([entry_point, "serve", *options]) as url:
        tools, failed = asyncio.run(run_the_script(url))
    assert "run_skill_script" in tools
    assert not failed
    assert (tmp_path / "made").exists()


def test_serve_keeps_its_messages_off_stdout_and_ends_with_its_input(cli, skills):
    result = cli("serve")
    assert result.stdout == ""
    assert "broken/SKILL.md" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_serve_stops_at_a_signal_while_its_input_is_open(entry_point, tmp_path, number):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([entry_point, "serve"], cwd=tmp_path, bufsize=0, **pipes) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(process.stdout.readline())["id"] == 1
        process.send_signal(number)
        assert process.wait(30) == 130
        assert process.stderr.read().splitlines()[1:] == [b"Interrupted."]


def test_a_port_in_use_gets_one_line(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--http", "--port", taken.getsockname()[1], code=1)
    assert result.stderr.splitlines()[-1].startswith("error: Cannot listen on 127.0.0.1:")


def test_a_missing_extra_is_named(cli, tmp_path):
    write_files(tmp_path, {"shadow/mcp.py": "raise ModuleNotFoundError('mcp')"})
    result = cli("serve", env={"PYTHONPATH": str(tmp_path / "shadow")}, code=1)
    assert "'mcp' extra" in result.stderr


def test_the_cache_is_shown_and_pruned_by_age(cli, skills, cache_dir):
    def cached_skills():
        shown = json.loads(cli("cache", "--json").stdout)
        assert shown["path"].startswith(str(cache_dir))
        return shown["areas"]["skills"]["entries"]

    cli("pack", skills)
    cli("add", "pdf.zip", "--agent", "claude")
    assert "skills" in cli("cache").stdout
    cli("cache", "prune")
    assert cached_skills() == 1
    cli("cache", "prune", "--older-than", "0")
    assert cached_skills() == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["serve", "--port", "9000"],
        ["serve", "--http", "--port", "70000"],
        ["cache", "--older-than", "1"],
        ["cache", "prune", "--older-than", "-1"],
    ],
)
def test_options_that_make_no_sense_are_usage_errors(cli, arguments):
    assert len(cli(*arguments, code=2).stderr.splitlines()) == 1
