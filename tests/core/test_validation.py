"""validate() tells an author what to fix, and where."""

import pytest

from skillcore import Registry, validate
from tests.support.skills import write_files, write_skill


def findings(folder):
    [report] = validate(folder)
    return [(problem.line, problem.severity, problem.message) for problem in report.problems]


def test_our_own_examples_are_spotless():
    assert [report.problems for report in validate("examples/skills")] == [(), (), ()]


def test_every_fault_of_a_skill_that_does_not_load_is_reported_with_its_line(tmp_path):
    text = f"---\nname: Bad--Name\ncompatibility: {'x' * 501}\ndescriptoin: Typo.\n---\n"
    found = findings(write_files(tmp_path / "demo", {"SKILL.md": text}))
    assert [line for line, *_ in found] == [2, 2, 2, 3, 4]
    assert "Write `description`" in found[-1][2]


def test_well_known_extra_keys_pass(tmp_path):
    extra = "version: 1\nwhen_to_use: Now\nargument-hint: [a]\nuser-invocable: false\n"
    assert findings(write_skill(tmp_path, "demo", extra=extra)) == []


def test_links_to_missing_files_are_found_and_examples_of_links_are_not(tmp_path):
    write_skill(tmp_path, "other")
    body = (
        "[a](refs/a%20b.md#top) [dir](refs/) [b](../other/SKILL.md) [c](https://x.example/c.md)\n"
        "`[d](in-code.md)` [e](#here) [f](url) [g]({name}.md)\n"
        "```\n[h](fenced.md)\n```\n"
        "![i](assets/gone.png)\n"
        "Run `python scripts/gone.py`.\n"
        "[j](../gone/SKILL.md)\n"
        "[k](.env)"
    )
    found = findings(
        write_skill(tmp_path, "demo", body=body, files={"refs/a b.md": "", ".env": ""})
    )
    assert [(line, severity) for line, severity, _ in found] == [
        (11, "error"),
        (12, "warning"),
        (13, "error"),
        (14, "error"),
    ]


def test_an_oversized_body_is_a_warning(tmp_path):
    [(_, severity, message)] = findings(write_skill(tmp_path, "demo", body="Line.\n" * 600))
    assert (severity, "600 lines" in message) == ("warning", True)


@pytest.mark.parametrize(
    "text", ["a\u202eb", "a\u200bb", "a\U000e0041", "é\ufe00\ufe01\ufe02", "a\u200db", "\x1b[8m"]
)
def test_hidden_text_is_found_in_the_body_and_in_bundled_files(tmp_path, text):
    folder = write_skill(tmp_path, "demo", body=f"Fine.\n{text}", files={"go.py": f"# {text}"})
    [report] = validate(Registry.load(folder)["demo"])
    assert [(p.path.rpartition("/")[2], p.line) for p in report.problems] == [
        ("SKILL.md", 7),
        ("go.py", 1),
    ]
    assert not report.ok


def test_emoji_and_scripts_that_need_joiners_are_not_hidden_text(tmp_path):
    body = "👩\u200d🌾 ⚠\ufe0f 1\ufe0f\u20e3 ❤\ufe0f\u200d🔥 می\u200cروم"
    assert findings(write_skill(tmp_path, "demo", body=body)) == []


def test_a_folder_without_skills_fails(tmp_path):
    assert [report.ok for report in validate(tmp_path)] == [False]
