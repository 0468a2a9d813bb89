import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from skillcore import Registry, Snapshot, SourceError
from skillcore._skill.errors import StaleSourceError
from skillcore._sources import limits
from tests.support.skills import skill_md


class Table:
    def __init__(self, **options):
        self.rows = {"pdf/SKILL.md": (1, skill_md("pdf").encode()), "pdf/a.md": (1, b"One.")}
        self.fetched = []
        self.options = options

    def open(self):
        files = {path: (len(data), version) for path, (version, data) in self.rows.items()}
        return Snapshot("db://acme", files, self.fetch, **self.options)

    def fetch(self, path, version):
        self.fetched.append(path)
        current, data = self.rows[path]
        return data if current == version else None


def load(files):
    return Registry.load(SimpleNamespace(open=lambda: Snapshot.of_files("test://lib", files)))


def test_a_file_is_fetched_when_first_read_and_stays_off_the_disk(cache_dir):
    table = Table()
    pdf = Registry.load(table)["pdf"]
    assert (table.fetched, pdf.trusted) == (["pdf/SKILL.md"], False)
    assert pdf.read("a.md") == pdf.read("a.md") == b"One."
    assert table.fetched == ["pdf/SKILL.md", "pdf/a.md"]
    assert not list(cache_dir.iterdir())


def test_only_snapshots_with_one_cache_key_share_files():
    Registry.load(Table(cache_key="a")).prefetch()
    same, other = Table(cache_key="a"), Table(cache_key="b")
    Registry.load(same).prefetch()
    Registry.load(other).prefetch()
    assert (len(same.fetched), len(other.fetched)) == (0, 2)


def test_a_version_that_is_gone_is_stale_until_a_refresh():
    table = Table()
    registry = Registry.load(table)
    table.rows["pdf/a.md"] = 2, b"Two."
    with pytest.raises(StaleSourceError):
        registry["pdf"].read("a.md")
    assert registry.refresh()["pdf"].read("a.md") == b"Two."


def test_a_failing_fetch_raises_without_repeating_its_words():
    def fetch(*_):
        raise ConnectionError("postgres://me:secret@host")

    table = Table()
    table.fetch = fetch
    with pytest.raises(SourceError, match=r"cannot be fetched: ConnectionError\.$"):
        Registry.load(table)


def test_a_real_folder_has_the_skills_own_files_and_is_untrusted_when_loaded_again():
    files = {"pdf/SKILL.md": skill_md("pdf"), "pdf/run": "#!/bin/sh", "pdf/a/b.md": "B."}
    files |= {"pdf/.env": "KEY=1", "pdf/inner/SKILL.md": skill_md("inner")}
    folder = Path(load(files)["pdf"].local_path())
    assert (folder.name, sorted(os.listdir(folder))) == ("pdf", ["SKILL.md", "a", "run"])
    assert [os.access(folder / file, os.X_OK) for file in ("run", "a/b.md")] == [True, False]
    assert not Registry.load(folder)["pdf"].trusted


def test_a_real_folder_outlives_a_change_and_is_mended_if_tampered_with():
    files = {"pdf/SKILL.md": skill_md("pdf"), "pdf/a.md": "One."}
    folder = Path(load(files)["pdf"].local_path())
    assert load(files | {"pdf/a.md": "Two."})["pdf"].local_path() != str(folder)
    assert (folder / "a.md").read_text() == "One."
    (folder / "a.md").write_text("Bad.")
    assert load(files)["pdf"].local_path() == str(folder)
    assert (folder / "a.md").read_text() == "One."


@pytest.mark.parametrize("limit", ["FILE_BYTES", "SKILL_BYTES"])
def test_what_is_past_a_limit_is_not_fetched(monkeypatch, limit):
    table = Table()
    table.rows["pdf/big"] = 1, bytes(2000)
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(SourceError, match="too large"):
        Registry.load(table)["pdf"].local_path()
    assert table.fetched == ["pdf/SKILL.md"]


def test_a_name_that_this_machine_cannot_hold_is_blamed_on_the_file():
    pdf = load({"pdf/SKILL.md": skill_md("pdf"), "pdf/" + "x" * 300: ""})["pdf"]
    with pytest.raises(SourceError, match="cannot be a file on this machine"):
        pdf.local_path()


paths = st.lists(st.sampled_from(["a", "b", "..", ".", "", "a\\..", "C:"]), max_size=4).map(
    "/".join
)


@example(files=["a", "b/a"], links={"a": "a", "b": ".."})
@settings(deadline=None)
@given(st.lists(paths, max_size=6), st.dictionaries(paths, paths, max_size=4))
def test_whatever_is_listed_every_entry_is_plain_and_resolves_inside(files, links):
    snapshot = Snapshot("x://r", dict.fromkeys(files, (0, 1)), lambda *_: b"", links=links)
    pending = ["x://r"]
    for folder in pending:
        for entry in snapshot.entries(folder):
            path = f"{folder}/{entry.name}"
            assert entry.name in ("a", "b", "C:")
            assert ".." not in snapshot.resolve(path)
            if entry.is_file():
                assert snapshot.read(path, 0, 1) == b""
            elif not entry.is_symlink():
                pending.append(path)
