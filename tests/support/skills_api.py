"""OpenAI's and Anthropic's Skills APIs on loopback. They reject what the real ones rule out."""

import base64
import io
import json
import re
import threading
import zipfile
from contextlib import contextmanager
from email import policy
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import yaml

KEY = "stub-key"
MB = 1_000_000


class RejectedError(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message, status=400):
    if not condition:
        raise RejectedError(message, status)


def unzip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def read_bundle(files):
    """The rules that both services have. Returns the frontmatter."""
    folder, *others = {path.partition("/")[0] for path in files}
    require(not others and f"{folder}/SKILL.md" in files, "One folder with SKILL.md is needed.")
    require(all(".." not in path.split("/") for path in files), "Invalid path.")
    block = re.match(r"---\r?\n(.*?)\n---", files[f"{folder}/SKILL.md"].decode(), re.DOTALL)
    require(block, "SKILL.md must start with frontmatter.")
    try:
        fields = yaml.safe_load(block[1])
    except yaml.YAMLError:
        raise RejectedError("Invalid YAML.") from None
    name, description = fields.get("name"), fields.get("description")
    require(name == folder, "The name must match the folder.")
    require(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) and len(name) <= 64, "Invalid name.")
    require(isinstance(description, str) and 0 < len(description) <= 1024, "Invalid description.")
    return {"name": name, "description": description}


def read_openai_zip(data):
    require(len(data) <= 50 * MB, "The zip is too large.")
    files = unzip(data)
    require(len(files) <= 500 and max(map(len, files.values())) <= 25 * MB, "Too large.")
    manifests = [path for path in files if path.lower().endswith("/skill.md")]
    require(len(manifests) == 1, "Exactly one SKILL.md is allowed.")
    return files, read_bundle(files)


class Service:
    """`skills` maps each id to its record, whose "versions" is a list of {path: bytes}."""

    def __init__(self):
        self.skills = {}
        self.requests = []
        self.fail_with = None

    def find(self, skill_id):
        require(skill_id in self.skills, f"No skill {skill_id}.", 404)
        return self.skills[skill_id]

    def create(self, files, **fields):
        skill_id = f"skill_{len(self.skills) + 1:04}"
        self.skills[skill_id] = {"id": skill_id, "versions": [files], **fields}
        return self.shown(self.skills[skill_id])

    @property
    def writes(self):
        return [path for method, path in self.requests if method == "POST"]


class OpenAIService(Service):
    base_path = "/v1"

    def shown(self, skill):
        fields = {key: value for key, value in skill.items() if key != "versions"}
        return {"object": "skill", "latest_version": str(len(skill["versions"])), **fields}

    def answer(self, route, query, body):
        match route:
            case ["POST", "skills"]:
                files, fields = read_openai_zip(body["files"][0][1])
                return self.create(files, default_version="1", **fields)
            case ["GET", "skills"]:
                require(int(query.get("limit", 20)) <= 100, "The limit is too high.")
                rest = [s for s in self.skills.values() if s["id"] > query.get("after", "")]
                page = rest[: int(query.get("limit", 20))]
                return {"data": list(map(self.shown, page)), "has_more": len(rest) > len(page)}
            case ["GET", "skills", skill_id]:
                return self.shown(self.find(skill_id))
            case ["POST", "skills", skill_id, "versions"]:
                skill = self.find(skill_id)
                skill["versions"].append(read_openai_zip(body["files"][0][1])[0])
                version = str(len(skill["versions"]))
                if body.get("default") == [(None, b"true")]:
                    skill["default_version"] = version
                return {"id": f"{skill_id}_{version}", "skill_id": skill_id, "version": version}
            case ["GET", "skills", skill_id, "versions", version, "content"]:
                buffer = io.BytesIO()
                with zipfile.ZipFile(buffer, "w") as archive:  # not the bytes that were sent
                    for path, data in self.find(skill_id)["versions"][int(version) - 1].items():
                        archive.writestr(path, data)
                return buffer.getvalue()
            case ["POST", "responses"]:
                [tool] = body["tools"]
                self.mounted = self.mount(**tool["environment"])
                return {"id": "resp_1", "object": "response", "output": []}
        raise RejectedError("Unknown route.", 404)

    def mount(self, type, skills, memory_limit=None):
        """The files that a shell would see, or the paths that a local one is told of."""
        if type == "local":
            require(all(s.keys() == {"name", "description", "path"} for s in skills), "Bad skill.")
            return {skill["name"]: skill["path"] for skill in skills}
        require(type == "container_auto", "Unknown environment.")
        mounted = {}
        for entry in skills:
            match entry:
                case {"type": "skill_reference", "skill_id": skill_id, "version": str(version)}:
                    mounted |= self.find(skill_id)["versions"][int(version) - 1]
                case {
                    "type": "inline",
                    "source": {"type": "base64", "media_type": "application/zip", "data": data},
                    **described,
                }:
                    files, fields = read_openai_zip(base64.b64decode(data, validate=True))
                    require(described == fields, "The name and description must match SKILL.md.")
                    mounted |= files
                case _:
                    raise RejectedError("Bad skill.")
        return mounted


