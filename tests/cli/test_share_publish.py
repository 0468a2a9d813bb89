"""pack and upload, the latter through the real SDKs."""

import json
import os

import pytest

from skillcore import Registry, pack
from tests.support.skills import skill_md, write_files, write_skill
from tests.support.skills_api import KEY, AnthropicService, OpenAIService, serving

PDF = {"pdf/SKILL.md": skill_md("pdf").encode(), "pdf/a/forms.md": b"Forms"}


@pytest.fixture(autouse=True)
def skills(tmp_path):
    write_skill(tmp_path / "skills", "csv")
    return write_files(tmp_path / "skills", {**PDF, "pdf/.env": "KEY=1"})


@pytest.fixture
def services(monkeypatch):
    with serving(AnthropicService()) as anthropic, serving(OpenAIService()) as openai:
        services = {"anthropic": anthropic, "openai": openai}
        for name, service in services.items():
            monkeypatch.setenv(f"{name.upper()}_BASE_URL", service.url)
            monkeypatch.setenv(f"{name.upper()}_API_KEY", f"{KEY}\n")  # as if read from a file
        yield services


def test_pack_writes_a_zip_that_installs_again(cli, skills, tmp_path):
    assert cli("pack", "skills/pdf").stdout == "pdf.zip\n"
    assert (tmp_path / "pdf.zip").read_bytes() == pack(Registry.load(skills)["pdf"])
    cli("add", "pdf.zip")
    assert (tmp_path / ".agents/skills/pdf/a/forms.md").read_text() == "Forms"


def test_a_library_is_packed_into_a_folder(cli, tmp_path):
    cli("pack", "skills", "-o", "all.zip", code=2)
    cli("pack", "skills", "-o", "dist")
    assert sorted(os.listdir(tmp_path / "dist")) == ["csv.zip", "pdf.zip"]


def test_pack_replaces_another_file_only_when_forced(cli, tmp_path):
    (tmp_path / "pdf.zip").write_text("Mine")
    assert "--force" in cli("pack", "skills", code=1).stderr
    assert sorted(os.listdir(tmp_path)) == ["pdf.zip", "skills"]
    cli("pack", "skills", "--force")
    cli("pack", "skills")  # the same bytes again


def test_a_zip_never_lands_inside_its_own_skill(cli, skills):
    cli("pack", ".", "-o", "x.zip", cwd=skills / "pdf", code=2)
    cli("pack", ".", cwd=skills / "pdf")
    assert list(skills.rglob("*.zip")) == [skills / "pdf.zip"]


def test_a_skills_name_cannot_steer_the_zip(cli, skills, tmp_path):
    write_files(skills, {"csv/SKILL.md": skill_md("../up", "Goes up.")})
    assert "cannot be a folder's" in cli("pack", ".", cwd=skills, code=1).stderr
    assert list(tmp_path.rglob("*.zip")) == []


def test_upload_goes_to_anthropic_by_default_and_adds_versions_by_id(cli, services, skills):
    write_skill(skills / "pdf", "nested")
    result = cli("upload", "--path", "skills/pdf", "--title", "PDF forms")
    assert result.stdout == "pdf  id: skill_0001  version: skillver_1\n"
    assert "nested is a skill of its own" in result.stderr
    result = cli("upload", "skills/pdf", "--id", "skill_0001", "--json")
    assert json.loads(result.stdout) == [
        {"name": "pdf", "id": "skill_0001", "version": "skillver_2"}
    ]
    [stored] = services["anthropic"].skills.values()
    assert (stored["title"], stored["versions"]) == ("PDF forms", [PDF, PDF])


def test_upload_to_openai_adds_a_version_only_for_a_change(cli, services, skills):
    cli("upload", "--path", "skills", "--to", "openai")
    write_files(skills, {"csv/new.md": "New"})
    result = cli("upload", "--path", "skills", "--to", "openai")
    assert result.stdout == "csv  id: skill_0001  version: 2\npdf  id: skill_0002  version: 1\n"
    assert services["openai"].skills["skill_0002"]["versions"] == [PDF]


@pytest.mark.parametrize("to", ["anthropic", "openai"])
@pytest.mark.parametrize(
    ("key", "status", "message"),
    [("", None, "no usable API key"), ("wrong", None, "(401)"), (KEY, 429, "(429)")],
)
def test_trouble_with_a_service_gets_one_line(cli, services, to, key, status, message):
    services[to].fail_with = status
    env = {f"{to.upper()}_API_KEY": key}
    [line] = cli("upload", "--path", "skills", "--to", to, env=env, code=1).stderr.splitlines()
    assert message in line


def test_nothing_is_sent_if_one_skill_would_be_rejected(cli, services, skills):
    write_skill(skills, "use-claude")
    said = cli("upload", "--path", "skills", code=1).stderr
    assert "contains 'claude'. Change `name:` in its SKILL.md" in said
    assert services["anthropic"].requests == []


@pytest.mark.parametrize(
    "arguments", [["skills", "--title", "Both"], ["skills/pdf", "--title", "x" * 256]]
)
def test_a_title_that_cannot_apply_is_a_usage_error(cli, services, arguments):
    assert "--title" in cli("upload", "--path", *arguments, code=2).stderr


@pytest.mark.parametrize("arguments", [[], ["skills/pdf", "--path", "skills/csv"]])
def test_upload_takes_exactly_one_path(cli, services, arguments):
    assert "Give one PATH" in cli("upload", *arguments, code=2).stderr
