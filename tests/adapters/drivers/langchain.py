import asyncio
import json
import uuid
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    HumanMessage,
    SystemMessage,
    messages_from_dict,
    messages_to_dict,
)
from langchain_core.output_parsers.openai_tools import make_invalid_tool_call, parse_tool_call
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from skillcore_langchain import skill_tools
from tests.adapters.harness import SUMMARY, SYSTEM
from tests.support.openai_stub import Part, Request

ROLES = {"system": "system", "human": "user", "ai": "assistant", "tool": "tool"}


def parts_of(message):
    role, call_id = ROLES[message.type.removesuffix("MessageChunk").lower()], None
    if role == "tool":
        call_id = message.tool_call_id
    for block in message.content_blocks:
        if block["type"] == "text":
            yield Part(role, "text", block["text"], call_id)
        elif block["type"] == "tool_call":
            yield Part(role, "call", block["name"], block["id"])
        elif "base64" in block:
            yield Part(role, block["type"], f"data:{block['mime_type']};base64,{block['base64']}")


class Scripted(BaseChatModel):
    script: Any

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **settings):
        return self.bind(tools=[convert_to_openai_tool(tool)["function"] for tool in tools])

    def _reply(self, messages, tools):
        parts = [part for message in messages for part in parts_of(message)]
        turn = self.script(Request({"messages": messages}, {t["name"]: t for t in tools}, parts))
        if isinstance(turn, str):
            return {"content": turn}
        reply = {"content": "", "tool_calls": [], "invalid_tool_calls": []}
        for one in turn:
            raw = {"id": uuid.uuid4().hex, "function": one._asdict()}
            try:
                reply["tool_calls"].append(parse_tool_call(raw))
            except ValueError as error:
                reply["invalid_tool_calls"].append(make_invalid_tool_call(raw, str(error)))
        return reply

    def _generate(self, messages, stop=None, run_manager=None, tools=(), **settings):
        message = AIMessage(**self._reply(messages, tools))
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(self, messages, stop=None, run_manager=None, tools=(), **settings):
        yield ChatGenerationChunk(message=AIMessageChunk(**self._reply(messages, tools)))


class Driver:
    def __init__(self, skills, model, stub, options):
        self.model, self.options = Scripted(script=model), options
        self.own_tools = []
        if options.own_tool:
            own = StructuredTool.from_function(lambda: "noon", None, options.own_tool, "The time.")
            self.own_tools.append(own)
        self.build(skills)

    @staticmethod
    def without_calls(history):
        kept = [m for m in history if m["type"] != "tool" and not m["data"].get("tool_calls")]
        return json.loads(json.dumps(kept))

    @staticmethod
    def tenant(runtime):
        return runtime.context

    @staticmethod
    def thread(messages):
        return {"configurable": {"thread_id": messages[0].id}}

    @staticmethod
    def opened(history, prompt):
        return [*messages_from_dict(history), HumanMessage(prompt, id=uuid.uuid4().hex)]


class BindTools(Driver):
    """A loop written by hand, on langchain-core alone."""

    lacks = frozenset(
        {
            "history",
            "runs",
            "tenants",
            "commands",
            "compaction",
            "invalid JSON",
            "approval",
            "clashes",
            "unoffered",
            "unknown tools",
        }
    )

    def build(self, skills):
        self.tools = {tool.name: tool for tool in [*skill_tools(skills), *self.own_tools]}
        self.bound = self.model.bind_tools(self.tools.values())

    @staticmethod
    def tenant(config):
        return config["configurable"]["tenant"]

    def config(self, messages, context):
        return {"configurable": {**self.thread(messages)["configurable"], "tenant": context}}

    def run(self, history, prompt, mode, context):
        messages = self.opened(history, prompt)
        config = self.config(messages, context)
        while messages[-1].type in ("human", "tool"):
            sent = [SystemMessage(SYSTEM), *messages]
            reply = next(self.bound.stream(sent)) if mode == "stream" else self.bound.invoke(sent)
            results = [self.tools[call["name"]].invoke(call, config) for call in reply.tool_calls]
            messages += [reply, *results]
        return messages_to_dict(messages)

    async def arun(self, history, prompt, context):
        messages = self.opened(history, prompt)
        config = self.config(messages, context)
        while messages[-1].type in ("human", "tool"):
            reply = await self.bound.ainvoke([SystemMessage(SYSTEM), *messages])
            calls = [self.tools[call["name"]].ainvoke(call, config) for call in reply.tool_calls]
            messages += [reply, *await asyncio.gather(*calls)]
        return messages_to_dict(messages)


class Tools(Driver):
    lacks = BindTools.lacks - {"approval", "unknown tools"}
    checkpointed = False

    def skills(self, skills):
        return skill_tools(skills), []

    def build(self, skills):
        from langchain.agents import create_agent
        from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware
        from langgraph.checkpoint.memory import InMemorySaver

        tools, middleware = self.skills(skills)
        if self.options.approve:
            self.checkpointed = True
            middleware.append(HumanInTheLoopMiddleware({"run_skill_script": True}))
        if calls := self.options.compact_after:
            summariser = Scripted(script=lambda request: SUMMARY)
            size = {"trigger": ("messages", 2 * calls + 1), "keep": ("messages", 1)}
            middleware.append(SummarizationMiddleware(summariser, **size))
        self.agent = create_agent(
            self.model,
            [*tools, *self.own_tools],
            system_prompt=SYSTEM,
            middleware=middleware,
            checkpointer=InMemorySaver() if self.checkpointed else None,
        )

    def start(self, history, prompt):
        from langchain_core.messages import RemoveMessage
        from langgraph.graph.message import REMOVE_ALL_MESSAGES

        messages = self.opened(history, prompt)
        if not self.checkpointed:
            return {"messages": messages}, None
        return {"messages": [RemoveMessage(REMOVE_ALL_MESSAGES), *messages]}, self.thread(messages)

    def run(self, history, prompt, mode, context):
        from langgraph.types import Command

        given, config = self.start(history, prompt)
        if mode == "stream":
            events = self.agent.stream(
                given, config, context=context, stream_mode=["messages", "values"]
            )
            state = [value for kind, value in events if kind == "values"][-1]
        else:
            state = self.agent.invoke(given, config, context=context)
        while "__interrupt__" in state:
            asked = state["__interrupt__"][0].value["action_requests"]
            decisions = [
                {"type": "approve" if self.options.approve(one["args"]) else "reject"}
                for one in asked
            ]
            state = self.agent.invoke(Command(resume={"decisions": decisions}), config)
        return messages_to_dict(state["messages"])

    async def arun(self, history, prompt, context):
        state = await self.agent.ainvoke(*self.start(history, prompt), context=context)
        return messages_to_dict(state["messages"])


class Middleware(Tools):
    lacks = frozenset()

    def skills(self, skills):
        from skillcore_langchain import SkillsMiddleware

        return [], [SkillsMiddleware(skills, commands=self.options.commands)]


class Checkpointed(Middleware):
    checkpointed = True
