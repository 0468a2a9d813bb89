import asyncio
import subprocess
import sys

import openai
import pytest

from skillcore import PythonSkill, Registry, SkillError, Snapshot, Toolkit
from skillcore_openai import HostedSkills, _hosted
from tests.support.skills import skill_md, write_files, write_skill
from tests.support.skills_api import KEY, OpenAIService, serving


@pytest.fixture
def service():
    with serving(OpenAIService()) as service:
        yield service


@pytest.fixture
def client(service):
    with openai.OpenAI(base_url=service.url, api_key=KEY) as client:
        yield client


@pytest.fixture(params=["sync", "async"])
def upload(request, service, client):
    async def aupload(hosted, **options):
        async with openai.AsyncOpenAI(base_url=service.url, api_key=KEY) as client:
            return await hosted.aupload(client, **options)

    if request.param == "sync":
        return lambda skills, **options: HostedSkills(skills).upload(client, **options)
    return lambda skills, **options: asyncio.run(aupload(HostedSkills(skills), **options))


@pytest.fixture
def skills(tmp_path):
    write_skill(tmp_path, "csv")
    write_skill(tmp_path, "pdf", files={"forms.md": "Forms", ".env": "KEY=1"})
    return tmp_path


def mounted(service, client, tool):
    client.responses.create(model="any", input="Hello", tools=[tool])
    return service.mounted


def test_a_version_is_added_only_when_content_changed(skills, service, upload):
    assert upload(skills) == [("csv", "skill_0001", "1", True), ("pdf", "skill_0002", "1", True)]
    assert upload(skills) == [("csv", "skill_0001", "1", False), ("pdf", "skill_0002", "1", False)]
    write_files(skills, {"pdf/forms.md": "Farms", "csv/.env": "KEY=2"})
    assert upload(skills) == [("csv", "skill_0001", "1", False), ("pdf", "skill_0002", "2", True)]
    assert service.writes == ["/v1/skills", "/v1/skills", "/v1/skills/skill_0002/versions"]
    assert service.skills["skill_0002"]["default_version"] == "2"


def test_a_default_that_was_rolled_back_is_left_alone(skills, service, upload):
    upload(skills / "pdf")
    write_files(skills, {"pdf/new.md": "New"})
    upload(skills / "pdf")
    service.skills["skill_0001"]["default_version"] = "1"
    assert upload(skills / "pdf") == [("pdf", "skill_0001", "2", False)]
    assert service.skills["skill_0001"]["default_version"] == "1"


def test_a_skill_is_found_on_any_page_of_the_project(skills, service, upload):
    for number in range(230):
        service.create({}, name=f"other-{number}")
    assert upload(skills / "pdf") == [("pdf", "skill_0231", "1", True)]
    assert upload(skills / "pdf") == [("pdf", "skill_0231", "1", False)]


def test_two_hosted_skills_of_one_name_need_an_id(skills, service, upload):
    for _ in range(2):
        service.create({"pdf/SKILL.md": b"Old"}, name="pdf", default_version="1")
    with pytest.raises(SkillError, match="several skills named 'pdf'"):
        upload(skills)
    with pytest.raises(SkillError, match="`ids` names 'pfd'"):
        upload(skills, ids={"pfd": "skill_0002"})
    assert service.writes == []
    assert upload(skills, ids={"pdf": "skill_0002"})[1] == ("pdf", "skill_0002", "2", True)


def test_nothing_is_sent_when_one_skill_would_be_rejected(skills, service, upload):
    write_skill(skills, "writer", files={"templates/SKILL.md": "Sample"})
    with pytest.raises(SkillError, match=r"'writer'.*exactly one SKILL\.md"):
        upload(skills)
    assert service.requests == []


def test_the_sdks_own_errors_reach_the_caller(skills, service, upload):
    service.fail_with = 401
    with pytest.raises(openai.AuthenticationError):
        upload(skills)


def test_references_stay_pinned_to_what_was_uploaded(skills, service, client):
    hosted = HostedSkills(skills)
    tool = hosted.referenced(hosted.upload(client), memory_limit="4g")
    write_files(skills, {"pdf/forms.md": "Later"})
    hosted.upload(client)
    assert tool["environment"]["memory_limit"] == "4g"
    assert mounted(service, client, tool) == {
        "csv/SKILL.md": skill_md("csv").encode(),
        "pdf/SKILL.md": skill_md("pdf").encode(),
        "pdf/forms.md": b"Forms",
    }


def test_renamed_and_loosely_written_skills_are_accepted_inline(tmp_path, service, client):
    write_files(tmp_path, {"x/skill.md": skill_md("My Notes", "Use when: noting")})
    tool = HostedSkills(Registry.load(tmp_path).renamed({"My Notes": "notes"})).inline()
    assert list(mounted(service, client, tool)) == ["notes/SKILL.md"]


def test_inline_skills_are_limited_in_total(skills, monkeypatch):
    monkeypatch.setattr(_hosted, "_INLINE_BYTES", 400)
    HostedSkills(skills / "pdf").inline()
    with pytest.raises(SkillError, match=r"With 'pdf'.*use `upload`"):
        HostedSkills(skills).inline()


def test_no_tool_offers_a_skill_that_is_hidden_from_the_model(skills, service, client):
    write_skill(skills, "deploy", extra="disable-model-invocation: true\n")
    hosted = HostedSkills(Toolkit(skills))
    for tool in (hosted.inline(), hosted.local(), hosted.referenced(hosted.upload(client))):
        assert {path.split("/")[0] for path in mounted(service, client, tool)} == {"csv", "pdf"}


def test_a_local_shell_gets_fetched_skills_only_once_they_are_trusted(service, client):
    class Source:
        def open(self):
            return Snapshot.of_files("db://acme", {"pdf/SKILL.md": skill_md("pdf")})

    registry = Registry.load(Source())
    with pytest.raises(SkillError, match="outside any sandbox"):
        HostedSkills(registry).local()
    paths = mounted(service, client, HostedSkills(registry.trusted()).local())
    with open(f"{paths['pdf']}/SKILL.md") as file:
        assert file.read() == skill_md("pdf")


def test_a_shell_is_never_given_python_functions():
    skill = PythonSkill("clock", "Tells the time.")
    skill.script("now")(lambda: "noon")
    for build in (HostedSkills(skill).local, HostedSkills(skill).inline):
        with pytest.raises(SkillError, match="Python functions"):
            build()


def test_tools_are_built_without_the_openai_package(skills):
    code = (
        "import sys; sys.modules['openai'] = None; from skillcore_openai import HostedSkills;"
        "print(len(HostedSkills(sys.argv[1]).inline()['environment']['skills']))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, skills], text=True) == "2\n"
