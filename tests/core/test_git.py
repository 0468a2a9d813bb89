import os
import re
import shutil
import socket
import subprocess
import sys
import time

import psutil
import pytest

from skillcore import FsspecSource, GitSource, Registry, SourceError
from tests.support.git_server import GitServer
from tests.support.skills import skill_md

TOKEN = "s3cr3t/t0ken"
FILES = {
    "README.md": "Not a skill.",
    "skills/pdf/SKILL.md": skill_md("pdf"),
    "skills/pdf/references/forms.md": "Forms.",
    "skills/pdf/scripts/fill": "#!/bin/sh\necho filled\n",
    "skills/docx/SKILL.md": skill_md("docx"),
    "other/extra/SKILL.md": skill_md("extra"),
}


@pytest.fixture(autouse=True)
def git_config(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return tmp_path / "gitconfig"


@pytest.fixture
def server(tmp_path):
    with GitServer(tmp_path / "served", "library") as server:
        server.first = server.commit(FILES)
        yield server


def load(server, *arguments, **options):
    return Registry.load(GitSource(server.url, *arguments, **{"path": "skills", **options}))


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("filters", ["true", "false"])
def test_a_folder_of_a_repository_gives_untrusted_skills_with_working_files(server, filters):
    server.git("config", "uploadpack.allowFilter", filters)
    registry = load(server)
    pdf = registry["pdf"]
    assert (list(registry), registry.problems, pdf.trusted) == (["docx", "pdf"], (), False)
    assert pdf.read("references/forms.md") == b"Forms."
    assert subprocess.check_output([f"{pdf.local_path()}/scripts/fill"]) == b"filled\n"


def test_assets_are_fetched_only_when_read_and_only_once(server):
    asset = os.urandom(2**20)
    server.commit({"skills/pdf/assets/big.bin": asset})
    pdf = load(server)["pdf"]
    assert "assets/big.bin" in pdf.files
    assert server.bytes_sent < 20_000
    assert pdf.read("assets/big.bin") == asset
    assert load(server)["pdf"].read("assets/big.bin") == asset
    assert server.bytes_sent < 1.1 * 2**20


@pytest.mark.parametrize("ref", ["old/branch", "light", "annotated", "refs/tags/light", 40, 8])
def test_a_branch_a_tag_or_a_commit_can_be_chosen_and_is_not_fetched_twice(server, ref):
    server.git("branch", "old/branch")
    server.git("tag", "light")
    server.git("tag", "-a", "annotated", "-m", "Release")
    server.commit({"skills/new/SKILL.md": skill_md("new")})
    ref = server.first[:ref] if isinstance(ref, int) else ref
    assert list(load(server, ref)) == ["docx", "pdf"]
    server.requests.clear()
    assert list(load(server, ref)) == ["docx", "pdf"]
    assert len(server.requests) <= 2


def test_a_pinned_commit_starts_warm_with_no_network_and_no_subprocess(server, monkeypatch):
    load(server, server.first)
    server.stop()
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *_, **__: pytest.fail("a subprocess"))
    registry = load(server, server.first)
    assert (registry["pdf"].instructions, registry.problems) == ("Instructions of pdf.", ())


def test_a_refresh_follows_the_branch_and_the_old_registry_keeps_its_commit(server):
    old = load(server)
    assert not old.refresh().changes
    server.commit({"skills/pdf/references/forms.md": "New.", "skills/x/SKILL.md": skill_md("x")})
    new = old.refresh()
    assert new.changes == (("x",), ("pdf",), ())
    assert new["pdf"].read("references/forms.md") == b"New."
    assert old["pdf"].read("references/forms.md") == b"Forms."


def test_an_outage_gives_the_last_good_copy_with_a_problem_until_it_ends(server):
    load(server)["pdf"].read("references/forms.md")
    server.stop()
    registry = load(server)
    assert "last good copy" in registry.problems[0].message
    assert registry["pdf"].read("references/forms.md") == b"Forms."
    with pytest.raises(SourceError, match="cannot be reached"):
        registry["pdf"].read("scripts/fill")
    server.start()
    assert registry.refresh().problems == ()


def test_a_server_error_is_an_outage(server):
    load(server)
    server.intercept = lambda handler: handler.answer(503) or True
    assert "503" in load(server).problems[0].message


