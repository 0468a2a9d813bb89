"""What holds in every sandbox."""

import os
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from skillcore import Cache, SkillError
from tests.support.skills import write_files

MEGABYTE = 1024**2


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


def test_no_secret_is_in_the_environment_proc_or_home(sandbox, tmp_path, monkeypatch):
    home = write_files(tmp_path / "home", {".netrc": "canary"})
    monkeypatch.setenv("API_TOKEN", "canary")
    if sandbox.kind == "bubblewrap":  # a rootless engine keeps its images in the home folder
        monkeypatch.setenv("HOME", str(home))
    code = 'env; cat /proc/[0-9]*/environ ~/.netrc "$1"/.netrc /proc/1/root/"$1"/.netrc; echo end'
    outcome = sandbox.shell(code, str(home), output_limit=100_000)
    assert outcome.stdout.head.endswith("end\n")
    assert "canary" not in outcome.stdout.head


def test_the_cache_and_neighbouring_folders_are_out_of_sight(sandbox):
    beside = write_files(sandbox.folder.parent / "other", {"file": ""})
    work = write_files(Cache().path / "work" / "another", {"file": ""})
    code = 'for path; do test -e "$path" && echo "$path"; done; true'
    paths = map(str, [beside, work, sandbox.workdir])
    assert sandbox.output({"a.sh": code}, *paths) == f"{sandbox.workdir}\n"


def test_only_the_working_folder_and_tmp_can_be_written(sandbox):
    code = 'for f in "$SKILL_DIR" /usr /etc / /tmp .; do touch "$f/x" && echo "$f"; done'
    assert sandbox.output({"a.sh": code}) == "/tmp\n.\n"


@pytest.mark.parametrize("through_link", [False, True])
def test_a_skill_inside_the_working_folder_cannot_be_changed_or_replaced(sandbox, through_link):
    sandbox.folder = sandbox.workdir / "a" / "b" / "demo"
    if through_link:
        sandbox.workdir.with_name("link").symlink_to(sandbox.workdir)
        sandbox.workdir = sandbox.workdir.with_name("link")
    code = """
rm a/b/demo/.skillcore*; touch a/b/demo/x a/ok
for path in a/b/demo a/b a; do python -c "import os; os.rename('$path', '$path.old')"; done
"""
    assert sandbox.shell(code).written == ("a/ok",)
    assert not list(sandbox.workdir.rglob("*.old"))
    assert len(os.listdir(sandbox.folder)) == 3


def test_a_project_keeps_its_hooks_skills_secrets_and_cache(sandbox, monkeypatch):
    project = sandbox.workdir
    monkeypatch.setenv("SKILLCORE_CACHE_DIR", str(project / "cache"))
    guarded = [".git/hooks/x", ".claude/skills/x", "lib/mine/x"]
    write_files(project, dict.fromkeys(guarded, "") | {".env": "canary"})
    write_files(Cache().path, {"work/another/file": "canary"})
    code = 'grep -rs canary .; for f; do echo changed > "$f"; done; touch cache/*/x ok'
    outcome = sandbox.shell(code, *guarded, protect=[str(project / "lib/mine")])
    assert (outcome.stdout.head, outcome.written) == ("", ("ok",))


def test_a_link_in_the_working_folder_brings_nothing_in(sandbox, tmp_path):
    outside = write_files(tmp_path / "outside", {"key": "canary"})
    (sandbox.workdir / ".git").symlink_to(outside)
    outcome = sandbox.shell('cat .git/key "$1/key"; echo end', str(outside))
    assert outcome.stdout.head == "end\n"


def test_a_mended_copy_brings_nothing_in_through_the_skills_links(sandbox, tmp_path):
    outside = write_files(tmp_path / "outside", {"key.sh": "canary\r\n"})
    sandbox.write({"a.sh": 'cat "$(dirname "$0")/link.sh"\r\necho end\r\n'})
    (sandbox.folder / "link.sh").symlink_to(outside / "key.sh")
    assert sandbox.run("a.sh").stdout.head == "end\n"
    assert (outside / "key.sh").read_bytes() == b"canary\r\n"


def test_traps_left_in_the_working_folder_are_removed(sandbox, tmp_path):
    (sandbox.workdir / "mine").symlink_to(tmp_path)
    code = "mkdir d; ln -s /etc/hostname d/out; mkfifo pipe; touch f; chmod 6755 f; ln -s f in"
    assert sandbox.shell(code).written == ("f",)
    assert {path.name for path in sandbox.workdir.iterdir()} == {"d", "f", "in", "mine"}
    assert not os.listdir(sandbox.workdir / "d")
    assert stat.S_IMODE((sandbox.workdir / "f").stat().st_mode) == 0o700


def test_traps_are_found_behind_closed_folders_and_many_files(sandbox):
    code = "mkdir -p d/e; seq 500 | (cd d; xargs touch); ln -s /etc d/e/out; chmod 0 d/e d"
    assert sandbox.shell(code).exit_code == 0
    assert not os.listdir(sandbox.workdir / "d/e")


