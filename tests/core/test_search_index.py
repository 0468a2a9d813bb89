"""When the search index is built, reused and thrown away."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from skillcore import Cache, PythonSkill, Registry, Skill, Toolkit
from tests.support.skills import write_skill


@pytest.fixture
def root(tmp_path):
    write_skill(tmp_path, "birds", "Name birds.", "Start with the heron.")
    write_skill(tmp_path, "trees", "Name trees.", "Start with the rowan.")
    return tmp_path


@pytest.fixture
def bodies_read(monkeypatch):
    names, read = [], Skill.read_instructions
    monkeypatch.setattr(Skill, "read_instructions", lambda s: names.append(s.name) or read(s))
    return names


def found(registry, query):
    return [match.skill.name for match in registry.search(query)]


def indexes():
    return list(Cache().path.glob("search/*"))


def search_in_new_process(root, query, first=""):
    code = (
        f"import sys, skillcore; {first}\n"
        "print(*(m.skill.name for m in skillcore.Registry.load(sys.argv[1]).search(sys.argv[2])))"
    )
    command = [sys.executable, "-B", "-c", code, root, query]
    return subprocess.check_output(command, text=True).split()


def test_nothing_is_indexed_until_the_first_search(root, bodies_read):
    kit = Toolkit(root, catalog_budget=100)
    assert "search_skills" in kit.catalog
    assert (bodies_read, indexes()) == ([], [])
    assert "birds" in kit.session().call("search_skills", {"query": "heron"}).text
    assert (bodies_read, len(indexes())) == (["birds", "trees"], 1)


def test_another_process_and_a_refresh_reuse_the_index(root, bodies_read):
    assert search_in_new_process(root, "heron") == ["birds"]
    registry = Registry.load(root)
    assert found(registry, "heron") == found(registry.refresh(), "heron") == ["birds"]
    assert bodies_read == []


def test_a_refresh_finds_what_changed_and_the_old_registry_what_it_had(root):
    old = Registry.load(root)
    assert found(old, "heron") == ["birds"]
    write_skill(root, "birds", "Name birds.", "Start with the egret.")
    new = old.refresh()
    assert (found(new, "egret"), found(new, "heron")) == (["birds"], [])
    assert found(old, "heron") == ["birds"]
    assert len(indexes()) == 1


def test_renamed_skills_are_found_under_their_new_names(root):
    registry = Registry.load(root)
    assert found(registry, "heron") == ["birds"]
    assert found(registry.renamed({"birds": "waders"}), "wader") == ["waders"]


def test_python_skills_of_one_name_do_not_share_an_index():
    for word in ("heron", "egret"):
        skill = PythonSkill("birds", "Name birds.", instructions=f"Start with the {word}.")
        assert found(Registry.load(skill), word) == ["birds"]


def test_indexes_do_not_pile_up_as_a_library_grows(root, bodies_read):
    for number in range(20):
        write_skill(root, f"more{number}")
        assert found(Registry.load(root), "heron") == ["birds"]
    assert len(indexes()) == 16
    bodies_read.clear()
    assert (found(Registry.load(root), "heron"), bodies_read) == (["birds"], [])


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: os.urandom(len(data)),
        lambda data: data.replace(b"heron", b"hyena"),  # still a sound database
    ],
)
def test_a_damaged_index_is_rebuilt(root, damage, bodies_read):
    Registry.load(root).search("heron")
    [index] = indexes()
    index.write_bytes(damage(index.read_bytes()))
    for _ in range(2):
        assert found(Registry.load(root), "heron") == ["birds"]
    assert bodies_read.count("birds") == 2


def test_pruning_takes_the_index_without_harm_to_a_registry_in_use(root):
    registry = Registry.load(root)
    registry.search("heron")
    Cache().prune(0)
    assert (indexes(), found(registry, "rowan")) == ([], ["trees"])


def test_search_works_where_the_cache_cannot_be_made(root, monkeypatch):
    monkeypatch.setenv("SKILLCORE_CACHE_DIR", str(root / "birds" / "SKILL.md" / "cache"))
    assert found(Registry.load(root), "heron") == ["birds"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_search_works_and_leaves_nothing_behind_when_the_cache_is_full(root):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))"
    assert search_in_new_process(root, "heron", full) == ["birds"]
    assert list(Cache().path.glob("*/*")) == []


def test_a_body_that_is_not_text_costs_only_itself(root):
    with (root / "birds" / "SKILL.md").open("ab") as file:
        file.write(b"filler " * 2000 + b"\xff")
    registry = Registry.load(root)
    assert [found(registry, word) for word in ("bird", "heron", "rowan")] == [
        ["birds"],
        [],
        ["trees"],
    ]
    assert len(indexes()) == 1


def test_an_index_that_lacks_a_body_for_the_moment_is_not_saved(root):
    registry = Registry.load(root)
    (root / "birds").rename(root / "away")
    assert (found(registry, "bird"), found(registry, "heron")) == (["birds"], [])
    (root / "away").rename(root / "birds")
    assert found(Registry.load(root), "heron") == ["birds"]


def test_threads_share_one_index_and_get_their_own_answers(root, bodies_read):
    registry = Registry.load(root)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda word: found(registry, word), ["heron", "rowan"] * 100))
    assert answers == [["birds"], ["trees"]] * 100
    assert bodies_read == ["birds", "trees"]


def test_processes_that_start_together_all_get_answers(root):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(search_in_new_process, [root] * 3, ["heron"] * 3)) == [["birds"]] * 3
    assert len(indexes()) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_can_search_whether_forked_during_the_build_or_during_searches(root, monkeypatch):
    registry = Registry.load(root)
    building, go_on, done = threading.Event(), threading.Event(), threading.Event()
    read = Skill.read_instructions

    def read_slowly(skill):
        if threading.current_thread() is searcher:
            building.set()
            go_on.wait()
        return read(skill)

    def keep_searching():
        while not done.is_set():
            registry.search("start with the rowan")

    def child_finds_it():
        child = multiprocessing.get_context("fork").Process(
            target=lambda: os._exit(found(registry, "heron") != ["birds"])
        )
        child.start()
        child.join(20)
        child.kill()
        return child.exitcode == 0

    monkeypatch.setattr(Skill, "read_instructions", read_slowly)
    searcher = threading.Thread(target=keep_searching)
    searcher.start()
    try:
        assert building.wait(20)
        assert child_finds_it()
        go_on.set()
        assert all(child_finds_it() for _ in range(5))
    finally:
        go_on.set()
        done.set()
        searcher.join()
