"""The sandbox Skills capability with a lazy local source. Its tools need a live sandbox session."""

from _bench import ROOT, measure

import asyncio
import os

from agents.sandbox import Manifest
from agents.sandbox.capabilities import LocalDirLazySkillSource, Skills
from agents.sandbox.entries import LocalDir


async def discover():
    os.chdir(ROOT)  # a source outside the working directory needs a path grant
    skills = Skills(lazy_from=LocalDirLazySkillSource(source=LocalDir(src=ROOT)))
    return await skills.instructions(Manifest()) or "", []


measure(lambda: asyncio.run(discover()))
