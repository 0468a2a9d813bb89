import os
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

from skillcore_cli._commands import COMMANDS
from skillcore_cli._errors import Failure
from skillcore_cli._files import staged_folder
from skillcore_cli._parser import build_parser
from tests.cli.reference import PAGE, reference
from tests.support.skills import write_files, write_skill

posix = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal or a POSIX shell")


@pytest.fixture
def on_terminal(entry_point, tmp_path):
    def run(*args, **env):
        ours, theirs = os.openpty()
        env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **env}
        shown = b""
        with subprocess.Popen(
            [entry_point, *args], cwd=tmp_path, env=env, stdout=theirs, stderr=theirs
        ):
            os.close(theirs)
            with suppress(OSError), open(ours, "rb", buffering=0) as screen:
                while data := screen.read(4096):
                    shown += data
        return shown.decode()

    return run


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "Run: python -m tests.cli.reference"


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_every_help_has_examples_that_parse(command, capsys):
    with pytest.raises(SystemExit):
        build_parser().parse_args([command.name, "--help"])
    assert f"examples:\n  {command.examples[0]}" in capsys.readouterr().out
    for example in command.examples:
        if example.startswith("skillcore "):
            words = shlex.split(example.partition(" > ")[0], comments=True)
            assert build_parser().parse_args(words[1:]).handler == command.handler


@pytest.mark.parametrize(
    ("args", "code", "said"),
    [
        (["lst"], 2, "Did you mean list?"),
        (["list", "--bogus"], 2, "See `skillcore list --help`"),
        (["show"], 2, "NAME"),
        (["validate"], 2, "Say what to validate"),
        (["list", "--dirs", "nowhere"], 1, "nowhere"),
        (["prompt", "--output", "."], 1, "directory"),
    ],
)
def test_a_mistake_gives_one_line_and_its_exit_code(cli, args, code, said):
    result = cli(*args, code=code)
    [line] = result.stderr.splitlines()
    assert line.startswith("error: ")
    assert said in line
    assert not result.stdout


@posix
@pytest.mark.parametrize("args", [["--help"], ["list", "--dirs", "."]])
def test_colour_is_only_for_a_terminal_that_wants_it(cli, on_terminal, tmp_path, args):
    write_skill(tmp_path, "pdf")
    assert "\x1b[" in on_terminal(*args)
    assert "\x1b" not in on_terminal(*args, NO_COLOR="1")
    assert "\x1b" not in cli(*args).stdout


@posix
@pytest.mark.parametrize(
    "command", [["list", "-v"], ["list", "--json"], ["show", "odd"], ["prompt"], ["check"]]
)
def test_a_skill_cannot_drive_the_terminal(on_terminal, tmp_path, command):
    title = "\x1b]0;owned\x07"
    description = r'"[red]Hi[/red] \e]0;owned\a \x9b2J"'
    write_skill(tmp_path, f"{title}/odd", description, f"{title} [red]Hi[/red] [a](b.md)")
    shown = on_terminal(*command, "--dirs", ".")
    assert "]0;owned" in shown
    assert not {"\x07", "\x9b"} & set(shown)
    assert "\x1b]" not in shown
    assert command == ["check"] or "[red]Hi[/red]" in shown


@posix
def test_a_closed_pipe_gives_one_line(entry_point, tmp_path):
    write_skill(tmp_path, "pdf")
    reader, writer = os.pipe()
    os.close(reader)
    command = [entry_point, "list", "--dirs", tmp_path]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, "Stopped: the output was closed.\n")


@pytest.mark.parametrize("args", [["--help"], ["list", "--dirs", "."]])
def test_starting_imports_nothing_heavy(cli, tmp_path, args):
    write_skill(tmp_path, "pdf")
    imports = cli(*args, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "argparse" in imported
    assert not imported & {"rich", "shtab", "pydantic", "asyncio", "subprocess", "fsspec", "git"}


@pytest.mark.parametrize("package", ["pydantic_ai", "openai"])
def test_a_missing_extra_is_named(tmp_path, home, package):
    write_skill(tmp_path, "pdf")
    program = f"import sys, skillcore_cli as c; sys.modules[{package!r}] = None; sys.exit(c.main())"
    env = {**os.environ, "OPENAI_API_KEY": "key", "OPENAI_BASE_URL": "http://127.0.0.1:1"}
    command = [sys.executable, "-c", program, "run", "Hello", "--skills", tmp_path]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    [line] = result.stderr.splitlines()
    assert 'pip install ".[agent]"' in line
    assert result.returncode == 1


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(("typed", "offered"), [("val", "validate"), ("create --sc", "--script")])
def test_bash_completes_commands_and_options(cli, typed, offered):
    script = cli("completion", "bash").stdout + (
        f"COMP_WORDS=(skillcore {typed}); COMP_CWORD={len(typed.split())}\n"
        '_shtab_skillcore; echo "${COMPREPLY[@]}"'
    )
    result = subprocess.run(["bash"], input=script, capture_output=True, text=True)
    assert result.stdout.split() == [offered]


def test_an_interrupted_write_leaves_the_old_folder_and_nothing_else(tmp_path):
    write_files(tmp_path, {"pdf/SKILL.md": "old"})
    with pytest.raises(KeyboardInterrupt), staged_folder(tmp_path / "pdf", replace=True) as folder:
        write_files(folder, {"SKILL.md": "new"})
        raise KeyboardInterrupt
    assert os.listdir(tmp_path) == ["pdf"]
    assert (tmp_path / "pdf/SKILL.md").read_text() == "old"


def test_a_folder_that_appears_meanwhile_is_not_replaced(tmp_path):
    with pytest.raises(Failure, match="already exists"), staged_folder(tmp_path / "pdf"):
        write_files(tmp_path, {"pdf/SKILL.md": "theirs"})
    assert (tmp_path / "pdf/SKILL.md").read_text() == "theirs"
