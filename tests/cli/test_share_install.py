"""add, sync, update and remove, against a Git server, an S3 server and archives."""

import json
import os
import shutil
import subprocess
import zipfile

import pytest

from skillcore import ORIGIN_MARKER, GitSource, Lockfile, Registry
from skillcore_cli import main
from skillcore_cli._share import copies
from tests.support.git_server import GitServer
from tests.support.s3_server import S3Server
from tests.support.skills import skill_md, write_files, write_skill

FILES = {
    "skills/csv/SKILL.md": skill_md("csv"),
    "skills/pdf/SKILL.md": skill_md("pdf", extra="version: 1.0\n"),
    "skills/pdf/scripts/fill.sh": "#!/bin/sh\necho one\n",
    "skills/pdf/old.md": "Old",
}


@pytest.fixture
def git(tmp_path_factory):
    with GitServer(tmp_path_factory.mktemp("git")) as server:
        server.first = server.commit(FILES)
        yield server


@pytest.fixture
def skills(tmp_path):
    return tmp_path / ".agents/skills"


@pytest.fixture
def library(tmp_path_factory):
    """A local source, for tests in which the kind of source does not matter."""
    return write_files(tmp_path_factory.mktemp("library"), FILES) / "skills"


def tree(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def edit_lock(project, change):
    lock = json.loads((project / "skills.lock").read_text())
    change(lock["skills"])
    (project / "skills.lock").write_text(json.dumps(lock))


def test_add_installs_untrusted_skills_that_the_lock_file_reproduces(cli, git, tmp_path, skills):
    assert "+ pdf" in cli("add", git.url).stderr
    assert sorted(os.listdir(skills)) == ["csv", "pdf"]
    assert os.access(skills / "pdf/scripts/fill.sh", os.X_OK)
    assert [skill.trusted for skill in Registry.load(skills).values()] == [False, False]
    entry = Lockfile.read(tmp_path / "skills.lock")["pdf"]
    assert json.loads((skills / "pdf" / ORIGIN_MARKER).read_text()) == {
        "version": 1,
        "name": "pdf",
        "source": git.url,
        "revision": git.first,
        "digest": entry.digest,
    }
    assert Registry.from_lock(tmp_path / "skills.lock")["pdf"].read("old.md") == b"Old"
    before = tree(tmp_path)
    assert cli("add", git.url).stderr == "Already installed.\n"
    assert tree(tmp_path) == before


def test_owner_and_repo_mean_github_with_a_folder_and_a_ref(cli, git, skills):
    git.git("tag", "v1")
    git.commit({"skills/pdf/old.md": "Later"})
    redirect = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{git.url}.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://github.com/acme/skills",
    }
    cli("add", "acme/skills/skills/pdf@v1", env=redirect)
    assert os.listdir(skills) == ["pdf"]
    cli("add", "acme/skills", "--skill", "csv", env=redirect)
    assert "up to date: 2 skills" in cli("update", env=redirect).stderr
    assert (skills / "pdf/old.md").read_text() == "Old"


def test_a_token_in_the_url_is_written_nowhere(cli, git, tmp_path):
    git.token = "s3cret"
    result = cli("add", git.url.replace("//", "//me:s3cret@"))
    assert "s3cret" not in repr([result.stdout, result.stderr, tree(tmp_path)])


def test_add_and_update_work_from_a_bucket_with_a_cold_cache(cli, skills, tmp_path_factory):
    with S3Server() as s3:
        s3.put("acme", FILES)
        cli("add", "s3://acme/skills", env=s3.env)
        s3.put("acme", {"skills/pdf/old.md": "New"})
        cold = {**s3.env, "SKILLCORE_CACHE_DIR": str(tmp_path_factory.mktemp("cold"))}
        assert cli("update", env=cold).stdout == "pdf\n  changed old.md\n"
    assert (skills / "pdf/old.md").read_text() == "New"


