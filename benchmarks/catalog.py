"""From a new process to the whole catalog, beside each peer: time and peak memory.

    python -m benchmarks.catalog [--corpus FOLDER] [--huge] [--chart FILE]

Every contender is installed in an environment of its own, skillcore too. Nothing is cached on
disk but the operating system's pages, and `catalog_budget` is None.
"""

import argparse
import shutil
import statistics
from functools import partial
from pathlib import Path

from skillcore import Registry

from .chart import bar_chart
from .harness import SCRATCH, interleave, own_python, peer_python, print_table, run_json
from .libraries import SIZES, library

DRIVERS = Path(__file__).parent / "drivers/catalog"
PEERS = {
    "openai-agents": "openai-agents==0.30.0",
    "deepagents": "deepagents==0.7.61",
    "praisonaiagents": "praisonaiagents==1.7.17",
    "agent-framework": "agent-framework-core==1.29.0",
    "pydantic-ai-skills": "pydantic-ai-skills==2.1.0",
}
FIGURES = ("listed", "import_ms", "discover_ms", "total_ms", "peak_mb")


def compare(title, folder, pythons, rounds):
    drivers = {
        name: partial(run_json, python, DRIVERS / f"{name}.py", folder)
        for name, python in pythons.items()
    }
    drivers["skillcore"]()  # untimed, or the first contender alone would wait for the disk
    medians = {
        name: {figure: statistics.median(run[figure] for run in runs) for figure in FIGURES}
        for name, runs in interleave(drivers, rounds).items()
    }
    ours = medians["skillcore"]
    print_table(
        title,
        [
            "",
            "Listed",
            "Import, ms",
            "Discover, ms",
            "Both, ms",
            "Peak MB",
            "Discover, ratio",
            "Both, ratio",
        ],
        (
            [name, *its.values(), *(its[key] / ours[key] for key in ("discover_ms", "total_ms"))]
            for name, its in medians.items()
        ),
    )
    return medians


def flattened(corpus):
    """Real skills, one folder each, since most peers look no deeper."""
    folder = SCRATCH / "libraries/corpus"
    shutil.rmtree(folder, ignore_errors=True)
    for name, skill in Registry.load(corpus).items():
        if Path(skill.path).name == name:
            (folder / name).mkdir(parents=True)
            (folder / name / "SKILL.md").write_bytes(skill.read("SKILL.md"))
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="a folder of real skills, at any depth")
    parser.add_argument("--huge", action="store_true", help="also 100,000 skills (7 GB of disk)")
    parser.add_argument("--chart", help="write the 1,000-skill figures to this SVG file")
    options = parser.parse_args()

    ours = dict.fromkeys(["skillcore", "floor-yaml"], own_python())
    everyone = ours | {
        name: peer_python(f"catalog-{name}", pin, "pyyaml") for name, pin in PEERS.items()
    }
    for count, rounds in zip(SIZES, (15, 7, 3), strict=True):
        extra = {"floor-import": ours["skillcore"]} if count == SIZES[0] else {}
        medians = compare(f"Catalog of {count:,} skills", library(count), everyone | extra, rounds)
        if options.chart and count == 1000:
            times = {name: medians[name]["discover_ms"] for name in ("skillcore", *PEERS)}
            Path(options.chart).write_text(bar_chart("Discover and list 1,000 skills", times))
    if options.corpus:
        compare("Catalog of real skills", flattened(options.corpus), everyone, 5)
    if options.huge:
        compare("Catalog of 100,000 skills", library(100_000), ours, 3)


if __name__ == "__main__":
    main()
