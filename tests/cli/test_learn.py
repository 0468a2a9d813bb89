import json
import os

import pytest

from skillcore import Registry, validate
from skillcore_cli._errors import Failure
from skillcore_cli._write.private import masked, open_files
from skillcore_cli._write.request import named_paths, named_urls
from tests.cli.samples import docx_with, pdf_with, site
from tests.support.git_server import GitServer
from tests.support.skills import skill_md, write_files

SKILL = skill_md("release", "Cut a release.", "Run make ship.", "allowed-tools: Bash\n")


def test_learn_reads_what_is_named_and_lists_its_sources(cli, claude, tmp_path):
    files = {
        "docs/steps.md": "Run make ship.",
        "docs/unread.md": "Never opened.",
        "policy.pdf": pdf_with("Ship on Tuesdays"),
        "Our notes.docx": docx_with("Tell Q&amp;A first"),
    }
    write_files(tmp_path, files)
    stub = claude(
        ("read_file", {"path": "./docs/steps.md"}),
        ("write_file", {"path": "references/days.md", "content": "Tuesdays."}),
        f"Here it is:\n\n{SKILL}",
    )
    pages = {"/old?key=hunter22": "-> /new", "/new": "<p>Tag it</p><script>junk()</script>"}
    with site(pages) as server:
        url = f"{server.url}/old?key=hunter22"
        request = f"releasing, from ./docs, policy.pdf, 'Our notes.docx' and {url}."
        cli("learn", request, "--output-dir", "out")

    sent = json.dumps(stub.requests[-1])
    for text in ("Run make ship.", "Ship on Tuesdays", "Tell Q&A first", "Tag it"):
        assert text in sent
    assert "junk" not in sent
    assert "hunter22" not in sent
    skill = Registry.load(tmp_path / "out")["release"]
    sources = ["policy.pdf", "Our notes.docx", f"{server.url}/old", "docs/steps.md"]
    assert skill.instructions.strip().endswith("\n".join(f"- `{s}`" for s in sources))
    assert (skill.files, skill.allowed_tools) == (("references/days.md",), ())
    assert validate(skill)[0].ok


def test_the_model_reaches_nothing_else_and_writes_nowhere_else(cli, claude, tmp_path):
    private = ["other.md", "docs/.env", "docs/secrets.yaml", "docs/build/out.md"]
    write_files(tmp_path, dict.fromkeys(private, "CANARY"))
    write_files(tmp_path, {".gitignore": "build/\n", "docs/a.ini": "db_password = CANARY\n"})
    (tmp_path / "docs/link.md").symlink_to(tmp_path / "other.md")
    with site({"/": "CANARY"}) as server:
        reads = [*private, "docs/link.md", "docs/../other.md", f"{server.url}/", "docs/a.ini"]
        stub = claude(
            *[("read_file", {"path": path}) for path in reads],
            ("write_file", {"path": "references/../../escaped.md", "content": "x"}),
            skill_md("../escaped"),
            SKILL,
        )
        cli("learn", "releasing, from the docs folder", "--output-dir", "out")
    assert server.requests == []
    assert "CANARY" not in json.dumps(stub.requests)
    assert "db_password = [secret removed]" in json.dumps(stub.requests)
    assert [p.name for p in (tmp_path / "out").rglob("*")] == ["release", "SKILL.md"]
    assert not list(tmp_path.rglob("escaped*"))


def test_learn_reads_a_git_repository(cli, claude, tmp_path, tmp_path_factory):
    with GitServer(tmp_path_factory.mktemp("git"), "app.git") as server:
        server.commit({"docs/release.md": "Run make ship.", "prod.env": "A=1"})
        stub = claude(("read_file", {"path": f"{server.url}/docs/release.md"}), SKILL)
        cli("learn", f"releasing, from {server.url}", "--name", "ship")
    assert "Run make ship." in json.dumps(stub.requests[-1]["messages"][-1])
    assert "prod.env" not in json.dumps(stub.requests)
    assert f"{server.url}/docs/release.md" in Registry.load(tmp_path)["ship"].instructions


def test_a_skill_grounded_in_nothing_is_not_written(cli, claude, tmp_path):
    write_files(tmp_path, {"docs/a.md": "Text."})
    claude(SKILL)
    assert "No source has been read" in cli("learn", "from ./docs", code=1).stderr
    assert os.listdir(tmp_path) == ["docs"]


