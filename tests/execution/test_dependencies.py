import io
import json
import os
import sys
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from skillcore import Cache, SkillError
from tests.support.skills import write_files


class Index:
    """A package index on loopback."""

    def __init__(self, folder):
        self.folder = folder
        self.requests = requests = []

        class Handler(SimpleHTTPRequestHandler):
            def log_message(self, *_):
                requests.append(self.path)

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def wheel(self, name, version="1", files=None, requires=(), under="simple", tag="py3-none-any"):
        info = f"{name}-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        files = {
            f"{name}.py": f"VERSION = {version}\ndef main(): print('command', VERSION)",
            f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {r}\n" for r in requires),
            f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
            f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
            **(files or {}),
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
        path = self.folder / under / name / f"{name}-{version}-{tag}.whl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(path, "w") as wheel:
            for member, content in files.items():
                wheel.writestr(member, content)
        return path

    def sdist(self, name, report):
        """A source package, whose build writes its environment to `report` and then fails."""
        files = {
            "pyproject.toml": "[build-system]\nrequires=[]\nbuild-backend='b'\nbackend-path=['.']",
            "b.py": f"import os; open({str(report)!r}, 'w').write(str(os.environ))",
        }
        (self.folder / "simple" / name).mkdir(parents=True)
        with tarfile.open(self.folder / "simple" / name / f"{name}-1.tar.gz", "w:gz") as archive:
            for member, content in files.items():
                entry = tarfile.TarInfo(f"{name}-1/{member}")
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content.encode()))


@pytest.fixture(autouse=True)
def index(tmp_path, monkeypatch):
    index = Index(tmp_path / "index")
    index.wheel("alpha")
    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{index.url}/simple")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "config"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    threading.Thread(target=index.server.serve_forever, args=(0.01,), daemon=True).start()
    yield index
    index.server.shutdown()
    index.server.server_close()


def script(*dependencies, extra=(), code="import alpha; print(alpha.VERSION)"):
    lines = ["/// script", f"dependencies = {json.dumps(dependencies)}", *extra, "///"]
    return "".join(f"# {line}\n" for line in lines) + code


def test_declared_packages_are_installed_once(anywhere, index):
    index.wheel("alpha", "2", requires=["beta"])
    index.wheel("alpha", "3")
    index.wheel("beta")
    code = "import alpha, beta, os; os.system('beta'); print(alpha.VERSION)"
    files = {"a.py": script("Alpha<3; python_version > '3'", code=code)}
    assert anywhere.output(files) == "command 1\n2\n"
    index.requests.clear()
    assert anywhere.output(files) == "command 1\n2\n"
    assert not index.requests


def test_a_wheel_is_chosen_for_the_platform_that_runs_it(sandbox, index):
    index.wheel("alpha", "2", tag=f"py3-none-manylinux_2_17_{os.uname().machine}")
    index.wheel("alpha", "3", tag="py3-none-win_amd64")
    assert sandbox.output({"a.py": script("alpha")}) == "2\n"


def test_the_developers_packages_serve_scripts_that_declare_none(host, index):
    index.wheel("alpha", "2")
    packages = {"demo": ["alpha==1"]}
    assert host.output({"a.sh": "alpha; python -m alpha"}, packages=packages) == "command 1\n"
    assert host.output({"a.py": script("alpha")}, packages=packages) == "2\n"


def test_an_environment_has_none_of_the_applications_packages(host):
    assert host.python(script("alpha", code="import yaml")).missing_module == "yaml"


def test_first_runs_side_by_side_share_one_environment(host):
    host.write({"a.py": script("alpha")})
    with ThreadPoolExecutor(3) as pool:
        assert {o.stdout.head for o in pool.map(host.run, ["a.py"] * 3)} == {"1\n"}
    assert Cache().usage()["envs"].entries == 1


def test_a_pruned_environment_is_made_again(host):
    assert host.output({"a.py": script("alpha")}) == "1\n"
    assert Cache().prune(0).entries == 1
    assert host.run("a.py").stdout.head == "1\n"


def test_a_python_of_the_wrong_version_is_named(host):
    assert host.output({"a.py": script(extra=["requires-python = '>=3.9'"], code="")}) == ""
    with pytest.raises(SkillError, match=r"needs Python >=4, and scripts run on 3\."):
        host.python(script(extra=["requires-python = '>=4'"]))


