"""A public name needs a reason: the docs teach it."""

import ast
import re
from pathlib import Path

import skillcore


def test_each_public_name_exists_and_is_known_to_type_checkers():
    tree = ast.parse(Path(skillcore.__file__).read_text("utf-8"))
    declared = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias)} - {None}
    assert declared == {name for name in skillcore.__all__ if getattr(skillcore, name)}


def test_the_api_page_lists_each_public_name():
    page = Path("docs/api.md").read_text("utf-8")
    assert [name for name in skillcore.__all__ if not re.search(rf"`{name}\b", page)] == []