@pytest.mark.parametrize("given", ["token", "password", "helper"])
def test_credentials_work_and_reach_neither_the_disk_nor_a_label(
    server, cache_dir, git_config, given
):
    server.token = TOKEN
    saved = git_config.with_name("saved")
    git_config.write_text(f"[credential]\nhelper = store --file {saved}\n")
    with_password = server.url.replace("//", f"//me:{TOKEN}@")
    if given == "helper":
        saved.write_text(with_password.replace("/t0", "%2Ft0").removesuffix("/library") + "\n")
    source = {
        "token": GitSource(server.url, token=f"{TOKEN}\n"),
        "password": f"git+{with_password}@main",
        "helper": GitSource(server.url),
    }[given]
    registry = Registry.load(source).prefetch()
    registry.lock(cache_dir / "skills.lock")
    assert len(registry) == 3
    assert TOKEN not in f"{GitSource(with_password)!r} {registry['pdf']!r}"
    assert TOKEN.encode() not in everything_in(cache_dir)
    assert saved.exists() == (given == "helper")


def test_refused_credentials_raise_even_with_a_copy_in_the_cache(server):
    server.token = TOKEN
    load(server, token=TOKEN)
    server.token = "rotated"
    with pytest.raises(SourceError, match=r"refused the credentials.*token=") as caught:
        load(server, token=TOKEN)
    assert TOKEN not in str(caught.value)


def test_a_copy_is_not_served_to_other_credentials(server):
    server.token = TOKEN
    load(server, server.first, token=TOKEN)
    server.stop()
    with pytest.raises(SourceError, match="cannot be reached"):
        load(server, server.first, token="another")


def test_nobody_is_asked_for_a_password_and_ambient_tokens_are_not_sent(
    server, tmp_path, monkeypatch
):
    server.token = TOKEN
    askpass = tmp_path / "askpass"
    askpass.write_text(f"#!/bin/sh\necho {TOKEN}\n")
    askpass.chmod(0o755)
    for name, value in {"GIT_ASKPASS": askpass, "SSH_ASKPASS": askpass}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    with pytest.raises(SourceError, match="needs some"):
        load(server)
    assert server.passwords == []


def test_a_token_does_not_follow_a_redirect_to_another_host(server, tmp_path):
    with GitServer(tmp_path / "elsewhere", "library", token=TOKEN) as elsewhere:
        moved = f"http://127.0.0.1:{elsewhere.port}"
        server.intercept = lambda h: h.answer(302, {"Location": moved + h.path}) or True
        with pytest.raises(SourceError, match="credentials"):
            load(server, token=TOKEN)
        assert elsewhere.requests
        assert elsewhere.passwords == []


