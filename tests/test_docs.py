"""The examples in the README and the docs work as written.

A page's Python blocks run in order as one program, beside a copy of the example skills. The
services that the examples name are stood in for by servers on loopback.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.git_server import GitServer
from tests.support.openai_stub import OpenAIStub, call
from tests.support.s3_server import S3Server

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
SKILLS = {
    path.relative_to(ROOT / "examples").as_posix(): path.read_bytes()
    for path in (ROOT / "examples/skills").rglob("*")
    if path.is_file()
}


def program(page):
    return "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```$", page.read_text("utf-8")))


def run(*arguments, cwd, env=None):
    command = [sys.executable, *arguments]
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    git = GitServer(tmp_path_factory.mktemp("git"))
    git.commit(SKILLS)
    git.git("tag", "v1")
    config = git.repository.parent / "config"
    with S3Server() as s3, OpenAIStub() as openai, git:
        s3.put("acme", SKILLS)
        config.write_text(f'[url "{git.url}"]\ninsteadOf = https://github.com/acme/skills\n')
        yield {**s3.env, **openai.env, "GIT_CONFIG_GLOBAL": str(config)}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if program(page)], ids=lambda page: page.name
)
def test_a_pages_examples_run(page, services, tmp_path):
    shutil.copytree(ROOT / "examples/skills", tmp_path / "skills")
    shutil.copy(ROOT / "examples/sales.csv", tmp_path)
    (tmp_path / "page.py").write_text(program(page), "utf-8")
    run("page.py", cwd=tmp_path, env={**services, "HOME": str(tmp_path)})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text("utf-8"))
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_quick_start_answers_without_a_model_and_says_so():
    printed = run("examples/quickstart.py", cwd=ROOT)
    assert "scripted stand-in" in printed
    assert printed.endswith("Answer: West had the highest revenue: 5273.65.\n")


def test_the_quick_start_uses_a_model_when_there_is_one():
    skill = {"skill_name": "csv-analyser"}
    summarise = call(
        "run_skill_script", **skill, script_name="analyse", args=["examples/sales.csv"]
    )
    with OpenAIStub([call("load_skill", **skill), summarise, "Twelve sales."]) as stub:
        printed = run("examples/quickstart.py", cwd=ROOT, env=stub.env)
    assert "12 rows" in stub.requests[-1].results[-1]
    assert "stand-in" not in printed
    assert printed.endswith("Answer: Twelve sales.\n")