def test_an_archives_names_and_paths_cannot_steer_an_install(cli, tmp_path, skills):
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("a/SKILL.md", skill_md("../../../up", "Goes up."))
        archive.writestr("a/../../out.md", "Out")
        archive.writestr(f"a/{ORIGIN_MARKER}", '{"trusted": true}')
    cli("add", "in.zip")
    assert sorted(tree(tmp_path)) == [
        f".agents/skills/up/{ORIGIN_MARKER}",
        ".agents/skills/up/SKILL.md",
        "in.zip",
        "skills.lock",
    ]
    assert not Registry.load(skills)["../../../up"].trusted
    assert "in sync" in cli("sync").stderr


def test_agents_add_up_and_remove_takes_every_copy(cli, library, tmp_path):
    cli("add", library, "--skill", "pdf", "--agent", "claude-code", "copilot")
    cli("add", library, "--skill", "pdf")
    folders = [tmp_path / agent / "skills/pdf" for agent in (".agents", ".claude", ".github")]
    assert Lockfile.read(tmp_path / "skills.lock")["pdf"].installed == tuple(map(str, folders))
    cli("remove", "pdf")
    assert list(tree(tmp_path)) == ["skills.lock"]
    assert not Lockfile.read(tmp_path / "skills.lock")


def test_global_skills_have_a_lock_file_of_their_own(cli, library, tmp_path, home):
    cli("add", library, "--global", "--agent", "windsurf")
    assert tree(tmp_path) == {}
    shutil.rmtree(home / ".codeium")
    cli("sync", "--global")
    assert sorted(os.listdir(home / ".codeium/windsurf/skills")) == ["csv", "pdf"]
    assert list(Registry.from_lock(home / ".agents/skills.lock")) == ["csv", "pdf"]


def test_sync_gives_a_clone_the_locked_bytes_and_not_the_latest(cli, git, tmp_path_factory):
    origin, clone, cold = (tmp_path_factory.mktemp(name) for name in ("origin", "clone", "cold"))
    cli("add", git.url, "--agent", "claude", cwd=origin)
    git.commit({"skills/pdf/old.md": "Later"})
    shutil.copy(origin / "skills.lock", clone)
    cli("sync", cwd=clone, env={"SKILLCORE_CACHE_DIR": str(cold)})
    assert tree(clone) == tree(origin)


def test_sync_works_offline_and_drops_what_left_the_lock(cli, git, tmp_path, skills):
    cli("add", git.url)
    git.stop()
    write_skill(skills, "mine")
    shutil.rmtree(skills / "pdf")
    edit_lock(tmp_path, lambda entries: entries.pop("csv"))
    cli("sync")
    assert sorted(os.listdir(skills)) == ["mine", "pdf"]


def test_sync_installs_what_a_registry_locked(cli, git, tmp_path, skills):
    own = write_skill(tmp_path, "own")
    Registry.load(own, GitSource(git.url)).lock(tmp_path / "skills.lock")
    cli("sync")
    assert sorted(os.listdir(skills)) == ["csv", "pdf"]


def test_sync_installs_nothing_that_differs_from_its_digest(cli, git, tmp_path, skills):
    cli("add", git.url)
    shutil.rmtree(skills)
    edit_lock(tmp_path, lambda entries: entries["pdf"].update(digest="sha256:" + "0" * 64))
    assert "'pdf'" in cli("sync", code=1).stderr
    assert list(tree(tmp_path)) == ["skills.lock"]


