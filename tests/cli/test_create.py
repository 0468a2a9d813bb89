import json
import os
import subprocess
import sys

import pytest
from PIL import Image

from skillcore import Registry, Toolkit, script_requirements, validate
from skillcore_cli._write.templates import script_for
from tests.cli.samples import pdf_with, site
from tests.support.skills import write_files

CREATE = ["create", "--name", "notes", "--description", "Take notes."]


def test_without_a_key_the_template_writes_a_valid_skill_and_says_so(cli, tmp_path):
    description = 'Yes: "quotes", #hashes,\n---\nand é.'
    options = ["--author", "007", "--license", "MIT", "--compatibility", "Needs git"]
    result = cli("create", "--name", "no", "--description", description, *options)
    skill = Registry.load(tmp_path)["no"]
    assert (skill.description, skill.authors) == (description, ("007",))
    assert (skill.license, skill.compatibility) == ("MIT", "Needs git")
    assert validate(skill)[0].problems == ()
    assert "Using the template" in result.stderr
    assert result.stdout == os.path.join("no", "SKILL.md\n")


@pytest.mark.parametrize(
    "wrong", [["--name", "../out"], ["--name", "My Skill"], ["--description", "x" * 1025]]
)
def test_an_invalid_skill_is_never_written(cli, tmp_path, wrong):
    cli(*CREATE, "--output-dir", "a/b", *wrong, code=2)
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("description", ["", " "])
def test_an_empty_description_is_blamed_on_its_option(cli, description):
    assert "--description is empty" in cli(*CREATE, "--description", description, code=2).stderr


def test_a_skill_is_replaced_only_with_force(cli, tmp_path):
    write_files(tmp_path, {"notes/SKILL.md": "mine"})
    assert "--force" in cli(*CREATE, code=1).stderr
    assert (tmp_path / "notes/SKILL.md").read_text() == "mine"
    cli(*CREATE, "--force")
    assert Registry.load(tmp_path)["notes"].description == "Take notes."
    assert os.listdir(tmp_path) == ["notes"]


def test_force_never_replaces_a_folder_that_is_not_a_skill(cli, tmp_path):
    write_files(tmp_path, {"notes/diary.txt": "mine"})
    assert "is not a skill" in cli(*CREATE, "--force", code=1).stderr
    assert os.listdir(tmp_path / "notes") == ["diary.txt"]


def test_a_model_writes_the_body_and_mends_what_is_invalid(cli, claude, tmp_path):
    answer = "```markdown\n---\nname: other\nallowed-tools: Bash\n---\n# Notes\n\nBe brief.\n```"
    stub = claude("See [the guide](guide.md).", answer)
    cli(*CREATE, "--script")
    skill = Registry.load(tmp_path)["notes"]
    assert skill.instructions.strip().startswith("# Notes\n\nBe brief.\n\n## Script")
    assert (skill.allowed_tools, skill.files) == ((), ("scripts/script.py",))
    assert "bundles no file 'guide.md'" in json.dumps(stub.requests[1]["messages"][2:])


def test_a_model_that_never_gets_it_right_writes_nothing(cli, claude, tmp_path):
    claude("See [the guide](guide.md).")
    assert "guide.md" in cli(*CREATE, code=1).stderr.splitlines()[-1]
    assert os.listdir(tmp_path) == []


def test_template_asks_no_model(cli, claude):
    stub = claude("Unused.")
    assert "Using the template" in cli(*CREATE, "--template").stderr
    assert stub.requests == []


@pytest.mark.parametrize(
    ("description", "subject"),
    [
        ("Extract text from PDF files into a CSV", "a PDF"),
        ("Fetch JSON from the weather API", "HTTP"),
        ("Tidy the rest of the YAML files", "YAML"),
        ("Count words in text files", "a text"),
        ("Organise files for rapid access", "a folder"),
        ("分析CSV文件", "CSV"),
    ],
)
def test_the_description_chooses_the_script(description, subject):
    assert subject in script_for(description).split('"""')[1].splitlines()[0]


