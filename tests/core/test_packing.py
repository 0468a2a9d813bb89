import io
import os
import random
import zipfile

import pytest
import yaml

from skillcore import PythonSkill, Registry, SkillError, Snapshot, pack, pack_files
from tests.support.skills import skill_md, write_files, write_skill


def load(source):
    [skill] = Registry.load(source).values()
    return skill


def sparse(path, size):
    with open(path, "wb") as file:
        file.truncate(size)


def test_files_keep_their_bytes_under_one_folder_named_after_the_skill(tmp_path):
    text = "---\r\nname: pdf # short\r\ndescription: >\r\n  Reads PDFs.\r\n---\r\nBody  \r\n"
    files = {"SKILL.md": text, "a/é.bin": b"\0\xff", "empty": b""}
    skill = load(write_files(tmp_path / "another-name", files))
    assert pack_files(skill) == [
        ("pdf/SKILL.md", text.encode()),
        ("pdf/a/é.bin", b"\0\xff"),
        ("pdf/empty", b""),
    ]


def test_dotfiles_caches_nested_skills_and_links_out_are_never_packed(tmp_path):
    left_out = {".env": "KEY=1", "a/.git/config": "x", "__pycache__/a.pyc": "x"}
    folder = write_skill(tmp_path, "pdf", files={"notes.md": "Notes", **left_out})
    write_skill(folder, "inner")
    (tmp_path / "secret").write_text("secret")
    for link, target in {"out": "../secret", "env": ".env", "alias": "notes.md"}.items():
        (folder / link).symlink_to(target)
    assert dict(pack_files(Registry.load(folder)["pdf"])[1:]) == {
        "pdf/alias": b"Notes",
        "pdf/notes.md": b"Notes",
    }


def test_the_zip_ignores_times_modes_and_place(tmp_path):
    files = {"run.sh": "#!/bin/sh\n", "notes.md": "Notes"}
    first, second = (write_skill(tmp_path / place, "pdf", files=files) for place in "ab")
    os.utime(second / "notes.md", (0, 0))
    (second / "notes.md").chmod(0o700)
    assert pack(load(first)) == pack(load(second))
    members = zipfile.ZipFile(io.BytesIO(pack(load(first)))).infolist()
    assert {member.filename: member.external_attr >> 16 & 0o777 for member in members} == {
        "pdf/SKILL.md": 0o644,
        "pdf/notes.md": 0o644,
        "pdf/run.sh": 0o755,
    }


def test_a_renamed_skill_has_its_new_name_inside_too(tmp_path):
    write_skill(tmp_path, "pdf", body="name: pdf costs $10.", extra="metadata:\n  version: 1.10\n")
    [(path, data)] = pack_files(Registry.load(tmp_path).prefixed("acme-")["acme-pdf"])
    _, header, body = data.decode().split("---\n")
    assert path == "acme-pdf/SKILL.md"
    assert body == "\nname: pdf costs $10.\n"
    assert yaml.safe_load(header) == {
        "name": "acme-pdf",
        "description": "Does pdf things.",
        "metadata": {"version": "1.10"},
    }


@pytest.mark.parametrize(
    "header",
    [
        "---\nname: pdf\ndescription: Use when: C #1\n---",
        "\ufeff---\nname: pdf\ndescription: 'Use when: C #1'\n---",
        "<!-- note -->\n---\nname: pdf\ndescription: 'Use when: C #1'\n---",
        "---\nDescription: 'Use when: C #1'\n---",
    ],
)
def test_frontmatter_that_was_guessed_at_is_packed_as_plain_yaml(tmp_path, header):
    skill = load(write_files(tmp_path / "pdf", {"skill.md": f"{header}\nBody"}))
    expected = b"---\nname: pdf\ndescription: 'Use when: C #1'\n---\n\nBody\n"
    assert pack_files(skill) == [("pdf/SKILL.md", expected)]


