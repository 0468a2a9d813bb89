"""What running a script costs beside a bare subprocess: python -m benchmarks.scripts

Each figure is a whole `run_skill_script` call. The bare subprocess runs the same file with the
same interpreter, and the two take turns.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import tracemalloc
import zipfile
from pathlib import Path

from benchmarks.harness import interleave, milliseconds, print_table
from skillcore import BubblewrapExecutor, Cache, Toolkit

ROUNDS = 100
SCRIPTS = {
    "plain.py": "print('ok')\n",
    "plain.sh": "echo ok\n",
    "declares.py": '# /// script\n# dependencies = ["tiny"]\n# ///\nimport tiny\nprint("ok")\n',
    "flood.sh": "head -c 1000000000 /dev/zero\n",
}


def write_skill(folder: Path) -> Path:
    (folder / "scripts").mkdir(parents=True)
    (folder / "SKILL.md").write_text("---\nname: demo\ndescription: Prints.\n---\nRun a script.\n")
    for name, text in SCRIPTS.items():
        (folder / "scripts" / name).write_text(text)
    return folder


def write_index(folder: Path) -> str:
    (folder / "tiny").mkdir(parents=True)
    name = "tiny-1-py3-none-any.whl"
    with zipfile.ZipFile(folder / "tiny" / name, "w") as wheel:
        wheel.writestr("tiny.py", "")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    (folder / "tiny" / "index.html").write_text(f'<a href="{name}">{name}</a>')
    return folder.as_uri()


def write_project(folder: Path) -> Path:
    for package in range(500):
        (place := folder / "src" / str(package // 25) / str(package)).mkdir(parents=True)
        for module in range(100):
            (place / f"{module}.py").touch()
    return folder


def caller(skill: Path, script: str, **settings):
    session = Toolkit(skill, require_load=False, **settings).session()

    def call() -> None:
        result = session.call("run_skill_script", {"skill_name": "demo", "script_name": script})
        assert not result.is_error, result.text

    return call


def compare(skill: Path, script: str, **settings) -> tuple[float, ...]:
    ours = caller(skill, script, **settings)
    ours()
    program = "bash" if script.endswith(".sh") else sys.executable
    if script == "declares.py":
        (program,) = Cache().path.glob("envs/*/venv/bin/python")

    def bare() -> None:
        subprocess.run([program, skill / "scripts" / script], capture_output=True, check=True)

    timers = {"bare": lambda: milliseconds(bare), "ours": lambda: milliseconds(ours)}
    floor, times = interleave(timers, ROUNDS).values()
    added = statistics.median(mine - theirs for theirs, mine in zip(floor, times, strict=True))
    bare_time, our_time = statistics.median(floor), statistics.median(times)
    return bare_time, our_time, our_time / bare_time, added


def main(folder: Path) -> None:
    os.environ["SKILLCORE_CACHE_DIR"] = str(folder / "cache")
    os.environ["UV_DEFAULT_INDEX"] = write_index(folder / "index")
    skill, project = write_skill(folder / "demo"), write_project(folder / "project")
    cases = [
        ("Host, Python", "plain.py", {}, 3),
        ("Host, shell", "plain.sh", {}, 3),
        ("Host, in a project of 50,000 files", "plain.py", {"workdir": project}, 3),
        ("Host, cached environment", "declares.py", {}, 10),
    ]
    sandbox = BubblewrapExecutor()
    if reason := sandbox.unavailable():
        print(f"The sandbox is left out. {reason}")
    else:
        cases += [
            ("bubblewrap, Python", "plain.py", {"executor": sandbox}, 30),
            ("bubblewrap, cached environment", "declares.py", {"executor": sandbox}, 30),
        ]
    print_table(
        f"Running a script (median ms of {ROUNDS})",
        ["Case", "Bare subprocess", "skillcore", "Ratio", "Added", "Target"],
        ([name, *compare(skill, script, **kit), target] for name, script, kit, target in cases),
    )

    flood = caller(skill, "flood.sh")
    time = milliseconds(flood)
    tracemalloc.start()
    flood()
    peak = tracemalloc.get_traced_memory()[1]
    print_table("Output", ["Case", "ms", "Peak kB allocated"], [["1 GB", time, peak // 1000]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
