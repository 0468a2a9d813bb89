"""An agent answers a question about a CSV file with the analyser skill, step by step.

It uses the model in SKILLCORE_MODEL (such as openai:gpt-6.1-terra), or a default one for
OPENAI_API_KEY or ANTHROPIC_API_KEY. With none of those, a scripted stand-in makes the model's
choices. The skill and its script really run either way.
"""

import json
import os
import textwrap
from pathlib import Path

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

from skillcore import Toolkit
from skillcore_pydantic_ai import SkillsCapability

HERE = Path(__file__).parent
CSV = os.path.relpath(HERE / "sales.csv")
MODELS = {
    "OPENAI_API_KEY": "openai:gpt-6.1-terra",
    "ANTHROPIC_API_KEY": "anthropic:claude-sonnet-5-6",
}


def stand_in(messages, _):
    """Load the skill, run its script, and read the answer off the script's output."""
    results = [part for m in messages for part in m.parts if isinstance(part, ToolReturnPart)]
    skill = {"skill_name": "csv-analyser"}
    if not results:
        return ModelResponse([ToolCallPart("load_skill", skill)])
    if len(results) == 1:
        args = [CSV, "--by", "region", "--sum", "revenue"]
        run = {**skill, "script_name": "scripts/analyse.py", "args": args}
        return ModelResponse([ToolCallPart("run_skill_script", run)])
    _, highest, *_ = results[1].content.partition("stdout:\n")[2].splitlines()
    region, revenue = highest.split(": ")
    return ModelResponse([TextPart(f"{region} had the highest revenue: {revenue}.")])


def show(step, text, lines=6):
    print(f"\n{step}  [+{len(text):,} characters of context]")
    shown, rest = text.splitlines()[:lines], text.splitlines()[lines:]
    for line in [*shown, f"({len(rest)} more lines)"] if rest else shown:
        print("    " + textwrap.shorten(line, 94, placeholder=" ..."))


def main():
    configured = (model for key, model in MODELS.items() if os.getenv(key))
    model = os.getenv("SKILLCORE_MODEL") or next(configured, None)
    print("Model:", model or f"a scripted stand-in. Set {' or '.join(MODELS)} for a real one.")

    kit = Toolkit(HERE / "skills", workdir=".")
    agent = Agent(model or FunctionModel(stand_in), capabilities=[SkillsCapability(kit)])
    question = f"Which region had the highest revenue in {CSV}?"

    show("The catalog", kit.catalog)
    show("The tools", json.dumps([tool._asdict() for tool in kit.tools]), lines=1)
    show("The question", question)
    result = agent.run_sync(question)
    parts = [part for message in result.all_messages() for part in message.parts]
    calls = {part.tool_call_id: part for part in parts if isinstance(part, ToolCallPart)}
    for part in parts:
        if isinstance(part, ToolReturnPart):
            arguments = json.dumps(list(calls[part.tool_call_id].args_as_dict().values()))[1:-1]
            show(f"{part.tool_name}({arguments})", part.model_response_str(), lines=7)
    print(f"\nAnswer: {result.output}")


if __name__ == "__main__":
    main()
