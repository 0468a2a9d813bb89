"""Running an agent to its answer, in view of the person who is waiting."""

import asyncio
import os
import shlex
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .._errors import Failure, needs_extra
from .._terminal import count, progress, say

with needs_extra("agent"):
    import pydantic_ai
    from pydantic_ai import Agent, ModelRetry, ToolCallPart, UsageLimits
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.exceptions import ToolFailed, UnexpectedModelBehavior, UsageLimitExceeded
    from pydantic_ai.usage import RunUsage

    from .connection import connect

_MOST_REQUESTS = 100
_OUTPUT_RETRIES = 2
_RESULT_LINES = 20
_VERBS = {
    "load_skill": "load",
    "read_skill_resource": "read",
    "run_skill_script": "run",
    "search_skills": "search",
    "read_file": "read",
    "list_files": "list",
    "write_file": "write",
}


@dataclass
class Answer:
    text: str
    model: str
    usage: RunUsage
    seconds: float
    model_seconds: float

    def summary(self) -> str:
        return f"{self.model}, {count(self.usage.total_tokens, 'token')}, {self.seconds:.1f} s"


def ask(
    model: str,
    instructions: str,
    prompt: str,
    *,
    tools: Sequence[Callable[..., str]] = (),
    capabilities: Sequence[AbstractCapability[Any]] = (),
    accept: Callable[[str], object] = lambda _: None,
    verbose: bool = False,
) -> Answer:
    """A `Failure` from a tool, or from `accept` about the answer, goes back to the model."""
    pydantic_ai.BANNER_ENABLED = False
    os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"
    with needs_extra("agent"):
        client, settings = connect(model)
    steps = _Steps(verbose)
    refusals: list[Failure] = []
    agent = Agent(
        client,
        instructions=instructions,
        tools=tools,
        capabilities=[steps, *capabilities],
        retries={"tools": _MOST_REQUESTS, "output": _OUTPUT_RETRIES},
        model_settings=settings,
    )

    @agent.output_validator
    def validate(text: str) -> str:
        try:
            accept(text)
        except Failure as failure:
            refusals.append(failure)
            say(("  fault ", "yellow"), (str(failure), "dim"))
            raise ModelRetry(f"{failure}\nMend that, and send the whole answer again.") from failure
        return text

    start = time.perf_counter()
    limits = UsageLimits(request_limit=_MOST_REQUESTS)
    try:
        with progress(f"Working with {client.model_name}"):
            result = asyncio.run(agent.run(prompt, usage_limits=limits))
    except UsageLimitExceeded:
        raise Failure(f"The model had not finished after {_MOST_REQUESTS} requests.") from None
    except UnexpectedModelBehavior as error:
        reason = refusals[-1] if len(refusals) > _OUTPUT_RETRIES else error.message[:300]
        raise Failure(f"The model gave no usable answer. {reason}") from None
    seconds = time.perf_counter() - start
    return Answer(result.output, client.model_name, result.usage, seconds, steps.model_seconds)


@dataclass
class _Steps(AbstractCapability[Any]):
    """Shows each tool call as it starts, and times the model."""

    verbose: bool
    model_seconds: float = 0

    async def wrap_model_request(self, ctx: Any, *, request_context: Any, handler: Any) -> Any:
        start = time.perf_counter()
        response = await handler(request_context)
        self.model_seconds += time.perf_counter() - start
        return response

    async def wrap_tool_execute(
        self, ctx: Any, *, call: ToolCallPart, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        say((f"{_VERBS.get(call.tool_name, call.tool_name):>7} ", "bold cyan"), _subject(args))
        try:
            result = await handler(args)
        except Exception as error:
            self._show(str(error).removeprefix("Error: "), "red")
            if isinstance(error, Failure):
                raise ToolFailed(str(error)) from None
            raise
        if self.verbose:
            self._show(str(result[0] if isinstance(result, list) else result), "dim")
        return result

    def _show(self, text: str, style: str) -> None:
        lines = text.splitlines()
        for line in lines[: _RESULT_LINES if self.verbose else 1]:
            say(" " * 8, (line[:200], style))
        if self.verbose and len(lines) > _RESULT_LINES:
            say(" " * 8, (f"… {count(len(lines) - _RESULT_LINES, 'more line')}", style))


def _subject(args: dict[str, Any]) -> str:
    words = [
        shlex.join(map(str, value)) if isinstance(value, list) else str(value)
        for key, value in args.items()
        if value and key not in ("content", "stdin", "offset")
    ]
    return " ".join(" ".join(words).split())[:300]