@pytest.fixture
def script(cli, tmp_path):
    """Create a skill with a script, and give a function that runs the script."""

    def create(description, *dependencies):
        cli("create", "--name", "made", "--description", description, "--script")
        skill = Registry.load(tmp_path / "made")["made"]
        assert validate(skill)[0].problems == ()
        assert "python scripts/script.py" in skill.instructions
        assert script_requirements(skill, "scripts/script.py").dependencies == dependencies

        def run(*args, fails=False):
            command = [sys.executable, "made/scripts/script.py", *args]
            result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
            assert "Traceback" not in result.stderr
            assert result.returncode == fails, result.stderr
            return json.loads(result.stdout) if result.stdout else result.stderr

        return run

    return create


def test_the_csv_script(script, tmp_path):
    run = script("Analyse CSV data")
    files = {
        "a.csv": '\ufeffcity,sold\r\n"Rome, IT",0.1\r\n\r\nOslo, 0.2\r\nOslo,\r\nTotal,0.3\r\n',
        "b.csv": "city;sold\nRome;1,5\nOslo;2\n",
        "c.csv": "city;sold\nRome;1.500\n",
        "e.csv": "Sales,,\ncity,sold,day\n",
        "d.csv": "Sales\ncity,sold\n",
    }
    write_files(tmp_path, files)
    city, sold = run("a.csv")["columns"]
    assert (city["name"], city["commonest"]) == ("city", {"Oslo": 2, "Rome, IT": 1})
    assert (sold["sum"], sold["blank"]) == (0.3, 1)
    assert run("b.csv", "--decimal", ",")["columns"][1]["sum"] == 3.5
    assert "--decimal" in run("c.csv", fails=True)
    assert "line 2" in run("d.csv", fails=True)
    assert "title" in run("e.csv", fails=True)


def test_the_pdf_script(script, tmp_path):
    run = script("Read PDF reports", "pypdf>=6")
    write_files(tmp_path, {"a.pdf": pdf_with("Profit rose"), "b.pdf": "Not a PDF"})
    assert run("a.pdf") == {"title": None, "pages": 1, "text": {"1": "Profit rose"}}
    assert "from 1 to 1" in run("a.pdf", "--pages", "2", fails=True)
    assert "error" in run("b.pdf", fails=True)


def test_the_http_script(script):
    run = script("Call the orders API")
    with site({"/items": '[{"id": 1}]'}) as server:
        assert run(f"{server.url}/items") == {"status": 200, "body": [{"id": 1}]}
        assert run(f"{server.url}/items", "--json", '{"id": 2}')["body"] == {"id": 2}
        assert run(f"{server.url}/none", fails=True)["status"] == 404


def test_the_image_script(script, tmp_path):
    run = script("Resize photos", "pillow>=10")
    Image.new("RGBA", (400, 200)).save(tmp_path / "a.png")
    assert run("a.png")["width"] == 400
    small = run("a.png", "--fit", "100", "100", "--output", "b.jpg")
    assert (small["format"], small["width"], small["height"]) == ("JPEG", 100, 50)
    assert "exists" in run("b.jpg", "--output", "a.png", fails=True)


def test_the_json_and_yaml_script(script, tmp_path):
    run = script("Check YAML settings", "pyyaml>=6")
    write_files(tmp_path, {"a.yaml": "hosts:\n- name: é\n", "b.json": '{\n"a": }'})
    assert run("a.yaml") == {"hosts": [{"name": "é"}]}
    assert run("a.yaml", "--get", "hosts.0.name") == "é"
    assert "line 2" in run("b.json", fails=True)


def test_the_text_script_also_through_the_toolkit(script, tmp_path):
    run = script("Count words")
    write_files(tmp_path, {"a.txt": "It's fine.\nFine, FINE!\n"})
    assert run("a.txt", "--top", "1", "--find", "it's") == {
        "lines": 2,
        "words": 4,
        "characters": 23,
        "commonest": {"fine": 3},
        "found": {"1": "It's fine."},
    }
    session = Toolkit(tmp_path / "made", workdir=tmp_path).session(gate=False)
    call = {"skill_name": "made", "script_name": "scripts/script.py", "args": ["a.txt"]}
    assert '"words": 4' in session.call("run_skill_script", call).text


def test_the_files_script(script, tmp_path):
    run = script("Find duplicate files")
    write_files(tmp_path, {"d/a.txt": "same", "d/b.md": "same", "d/c.txt": "diff", "d/.x": "same"})
    report = run("d")
    assert (report["files"], report["bytes"], report["types"]) == (3, 12, {".txt": 2, ".md": 1})
    assert report["duplicates"] == [[os.path.join("d", "a.txt"), os.path.join("d", "b.md")]]
