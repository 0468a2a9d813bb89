"""MCP has no agent loop, so this is a small host: the SDK's client, over HTTP, and our tools."""

import asyncio
import json
import socket
import ssl
import threading
import weakref

import httpx2
import uvicorn
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from skillcore_mcp import SkillServer
from tests.adapters.harness import SYSTEM
from tests.support.openai_stub import Part, Request

# Loading the system's certificates is slow, and the server has no use for them.
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def part_of(content):
    if content.type == "text":
        return Part("tool", "text", content.text)
    if content.type == "image":
        return Part("tool", "image", f"data:{content.mime_type};base64,{content.data}")
    return Part("tool", "file", f"data:{content.resource.mime_type};base64,{content.resource.blob}")


class Host:
    """Each run is an MCP session of its own. The server never sees a history or a prompt."""

    lacks = frozenset(
        {
            *("history", "compaction", "commands", "runs", "lasting folders"),
            *("approval", "clashes", "invalid JSON"),  # these are the host's to deal with
        }
    )

    def __init__(self, skills, model, stub, options):
        self.model, self.own_tool = model, options.own_tool
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        app = SkillServer(skills, scripts=True).streamable_http_app()
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_keep_alive=120))
        threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
        weakref.finalize(self, setattr, server, "should_exit", True)

    @staticmethod
    def tenant(context):
        return context.request.headers["tenant"]

    def run(self, history, prompt, mode, context):
        return asyncio.run(self.arun(history, prompt, context))

    async def arun(self, history, prompt, context):
        parts = [*map(Part._make, history), Part("user", "text", prompt)]
        headers = {"tenant": context} if context else {}
        async with (
            httpx2.AsyncClient(
                headers=headers, verify=NO_CERTIFICATES, trust_env=False, timeout=120
            ) as http,
            Client(streamable_http_client(self.url, http_client=http), mode="legacy") as client,
        ):
            tools = {tool.name: tool.model_dump() for tool in (await client.list_tools()).tools}
            tools |= {self.own_tool: {}} if self.own_tool else {}
            while True:
                said = self.model(Request({}, tools, [Part("system", "text", SYSTEM), *parts]))
                if isinstance(said, str):
                    return [*parts, Part("assistant", "text", said)]
                for answer in await asyncio.gather(*(self.answer(client, *one) for one in said)):
                    parts += answer

    async def answer(self, client, name, arguments):
        if name == self.own_tool:
            return [Part("tool", "text", "noon")]
        return map(part_of, (await client.call_tool(name, json.loads(arguments))).content)
