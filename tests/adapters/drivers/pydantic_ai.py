import asyncio
import json
from dataclasses import dataclass, replace

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, Tool
from pydantic_ai.capabilities import AbstractCapability, CompactionResult
from pydantic_ai.messages import (
    CompactionPart,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
)
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from skillcore_pydantic_ai import SkillsCapability
from tests.adapters.harness import SUMMARY, SYSTEM
from tests.support.openai_stub import Part, Request

ROLES = {"system-prompt": "system", "user-prompt": "user"}
ROLES |= {"tool-return": "tool", "retry-prompt": "tool"}


def parts_of(part):
    if part.part_kind == "tool-call":
        yield Part("assistant", "call", part.tool_name, part.tool_call_id)
        return
    role = ROLES.get(part.part_kind, "assistant")
    for item in part.content if isinstance(part.content, list) else [part.content]:
        if hasattr(item, "data_uri"):
            yield Part(role, "image" if item.is_image else "file", item.data_uri)
        else:
            yield Part(role, "text", str(item), getattr(part, "tool_call_id", None))


def scripted(model):
    def turn(messages, info):
        parts = [Part("system", "text", info.instructions or "")]
        parts += [one for message in messages for part in message.parts for one in parts_of(part)]
        tools = {
            t.name: {"description": t.description, "parameters": t.parameters_json_schema}
            for t in info.function_tools
        }
        return model(Request({"messages": messages}, tools, parts))

    async def reply(messages, info):
        said = turn(messages, info)
        parts = [TextPart(said)] if isinstance(said, str) else [ToolCallPart(*one) for one in said]
        return ModelResponse(parts)

    async def stream(messages, info):
        said = turn(messages, info)
        yield said if isinstance(said, str) else {i: DeltaToolCall(*c) for i, c in enumerate(said)}

    return FunctionModel(reply, stream_function=stream)


@dataclass
class Summarise(AbstractCapability):
    """Pydantic AI's own compaction, which comes after every hook that sees the request."""

    after: int | None = None

    async def before_model_request(self, ctx, request_context):
        if self.after and len(ctx.messages) > 2 * self.after:
            self.after = None
            ctx.request_compaction()
        return request_context

    async def compact_history(self, ctx, request):
        part, last = CompactionPart(SUMMARY), request.messages[-1]
        if any(one.part_kind == "tool-return" for one in last.parts):
            messages = [ModelRequest([part]), *request.messages[-2:]]
        else:
            messages = [replace(last, parts=[part, *last.parts])]
        return CompactionResult(messages=messages, part=part, handler="summarise")


class Capability:
    lacks = frozenset()

    def __init__(self, skills, model, stub, options):
        self.options = options
        capability = SkillsCapability(
            skills, commands=options.commands, requires_approval=bool(options.approve)
        )
        self.agent = Agent(
            scripted(model),
            instructions=SYSTEM,
            tools=[Tool(lambda: "noon", name=options.own_tool)] if options.own_tool else [],
            capabilities=[capability, Summarise(options.compact_after)],
            output_type=[str, DeferredToolRequests] if options.approve else str,
        )

    @staticmethod
    def without_calls(history):
        return [m for m in history if not any("tool_call_id" in part for part in m["parts"])]

    @staticmethod
    def tenant(ctx):
        return ctx.deps

    def run(self, history, prompt, mode, context):
        if mode == "stream":
            return asyncio.run(self.stream(prompt, **self.given(history, context)))
        result = self.agent.run_sync(prompt, **self.given(history, context))
        while isinstance(result.output, DeferredToolRequests):
            asked = result.output.approvals
            approvals = {c.tool_call_id: self.options.approve(c.args_as_dict()) for c in asked}
            result = self.agent.run_sync(
                deferred_tool_results=DeferredToolResults(approvals=approvals),
                **self.given(json.loads(result.all_messages_json()), context),
            )
        return json.loads(result.all_messages_json())

    async def arun(self, history, prompt, context):
        result = await self.agent.run(prompt, **self.given(history, context))
        return json.loads(result.all_messages_json())

    async def stream(self, prompt, **given):
        async with self.agent.run_stream(prompt, **given) as result:
            await result.get_output()
            return json.loads(result.all_messages_json())

    @staticmethod
    def given(history, context):
        messages = ModelMessagesTypeAdapter.validate_json(json.dumps(history))
        return {"message_history": messages, "deps": context}
