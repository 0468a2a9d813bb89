"""Calls SkillsProvider's public before_run hook, as an Agent does."""

from _bench import ROOT, measure, schema

import asyncio

from agent_framework import AgentSession, SessionContext, SkillsProvider


async def discover():
    context = SessionContext(input_messages=[])
    await SkillsProvider.from_paths(ROOT).before_run(
        agent=None, session=AgentSession(), context=context, state={}
    )
    return "\n".join(context.instructions), [
        schema(t.name, t.description, t.parameters()) for t in context.tools
    ]


measure(lambda: asyncio.run(discover()))