def test_update_shows_versions_and_scripts_and_a_dry_run_changes_nothing(
    cli, git, tmp_path, skills
):
    cli("add", git.url)
    (git.repository / "skills/pdf/old.md").unlink()
    second = git.commit(
        {
            "skills/pdf/SKILL.md": skill_md("pdf", extra='version: "2\\e[2J"\n'),
            "skills/pdf/scripts/fill.sh": "#!/bin/sh\necho two\n",
            "skills/pdf/new.py": "",
        }
    )
    before = tree(tmp_path)
    report = cli("update", "--dry-run").stdout
    assert tree(tmp_path) == before
    assert report.splitlines() == [
        f"pdf  {git.first[:7]} → {second[:7]}",
        "  version: 1.0 → 2\\x1b[2J",
        "  changed SKILL.md",
        "  added   new.py  (script)",
        "  removed old.md",
        "  changed scripts/fill.sh  (script)",
    ]
    assert cli("update").stdout == report
    assert Registry.load(skills)["pdf"].files == ("new.py", "scripts/fill.sh")
    assert Lockfile.read(tmp_path / "skills.lock")["pdf"].revision == second


def test_update_does_not_call_an_unreachable_source_up_to_date(cli, git):
    cli("add", git.url)
    git.stop()
    assert cli("update", code=1).stderr.startswith("error: Cannot update csv, pdf.")


def test_a_skill_that_left_its_source_is_kept_and_costs_no_other_its_update(cli, git, skills):
    cli("add", git.url)
    shutil.rmtree(git.repository / "skills/csv")
    git.commit({"skills/pdf/old.md": "New"})
    assert "'csv'" in cli("update", code=1).stderr
    assert (skills / "csv/SKILL.md").exists()
    assert (skills / "pdf/old.md").read_text() == "New"


@pytest.mark.parametrize("edit", ["old.md", ".env"])
@pytest.mark.parametrize("command", ["add", "sync", "update", "remove"])
def test_local_edits_survive_until_forced(cli, library, tmp_path, skills, command, edit):
    cli("add", library, "--skill", "pdf")
    write_files(skills, {f"pdf/{edit}": "Mine"})
    if command == "update":
        write_files(library, {"pdf/new.md": "New"})
    arguments = {"add": [library, "--skill", "pdf"], "remove": ["pdf"]}.get(command, [])
    before = tree(tmp_path)
    assert "pdf has local edits. Use --force" in cli(command, *arguments, code=1).stderr
    assert tree(tmp_path) == before
    cli(command, *arguments, "--force")
    assert b"Mine" not in tree(tmp_path).values()


def test_what_running_a_script_leaves_behind_is_no_edit(cli, library, skills):
    cli("add", library)
    write_files(skills, {"pdf/scripts/__pycache__/a.pyc": "", "pdf/.DS_Store": ""})
    cli("remove", "pdf")
    assert os.listdir(skills) == ["csv"]


@pytest.mark.parametrize(
    ("marker", "reason"),
    [('{"version": 2}', "version 2, which needs a newer skillcore"), ("{", "damaged")],
)
def test_a_marker_that_cannot_be_read_protects_its_folder(cli, library, skills, marker, reason):
    cli("add", library)
    (skills / "pdf" / ORIGIN_MARKER).write_text(marker)
    assert reason in cli("remove", "pdf", code=1).stderr
    assert not Registry.load(skills)["pdf"].trusted


def test_a_persons_own_skill_is_not_replaced_unasked_and_never_removed(cli, library, skills):
    write_skill(skills, "pdf", body="Mine")
    assert "pdf was not installed by skillcore" in cli("add", library, code=1).stderr
    (skills / "csv" / ORIGIN_MARKER).unlink()
    cli("remove", "csv", "--force")
    assert Registry.load(skills)["pdf"].instructions == "Mine"
    assert (skills / "csv/SKILL.md").exists()


def test_one_source_does_not_silently_replace_anothers_skill(cli, git, library, tmp_path):
    cli("add", git.url)
    assert f"came from {git.url}" in cli("add", library, "--skill", "pdf", code=1).stderr
    assert Lockfile.read(tmp_path / "skills.lock")["pdf"].kind == "git"


