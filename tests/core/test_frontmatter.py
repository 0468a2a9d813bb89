"""Frontmatter is read as its author meant it, with libyaml and without it."""

import pytest
import yaml

from skillcore import Registry
from skillcore._skill import nodes
from tests.support.skills import skill_md, write_files


@pytest.fixture(params=[nodes.FAST_LOADER, yaml.BaseLoader], ids=["libyaml", "python"])
def load(request, tmp_path, monkeypatch):
    monkeypatch.setattr(nodes, "FAST_LOADER", request.param)
    return lambda content: Registry.load(write_files(tmp_path, {"demo/SKILL.md": content}))


def with_header(lines):
    return f"---\nname: demo\n{lines}\nlicense: MIT\n---\nBody.\n"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Use when: asked", "Use when: asked"),
        ("Triggers include:", "Triggers include:"),
        ("Use when: a #3 bolt fails", "Use when: a #3 bolt fails"),
        ("Fixes bug #12", "Fixes bug #12"),
        ("#1 tool for tea", "#1 tool for tea"),
        ("Fixes bug #12\n  and others", "Fixes bug #12 and others"),
        ("Wraps and\n  fixes #12 too", "Wraps and fixes #12 too"),
        ("Wraps with\nno indent at all", "Wraps with no indent at all"),
        ("See\nhttps://example.com/a", "See https://example.com/a"),
        ("\n  Use when: asked\n  or told", "Use when: asked or told"),
        ("\n  Use when: asked", "Use when: asked"),
        ("\n  - one\n  - two", "- one - two"),
        ("@mentions a person", "@mentions a person"),
        ("*Bold* start", "*Bold* start"),
        ("**Bold** start", "**Bold** start"),
        ("!important things", "!important things"),
        ("&more of it", "&more of it"),
        ("% of totals", "% of totals"),
        ("> 5 items at once", "> 5 items at once"),
        ("- a dash first", "- a dash first"),
        ("{{ name }} helper", "{{ name }} helper"),
        ("{{placeholder}}", "{{placeholder}}"),
        ("[beta]", "[beta]"),
        ("'It's here'", "It's here"),
        ('"Say "hi" twice"', 'Say "hi" twice'),
        ('"Say "hi""', 'Say "hi"'),
        ('"a" or "b"', '"a" or "b"'),
        ('"Never closed', "Never closed"),
        (r'"Reads C:\Users\me"', r"Reads C:\Users\me"),
        ("|\nNot indented\nat all", "Not indented\nat all"),
        (">\n    Uneven\n  indent", "Uneven indent"),
        (">-\n\tTabbed\n\tlines", "Tabbed lines"),
        ("Fixes\n  #12 now", "Fixes #12 now"),
        ("[Beta] #1 tool", "[Beta] #1 tool"),
        ("Use when: x\nlast updated: today\n$schema: y\n...", "Use when: x"),
        ("Use when: x\ntags:\n\n# Tags\n- a", "Use when: x"),
        ("\n  Use when: asked\n# a comment", "Use when: asked"),
        ('"Say "hi" twice"  # a comment', 'Say "hi" twice'),
        ("'The users' files'", "The users' files"),
        (">- Begun here\n  and more", "Begun here and more"),
        (r'"Opens C:\temp\new"', r"Opens C:\temp\new"),
        ("Bell\x07 inside", "Bell  inside"),
    ],
)
def test_a_description_that_yaml_would_refuse_or_misread_is_recovered(load, written, meant):
    registry = load(with_header(f"description: {written}"))
    assert registry["demo"].description == meant
    assert registry["demo"].license == "MIT"
    assert {(problem.severity, problem.line in (3, 4)) for problem in registry.problems} == {
        ("warning", True)
    }


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('"Quoted" # a real comment', "Quoted"),
        ("C# and F#", "C# and F#"),
        ("true", "true"),
        ("2024", "2024"),
        ("\tAfter a tab\t", "After a tab"),
        (r'"Sprouts \ud83c\udf31"', "Sprouts \U0001f331"),
        ("|\n  Above\n  ---\n  below", "Above\n---\nbelow"),
        ("Is it [a] or [b]?", "Is it [a] or [b]?"),
    ],
)
def test_a_sound_description_gets_no_warning(load, written, meant):
    registry = load(with_header(f"description: {written}"))
    assert (registry["demo"].description, registry.problems) == (meant, ())


@pytest.mark.parametrize(
    "header",
    [
        "name:demo\ndescription:Plain.",
        "name\N{FULLWIDTH COLON}demo\ndescription\N{FULLWIDTH COLON}Plain.",
        "name: demo\ndescription:\N{NO-BREAK SPACE}Plain.",
        "Name: demo\nDescription: Plain.",
        "  name: demo\n  description: Plain.",
        "name : demo\ndescription : Plain.",
        '{"name": "demo", "description": "Plain."}',
        "name: demo # the folder's\ndescription: Plain.",
        "name: demo\n description: Plain.",
        "name: demo\ndescription: Plain.\n...",
        "text: &t Plain.\nname: demo\ndescription: *t",
        "base: &b\n  description: Plain.\nname: demo\n<<: *b",
    ],
)
def test_keys_are_found_however_they_were_typed(load, header):
    assert load(f"---\n{header}\n---\nBody.")["demo"].description == "Plain."


