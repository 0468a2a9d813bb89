"""What holds in every executor."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from skillcore import SkillError

# Leaves a grandchild in a session of its own, with no pipe to give it away.
DETACH = """
import os, sys, time
if not os.fork():
    os.setsid()
    if not os.fork():
        os.closerange(0, 3)
        open("detached", "w").close()
        time.sleep(600)
    os._exit(0)
while not os.path.exists("detached"):
    time.sleep(0.01)
print("started")
"""


def survivors(word):
    """The processes with that argument, once the killed have had time to go."""
    for _ in range(100):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                found += [process] * (word in process.cmdline())
        if not found:
            break
        time.sleep(0.05)
    return found


def test_a_run_gives_its_exit_code_and_both_streams(anywhere):
    outcome = anywhere.shell("echo out; echo err >&2; exit 3")
    assert outcome[:4] == (3, ("out\n", 0, ""), ("err\n", 0, ""), False)


def test_arguments_arrive_as_they_are(anywhere):
    args = ["two words", "", "$HOME", "; touch x", "*", "--flag=é", "a\nb", "'\"", "-c", "--"]
    printed = anywhere.output({"a.py": "import sys; print(sys.argv[1:])"}, *args)
    assert printed == f"{args}\n"


def test_stdin_is_closed_unless_given(anywhere):
    assert anywhere.shell("wc -c").stdout.head.strip() == "0"
    assert anywhere.shell("wc -c", stdin="é" * 500_000).stdout.head.strip() == "1000000"


def test_a_script_need_not_read_its_input(anywhere):
    assert anywhere.shell("echo done", stdin="x" * 1_000_000).stdout.head == "done\n"


def test_the_folders_keep_their_paths_however_odd(anywhere):
    anywhere.folder = anywhere.folder.with_name('a b,c:d"é') / "demo"
    anywhere.workdir /= "x,readonly y"
    anywhere.workdir.mkdir()
    code = "import os, lib; print(os.environ['SKILL_DIR'], os.getcwd(), __file__)"
    printed = anywhere.output({"scripts/a.py": code, "lib.py": ""})
    assert printed == f"{anywhere.folder} {anywhere.workdir} {anywhere.folder}/scripts/a.py\n"


def test_files_are_written_to_the_working_folder_and_named(anywhere):
    (anywhere.workdir / "old").write_text("old")
    (anywhere.workdir / "edited").write_text("one")
    outcome = anywhere.shell("mkdir -p a/b; cat old > a/b/new; echo two > edited")
    assert outcome.written == ("a/b/new", "edited")
    assert (anywhere.workdir / "a/b/new").read_text() == "old"
    assert (anywhere.workdir / "a/b/new").stat().st_uid == os.getuid()


def test_a_run_leaves_nothing_in_the_skill(anywhere):
    anywhere.write({"scripts/a.py": "import b", "scripts/b.py": ""})
    before = set(anywhere.folder.rglob("*"))
    assert anywhere.run("scripts/a.py").exit_code == 0
    assert set(anywhere.folder.rglob("*")) == before


def test_only_the_given_variables_are_added(anywhere, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "canary")
    monkeypatch.setenv("HTTPS_PROXY", "http://me:canary@127.0.0.1:1")
    printed = anywhere.output({"a.sh": "env"}, env={"GIVEN": "a\nb"})
    assert "canary" not in printed
    assert "GIVEN=a\nb\n" in printed


def test_a_shell_script_finds_the_same_python_by_both_names(anywhere):
    ask = "import sys; print(sys.prefix, sys.version)"
    by_name = anywhere.output({"a.sh": f"python -c '{ask}'; python3 -c '{ask}'"})
    assert by_name == anywhere.output({"a.py": ask}) * 2


def test_scripts_saved_on_windows_run_and_start_their_helpers(anywhere):
    main = '\ufeff#!/bin/bash\r\n. "$(dirname "$0")/lib.sh"\r\n"$SKILL_DIR/bin/tool" "$WORD"\r\n'
    tool = "#!/usr/bin/env python3\r\nimport sys\r\nprint(sys.argv[1:])\r\n"
    files = {"scripts/a.sh": main, "scripts/lib.sh": "WORD=hi\r\n", "bin/tool": tool}
    assert anywhere.output(files) == "['hi']\n"
    assert (anywhere.folder / "scripts/lib.sh").read_bytes() == b"WORD=hi\r\n"


def test_an_endless_loop_times_out_and_keeps_its_output(anywhere):
    timeout = 5 if anywhere.kind == "container" else 1.5
    word = os.urandom(8).hex()
    outcome = anywhere.python(DETACH + "while True: time.sleep(0.01)", word, timeout=timeout)
    assert outcome.timed_out and outcome.exit_code
    assert outcome.stdout.head == "started\n"
    assert not survivors(word)


def test_a_detached_process_ends_with_the_run(anywhere):
    word = os.urandom(8).hex()
    assert anywhere.python(DETACH, word)[:2] == (0, ("started\n", 0, ""))
    assert not survivors(word)


def test_cancelling_ends_the_whole_tree(anywhere):
    word, cancelled = os.urandom(8).hex(), threading.Event()
    with ThreadPoolExecutor() as pool:
        run = pool.submit(anywhere.python, DETACH + "time.sleep(600)", word, cancelled=cancelled)
        while not (anywhere.workdir / "detached").exists() and not run.done():
            time.sleep(0.01)
        cancelled.set()
        assert run.result().exit_code and not run.result().timed_out
    assert not survivors(word)


def test_a_gigabyte_of_output_is_cut_to_its_ends(anywhere):
    outcome = anywhere.shell("printf start; head -c 1000000000 /dev/zero; printf end", timeout=300)
    head, omitted, tail = outcome.stdout
    assert (head[:5], tail[-3:], len(head), len(tail)) == ("start", "end", 2000, 2000)
    assert omitted == 1_000_000_008 - 4000


def test_invalid_utf8_is_replaced(anywhere):
    assert anywhere.shell(r"printf 'a\377b'").stdout.head == "a\ufffdb"


def test_a_missing_module_is_named(anywhere):
    assert anywhere.python("import not_here.sub").missing_module == "not_here"


def test_a_missing_interpreter_is_named(anywhere):
    anywhere.write({"scripts/a": "#!/usr/bin/env klingon\n"})
    with pytest.raises(SkillError, match="'klingon', which is not installed"):
        anywhere.run("scripts/a")


def test_runs_side_by_side_leave_each_other_alone(anywhere):
    anywhere.write({"a.sh": 'sleep "0.$1"; echo "$1"'})
    with ThreadPoolExecutor(4) as pool:
        outcomes = pool.map(lambda word: anywhere.run("a.sh", word), "0123")
    assert [outcome.stdout.head for outcome in outcomes] == ["0\n", "1\n", "2\n", "3\n"]
