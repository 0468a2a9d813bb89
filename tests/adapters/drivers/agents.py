import asyncio
import json

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    RunConfig,
    Runner,
    RunState,
    function_tool,
)
from agents.run import ModelInputData

from skillcore_openai import AgentSkills
from tests.adapters.drivers.openai import Driver, async_client
from tests.adapters.harness import SUMMARY, SYSTEM


class OnResponses:
    lacks = frozenset({"memory", "unoffered"})
    api = OpenAIResponsesModel
    without_calls = staticmethod(Driver.without_calls)

    def __init__(self, skills, model, stub, options):
        self.options = options
        own = options.own_tool
        tools = [function_tool(lambda: "noon", name_override=own)] if own else []
        agent = Agent(
            "a", instructions=SYSTEM, tools=tools, model=self.api("stub", async_client(stub))
        )
        skills = AgentSkills(
            skills, commands=options.commands, needs_approval=bool(options.approve)
        )
        self.agent = skills.attach(agent)
        self.config = RunConfig(
            call_model_input_filter=self.summarise, tool_not_found_behavior="return_error_to_model"
        )

    @staticmethod
    def tenant(wrapper):
        return wrapper.context

    def summarise(self, call):
        items, size = call.model_data.input, 2 * (self.options.compact_after or 999)
        if len(items) > size:
            items = [{"role": "user", "content": SUMMARY}, *items[size + 1 :]]
        return ModelInputData(items, call.model_data.instructions)

    def given(self, history, prompt, context):
        items = [*history, {"role": "user", "content": prompt}]
        return {"input": items, "context": context, "run_config": self.config, "max_turns": 20}

    def run(self, history, prompt, mode, context):
        if mode == "stream":
            return asyncio.run(self.stream(self.given(history, prompt, context)))
        result = Runner.run_sync(self.agent, **self.given(history, prompt, context))
        while result.interruptions:
            state = asyncio.run(RunState.from_string(self.agent, result.to_state().to_string()))
            for asked in state.get_interruptions():
                approved = self.options.approve(json.loads(asked.arguments))
                (state.approve if approved else state.reject)(asked)
            result = Runner.run_sync(self.agent, state)
        return result.to_input_list()

    async def arun(self, history, prompt, context):
        result = await Runner.run(self.agent, **self.given(history, prompt, context))
        return result.to_input_list()

    async def stream(self, given):
        result = Runner.run_streamed(self.agent, **given)
        async for _ in result.stream_events():
            pass
        return result.to_input_list()


class OnChat(OnResponses):
    api = OpenAIChatCompletionsModel
