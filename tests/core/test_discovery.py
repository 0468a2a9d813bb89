"""Every skill is found, or a problem says why not."""

import os
import subprocess
import sys

import pytest

from skillcore import ORIGIN_MARKER, Registry, SkillError, Toolkit
from skillcore._skill import limits
from tests.support.skills import skill_md, write_files, write_skill


def test_a_missing_folder_raises_with_its_path(tmp_path):
    with pytest.raises(SkillError, match=str(tmp_path / "nowhere")):
        Registry.load(tmp_path / "nowhere")


def test_a_folder_without_skills_says_where_it_looked(tmp_path):
    [problem] = Registry.load(tmp_path).problems
    assert str(tmp_path) in problem.message


def test_a_source_may_be_a_skills_folder_its_file_or_under_the_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    folder = write_skill(tmp_path, "one")
    for source in (folder, folder / "SKILL.md", "~/one", [f"{folder}/"]):
        assert list(Registry.load(source)) == ["one"]


def test_skills_are_found_in_categories_and_in_other_skills(tmp_path):
    for path in (".curated/a", "examples/b", "x/y/z/c", "x/y/z/c/more/d", "templates"):
        write_skill(tmp_path, path)
    registry = Registry.load(tmp_path)
    assert (list(registry), registry.problems) == (["a", "b", "c", "d", "templates"], ())
    assert registry["c"].files == ()


def test_tool_folders_and_a_skills_own_material_are_not_searched(tmp_path):
    for path in (
        ".git/a",
        "node_modules/b",
        "py/lib/c",
        "real/templates/d",
        "real/tests/x/e",
        "real",
    ):
        write_skill(tmp_path, path)
    (tmp_path / "py/pyvenv.cfg").touch()
    registry = Registry.load(tmp_path)
    assert list(registry) == ["real"]
    assert registry["real"].files == ("templates/d/SKILL.md", "tests/x/e/SKILL.md")


def test_links_are_followed_once_and_loops_end(tmp_path):
    store = write_skill(tmp_path, "store/linked")
    write_skill(tmp_path, "outside")
    library = write_skill(tmp_path, "library/plain").parent
    (library / "linked").symlink_to(store)
    (library / "again").symlink_to(library / "plain")
    (library / "loop").symlink_to(library)
    (library / "up").symlink_to(tmp_path)
    (library / "filed").mkdir()
    (library / "filed/SKILL.md").symlink_to(write_skill(tmp_path, "store/filed") / "SKILL.md")
    registry = Registry.load(library)
    assert (list(registry), registry.problems) == (["filed", "linked", "plain"], ())


def test_a_repository_may_be_a_skill_and_hold_a_library(tmp_path):
    repository = write_skill(tmp_path, "repo")
    write_skill(repository, "skills/templates")
    (repository / ".claude/skills").mkdir(parents=True)
    (repository / ".claude/skills/repo").symlink_to(repository)
    for source in (repository, repository / ".claude/skills"):
        registry = Registry.load(source)
        assert (list(registry), registry.problems) == (["repo", "templates"], ())
        assert registry["repo"].files == ()


def test_a_broken_link_is_reported(tmp_path):
    write_skill(tmp_path, "good")
    (tmp_path / "gone").symlink_to(tmp_path / "nowhere")
    (tmp_path / "self").symlink_to(tmp_path / "self")
    registry = Registry.load(tmp_path)
    assert list(registry) == ["good"]
    assert [os.path.basename(problem.path) for problem in registry.problems] == ["gone", "self"]


def test_of_two_skills_with_one_name_the_shallower_wins_and_both_are_named(tmp_path):
    deep = write_skill(tmp_path, "a/b/twin", "Deep.")
    shallow = write_skill(tmp_path, "z/twin", "Shallow.")
    registry = Registry.load(tmp_path)
    assert registry["twin"].description == "Shallow."
    assert str(deep) in registry.problems[0].message
    assert str(shallow) in registry.problems[0].message


def test_a_bad_skill_costs_only_itself_and_is_logged(tmp_path, caplog):
    write_skill(tmp_path, "good")
    os.truncate(write_skill(tmp_path, "huge") / "SKILL.md", 2**31)
    (tmp_path / "pipe").mkdir()
    os.mkfifo(tmp_path / "pipe/SKILL.md")
    (tmp_path / "folder/SKILL.md").mkdir(parents=True)
    write_files(tmp_path, {"empty/SKILL.md": ""})
    registry = Registry.load(tmp_path)
    assert list(registry) == ["good"]
    causes = {problem.path.split("/")[-2]: problem.message for problem in registry.problems}
    assert "size limit" in causes["huge"]
    assert "not a regular file" in causes["pipe"]
    assert "not a regular file" in causes["folder"]
    assert "no frontmatter" in causes["empty"]
    assert len(caplog.records) == 4


def test_an_unreadable_folder_is_reported(tmp_path):
    write_skill(tmp_path, "good")
    write_skill(tmp_path, "locked").chmod(0)
    # Root reads anything, until it gives up that power.
    drop = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    code = "import sys, skillcore as s; r = s.Registry.load(sys.argv[1]); print(*r, *r.problems)"
    printed = subprocess.check_output([*drop, sys.executable, "-c", code, tmp_path], text=True)
    (tmp_path / "locked").chmod(0o700)
    assert printed.startswith(f"good {tmp_path}/locked: error: The folder cannot be read")


