"""A public name needs a reason: the docs teach it."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import skillcore

NAMES = [name for name in dir(skillcore) if not name.startswith("_")]


def test_each_public_name_exists_and_is_known_to_type_checkers():
    tree = ast.parse(Path(skillcore.__file__).read_text("utf-8"))
    declared = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias)} - {None}
    assert declared == {name for name in NAMES if getattr(skillcore, name)}


@pytest.mark.parametrize("name", NAMES)
def test_each_public_name_can_be_the_first_that_is_used(name):
    subprocess.run([sys.executable, "-c", f"from skillcore import {name}"], check=True)


def test_the_api_page_lists_each_public_name():
    page = Path("docs/api.md").read_text("utf-8")
    assert [name for name in NAMES if not re.search(rf"`{name}\b", page)] == []
