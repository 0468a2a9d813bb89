"""Search's quality and speed, beside agentskills-retrieval.

    python -m benchmarks.search DATA

DATA holds skills.jsonl.xz (id, name, description, body) and queries.jsonl (set, text, gold ids).
Every run is a new process that sees each query once. Times are CPU milliseconds.
"""

import argparse
import json
import lzma
import math
import random
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

from skillcore import Registry

from .harness import interleave, peer_python, print_table, run_json

DRIVERS = Path(__file__).parent / "drivers/search"
PEER = "agentskills-retrieval"


def read_data(folder):
    with lzma.open(folder / "skills.jsonl.xz") as lines:
        skills = [json.loads(line) for line in lines]
    names = {skill["id"]: skill["name"] for skill in skills}
    queries = map(json.loads, (folder / "queries.jsonl").read_bytes().splitlines())
    return skills, [query | {"gold": [names[id] for id in query["gold"]]} for query in queries]


def write_library(folder, skills, suffix=""):
    for skill in skills:
        name = skill["name"] + suffix
        description = json.dumps(skill["description"], ensure_ascii=False)
        text = f"---\nname: {json.dumps(name)}\ndescription: {description}\n---\n{skill['body']}"
        (folder / name).mkdir(parents=True)
        (folder / name / "SKILL.md").write_bytes(text.encode())


def ndcg(found, gold):
    gain = sum(1 / math.log2(place + 2) for place, name in enumerate(found) if name in gold)
    return gain / sum(1 / math.log2(place + 2) for place in range(min(10, len(gold))))


def recall(found, gold):
    return len(set(found) & set(gold)) / len(gold)


def by_set(queries, runs, measure):
    """For each set of queries, `measure(found, gold, milliseconds)` of its answers in all runs."""
    values = defaultdict(list)
    for run in runs:
        for query, (found, milliseconds) in zip(queries, run["answers"], strict=True):
            values[query["set"]].append(measure(found, query["gold"], milliseconds))
    return values


def run_ours(work, cache=None):
    environment = {"SKILLCORE_CACHE_DIR": cache or tempfile.mkdtemp(dir=work)}
    driver = DRIVERS / "ours.py"
    return run_json(sys.executable, driver, work / "skills", work / "queries.json", env=environment)


def beside_the_peer(work, queries, rounds):
    peer = peer_python(PEER, f"{PEER}==0.7.0", "agentskills-fs==0.7.0")
    arguments = DRIVERS / "peer.py", work / "skills", work / "queries.json"
    runs = interleave(
        {"skillcore": lambda: run_ours(work), PEER: lambda: run_json(peer, *arguments)}, rounds
    )
    measures = {
        "nDCG@10": (mean, lambda found, gold, _: ndcg(found, gold)),
        "Recall@10": (mean, lambda found, gold, _: recall(found, gold)),
        "Median ms": (median, lambda _, __, milliseconds: milliseconds),
    }
    for title, (average, measure) in measures.items():
        ours, theirs = (by_set(queries, results, measure) for results in runs.values())
        rows = [(name, len(ours[name]) // rounds, average(ours[name]), average(theirs[name]))
                for name in ours]  # fmt: skip
        header = ["Set", "Queries", *runs, "Ours / theirs"]
        print_table(title, header, [(*row, row[2] / row[3]) for row in rows])
    print_table(
        "First search, with nothing cached (the peer indexes no bodies)",
        ["", "Skills accepted", "ms"],
        [(name, r[0]["skills"], median(run["first"] for run in r)) for name, r in runs.items()],
    )


def at_every_size(library, queries):
    """A prompt's score for its skill among others taken at random, and off-topic requests."""
    lines = (DRIVERS / "off_topic.txt").read_text().splitlines()
    off_topic = [line for line in lines if not line.startswith("#")]
    registry, chance = Registry.load(library), random.Random(0)
    prompts = chance.sample([query for query in queries if query["set"] == "prompts"], 60)
    rows = []
    for size in (1, 3, 20, 200, len(registry)):
        scores, empty = [], []
        for prompt in prompts:
            gold = prompt["gold"][0]
            others = chance.sample(sorted(registry.keys() - {gold}), size - 1)
            some = registry.select([gold, *others]) if size < len(registry) else registry
            found = {match.skill.name: match.score for match in some.search(prompt["text"], 10)}
            scores.append(found.get(gold, 0.0))
            empty += (not some.search(query) for query in off_topic)
        rows.append((size, mean(score > 0 for score in scores), median(scores), mean(empty) * 1.0))
    header = ["Skills", "Found", "Median score", "Off-topic left empty (model-labelled)"]
    print_table("Scores at every size", header, rows)


def as_it_grows(work, skills, queries):
    rows = []
    for copies in range(1, 11):
        if copies > 1:
            write_library(work / "skills", skills, f"-{copies}")
        if copies in (1, 3, 10):
            cache = tempfile.mkdtemp(dir=work)
            built, cached = run_ours(work, cache), run_ours(work, cache)
            times = by_set(queries, [cached], lambda _, __, milliseconds: milliseconds)
            firsts = built["first"], cached["first"]
            rows.append((built["skills"], *firsts, *map(median, times.values()), cached["mb"]))
    header = ["Skills", "Build ms", "From cache ms", *(f"{name} ms" for name in times), "MB"]
    print_table("Copies of the pool", header, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    skills, queries = read_data(options.data)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        write_library(work / "skills", skills)
        (work / "queries.json").write_text(json.dumps([query["text"] for query in queries]))
        beside_the_peer(work, queries, options.rounds)
        at_every_size(work / "skills", queries)
        as_it_grows(work, skills, queries)


if __name__ == "__main__":
    main()
