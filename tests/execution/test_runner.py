"""Choosing an executor, and reading what came of a run."""

import sys
import threading

import attrs
import pytest

from skillcore import (
    ORIGIN_MARKER,
    BubblewrapExecutor,
    Executor,
    HostExecutor,
    Registry,
    ScriptRequest,
    SkillError,
    run_process,
)
from skillcore._execution.runner import Runner
from tests.support.skills import write_files, write_skill


def runner(**settings):
    defaults = {"executor": None, "sandbox": None, "python": None, "packages": {}}
    return Runner(**defaults | settings, timeout=60, output_limit=1000)


def run_untrusted(folder, runner):
    files = {"a.sh": "echo $HOME; touch ran", ORIGIN_MARKER: "{}"}
    skill = Registry.load(write_skill(folder, "demo", files=files))["demo"]
    return runner.run(ScriptRequest(skill, "a.sh"), workdir=str(folder), env={}, cancelled=None)


def only_programs(folder, monkeypatch, **programs):
    for name, code in programs.items():
        write_files(folder, {name: f"#!/bin/sh\n{code}\n"})
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


def test_an_untrusted_script_goes_to_bubblewrap_by_default(bubblewrap):
    assert run_untrusted(bubblewrap.workdir, runner()).stdout.head == "/tmp\n"


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is tried only on Linux.")
def test_without_a_sandbox_an_untrusted_script_is_refused_with_the_remedy(tmp_path, monkeypatch):
    only_programs(
        tmp_path / "bin", monkeypatch, bwrap="echo no userns >&2; exit 1", docker="exit 1"
    )
    refusal = runner().refusal(trusted=False)
    for part in ("no userns", "podman is not installed", "docker is not running", "trusted()"):
        assert part in refusal
    assert runner().refusal(trusted=True) is None
    with pytest.raises(SkillError, match="No sandbox"):
        run_untrusted(tmp_path, runner())
    assert not (tmp_path / "ran").exists()


def test_a_running_engine_stands_in_for_bubblewrap_and_is_asked_once(tmp_path, monkeypatch):
    only_programs(tmp_path / "bin", monkeypatch, docker=f"echo $1 >> {tmp_path}/calls; echo {{}}")
    chooser = runner()
    assert chooser.refusal(trusted=False) is chooser.refusal(trusted=False) is None
    assert (tmp_path / "calls").read_text() == "info\n"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sandbox": HostExecutor()}, "HostExecutor is not isolating"),
        ({"sandbox": BubblewrapExecutor}, "not an instance"),
        ({"packages": {"demo": "pypdf"}}, "must be a list"),
    ],
)
def test_unfit_settings_are_refused_at_once(settings, message):
    with pytest.raises(SkillError, match=message):
        runner(**settings)


def test_a_trusted_skill_can_be_sandboxed(sandbox):
    sandbox.trusted = True
    assert "Read-only" in sandbox.shell('touch "$SKILL_DIR/x"').stderr.head


def test_an_executor_is_a_few_lines(host):
    class Nice(Executor):
        def run(self, job):
            return run_process(attrs.evolve(job, command=("nice", "-n", "19", *job.command)))

    host.executor = Nice()
    assert host.output({"a.py": "import os; print(os.nice(0))"}) == "19\n"


def test_a_run_that_is_already_cancelled_does_not_start(host):
    (cancelled := threading.Event()).set()
    with pytest.raises(SkillError, match="cancelled"):
        host.shell("touch ran", cancelled=cancelled)
    assert not (host.workdir / "ran").exists()


def test_written_names_are_text_and_leave_out_tools_own_folders(host):
    code = r"""mkdir node_modules; touch node_modules/a "$(printf 'caf\351')" """
    assert host.shell(code).written == ("caf\ufffd",)


def test_output_is_cut_between_characters(host):
    head, omitted, tail = host.python("print('€' * 100, end='')", output_limit=20).stdout
    assert (head, omitted, tail) == ("€€€", 282, "€€€")


def test_output_that_just_fits_is_whole(host):
    assert host.python("print('€' * 3)", output_limit=10).stdout == ("€€€\n", 0, "")


def test_output_that_trails_the_exit_is_kept(host):
    assert host.output({"a.sh": "exec > >(cat); echo late"}) == "late\n"


def test_a_handled_import_error_is_not_blamed(host):
    code = "try: import absent\nexcept ImportError: import traceback; traceback.print_exc()"
    assert host.python(code).missing_module is None


def test_written_files_are_found_in_a_large_project(host):
    write_files(host.workdir, {f"src/{n // 50}/{n}.txt": "" for n in range(1000)})
    write_files(host.workdir, {"z/a/b/c/old.txt": "", "top.txt": ""})
    code = 'echo x > top.txt; echo x > "$1"; mkdir -p out/deep; cd out/deep; touch $(seq 400)'
    host.shell("sleep 0.02")
    written = host.shell(code, "z/a/b/c/old.txt").written
    assert set(written) == {"top.txt", "z/a/b/c/old.txt"} | {
        f"out/deep/{n + 1}" for n in range(400)
    }
