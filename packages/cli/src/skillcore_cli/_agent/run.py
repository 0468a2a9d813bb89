"""`skillcore run`."""

from argparse import Namespace
from pathlib import Path

from skillcore import Registry, Toolkit

from .._errors import Failure, UsageError
from .._library import load_registry, pick_skills, warn_of_skipped
from .._terminal import out, safe, say, warn
from .choice import required_model
from .documents import listing, page, read_document

_INSTRUCTIONS = (
    "You carry out one task for a person at a terminal, who cannot reply. You work in their "
    "current directory, whose files you can read. Answer in plain text, and say so if you could "
    "not finish."
)


def run(args: Namespace) -> None:
    if not args.prompt.strip():
        raise UsageError("The prompt is empty. Say what the agent should do.")
    model = required_model(args.llm)
    toolkit = Toolkit(_skills(args.skills, args.skills_dirs), workdir=".")
    from .loop import ask  # isort: skip (it checks for the extra that the adapter needs)
    from skillcore_pydantic_ai import SkillsCapability

    answer = ask(
        model,
        _INSTRUCTIONS,
        args.prompt,
        tools=[read_file],
        capabilities=[SkillsCapability(toolkit, commands=True)],
        verbose=args.verbose,
    )
    out(answer.text)
    if not args.metrics:
        say((answer.summary(), "dim"))
        return
    usage = answer.usage
    for label, value in {
        "Model": answer.model,
        "Requests": f"{usage.requests:,}",
        "Input tokens": f"{usage.input_tokens:,} ({usage.cache_read_tokens:,} cached)",
        "Output tokens": f"{usage.output_tokens:,}",
        "Time": f"{answer.seconds:.1f} s ({answer.model_seconds:.1f} s waiting for the model)",
    }.items():
        say((f"{label:<15}", "dim"), value)


def read_file(path: str, offset: int = 0) -> str:
    """Read a text file, PDF or Word document in the working directory, or list a folder there.

    Args:
        path: Relative to the working directory.
        offset: Where to continue a file that was cut.
    """
    root = Path.cwd().resolve()
    try:
        target = (root / path).resolve()
        inside = target.is_relative_to(root)
        if not inside or any(part.startswith(".") for part in target.relative_to(root).parts):
            raise Failure("Only the working directory can be read, and none of its dotfiles.")
        if target.is_dir():
            names = (safe(item.name) + "/" * item.is_dir() for item in target.iterdir())
            return listing(sorted(name for name in names if not name.startswith(".")))
    except OSError, ValueError, RuntimeError:  # too long, a null byte, a loop of links
        raise Failure("That path cannot be read.") from None
    return page(read_document(target), offset)


def _skills(picks: list[str], dirs: list[str]) -> Registry:
    registry = library = load_registry(dirs)
    if picks:
        registry = pick_skills(picks, library)
        # Names choose from the folders given, and paths add to them.
        if dirs and not any(pick in library for pick in picks):
            registry = registry.merge(library)
    warn_of_skipped(registry)
    if not registry and (picks or dirs):
        raise Failure(f"No skill could be loaded from {', '.join(picks + dirs)}.")
    if not registry:
        warn("No skills are in the usual folders. Use --skills or --skills-dirs.")
    return registry
