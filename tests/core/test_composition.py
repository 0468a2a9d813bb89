"""Composing and refreshing registries."""

import asyncio
import shutil
import threading
import time

import pytest

from skillcore import Registry, SkillError, Snapshot, Toolkit
from tests.support.skills import skill_md, write_skill


@pytest.fixture
def library(tmp_path):
    for name in ("docx", "pdf", "xlsx"):
        write_skill(tmp_path, name, files={"notes.md": f"On {name}.", "go.py": "print('went')"})
    return tmp_path


def test_the_first_source_to_offer_a_name_wins(library, tmp_path_factory):
    other = write_skill(tmp_path_factory.mktemp("other"), "pdf", "Theirs.")
    theirs = Registry.load(other)
    assert Registry.load(theirs["pdf"], library)["pdf"].description == "Theirs."
    assert Registry.load(library).merge(theirs)["pdf"].description == "Does pdf things."


def test_steps_compose_in_any_order_and_leave_the_original(library):
    registry = Registry.load(library)
    composed = (
        registry.prefixed("acme-")
        .select(exclude=["acme-docx"])
        .renamed({"acme-pdf": "forms"})
        .filtered(lambda skill: skill.name != "acme-xlsx")
        .merge(registry.select("xlsx"))
    )
    assert list(composed) == ["forms", "xlsx"]
    assert list(registry) == ["docx", "pdf", "xlsx"]
    assert not registry.select(include=[])


def test_a_renamed_skills_files_scripts_and_siblings_still_work(library):
    session = Toolkit(Registry.load(library).prefixed("a-")).session()
    session.call("load_skill", {"skill_name": "a-pdf"})
    for file, text in {"notes.md": "On pdf.", "../docx/notes.md": "On docx."}.items():
        call = {"skill_name": "a-pdf", "resource_name": file}
        assert session.call("read_skill_resource", call).text == text
    assert (
        "went"
        in session.call("run_skill_script", {"skill_name": "a-pdf", "script_name": "go"}).text
    )


@pytest.mark.parametrize(
    "mistake",
    [
        lambda registry: registry["pfd"],
        lambda registry: registry.select(include=["pdff"]),
        lambda registry: registry.select(exclude=["PDF"]),
        lambda registry: registry.renamed({"pd": "x"}),
    ],
)
def test_an_unknown_name_raises_with_close_matches(library, mistake):
    with pytest.raises(SkillError, match="Did you mean 'pdf'"):
        mistake(Registry.load(library))


def test_names_may_be_swapped_but_not_doubled(library):
    registry = Registry.load(library)
    assert registry.renamed({"pdf": "docx", "docx": "pdf"})["pdf"].path.endswith("docx")
    with pytest.raises(SkillError, match="Two skills"):
        registry.renamed({"pdf": "docx"})


def test_a_refresh_tells_what_changed_and_leaves_the_old_registry(library):
    old = Registry.load(library)
    assert not old.refresh().changes
    assert old["pdf"].instructions == "Instructions of pdf."
    write_skill(library, "pdf", body="Instructions of PDF.")  # the same size
    write_skill(library, "pptx")
    shutil.rmtree(library / "docx")
    new = old.refresh()
    assert new.changes == (("pptx",), ("pdf",), ("docx",))
    assert new["pdf"].instructions == "Instructions of PDF."
    assert (old["pdf"].instructions, "docx" in old) == ("Instructions of pdf.", True)


def test_a_refresh_replays_the_composition_and_drops_what_vanished(library):
    registry = (
        Registry.load(library).select(["pdf", "docx"]).renamed({"docx": "word"}).prefixed("a-")
    )
    shutil.rmtree(library / "docx")
    write_skill(library, "pptx")
    fresh = asyncio.run(registry.arefresh())
    assert list(fresh) == ["a-pdf"]
    assert "'docx'" in fresh.problems[0].message
    write_skill(library, "docx")
    assert list(fresh.refresh()) == ["a-pdf", "a-word"]


def test_a_refresh_follows_a_link_that_was_moved_to_a_new_release(tmp_path):
    write_skill(tmp_path, "v1/one", "First.")
    write_skill(tmp_path, "v2/one", "Second.")
    (tmp_path / "current").symlink_to("v1")
    old = Registry.load(tmp_path / "current")
    (tmp_path / "current").unlink()
    (tmp_path / "current").symlink_to("v2")
    assert old.refresh()["one"].description == "Second."
    assert old["one"].path.endswith("v1/one")


class SlowSource:
    def __init__(self):
        self.names = ["one"]
        self.may_answer = threading.Event()
        self.may_answer.set()

    def open(self):
        self.may_answer.wait()
        if not self.names:
            raise SkillError("The database is down.")
        return Snapshot.of_files("db://skills", {f"{n}/SKILL.md": skill_md(n) for n in self.names})


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_toolkit_refreshes_without_delaying_a_request_or_changing_a_run():
    source = SlowSource()
    kit = Toolkit(source, refresh_interval=0.01)
    session, frozen = kit.session(), kit.frozen()
    source.may_answer.clear()
    source.names = ["two"]
    time.sleep(0.02)
    assert "- one:" in kit.catalog
    source.may_answer.set()
    eventually(lambda: "- two:" in kit.catalog)
    assert not session.call("load_skill", {"skill_name": "one"}).is_error
    assert list(frozen.registry) == ["one"]


def test_a_failed_refresh_keeps_the_last_good_registry_and_tries_again(caplog):
    source = SlowSource()
    kit = Toolkit(source, refresh_interval=0.01)
    source.names = []
    eventually(lambda: list(kit.registry) == ["one"] and "database is down" in caplog.text)
    source.names = ["two"]
    eventually(lambda: list(kit.registry) == ["two"])


def test_loading_from_async_code_leaves_the_loop_free():
    source = SlowSource()
    source.may_answer.clear()

    async def main():
        asyncio.get_running_loop().call_later(0.01, source.may_answer.set)
        return await Registry.aload(source)

    assert list(asyncio.run(main())) == ["one"]
