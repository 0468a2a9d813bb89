import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from skillcore import (
    GitSource,
    LockedSkill,
    Lockfile,
    PythonSkill,
    Registry,
    SkillError,
    Snapshot,
    SourceError,
)
from tests.support.git_server import GitServer
from tests.support.skills import skill_md, write_skill

FILES = {"skills/pdf/SKILL.md": skill_md("pdf"), "skills/pdf/a.md": "One."}
FILES |= {"skills/docx/SKILL.md": skill_md("docx")}


@pytest.fixture
def server(tmp_path):
    with GitServer(tmp_path / "served") as server:
        server.first = server.commit(FILES)
        yield server


@pytest.fixture
def lock(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project" / "skills.lock"


@pytest.fixture
def locked(server, lock):
    Registry.load(GitSource(server.url, "main", "skills")).lock(lock)
    return lock


def test_a_lock_records_source_revision_and_digest_and_locks_again_unchanged(server, locked):
    text = locked.read_text()
    entry = json.loads(text)["skills"]["pdf"]
    assert entry.pop("digest").startswith("sha256:")
    assert entry == {
        "kind": "git",
        "source": server.url,
        "ref": "main",
        "revision": server.first,
        "path": "skills",
        "folder": "pdf",
    }
    Registry.from_lock(locked).lock(locked)
    assert locked.read_text() == text


def test_a_warm_cache_needs_no_network(server, locked):
    server.stop()
    registry = Registry.from_lock(locked)
    assert (registry["pdf"].read("a.md"), registry.problems) == (b"One.", ())


def test_a_cold_cache_gets_the_locked_commit_after_the_branch_moves(server, locked, cache_dir):
    server.commit({"skills/pdf/a.md": "Two."})
    shutil.rmtree(cache_dir)
    assert Registry.from_lock(locked)["pdf"].read("a.md") == b"One."


def test_new_names_are_recorded_and_trust_is_not(server, lock):
    Registry.load(GitSource(server.url)).renamed({"pdf": "forms"}).trusted().lock(lock)
    registry = Registry.from_lock(lock)
    assert (list(registry), registry["forms"].trusted) == (["docx", "forms"], False)


def test_a_tampered_cache_is_mended_or_else_the_skill_is_named(server, locked, cache_dir):
    def tamper():
        for file in cache_dir.rglob("*"):
            if file.is_file() and file.stat().st_size == 4:
                file.write_text("Bad.")

    folder = Path(Registry.from_lock(locked)["pdf"].local_path())
    (folder / "planted.py").write_text("")
    assert Registry.from_lock(locked)["pdf"].files == ("a.md",)
    tamper()
    with pytest.raises(SourceError, match=r"skill 'pdf'\..*digest"):
        Registry.from_lock(locked)


def test_credentials_are_lent_only_to_entries_with_the_same_url(server, locked, cache_dir):
    server.token = "secret"
    shutil.rmtree(cache_dir)
    with pytest.raises(SourceError, match=r"'docx', 'pdf'.*credentials"):
        Registry.from_lock(locked, GitSource(f"{server.url}-other", token="secret"))
    assert server.passwords == []
    assert len(Registry.from_lock(locked, GitSource(server.url, token="secret"))) == 2


def test_local_folders_and_archives_move_with_the_project(lock, tmp_path, cache_dir):
    write_skill(lock.parent, "skills/pdf", files={"a.md": "One."})
    archive = shutil.make_archive(lock.parent / "docx", "zip", write_skill(tmp_path, "docx"))
    Registry.load(lock.parent / "skills", archive).lock(lock)
    assert str(tmp_path) not in lock.read_text()
    moved = lock.parent.rename(tmp_path / "moved")
    shutil.rmtree(cache_dir)
    registry = Registry.from_lock(moved / "skills.lock")
    assert {name: skill.trusted for name, skill in registry.items()} == {"docx": False, "pdf": True}
    (moved / "skills/pdf/a.md").write_text("Two.")
    with pytest.raises(SourceError, match=r"skill 'pdf'\..*digest"):
        Registry.from_lock(moved / "skills.lock")


def test_a_custom_source_can_be_locked_and_must_be_passed_when_the_cache_is_cold(lock, cache_dir):
    source = SimpleNamespace(open=lambda: Snapshot.of_files("db://acme", FILES, trusted=True))
    Registry.load(source).lock(lock)
    assert not Registry.from_lock(lock)["pdf"].trusted
    shutil.rmtree(cache_dir)
    with pytest.raises(SourceError, match="Pass that source"):
        Registry.from_lock(lock)
    assert Registry.from_lock(lock, source)["pdf"].read("a.md") == b"One."


def test_a_skill_defined_in_python_cannot_be_locked(lock):
    with pytest.raises(SkillError, match="'code' is defined in Python"):
        Registry.load(PythonSkill("code", "Does things.")).lock(lock)
    assert not lock.exists()


def test_an_installer_can_add_compare_update_and_remove(server, lock):
    skill = Registry.load(GitSource(server.url, "main", "skills"))["pdf"]
    target = shutil.copytree(skill.local_path(), lock.parent / ".agents/skills/pdf")
    Lockfile.read(lock, missing_ok=True).adding(LockedSkill.of(skill, [target])).write(lock)
    assert json.loads(lock.read_text())["skills"]["pdf"]["installed"] == [".agents/skills/pdf"]

    entry = Lockfile.read(lock)["pdf"]
    assert entry.installed == (str(target),)
    assert LockedSkill.digest_of(Registry.load(target)["pdf"]) == entry.digest
    (target / "a.md").rename(target / "b.md")
    assert LockedSkill.digest_of(Registry.load(target)["pdf"]) != entry.digest

    second = server.commit({"skills/pdf/a.md": "Two."})
    assert (entry.fetch().read("a.md"), entry.latest().read("a.md")) == (b"One.", b"Two.")
    assert LockedSkill.of(entry.latest()).revision == second
    server.stop()
    with pytest.raises(SourceError, match="cannot be reached"):
        entry.latest()
    Lockfile.read(lock).without("pdf").write(lock)
    assert len(Registry.from_lock(lock)) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot be read"),
        ('{"version": 2}', "version 2.*Upgrade"),
        ("<<<<<<< HEAD", "merge conflict"),
        ('{"version": 1}', "'skills' is missing"),
        ('{"version": 1, "skills": {"a": 1}}', "not valid"),
        ("[]", "not valid"),
    ],
)
def test_a_lock_file_that_cannot_be_used_says_why(lock, text, message):
    if text:
        lock.write_text(text)
    with pytest.raises(SkillError, match=message):
        Registry.from_lock(lock)


@pytest.mark.parametrize(
    "change",
    [
        {"digest": "sha256:../../escape"},
        {"folder": "../up"},
        {"revision": "--upload-pack=true"},
        {"kind": "other"},
        {"trusted": "true"},
        {"source": 1},
        {"installed": "text"},
    ],
)
def test_a_hostile_entry_is_refused_by_name(locked, change):
    document = json.loads(locked.read_text())
    document["skills"]["pdf"] |= change
    locked.write_text(json.dumps(document))
    with pytest.raises(SkillError, match=f"'pdf' has a bad or missing {next(iter(change))!r}"):
        Registry.from_lock(locked)


def test_a_lock_file_saved_by_a_windows_editor_reads_the_same(locked):
    before = Lockfile.read(locked)
    locked.write_text(locked.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert Lockfile.read(locked) == before
