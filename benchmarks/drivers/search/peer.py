"""The same as ours.py, for agentskills-retrieval. Skills that it refuses are left out."""

import asyncio
import contextlib
import json
import logging
import sys
import time
from pathlib import Path

from agentskills_core import SkillRegistry
from agentskills_fs import LocalFileSystemSkillProvider
from agentskills_retrieval import LexicalSelector


async def main(library, queries):
    async def timed(query):
        start = time.process_time()
        names = (await selector.select(query, limit=10)).skill_ids
        return names, (time.process_time() - start) * 1000

    registry, provider = SkillRegistry(), LocalFileSystemSkillProvider(library)
    for folder in library.iterdir():
        with contextlib.suppress(ValueError):
            await registry.register(folder.name, provider)
    selector = LexicalSelector(registry)
    _, first = await timed("first")
    answers = [await timed(query) for query in queries]
    return {"skills": len(registry.list_skills()), "first": first, "answers": answers}


logging.disable()
print(json.dumps(asyncio.run(main(Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text())))))
