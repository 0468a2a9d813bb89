import gc
import os
import stat
import subprocess
import sys
import threading
from datetime import timedelta

import psutil
import pytest

from skillcore import Cache, Registry, SourceError
from skillcore._sources.cache import cache_folder, hold
from tests.support.git_server import GitServer
from tests.support.skills import skill_md, write_files, write_skill

ASSET = os.urandom(300_000)
START = """
import sys
from skillcore import Registry
registry = Registry.load(sys.argv[1])
with open(registry["pdf"].local_path() + "/asset.bin", "rb") as file:
    sys.stdout.buffer.write(file.read())
"""


def entry(name, days=0):
    folder = write_files(cache_folder("work") / name, {"data": "12345"})
    then = folder.stat().st_mtime - days * 86400
    os.utime(folder, (then, then))
    return folder


def python(code, *arguments):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], **pipes)


@pytest.fixture(params=["git", "fsspec"])
def location(request, tmp_path):
    with GitServer(tmp_path) as server:
        server.commit({"pdf/SKILL.md": skill_md("pdf"), "pdf/asset.bin": ASSET})
        yield f"git+{server.url}" if request.param == "git" else server.repository.as_uri()


def test_the_cache_is_private_and_versioned(cache_dir):
    folder = cache_folder("work")
    assert folder.parent == Cache().path == cache_dir / "skillcore-v1"
    assert {stat.S_IMODE(path.stat().st_mode) for path in (folder, folder.parent)} == {0o700}


def test_pruning_takes_what_is_old_and_says_how_much():
    old, recent, used = entry("old", days=10), entry("recent", days=1), entry("used", days=10)
    hold(used).close()
    assert Cache().usage()["work"] == (3, 15)
    assert Cache().prune(older_than=timedelta(days=5)) == (1, 5)
    assert (old.exists(), recent.exists(), used.exists()) == (False, True, True)


def test_pruning_spares_an_entry_until_its_last_lease_ends():
    first, second = hold(cache_folder("work") / "a"), hold(entry("a"))
    first.close()
    first.close()
    assert Cache().prune(0).entries == 0
    del second
    assert Cache().prune(0).entries == 1


def test_another_process_holds_an_entry_until_it_dies():
    code = "import sys, pathlib, skillcore._sources.cache as c\n"
    code += "lease = c.hold(pathlib.Path(sys.argv[1])); print(flush=True); input()"
    with python(code, entry("a")) as holder:
        holder.stdout.readline()
        assert Cache().prune(0).entries == 0
        holder.kill()
    assert Cache().prune(0).entries == 1


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_holds_what_its_parent_held():
    lease = hold(entry("a"))
    (ready, say_ready), (done, say_done) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        os.write(say_ready, b".")
        os.read(done, 1)
        os._exit(0)
    os.read(ready, 1)
    lease.close()
    pruned = Cache().prune(0)
    os.write(say_done, b".")
    os.waitpid(child, 0)
    assert (pruned.entries, Cache().prune(0).entries) == (0, 1)


def test_any_number_of_leases_cost_one_descriptor():
    before = psutil.Process().num_fds()
    leases = [hold(cache_folder("work") / str(number)) for number in range(200)]
    assert psutil.Process().num_fds() <= before + 1 < len(leases)


def test_pruning_leaves_the_users_files_and_follows_no_link(cache_dir, tmp_path):
    write_files(cache_dir, {"notes.txt": "", "work/mine": "", "v1/work/mine": ""})
    write_files(tmp_path, {"precious": ""})
    (entry("a") / "link").symlink_to(tmp_path)
    (cache_folder("work") / "b").symlink_to(tmp_path)
    (Cache().path / "envs").symlink_to(tmp_path)
    assert Cache().prune(0).entries == 2
    assert all((cache_dir / name).exists() for name in ("notes.txt", "work/mine", "v1/work/mine"))
    assert (tmp_path / "precious").exists()


def test_a_loaded_registry_holds_its_files(location):
    registry = Registry.load(location)
    folder = registry["pdf"].local_path()
    assert Cache().prune(0).entries == 0
    del registry
    gc.collect()
    assert (Cache().prune(0).entries, os.path.exists(folder)) == (2, False)


def test_eight_processes_start_on_one_empty_cache_while_it_is_pruned(location):
    starts = [python(START, location) for _ in range(8)]
    finished = threading.Event()

    def prune():
        while not finished.wait(0.02):
            Cache().prune(0)

    (pruner := threading.Thread(target=prune)).start()
    results = [start.communicate() for start in starts]
    finished.set()
    pruner.join()
    assert results == [(ASSET, b"")] * 8


def test_a_start_is_correct_after_a_kill_before_any_rename(location):
    die = """
import os, sys
left = int(sys.argv[2])
def count(event, _):
    global left
    if event == "os.rename" and (left := left - 1) < 0:
        os.kill(os.getpid(), 9)
sys.addaudithook(count)
"""
    for renames in range(4):
        killed = python(
            "import sys; sys.dont_write_bytecode = True" + die + START, location, renames
        )
        killed.communicate()
        assert killed.returncode == -9
        with open(f"{Registry.load(location)['pdf'].local_path()}/asset.bin", "rb") as file:
            assert file.read() == ASSET
        gc.collect()
        Cache().prune(0)
        assert not any(usage.entries for usage in Cache().usage().values())


def test_a_disk_that_fills_up_is_named_and_the_next_start_is_correct(location):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    _, complaint = python(limit + START, location).communicate()
    assert b"SourceError" in complaint
    assert python(START, location).communicate() == (ASSET, b"")


def test_truncated_files_in_the_cache_are_fetched_again(location):
    Registry.load(location).prefetch()
    for file in cache_folder("sources").glob("*/*"):
        file.write_bytes(b"")
    pdf = Registry.load(location)["pdf"]
    assert (pdf.description, pdf.read("asset.bin")) == ("Does pdf things.", ASSET)


def test_a_cache_that_cannot_be_made_names_the_variable(tmp_path, monkeypatch):
    folder = write_skill(tmp_path, "pdf")
    monkeypatch.setenv("SKILLCORE_CACHE_DIR", str(folder / "SKILL.md"))
    with pytest.raises(SourceError, match="SKILLCORE_CACHE_DIR"):
        Registry.load(folder.as_uri())
