"""Importing the adapters with their frameworks missing, and running their examples."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.adapters.harness import everything_sent, load, run
from tests.support.openai_stub import PLAIN_ANSWER, OpenAIStub

EXAMPLES = Path(__file__).parents[2] / "examples"


def python_without(package, code):
    program = f"import sys; sys.modules[{package!r}] = None; {code}"
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("missing", "code", "remedy"),
    [
        ("langchain_core", "import skillcore_langchain", "skillcore[langchain]"),
        ("langchain", "from skillcore_langchain import SkillsMiddleware", "skillcore[langchain]"),
        ("pydantic_ai", "import skillcore_pydantic_ai", "skillcore[pydantic-ai]"),
        ("agents", "from skillcore_openai import AgentSkills", "skillcore[openai-agents]"),
    ],
)
def test_an_adapter_without_its_framework_names_the_extra(missing, code, remedy):
    last_line = python_without(missing, code).stderr.splitlines()[-1]
    assert last_line.startswith("ImportError")
    assert remedy in last_line


def test_openais_schemas_need_no_openai_package(library):
    code = f"from skillcore_openai import *; print(ChatSkills({str(library)!r}).tools)"
    assert "load_skill" in python_without("openai", code).stdout


@pytest.mark.parametrize(
    ("example", "needs"),
    [("langchain", "langchain_openai"), ("openai", "openai"), ("pydantic_ai", "pydantic_ai")],
)
def test_an_example_answers_a_question_with_the_analyser(example, needs, tmp_path):
    pytest.importorskip(needs)
    analyse = run("csv-analyser", "scripts/analyse.py", "sales.csv")
    with OpenAIStub([load("csv-analyser"), analyse]) as stub:
        command = [sys.executable, EXAMPLES / f"{example}_agent.py"]
        printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | stub.env)
    assert printed.decode().strip().endswith(PLAIN_ANSWER)
    assert "12 rows" in everything_sent(stub.requests[-1])
