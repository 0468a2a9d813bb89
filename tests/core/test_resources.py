"""What read_skill_resource serves, and what it never does."""

import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillcore import Registry, Toolkit
from tests.support.skills import write_files, write_skill

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
HIDDEN = "disable-model-invocation: true\n"


def reader(skills, name="demo"):
    session = Toolkit(skills).session()
    session.call("load_skill", {"skill_name": name})
    return lambda file, offset=None: session.call(
        "read_skill_resource", {"skill_name": name, "resource_name": file, "offset": offset}
    )


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A registry in which every file that must not be served says CANARY."""
    root = tmp_path_factory.mktemp("guarded")
    secrets = [".env", ".git/config", "__pycache__/a.pyc", "node_modules/a.js", "py/pyvenv.cfg"]
    files = {"refs/a.md": "A.", **dict.fromkeys(secrets, "CANARY")}
    demo = write_skill(root, "lib/demo", files=files)
    write_skill(root, "lib/open", files={"b.md": "B.", ".env": "CANARY"})
    write_skill(demo, "child", files={"c.md": "C."})
    for path, extra in {"hidden": HIDDEN, "excluded": "", "demo/shy": HIDDEN}.items():
        write_skill(root / "lib", path, body="CANARY", extra=extra, files={"x.md": "CANARY"})
    write_files(root, {"secret": "CANARY", "lib/loose.md": "CANARY", "lib/demo-x/x.md": "CANARY"})
    links = {"out": "../../secret", "up": "..", "env": ".env", "peek": "shy/x.md", "loop": "loop"}
    for link, target in {**links, "alias.md": "refs/a.md", "docs": "refs"}.items():
        (demo / link).symlink_to(target)
    os.mkfifo(demo / "pipe")
    return Registry.load(root / "lib").select(exclude=["excluded"])


def test_files_leave_out_dotfiles_caches_nested_skills_and_links_that_leave(guarded):
    assert guarded["demo"].files == ("alias.md", "docs/a.md", "refs/a.md")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((name, "A.") for name in ("./refs/a.md", "refs\\a.md", "alias.md", "docs/a.md")),
        *((name, "A.") for name in ("{baseDir}/refs/a.md", "../demo/refs/a.md", "@/refs/a.md")),
        ("../open/b.md", "B."),
        ("../open/SKILL.md", "Instructions of open."),
        ("child/c.md", "C."),
    ],
)
def test_a_file_is_served_however_the_instructions_spell_it(guarded, name, text):
    result = reader(guarded)(name.replace("@", guarded["demo"].path))
    assert not result.is_error
    assert text in result.text


STEPS = [
    "..",
    ".",
    "",
    "demo",
    "demo-x",
    "lib",
    "open",
    "hidden",
    "excluded",
    "shy",
    "x.md",
    "refs",
]
STEPS += [
    "secret",
    "loose.md",
    ".env",
    "out",
    "up",
    "env",
    "peek",
    "pipe",
    "loop",
    "SKILL.md",
    "\0",
]


@settings(derandomize=True, max_examples=1500, deadline=None, database=None)
@given(
    start=st.sampled_from(["", "../", "/", "@/", "${SKILL_DIR}/"]),
    steps=st.lists(st.sampled_from(STEPS) | st.text(max_size=3), max_size=4),
    separator=st.sampled_from("/\\"),
)
def test_no_name_escapes(guarded, start, steps, separator):
    result = reader(guarded)(start.replace("@", guarded["demo"].path) + separator.join(steps))
    assert "CANARY" not in result.text
    assert "call failed" not in result.text


@pytest.mark.parametrize("skill", ["../hidden", "../excluded", "shy"])
@pytest.mark.parametrize("file", ["SKILL.md", "x.md"])
def test_a_closed_skill_looks_like_no_skill(guarded, skill, file):
    read = reader(guarded)
    assert read(f"{skill}/{file}").is_error
    assert skill.removeprefix("../") not in read(f"{skill}/{file}").text


def test_a_file_swapped_for_a_link_after_listing_is_refused(tmp_path):
    folder = write_skill(tmp_path, "demo", files={"a.md": "A.", ".env": "CANARY"})
    read = reader(tmp_path)
    (folder / "a.md").unlink()
    (folder / "a.md").symlink_to(".env")
    assert read("a.md").is_error


def test_files_are_read_live(tmp_path):
    folder = write_skill(tmp_path, "demo", files={"a.md": "A.", "gone.md": ""})
    read = reader(tmp_path)
    (folder / "gone.md").unlink()
    assert "No such file" in read("gone.md").text
    write_files(folder, {"a.md": "Edited.", "new.md": "New."})
    assert (read("a.md").text, read("new.md").text) == ("Edited.", "New.")


@pytest.mark.parametrize("text", ["茶é" * 30_000, "A line of text.\n" * 9000])
def test_pages_join_up_to_the_whole_text(tmp_path, text):
    write_skill(tmp_path, "demo", files={"long.md": "\ufeff" + text})
    read, pages, offset = reader(tmp_path), [], 0
    while cut := re.search(r"\n\n\[Cut\..*offset=(\d+)\.\]$", page := read("long.md", offset).text):
        pages.append(page[: cut.start()])
        offset = int(cut[1])
    assert len(pages) > 2
    assert "".join(pages) + page == text
    assert "past the end" in read("long.md", 10**9).text


def test_images_and_pdfs_are_attached_and_other_binaries_described(tmp_path):
    files = {"a.png": PNG, "b.pdf": b"%PDF-1.4", "c.zip": b"PK\0\0", "fake.png": "A pointer."}
    files |= {"big.png": PNG + bytes(4_000_000), "old.txt": "café".encode("cp1252")}
    folder = write_skill(tmp_path, "demo", files=files)
    read = reader(tmp_path)
    [image], [pdf] = read("a.png").attachments, read("b.pdf").attachments
    assert (image.media_type, image.data, pdf.media_type) == ("image/png", PNG, "application/pdf")
    assert "application/zip, 4 bytes" in read("c.zip").text
    assert str(folder / "c.zip") in read("c.zip").text
    assert read("fake.png").attachments == read("big.png").attachments == ()
    assert "encoding" in read("old.txt").text


def test_a_long_file_list_is_capped_and_folders_can_be_listed(tmp_path):
    write_skill(tmp_path, "demo", files={"top.md": "", **{f"a/{n}.md": "" for n in range(80)}})
    loaded = Toolkit(tmp_path).session().call("load_skill", {"skill_name": "demo"}).text
    assert "top.md" in loaded
    assert "and 31 more" in loaded
    assert reader(tmp_path)("a/").text.count(".md") == 80


def test_a_wrong_name_gets_the_right_one(guarded):
    assert "refs/a.md" in reader(guarded)("references/A.md").text


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(
        st.binary(max_size=6)
        | st.sampled_from(
            [b"---\n", b"name: ", b"description: ", b"\n", b"  ", b"[", b'"', b"&a *a"]
        ),
        max_size=12,
    ),
    st.booleans(),
)
def test_any_bytes_give_a_skill_or_a_problem(tmp_path_factory, pieces, fenced):
    data = b"".join([b"---\ndescription: ", *pieces, b"\n---\n"] if fenced else pieces)
    kit = Toolkit(write_files(tmp_path_factory.getbasetemp() / "any", {"demo/SKILL.md": data}))
    assert len(kit.registry) + sum(p.severity == "error" for p in kit.registry.problems) == 1


def test_a_file_saved_during_a_read_is_served_whole(tmp_path, monkeypatch):
    folder = write_skill(tmp_path, "demo", files={"a.md": "Old."})
    read, real_open = reader(tmp_path), os.open

    def save_first(*arguments):
        monkeypatch.setattr(os, "open", real_open)
        (folder / "a.md").write_text("A longer text.")
        return real_open(*arguments)

    monkeypatch.setattr(os, "open", save_first)
    assert read("a.md").text == "A longer text."


def test_a_git_lfs_pointer_does_not_pass_for_its_file(tmp_path):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    files = {"prices.csv": pointer, "lfs.md": f"A pointer looks like this:\n{pointer}"}
    read = reader(write_skill(tmp_path, "demo", files=files))
    assert read("prices.csv").is_error
    assert "stored in Git LFS" in read("prices.csv").text
    assert read("lfs.md").text == files["lfs.md"]
