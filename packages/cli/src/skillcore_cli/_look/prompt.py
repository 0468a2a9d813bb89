"""`skillcore prompt`."""

from argparse import Namespace
from pathlib import Path
from xml.etree import ElementTree

from .._files import write_file
from .._library import load_registry, pick_skills, warn_of_skipped
from .._terminal import count, safe, say, warn, write


def prompt(args: Namespace) -> None:
    registry = load_registry(args.dirs)
    if args.skills:
        registry = pick_skills(args.skills, registry)
    warn_of_skipped(registry)

    hidden = [skill.name for skill in registry.values() if skill.disable_model_invocation]
    for name in hidden if args.skills else ():
        warn(f"{name} is left out: it sets disable-model-invocation.")

    block = ElementTree.Element("available_skills")
    for skill in registry.select(exclude=hidden).prefetch().values():
        path = safe(skill.local_path())
        entry = ElementTree.SubElement(block, "skill", name=skill.name, path=path)
        ElementTree.SubElement(entry, "description").text = safe(skill.description)
    ElementTree.indent(block)
    text = ElementTree.tostring(block, "unicode", short_empty_elements=False) + "\n"

    if args.output:
        write_file(Path(args.output).expanduser(), text.encode())
        say(("Wrote ", "bold green"), f"{count(len(block), 'skill')} to {args.output}")
    else:
        write(text)
