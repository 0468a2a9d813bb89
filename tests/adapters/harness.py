"""What the scenarios know of an adapter: a driver, which runs an agent in its framework's loop.

A driver is made from an entry point's `skills` and `Options`. It has:

- `run(history, prompt, mode, context)` and `arun(...)`, which return the new history, as JSON.
- `without_calls(history)`, the history of an application that keeps only what was said.
- `tenant(context)`, which finds `context` in what the framework hands to a developer's function.
- `lacks`, the scenarios' features that this entry point is not meant to have.

Its model is a `Model`, which every driver reaches through a scripted stand-in or the OpenAI stub.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module

from tests.support.openai_stub import Call, call

SYSTEM = "You are the application's own assistant."
SUMMARY = "Summary: the user asked for help."

# Each driver's module and class, and the packages that it needs.
DRIVERS = {
    "langchain-core": ("langchain", "BindTools", ["langchain_core"]),
    "langchain-tools": ("langchain", "Tools", ["langchain"]),
    "langchain-middleware": ("langchain", "Middleware", ["langchain"]),
    "langchain-checkpointer": ("langchain", "Checkpointed", ["langchain"]),
    "pydantic-ai": ("pydantic_ai", "Capability", ["pydantic_ai"]),
    "openai-chat": ("openai", "Chat", ["openai"]),
    "openai-responses": ("openai", "Responses", ["openai"]),
    "openai-stored": ("openai", "Stored", ["openai"]),
    "agents-responses": ("agents", "OnResponses", ["agents"]),
    "agents-chat": ("agents", "OnChat", ["agents"]),
    "mcp-host": ("mcp", "Host", ["mcp"]),
}


def driver_class(name):
    module, attribute, _ = DRIVERS[name]
    return getattr(import_module(f"tests.adapters.drivers.{module}"), attribute)


@dataclass
class Options:
    commands: bool = False
    # The name of a tool of the application's own. It takes nothing and returns "noon".
    own_tool: str | None = None
    # Decides on each paused script, given its arguments. The driver pauses as its framework does.
    approve: Callable | None = None
    # Once the history holds this many calls, the framework's own means sums them up, once.
    compact_after: int | None = None


@dataclass
class Model:
    """A scripted model. Each prompt has its own turns, so that conversations can overlap."""

    turns: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)

    def __call__(self, request):
        self.requests.append(request)
        said = [p.text for p in request.parts if p.role == "user" and p.text in self.turns]
        turns = self.turns[said[-1] if said else next(reversed(self.turns))]
        turn = turns.pop(0) if turns else "Done."
        turn = turn(request) if callable(turn) else turn
        return [turn] if isinstance(turn, Call) else turn


def everything_sent(request):
    descriptions = [tool.get("description") or "" for tool in request.tools.values()]
    return "\n".join([*descriptions, *(part.text for part in request.parts)])


def load(name):
    return call("load_skill", skill_name=name)


def read(name, file):
    return call("read_skill_resource", skill_name=name, resource_name=file, offset=None)


def run(name, script, *args):
    return call("run_skill_script", skill_name=name, script_name=script, args=args, stdin=None)
