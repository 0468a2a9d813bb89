"""A skill as the bundle that providers take: one folder, named after it, with SKILL.md on top.

- A bundle holds SKILL.md and `skill.files`, as they are now.
- Every file keeps its bytes, except a SKILL.md that a strict reader would take differently.
- Nothing is dropped or renamed to fit a service. What does not fit is refused, by its size where
  that tells, and so before it is read.
"""

import io
import re
import zipfile
from typing import Any, Literal, NamedTuple

import yaml

from . import document, limits
from .bundle import SKILL_FILE
from .errors import SkillError, UnreadableSkillError
from .header import name_faults, read_header
from .model import Skill

Service = Literal["anthropic", "openai"]

_MB = 1_000_000
_FOLDER_NAME = re.compile(r'(?!\.)[^/\\:*?"<>|]+(?<![. ])')  # on any system
_FRONTMATTER = re.compile(rb"---\r?\n(.*?\n)---\r?(?:\n|\Z)", re.DOTALL)
_XML_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_PROGRAMS = (b"#!", b"\x7fELF")


class _Limits(NamedTuple):
    owner: str
    files: int = limits.FILES_PER_SKILL + 1
    file_bytes: int = 250 * _MB
    total_bytes: int = 250 * _MB
    zip_bytes: int = 260 * _MB


_LIMITS = {
    None: _Limits("skillcore"),
    "anthropic": _Limits("Anthropic", total_bytes=30 * _MB),
    "openai": _Limits("OpenAI", files=500, file_bytes=25 * _MB, zip_bytes=50 * _MB),
}


def pack_files(skill: Skill, *, to: Service | None = None) -> list[tuple[str, bytes]]:
    """Each file of a skill as `("name/path", content)`, SKILL.md first.

    With `to`, a skill that this service would reject raises a `SkillError` instead.
    """
    if to not in _LIMITS:
        raise SkillError(f"There is no service {to!r}. Choose 'anthropic' or 'openai'.")
    home = skill.home
    try:
        _check_skill(skill, to)
        files = home.list_files()
        _check_paths(files, to)
        size, *sizes = _sizes_within_limits(skill, (home.file_name, *files), _LIMITS[to])
        packed = [(f"{skill.name}/{SKILL_FILE}", _skill_file(skill, size, to))]
        if files:
            skill.local_path()  # a remote skill's files come in one go, and not one by one
        for file, size in zip(files, sizes, strict=True):
            data = home.storage.read(f"{home.folder}/{file}", 0, size) if size else b""
            packed.append((f"{skill.name}/{file}", data))
    except OSError as error:
        raise _refusal(skill, f"{error.filename!r} cannot be read: {error.strerror}.") from error
    except (_UnfitError, UnreadableSkillError) as error:
        raise _refusal(skill, str(error)) from None
    return packed


