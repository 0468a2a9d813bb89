"""A Git server on loopback: `git http-backend` behind optional basic auth.

with GitServer(tmp_path, token="secret") as server:
    commit = server.commit({"skills/pdf/SKILL.md": text})
    Registry.load(GitSource(server.url, token="secret"))
    server.requests, server.stop(), server.start()
"""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.skills import write_files

_PLAIN_GIT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}


class GitServer:
    """Serves the repository `folder/name`, whose branch is main. `token` is the password."""

    def __init__(self, folder, name="skills", token=None, filters=True):
        self.repository = Path(folder) / name
        self.token = token
        self.port = 0
        self.requests = []  # "METHOD /path"
        self.passwords = []  # each one that a client sent
        self.bytes_sent = 0
        self.intercept = None  # called with each handler; a true result means it has answered
        self._server = None
        self.repository.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main", "--template=")
        self.git("config", "uploadpack.allowFilter", str(filters).lower())

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/{self.repository.name}"

    def git(self, *arguments, input=None):
        command = ["git", "-C", self.repository, *arguments]
        return subprocess.check_output(command, env=_PLAIN_GIT, text=True, input=input).strip()

    def commit(self, files=None):
        """Write `files`, commit the whole work tree, and return the commit's id."""
        write_files(self.repository, files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change the skills")
        return self.git("rev-parse", "HEAD")

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.owner = self
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        owner = self.server.owner
        owner.requests.append(f"{self.command} {self.path}")
        body = self._body()
        password = None
        if header := self.headers["Authorization"]:
            password = base64.b64decode(header.split()[1]).decode().partition(":")[2]
            owner.passwords.append(password)
        if owner.intercept and owner.intercept(self):
            return
        if owner.token and password != owner.token:
            self.answer(401, {"WWW-Authenticate": 'Basic realm="git"'})
            return
        path, _, query = self.path.partition("?")
        request = {
            "GIT_PROJECT_ROOT": str(owner.repository.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
        }
        backend = ["git", "http-backend"]
        output = subprocess.run(backend, env=_PLAIN_GIT | request, input=body, capture_output=True)
        head, _, content = output.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        owner.bytes_sent += len(content)
        self.answer(int(headers.pop("Status", "200")[:3]), headers, content)

    do_POST = do_GET

    def answer(self, status, headers=None, content=b""):
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def log_message(self, *_):
        pass
