"""Conversations over fetched skills."""

import io
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from skillcore import FsspecSource, GitSource, Registry, Snapshot, Toolkit
from tests.support.git_server import GitServer
from tests.support.skills import skill_md, write_skill


class Database:
    def __init__(self, files, tenant="acme"):
        self.files, self.tenant, self.fetched, self.is_up = files, tenant, [], True

    def open(self):
        listing = {path: (len(text), hash(text)) for path, text in self.files.items()}
        return Snapshot("db://skills", listing, self.fetch, cache_key=self.tenant)

    def fetch(self, path, version):
        if not self.is_up:
            raise ConnectionError
        self.fetched.append(path)
        return self.files[path].encode() if hash(self.files[path]) == version else None


def test_choosing_tools_and_loading_fetch_nothing_but_skill_md():
    source = Database({"a/SKILL.md": skill_md("a"), "a/data/words": "x", "a/bin/go": "#!/bin/sh"})
    session = Toolkit(Registry.load(source).trusted()).session()
    assert "run_skill_script: bin/go" in session.call("load_skill", {"skill_name": "a"}).text
    assert source.fetched == ["a/SKILL.md"]
    source.files["a/bin/go"] = "#!/bin/bash"
    run = {"skill_name": "a", "script_name": "go"}
    assert "changed at its source" in session.call("run_skill_script", run).text


def test_offline_a_skill_that_names_its_folder_still_loads():
    source = Database({"a/SKILL.md": skill_md("a", body="See {baseDir}/b.md."), "a/b.md": "B."})
    session = Toolkit(source).session()
    source.is_up = False
    text = session.call("load_skill", {"skill_name": "a"}).text
    assert "See {baseDir}/b.md." in text
    assert "cannot be fetched just now" in text


def test_one_key_gives_tenants_at_one_address_different_folders():
    kits = [Toolkit(Database({"a/SKILL.md": skill_md("a")}, name)) for name in ("x", "y", "x")]
    first, second, again = (kit.session(key="1").workdir for kit in kits)
    assert first == again != second


def test_locked_skills_keep_their_siblings_and_folders_and_follow_the_lock(tmp_path):
    lock = tmp_path / "skills.lock"
    unrelated = write_skill(tmp_path, "other/b", files={"ref.md": "Wrong."})
    with GitServer(tmp_path, token="secret") as git:
        git.commit({"a/SKILL.md": skill_md("a"), "b/SKILL.md": skill_md("b"), "b/ref.md": "Right."})
        source = GitSource(git.url, token="secret")
        Registry.load(source).prefixed("t-").merge(unrelated).lock(lock)
        kit = Toolkit(Registry.from_lock(lock, [source]), require_load=False)
        read = {"skill_name": "t-a", "resource_name": "../b/ref.md"}
        assert kit.session().call("read_skill_resource", read).text == "Right."

        git.commit({"b/ref.md": "Newer."})
        Registry.load(source).prefixed("t-").merge(unrelated).lock(lock)
        relocked = Toolkit(Registry.from_lock(lock))
        assert relocked.session(key="1").workdir == kit.session(key="1").workdir
        assert kit.refresh().changes.changed == ("t-b",)


def test_a_url_lends_its_credentials_to_a_lock(tmp_path, monkeypatch):
    with GitServer(tmp_path, token="secret") as git:
        git.commit({"a/SKILL.md": skill_md("a")})
        url = "git+" + git.url.replace("//", "//me:secret@")
        Registry.load(url).lock(tmp_path / "skills.lock")
        monkeypatch.setenv("SKILLCORE_CACHE_DIR", str(tmp_path / "cold"))
        assert list(Registry.from_lock(tmp_path / "skills.lock", url)) == ["a"]


@contextmanager
def web_server(status, headers, body=b""):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(str(self.headers))
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

    seen = []
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}/skills.zip", seen
        server.shutdown()


def test_a_redirect_takes_no_credentials_along_and_none_are_logged(caplog):
    caplog.set_level("DEBUG")
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as writer:
        writer.writestr("a/SKILL.md", skill_md("a"))
    with (
        web_server(200, {}, archive.getvalue()) as (elsewhere, seen_elsewhere),
        web_server(302, {"Location": f"http://{elsewhere}"}) as (address, seen),
    ):
        source = FsspecSource(f"http://me:hunter2@{address}", headers={"Private-Token": "t0ken"})
        assert list(Registry.load(source)) == ["a"]
    assert all("t0ken" in headers and "Basic bWU6aHVudGVyMg==" in headers for headers in seen)
    assert not any("t0ken" in headers or "Basic" in headers for headers in seen_elsewhere)
    assert "hunter2" not in caplog.text