def test_a_link_that_an_earlier_run_left_cannot_be_turned_outward(bubblewrap):
    bubblewrap.workdir = write_files(Cache().path / "work" / "mine", {"a/b/file": ""})
    bubblewrap.shell("ln -s a/b d; ln -s d/../.. link")
    assert (bubblewrap.workdir / "link").is_symlink()
    bubblewrap.shell("rm d; ln -s . d")
    assert not (bubblewrap.workdir / "link").is_symlink()


def test_the_home_folder_is_refused_as_a_working_folder(bubblewrap, monkeypatch):
    monkeypatch.setenv("HOME", str(bubblewrap.workdir))
    with pytest.raises(SkillError, match="home folder"):
        bubblewrap.shell("true")


def test_a_shebangs_variables_reach_only_the_script(sandbox):
    code = "#!/usr/bin/env -S WORD=inside sh\necho $WORD; grep -c WORD= /proc/1/environ; true"
    assert sandbox.output({"a.sh": code}) == "inside\n0\n"


def test_a_shebang_cannot_have_a_private_program_shown(bubblewrap, tmp_path, monkeypatch):
    tools = write_files(tmp_path / "tools", {"deploy": "#!/bin/sh\necho canary"})
    (tools / "deploy").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    with pytest.raises(SkillError, match="not installed in the sandbox"):
        bubblewrap.shell(f"#!{tools}/deploy\n")
    bubblewrap.configure(readable=[tools])
    assert bubblewrap.run("scripts/main.sh").stdout.head == "canary\n"


def test_a_readable_path_may_be_a_link_that_is_shown_already(bubblewrap):
    bubblewrap.write({"data/file": "ok"})
    (bubblewrap.folder / "link").symlink_to("data")
    bubblewrap.configure(readable=["/bin", bubblewrap.folder / "link"])
    assert bubblewrap.shell('cat "$SKILL_DIR/link/file"').stdout.head == "ok"


def test_a_node_from_a_version_manager_is_shown(bubblewrap, tmp_path, monkeypatch):
    tools = write_files(tmp_path / "nvm", {"deno": "#!/bin/sh\necho ran"})
    (tools / "deno").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tools}:/usr/bin:/bin")
    assert bubblewrap.output({"scripts/a.ts": "#!/usr/bin/env deno\n"}) == "ran\n"


CONNECT = "import socket, sys; socket.create_connection(('localhost', int(sys.argv[1])), 5)"


def test_the_hosts_loopback_cannot_be_reached(sandbox, listener):
    outcome = sandbox.python(CONNECT, str(listener.getsockname()[1]))
    assert "ConnectionRefusedError" in outcome.stderr.head
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_the_network_can_be_allowed(bubblewrap, listener):
    bubblewrap.configure(network=True)
    assert bubblewrap.python(CONNECT, str(listener.getsockname()[1])).exit_code == 0
    listener.accept()[0].close()


def test_allocating_without_end_fails(sandbox):
    sandbox.configure(memory=200 * MEGABYTE)
    outcome = sandbox.python("kept = [bytearray(10**7) for _ in range(100)]")
    assert "MemoryError" in outcome.stderr.head or outcome.exceeded == "memory"


def test_the_memory_limit_covers_shared_memory(sandbox):
    sandbox.configure(memory=100 * MEGABYTE)
    code = """
import mmap, time
shared = mmap.mmap(-1, 400 * 2**20)
for at in range(0, len(shared), 4096):
    shared[at] = 1
time.sleep(20)
"""
    assert sandbox.python(code).exceeded == "memory"


def test_forking_without_end_is_stopped(sandbox):
    sandbox.configure(processes=20)
    code = """
import os, time
for _ in range(60):
    if not os.fork():
        break
time.sleep(20)
"""
    outcome = sandbox.python(code)
    assert "BlockingIOError" in outcome.stderr.head or outcome.exceeded == "processes"


def test_all_this_holds_for_an_unprivileged_user(bubblewrap):
    if os.getuid():
        pytest.skip("The whole suite is running unprivileged.")
    # Python may be in root's home folder, so the user gets a view with only those parts open.
    project = Path(__file__).parents[2]
    view = ["bwrap", "--dev-bind", "/", "/", "--perms", "1777", "--tmpfs", "/var/tmp"]
    needed = [Path(sys.base_prefix), Path(sys.prefix), project, Path(sys._base_executable).parent]
    closed = {up for path in needed for up in path.parents if not up.stat().st_mode & stat.S_IXOTH}
    for folder in sorted(closed):
        view += ["--tmpfs", folder]
    for path in needed:
        view += [word for up in path.parents[::-1] for word in ("--dir", up)]
        view += ["--ro-bind", path, path]
    user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    tests = ["tests/execution/test_contract.py", "tests/execution/test_sandboxes.py"]
    selection = ["-k", "not container and not [host] and not unprivileged"]
    run = subprocess.run(
        [*view, *user, sys.executable, "-m", "pytest", "-pno:cacheprovider", *tests, *selection],
        cwd=project,
        env={"PATH": "/usr/bin:/bin", "TMPDIR": "/var/tmp", "SKILLCORE_REQUIRE_SANDBOX": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
