import os
import shutil
import subprocess
from functools import cache

import pytest

from skillcore import (
    ORIGIN_MARKER,
    BubblewrapExecutor,
    ContainerExecutor,
    HostExecutor,
    Registry,
    ScriptRequest,
)
from skillcore._execution.runner import Runner
from tests.support.skills import write_skill

IMAGE = "localhost/skillcore-test"
PODMAN = "podman --runtime runc --cgroup-manager cgroupfs --events-backend none".split()  # noqa: SIM905


def container(**settings):
    return ContainerExecutor(IMAGE, engine=PODMAN, options=["--pull=never"], **settings)


MAKERS = {"host": HostExecutor, "bubblewrap": BubblewrapExecutor, "container": container}


@cache
def why_not(kind):
    if kind == "container":
        if not shutil.which("podman"):
            return "Podman is not installed."
        if subprocess.run([*PODMAN, "image", "exists", IMAGE]).returncode:
            return "The test image is missing: run .ci/container-image."
    return MAKERS[kind]().unavailable()


class Bench:
    """A skill, a working folder and one kind of executor. A sandbox's skill is untrusted."""

    def __init__(self, kind, folder):
        if reason := why_not(kind):
            (pytest.fail if os.environ.get("SKILLCORE_REQUIRE_SANDBOX") else pytest.skip)(reason)
        self.kind = kind
        self.trusted = kind == "host"
        self.folder = folder / "skills" / "demo"
        self.workdir = folder / "work"
        self.workdir.mkdir(exist_ok=True)
        self.executor = MAKERS[kind]()

    def configure(self, **settings):
        self.executor = MAKERS[self.kind](**settings)

    def write(self, files):
        marker = {} if self.trusted else {ORIGIN_MARKER: "{}"}
        write_skill(self.folder.parent, self.folder.name, files=files | marker)

    def run(self, script, *args, stdin=None, env=None, cancelled=None, protect=(), **settings):
        (skill,) = Registry.load(self.folder).values()
        assert skill.trusted == self.trusted
        runner = Runner(
            executor=self.executor if self.trusted else None,
            sandbox=None if self.trusted else self.executor,
            **{"python": None, "packages": {}, "timeout": 60, "output_limit": 4000} | settings,
        )
        return runner.run(
            ScriptRequest(skill, script, args, stdin),
            workdir=str(self.workdir),
            env=env or {},
            cancelled=cancelled,
            protect=protect,
        )

    def python(self, code, *args, **settings):
        self.write({"scripts/main.py": code})
        return self.run("scripts/main.py", *args, **settings)

    def shell(self, code, *args, **settings):
        self.write({"scripts/main.sh": code})
        return self.run("scripts/main.sh", *args, **settings)

    def output(self, files, *args, **settings):
        """What the first of `files` prints. It must succeed."""
        self.write(files)
        outcome = self.run(next(iter(files)), *args, **settings)
        assert outcome.exit_code == 0, outcome
        return outcome.stdout.head


@pytest.fixture(params=["host", "bubblewrap", "container"])
def anywhere(request, tmp_path):
    return Bench(request.param, tmp_path)


@pytest.fixture(params=["bubblewrap", "container"])
def sandbox(request, tmp_path):
    return Bench(request.param, tmp_path)


@pytest.fixture
def host(tmp_path):
    return Bench("host", tmp_path)


@pytest.fixture
def bubblewrap(tmp_path):
    return Bench("bubblewrap", tmp_path)
