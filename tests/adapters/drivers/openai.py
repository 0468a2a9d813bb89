import json
import ssl

import httpx2
from openai import AsyncOpenAI, OpenAI

from skillcore_openai import ChatSkills, ResponsesSkills
from tests.adapters.harness import SUMMARY, SYSTEM

# Loading the system's certificates is slow, and the stub has no use for them.
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def client(stub):
    http = httpx2.Client(verify=NO_CERTIFICATES, trust_env=False)
    return OpenAI(base_url=stub.url, api_key="dummy", http_client=http)


def async_client(stub):
    http = httpx2.AsyncClient(verify=NO_CERTIFICATES, trust_env=False, timeout=60)
    return AsyncOpenAI(base_url=stub.url, api_key="dummy", http_client=http)


def plain(items):
    """SDK objects as the JSON that an application would save."""
    return json.loads(json.dumps(items, default=lambda item: item.model_dump(exclude_none=True)))


class Driver:
    """The loop of the docs. Within a run the history holds SDK objects, and between runs dicts."""

    lacks = frozenset({"runs", "memory", "clashes"})

    def __init__(self, skills, model, stub, options):
        self.skills, self.options = self.adapter(skills), options
        self.client, self.async_client = client(stub), async_client(stub)

    @staticmethod
    def without_calls(history):
        return [
            item
            for item in history
            if item.get("role") in ("user", "assistant") and item.get("content")
        ]

    @staticmethod
    def tenant(context):
        return context

    def opened(self, history, prompt, context):
        skills = self.skills if context is None else self.skills.conversation(context=context)
        return skills, [*history, {"role": "user", "content": prompt}]

    def tools(self, skills):
        name = self.options.own_tool
        return skills.tools + ([self.own_tool(name)] if name else [])

    def approved(self, skills, history):
        if not self.options.approve:
            return None
        asked = skills.script_requests(plain(history)).items()
        return {key for key, run in asked if self.options.approve({"args": list(run.args)})}

    def summary(self, history):
        if len(history) <= 2 * (self.options.compact_after or len(history)):
            return None
        self.options.compact_after = None
        return [{"role": "user", "content": SUMMARY}]

    def run(self, history, prompt, mode, context):
        skills, history = self.opened(history, prompt, context)
        history += skills.command(prompt) if self.options.commands else []
        while True:
            output = self.ask(self.request(skills, history), mode)
            history += output + self.own_answers(output)
            if not self.calls(output):
                return plain(history)
            history += skills.answer(history, approved=self.approved(skills, history))
            if short := self.summary(history):
                history = short + skills.restate(short, before=history)

    async def arun(self, history, prompt, context):
        skills, history = self.opened(history, prompt, context)
        history += await skills.acommand(prompt) if self.options.commands else []
        while True:
            output = await self.aask(self.request(skills, history))
            history += output + self.own_answers(output)
            if not self.calls(output):
                return plain(history)
            history += await skills.aanswer(history)
            if short := self.summary(history):
                history = short + await skills.arestate(short, before=history)


class Chat(Driver):
    adapter = ChatSkills

    @staticmethod
    def own_tool(name):
        return {"type": "function", "function": {"name": name}}

    def request(self, skills, history):
        system = {"role": "system", "content": f"{SYSTEM}\n\n{skills.instructions}".strip()}
        return {"model": "stub", "messages": [system, *history], "tools": self.tools(skills)}

    def ask(self, request, mode):
        if mode != "stream":
            return [self.client.chat.completions.create(**request).choices[0].message]
        from openai.lib.streaming.chat import ChatCompletionStreamState

        state = ChatCompletionStreamState()
        for chunk in self.client.chat.completions.create(**request, stream=True):
            state.handle_chunk(chunk)
        return [state.get_final_completion().choices[0].message]

    async def aask(self, request):
        return [(await self.async_client.chat.completions.create(**request)).choices[0].message]

    @staticmethod
    def calls(output):
        return output[0].tool_calls or []

    def own_answers(self, output):
        own = [call for call in self.calls(output) if call.function.name == self.options.own_tool]
        return [{"role": "tool", "tool_call_id": call.id, "content": "noon"} for call in own]


class Responses(Driver):
    adapter = ResponsesSkills

    @staticmethod
    def own_tool(name):
        return {"type": "function", "name": name}

    def request(self, skills, history):
        system = f"{SYSTEM}\n\n{skills.instructions}".strip()
        tools = self.tools(skills)
        return {"model": "stub", "instructions": system, "input": history, "tools": tools}

    def respond(self, request, mode):
        if mode != "stream":
            return self.client.responses.create(**request)
        return list(self.client.responses.create(**request, stream=True))[-1].response

    def ask(self, request, mode):
        return self.respond(request, mode).output

    async def aask(self, request):
        return (await self.async_client.responses.create(**request)).output

    @staticmethod
    def calls(output):
        return [item for item in output if item.type == "function_call"]

    def own_answers(self, output):
        own = [call for call in self.calls(output) if call.name == self.options.own_tool]
        return [
            {"type": "function_call_output", "call_id": call.call_id, "output": "noon"}
            for call in own
        ]


class Stored(Responses):
    """With previous_response_id. What is saved between runs is that id and the state."""

    lacks = frozenset({"history", "compaction", "clashes"})

    def opened(self, saved, prompt, context):
        previous, state = saved or (None, None)
        skills = self.skills.conversation(state, context=context)
        command = skills.command(prompt) if self.options.commands else []
        return skills, previous, [{"role": "user", "content": prompt}, *command]

    def run(self, saved, prompt, mode, context):
        skills, previous, items = self.opened(saved, prompt, context)
        while items:
            request = {**self.request(skills, items), "previous_response_id": previous}
            response = self.respond(request, mode)
            previous, output = response.id, response.output
            items = self.own_answers(output)
            items += skills.answer(output, approved=self.approved(skills, output))
        return [previous, skills.state]

    async def arun(self, saved, prompt, context):
        skills, previous, items = self.opened(saved, prompt, context)
        while items:
            request = {**self.request(skills, items), "previous_response_id": previous}
            response = await self.async_client.responses.create(**request)
            previous = response.id
            items = self.own_answers(response.output) + await skills.aanswer(response.output)
        return [previous, skills.state]
