import functools
import gzip
import io
import os
import shutil
import stat
import tarfile
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest

from skillcore import FsspecSource, Registry, SourceError
from skillcore._sources import limits
from tests.support.skills import skill_md

FILES = {"skills/pdf/SKILL.md": skill_md("pdf"), "skills/pdf/a.md": "A."}
FILES |= {"extra/SKILL.md": skill_md("extra")}


def pack(path, files, links=()):
    if path.suffix in (".zip", ".skill"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text)
            for name, target in links:
                member = zipfile.ZipInfo(name)
                member.external_attr = stat.S_IFLNK << 16
                archive.writestr(member, target)
        return path
    compression = {".tar": "", ".tgz": "gz"}.get(path.suffix, path.suffix[1:])
    with tarfile.open(path, f"w:{compression}") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
        for name, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
    return path


@pytest.fixture(params=["zip", "tgz"])
def archive(request, tmp_path):
    return tmp_path / f"library.{request.param}"


@pytest.mark.parametrize("suffix", ["zip", "skill", "tar", "tgz", "tar.gz", "tar.bz2", "tar.xz"])
def test_an_archive_gives_untrusted_skills(tmp_path, suffix):
    registry = Registry.load(pack(tmp_path / f"library.{suffix}", FILES))
    assert (list(registry), registry.problems) == (["extra", "pdf"], ())
    assert (registry["pdf"].read("a.md"), registry["pdf"].trusted) == (b"A.", False)


def test_fsspecs_ways_to_name_a_folder_in_an_archive_all_work(archive):
    pack(archive, FILES)
    kind = "zip" if archive.suffix == ".zip" else "tar"
    options = {"compression": "gzip"} if kind == "tar" else {}
    for source in (
        f"{kind}://skills::{archive}",
        f"{kind}://skills/::file://{archive}",
        FsspecSource(f"{kind}://skills", fo=str(archive)),
        FsspecSource("skills", filesystem=fsspec.filesystem(kind, fo=str(archive), **options)),
    ):
        registry = Registry.load(source)
        assert (list(registry), registry["pdf"].read("a.md")) == (["pdf"], b"A.")
    with pytest.raises(SourceError, match="'nope' was not found"):
        Registry.load(f"{kind}://nope::{archive}")


def test_a_skill_at_the_top_is_named_after_its_archive(archive):
    pack(archive, {"./SKILL.md": "---\ndescription: Alone.\n---\n"})
    assert os.path.basename(Registry.load(archive)["library"].local_path()) == "library"


def test_a_replaced_archive_is_seen_by_a_refresh_and_not_by_the_old_registry(archive):
    old = Registry.load(pack(archive, FILES))
    pack(archive, FILES | {"skills/pdf/a.md": "Changed."})
    new = old.refresh()
    assert new.changes == ((), ("pdf",), ())
    assert (old["pdf"].read("a.md"), new["pdf"].read("a.md")) == (b"A.", b"Changed.")


def test_a_refresh_mends_a_deleted_cache(archive, cache_dir):
    registry = Registry.load(pack(archive, FILES))
    shutil.rmtree(cache_dir)
    with pytest.raises(SourceError, match="Refresh"):
        registry["pdf"].read("a.md")
    assert registry.refresh()["pdf"].read("a.md") == b"A."


def test_an_archive_on_the_web_is_downloaded_once_and_works_offline(archive, cache_dir):
    pack(archive, FILES)
    methods = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            methods.append(self.command)

    handler = functools.partial(Handler, directory=archive.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{archive.name}?signature=private"
        assert len(Registry.load(url).refresh()) == 2
        assert methods.count("GET") == 1
        with pytest.raises(SourceError, match="404") as caught:
            Registry.load(url.replace("library", "typo"))
        server.shutdown()
    offline = Registry.load(url)
    assert offline["pdf"].read("a.md") == b"A."
    assert "private" not in f"{offline.problems[0]} {caught.value}"


def test_members_and_links_that_leave_are_refused(archive, tmp_path):
    (tmp_path / "secret").write_text("Private.")
    escapes = ["../escape", "skills/pdf/../../../escape", f"{tmp_path}/escape", "..\\other"]
    links = [("skills/pdf/leak", f"{tmp_path}/secret"), ("skills/pdf/up", "../../../secret")]
    pack(archive, FILES | dict.fromkeys(escapes, "x"), [*links, ("skills/pdf/b.md", "a.md")])
    registry = Registry.load(archive)
    assert sum("was refused" in problem.message for problem in registry.problems) == 6
    assert sorted(os.listdir(registry["pdf"].local_path())) == ["SKILL.md", "a.md", "b.md"]
    assert not (tmp_path / "escape").exists()


@pytest.mark.parametrize(
    ("limit", "value"), [("UNPACKED_BYTES", 2**20), ("FILE_BYTES", 2**19), ("ARCHIVE_MEMBERS", 4)]
)
def test_an_archive_past_a_limit_is_refused(archive, monkeypatch, limit, value):
    pack(archive, FILES | {"one": "0" * 2**20, "two": "0" * 2**20})
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(SourceError, match="the limit is"):
        Registry.load(archive)


def test_a_huge_tar_header_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    with pytest.raises(SourceError, match="too large"):
        Registry.load(pack(tmp_path / "a.tgz", {"x" * 2**21: ""}))


@pytest.mark.parametrize("keep", [0, 20, -9])
def test_a_truncated_archive_raises(archive, keep):
    archive.write_bytes(pack(archive, FILES).read_bytes()[:keep])
    with pytest.raises(SourceError, match="cannot be read as a zip or tar"):
        Registry.load(archive)


def test_a_compressed_file_that_is_no_archive_raises(tmp_path):
    (tmp_path / "a.tgz").write_bytes(gzip.compress(b"<html>" * 200))
    with pytest.raises(SourceError, match="cannot be read as a zip or tar"):
        Registry.load(tmp_path / "a.tgz")
