"""Which files belong to a skill, and which of those are scripts.

A skill bundles every file under its folder, except dotfiles, caches, virtual environments and
the folders of skills nested in it. A link counts only if it leads to another bundled file.
"""

import re
from bisect import bisect_left
from collections.abc import Collection

from . import limits
from .errors import UnreadableSkillError
from .storage import Storage

SKILL_FILE = "SKILL.md"
SKILL_FILE_SPELLINGS = (SKILL_FILE, "skill.md", "Skill.md", "SKILL.MD", "Skill.MD", "skill.MD")
MISSPELT = f"The file name should be {SKILL_FILE}. Rename it."
# The ways in which instructions name the skill's own folder.
SKILL_DIR = re.compile(r"\$\{(?:CLAUDE_)?SKILL_DIR\}|(?<![${])\{baseDir\}")

LFS_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:")

CACHES = frozenset({"__pycache__", "node_modules", "site-packages", "__MACOSX"})
VIRTUAL_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
_LITTER = (".pyc", ".pyo", "Thumbs.db", "desktop.ini")

# In a skill, these folders are its own material: a SKILL.md below them is a sample, not a skill.
MATERIAL = frozenset(
    {"assets", "evals", "example", "examples", "fixtures", "reference", "references", "samples"}
    | {"scripts", "template", "templates", "test", "testdata", "tests", "__fixtures__", "__tests__"}
)
# In a skill, a folder of this name is a library again, whatever its skills are called.
LIBRARY = "skills"

SCRIPT_FOLDERS = frozenset({"scripts", "bin"})
NODE_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
SCRIPT_SUFFIXES = (".py", ".sh", ".bash", ".zsh", ".rb", ".pl", ".ps1", *NODE_SUFFIXES)
NEVER_RUN = ("__init__.py", ".d.ts", ".d.mts", ".d.cts")
_OTHER_CODE_SUFFIXES = (".awk", ".exp", ".fish", ".ksh", ".lua", ".php", ".R", ".sed", ".tcl")
_DATA_SUFFIXES = (".csv", ".gz", ".html", ".json", ".md", ".txt", ".xml", ".xsd", ".yaml", ".yml")


def find_skill_file(names: Collection[str]) -> str | None:
    for spelling in SKILL_FILE_SPELLINGS:
        if spelling in names:
            return spelling
    return None


def find_nested_skill_file(storage: Storage, folder: str, names: Collection[str]) -> str | None:
    """Inside a skill, `docs/skill.md` is a page of its docs, unless it begins as a skill does."""
    name = find_skill_file(names)
    if name is None or name == SKILL_FILE:
        return name
    try:
        return name if b"---" in storage.read(f"{folder}/{name}", 0, 8) else None
    except OSError:
        return None


def too_many_files() -> UnreadableSkillError:
    return UnreadableSkillError(
        f"The skill has more than {limits.FILES_PER_SKILL:,} files, which is the limit. "
        "Move bulk data out of its folder."
    )


def list_files(storage: Storage, folder: str, skill_file: str) -> tuple[str, ...]:
    files: list[str] = []
    links: list[str] = []
    entries_seen = 0
    pending = [("", False)]
    for prefix, is_material in pending:
        here = f"{folder}/{prefix}"[:-1]
        if prefix.count("/") > limits.FOLDER_DEPTH:
            raise UnreadableSkillError(
                f"The skill's folders nest past the depth limit of {limits.FOLDER_DEPTH}. "
                "Flatten them."
            )
        try:
            entries = {entry.name: entry for entry in storage.entries(here)}
        except OSError:
            continue  # what cannot be listed cannot be served either
        if prefix and not VIRTUAL_ENVIRONMENT_MARKS.isdisjoint(entries):
            continue
        if prefix and not is_material and find_nested_skill_file(storage, here, entries):
            continue
        entries_seen += len(entries)
        if entries_seen > limits.FILES_PER_SKILL:
            raise too_many_files()
        for name, entry in entries.items():
            if name[0] == "." or name in CACHES or name.endswith(_LITTER):
                continue
            if entry.is_symlink():
                links.append(prefix + name)
            elif entry.is_file():
                files.append(prefix + name)
            elif entry.is_dir():
                begins_material = name in MATERIAL and not f"/{prefix}".endswith(f"/{LIBRARY}/")
                pending.append((f"{prefix}{name}/", is_material or begins_material))
    if links:
        files += _through_links(storage, folder, links, files)
    return tuple(sorted(path for path in files if path != skill_file))


def _through_links(storage: Storage, folder: str, links: list[str], files: list[str]) -> list[str]:
    """The other names that links give to bundled files."""
    real = sorted(f"{folder}/{path}" for path in files)
    aliases: list[str] = []
    for link in links:
        target = storage.resolve(f"{folder}/{link}")
        if not target.startswith(f"{folder}/"):
            continue
        # "0" follows "/", so this slice holds the target and all that is under it.
        for path in real[bisect_left(real, target) : bisect_left(real, f"{target}0")]:
            if path == target or path[len(target)] == "/":
                aliases.append(link + path[len(target) :])
        if len(aliases) > limits.FILES_PER_SKILL:
            raise too_many_files()
    return aliases


def is_likely_script(path: str) -> bool:
    """A guess from its name alone, for a file that may have a shebang but is costly to open."""
    name = path.rpartition("/")[2]
    if "." in name:
        return name.endswith(_OTHER_CODE_SUFFIXES)
    return path.partition("/")[0] in (*SCRIPT_FOLDERS, "tools")


def may_have_shebang(path: str) -> bool:
    """Whether a file without a script's suffix is worth opening to see. LICENSE is not."""
    folder, _, name = path.rpartition("/")
    if "." not in name:
        return not name[0].isupper()
    if folder.partition("/")[0] in SCRIPT_FOLDERS:
        return not name.endswith(_DATA_SUFFIXES)
    return name.endswith(_OTHER_CODE_SUFFIXES)
