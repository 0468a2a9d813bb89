"""`skillcore list` and `skillcore eligible`."""

from argparse import Namespace
from collections.abc import Collection, Iterator

from skillcore import Skill

from .._errors import UsageError
from .._library import left_out, load_registry, say_problem, warn_of_skipped
from .._terminal import Part, count, out, out_json, out_wrapped, say, short_path

_BEST = 10
_SHOWN_ALREADY = ("name", "description")


def list_skills(args: Namespace) -> None:
    registry = load_registry(args.dirs)
    if args.json:
        out_json([_record(skill) for skill in registry.values()])
    else:
        for skill in registry.values():
            _show(skill, whole=args.verbose)

    problems = registry.problems if args.verbose else left_out(registry)
    for problem in problems:
        say_problem(problem)
    if not (registry or args.dirs):
        say("No skills are in the usual folders, such as .agents/skills. Use --dirs, or `create`.")
    elif not args.json:
        unseen = len(registry.problems) - len(problems)
        hint = f" --verbose shows {count(unseen, 'warning')} about them." if unseen else ""
        say((f"{count(len(registry), 'skill')}.{hint}", "dim"))


def eligible(args: Namespace) -> None:
    if args.limit is not None and args.limit < 1:
        raise UsageError("--limit must be 1 or more.")
    registry = load_registry(args.dirs)
    warn_of_skipped(registry)
    tools = {tool.strip().casefold() for given in args.tools for tool in given.split(",")}
    usable = {
        name: skill
        for name, skill in registry.items()
        if not skill.disable_model_invocation and (not tools or _can_work_with(skill, tools))
    }
    limit = args.limit or (len(usable) if args.task is None else _BEST)
    ranked: list[tuple[Skill, float, tuple[str, ...]]]
    if args.task is None:
        ranked = [(skill, 1.0, ()) for skill in usable.values()]
    else:
        # Enough that one is left over the limit, even if all the unusable skills rank first.
        matches = registry.search(args.task, limit + 1 + len(registry) - len(usable))
        ranked = [(m.skill, m.score, m.words) for m in matches if m.skill.name in usable]

    if args.json:
        out_json([{**_record(s), "score": score, "words": w} for s, score, w in ranked[:limit]])
    else:
        for skill, score, words in ranked[:limit]:
            scored = [(f"{score:.2f}  ", "green")] if args.task is not None else []
            _show(skill, *scored, words=words)
    if not ranked:
        say(f"None of the {count(len(registry), 'skill')} is eligible.")
    elif len(ranked) > limit:
        say((f"These are the first {limit:,}. --limit shows more.", "dim"))


def _can_work_with(skill: Skill, tools: Collection[str]) -> bool:
    declared = map(str.casefold, skill.allowed_tools)
    return all(tool in tools or tool.partition("(")[0] in tools for tool in declared)


def _record(skill: Skill) -> dict[str, object]:
    return {
        "name": skill.name,
        "description": skill.description,
        "path": skill.path,
        "trusted": skill.trusted,
        "frontmatter": {k: v for k, v in skill.frontmatter.items() if k not in _SHOWN_ALREADY},
    }


def _show(skill: Skill, *lead: Part, whole: bool = False, words: tuple[str, ...] = ()) -> None:
    marks = {
        f"v{(skill.version or '').removeprefix('v')}": skill.version,
        "untrusted": not skill.trusted,
        "hidden from the model": skill.disable_model_invocation,
    }
    notes = [(f"  {mark}", "yellow") for mark, applies in marks.items() if applies]
    out(*lead, (skill.name, "bold cyan"), *notes, (f"  {short_path(skill.path)}", "dim"))
    indent = 6 if lead else 2
    out_wrapped(skill.description, indent, max_lines=None if whole else 2)
    if words:
        out_wrapped(f"matched: {', '.join(words)}", indent, "dim")
    if whole:
        for key, value in _fields(skill):
            out_wrapped(f"{key}: {value}", indent, "dim")


def _fields(skill: Skill) -> Iterator[tuple[str, object]]:
    for key, value in [*skill.frontmatter.items(), *skill.metadata.items()]:
        if key not in (*_SHOWN_ALREADY, "metadata"):
            yield key, ", ".join(map(str, value)) if isinstance(value, list) else value