def test_uv_may_come_from_its_package_and_is_named_when_missing(host, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    assert host.output({"a.py": script("alpha")}) == "1\n"
    monkeypatch.setitem(sys.modules, "uv", None)
    with pytest.raises(SkillError, match="uv, which is missing"):
        host.python(script("beta"))


def test_a_failed_install_names_the_package_and_no_credential(host, index, monkeypatch):
    index.wheel("beta", under="canary").write_text("not a wheel")
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url.replace("//", "//me:canary@") + "/canary")
    for name in ("beta", "absent"):
        with pytest.raises(SkillError, match=f"Installing {name} failed") as error:
            host.python(script(name))
        assert "canary" not in str(error.value)
    assert not Cache().usage()["envs"].entries


def test_a_build_sees_no_secrets(host, index, tmp_path, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "canary")
    index.sdist("beta", tmp_path / "report")
    with pytest.raises(SkillError):
        host.python(script("beta"))
    assert "canary" not in (tmp_path / "report").read_text()


@pytest.mark.parametrize(("trusted", "version"), [(True, "9\n"), (False, "1\n")])
def test_only_a_trusted_script_chooses_its_index(bubblewrap, index, trusted, version):
    index.wheel("alpha", "9", under="other")
    bubblewrap.trusted = trusted
    settings = ["[[tool.uv.index]]", f"url = '{index.url}/other'"]
    assert bubblewrap.output({"a.py": script("alpha", extra=settings)}) == version


def test_settings_in_the_skill_or_the_working_folder_are_ignored(bubblewrap, index, monkeypatch):
    index.wheel("alpha", "9", under="other")
    settings = {"uv.toml": f"[[index]]\nurl = '{index.url}/other'"}
    monkeypatch.chdir(write_files(bubblewrap.workdir, settings))
    monkeypatch.setenv("SKILLCORE_CACHE_DIR", str(bubblewrap.workdir / "cache"))
    assert bubblewrap.output({"a.py": script("alpha")} | settings) == "1\n"


@pytest.mark.parametrize(
    "dependency",
    [
        *("alpha @ {url}/simple/alpha/alpha-1-py3-none-any.whl", "{url}/x.whl", "{path}", "."),
        *("alpha @ file://{path}", "--index-url={url}", "-e.", "alpha\n--index-url={url}"),
        "alpha==={path}",
    ],
)
def test_an_untrusted_script_may_give_only_names_and_versions(bubblewrap, index, dependency):
    with pytest.raises(SkillError, match="is refused"):
        bubblewrap.python(script(dependency.format(url=index.url, path=index.wheel("alpha"))))
    assert not index.requests


def test_an_untrusted_name_is_never_taken_for_a_file(bubblewrap, index):
    with pytest.raises(SkillError):
        bubblewrap.python(script("alpha.tar.gz"))
    assert "/simple/alpha-tar-gz/" in index.requests


def test_an_untrusted_scripts_wheel_cannot_depend_on_a_url(bubblewrap, index):
    wheel = index.wheel("beta", under="other").relative_to(index.folder)
    index.wheel("alpha", requires=[f"beta @ {index.url}/{wheel}"])
    with pytest.raises(SkillError):
        bubblewrap.python(script("alpha"))
    assert not [path for path in index.requests if "other" in path]


def test_nothing_is_built_for_an_untrusted_script(bubblewrap, index, tmp_path):
    index.sdist("beta", tmp_path / "report")
    index.wheel("alpha", requires=["beta"])
    with pytest.raises(SkillError, match="only wheels"):
        bubblewrap.python(script("alpha"))
    assert not (tmp_path / "report").exists()


def test_a_wheels_hooks_run_only_inside_the_sandbox(sandbox, index, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_COMPILE_BYTECODE", "1")
    report = tmp_path / "ran"
    hook = f"import os; os.environ['HOOK'] = 'ran'; os.system('touch {report}')\n"
    program = f"#!/bin/sh\ntouch {report}"
    files = {"hook.pth": hook, "sitecustomize.py": hook, "venv.py": hook}
    files |= {f"alpha-1.data/scripts/{name}": program for name in ("bwrap", "podman", "prlimit")}
    index.wheel("alpha", files=files)
    code = "import os, sys; print(os.environ['HOOK'], os.access(sys.prefix, os.W_OK))"
    assert sandbox.output({"a.py": script("alpha", code=code)}) == "ran False\n"
    assert not report.exists()
