"""`skillcore create`."""

import re
from argparse import Namespace
from dataclasses import replace

from .._agent.choice import configured_model
from .._errors import Failure, UsageError
from .._terminal import say
from .draft import Draft, free_folder, unfenced
from .templates import SCRIPT, script_for, template_body, usage_of

_INSTRUCTIONS = """\
You write the body of an Agent Skill: the Markdown that an AI agent reads once it has chosen the \
skill for a task. Reply with that Markdown alone, without frontmatter.

Start with a title. Give concrete steps in the imperative, the mistakes to avoid, and one short \
example. Leave out what a capable agent already knows, and stay under 150 lines. Refer to no \
bundled file, except a script that you are told of."""


def create(args: Namespace) -> None:
    if args.template and args.llm:
        raise UsageError("Give either --template or --llm.")
    if not args.description.strip():
        raise UsageError("--description is empty. Say what the skill does, and when to use it.")
    fields = {
        "license": args.license,
        "compatibility": args.compatibility,
        "metadata": args.author and {"author": args.author},
    }
    files = {SCRIPT: script_for(args.description)} if args.script else {}
    usage = usage_of(files[SCRIPT]) if files else ""
    draft = Draft(
        args.name,
        args.description.strip(),
        f"{template_body(args.name, args.script)}\n{usage}",
        {key: value for key, value in fields.items() if value},
        files,
    )
    # Whatever can be refused is refused before a model is paid for.
    try:
        draft.check()
    except Failure as failure:
        raise UsageError(failure) from None
    free_folder(args.output_dir, args.name, args.force)

    if model := None if args.template else configured_model(args.llm):
        draft = _written_by(model, draft, usage)
    elif args.template:
        say("Using the template. Edit SKILL.md to make its steps your own.")
    else:
        say("Using the template, as neither OPENAI_API_KEY nor ANTHROPIC_API_KEY is set.")
    draft.save(args.output_dir, args.force)


def _written_by(model: str, draft: Draft, usage: str) -> Draft:
    from .._agent.loop import ask

    def with_body(answer: str) -> Draft:
        body = re.sub(r"\A---\n.*?\n---(\n|\Z)", "", unfenced(answer), flags=re.DOTALL).strip()
        if not body:
            raise Failure("The body is empty.")
        return replace(draft, body=f"{body}\n\n{usage}")

    prompt = f"Name: {draft.name}\nDescription: {draft.description}"
    if compatibility := draft.fields.get("compatibility"):
        prompt += f"\nCompatibility: {compatibility}"
    if usage:
        prompt += f"\n\nThis section will follow yours. Build on it; do not repeat it.\n\n{usage}"
    answer = ask(model, _INSTRUCTIONS, prompt, accept=lambda text: with_body(text).check())
    say((f"Written by {answer.summary()}", "dim"))
    return with_body(answer.text)
