"""The catalog only exists inside a run, so this makes one run against an in-process model."""

from _bench import ROOT, measure, schema

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai_skills import SkillsCapability


def discover():
    seen = []

    def model(messages, info):
        seen.append(info)
        return ModelResponse([TextPart("ok")])

    Agent(FunctionModel(model), capabilities=[SkillsCapability(ROOT)]).run_sync("hi")
    tools = [
        schema(t.name, t.description, t.parameters_json_schema) for t in seen[0].function_tools
    ]
    return seen[0].instructions or "", tools


measure(discover)
