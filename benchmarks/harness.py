"""What the benchmarks share: peers' environments, interleaved runs, and tables."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

SCRATCH = Path(os.environ.get("SKILLCORE_BENCH_DIR", f"{tempfile.gettempdir()}/skillcore-bench"))

os.environ.update(
    AGENT_FRAMEWORK_USER_AGENT_DISABLED="true",
    AWS_ACCESS_KEY_ID="dummy",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_SECRET_ACCESS_KEY="dummy",
    DO_NOT_TRACK="1",
    LANGSMITH_TRACING="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    OTEL_SDK_DISABLED="true",
    PRAISONAI_TELEMETRY_DISABLED="true",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
    SKILLCORE_CACHE_DIR=str(SCRATCH / "cache"),
)


def peer_python(name: str, *requirements: str) -> str:
    """The interpreter of an environment that holds one peer. It is made on first use."""
    folder = SCRATCH / "peers" / name
    interpreter = str(folder / "bin" / "python")
    if not (folder / "ready").exists():
        uv = {"check": True, "cwd": tempfile.gettempdir()}
        subprocess.run(["uv", "venv", "-q", "--clear", "-p", sys.executable, folder], **uv)
        install = ["uv", "pip", "install", "-q", "--compile-bytecode", "-p", interpreter]
        subprocess.run([*install, *requirements], **uv)
        (folder / "ready").touch()
    return interpreter


def own_python() -> str:
    """The interpreter of an environment with this checkout installed as a user would have it."""
    checkout = str(Path(__file__).parents[1])
    interpreter = peer_python("skillcore-installed", checkout)
    reinstall = ["uv", "pip", "install", "-q", "--compile-bytecode", "--no-deps", "--reinstall"]
    subprocess.run([*reinstall, "-p", interpreter, checkout], check=True)
    return interpreter


def run_json(*command: object, env: Mapping[str, str] | None = None) -> Any:
    """Run a driver in a new process, and parse the last line that it prints."""
    environment = {**os.environ, **(env or {})}
    output = subprocess.check_output(list(map(str, command)), env=environment, text=True)
    return json.loads(output.splitlines()[-1])


def interleave(contenders: Mapping[str, Callable[[], Any]], rounds: int) -> dict[str, list[Any]]:
    """Each contender's results. They take turns, so that noise falls on all of them alike."""
    results: dict[str, list[Any]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            results[name].append(contender())
    return results


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def median_milliseconds(work: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    timers = {name: lambda job=job: milliseconds(job) for name, job in work.items()}
    return {name: statistics.median(times) for name, times in interleave(timers, rounds).items()}


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    print(f"\n### {title}\n")
    for row in (header, ["---"] + ["--:"] * (len(header) - 1), *rows):
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