def test_the_models_choice_of_name_overwrites_nothing(cli, claude, tmp_path):
    write_files(tmp_path, {"a.md": "Text.", "release/SKILL.md": "mine"})
    claude(SKILL)
    assert "--force" in cli("learn", "from a.md", code=1).stderr.splitlines()[-1]
    assert (tmp_path / "release/SKILL.md").read_text() == "mine"


def test_a_redirect_to_another_server_is_not_followed(cli, claude):
    stub = claude(SKILL)
    with site({"/": "Elsewhere."}) as other, site({"/": f"-> {other.url}/"}) as named:
        assert "redirects to" in cli("learn", f"from {named.url}/", code=1).stderr
    assert other.requests == stub.requests == []


def test_a_request_that_names_nothing_is_refused(cli, claude):
    claude(SKILL)
    assert "names nothing" in cli("learn", "how to bake", code=2).stderr


@pytest.mark.parametrize(
    ("request_", "named"),
    [
        ("JSON / YAML... and/or a.md.", ["a.md"]),
        ("keep it private, and use (a.md)", ["a.md"]),
        ("what's in docs? It's short", ["docs"]),
        ("a.md's rules and the docs folder", ["a.md", "docs"]),
        ("this repo, but keep it private", ["."]),
        ("this repo and https://example.com/a.md", ["."]),
        ("this repo: https://example.com/app.git", []),
        ("the docs/ of this project", ["docs"]),
        ("docs/*.md", ["docs/b.md"]),
        ("everything in .", ["."]),
    ],
)
def test_only_what_is_meant_as_a_path_is_named(tmp_path, monkeypatch, request_, named):
    monkeypatch.chdir(write_files(tmp_path, {"a.md": "", "docs/b.md": "", "private/c.md": ""}))
    assert named_paths(request_) == [tmp_path / name for name in named]


def test_a_pattern_does_not_name_ignored_files(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {".gitignore": "b.md", "a.md": "", "b.md": ""}))
    assert named_paths("from *.md") == [tmp_path / "a.md"]


def test_a_mistyped_path_is_not_passed_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Failure, match=r"\./dcos"):
        named_paths("from ./dcos")


def test_a_url_ends_where_the_sentence_resumes():
    request = "(see https://example.com/a), or https://example.com/b_(c)."
    assert named_urls(request) == ["https://example.com/a", "https://example.com/b_(c)"]


def test_ignore_rules_apply_from_above_and_below(tmp_path, home):
    write_files(home, {".config/git/ignore": "*.mine\n"})
    rules = {
        ".git/info/exclude": "*.tmp",
        ".gitignore": "*.log\nbad\\\n!\n[z-a]\nout/",
        "a/.gitignore": "!keep.log",
    }
    names = ["x.log", "x.tmp", "x.mine", "keep.log", "out/x.md", ".github/ci.yml", "tokenizer.py"]
    write_files(tmp_path, rules | {f"a/{name}": "" for name in names})
    assert [path.name for path in open_files(tmp_path / "a")] == [
        "keep.log",
        "tokenizer.py",
        "ci.yml",
    ]
    assert [path.name for path in open_files(tmp_path / "a/out")] == ["x.md"]


@pytest.mark.parametrize(
    "line",
    [
        "password: CANARY",
        "export AWS_SECRET_ACCESS_KEY=CANARY/a+b",
        '{"apiKey": "CANARY one"}',
        "token = 'CANARY'",
        "DB_PASSWORD=my.CANARY",
        "postgres://app:p@CANARY@db/app",
        "Authorization: Bearer CANARY1234567890",
        "use ghp_CANARY12345678901234",
        "mysql --password CANARY",
        "<password>CANARY</password>",
        "-----BEGIN RSA PRIVATE KEY-----\nCANARY\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_secret_is_masked(line):
    assert "CANARY" not in masked(line)
    assert masked(f"Before\n{line}\nAfter").endswith("\nAfter")


@pytest.mark.parametrize(
    "line",
    [
        "token: ${{ secrets.TOKEN }}",
        "password = os.environ['PASSWORD']",
        "api_key = load_key()",
        "max_tokens: 4096",
        "id-token: write",
        "https://example.com:8080/a@b",
    ],
)
def test_what_only_mentions_a_secret_is_kept(line):
    assert masked(line) == line