def test_scalars_keep_their_text_and_only_true_and_false_are_booleans(load):
    lines = "description: D.\nx: [1.10, no, 2025-03-01, 010, null, 1e3, true, False, 'true']"
    values = load(with_header(lines))["demo"].frontmatter["x"]
    assert values == ["1.10", "no", "2025-03-01", "010", "null", "1e3", True, False, "true"]


def test_a_fault_deep_in_a_key_costs_only_that_value(load):
    lines = (
        "description: D.\nmetadata:\n  note: Use when: asked\n  version: 1.10\n"
        "allowed-tools:\n- Read\n- *\ntags: [a, b]"
    )
    registry = load(with_header(lines))
    skill = registry["demo"]
    assert skill.metadata == {"note": "Use when: asked", "version": "1.10"}
    assert (skill.allowed_tools, skill.tags) == (("Read", "*"), ("a", "b"))
    assert [problem.line for problem in registry.problems] == [5, 9]


@pytest.mark.parametrize("hint", ["[a]", "[a] [b]", "[a, b]", "<file> #n", "[x|y]", "[a?]", "{a}"])
def test_an_argument_hint_keeps_its_raw_text(load, hint):
    assert (
        load(with_header(f"description: D.\nargument-hint: {hint}"))["demo"].argument_hint == hint
    )


@pytest.mark.parametrize(
    "tools",
    [
        "Read Bash(git add *, -p)",
        "Read, Bash(git add *, -p)",
        "Read,Bash(git add *, -p),",
        '[Read, "Bash(git add *, -p)"]',
        "[Read, Bash(git add *, -p)]",
        "\n  - Read\n  - Bash(git add *, -p)",
        ">\n  Read\n  Bash(git add *, -p)",
    ],
)
def test_allowed_tools_is_split_in_all_its_forms(load, tools):
    skill = load(with_header(f"description: D.\nallowed-tools: {tools}"))["demo"]
    assert skill.allowed_tools == ("Read", "Bash(git add *, -p)")


@pytest.mark.parametrize(
    ("line", "field", "meant"),
    [
        ("compatibility: Python 3 # optional", "compatibility", "Python 3"),
        ("compatibility: >2\n    Python 3", "compatibility", "Python 3"),
        ("allowed-tools: ['Azure MCP/docs']", "allowed_tools", ("Azure MCP/docs",)),
        ("allowed-tools: [Bash(git add *)]", "allowed_tools", ("Bash(git add *)",)),
        ("allowed-tools: Read Bash(rm\n  -rf tmp)", "allowed_tools", ("Read", "Bash(rm -rf tmp)")),
        ("metadata: {'a:1': ''}", "metadata", {"a:1": ""}),
    ],
)
def test_sound_yaml_that_resembles_a_slip_gets_no_warning(load, line, field, meant):
    registry = load(with_header(f"description: D.\n{line}"))
    assert (getattr(registry["demo"], field), registry.problems) == (meant, ())


def test_the_whole_model_is_read(load):
    lines = (
        "description: D.\ncompatibility: Needs git\nplatforms: [claude, cursor]\n"
        "repository: https://example.com/r\ndocs: https://example.com/d\nwhen_to_use: At dawn\n"
        "disable-model-invocation: true\nuser-invocable: false\ncolour: red\n"
        "metadata:\n  version: 2.0\n  author: Acme, Inc.\n  tags: soil, seeds"
    )
    skill = load(with_header(lines))["demo"]
    assert (skill.version, skill.authors, skill.tags) == ("2.0", ("Acme, Inc.",), ("soil", "seeds"))
    assert (skill.compatibility, skill.platforms) == ("Needs git", ("claude", "cursor"))
    assert (skill.repository, skill.docs) == ("https://example.com/r", "https://example.com/d")
    assert (skill.when_to_use, skill.frontmatter["colour"]) == ("At dawn", "red")
    assert (skill.disable_model_invocation, skill.user_invocable) == (True, False)


@pytest.mark.parametrize(
    ("value", "hidden"), [('"true"', True), ("yes", True), ('"false"', False), ("no", False)]
)
def test_a_skill_is_hidden_however_that_was_spelt(load, value, hidden):
    skill = load(with_header(f"description: D.\ndisable-model-invocation: {value}"))["demo"]
    assert skill.disable_model_invocation is hidden


