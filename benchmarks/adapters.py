"""What skillcore adds to an agent's step, in each adapter.

A run is five steps with an instant model: load a skill, read its file three times, and answer. The
floor is the same run with the same prompt and tool schemas, and tools that return the same text
from memory. Times are CPU time of the whole process, so they include the reading of the files.
"""

import asyncio
import json
import statistics
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from benchmarks.harness import SCRATCH, interleave, print_table
from skillcore import Toolkit

SIZES = (20, 1_000, 10_000)
ROUNDS = 60
READ = ("read_skill_resource", {"skill_name": "skill-7", "resource_name": "a.md", "offset": None})
CALLS = [("load_skill", {"skill_name": "skill-7"}), READ, READ, READ]
STEPS = len(CALLS) + 1

Run = Callable[[], object]


@cache
def toolkit(size: int) -> Toolkit:
    root = SCRATCH / f"adapters-{size}"
    for n in range(size):
        if not (folder := root / f"skill-{n}").exists():
            folder.mkdir(parents=True)
            description = f"Handles task {n} of the back office. Use it when that task comes up."
            header = f"---\nname: skill-{n}\ndescription: {description}\n---\n"
            (folder / "SKILL.md").write_text(header + "Follow this step with care.\n" * 200)
            (folder / "a.md").write_text("A line of reference.\n" * 200)
    return Toolkit(root)


def canned(kit: Toolkit) -> dict[str, str]:
    session = kit.session()
    return {tool: session.call(tool, arguments).text for tool, arguments in CALLS}


def langchain_agent(kit: Toolkit, entry: str, **settings: Any) -> Any:
    from langchain.agents import create_agent
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult
    from langchain_core.tools import StructuredTool

    from skillcore_langchain import SkillsMiddleware, skill_tools

    class Instant(BaseChatModel):
        @property
        def _llm_type(self) -> str:
            return "instant"

        def bind_tools(self, tools: Any, **settings: Any) -> Any:
            return self

        def _generate(self, messages: Any, *args: Any, **settings: Any) -> ChatResult:
            step = sum(message.type == "ai" for message in messages)
            calls = [{"name": n, "args": a, "id": str(step)} for n, a in CALLS[step : step + 1]]
            return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])

    if entry == "middleware":
        return create_agent(Instant(), middleware=[SkillsMiddleware(kit)], **settings)
    if entry == "tools":
        return create_agent(Instant(), skill_tools(kit), **settings)
    texts = canned(kit)
    tools = [
        StructuredTool(name=n, description=d, args_schema=p, func=lambda n=n, **_: texts[n])
        for n, d, p in kit.tools
    ]
    return create_agent(Instant(), tools, system_prompt=kit.catalog, **settings)


def langchain(entry: str) -> Callable[[Toolkit, bool], Run]:
    def make(kit: Toolkit, floor: bool) -> Run:
        agent = langchain_agent(kit, "floor" if floor else entry)
        return lambda: agent.invoke({"messages": "Help."})

    return make


def pydantic_ai(kit: Toolkit, floor: bool, *, plain: bool = False) -> Run:
    """`plain` puts the floor's tools in a capability, which shows what any capability costs."""
    from pydantic_ai import Agent, ModelResponse, RequestUsage, TextPart, Tool, ToolCallPart
    from pydantic_ai.capabilities import Capability
    from pydantic_ai.models.function import FunctionModel

    from skillcore_pydantic_ai import SkillsCapability

    async def instant(messages: Any, info: Any) -> ModelResponse:
        step = sum(message.kind == "response" for message in messages)
        parts = [ToolCallPart(*call) for call in CALLS[step : step + 1]] or [TextPart("Done.")]
        return ModelResponse(parts, usage=RequestUsage(input_tokens=1, output_tokens=1))

    async def answer(ctx: Any, **arguments: Any) -> str:
        return texts[ctx.tool_name]

    texts = canned(kit)
    tools = [Tool.from_schema(answer, *tool, takes_ctx=True) for tool in kit.tools]
    if floor:
        agent = Agent(FunctionModel(instant), instructions=kit.catalog, tools=tools)
    else:
        ours = Capability(instructions=kit.catalog, tools=tools) if plain else SkillsCapability(kit)
        agent = Agent(FunctionModel(instant), capabilities=[ours])
    return lambda: agent.run_sync("Help.")


def function_call(step: int) -> dict[str, Any]:
    name, arguments = CALLS[step]
    call = {"name": name, "arguments": json.dumps(arguments), "call_id": str(step)}
    return {"type": "function_call", **call}