def test_an_ssh_key_is_handed_to_ssh_which_may_not_prompt(server, tmp_path, monkeypatch):
    ssh = tmp_path / "ssh"
    ssh.write_text(f'#!/bin/sh\necho "$@" >{tmp_path}/words\nfor last; do :; done\nsh -c "$last"\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    (key := tmp_path / "my key").touch()
    assert len(Registry.load(GitSource(f"git@127.0.0.1:{server.repository}", ssh_key=key))) == 3
    words = (tmp_path / "words").read_text()
    assert f'IdentityFile="{key}" -o IdentitiesOnly=yes -o BatchMode=yes' in words


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs OpenSSH")
@pytest.mark.parametrize("name", ["my key", "100%", "%d", 'a "b" #c', "it's", "back\\slash\\"])
def test_openssh_finds_a_key_whatever_its_file_is_called(tmp_path, monkeypatch, name):
    key, log = tmp_path / name, tmp_path / "log"
    subprocess.run(["ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", key], check=True)
    # The proxy hangs up at once, by when ssh has logged the type of each key that it found.
    monkeypatch.setenv("GIT_SSH_COMMAND", f"ssh -v -E {log} -F none -o ProxyCommand=true")
    with pytest.raises(SourceError):
        Registry.load(GitSource("git@127.0.0.1:library", ssh_key=key))
    assert re.search(r"identity file .* type \d", log.read_text())


@pytest.fixture
def ssh(server, tmp_path, git_config, monkeypatch):
    """The user's own ssh, to a server that passes on no GIT_PROTOCOL. Gives the URL."""
    program = tmp_path / "ssh"
    program.write_text(
        f'#!/bin/sh\necho "$@" >{tmp_path}/words\nfor last; do :; done\n'
        f"[ -e {tmp_path}/complaint ] && cat {tmp_path}/complaint >&2 && exit 255\n"
        'env -u GIT_PROTOCOL sh -c "$last"\n'
    )
    program.chmod(0o755)
    git_config.write_text(f"[core]\nsshCommand = {program} -o Own=yes\n")
    monkeypatch.delenv("GIT_SSH_COMMAND", raising=False)
    return f"git@127.0.0.1:{server.repository}"


@pytest.mark.parametrize("filters", ["true", "false"])
@pytest.mark.parametrize("ref", ["old", 40, 8])
def test_a_server_that_gives_nothing_by_its_id_still_serves(server, ssh, filters, ref):
    server.git("config", "uploadpack.allowFilter", filters)
    if ref == "old":
        server.git("branch", ref)
    server.commit({"skills/pdf/references/forms.md": "Newer."})
    source = GitSource(ssh, server.first[:ref] if isinstance(ref, int) else ref, "skills")
    assert Registry.load(source)["pdf"].read("references/forms.md") == b"Forms."
    with pytest.raises(SourceError, match="was not found"):
        Registry.load(GitSource(ssh, "a" * 40))


def test_such_a_server_serves_a_file_that_changed_while_no_skill_md_did(server, ssh):
    Registry.load(GitSource(ssh))
    server.commit({"skills/pdf/references/forms.md": "Newer."})
    pdf = Registry.load(GitSource(ssh))["pdf"]
    server.commit({"skills/pdf/references/forms.md": "Newest."})
    assert pdf.read("references/forms.md") == b"Newer."


@pytest.mark.parametrize("key", [None, __file__])
def test_the_users_own_ssh_command_is_kept_and_tries_no_password(ssh, tmp_path, key):
    assert len(Registry.load(GitSource(ssh, ssh_key=key))) == 3
    words = (tmp_path / "words").read_text()
    assert ("Own=yes" in words, "BatchMode=yes" in words) == (True, True)


@pytest.mark.parametrize(
    ("complaint", "remedy"),
    [
        ("@" * 500 + "\nHost key verification failed.", "known_hosts"),
        ("git@127.0.0.1: Permission denied (publickey).", "ssh-agent"),
    ],
)
def test_a_refusal_over_ssh_names_its_remedy(ssh, tmp_path, complaint, remedy):
    (tmp_path / "complaint").write_text(complaint)
    with pytest.raises(SourceError, match=remedy):
        Registry.load(GitSource(ssh))


@pytest.mark.parametrize("path", ["", "skills", "skills/pdf"])
@pytest.mark.parametrize("attributes", [".gitattributes", "skills/pdf/.gitattributes"])
def test_a_file_in_git_lfs_is_left_out_with_a_problem(server, attributes, path):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    files = {"skills/pdf/big é.csv": pointer, "skills/pdf/old.csv": "a,b"}
    server.commit({attributes: "*.csv filter=lfs diff=lfs merge=lfs -text\n", **files})
    for _ in range(2):
        registry = load(server, path=path)
        [problem] = registry.problems
        assert ("big é.csv" in str(problem), "Git LFS" in problem.message) == (True, True)
        assert [file for file in registry["pdf"].files if "csv" in file] == ["old.csv"]
        server.commit()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ref": "nope"}, "ref 'nope' was not found"),
        ({"ref": "a" * 40}, "ref 'a+' was not found"),
        ({"ref": "abcdef12"}, "ref 'abcdef12' was not found"),
        ({"path": "skill"}, "folder 'skill' was not found"),
        ({"path": "README.md"}, "folder 'README.md' was not found"),
        ({"path": "../up"}, "refused"),
        ({"ref": "--upload-pack=true"}, "refused"),
        ({"ref": "main:refs/heads/x"}, "refused"),
        ({"ref": "main\nother"}, "refused"),
        ({"ssh_key": "/no/such/key"}, "names no file"),
    ],
)
def test_a_wrong_ref_or_path_raises_with_the_cause(server, options, message):
    with pytest.raises(SourceError, match=message):
        load(server, **options)


@pytest.mark.parametrize("url", ["--upload-pack=true", "ext::true", "ssh://-oX=y/a", "ftp://a/b"])
def test_a_url_that_git_could_take_for_a_command_is_refused(url):
    with pytest.raises(SourceError, match="refused"):
        GitSource(url)


def test_a_deleted_branch_and_a_missing_repository_raise_despite_the_cache(server):
    server.git("branch", "topic")
    load(server, "topic")
    server.git("branch", "-D", "topic")
    with pytest.raises(SourceError, match="not found"):
        load(server, "topic")
    with pytest.raises(SourceError, match="not found"):
        Registry.load(GitSource(f"{server.url}-typo"))


