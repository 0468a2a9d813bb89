"""Starting from S3 and from Git, beside pydantic-ai-skills. S3 is MinIO if that is on PATH.

Each start is a new process. "Cold" has an empty cache, and "warm" the cache of an earlier start.
"""

import random
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import SCRATCH, interleave, peer_python, print_table, run_json
from tests.support.git_server import GitServer
from tests.support.s3_server import KINDS, S3Server
from tests.support.skills import skill_md

DRIVER = Path(__file__).parent / "drivers/remote.py"
PEER = "pydantic-ai-skills"
SKILLS = 200
# Both contenders run from bytecode, as installed packages do. The untimed first start writes it.
BYTECODE = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(SCRATCH / "bytecode")}
ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 5


def library(asset_bytes: int) -> dict[str, bytes]:
    """200 skills with 1,100 files. Half of the skills have an asset, which does not compress."""
    chance = random.Random(0)
    files = {}
    for number in range(SKILLS):
        name = f"skill-{number:03}"
        text = "\n".join(f"Step {step}: {chance.random()}" for step in range(150))
        own = {"SKILL.md": skill_md(name, body=text), "scripts/run.py": f"print({number})"}
        own |= {f"references/{part}.md": f"{part}\n{text}" for part in "abc"}
        files |= {f"skills/{name}/{path}": content.encode() for path, content in own.items()}
        if number % 2:
            files[f"skills/{name}/assets/data.bin"] = chance.randbytes(asset_bytes)
    return files


def compare(title: str, server: S3Server | GitServer, kind: str, url: str, scratch: Path) -> None:
    pythons = {
        "skillcore": sys.executable,
        # From 3.3, GitPython clones only with Git 2.52 or later, which few systems have.
        PEER: peer_python(f"{PEER}-remote", f"{PEER}[git,s3]==2.1.0", "gitpython<3.3"),
    }

    def start(who: str, cache: str, *, address: str = url) -> dict[str, float]:
        env = BYTECODE | {"SKILLCORE_CACHE_DIR": cache}
        if isinstance(server, S3Server):
            env |= server.env | {"AWS_ENDPOINT_URL": address, "AWS_DEFAULT_REGION": "us-east-1"}
        server.requests.clear()
        result = run_json(pythons[who], DRIVER, who, kind, address, cache, env=env)
        assert result["skills"] == SKILLS
        return result | {"requests": len(server.requests)}

    def cold_then_warm(who: str) -> dict[str, dict[str, float]]:
        with tempfile.TemporaryDirectory(dir=scratch) as cache:
            return {"cold": start(who, cache), "warm": start(who, cache)}

    def requests(who: str) -> dict[str, float]:
        """Counted apart, because the relay that counts for S3 would slow every request down."""
        with tempfile.TemporaryDirectory(dir=scratch) as cache:
            return {state: start(who, cache, address=server.url)["requests"] for state in states}

    states = ("cold", "warm")
    counts = {who: requests(who) for who in pythons}
    runs = interleave({who: lambda who=who: cold_then_warm(who) for who in pythons}, ROUNDS)
    rows = []
    for state in states:
        for measure, label in (("load", "ms"), ("total", "ms with imports"), ("", "requests")):
            ours, theirs = (
                statistics.median(run[state][measure] for run in runs[who])
                if measure
                else counts[who][state]
                for who in pythons
            )
            rows.append([f"{state}, {label}", ours, theirs, f"{theirs / ours:.1f}x"])
    print_table(title, ["Start", "skillcore", PEER, "Ratio"], rows)


def pinned(server: GitServer, commit: str, scratch: Path) -> None:
    command = (sys.executable, DRIVER, "skillcore", "git", server.url, scratch, commit)
    env = BYTECODE | {"SKILLCORE_CACHE_DIR": str(scratch / "pinned")}
    run_json(*command, env=env)
    server.requests.clear()
    runs = [run_json(*command, env=env) for _ in range(ROUNDS)]
    times = [statistics.median(run[measure] for run in runs) for measure in ("load", "total")]
    row = ["warm", *times, len(server.requests), sum(run["processes"] for run in runs)]
    header = ["Start", "ms", "ms with imports", "Requests", "Subprocesses"]
    print_table("Git, pinned to a commit (the peer cannot pin)", header, [row])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        with S3Server(KINDS[-1]) as s3:
            s3.put("acme", library(asset_bytes=20_000))
            compare(f"S3 ({s3.kind}), 200 skills, 1,100 files", s3, "s3", s3.direct_url, scratch)
        with GitServer(scratch) as git:
            commit = git.commit(library(asset_bytes=500_000))
            git.git("gc", "-q")
            compare("Git over HTTP, with 50 MB of assets", git, "git", git.url, scratch)
            pinned(git, commit, scratch)


if __name__ == "__main__":
    main()
