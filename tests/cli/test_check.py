import json
import shutil

import pytest

from skillcore_cli._check import shell_source
from skillcore_cli._check.alike import alike
from tests.support.skills import skill_md, write_files, write_skill


def test_validate_shows_each_rule_of_one_skill(cli, tmp_path):
    write_skill(tmp_path, "pdf")
    shown = cli("validate", "pdf").stdout
    assert "  ✓ description is 1 to 1,024 characters\n" in shown
    assert shown.endswith("1 of 1 skill valid: 0 errors, 0 warnings.\n")


def test_validate_fails_with_file_and_line(cli, tmp_path):
    write_skill(tmp_path, "good")
    write_files(tmp_path, {"bad/SKILL.md": skill_md("Bad_Name")})
    shown = cli("validate", "--path", "good", "--path", "bad", code=1).stdout
    assert "✓ good/SKILL.md\n✗ bad/SKILL.md\n  ✗ name is" in shown
    assert "error bad/SKILL.md:2\n" in shown
    assert "  ✓ description" in cli("validate", "good", "bad", "--verbose", code=1).stdout


def test_validate_json_has_every_rule_and_warnings_do_not_fail(cli, tmp_path):
    write_skill(tmp_path, "pdf", extra="colour: red\n")
    write_skill(tmp_path, "pdf/inner")
    [report] = json.loads(cli("validate", "pdf/SKILL.md", "--json").stdout)
    [problem] = [problem for check in report["checks"] for problem in check["problems"]]
    assert report["ok"]
    assert all(check["passed"] for check in report["checks"])
    assert (problem["severity"], problem["line"]) == ("warning", 4)


@pytest.fixture
def findings(cli, tmp_path):
    def check(files, code, body=None):
        folder = write_skill(tmp_path, "skills/tool", body=body, files=files)
        [skill] = json.loads(cli("check", "--dirs", "skills", "--json", code=code).stdout)["skills"]
        return [
            f"{p['path'].removeprefix(f'{folder}/')}:{p['line']} {p['severity']} {p['message']}"
            for p in skill["problems"]
        ]

    return check


@pytest.mark.parametrize(
    ("script", "source", "expected"),
    [
        ("a.py", "x = 1\ndef (:\n", ":2 error Syntax error"),
        ("a.py", "return 1\n", ":1 error Syntax error"),
        ("a.py", "import os\nimport absent_mod.sub\n", ":2 error The Python module absent_mod"),
        ("a.py", "try:\n import absent_mod\nexcept ImportError:\n exit(1)\n", ":2 error The Py"),
        ("a.py", "import os\nos.system('absent-tool -v')\n", ":2 warning The program absent-tool"),
        ("a.sh", "echo 1\nif true; then\nfi\n", ":3 error Syntax error"),
        ("a.sh", "echo 1\nls | absent-tool\n", ":2 warning The program absent-tool"),
        ("a", "#!/usr/bin/env absent-lang\n", ":1 error Its interpreter, absent-lang,"),
        pytest.param(
            "a.js",
            "import fs from 'fs';\nconst = 1;\n",
            ":2 error Syntax error",
            marks=pytest.mark.skipif(not shutil.which("node"), reason="needs node"),
        ),
    ],
)
def test_check_finds_what_would_stop_a_script(findings, script, source, expected):
    [found] = findings({f"scripts/{script}": source}, code=int("error" in expected))
    assert found.startswith(f"scripts/{script}{expected}")


def test_check_finds_missing_files_and_programs_in_the_instructions(findings):
    link, program = findings({}, code=1, body="See [a](a.md).\n```sh\nls\nabsent-tool go\n```")
    assert link.startswith("SKILL.md:6 error")
    assert program == "SKILL.md:9 warning The program absent-tool is not installed."


def test_check_accepts_what_works_and_runs_none_of_it(findings, tmp_path):
    mark = tmp_path / "ran"
    files = {
        "scripts/main.py": "import helper, yaml\ntry:\n import fast\nexcept ImportError:\n pass\n",
        "scripts/helper.py": f"open({str(mark)!r}, 'w')\n",
        "scripts/own.py": '# /// script\n# dependencies = ["absent"]\n# ///\nimport absent\n',
        "scripts/crlf.sh": f"greet() {{\r\n touch {mark}\r\n}}\r\ngreet\r\n",
    }
    assert findings(files, code=0) == []
    assert not mark.exists()


def test_check_reports_alike_and_skipped_skills_and_ends_with_a_summary(cli, tmp_path):
    write_skill(tmp_path, "one", "Extract text and tables from PDF files.")
    write_skill(tmp_path, "two", "Extracts the tables and text of a PDF file.")
    write_skill(tmp_path, "sql", "Tune slow queries.")
    write_files(tmp_path, {"broken/SKILL.md": "No frontmatter."})
    shown = cli("check", "--dirs", ".", code=1).stdout
    assert "two and one are too alike" in shown
    assert "error broken/SKILL.md" in shown
    assert "sql" not in shown
    assert shown.endswith("3 skills checked, 2 healthy: 1 error, 1 warning.\n")
    assert "✓ sql" in cli("check", "--dirs", ".", "--verbose", code=1).stdout


def test_a_family_with_one_boilerplate_is_not_alike():
    family = {f"app{n}": f"Automate app{n} tasks through the gateway service." for n in range(50)}
    assert list(alike(family)) == []
    assert list(alike({"a": "从文档中提取文本和表格", "b": "从文档中提取文本和表格内容"}))


@pytest.mark.parametrize(
    ("source", "programs"),
    [
        ("A=1 jq . | sort && x=$(curl a)", ["jq", "sort", "curl"]),
        ("echo 'a; b' \"c\nd\" # e; f\ngit \\\n status", ["git"]),
        ("cat <<'EOF'\nnot this\nEOF\nls", ["cat", "ls"]),
        ("case $1 in\n start|go) ls ;;\n stop) rm a ;;\nesac", ["ls", "rm"]),
        ("items=(\n one\n two\n)\nfor ((i=0; i<3; i++)); do ls; done", ["ls"]),
        ("$ npm test\ntool <start|stop> [a|b] {c|d}", ["npm", "tool"]),
    ],
)
def test_only_commands_are_taken_for_programs(source, programs):
    assert [program for _, program in shell_source.started_programs(source)] == programs


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_types_are_no_syntax_error_in_typescript(findings):
    assert findings({"scripts/a.ts": "const n: number = 1;\n"}, code=0) == []
