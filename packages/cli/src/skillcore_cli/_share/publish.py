"""`skillcore pack` and `skillcore upload`."""

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import skillcore
from skillcore import Skill
lazy from skillcore_openai import HostedSkills

from .._errors import Failure, UsageError, needs_extra
from .._files import refuse_existing, write_file
from .._terminal import count, out, out_json, progress, say, short_path, size, warn
from .sources import load_some

_TITLE_CHARACTERS = 255

# A skill's name, its id and its version.
Uploaded = tuple[str, str, str]


def pack(args: Namespace) -> None:
    skills = _skills_at(args.path)
    with progress(f"Packing {count(len(skills), 'skill')}"):
        archives = {
            _zip_path(skill, args.output, len(skills)): skillcore.pack(skill, to=args.to)
            for skill in skills
        }
    for target, data in archives.items():
        if not (args.force or (target.is_file() and target.read_bytes() == data)):
            refuse_existing(target)
    for target, data in archives.items():
        write_file(target, data)
        out(short_path(target))
    total = sum(map(len, archives.values()))
    say((f"Packed {count(len(archives), 'skill')} in {size(total)}.", "dim"))


def upload(args: Namespace) -> None:
    path = args.path or args.path_option
    if not path or (args.path and args.path_option):
        raise UsageError("Give one PATH to upload. See `skillcore upload --help`.")
    if args.title is not None:
        if args.to == "openai" or args.id:
            raise UsageError("--title names a new skill at Anthropic. OpenAI uses `name:`.")
        if not (0 < len(args.title) <= _TITLE_CHARACTERS and args.title.isprintable()):
            raise UsageError(f"--title takes one line of up to {_TITLE_CHARACTERS} characters.")
    skills = _skills_at(path)
    if len(skills) > 1 and (args.title or args.id):
        raise UsageError(f"--title and --id are for one skill, and {path} has {len(skills)}.")
    send = _to_openai if args.to == "openai" else _to_anthropic
    done: list[Uploaded] = []
    try:
        with progress(f"Uploading {count(len(skills), 'skill')}"):
            done.extend(send(skills, args))
    finally:  # what was created before a failure exists all the same
        if args.json and done:
            out_json([dict(zip(("name", "id", "version"), row, strict=True)) for row in done])
        for name, skill_id, version in () if args.json else done:
            out((name, "bold"), f"  id: {skill_id}  version: {version}")


def _skills_at(path: str) -> list[Skill]:
    """The skill in this very folder if there is one, and otherwise all those below it."""
    skills = list(load_some(path).prefetch().values())
    top = min(skills, key=lambda skill: len(skill.path))
    if top.path != top.root:
        return skills
    for skill in skills:
        if skill is not top:
            warn(f"{short_path(skill.path)} is a skill of its own, and is left out.")
    return [top]


def _zip_path(skill: Skill, output: str | None, skills: int) -> Path:
    name = f"{skill.name}.zip"
    if output is None:
        here = Path.cwd()
        return (Path(skill.path).parent if here.is_relative_to(skill.path) else here) / name
    is_folder = os.path.isdir(output) or output.endswith(("/", os.sep))
    if skills > 1 and not is_folder and output.lower().endswith(".zip"):
        raise UsageError(f"Each of these {skills} skills gets a zip. Give --output a folder.")
    target = Path(output, name) if is_folder or skills > 1 else Path(output)
    if target.resolve().is_relative_to(skill.path):
        raise UsageError(f"{target} would become part of the skill. Give --output another place.")
    return target


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    # The HTTP library's own complaint about a stray character would quote the key.
    if not (key and key.isascii() and key.isprintable()):
        raise Failure(f"There is no usable API key. Set {variable}.")
    return key


def _to_anthropic(skills: list[Skill], args: Namespace) -> Iterator[Uploaded]:
    bundles = {skill.name: skillcore.pack_files(skill, to="anthropic") for skill in skills}
    key = _key("ANTHROPIC_API_KEY")
    with needs_extra("anthropic"):
        import anthropic

    with anthropic.Anthropic(api_key=key) as client:
        for name, files in bundles.items():
            if args.id:
                yield name, args.id, client.skills.versions.create(args.id, files=files).id
            else:
                made = client.skills.create(files=files, display_name=args.title or anthropic.omit)
                yield name, made.id, made.latest_version_id


def _to_openai(skills: list[Skill], args: Namespace) -> Iterator[Uploaded]:
    key = _key("OPENAI_API_KEY")
    with needs_extra("openai"):
        import openai

    with openai.OpenAI(api_key=key) as client:
        ids = {skills[0].name: args.id} if args.id else None
        for name, skill_id, version, changed in HostedSkills(skills).upload(client, ids=ids):
            if not changed:
                say((f"{name} is unchanged, so no version was added.", "dim"))
            yield name, skill_id, version
