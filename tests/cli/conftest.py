import os
import shutil
import subprocess
import sysconfig
from contextlib import ExitStack

import pytest

from tests.support.anthropic_stub import AnthropicStub


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    return folder


@pytest.fixture
def entry_point(home):
    return shutil.which("skillcore", path=sysconfig.get_path("scripts"))


@pytest.fixture
def cli(entry_point, tmp_path):
    """Run the installed command in `tmp_path` with a scratch HOME, and check its exit code."""

    def run(*args, code=0, env=None, cwd=tmp_path, input=""):
        result = subprocess.run(
            [entry_point, *map(str, args)],
            cwd=cwd,
            env={**os.environ, "COLUMNS": "100", **(env or {})},
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert "Traceback (most recent call last)" not in result.stderr, result.stderr
        assert result.returncode == code, result.stdout + result.stderr
        return result

    return run


@pytest.fixture
def claude(monkeypatch):
    """Configure a model that gives these replies."""
    with ExitStack() as stack:

        def start(*replies):
            stub = stack.enter_context(AnthropicStub(*replies))
            monkeypatch.setenv("ANTHROPIC_BASE_URL", stub.url)
            monkeypatch.setenv("ANTHROPIC_API_KEY", stub.key)
            return stub

        yield start