def pack(skill: Skill, *, to: Service | None = None) -> bytes:
    """`pack_files` as a zip. Its bytes depend on the files' names and content, and nothing else."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in pack_files(skill, to=to):
            member = zipfile.ZipInfo(path)
            member.create_system = 3  # Unix, whose modes follow
            member.external_attr = (0o100755 if data.startswith(_PROGRAMS) else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    if buffer.tell() > _LIMITS[to].zip_bytes:
        raise _refusal(skill, _too_large("Its zip", _LIMITS[to].zip_bytes, _LIMITS[to].owner))
    return buffer.getvalue()


class _UnfitError(Exception):
    """Why the skill at hand cannot be packed, and the remedy."""


def _refusal(skill: Skill, reason: str) -> SkillError:
    return SkillError(f"The skill {skill.name!r} cannot be packed. {reason}")


def _too_large(what: str, limit: int, owner: str) -> str:
    return f"{what} is over {owner}'s limit of {limit // _MB} MB. Move bulk data elsewhere."


def _check_skill(skill: Skill, to: Service | None) -> None:
    name, rename = skill.name, "Change `name:` in its SKILL.md, or in a copy of the skill."
    if any(skill.functions):
        raise _UnfitError(
            "It has Python functions, which run only in this process. Make them files, or leave "
            "the skill out with `Registry.select`."
        )
    if not _FOLDER_NAME.fullmatch(name):
        raise _UnfitError(f"Its name cannot be a folder's. {rename}")
    if to and (name_faults(name, name) or not name.isascii()):
        raise _UnfitError(
            f"{_LIMITS[to].owner} takes names of up to {limits.SPEC_NAME_CHARACTERS} characters: "
            f"a-z, 0-9 and single hyphens. {rename}"
        )
    if to == "anthropic" and (reserved := re.search("anthropic|claude", name)):
        raise _UnfitError(f"Anthropic takes no name that contains {reserved[0]!r}. {rename}")


def _check_paths(files: tuple[str, ...], to: Service | None) -> None:
    bounds = _LIMITS[to]
    if len(files) + 1 > bounds.files:
        raise _UnfitError(
            f"It has {len(files) + 1:,} files, over {bounds.owner}'s limit of {bounds.files:,}. "
            "Remove or combine some."
        )
    for file in files:
        # Windows would split the path at a backslash, and so could be led out of the folder.
        if re.search(r"[\\\x00-\x1f\x7f\ud800-\udfff]", file):
            raise _UnfitError(f"{file!r} is not a portable file name. Rename it.")
        if to == "openai" and file.rpartition("/")[2].lower() == SKILL_FILE.lower():
            raise _UnfitError(
                f"OpenAI takes exactly one SKILL.md, in any case, and {file!r} is a second. "
                "Rename it, say to SKILL.sample.md."
            )


def _sizes_within_limits(skill: Skill, files: tuple[str, ...], bounds: _Limits) -> list[int]:
    sizes, total = [], 0
    for file in files:
        size, _ = skill.home.storage.stat(f"{skill.path}/{file}")
        sizes.append(size)
        total += size
        if size > bounds.file_bytes:
            raise _UnfitError(_too_large(repr(file), bounds.file_bytes, bounds.owner))
        if total > bounds.total_bytes:
            raise _UnfitError(_too_large("Its total size", bounds.total_bytes, bounds.owner))
    return sizes


def _check_description(description: str, to: Service | None) -> None:
    if to and len(description) > limits.SPEC_DESCRIPTION_CHARACTERS:
        raise _UnfitError(
            f"Its description has {len(description):,} characters, over {_LIMITS[to].owner}'s "
            f"limit of {limits.SPEC_DESCRIPTION_CHARACTERS:,}. Shorten it."
        )
    if to == "anthropic" and (tag := _XML_TAG.search(description)):
        raise _UnfitError(f"Anthropic takes no XML tag in a description. Remove {tag[0]!r}.")


def _skill_file(skill: Skill, size: int, to: Service | None) -> bytes:
    """SKILL.md, with its frontmatter written anew if it was renamed or had to be guessed at."""
    home = skill.home
    _, description, fields = read_header(home.storage, home.file, size, [])
    _check_description(description, to)
    data = home.storage.read(home.file, 0, size)
    body = document.body_of(data)  # this also checks that all of it is UTF-8
    match _read_strictly(data):
        case {"name": skill.name, "description": str(written)} if written.strip() == description:
            return data
    identity = {"name": skill.name, "description": description}
    others = {key: value for key, value in fields.items() if key.lower() not in identity}
    header = yaml.safe_dump(identity | others, sort_keys=False, allow_unicode=True, width=2**20)
    return f"---\n{header}---\n\n{body}\n".encode()


def _read_strictly(data: bytes) -> Any:
    block = _FRONTMATTER.match(data)
    try:
        return block and yaml.load(block[1], getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError, ValueError, RecursionError:  # ValueError: a date such as 2026-13-01
        return None
