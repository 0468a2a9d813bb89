"""Each form that people really write gives its stated outcome, with libyaml and without it."""

import pytest
import yaml

from skillcore import Registry, Toolkit, validate
from skillcore._skill import nodes
from tests.support.cases import CASES
from tests.support.skills import write_files

# The words by which a problem names each cause.
WORDS = {
    "encoding": "encoding",
    "frontmatter not at start": "not at the start",
    "no frontmatter": "no frontmatter",
    "frontmatter not closed": "not closed",
    "' #' starts a comment": "comment",
    "value starts with a YAML indicator": "YAML indicator",
    "description is not a string": "not a string",
    "name differs from directory": "differs from its folder",
    "name characters": "characters that are not allowed",
    "missing name": "name is missing",
    "missing description": "description is missing",
    "description over 1024 characters": "1024",
}

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)


@pytest.fixture
def root(case, tmp_path):
    write_files(tmp_path, {f"{case.folder}/{case.file}": case.data, **case.files})
    for link, target in case.links.items():
        (tmp_path / link).parent.mkdir(exist_ok=True)
        (tmp_path / link).symlink_to(target)
    return tmp_path / case.root


@each_case
@pytest.mark.parametrize("loader", [nodes.FAST_LOADER, yaml.BaseLoader])
def test_a_case_gives_its_outcome(case, root, loader, monkeypatch):
    monkeypatch.setattr(nodes, "FAST_LOADER", loader)
    registry = Registry.load(root)

    if case.outcome == "load":
        assert registry.problems == ()
    else:
        words = WORDS.get(case.cause, case.cause)
        assert [p for p in registry.problems if words in p.message and p.path.endswith(case.file)]
    if case.outcome == "skip" or (case.outcome == "either" and not registry):
        assert not registry
        assert [problem.severity for problem in registry.problems] == ["error"]
        return
    skill = registry[case.name]
    assert skill.description == case.description
    assert skill.instructions.startswith(case.body or "")
    for key, value in case.fields.items():
        assert value == (
            list(skill.allowed_tools) if key == "allowed-tools" else skill.frontmatter[key]
        )
    assert list(skill.files) == case.checks.get("resources", list(skill.files))
    assert list(registry) == case.checks.get("names", list(registry))


def with_check(kind):
    cases = [case for case in CASES if kind in case.checks]
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.id)


@with_check("render")
def test_only_the_known_placeholders_are_replaced(case, root):
    check = case.checks["render"]
    text = Toolkit(root).session().activate(case.name, check["arguments"]).text
    for expected in check["contains"]:
        assert expected.replace("@DIR@", str(root / case.folder)) in text


@with_check("run")
def test_a_script_runs_as_its_author_wrote_it(case, root):
    check = case.checks["run"]
    call = {"skill_name": case.name, "script_name": check["script"], "args": check["argv"]}
    result = Toolkit(root, require_load=False).session().call("run_skill_script", call)
    assert result.text.partition("stdout:\n")[2] + "\n" == check["stdout"]


@with_check("read")
def test_a_siblings_file_is_served(case, root):
    check = case.checks["read"]
    session = Toolkit(root).session()
    session.call("load_skill", {"skill_name": case.name})
    call = {"skill_name": case.name, "resource_name": check["path"]}
    assert session.call("read_skill_resource", call).text == check["text"]


# Where we part from the reference validator: it fails a BOM, JSON-style YAML and well-known keys,
# and passes a lower-case file name and a description that a comment cuts short.
OUR_VERDICTS = dict.fromkeys(["bom", "surrogate-escapes", "one-bracket-hint", "extra-keys"], True)
OUR_VERDICTS |= dict.fromkeys(["file-name-case", "hash-in-description"], False)


@each_case
def test_validation_agrees_with_the_specification(case, root):
    assert all(report.ok for report in validate(root)) == OUR_VERDICTS.get(case.id, case.strict)
