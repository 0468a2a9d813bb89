"""From the name that a model gave to a bundled file. Only a listed file is ever the answer."""

import os
import posixpath
from collections.abc import Callable, Sequence

from .._skill.bundle import SCRIPT_SUFFIXES, SKILL_DIR, SKILL_FILE
from .._skill.errors import close_matches
from .._skill.model import Skill
from . import wording
from .offer import Offer
from .results import RefusedError

_LONGEST_PATH = 4096


def find_file(
    skill: Skill, name: str, offer: Offer, is_open: Callable[[Skill], bool]
) -> tuple[Skill, str]:
    """The skill that bundles a file, which may be a sibling or a nested one, and its path there."""
    if name in skill.files:
        return skill, name
    path = _relative(skill, name)
    if _has(skill, path):
        return skill, path
    for other, inner in _other_skills(skill, path, offer):
        if is_open(other) and _has(other, inner):
            return other, inner

    files = [*skill.files, *skill.functions.resources]
    prefix = "" if path == "." else f"{path}/"
    if contents := [file for file in files if file.startswith(prefix)]:
        raise RefusedError(
            wording.is_folder(contents if len(contents) <= 300 else _top(contents, prefix))
        )
    raise _unknown("file", skill, path, files)


def find_script(skill: Skill, name: str) -> str:
    """A script by its path, by its module name, or by any unique ending of either."""
    path = _relative(skill, name)
    if path in skill.functions.scripts or (skill.bundles(path) and _runs(skill, path)):
        return path
    scripts = [*skill.scripts, *skill.functions.scripts]
    endings = (f"/{path}", f"/{path.replace('.', '/')}")
    found = [script for script in scripts if f"/{script}".endswith(endings[0])] or [
        script for script in scripts if posixpath.splitext(f"/{script}")[0].endswith(endings)
    ]
    if len(found) > 1:
        raise RefusedError(wording.ambiguous_script(found))
    if not found:
        raise _unknown("script", skill, path, scripts)
    return found[0]


def _runs(skill: Skill, path: str) -> bool:
    return path.endswith(SCRIPT_SUFFIXES) or skill.read(path, 0, 2) == b"#!"


def _has(skill: Skill, path: str) -> bool:
    return path == SKILL_FILE or path in skill.functions.resources or skill.bundles(path)


def _relative(skill: Skill, name: str) -> str:
    """The name as a path from the skill's folder, however the instructions spelt that folder."""
    path = name[:_LONGEST_PATH].strip().replace("\\", "/")
    if placeholder := SKILL_DIR.match(path):
        path = "." + path[placeholder.end() :]
    elif os.path.isabs(path):
        path = path.removeprefix(skill.local_path().replace("\\", "/") + "/")
    return posixpath.normpath(path)


def _other_skills(skill: Skill, path: str, offer: Offer) -> list[tuple[Skill, str]]:
    """The skills that `path` may lead into, innermost first, each with the rest of the path."""
    steps = path.split("/")
    ups = steps.count("..")  # normalised, so they are all at the start
    folder = skill.home.origin.split("/")
    start, steps = folder[: max(0, len(folder) - ups)], steps[ups:]
    places = [
        (offer.by_origin.get("/".join(start + steps[:depth])), steps[depth:])
        for depth in reversed(range(len(steps)))
    ]
    # The sibling may have been linked in, or come from another source.
    if ups == 1 and steps and not any(other for other, _ in places[:-1]):
        places.append((offer.registry.get(steps[0]), steps[1:]))
    return [(other, "/".join(rest)) for other, rest in places if other]


def _top(files: Sequence[str], prefix: str) -> list[str]:
    """The files and folders directly under `prefix`."""
    names = ("".join(file[len(prefix) :].partition("/")[:2]) for file in files)
    return [prefix + name for name in dict.fromkeys(names)]


def _unknown(kind: str, skill: Skill, path: str, known: Sequence[str]) -> RefusedError:
    name = posixpath.basename(path).lower()
    same_name = [item for item in known if posixpath.basename(item).lower() == name]
    matches = same_name[:3] or close_matches(path, known)
    return RefusedError(wording.unknown_item(kind, skill.name, matches, known))
