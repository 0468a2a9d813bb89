"""The server: which skills a request sees, and the handlers of its methods."""

import os
import socket
from collections.abc import Callable
from importlib.metadata import version
from typing import Any
from weakref import WeakKeyDictionary

import anyio
from mcp import types
from mcp.extensions.skills import types as extension
from mcp.extensions.skills.server import Skills as SkillsExtension
from mcp.server import Server, ServerRequestContext, apply_extensions
from mcp.server.stdio import stdio_server
lazy import uvicorn

from skillcore import Skills, Toolkit

from . import _tools
from ._shelf import Shelf

Context = ServerRequestContext[Any, Any]


class _Input(anyio.AsyncFile[str]):
    """Standard input. The SDK's own reader would hold off Ctrl-C until the next line came."""

    def __init__(self) -> None:
        super().__init__(os.fdopen(os.dup(0), encoding="utf-8", errors="replace"))

    async def readline(self) -> str:
        return await anyio.to_thread.run_sync(self.wrapped.readline, abandon_on_cancel=True)


async def _keep_waking() -> None:
    """A signal that comes just as the event loop goes to sleep is handled only when it wakes."""
    while True:  # noqa: ASYNC110
        await anyio.sleep(0.5)


class SkillServer(Server[Any]):
    """An MCP server with the Skills extension, and with our tools for clients that lack it.

    Args:
        skills: A registry, sources or a Toolkit, or a function of the request's context that
            returns one of those.
        name: What the server calls itself.
        scripts: Whether clients may run scripts on this machine. A Toolkit's own setting can
            forbid that, but cannot allow it.
    """

    def __init__(self, skills: Skills, *, name: str = "skillcore", scripts: bool = False) -> None:
        super().__init__(
            name,
            version=version("skillcore"),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_read_resource=self._read_resource,
            # No argument travels in an HTTP header. Saying so saves a listing before each call.
            get_tool_input_schema=lambda _: None,
        )
        apply_extensions(
            self, [SkillsExtension(list_skills=self._list_skills, get_skill=self._get_skill)]
        )
        self._scripts = scripts
        self._skills = skills if callable(skills) else self._as_toolkit(skills)
        self._shelves: WeakKeyDictionary[Toolkit, Shelf] = WeakKeyDictionary()
        self._local_client = os.urandom(16).hex()

    def serve_stdio(self) -> None:
        """Serve one client on standard input and output, until it leaves."""

        async def serve() -> None:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(_keep_waking)
                async with stdio_server(_Input()) as (incoming, outgoing):
                    await self.run(incoming, outgoing, self.create_initialization_options())
                tasks.cancel_scope.cancel()

        anyio.run(serve)

    def serve_http(self, host: str = "127.0.0.1", port: int = 8000) -> None:
        """Serve streamable HTTP at /mcp, without authentication, until interrupted."""
        app = self.streamable_http_app(host=host)
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
        # Bound here, so that a port in use raises. uvicorn would end the process.
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as listener:
            uvicorn.Server(config).run([listener])

    def _as_toolkit(self, skills: Any) -> Toolkit:
        return skills if isinstance(skills, Toolkit) else Toolkit(skills, scripts=self._scripts)

    async def _toolkit(self, context: Context) -> Toolkit:
        if isinstance(skills := self._skills, Toolkit):
            return skills
        return await anyio.to_thread.run_sync(lambda: self._as_toolkit(skills(context)))

    async def _from_shelf[T](self, context: Context, take: Callable[[Shelf], T]) -> T:
        toolkit = await self._toolkit(context)

        def work() -> T:
            shelf, now = self._shelves.get(toolkit), toolkit.frozen()
            if not shelf or shelf.registry is not now.registry:
                shelf = self._shelves[toolkit] = Shelf(now, earlier=shelf)
            return take(shelf)

        return await anyio.to_thread.run_sync(work)

    async def _list_skills(
        self, context: Context, params: extension.ListSkillsRequestParams
    ) -> extension.ListSkillsResult:
        return await self._from_shelf(context, lambda shelf: shelf.list_skills(params.cursor))

    async def _get_skill(
        self, context: Context, params: extension.GetSkillRequestParams
    ) -> extension.GetSkillResult:
        return await self._from_shelf(context, lambda shelf: shelf.get_skill(params.uri))

    async def _list_resources(
        self, context: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        cursor = params.cursor if params else None
        return await self._from_shelf(context, lambda shelf: shelf.list_resources(cursor))

    async def _read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        return await self._from_shelf(context, lambda shelf: shelf.read_resource(params.uri))

    async def _list_tools(self, context: Context, _: object) -> types.ListToolsResult:
        toolkit = (await self._toolkit(context)).frozen()
        client = context.session.client_capabilities
        has_extension = extension.EXTENSION_ID in ((client and client.extensions) or ())
        return _tools.listing(toolkit, scripts=self._scripts, has_extension=has_extension)

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        toolkit = await self._toolkit(context)
        # The protocol shows neither history nor state, so nothing says what is loaded.
        key = self._conversation(context) if params.name == toolkit.tool_names.run else None
        session = toolkit.session(context=context, key=key, gate=False, scripts=self._scripts)
        return _tools.answer(await session.acall(params.name, params.arguments or {}))

    def _conversation(self, context: Context) -> str | None:
        """What a client's runs have in common. Over stateless HTTP, there is nothing."""
        if context.request is None:
            return self._local_client
        session_id = context.request.headers.get("mcp-session-id")
        return f"{self._local_client}/{session_id}" if session_id else None
