"""An agent with skills on OpenAI's own client. It needs OPENAI_API_KEY."""

from pathlib import Path

from openai import OpenAI

from skillcore import Toolkit
from skillcore_openai import ResponsesSkills

here = Path(__file__).parent
skills = ResponsesSkills(Toolkit(here / "skills", workdir=here))  # scripts work beside sales.csv

client = OpenAI()
history = [{"role": "user", "content": "Which region sold the most in sales.csv?"}]
while True:
    response = client.responses.create(
        model="gpt-6.1-terra", instructions=skills.instructions, tools=skills.tools, input=history
    )
    history += response.output
    if not (answers := skills.answer(history)):
        break
    history += answers
print(response.output_text)
