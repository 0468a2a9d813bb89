"""A Pydantic AI agent with skills. It needs the openai package and OPENAI_API_KEY."""

from pathlib import Path

from pydantic_ai import Agent

from skillcore import Toolkit
from skillcore_pydantic_ai import SkillsCapability

here = Path(__file__).parent
skills = Toolkit(here / "skills", workdir=here)  # scripts work beside sales.csv

agent = Agent("openai:gpt-6.1-terra", capabilities=[SkillsCapability(skills)])
print(agent.run_sync("Which region sold the most in sales.csv?").output)
