"""Many processes serve one set of skills."""

import json
import os
import subprocess
import sys

import pytest

from skillcore import GitSource, Registry
from tests.support.git_server import GitServer
from tests.support.s3_server import S3Server
from tests.support.skills import skill_md, write_skill


def files(name, text="Notes."):
    return {
        f"{name}/SKILL.md": skill_md(name),
        f"{name}/notes.md": text,
        f"{name}/go.sh": "echo went",
    }


def run(code, *arguments, **env):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.check_output(command, env={**os.environ, **env}, text=True, timeout=120)


FORKING = """
import asyncio, os, signal, sys, time
from skillcore import Registry, Toolkit

kit = Toolkit(Registry.load(*sys.argv[1:]).trusted(), refresh_interval=0.05)
kit.registry.search("things")
time.sleep(0.06)
kit.catalog  # so the fork comes in the middle of a refresh
for _ in range(3):
    if os.fork() == 0:
        signal.alarm(100)  # a stuck worker must not outlive the test
        first = kit.registry
        for name in first:
            session, skill = kit.session(), {"skill_name": name}
            session.call("load_skill", skill)
            read = session.call("read_skill_resource", {**skill, "resource_name": "notes.md"})
            ran = asyncio.run(session.acall("run_skill_script", {**skill, "script_name": "go.sh"}))
            found = kit.registry.search(name)[0].skill.name
            os.write(1, f"{found} {read.text} {ran.text.split()[-1]}\\n".encode())
        while kit.registry is first:
            time.sleep(0.02)
        os._exit(0)
assert [os.wait()[1] for _ in range(3)] == [0, 0, 0]
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system cannot fork.")
def test_a_toolkit_made_before_a_fork_works_and_refreshes_in_the_workers(tmp_path):
    local = write_skill(tmp_path, "nearby", files={"notes.md": "Notes.", "go.sh": "echo went"})
    with S3Server() as s3, GitServer(tmp_path) as git:
        s3.put("acme", files("bucket"))
        git.commit(files("repository"))
        printed = run(FORKING, local, "s3://acme", f"git+{git.url}", **s3.env)
    expected = [f"{name} Notes. went" for name in ("bucket", "nearby", "repository")]
    assert sorted(printed.splitlines()) == sorted(expected * 3)


WORKER = """
import json, sys
from skillcore import Registry, Toolkit

session = Toolkit(Registry.from_lock(sys.argv[1]), scripts=False).session(json.loads(sys.argv[2]))
read = session.call("read_skill_resource", {"skill_name": "demo", "resource_name": "notes.md"})
load = session.call("load_skill", {"skill_name": "demo"})
print(json.dumps([session.state, read.text, [session.catalog, load.text]]))
"""


def test_workers_on_separate_caches_serve_one_lock_and_continue_a_conversation(tmp_path):
    lock = tmp_path / "skills.lock"
    with GitServer(tmp_path) as git:
        git.commit(files("demo", "Locked."))
        Registry.load(GitSource(git.url)).lock(lock)
        git.commit(files("demo", "Moved on."))
        first = run(WORKER, lock, "null", SKILLCORE_CACHE_DIR=str(tmp_path / "first"))
        state, refused, shown = json.loads(first)
        second = run(WORKER, lock, json.dumps(state), SKILLCORE_CACHE_DIR=str(tmp_path / "second"))
    assert "load_skill" in refused
    assert json.loads(second) == [state, "Locked.", shown]