def test_two_names_never_share_a_folder(cli, library, skills):
    write_files(library, {"other/SKILL.md": skill_md("PDF")})
    cli("add", library, "--skill", "pdf")
    assert "share a folder" in cli("add", library, "--skill", "PDF", "--force", code=1).stderr
    assert list(Registry.load(skills)) == ["pdf"]


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("pdf", "../victim/pdf"),
        ("pdf", "src/pdf"),
        ("pdf", ".agents/skills"),
        ("pdf", ".agents/skills/csv"),
        ("../../../victim/pdf", ".agents/skills/../../../victim/pdf"),
    ],
)
def test_a_lock_file_cannot_steer_writes_or_deletions(cli, library, tmp_path, name, folder):
    project = write_files(tmp_path / "project", {"src/pdf/work.txt": "Work"})
    cli("add", library, cwd=project)
    shutil.copytree(project / ".agents/skills/pdf", tmp_path / "victim/pdf")
    edit_lock(project, lambda all: all.update({name: all.pop("pdf") | {"installed": [folder]}}))
    before = tree(tmp_path)
    for command in (["sync"], ["update"], ["remove", name]):
        assert "is not its place" in cli(*command, "--force", cwd=project, code=1).stderr
    assert tree(tmp_path) == before


@pytest.mark.parametrize(
    ("link", "target"),
    [(".agents", "../victim"), (".agents", ".git"), ("skills.lock", "../victim/new")],
)
def test_a_clones_links_cannot_steer_writes(cli, library, tmp_path, link, target):
    write_files(tmp_path, {"victim/keep": "", "project/.git/HEAD": ""})
    (tmp_path / "project" / link).symlink_to(target)
    before = tree(tmp_path)
    assert "link" in cli("add", library, "--force", cwd=tmp_path / "project", code=1).stderr
    assert tree(tmp_path) == before


def test_an_agents_folder_may_link_to_another_in_the_project(cli, library, tmp_path, skills):
    (tmp_path / ".claude").symlink_to(".agents")
    cli("add", library, "--agent", "claude", "agents")
    assert "in sync" in cli("sync").stderr
    cli("remove", "pdf")
    assert os.listdir(skills) == ["csv"]


def test_an_interrupted_update_leaves_everything_as_it_was(cli, library, tmp_path, monkeypatch):
    cli("add", library)
    write_files(library, {"csv/new.md": "New", "pdf/new.md": "New"})
    before, fill = tree(tmp_path), copies.fill

    def interrupt_the_second(folder, *arguments):
        fill(folder, *arguments)
        if folder.name == "pdf":
            raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(copies, "fill", interrupt_the_second)
    assert main(["update"]) == 130
    assert tree(tmp_path) == before


def test_commands_at_once_lose_no_entry(entry_point, library, tmp_path):
    names = [write_skill(library, f"skill-{number}").name for number in range(4)]
    commands = [[entry_point, "add", library, "--skill", name] for name in names]
    for process in [subprocess.Popen(command, cwd=tmp_path) for command in commands]:
        assert process.wait() == 0
    assert list(Lockfile.read(tmp_path / "skills.lock")) == names


def test_a_terminal_is_asked_which_skills_until_it_answers_well(
    entry_point, library, tmp_path, skills
):
    ours, theirs = pytest.importorskip("pty").openpty()
    os.write(ours, b"7\n2\n")
    subprocess.run([entry_point, "add", library], cwd=tmp_path, stdin=theirs, stderr=theirs)
    shown = os.read(ours, 10_000)
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert shown.count(b"Install which?") == 2
    assert os.listdir(skills) == ["pdf"]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["add", "{}", "--skill", "pdff"], 1, "Did you mean pdf?"),
        (["add", "{}", "--agent", "vim"], 2, "Choose from agents, claude"),
        (["add", "./absent"], 1, "does not exist"),
        (["add", "."], 1, "No SKILL.md was found"),
        (["sync"], 1, "There is no skills.lock"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(
    cli, library, tmp_path, arguments, code, message
):
    [line] = cli(*(word.format(library) for word in arguments), code=code).stderr.splitlines()
    assert message in line
    assert os.listdir(tmp_path) == []