def test_each_bound_on_the_walk_is_reported(tmp_path, monkeypatch):
    write_skill(tmp_path, "good")
    write_skill(tmp_path, "d/" * 40 + "deep")
    assert "depth limit" in Registry.load(tmp_path).problems[0].message
    monkeypatch.setattr(limits, "FOLDERS_WITHOUT_SKILLS", 5)
    registry = Registry.load(tmp_path)
    assert list(registry) == ["good"]
    assert "folders without a skill" in registry.problems[0].message


def test_a_skill_with_too_many_files_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILES_PER_SKILL", 5)
    write_skill(tmp_path, "flat", files={f"{n}.txt": "" for n in range(6)})
    write_skill(tmp_path, "deep", files={f"assets/{n}.txt": "" for n in range(6)})
    kit = Toolkit(tmp_path)
    assert "more than 5 files" in kit.registry.problems[0].message
    assert "more than 5 files" in kit.session().call("load_skill", {"skill_name": "deep"}).text


def test_an_installed_skill_is_untrusted_however_it_is_reached(tmp_path):
    installed = write_skill(tmp_path, "store/outer", files={ORIGIN_MARKER: "{}"})
    inner = write_skill(installed, "inner")
    links = write_skill(tmp_path, "links/mine").parent
    (links / "inner").symlink_to(inner)
    (links / "outer").mkdir()
    (links / "outer/SKILL.md").symlink_to(installed / "SKILL.md")
    for source in (tmp_path / "store", inner, links):
        trusted = [name for name, skill in Registry.load(source).items() if skill.trusted]
        assert trusted == (["mine"] if source == links else [])


@pytest.fixture
def machine(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path


def test_discover_prefers_the_project_and_counts_a_linked_skill_once(machine):
    write_skill(machine, "home/.agents/skills/both", "User's.")
    write_skill(machine, "project/.kiro/skills/both", "Project's.")
    shared = write_skill(machine, "home/.agents/skills/shared")
    (machine / "home/.claude/skills").mkdir(parents=True)
    (machine / "home/.claude/skills/shared").symlink_to(shared)
    (machine / "home/.cursor/skills").mkdir(parents=True)
    registry = Registry.discover()
    assert list(registry) == ["both", "shared"]
    assert registry["both"].description == "Project's."
    assert ["duplicate name 'both'" in problem.message for problem in registry.problems] == [True]


def test_discover_honours_chosen_agents_and_platforms(machine):
    write_skill(machine, "project/.cursor/skills/cursors")
    write_skill(machine, "project/.claude/skills/claudes")
    for name, platforms in {
        "a": "Claude Code",
        "b": "[cursor]",
        "c": "[windows]",
        "d": "[linux, macos]",
    }.items():
        write_skill(machine, f"project/.agents/skills/{name}", extra=f"platforms: {platforms}\n")
    assert list(Registry.discover(["claude"])) == ["a", "claudes", "d"]
    assert list(Registry.discover()) == ["a", "b", "claudes", "cursors", "d"]
    with pytest.raises(SkillError, match="Choose from"):
        Registry.discover(["clod"])


def test_refreshing_a_discovery_finds_a_new_folder(machine):
    registry = Registry.discover()
    write_files(machine, {"project/.gemini/skills/new/SKILL.md": skill_md("new")})
    assert registry.refresh().changes.added == ("new",)


def test_a_local_catalog_imports_nothing_heavy(tmp_path):
    write_skill(tmp_path, "one", files={"scripts/run.py": ""})
    code = "import sys, skillcore; skillcore.Toolkit(sys.argv[1]).catalog; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()
    heavy = {"asyncio", "fsspec", "git", "logging", "pydantic", "rich", "sqlite3", "subprocess"}
    assert not heavy.intersection(modules)


def test_a_page_named_skill_md_is_a_bundled_file(tmp_path):
    write_skill(
        tmp_path, "demo", files={"docs/skill.md": "# Skills", "in/skill.md": skill_md("in")}
    )
    registry = Registry.load(tmp_path)
    assert (list(registry), registry["demo"].files) == (["demo", "in"], ("docs/skill.md",))


def test_a_linked_skill_may_go_by_its_links_name(tmp_path):
    write_files(tmp_path, {"store/a-1.0/SKILL.md": skill_md("a"), "library/.keep": ""})
    (tmp_path / "library/a").symlink_to(tmp_path / "store/a-1.0")
    registry = Registry.load(tmp_path / "library")
    assert (list(registry), registry.problems) == (["a"], ())


def test_a_skill_linked_inside_another_is_reported(tmp_path):
    (write_skill(tmp_path, "lib/outer") / "inner").symlink_to(write_skill(tmp_path, "store/inner"))
    registry = Registry.load(tmp_path / "lib")
    assert list(registry) == ["outer"]
    assert registry.problems[0].path.endswith("outer/inner")


def test_copies_of_one_install_count_once_until_one_is_edited(tmp_path):
    for agent in "ab":
        write_skill(tmp_path, f"{agent}/demo", files={ORIGIN_MARKER: '{"digest": "x"}'})
    assert Registry.load(tmp_path).problems == ()
    write_skill(tmp_path, "b/demo", "Edited.")
    assert "duplicate" in Registry.load(tmp_path).problems[0].message
