import functools
import gc
import os
import threading
import uuid
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import psutil
import pytest
from fsspec.implementations.dirfs import DirFileSystem
from fsspec.implementations.memory import MemoryFileSystem

from skillcore import FsspecSource, Registry, SourceError
from skillcore._skill.errors import StaleSourceError
from tests.support.skills import skill_md, write_skill


@pytest.fixture
def memory():
    root = f"/{uuid.uuid4().hex}"
    filesystem = fsspec.filesystem("memory")
    for name in ("pdf", "docx"):
        filesystem.pipe_file(f"{root}/{name}/SKILL.md", skill_md(name).encode())
    filesystem.pipe_file(f"{root}/pdf/notes[1].md", b"One.")
    yield root
    filesystem.rm(root, recursive=True)


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_memory_url_loads_lazily_and_notices_a_change(memory, wrapped):
    own = FsspecSource("", filesystem=DirFileSystem(memory, fsspec.filesystem("memory")))
    registry = Registry.load(own if wrapped else f"memory:/{memory}/")
    assert (list(registry), registry.problems) == (["docx", "pdf"], ())
    fsspec.filesystem("memory").pipe_file(f"{memory}/pdf/notes[1].md", b"Two.")
    with pytest.raises(StaleSourceError):
        registry["pdf"].read("notes[1].md")
    fresh = registry.refresh()
    assert (fresh.changes.changed, fresh["pdf"].read("notes[1].md")) == (("pdf",), b"Two.")


@pytest.mark.parametrize("path", ["", "pdf"])
def test_a_file_system_of_ones_own_is_a_source(memory, path):
    filesystem = DirFileSystem(memory, fsspec.filesystem("memory"))
    registry = Registry.load(FsspecSource(path, filesystem=filesystem))
    assert registry["pdf"].read("notes[1].md") == b"One."


def test_skill_files_are_fetched_at_the_same_time(memory):
    both = threading.Barrier(2, timeout=10)

    class Meeting(MemoryFileSystem):
        def cat_file(self, *arguments, **options):
            both.wait()
            return super().cat_file(*arguments, **options)

    assert len(Registry.load(FsspecSource(memory, filesystem=Meeting()))) == 2


def test_a_refusal_to_list_one_folder_is_not_taken_for_emptiness(memory):
    class Guarded(MemoryFileSystem):
        def ls(self, path, *arguments, **options):
            if path.endswith("docx"):
                raise PermissionError("not with hunter2-secret")
            return super().ls(path, *arguments, **options)

    with pytest.raises(SourceError, match=r"not with \*\*\*.*Check the credentials"):
        Registry.load(FsspecSource(memory, filesystem=Guarded(password="hunter2-secret")))


def test_a_file_url_is_untrusted_and_its_links_stay_inside(tmp_path):
    (tmp_path / "secret").write_text("Private.")
    pdf = write_skill(tmp_path / "skills", "pdf", files={"a.md": "A."})
    (pdf / "inside.md").symlink_to(pdf / "a.md")
    (pdf / "outside.md").symlink_to(tmp_path / "secret")
    (pdf / "up").symlink_to("../..")
    os.mkfifo(pdf / "pipe")
    registry = Registry.load((tmp_path / "skills").as_uri())
    skill = registry["pdf"]
    assert (skill.files, skill.trusted) == (("a.md", "inside.md"), False)
    assert skill.read("inside.md") == b"A."
    assert len(registry.problems) == 3


def test_a_web_folder_which_has_no_versions_is_taken_whole(tmp_path):
    pdf = write_skill(tmp_path, "skills/pdf", files={"a.md": "Old."})
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/skills/"
        registry = Registry.load(url)
        (pdf / "a.md").write_text("New.")
        assert registry["pdf"].read("a.md") == b"Old."
        assert registry.refresh()["pdf"].read("a.md") == b"New."
        server.shutdown()
    assert "last good copy" in Registry.load(url).problems[0].message


@pytest.mark.parametrize(
    ("location", "message"),
    [
        ("memory://no/such/folder", "does not exist"),
        ("nonsense://host/skills", "Protocol not known"),
        ("missing.zip", "does not exist"),
        ("C:\\no\\skills", "skills folder"),
        ("C:/no/skills", "skills folder"),
    ],
)
def test_a_wrong_location_raises_with_the_cause(location, message):
    with pytest.raises(SourceError, match=message):
        Registry.load(location)


@pytest.mark.parametrize(
    ("url", "label"),
    [
        ("https://me:p@ss@host/a.zip?signature=abc", "https://host/a.zip"),
        ("s3://key:sec/ret@bucket/skills", "s3://key@bucket/skills"),
        ("https://host:8080/a@2.zip", "https://host:8080/a@2.zip"),
        ("sftp://me:pass@host/skills/", "sftp://me@host/skills"),
        ("zip://skills::https://token@host/a.zip", "https://host/a.zip"),
        ("github://acme:skills@main/skills", "github://acme:skills@main/skills"),
    ],
)
def test_a_sources_url_has_no_credentials(url, label):
    assert FsspecSource(url).url == label


def test_many_refreshes_leave_no_descriptors_or_snapshots_behind(memory):
    registry = Registry.load(f"memory:/{memory}")
    gc.collect()
    descriptors = psutil.Process().num_fds()
    for number in range(30):
        fsspec.filesystem("memory").pipe_file(f"{memory}/pdf/notes[1].md", b"%d" % number)
        registry = registry.refresh()
        registry["pdf"].local_path()
    storage = registry["pdf"].home.storage
    alive = [o for o in gc.get_objects() if type(o) is type(storage) and o.root == storage.root]
    assert alive == [storage]
    assert psutil.Process().num_fds() <= descriptors
