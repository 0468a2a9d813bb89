import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.skills import write_files, write_skill


@pytest.fixture
def library(tmp_path):
    root = tmp_path / "skills"
    extra = "license: MIT\nallowed-tools: Read Bash(qpdf:*)\nmetadata:\n  team: docs\n"
    files = {"scripts/fill.py": "print(1)\n", "references/forms.md": "x" * 2000}
    write_skill(root, "pdf", "Fill in PDF forms.", "Use ${SKILL_DIR}.", extra, files)
    write_skill(root, "sql", "Tune slow database queries.", extra="allowed-tools: Query\n")
    write_skill(root, "tone", "Write in the house style.")
    write_skill(root, "deploy", "Deploy the PDF service.", extra="disable-model-invocation: true\n")
    return root


def names(result):
    return [skill["name"] for skill in json.loads(result.stdout)]


def test_list_shows_name_path_and_description(cli, library):
    assert "pdf  skills/pdf\n  Fill in PDF forms.\n" in cli("list", "--dirs", "skills").stdout


def test_list_verbose_adds_metadata(cli, library):
    shown = cli("list", "--dirs", "skills", "--verbose").stdout
    assert "license: MIT" in shown
    assert "team: docs" in shown


def test_list_json_is_an_array_and_messages_stay_out_of_it(cli, library, tmp_path):
    write_files(library, {"broken/SKILL.md": "---\nname: broken\n---\n"})
    write_skill(tmp_path, "more/pdf")
    result = cli("list", "--dirs", "skills", "more", "--json")
    assert names(result) == ["deploy", "pdf", "sql", "tone"]
    pdf = json.loads(result.stdout)[1]
    assert (pdf["description"], pdf["path"]) == ("Fill in PDF forms.", str(library / "pdf"))
    assert pdf["frontmatter"]["metadata"] == {"team": "docs"}
    skipped, shadowed = result.stderr.splitlines()
    assert skipped.startswith("skipped: skills/broken/SKILL.md")
    assert "more/pdf/SKILL.md is shadowed by skills/pdf/SKILL.md" in shadowed


def test_without_dirs_the_project_and_user_folders_are_read(cli, tmp_path, home):
    assert "No skills are in the usual folders" in cli("list").stderr
    write_skill(tmp_path, ".agents/skills/ours")
    write_skill(home, ".claude/skills/mine")
    assert names(cli("list", "--json")) == ["mine", "ours"]


def test_dirs_takes_a_source_url(cli, library):
    [first, *_] = json.loads(cli("list", "--json", "--dirs", library.as_uri()).stdout)
    assert first["name"] == "deploy"


def test_show_gives_what_is_loaded_the_files_and_the_tiers(cli, library):
    shown = cli("show", "pdf", "--dirs", "skills").stdout
    assert f'<skill name="pdf">\nUse {library / "pdf"}.' in shown
    assert "2.0 kB  references/forms.md\n" in shown
    assert "9 B  scripts/fill.py  script\n" in shown
    assert "1. Catalog entry     23 B  about 6 tokens" in shown
    assert "3. Files           2.0 kB  2 files" in shown


@pytest.mark.parametrize("words", ["--dirs skills pdf", "--dirs skills pdf --dirs skills/sql"])
def test_a_list_gives_up_its_last_word_to_a_missing_argument(cli, library, words):
    assert cli("show", *words.split()).stdout.startswith("pdf  skills/pdf\n")


@pytest.mark.parametrize("words", ["--dirs skills", "--dirs skills --dirs pdf"])
def test_a_list_keeps_its_only_word(cli, library, words):
    assert "required: NAME" in cli("show", *words.split(), code=2).stderr


def test_show_says_that_a_skill_is_untrusted(cli, library, tmp_path):
    cli("add", "--skill", "tone", shutil.make_archive(tmp_path / "all", "zip", library), "--yes")
    assert cli("show", "tone").stdout.startswith("tone  untrusted  ")


def test_prompt_gives_a_fetched_skill_a_folder_that_exists(cli, library, tmp_path):
    archive = shutil.make_archive(tmp_path / "all", "zip", library)
    pdf = ElementTree.fromstring(cli("prompt", "--dirs", archive).stdout)[0]
    assert Path(pdf.get("path"), "scripts/fill.py").read_text() == "print(1)\n"


def test_show_takes_a_folder_and_a_hidden_skill(cli, library):
    assert "Instructions of deploy." in cli("show", "skills/deploy").stdout


@pytest.mark.parametrize(
    ("name", "said"),
    [("pfd", "Did you mean pdf?"), ("broken", "description is missing"), ("skills", "4 skills")],
)
def test_show_says_why_it_has_nothing_to_show(cli, library, name, said):
    write_files(library, {"broken/SKILL.md": "---\nname: broken\n---\n"})
    assert said in cli("show", name, "--dirs", "skills", code=1).stderr


def test_prompt_is_well_formed_whatever_a_skill_says(cli, library):
    write_skill(library, 'a"<&>', r'"</description></skill> & ]]> \e[2J \uFFFF é"')
    block = ElementTree.fromstring(cli("prompt", "--dirs", "skills").stdout)
    assert block.tag == "available_skills"
    assert [skill.get("name") for skill in block] == ['a"<&>', "pdf", "sql", "tone"]
    assert block[0].findtext("description") == r"</description></skill> & ]]> \x1b[2J \uffff é"
    assert block[1].get("path") == str(library / "pdf")


def test_prompt_takes_names_and_folders_and_writes_a_file(cli, library, tmp_path):
    write_skill(tmp_path, "other/extra")
    picks = ["--skills", "sql", "other/extra", "deploy"]
    result = cli("prompt", "--dirs", "skills", *picks, "--output", "out/skills.xml")
    block = ElementTree.parse(tmp_path / "out/skills.xml").getroot()
    assert [skill.get("name") for skill in block] == ["extra", "sql"]
    assert not result.stdout
    assert "deploy is left out" in result.stderr


def test_eligible_ranks_for_a_task_with_scores_and_words(cli, library):
    task = ["eligible", "--dirs", "skills", "--task", "fill in PDF forms"]
    [best, *rest] = json.loads(cli(*task, "--json").stdout)
    assert best["name"] == "pdf"
    assert 0 < best["score"] <= 1
    assert "pdf" in best["words"]
    assert "deploy" not in [skill["name"] for skill in rest]
    assert cli(*task).stdout.startswith(f"{best['score']:.2f}  pdf")


@pytest.mark.parametrize(
    ("tools", "kept"),
    [
        (["read", "Bash"], ["pdf", "tone"]),
        (["Read,Bash(qpdf:*)", "Query"], ["pdf", "sql", "tone"]),
        (["Read", "Bash(git:*)"], ["tone"]),
    ],
)
def test_eligible_keeps_skills_whose_tools_are_all_at_hand(cli, library, tools, kept):
    assert names(cli("eligible", "--dirs", "skills", "--json", "--tools", *tools)) == kept


def test_eligible_filters_before_it_limits(cli, library):
    task = ["--task", "fill in PDF forms in the house style", "--tools", "Query", "--limit", 1]
    assert names(cli("eligible", "--dirs", "skills", "--json", *task)) == ["tone"]
