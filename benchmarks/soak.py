"""Many conversations at once, while everything around them changes and fails.

    python -m benchmarks.soak [--seconds 120] [--conversations 500]

Half of the conversations run on threads and half on asyncio, over a local folder, an S3 server and
a Git server on loopback. Meanwhile skills are edited and deleted, the registry refreshes, and the
servers stop and return. It exits with 1 if a conversation sees another's state, a file is served
half-written, a call crashes, or processes, descriptors or memory pile up.
"""

import argparse
import asyncio
import gc
import json
import logging
import os
import random
import re
import shutil
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import psutil

from skillcore import FsspecSource, GitSource, Registry, Toolkit
from tests.support.git_server import GitServer
from tests.support.s3_server import S3Server
from tests.support.skills import skill_md

from .harness import print_table

SKILLS_PER_SOURCE = 6
# Each text repeats one version number, so that a torn or mixed one shows.
WHOLE = re.compile(r"BEGIN (\d+)(?: \1)* END")
SCRIPT = 'echo "$1" >> owners; sort -u owners\n'


def skill_files(name, version):
    text = f"BEGIN {' '.join([str(version)] * (500 + version * 37 % 900))} END"
    files = {"notes.md": text, "own.sh": SCRIPT, "SKILL.md": skill_md(name, body=text)}
    return {f"{name}/{path}": content for path, content in files.items()}


class World:
    """The three sources, and the changes that befall them."""

    def __init__(self, folder, s3, git):
        self.folder, self.s3, self.git = folder, s3, git
        self.version = 0
        for source in ("local", "s3", "git"):
            for number in range(SKILLS_PER_SOURCE):
                self.write(source, number)

    def write(self, source, number):
        self.version += 1
        files = skill_files(f"{source}-{number}", self.version)
        if source == "s3":
            self.s3.put("soak", files)
        elif source == "git":
            self.git.commit(files)
        else:
            for path, text in files.items():  # as editors save: aside, then renamed
                (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / ".saving").write_text(text)
                (self.folder / ".saving").replace(self.folder / path)

    def churn(self, stop):
        chance = random.Random(0)
        while not stop.wait(0.1):
            number = chance.randrange(SKILLS_PER_SOURCE)
            match chance.choice(["local"] * 8 + ["s3", "git", "delete"] * 2 + ["outage"]):
                case "delete":
                    shutil.rmtree(self.folder / f"local-{number}", ignore_errors=True)
                case "outage":
                    server = chance.choice([self.s3, self.git])
                    server.stop()
                    stop.wait(1)
                    server.start()
                case source:
                    self.write(source, number)


class Conversations:
    def __init__(self, kit):
        self.kit = kit
        self.counts = Counter()
        self.faults = []

    def steps(self):
        """One conversation. It yields each call to make, and is sent the result."""
        me = os.urandom(8).hex()
        session = self.kit.session()
        name = random.choice(list(self.kit.registry))
        skill = {"skill_name": name}
        read = "read_skill_resource", {**skill, "resource_name": "notes.md"}
        self.expect((yield session, *read).is_error, "a file was served before its load")
        if self.served((yield session, "load_skill", skill)):
            session = self.kit.session(json.loads(json.dumps(session.state)))
            self.expect(set(session.loaded) <= {name}, "another's skill is loaded")
            self.served((yield session, *read))
            if random.random() < 0.1:
                run = {**skill, "script_name": "own.sh", "args": [me]}
                result = yield session, "run_skill_script", run
                if not result.is_error:
                    self.counts["scripts run"] += 1
                    self.expect(result.text.endswith(f"stdout:\n{me}"), "a shared working folder")
        self.counts["conversations"] += 1

    def served(self, result):
        self.counts["error results" if result.is_error else "texts served"] += 1
        self.expect(result.is_error or WHOLE.search(result.text), "a half-written text")
        return not result.is_error

    def expect(self, condition, fault):
        if not condition:
            self.faults.append(fault)

    def on_a_thread(self, stop):
        while not stop.is_set():
            steps, result = self.steps(), None
            while step := _next(steps, result):
                stop.wait(random.random())  # the model's turn
                result = step[0].call(*step[1:])

    async def on_the_loop(self, stop):
        while not stop.is_set():
            steps, result = self.steps(), None
            while step := _next(steps, result):
                await asyncio.sleep(random.random())
                result = await step[0].acall(*step[1:])


def _next(steps, result):
    try:
        return steps.send(result)
    except StopIteration:
        return None


class Crashes(logging.Handler):
    """skillcore logs a traceback only for what it did not expect."""

    def __init__(self, faults):
        super().__init__(logging.ERROR)
        self.faults = faults

    def emit(self, record):
        self.faults.append(self.format(record))


def run_round(world, conversations, count, seconds):
    stop = threading.Event()

    async def tasks():
        await asyncio.gather(*(conversations.on_the_loop(stop) for _ in range(count // 2)))

    jobs = [lambda: world.churn(stop), lambda: asyncio.run(tasks())]
    jobs += [lambda: conversations.on_a_thread(stop)] * (count - count // 2)
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    time.sleep(seconds)
    stop.set()
    for thread in threads + [t for t in threading.enumerate() if t.name == "skillcore-refresh"]:
        thread.join()


def resources():
    gc.collect()
    me = psutil.Process()
    return len(me.children(recursive=True)), me.num_fds(), me.memory_info().rss / 2**20


def soak(scratch, s3, git, options):
    world = World(scratch / "local", s3, git)
    remote = FsspecSource("s3://soak", **s3.options), GitSource(git.url)
    kit = Toolkit(Registry.load(world.folder, *remote).trusted(), refresh_interval=0.5)
    conversations = Conversations(kit)
    logging.getLogger("skillcore").addHandler(Crashes(conversations.faults))
    threading.excepthook = lambda failure: conversations.faults.append(repr(failure.exc_value))

    samples = []
    for _ in range(options.rounds):
        run_round(world, conversations, options.conversations, options.seconds / options.rounds)
        samples.append(resources())
    print_table("After each round", ["Processes", "Descriptors", "MB"], samples)
    print_table("Work done", list(conversations.counts), [conversations.counts.values()])

    (processes, descriptors, _), last = samples[0], samples[-1]
    warm = statistics.mean(megabytes for *_, megabytes in samples[1:3])
    expect = conversations.expect
    expect(last[0] <= processes, "processes leaked")
    expect(last[1] <= descriptors + 40, "descriptors leaked")  # connection pools come and go
    expect(last[2] <= warm * 1.1, "memory grew")
    expect(
        conversations.counts["texts served"] > conversations.counts["error results"],
        "mostly errors",
    )
    expect(not kit.refresh().problems, "the registry did not recover")
    return conversations.faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--conversations", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, S3Server() as s3, GitServer(scratch) as git:
        os.environ["SKILLCORE_CACHE_DIR"] = f"{scratch}/cache"
        faults = soak(Path(scratch), s3, git, options)
    for fault, times in Counter(faults).items():
        print(f"FAULT ({times} times): {fault}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
