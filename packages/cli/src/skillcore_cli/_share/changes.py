"""Showing what an update changes in a skill."""

from contextlib import suppress

from skillcore import LockedSkill, Skill, SkillError

from .._terminal import out
from .copies import Copy


def show_changes(old: LockedSkill, new: LockedSkill, after: Skill, found: list[Copy]) -> None:
    revisions = " → ".join(entry.revision[:7] for entry in (old, new) if entry.revision)
    out((new.name, "bold"), (f"  {revisions}" if new.kind == "git" else "", "dim"))
    if not (before := _as_locked(old, found)):
        out(("  The earlier files are gone, so all of them are listed as new.", "dim"))
    for label, was, now in zip(
        ("version", "description", "allowed-tools"), _fields(before), _fields(after), strict=True
    ):
        if was != now:
            out(f"  {label}: {was or 'none'} → {now or 'none'}")
    had, has = _files(before), _files(after)
    scripts = {*after.scripts, *(before.scripts if before else ())}
    for file in sorted(had | has):
        if file not in has:
            change = ("removed", "red")
        elif not before or file not in had:
            change = ("added  ", "green")
        elif before.read(file) != after.read(file):
            change = ("changed", "yellow")
        else:
            continue
        out("  ", change, f" {file}", ("  (script)" if file in scripts else "", "bold yellow"))


def _as_locked(entry: LockedSkill, found: list[Copy]) -> Skill | None:
    for copy in found:
        if copy.digest == entry.digest:
            return copy.skill
    with suppress(SkillError):  # a bucket keeps no history
        return entry.fetch()
    return None


def _fields(skill: Skill | None) -> tuple[str | None, ...]:
    if not skill:
        return None, None, None
    return skill.version, " ".join(skill.description.split()), " ".join(skill.allowed_tools) or None


def _files(skill: Skill | None) -> set[str]:
    return {"SKILL.md", *skill.files} if skill else set()
