"""MCP servers with the Skills extension, over stdio, driven by the SDK's client.

    python -m benchmarks.mcp_server [LIBRARY ...]

Without arguments, libraries of 20, 1,000 and 10,000 skills are generated.
"""

import asyncio
import os
import random
import statistics
import sys
from functools import partial
from pathlib import Path

import psutil
from mcp import Client, StdioServerParameters
from mcp.extensions.skills.client import verify_file
from mcp.extensions.skills.types import (
    GET_SKILL,
    LIST_SKILLS,
    GetSkillRequestParams,
    ListSkillsRequestParams,
)

from .harness import SCRATCH, interleave, peer_python, print_table

ROOT = Path(__file__).parent.parent
SERVERS = {
    "skillcore": "from skillcore_mcp import SkillServer; SkillServer(folder).serve_stdio()",
    "mcp": "from mcp.server import MCPServer; from mcp.extensions.skills.server import Skills;"
    "MCPServer(extensions=[Skills(folder)], log_level='ERROR').run()",
    "fastmcp": "from fastmcp import FastMCP;"
    "from fastmcp.skills.provider import SkillsDirectoryProvider;"
    "FastMCP(providers=[SkillsDirectoryProvider(folder)]).run(show_banner=False)",
}
MEASURES = (
    "Start and read one skill, ms",
    "Start and list all, ms",
    "List all again, ms",
    "Get and read a skill, ms",
    "Memory after listing, MB",
)
READS = 20


def generated(count):
    """Skills with a body of 6 kB and four files of 10 kB."""
    library = SCRATCH / f"mcp-library-{count}"
    for number in range(count):
        folder = library / f"skill-{number:05}"
        if not (folder / "SKILL.md").exists():
            (folder / "references").mkdir(parents=True, exist_ok=True)
            text = random.Random(number).randbytes
            for name in "abcd":
                (folder / f"references/{name}.md").write_text(text(5000).hex())
            header = f"name: {folder.name}\ndescription: Does {text(100).hex(' ', 4)}."
            (folder / "SKILL.md").write_text(f"---\n{header}\n---\n\n{text(3000).hex()}\n")
    return library


async def measure(python, code, library):
    names = sorted(os.listdir(library))
    server = StdioServerParameters(
        command=python,
        args=["-c", f"import sys; folder = sys.argv[1]; {code}", str(library)],
        env={**os.environ, "FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_LOG_LEVEL": "ERROR"},
    )
    # With the version given there is no handshake, which a slow start would time out.
    async with Client(server, mode="2026-07-28") as client:
        [process] = psutil.Process().children()

        async def read(name):
            uri = f"skill://{name}/SKILL.md"
            entry = await client.request(GET_SKILL, GetSkillRequestParams(uri=uri))
            [file] = (await client.read_resource(uri, cache_mode="bypass")).contents
            verify_file(entry.skill, "SKILL.md", file.text.encode())

        async def count(cursor=None):
            page = await client.request(LIST_SKILLS, ListSkillsRequestParams(cursor=cursor))
            return len(page.skills) + (await count(page.next_cursor) if page.next_cursor else 0)

        def cpu():
            return sum(process.cpu_times()[:2]) * 1000

        await read(names[-1])
        first = cpu()
        assert await count() == len(names)
        listed = cpu()
        await count()
        again = cpu()
        for name in names[:READS]:
            await read(name)
        each = (cpu() - again) / READS
        return first, listed, again - listed, each, process.memory_info().rss / 1e6


def main():
    ours = peer_python("skillcore-mcp", "-e", f"{ROOT}[mcp]")
    pythons = {"skillcore": ours, "mcp": ours, "fastmcp": peer_python("fastmcp", "fastmcp==4.2.12")}

    def run(name, library):
        return asyncio.run(measure(pythons[name], SERVERS[name], library))

    for library in sys.argv[1:] or map(generated, (20, 1000, 10_000)):
        results = interleave({name: partial(run, name, library) for name in SERVERS}, rounds=3)
        rows = []
        for index, label in enumerate(MEASURES):
            medians = [statistics.median(run[index] for run in results[name]) for name in SERVERS]
            rows.append([label, *medians, min(medians[1:]) / medians[0] if all(medians) else "-"])
        title = f"{len(os.listdir(library)):,} skills (times are the server's CPU)"
        print_table(title, ["", *SERVERS, "Best peer / skillcore"], rows)


if __name__ == "__main__":
    main()