class AnthropicService(Service):
    base_path = ""

    def shown(self, skill):
        latest = f"skillver_{len(skill['versions'])}"
        return {"id": skill["id"], "display_name": skill["title"], "latest_version_id": latest}

    def answer(self, route, query, body):
        files = dict(body["files[]"])
        fields = read_bundle(files)
        require(sum(map(len, files.values())) <= 30 * MB, "Too large.", 413)
        require(not re.search("anthropic|claude", fields["name"]), "The name is reserved.")
        require(not re.search(r"<\w+>", fields["description"]), "No XML tags are allowed.")
        match route:
            case ["POST", "skills"]:
                [(_, title)] = body.get("display_name", [(None, fields["name"].encode())])
                require(len(title.decode()) <= 255, "The display name is too long.")
                return self.create(files, title=title.decode(), **fields)
            case ["POST", "skills", skill_id, "versions"]:
                skill = self.find(skill_id)
                require(fields["name"] == skill["name"], "The name cannot change.")
                skill["versions"].append(files)
                return {"id": self.shown(skill)["latest_version_id"], "skill_id": skill_id}
        raise RejectedError("Unknown route.", 404)


def parse_body(content_type, data):
    """JSON, or a form as {field: [(file name, bytes)]}."""
    if not content_type.startswith("multipart/"):
        return json.loads(data or "null")
    header = f"Content-Type: {content_type}\r\n\r\n".encode()
    form = {}
    for part in BytesParser(policy=policy.HTTP).parsebytes(header + data).iter_parts():
        field = part.get_param("name", header="content-disposition")
        form.setdefault(field, []).append((part.get_filename(), part.get_payload(decode=True)))
    return form


@contextmanager
def serving(service):
    """Serve on a free port, and set `service.url` to the client's base URL."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            url = urlsplit(self.path)
            data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            service.requests.append((self.command, url.path))
            route = [self.command, *url.path.split("/")[2:]]
            try:
                require(self.headers["Authorization"] == f"Bearer {KEY}", "Incorrect key.", 401)
                require(not service.fail_with, "Not now.\nTry later.", service.fail_with)
                body = parse_body(self.headers.get("Content-Type", ""), data)
                query = dict(parse_qsl(url.query))
                status, reply = 200, service.answer(route, query, body)
            except RejectedError as error:
                status, reply = error.status, {"error": {"message": str(error)}}
            is_zip = isinstance(reply, bytes)
            self.send_response(status)
            self.send_header("Content-Type", "application/zip" if is_zip else "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(reply if is_zip else json.dumps(reply).encode())

        do_GET = do_POST = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        service.url = f"http://127.0.0.1:{server.server_port}{service.base_path}"
        try:
            yield service
        finally:
            server.shutdown()