def test_edits_made_since_loading_are_packed(tmp_path):
    skill = load(write_skill(tmp_path, "pdf", files={"old.md": "Old"}))
    assert skill.files == ("old.md",)
    (tmp_path / "pdf/old.md").unlink()
    write_skill(tmp_path, "pdf", "New words.", files={"new.md": "New"})
    assert pack_files(skill) == [
        ("pdf/SKILL.md", skill_md("pdf", "New words.").encode()),
        ("pdf/new.md", b"New"),
    ]


@pytest.mark.parametrize("name", ["../up", "/etc", "a/b", "a\\b", "..", ".hidden", "C:x"])
def test_a_name_that_would_steer_a_path_is_refused(tmp_path, name):
    skill = load(write_files(tmp_path, {"SKILL.md": skill_md(f"'{name}'", "Does things.")}))
    with pytest.raises(SkillError, match="name cannot be a folder's"):
        pack(skill)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_a_file_name_that_would_steer_a_path_on_windows_is_refused(tmp_path):
    with pytest.raises(SkillError, match="not a portable file name"):
        pack(load(write_skill(tmp_path, "pdf", files={"a\\..\\..\\b": ""})))


def test_a_python_skill_packs_unless_it_has_functions():
    defined = PythonSkill("units", "Converts units.", "Convert.", files={"table.csv": "m,ft"})
    assert pack_files(load(defined))[1] == ("units/table.csv", b"m,ft")
    defined.resource("today")(lambda: "Monday")
    with pytest.raises(SkillError, match="Python functions"):
        pack_files(load(defined))


@pytest.mark.parametrize(
    ("to", "name", "description", "files", "reason"),
    [
        ("openai", "My Skill", None, {}, "a-z, 0-9 and single hyphens"),
        ("anthropic", "a" * 65, None, {}, "up to 64 characters"),
        ("anthropic", "claude-api", None, {}, "contains 'claude'"),
        ("anthropic", "pdf", "Reads <file> tags.", {}, "Remove '<file>'"),
        ("openai", "pdf", "x" * 1025, {}, "1,025 characters"),
        ("openai", "pdf", None, {"examples/a/skill.md": "Sample"}, "'examples/a/skill.md' is a"),
        ("openai", "pdf", None, {f"{n}.md": "" for n in range(500)}, "501 files"),
    ],
)
def test_what_a_service_rejects_is_refused_only_for_it(
    tmp_path, to, name, description, files, reason
):
    skill = load(write_skill(tmp_path, name, description, files=files))
    assert len(pack_files(skill)) == len(files) + 1
    with pytest.raises(SkillError, match=reason):
        pack_files(skill, to=to)


@pytest.mark.parametrize(
    ("to", "sizes", "reason"),
    [
        ("openai", [25_000_001], "'0' is over OpenAI's limit of 25 MB"),
        ("anthropic", [15_000_000] * 2, "total size is over Anthropic's limit of 30 MB"),
        (None, [10**12], "over skillcore's limit of 250 MB"),
    ],
)
def test_a_skill_that_is_too_large_is_refused_without_fetching_it(to, sizes, reason):
    text, fetched = skill_md("big").encode(), []

    class Source:
        def open(self):
            listing = {f"big/{n}": (size, 1) for n, size in enumerate(sizes)}
            listing["big/SKILL.md"] = (len(text), 1)
            return Snapshot("db://x", listing, lambda path, _: fetched.append(path) or text)

    with pytest.raises(SkillError, match=reason):
        pack(load(Source()), to=to)
    assert fetched == ["big/SKILL.md"]


def test_the_limit_on_a_zip_counts_compressed_bytes(tmp_path):
    folder = write_skill(tmp_path, "big")
    for name in "abc":
        sparse(folder / name, 17_000_000)
    assert len(pack(load(folder), to="openai")) < 100_000
    write_files(folder, dict.fromkeys("abc", random.randbytes(17_000_000)))
    with pytest.raises(SkillError, match="zip is over OpenAI's limit of 50 MB"):
        pack(load(folder), to="openai")
