"""Anthropic's Messages API on loopback, with scripted replies. It rejects what the real one would.

with AnthropicStub(("load_skill", {"skill_name": "pdf"}), "Done.") as stub:
    ...  # ANTHROPIC_BASE_URL=stub.url, ANTHROPIC_API_KEY=stub.key
    stub.requests

A reply is text, a tool call as (name, arguments), or a status code. The last one repeats.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ERRORS = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}


class AnthropicStub:
    key = "test-anthropic-key"

    def __init__(self, *replies):
        self.replies = list(replies)
        self.requests = []

    def __enter__(self):
        stub = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, answer = stub._answer(self.path, self.headers, request)
                body = json.dumps(answer).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.send_header("retry-after-ms", "1")
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, headers, request):
        if path.partition("?")[0] != "/v1/messages":
            return _error(404, "Not found")
        if headers["x-api-key"] != self.key and headers["Authorization"] != f"Bearer {self.key}":
            return _error(401, "invalid x-api-key")
        if fault := next(_faults(request), None):
            return _error(400, fault)
        self.requests.append(request)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        if isinstance(reply, int):
            return _error(reply, "The stub was told to refuse")
        number = len(self.requests)
        if isinstance(reply, str):
            block = {"type": "text", "text": reply}
        else:
            block = {
                "type": "tool_use",
                "id": f"toolu_{number}",
                "name": reply[0],
                "input": reply[1],
            }
        return 200, {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [block],
            "stop_reason": "end_turn" if isinstance(reply, str) else "tool_use",
            "stop_sequence": None,
            "usage": {"input_tokens": 100, "output_tokens": 20},
        }


def _error(status, message):
    error = {"type": _ERRORS.get(status, "api_error"), "message": message}
    return status, {"type": "error", "error": error}


def _faults(request):
    yield from (f"{key}: Field required" for key in ("model", "max_tokens") if key not in request)
    if request.get("stream"):
        yield "This stub does not stream"
    names = [tool["name"] for tool in request.get("tools", [])]
    if len(set(names)) < len(names) or not all(re.fullmatch(r"[\w-]{1,64}", n) for n in names):
        yield "tools: Tool names must be unique and well formed"
    awaited = set()
    for message in request["messages"]:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if not blocks or any(b["type"] == "text" and not b["text"].strip() for b in blocks):
            yield "messages: text content blocks must be non-empty"
        if awaited != {b["tool_use_id"] for b in blocks if b["type"] == "tool_result"}:
            yield "messages: each tool_use needs a tool_result in the next message"
        awaited = {b["id"] for b in blocks if b["type"] == "tool_use"}
