"""Scripts run as their authors wrote them."""

import os
import shutil
import sys

import pytest

from skillcore import Registry, Requirements, SkillError, script_requirements

WORD = "WORD = 'ok'\n"
SHOW = "\nif __name__ == '__main__':\n    print(WORD)\n"

LAYOUTS = {
    "a sibling": {"scripts/a.py": "from b import WORD", "scripts/b.py": WORD},
    "the skill's root": {"scripts/deep/a.py": "from core.b import WORD", "core/b.py": WORD},
    "its own package": {"scripts/a.py": "from scripts.b import WORD", "scripts/b.py": WORD},
    "its package, and a sibling": {
        "scripts/a.py": "import scripts.b\nfrom b import WORD",
        "scripts/b.py": WORD,
    },
    "a package under src": {"src/kit/a.py": "from kit.b import WORD", "src/kit/b.py": WORD},
    "a package of its own name": {
        "tool/tool.py": "from tool.b import WORD",
        "tool/__init__.py": "",
        "tool/b.py": WORD,
    },
    "a relative name": {"my-scripts/a.py": "from .b import WORD", "my-scripts/b.py": WORD},
    "a relative name, after a BOM": {"s/a.py": "\ufefffrom .b import WORD", "s/b.py": WORD},
    "a relative name, in __main__": {"s/__main__.py": "from . import WORD", "s/__init__.py": WORD},
    "a parent package": {"s/t/a.py": "from ..b import WORD", "s/b.py": WORD},
    "the root as a package": {"scripts/a.py": "from ..lib.b import WORD", "lib/b.py": WORD},
    "a relative name, at the root": {"a.py": "from .b import WORD", "b.py": WORD},
    "a package with a standard module's name in it": {
        "s/a.py": "import json\nfrom .json import WORD\njson.dumps",
        "s/json.py": WORD,
    },
    "a root with a standard module's name in it": {
        "s/a.py": "import json\nfrom b import WORD\njson.dumps",
        "json.py": "",
        "b.py": WORD,
    },
    "an installed package with its folder's name": {
        "yaml/a.py": "from yaml.loader import Loader\nfrom b import WORD",
        "yaml/b.py": WORD,
    },
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_a_python_script_imports_from(host, files):
    script = next(iter(files))
    assert host.output(files | {script: files[script] + SHOW}) == "ok\n"


def test_a_module_keeps_its_arguments_and_can_spawn_workers(host):
    code = """
import multiprocessing, sys
from .b import WORD
def work(): return WORD
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(work), sys.argv)
"""
    printed = host.output({"s/a.py": code, "s/b.py": WORD}, "-x")
    assert printed == f"ok {[str(host.folder / 's/a.py'), '-x']}\n"


def test_a_script_can_start_a_module_of_its_skill(host):
    assert host.output({"s/a.sh": "python -m s.b", "s/b.py": "print('ok')"}) == "ok\n"


@pytest.mark.parametrize("files", [{"s/a.py": "import json"}, {"s/a.py": "from . import b"}])
def test_a_file_in_the_working_folder_is_never_imported(host, files):
    for name in ("json", "runpy", "types", "pkgutil", "warnings"):
        (host.workdir / f"{name}.py").write_text("print('planted')")
    assert host.output(files | {"s/b.py": "import json"}) == ""


@pytest.mark.parametrize(
    "line", ["#!/usr/bin/env python3", "#!/usr/bin/python3.9 -u\r", "#! /usr/bin/env -S uv run -s"]
)
def test_any_python_shebang_means_the_applications_python(host, line):
    code = f"{line}\nimport sys; print(sys.executable)"
    assert host.output({"bin/tool": code}) == f"{sys.executable}\n"


def test_another_python_can_be_configured(bubblewrap, tmp_path):
    other = tmp_path / "opt" / "bin" / "snake"
    other.parent.mkdir(parents=True)
    other.symlink_to(os.path.realpath(sys.executable))
    code = "python -c 'import sys; print(sys.prefix)'"
    printed = bubblewrap.output({"a.sh": code}, python=str(other))
    assert os.path.samefile(printed.strip(), sys.base_prefix)


@pytest.mark.parametrize("python", ["/no/such/python", "false"])
def test_a_configured_python_that_does_not_work_is_named(host, python):
    with pytest.raises(SkillError, match=python):
        host.python("", python=python)


def test_a_shebangs_options_apply_and_its_path_may_be_foreign(host):
    assert host.shell("#!/opt/homebrew/bin/bash -e\nfalse\necho on")[:2] == (1, ("", 0, ""))


def test_any_shebang_runs_in_the_sandbox(bubblewrap):
    assert bubblewrap.output({"bin/a": "#!/usr/bin/awk -f\nBEGIN { print 6 * 7 }"}) == "42\n"


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed.")
def test_node_scripts_run_and_their_missing_modules_are_named(bubblewrap):
    files = {"a.js": "console.log(require('./b'))\r\n", "b.js": "module.exports = 1"}
    assert bubblewrap.output(files | {"c.mjs": "import 'left-out'"}) == "1\n"
    assert bubblewrap.run("c.mjs").missing_module == "left-out"


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed.")
def test_typescript_runs_and_its_declarations_are_not_scripts(bubblewrap):
    files = {
        "a.ts": "import { n } from './b.mts'; console.log(n as number)",
        "b.mts": "export const n: number = 42",
        "b.d.ts": "export declare const n: number",
    }
    assert bubblewrap.output(files) == "42\n"
    assert Registry.load(bubblewrap.folder)["demo"].scripts == ("a.ts", "b.mts")


@pytest.mark.parametrize(
    "caller",
    [
        {"s/a.sh": '"$(dirname "$0")/b.sh"'},
        {"s/a.sh": 'out=$("$SKILL_DIR"/s/b.sh --lang python); echo $out'},
        {"s/a.py": "import os; os.system(os.path.join(os.path.dirname(__file__), 'b.sh'))"},
    ],
)
def test_a_helper_without_an_exec_bit_can_be_started(host, caller):
    assert host.output(caller | {"s/b.sh": "#!/bin/sh\necho ok"}) == "ok\n"


def test_a_script_that_runs_as_it_is_runs_where_it_is(host):
    files = {"a.sh": 'python3 "$(dirname "$0")/b.py"', "b.py": "#!/bin/python\nprint(__file__)"}
    assert host.output(files) == f"{host.folder}/b.py\n"


def test_a_mended_script_follows_edits(host):
    assert host.output({"a.sh": "echo 1 $SKILL_DIR\r\n"}) == f"1 {host.folder}\n"
    assert host.output({"a.sh": "echo 22\r\n"}) == "22\n"


@pytest.mark.parametrize(
    ("argument", "message"),
    [("a\0b", "null byte"), ("x" * 3_000_000, "too long")],
    ids=["nul", "long"],
)
def test_an_impossible_argument_is_explained(host, argument, message):
    with pytest.raises(SkillError, match=message):
        host.shell("true", argument)


def test_a_file_that_is_no_script_is_refused(host):
    host.write({"notes.txt": "hello"})
    with pytest.raises(SkillError, match=r"'notes\.txt' cannot be run"):
        host.run("notes.txt")


BLOCK = '# /// script\n# requires-python = ">=3.9"\n#\n# dependencies = [\n#   "a>1",\n# ]\n# ///\n'


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.py", "", Requirements("python")),
        ("a.py", BLOCK, Requirements("python", ("a>1",), ">=3.9")),
        (
            "a.py",
            "\ufeff" + BLOCK.replace("\n", " \r\n"),
            Requirements("python", ("a>1",), ">=3.9"),
        ),
        ("a.py", "# /// script\n# never closed\n", Requirements("python")),
        ("a.py", "#!/usr/bin/env -S uv run --with b\n", Requirements("python", ("b",))),
        ("a.py", "#!/usr/bin/env python2\n", Requirements("python2")),
        ("a.sh", "", Requirements("bash")),
        ("a.sh", "#!/bin/zsh -f\n", Requirements("/bin/zsh")),
        ("a.mjs", "", Requirements("node")),
    ],
)
def test_requirements_are_read_without_running_anything(host, name, text, expected):
    host.write({name: text})
    assert script_requirements(Registry.load(host.folder)["demo"], name) == expected


@pytest.mark.parametrize(
    "line",
    ["dependencies = [", "dependencies = 'a'", "dependencies = [1]", "a." * 50_000 + "a = 1"],
    ids=["unclosed", "no list", "no string", "huge"],
)
def test_a_malformed_block_is_explained(host, line):
    with pytest.raises(SkillError, match=r"block of 'scripts/main\.py'"):
        host.python(f"# /// script\n# {line}\n# ///\n")
