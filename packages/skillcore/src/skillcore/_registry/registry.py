"""An immutable set of skills, which remembers how it was made so that it can be made again."""

import os
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, ValuesView
lazy import asyncio
lazy import logging

import attrs

from .._skill.bundle import SKILL_FILE
from .._skill.errors import Problem, SkillError, UnknownSkillError, close_matches
from .._skill.model import Skill
from .._skill.storage import ORIGIN_MARKER, Source
from .._sources.folder import FolderSource
from .changes import Changes, compare
from .discovery import Discovery, nothing_found
lazy from .._sources import locations
lazy from .._sources.python import PythonSkill
lazy from .._sources.snapshot import prefetch
lazy from .agents import choose_agents, suits, usual_folders
lazy from .lock import load_locked, write_lock
lazy from .search import Match, Ranker, SearchIndex

type SourceLike = (
    str | os.PathLike[str] | Source | Skill | PythonSkill | Registry | Iterable[SourceLike]
)

# One step of a composition. It takes skills, may add problems, and gives skills.
type _Step = Callable[[Mapping[str, Skill], list[Problem]], Iterable[Skill]]


class Registry(Mapping[str, Skill]):
    """Skills by name, in alphabetical order. Make one with `load`, `discover` or `from_lock`."""

    def __init__(
        self,
        skills: Iterable[Skill] = (),
        problems: Iterable[Problem] = (),
        remake: Callable[[], Registry] | None = None,
    ) -> None:
        found = list(problems)
        self._skills = _first_of_each_name(skills, found)
        self._problems = tuple(dict.fromkeys(found))
        self._remake = remake
        self._changes = Changes()

    @classmethod
    def load(cls, *sources: SourceLike) -> Registry:
        """Load folders, URLs, sources, skills and registries. The first to offer a name wins."""
        return _merge([_registry_of(source) for source in sources])

    @classmethod
    async def aload(cls, *sources: SourceLike) -> Registry:
        """`load`, without blocking the event loop."""
        return await asyncio.to_thread(cls.load, *sources)

    @classmethod
    def discover(
        cls, agents: Iterable[str] | None = None, *, project: str | os.PathLike[str] = "."
    ) -> Registry:
        """Load the usual project, user and system folders, of every agent or of those named."""
        chosen = None if agents is None else choose_agents(_names(agents))
        folders = usual_folders(os.path.abspath(project), chosen)

        def suitable(skills: Mapping[str, Skill], problems: list[Problem]) -> Iterator[Skill]:
            for skill in skills.values():
                if suits(skill, chosen):
                    yield skill
                else:
                    message = f"Left out: its platforms are {', '.join(skill.platforms)}."
                    problems.append(Problem(skill.home.file, message))

        def scan(earlier: Mapping[str, Registry]) -> Registry:
            parts = {
                folder: earlier[folder]._remade()
                if folder in earlier
                else _open(FolderSource(folder), may_be_empty=True)._then(suitable)
                for folder in filter(os.path.isdir, folders)
            }
            merged = _merge(list(parts.values()))
            return Registry(merged.values(), merged.problems, lambda: scan(parts))

        return scan({})

    @classmethod
    def from_lock(
        cls, path: str | os.PathLike[str] = "skills.lock", *sources: SourceLike
    ) -> Registry:
        """Load exactly the bytes that a lock file names. `sources` lend their credentials."""
        path, lent = os.path.abspath(os.path.expanduser(path)), list(_lenders(sources))

        def read() -> Registry:
            return cls(*load_locked(path, lent), remake=read)

        return read()

    def lock(self, path: str | os.PathLike[str] = "skills.lock") -> None:
        """Fetch every file, and record each skill's source, revision and digest."""
        write_lock(self, path)

    @property
    def problems(self) -> tuple[Problem, ...]:
        """What was skipped, shadowed or guessed at, and why."""
        return self._problems

    @property
    def outages(self) -> tuple[str, ...]:
        """Why some of these skills are a last good copy: a message for each unreachable source."""
        storages = dict.fromkeys(skill.home.storage for skill in self.values())
        return tuple(filter(None, (getattr(storage, "outage", None) for storage in storages)))

    @property
    def changes(self) -> Changes:
        """What the `refresh` that made this registry found."""
        return self._changes

    def refresh(self) -> Registry:
        """A new registry from the same sources and composition. This one stays as it is."""
        fresh = self._remade()
        fresh._changes = compare(self._skills, fresh._skills)
        return fresh

    async def arefresh(self) -> Registry:
        """`refresh`, without blocking the event loop."""
        return await asyncio.to_thread(self.refresh)

    def prefetch(self) -> Registry:
        """Fetch every file of every remote skill, so that all of it works offline."""
        prefetch(self.values())
        return self

    def merge(self, *sources: SourceLike) -> Registry:
        """These skills, then those of `sources` whose names are free."""
        return Registry.load(self, *sources)

    def select(self, include: Iterable[str] | None = None, exclude: Iterable[str] = ()) -> Registry:
        """Only the skills in `include`, if given, and none of those in `exclude`."""
        included = None if include is None else self._known(include)
        excluded = self._known(exclude)

        def step(skills: Mapping[str, Skill], problems: list[Problem]) -> Iterable[Skill]:
            _report_vanished([*(included or ()), *excluded], skills, "select", problems)
            kept = skills if included is None else included
            return (skills[name] for name in kept if name in skills and name not in excluded)

        return self._then(step)

    def filtered(self, keep: Callable[[Skill], object]) -> Registry:
        """Only the skills for which `keep` is true."""
        return self._then(lambda skills, _: filter(keep, skills.values()))

    def prefixed(self, prefix: str) -> Registry:
        """The same skills, with `prefix` before each name."""
        return self._then(lambda skills, _: [_named(s, prefix + s.name) for s in skills.values()])

    def renamed(self, names: Mapping[str, str]) -> Registry:
        """The same skills, some under new names: `{"old": "new"}`."""
        names = {old: names[old] for old in self._known(names)}
        taken = self.keys() - names.keys()
        for new in names.values():
            if new in taken:
                raise SkillError(f"Two skills would be named {new!r}. Rename or exclude the other.")
            taken.add(new)

        def step(skills: Mapping[str, Skill], problems: list[Problem]) -> Iterable[Skill]:
            _report_vanished(names, skills, "renamed", problems)
            # These come first, so a newcomer at the source cannot take over a chosen name.
            yield from (_named(skills[old], new) for old, new in names.items() if old in skills)
            yield from (skill for name, skill in skills.items() if name not in names)

        return self._then(step)

    def trusted(self) -> Registry:
        """The same skills, vouched for: their scripts run on the host, like your own code."""
        return self._then(
            lambda skills, _: [attrs.evolve(s, trusted=True) for s in skills.values()]
        )

    def search(self, query: str, limit: int = 5, *, ranker: Ranker | None = None) -> list[Match]:
        """The skills that suit a task, best first. Skills hidden from the model never appear."""
        # setdefault is atomic, so threads that search at once share one index.
        index: SearchIndex = vars(self).setdefault("_index", SearchIndex(self._skills))
        return index.search(query, limit, ranker)

    def __getitem__(self, name: str) -> Skill:
        if skill := self._skills.get(name):
            return skill
        matches = close_matches(str(name), self._skills)
        hint = f"Did you mean {' or '.join(map(repr, matches))}?" if matches else "See `problems`."
        raise UnknownSkillError(f"There is no skill named {name!r} in this registry. {hint}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._skills)

    def __len__(self) -> int:
        return len(self._skills)

    def __repr__(self) -> str:
        return f"<Registry of {len(self)} skills, {len(self._problems)} problems>"

    # Mapping's own versions of these four go through __getitem__, and pay for its close matches.
    def __contains__(self, name: object) -> bool:
        return name in self._skills

    def get(self, name: str, default: Skill | None = None) -> Skill | None:  # type: ignore[override]
        return self._skills.get(name, default)

    def values(self) -> ValuesView[Skill]:
        return self._skills.values()

    def items(self) -> ItemsView[str, Skill]:
        return self._skills.items()

    def _known(self, names: Iterable[str]) -> dict[str, None]:
        return dict.fromkeys(self[name].name for name in _names(names))

    def _then(self, step: _Step) -> Registry:
        problems = list(self._problems)
        skills = list(step(self._skills, problems))
        return Registry(skills, problems, lambda: self._remade()._then(step))

    def _remade(self) -> Registry:
        return self._remake() if self._remake else Registry(self.values(), self._problems)


def _registry_of(source: SourceLike) -> Registry:
    if isinstance(source, Registry):
        return source
    if isinstance(source, Skill):
        return Registry([source])
    if isinstance(source, str | os.PathLike):
        return _open(source_at(os.fspath(source)))
    if hasattr(source, "to_skill"):
        return Registry([source.to_skill()])
    if hasattr(source, "open"):
        return _open(source)  # type: ignore[arg-type]
    if isinstance(source, list | tuple | ValuesView):
        return Registry.load(*source)
    raise SkillError(
        f"A {type(source).__name__} is not a source of skills. Give a folder, a URL, a Skill, a "
        "Registry, an object with an open() method, or a list of those."
    )


def _lenders(sources: Iterable[SourceLike]) -> Iterator[Source]:
    for source in sources:
        if isinstance(source, str | os.PathLike):
            yield source_at(os.fspath(source))
        elif isinstance(source, list | tuple):
            yield from _lenders(source)
        elif hasattr(source, "open"):
            yield source  # type: ignore[misc]
        else:
            raise SkillError(
                f"A {type(source).__name__} has no credentials to lend. Give a source."
            )


def source_at(location: str) -> Source:
    if os.path.isdir(location) or not (":" in location or os.path.isfile(location)):
        return FolderSource(location)
    return locations.source_at(location)


def _open(
    source: Source, earlier: Discovery | None = None, *, may_be_empty: bool = False
) -> Registry:
    found = Discovery(source.open(), earlier)
    problems = found.problems
    if not (found.skills or problems or may_be_empty):
        problems.append(nothing_found(found.storage))
    _log_skipped(problems, earlier.problems if earlier else [])
    return Registry(
        found.skills.values(), problems, lambda: _open(source, found, may_be_empty=may_be_empty)
    )


def _merge(parts: list[Registry]) -> Registry:
    if len(parts) == 1:
        return parts[0]
    return Registry(
        (skill for part in parts for skill in part.values()),
        (problem for part in parts for problem in part.problems),
        lambda: _merge([part._remade() for part in parts]),
    )


def _first_of_each_name(skills: Iterable[Skill], problems: list[Problem]) -> dict[str, Skill]:
    named: dict[str, Skill] = {}
    for skill in skills:
        first = named.setdefault(skill.name, skill)
        if first is not skill and not _are_the_same(first, skill):
            message = (
                f"The duplicate name {skill.name!r}: {skill.home.file} is shadowed by "
                f"{first.home.file}. Rename or remove one of them."
            )
            problems.append(Problem(skill.home.file, message))
    return {name: named[name] for name in sorted(named)}


def _are_the_same(one: Skill, other: Skill) -> bool:
    """Whether these are one file, or unedited copies of one install for different agents."""
    homes = one.home, other.home
    if len({home.storage.resolve(home.file) for home in homes}) == 1:
        return True
    try:
        markers = {home.read(f"{home.folder}/{ORIGIN_MARKER}", 0, 4096) for home in homes}
        return len(markers) == 1 and one.read(SKILL_FILE) == other.read(SKILL_FILE)
    except SkillError:
        return False


def _named(skill: Skill, name: str) -> Skill:
    if not name.strip() or not name.isprintable():
        raise SkillError(f"{name!r} cannot be a skill's name. Use printable text on one line.")
    return attrs.evolve(skill, name=name)


def _names(names: Iterable[str]) -> Iterable[str]:
    return [names] if isinstance(names, str) else names


def _report_vanished(
    names: Iterable[str], skills: Mapping[str, Skill], method: str, problems: list[Problem]
) -> None:
    for name in names:
        if name not in skills:
            message = f"{method}() names {name!r}, which its source no longer has. It was dropped."
            problems.append(Problem(name, message))


def _log_skipped(problems: list[Problem], logged: list[Problem]) -> None:
    if errors := [problem for problem in problems if problem.severity == "error"]:
        already = set(logged)
        for problem in errors:
            if problem not in already:
                logging.getLogger("skillcore").warning(
                    "Skipped %r: %s", problem.path, problem.message
                )
