"""OpenAI's Chat Completions and Responses on loopback, with a scripted model behind them.

    with OpenAIStub([call("load_skill", skill_name="pdf"), "Done."]) as stub:
        OpenAI(base_url=stub.url, api_key="dummy")  # or set `stub.env`
        stub.requests  # each with .body, .system, .tools and .parts, the same for both APIs

A turn is text, a call, or a list of calls. `script` is a list of turns, or a function from the
request to a turn. Past the script's end the answer is plain text. A request that breaks one of the
service's documented rules gets status 400.
"""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

PLAIN_ANSWER = "This is the stub's answer."


class Call(NamedTuple):
    name: str
    arguments: str


def call(tool, raw=None, /, **arguments):
    """A tool call. `raw` is its arguments as text, which need not be JSON."""
    return Call(tool, json.dumps(arguments) if raw is None else raw)


class Part(NamedTuple):
    """A piece of a conversation. `kind` is text, image, file, call or compaction."""

    role: str
    kind: str
    text: str
    call_id: str | None = None


class Request(NamedTuple):
    body: dict
    tools: dict  # each function's definition, by name
    parts: list  # the conversation, with what previous_response_id brings

    @property
    def system(self):
        return "\n".join(p.text for p in self.parts if p.role in ("system", "developer"))

    @property
    def results(self):
        return [p.text for p in self.parts if (p.role, p.kind) == ("tool", "text")]


class RejectedError(Exception):
    pass


def _require(condition, message):
    if not condition:
        raise RejectedError(message)


def _new_id(prefix):
    return prefix + uuid.uuid4().hex[:24]


def _check_strict(schema):
    _require(not schema.keys() & {"allOf", "not", "if", "oneOf"}, "Unsupported in strict mode.")
    if "object" in schema.get("type", ""):
        _require(schema.get("additionalProperties") is False, "additionalProperties must be false.")
        properties = schema.get("properties", {})
        _require(set(schema.get("required", ())) == set(properties), "All must be required.")
        for inner in properties.values():
            _check_strict(inner)
    if "array" in schema.get("type", ""):
        _require("items" in schema, "An array schema is missing items.")
        _check_strict(schema["items"])


def _functions(definitions):
    for function in definitions:
        _require(re.fullmatch(r"[\w-]{1,64}", function.get("name", ""), re.A), "Bad tool name.")
        if function.get("strict"):
            _require(function["parameters"].get("type") == "object", "The root must be an object.")
            _check_strict(function["parameters"])
    functions = {function["name"]: function for function in definitions}
    _require(len(functions) == len(definitions), "Function names must be unique.")
    return functions


def _media(role, kind, url, call_id):
    pattern = r"data:image/(png|jpeg|gif|webp)" if kind == "image" else "data:application/pdf"
    _require(re.match(rf"{pattern};base64,.|https?://", url), f"Invalid {kind} data.")
    return Part(role, kind, url, call_id)


def _chat_parts(messages):
    waiting = set()
    for message in messages:
        role, content, call_id = message["role"], message.get("content"), None
        if role == "tool":
            call_id = message["tool_call_id"]
            _require(call_id in waiting, "A tool message must answer a preceding tool call.")
            waiting.remove(call_id)
        else:
            _require(not waiting, "tool_calls must be followed by a tool message for each.")
        _require(content is not None or role == "assistant", "content is required.")
        for part in (
            [{"type": "text", "text": content}] if isinstance(content, str) else content or ()
        ):
            if part["type"] == "text":
                yield Part(role, "text", part["text"], call_id)
                continue
            _require(role == "user", f"{part['type']} is only allowed in a user message.")
            if part["type"] == "image_url":
                yield _media(role, "image", part["image_url"]["url"], None)
            else:
                _require(part["file"].get("filename"), "file_data needs a filename.")
                yield _media(role, "file", part["file"]["file_data"], None)
        for made in message.get("tool_calls") or ():
            _require(len(made["id"]) <= 40, "A tool call's id has at most 40 characters.")
            _require(isinstance(made["function"]["arguments"], str), "arguments must be a string.")
            waiting.add(made["id"])
            yield Part(role, "call", made["function"]["name"], made["id"])
    _require(not waiting, "tool_calls must be followed by a tool message for each.")


def _responses_content(role, content, call_id=None):
    if isinstance(content, str):
        yield Part(role, "text", content, call_id)
        return
    for part in content:
        if part["type"] == ("output_text" if role == "assistant" else "input_text"):
            yield Part(role, "text", part["text"], call_id)
        elif part["type"] == "input_image":
            yield _media(role, "image", part["image_url"], call_id)
        else:
            _require(part["type"] == "input_file", f"Invalid content type {part['type']}.")
            _require(part.get("filename"), "file_data needs a filename.")
            yield _media(role, "file", part["file_data"], call_id)


def _responses_parts(items):
    waiting, parts = set(), []
    for item in items:
        kind, call_id = item.get("type", "message"), item.get("call_id")
        if kind == "message":
            parts += _responses_content(item["role"], item["content"])
        elif kind == "function_call":
            _require(len(call_id) <= 64, "call_id has at most 64 characters.")
            _require(isinstance(item["arguments"], str), "arguments must be a string.")
            waiting.add(call_id)
            parts.append(Part("assistant", "call", item["name"], call_id))
        elif kind == "function_call_output":
            _require(call_id in waiting, f"No tool call found for the output {call_id}.")
            waiting.remove(call_id)
            parts += _responses_content("tool", item["output"], call_id)
        elif kind == "compaction":  # it stands for everything before it
            parts = [Part("assistant", "compaction", item["encrypted_content"])]
    _require(not waiting, "No tool output found for a function call.")
    return parts


