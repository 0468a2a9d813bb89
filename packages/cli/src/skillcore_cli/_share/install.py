"""`skillcore add`, `sync`, `update` and `remove`."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from skillcore import LockedSkill, Lockfile, Registry, Skill, SkillError

from .._errors import Failure
from .._terminal import count, progress, say, short_path, warn
from . import copies
from .changes import show_changes
from .plan import Plan
from .site import Site, folder_name
from .sources import choose, expand, load_some, require_names


def add(args: Namespace) -> int:
    site = Site(args.for_user)
    agent_folders = site.agent_folders(args.agent)
    chosen = choose(load_some(expand(args.source)), args.skill, ask=not args.yes)
    with progress(f"Fetching {count(len(chosen), 'skill')}"):
        fetched = [(LockedSkill.of(skill), skill) for skill in chosen.prefetch().values()]

    with site.locked(missing_ok=True) as lock:
        plan = Plan(site, lock, args.force)
        owners = {folder_name(name): name for name in lock}
        scripts = 0
        for entry, skill in fetched:
            name, known = folder_name(entry.name), lock.get(entry.name)
            folders = [folder / name for folder in agent_folders]
            entry = entry.with_installed(folders + (site.folders_of(known) if known else []))
            if (owner := owners.setdefault(name, entry.name)) != entry.name:
                plan.fail(f"{entry.name!r} and {owner!r} would share a folder. Keep one of them.")
            elif any(map(Path(skill.path).is_relative_to, entry.installed)):
                plan.fail(f"{short_path(skill.path)} cannot be installed over itself.")
            elif known and _origin(known) != _origin(entry) and not args.force:
                plan.fail(f"{entry.name!r} came from {known.source}. Use --force to replace it.")
            elif (outdated := plan.outdated(entry)) is not None:
                plan.install(entry, skill, outdated)
                scripts += len(skill.scripts) if outdated else 0
        if not plan.apply() and not plan.failed:
            say("Already installed.")
    if scripts:
        note = "skillcore runs them only in a sandbox; other agents may not."
        say((f"With {count(scripts, 'script')}. {note}", "dim"))
    return plan.failed


def sync(args: Namespace) -> int:
    site = Site(args.for_user)
    with site.locked() as lock:
        plan = Plan(site, lock, args.force)
        wanted = [folder for entry in lock.values() for folder in site.folders_of(entry)]
        if len(set(wanted)) < len(wanted):
            raise Failure(f"{site.lock_name} puts two skills in one folder. Delete one entry.")
        needs = {entry: outdated for entry in lock.values() if (outdated := plan.outdated(entry))}
        skills = _fetch(needs)
        for entry, outdated in needs.items():
            plan.install(entry, skills[entry.name], outdated)
        for copy in map(copies.inspect, sorted(set(site.installed()).difference(wanted))):
            if plan.may_replace([copy], "delete"):
                plan.delete(copy)
        if not plan.apply() and not plan.failed:
            say(f"Already in sync: {count(len(lock), 'skill')}.")
    return plan.failed


def update(args: Namespace) -> int:
    site = Site(args.for_user)
    with site.locked() as lock:
        require_names(args.names, list(lock), site.lock_name)
        plan = Plan(site, lock, args.force)
        entries = [lock[name] for name in dict.fromkeys(args.names or lock)]
        with progress("Looking for updates"):
            latest = list(_latest(filter(site.folders_of, entries), plan))
        changed = False
        for old, new, skill in latest:
            if new.digest == old.digest:
                plan.install(new, skill, [])  # the same files, perhaps at a later revision
                continue
            changed = True
            show_changes(old, new, skill, list(map(copies.inspect, site.folders_of(old))))
            if (outdated := plan.outdated(new)) is not None:
                plan.install(new, skill, outdated)
        if not args.dry_run:
            plan.apply()
    if not (changed or plan.failed):
        say(f"Already up to date: {count(len(latest), 'skill')}.")
    elif changed and args.dry_run:
        say(("Nothing was changed. Run this without --dry-run to update.", "dim"))
    return plan.failed


def remove(args: Namespace) -> int:
    site = Site(args.for_user)
    with site.locked() as lock:
        require_names(args.names, list(lock), site.lock_name)
        plan = Plan(site, lock, args.force)
        for name in dict.fromkeys(args.names):
            found = list(map(copies.inspect, site.folders_of(lock[name])))
            ours = [copy for copy in found if copy.marked]
            if not plan.may_replace(ours, "delete"):
                continue
            plan.forget(name)
            for copy in found:
                if copy.marked:
                    plan.delete(copy)
                elif copy.loss:  # not even --force lets a lock file point at someone's own folder
                    warn(f"{short_path(copy.folder)} {copy.loss}, and is left as it is.")
        if not plan.apply() and not plan.failed:
            say(f"Removed from {site.lock_name}.")
    return plan.failed


def _origin(entry: LockedSkill) -> str:
    return entry.source.removesuffix(".git")


def _fetch(entries: Iterable[LockedSkill]) -> Registry:
    """These entries alone, with one request to each source for what the cache lacks."""
    with progress("Fetching skills"):
        return Registry(Lockfile(entries).fetch())


def _latest(
    entries: Iterable[LockedSkill], plan: Plan
) -> Iterator[tuple[LockedSkill, LockedSkill, Skill]]:
    """Each entry, its successor, and that one's skill. Each source is asked once."""
    by_source: dict[object, list[LockedSkill]] = {}
    for entry in entries:
        by_source.setdefault((entry.source, entry.ref, entry.path), []).append(entry)
    for group in by_source.values():
        try:
            offered = _offered(group)
        except SkillError as error:
            plan.fail(f"Cannot update {', '.join(entry.name for entry in group)}. {error}")
            continue
        for entry in group:
            try:
                skill = offered.get(entry.name)
                if not skill or LockedSkill.of(skill).folder != entry.folder:
                    skill = entry.latest()  # it was renamed, or another has taken its name
                yield entry, LockedSkill.of(skill, entry.installed), skill
            except SkillError as error:
                plan.fail(f"{error} If it has moved, add it again; if it is gone, remove it.")


def _offered(group: list[LockedSkill]) -> Registry:
    names = {entry.name for entry in group}
    offered = Registry.load(group[0].open_source()).filtered(lambda skill: skill.name in names)
    if offered.outages:  # the last good copy would pass for "up to date"
        raise SkillError(offered.outages[0])
    return offered.prefetch()