def agents_sdk(kit: Toolkit, floor: bool) -> Run:
    from agents import Agent, FunctionTool, Model, ModelResponse, Runner, Usage
    from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage

    from skillcore_openai import AgentSkills

    text = [{"type": "output_text", "text": "Done.", "annotations": []}]
    outputs = [
        *(ResponseFunctionToolCall(**function_call(step)) for step in range(len(CALLS))),
        ResponseOutputMessage(
            id="0", type="message", role="assistant", status="completed", content=text
        ),
    ]

    class Instant(Model):
        stream_response = None

        async def get_response(self, input: Any, **settings: Any) -> ModelResponse:
            return ModelResponse([outputs[len(input) // 2]], Usage(), None)

    async def answer(context: Any, arguments: str) -> str:
        return texts[context.tool_name]

    texts, loop = canned(kit), asyncio.new_event_loop()
    if floor:
        tools = [FunctionTool(*tool, answer) for tool in kit.tools]
        agent = Agent("a", model=Instant(), instructions=kit.catalog, tools=tools)
    else:
        agent = AgentSkills(kit).attach(Agent("a", model=Instant()))
    return lambda: loop.run_until_complete(Runner.run(agent, "Help."))


def openai_client(api: str) -> Callable[[Toolkit, bool], Run]:
    """There is no framework here to subtract: the client's own work is left out."""
    from skillcore_openai import ChatSkills, ResponsesSkills

    outputs = [function_call(step) for step in range(len(CALLS))]
    if api == "chat":
        calls = [{"id": call["call_id"], "function": call} for call in outputs]
        outputs = [{"role": "assistant", "tool_calls": [call]} for call in calls]

    def make(kit: Toolkit, floor: bool) -> Run:
        skills = (ChatSkills if api == "chat" else ResponsesSkills)(kit)

        def run() -> None:
            history = [{"role": "user", "content": "Help."}]
            for output in [*outputs, {"role": "assistant", "content": "Done."}]:
                _ = skills.instructions, skills.tools
                history += [output]
                history += skills.answer(history)

        return (lambda: None) if floor else run

    return make


def median_cpu_milliseconds(runs: dict[Any, Run]) -> dict[Any, float]:
    def timed(run: Run) -> float:
        start = time.process_time()
        run()
        return (time.process_time() - start) * 1000

    timers = {name: lambda run=run: timed(run) for name, run in runs.items()}
    interleave(timers, 3)
    return {name: statistics.median(times) for name, times in interleave(timers, ROUNDS).items()}


def checkpoint_bytes(kit: Toolkit, entry: str) -> int:
    from langgraph.checkpoint.memory import InMemorySaver

    saver, thread = InMemorySaver(), {"configurable": {"thread_id": "1"}}
    langchain_agent(kit, entry, checkpointer=saver).invoke({"messages": "Help."}, thread)
    return len(saver.serde.dumps_typed(saver.get(thread))[1])


def main() -> None:
    adapters = {
        "skill_tools": langchain("tools"),
        "SkillsMiddleware": langchain("middleware"),
        "SkillsCapability": pydantic_ai,
        "Any capability with tools": partial(pydantic_ai, plain=True),
        "AgentSkills": agents_sdk,
        "ChatSkills": openai_client("chat"),
        "ResponsesSkills": openai_client("responses"),
    }
    rows = []
    for name, make in adapters.items():
        cases = [(size, floor) for size in SIZES for floor in (True, False)]
        times = median_cpu_milliseconds({case: make(toolkit(case[0]), case[1]) for case in cases})
        added = [(times[size, False] - times[size, True]) / STEPS for size in SIZES]
        rows.append([name, round(times[SIZES[0], True] / STEPS, 2), *added])
    header = ["Entry point", "Floor, per step", *(f"Added, {size:,} skills" for size in SIZES)]
    print_table("Milliseconds that skillcore adds to an agent's step", header, rows)

    few, many = median_cpu_milliseconds(
        {size: pydantic_ai(toolkit(size), floor=False) for size in (10, 10_000)}
    ).values()
    header = ["10 skills", "10,000 skills", "Ratio"]
    print_table("Milliseconds for a Pydantic AI run", header, [[few, many, many / few]])

    rows = []
    for size in SIZES:
        floor, ours = (checkpoint_bytes(toolkit(size), entry) for entry in ("floor", "middleware"))
        rows.append([size, floor, ours, ours - floor])
    header = ["Skills", "Floor", "SkillsMiddleware", "Added"]
    print_table("Bytes in a LangGraph checkpoint", header, rows)


if __name__ == "__main__":
    main()