def test_a_missing_git_program_is_named(server):
    code = f"from skillcore import Registry; Registry.load('git+{server.url}')"
    env = {**os.environ, "PATH": "/nowhere"}
    result = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert "SourceError: The git program was not found. Install Git" in result.stderr


def test_a_timeout_stops_git_and_its_helpers():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/library"
        with pytest.raises(SourceError, match=r"timed out after 0\.5 seconds"):
            Registry.load(GitSource(url, timeout=0.5))
        time.sleep(0.1)
        assert not [p for p in psutil.process_iter(["cmdline"]) if url in (p.info["cmdline"] or ())]


def test_links_work_inside_the_source_and_are_refused_outside_it(server):
    server.commit({"skills/.shelf/kept/SKILL.md": skill_md("kept")})
    links = {"pdf/alias.md": "references/forms.md", "kept": ".shelf/kept", "loop": "loop"}
    links |= {"pdf/readme": "../../README.md", "pdf/absolute": str(server.repository / "README.md")}
    for link, target in links.items():
        (server.repository / "skills" / link).symlink_to(target)
    server.commit()
    registry = load(server)
    assert list(registry) == ["docx", "kept", "pdf"]
    assert registry["pdf"].read("alias.md") == b"Forms."
    found = sorted(os.listdir(registry["pdf"].local_path()))
    assert found == ["SKILL.md", "alias.md", "references", "scripts"]
    assert sum("leads outside" in problem.message for problem in registry.problems) == 3


def test_a_submodule_and_an_oversized_skill_file_cost_only_themselves(server):
    server.commit({"skills/huge/SKILL.md": skill_md("huge", body="x" * 5 * 2**20)})
    server.git("update-index", "--add", "--cacheinfo", f"160000,{server.first},skills/vendor")
    server.git("commit", "-qm", "Add a submodule")
    registry = load(server)
    assert list(registry) == ["docx", "pdf"]
    assert ["submodule" in problem.message for problem in registry.problems] == [True, False]


def test_a_skill_at_the_top_is_named_after_its_repository(tmp_path):
    with GitServer(tmp_path, "solo.git") as server:
        server.commit({"SKILL.md": "---\ndescription: Alone.\n---\n"})
        for location in (server.url, f"git+{server.url}@main"):
            assert os.path.basename(Registry.load(location)["solo"].local_path()) == "solo"


def test_inside_a_git_hook_the_users_repository_is_left_alone(server, tmp_path, monkeypatch):
    own = GitServer(tmp_path, "own").repository / ".git"
    before = everything_in(own)
    monkeypatch.setenv("GIT_DIR", str(own))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(own / "objects"))
    assert len(load(server)) == 2
    assert everything_in(own) == before


@pytest.mark.parametrize(
    ("location", "names"),
    [
        ("git+{url}", "docx extra new pdf"),
        ("git+{url}@feature/x#subdirectory=skills", "docx pdf"),
        ("git+file://{folder}@main#egg=x&subdirectory=skills/new/", "new"),
        ("https://github.com/acme/library", "docx extra new pdf"),
        ("https://github.com/acme/library/?tab=readme-ov-file", "docx extra new pdf"),
        ("https://github.com/acme/library@feature/x#subdirectory=other", "extra"),
        ("https://github.com/acme/library/tree/main/skills", "docx new pdf"),
        ("https://github.com/acme/library/tree/feature/x/skills", "docx pdf"),
        ("https://github.com/acme/library/blob/main/skills/pdf/SKILL.md", "pdf"),
        ("git@github.com:acme/library", "docx extra new pdf"),
        ("git+ssh://git@github.com/acme/library@feature/x#subdirectory=skills", "docx pdf"),
    ],
)
def test_git_strings_are_sources_online_and_offline(server, monkeypatch, location, names):
    server.git("branch", "feature/x")
    server.commit({"skills/new/SKILL.md": skill_md("new")})
    # A string that was taken for an fsspec URL would otherwise leave this machine.
    monkeypatch.setattr(FsspecSource, "open", lambda _: pytest.fail("not taken for Git"))
    starts = ["https://github.com/", "git@github.com:", "ssh://git@github.com/"]
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(starts)))
    for number, start in enumerate(starts):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{number}", f"url.{server.url}.insteadOf")
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", f"{start}acme/library")
    location = location.format(url=server.url, folder=server.repository)
    assert list(Registry.load(location)) == names.split()
    server.stop()
    assert list(Registry.load(location)) == names.split()
