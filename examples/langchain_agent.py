"""A LangChain agent with skills. It needs langchain, langchain-openai and OPENAI_API_KEY."""

from pathlib import Path

from langchain.agents import create_agent

from skillcore import Toolkit
from skillcore_langchain import SkillsMiddleware

here = Path(__file__).parent
skills = Toolkit(here / "skills", workdir=here)  # scripts work beside sales.csv

agent = create_agent("openai:gpt-6.1-terra", middleware=[SkillsMiddleware(skills)])
result = agent.invoke({"messages": "Which region sold the most in sales.csv?"})
print(result["messages"][-1].text)
