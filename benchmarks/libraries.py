"""Generated libraries of any size, made from a folder of real skills.

Each copy has a name and description of its own, its template's body, and up to six of its small
files. Descriptions are clipped to the specification's limit, so that every peer takes every skill.
"""

import os
import shutil
from pathlib import Path

import yaml

from skillcore import Registry

from .harness import SCRATCH

SIZES = (20, 1000, 10_000)
TEMPLATES = Path(
    os.getenv("SKILLCORE_BENCH_SKILLS") or Path(__file__).parents[1] / "examples/skills"
)


def library(count: int) -> Path:
    folder = SCRATCH / "libraries" / f"{len(os.listdir(TEMPLATES))}-{TEMPLATES.name}-{count}"
    if not folder.exists():
        building = folder.with_suffix(".part")
        shutil.rmtree(building, ignore_errors=True)
        _build(building, count)
        building.rename(folder)
    return folder


def _build(root: Path, count: int) -> None:
    templates = [(skill, _some_files(skill)) for skill in Registry.load(TEMPLATES).values()]
    for number in range(count):
        skill, files = templates[number % len(templates)]
        name = f"{skill.name}-{number:05}"
        description = f"{skill.description[:1000]} (variant {number})"
        fields = {**skill.frontmatter, "name": name, "description": description}
        header = yaml.dump(
            fields, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, width=10**6
        )
        for path, data in {
            "SKILL.md": f"---\n{header}---\n\n{skill.instructions}\n".encode(),
            **files,
        }.items():
            (root / name / path).parent.mkdir(parents=True, exist_ok=True)
            (root / name / path).write_bytes(data)


def _some_files(skill) -> dict[str, bytes]:
    small = [file for file in skill.files if 0 < skill.size(file) <= 32_768]
    small.sort(key=lambda file: (not file.endswith((".md", ".py", ".sh")), file.count("/"), file))
    return {file: skill.read(file) for file in small[:6]}