def _chat_reply(body, text, calls):
    made = [
        {"id": _new_id("call_"), "type": "function", "function": one._asdict()} for one in calls
    ]
    message = {"role": "assistant", "content": text, **({"tool_calls": made} if made else {})}
    head = {"id": _new_id("chatcmpl-"), "created": 1, "model": body["model"]}
    end = {"index": 0, "finish_reason": "tool_calls" if made else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    if not body.get("stream"):
        choices = [{**end, "message": message}]
        return {**head, "object": "chat.completion", "choices": choices, "usage": usage}
    deltas = [{"role": "assistant"}, *([{"content": text}] if text else [])]
    for index, one in enumerate(made):
        name, arguments = one["function"].values()
        opening = {**one, "index": index, "function": {"name": name, "arguments": ""}}
        rest = {"index": index, "function": {"arguments": arguments}}
        deltas += [{"tool_calls": [opening]}, {"tool_calls": [rest]}]
    head["object"] = "chat.completion.chunk"
    return [
        *({**head, "choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas),
        {**head, "choices": [{**end, "delta": {}}], "usage": usage},
    ]


def _response(body, text, calls):
    output = [
        {"type": "function_call", "id": _new_id("fc_"), "call_id": _new_id("call_"), **c._asdict()}
        for c in calls
    ]
    if text is not None:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        output = [
            {"type": "message", "id": _new_id("msg_"), "role": "assistant", "content": content}
        ]
    return {
        "id": _new_id("resp_"),
        "object": "response",
        "created_at": 1,
        "model": body["model"],
        "status": "completed",
        "output": [{**item, "status": "completed"} for item in output],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 1,
            "output_tokens": 1,
            "total_tokens": 2,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def _response_events(response):
    yield "created", {"response": {**response, "status": "in_progress", "output": []}}
    for index, item in enumerate(response["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            (part,), at = item["content"], {**at, "content_index": 0, "logprobs": []}
            yield "output_item.added", {**at, "item": {**item, "content": []}}
            yield "content_part.added", {**at, "part": {**part, "text": ""}}
            yield "output_text.delta", {**at, "delta": part["text"]}
            yield "output_text.done", {**at, "text": part["text"]}
            yield "content_part.done", {**at, "part": part}
        else:
            done = {"name": item["name"], "arguments": item["arguments"]}
            yield "output_item.added", {**at, "item": {**item, "arguments": ""}}
            yield "function_call_arguments.delta", {**at, "delta": item["arguments"]}
            yield "function_call_arguments.done", {**at, **done}
        yield "output_item.done", {**at, "item": item}
    yield "completed", {"response": response}


class OpenAIStub:
    def __init__(self, script=()):
        self.script = script
        self.requests = []
        self._stored = {}  # each response's whole conversation, for previous_response_id

    @property
    def url(self):
        return f"http://127.0.0.1:{self._server.server_port}/v1"

    @property
    def env(self):
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "dummy"}

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stub = self
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def _turn(self, request):
        """The model's text, or its calls."""
        self.requests.append(request)
        if callable(self.script):
            turn = self.script(request)
        else:
            turn, *self.script = self.script or [PLAIN_ANSWER]
        if isinstance(turn, str):
            return turn, []
        return None, [turn] if isinstance(turn, Call) else turn

    def chat(self, body):
        tools = _functions([tool["function"] for tool in body.get("tools") or ()])
        _require(body["messages"], "messages is empty.")
        request = Request(body, tools, list(_chat_parts(body["messages"])))
        return _chat_reply(body, *self._turn(request))

    def responses(self, body):
        tools = _functions([t for t in body.get("tools") or () if t["type"] == "function"])
        items = body["input"]
        if isinstance(items, str):
            items = [{"role": "user", "content": items}]
        if previous := body.get("previous_response_id"):
            _require(previous in self._stored, "The previous response was not found.")
            items = self._stored[previous] + items
        system = [Part("system", "text", body["instructions"])] if body.get("instructions") else []
        request = Request(body, tools, system + _responses_parts(items))
        response = _response(body, *self._turn(request))
        self._stored[response["id"]] = items + response["output"]
        if not body.get("stream"):
            return response
        return [
            {"type": f"response.{kind}", "sequence_number": number, **event}
            for number, (kind, event) in enumerate(_response_events(response))
        ]


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        stub = self.server.stub
        routes = {"/v1/chat/completions": stub.chat, "/v1/responses": stub.responses}
        try:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, reply = 200, routes[self.path](body)
        except (RejectedError, KeyError, TypeError) as error:  # the last two: a missing field
            status, reply = (
                400,
                {"error": {"message": repr(error), "type": "invalid_request_error"}},
            )
        if isinstance(reply, list):
            kind, text = "text/event-stream", "".join(f"data: {json.dumps(e)}\n\n" for e in reply)
            text += "data: [DONE]\n\n" if "chat" in self.path else ""
        else:
            kind, text = "application/json", json.dumps(reply)
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
