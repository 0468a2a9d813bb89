"""`skillcore show`."""

from argparse import Namespace

from skillcore import Skill, Toolkit

from .._errors import Failure
from .._library import left_out, load_registry, pick_skills, place
from .._terminal import count, out, out_wrapped, short_path, size

_CHARACTERS_PER_TOKEN = 4


def show(args: Namespace) -> None:
    skill = _one_skill(args.name, args.dirs)
    loaded = _loaded_text(skill)
    sizes = {file: skill.size(file) for file in skill.files}

    trust = "" if skill.trusted else "  untrusted"
    out((skill.name, "bold cyan"), (trust, "yellow"), (f"  {short_path(skill.path)}", "dim"))
    out_wrapped(skill.description, 2)
    out(("\nOn load, the model receives", "bold"))
    out(loaded)
    if sizes:
        out(("\nFiles", "bold"))
    scripts = set(skill.scripts)
    for file, bytes_ in sizes.items():
        out((f"  {size(bytes_):>8}  ", "dim"), file, ("  script" * (file in scripts), "green"))

    entry = "" if skill.disable_model_invocation else f"{skill.name}: {skill.description}"
    out(("\nTiers", "bold"))
    for tier, cost, when in (
        ("1. Catalog entry", _text_size(entry), "in every request" if entry else "hidden"),
        ("2. Instructions", _text_size(loaded), "on load"),
        ("3. Files", f"{size(sum(sizes.values())):>8}  {count(len(sizes), 'file')}", "on demand"),
    ):
        out(f"  {tier:<17}{cost:<32}", (when, "dim"))


def _one_skill(name: str, dirs: list[str]) -> Skill:
    picked = pick_skills([name], load_registry(dirs))
    if not picked:
        problem = left_out(picked)[0]
        raise Failure(f"{place(problem)}: {problem.message}")
    outer, *others = sorted(picked.values(), key=lambda skill: len(skill.path))
    if not all(other.path.startswith(f"{outer.path}/") for other in others):
        raise Failure(f"{name} holds {len(picked):,} skills. Name one, and add --dirs {name}.")
    return outer


def _loaded_text(skill: Skill) -> str:
    if skill.disable_model_invocation and not skill.user_invocable:
        return "Nothing: neither the model nor a person may load this skill."
    toolkit = Toolkit(skill)
    if skill.disable_model_invocation:
        result = toolkit.session().activate(skill.name)
    else:
        result = toolkit.session().call(toolkit.tool_names.load, {"skill_name": skill.name})
    if result.is_error:
        raise Failure(result.text.removeprefix("Error: "))
    return result.text


def _text_size(text: str) -> str:
    tokens = count(round(len(text) / _CHARACTERS_PER_TOKEN), "token")
    return f"{size(len(text.encode(errors='replace'))):>8}  about {tokens}"
