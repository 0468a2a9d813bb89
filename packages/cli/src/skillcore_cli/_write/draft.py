"""A skill that is not on disk yet, and the one way that it gets there."""

import os
import re
import shlex
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from skillcore import validate

from .._errors import Failure
from .._files import refuse_existing, staged_folder
from .._terminal import out, say, short_path


@dataclass(frozen=True)
class Draft:
    name: str
    description: str
    body: str
    fields: dict[str, object] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)

    def check(self) -> None:
        """Fail, with every fault, unless this would be a valid skill."""
        if fault := name_fault(self.name):
            raise Failure(fault)
        with tempfile.TemporaryDirectory() as scratch:
            self._write(Path(scratch, self.name))
            reports = validate(Path(scratch, self.name))
        if faults := [p.message for r in reports for p in r.problems if p.severity == "error"]:
            raise Failure(" ".join(faults))

    def save(self, output_dir: str, force: bool) -> None:
        self.check()
        target = free_folder(output_dir, self.name, force)
        with staged_folder(target, replace=force) as folder:
            self._write(folder)
        shown = short_path(target)
        say(("Created ", "bold green"), (self.name, "bold"))
        for file in ("SKILL.md", *sorted(self.files)):
            out(os.path.join(shown, file))
        say((f'Try it: skillcore run "YOUR TASK" --skills {shlex.quote(shown)}', "dim"))

    def _write(self, folder: Path) -> None:
        fields = {"name": self.name, "description": self.description, **self.fields}
        header = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=10_000)
        text = f"---\n{header}---\n\n{self.body.strip()}\n"
        for file, content in {**self.files, "SKILL.md": text}.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(content.encode(errors="replace"))
            if content.startswith("#!"):
                (folder / file).chmod(0o755)


def name_fault(name: str) -> str | None:
    """Asked before a name is joined to any path."""
    words = re.findall(r"[^\W_]+", name.lower())
    if name == "-".join(words) and 0 < len(name) <= 64:
        return None
    example = "-".join(words)[:64].rstrip("-") or "my-skill"
    return (
        f"{name[:80]!r} cannot be a skill's name. Use up to 64 lowercase letters, digits and "
        f"single hyphens, as in {example}."
    )


def free_folder(output_dir: str, name: str, force: bool) -> Path:
    target = Path(output_dir).expanduser().absolute() / name
    is_other = target.exists() and not (target / "SKILL.md").is_file()
    if is_other and (not target.is_dir() or any(target.iterdir())):
        raise Failure(
            f"{short_path(target)} already exists and is not a skill, so even --force will not "
            "replace it. Choose another name."
        )
    if not force:
        refuse_existing(target)
    return target


def unfenced(answer: str) -> str:
    """Models often put a whole document in one code block."""
    fenced = re.fullmatch(r"(`{3,})(?:markdown|md|yaml)?\n(.*)\n\1", answer.strip(), re.DOTALL)
    return (fenced[2] if fenced else answer).strip()