CLEAN = skill_md("demo", ">\n  Café menus,\n  priced.", "# Café\n\nTwo lines.", "tags: [a]\n")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN + "\n\n",
        CLEAN.rstrip(),
        CLEAN.replace("---\n", "--- \t\n").replace("demo\n", "demo  \n"),
        CLEAN.replace("menus,\n", "menus,  \n"),
        CLEAN.replace("tags", "\n\ntags"),
    ],
)
def test_a_file_as_an_editor_saved_it_reads_like_the_clean_one(load, saved):
    skill = load(saved)["demo"]
    assert (skill.description, skill.tags) == ("Café menus, priced.", ("a",))
    assert skill.instructions == "# Café\n\nTwo lines."


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_another_encoding_is_named_as_the_cause(load, encoding):
    [problem] = load(CLEAN.encode(encoding)).problems
    assert problem.severity == "error"
    assert "encoding" in problem.message


@pytest.mark.parametrize("padding", range(4))
def test_a_character_cut_by_the_end_of_the_head_is_no_fault(load, padding):
    body = "x" * padding + "\U0001f331" * 2000
    assert load(skill_md("demo", body=body))["demo"].instructions == body


def test_frontmatter_may_be_longer_than_the_head(load):
    registry = load(skill_md("demo", extra=f"notes: {'word ' * 3000}\nversion: 2\n"))
    assert (registry["demo"].version, registry.problems) == ("2", ())


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    "extra",
    [
        "x: " + "[" * 60_000 + "\n",
        "x: " + "[" * 100 + "]" * 100 + "\n",
        "x:\n" + "- " * 900 + "y\n",
        "x: &x [*x]\n",
        "x: a: b\ny: " + "{a: " * 5000 + "\n",
        BOMB,
        "s: &s " + "x" * 30_000 + "\nl: [" + "*s, " * 5000 + "]\n",
        "x: " + "y" * 70_000 + "\n",
        's: &s "' + "é" * 9000 + '"\n' + "".join(f"k{n}: *s\n" for n in range(3000)),
        "s: &s " + "é" * 9000 + "\nl: [" + "{*s : 1}, " * 3000 + "]\n",
    ],
    ids=[
        "brackets",
        "closed",
        "dashes",
        "cycle",
        "recovered",
        "bomb",
        "text-bomb",
        "size",
        "top",
        "keys",
    ],
)
def test_frontmatter_past_a_limit_is_refused(load, extra):
    registry = load(skill_md("demo", extra=extra))
    assert not registry
    assert "limit" in registry.problems[0].message


def test_a_rule_in_the_body_does_not_close_the_frontmatter(load):
    text = "---\nname: demo\ndescription: D.\n\n# Demo\n\nFirst step.\n\n---\n\nSecond step.\n"
    assert "not closed" in load(text).problems[0].message


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        ('x: {"\\ud831"}', {"\ufffd": ""}),
        ("x:\n\ufeff", ""),
        ("x: |#", ""),
        ("x: !'!", "!'!"),
        ("x: [a?]", "[a?]"),
        ('x: "\\UFFFFFFFF"', "\\UFFFFFFFF"),
        ("\xa0\nx: a\xa0", "a\xa0"),
    ],
)
def test_what_fuzzing_found_reads_the_same_with_either_parser(load, lines, value):
    assert load(with_header(f"description: D.\n{lines}"))["demo"].frontmatter["x"] == value


@pytest.mark.parametrize(
    ("lines", "field", "meant"),
    [
        ("  disable-model-invocation: true", "disable_model_invocation", True),
        ("Disable-Model-Invocation: true", "disable_model_invocation", True),
        ("allowed-tools:\n  - Read\n - Write", "allowed_tools", ("Read", "Write")),
        ("allowed-tools: Bash(grep #x *) Read", "allowed_tools", ("Bash(grep #x *)", "Read")),
        ("allowed-tools: Read\n  - Bash(ls -a)", "allowed_tools", ("Read", "Bash(ls -a)")),
        ("allowed-tools:\n  -Read\n  -Write", "allowed_tools", ("Read", "Write")),
        ("allowed-tools: [Read Write]", "allowed_tools", ("Read Write",)),
        ("compatibility: Needs patch #2 or later", "compatibility", "Needs patch #2 or later"),
        ("compatibility: >3", "compatibility", ">3"),
        ("metadata:\n  python: >3\n  a: 1", "metadata", {"python": ">3", "a": "1"}),
        ("metadata:\n  version:1.0", "version", "1.0"),
        ("metadata:\n  a:1\n  b:2", "metadata", {"a": "1", "b": "2"}),
        ("metadata: {a:1, b: 2}", "metadata", {"a": "1", "b": "2"}),
        ("metadata:\n    a: 1\n  b: 2", "metadata", {"a": "1", "b": "2"}),
        ("metadata:\n  a: 1\n  a: 2", "metadata", {"a": "2"}),
        ('tags: "a", "b"', "tags", ("a", "b")),
        ("author: @bob  # a handle", "authors", ("@bob",)),
        ("Use when: asked", "description", "D."),
        ("\n# Title\n\nUsage: run it", "description", "D."),
    ],
)
def test_a_fault_beside_the_description_is_read_past_and_never_in_silence(
    load, lines, field, meant
):
    registry = load(with_header(f"description: D.\n{lines}"))
    assert getattr(registry["demo"], field) == meant
    assert registry["demo"].description == "D."
    assert registry.problems
