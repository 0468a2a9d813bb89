"""Skills written in Python instead of in a folder."""

from collections.abc import Callable, Mapping
from typing import Any, overload

import yaml

from .._skill.bundle import SKILL_FILE
from .._skill.errors import SkillError
from .._skill.function import Function
from .._skill.header import read_header
from .._skill.model import Functions, Home, Skill
from .snapshot import Snapshot


class PythonSkill:
    """A skill made of plain values and functions. It is a source, like a folder.

    A function may be sync or async. A parameter named `context` gets the framework's run context.
    A registry takes the skill as it is when loaded, so decorate first.
    """

    def __init__(
        self,
        name: str,
        description: str,
        instructions: str = "",
        *,
        files: Mapping[str, str | bytes] | None = None,
        frontmatter: Mapping[str, Any] | None = None,
    ) -> None:
        fields = {"name": name, "description": description, **(frontmatter or {})}
        header = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)
        self._name = name
        self._files = {**(files or {}), SKILL_FILE: f"---\n{header}---\n\n{instructions}\n"}
        self._instructions: Function | None = None
        self._resources: dict[str, Function] = {}
        self._scripts: dict[str, Function] = {}
        self.to_skill()  # a mistake is reported on the line that made it

    def instructions[F: Callable[..., Any]](self, function: F) -> F:
        """Decorate a function that returns the instructions, each time that the skill is loaded."""
        self._instructions = _without_parameters(function)
        return function

    @overload
    def resource[F: Callable[..., Any]](self, target: str, /) -> Callable[[F], F]: ...
    @overload
    def resource[F: Callable[..., Any]](self, target: F, /) -> F: ...
    def resource(self, target: Any, /) -> Any:
        """Decorate a function that returns a file's content: `@resource` or `@resource("a.md")`."""
        return self._decorate(target, self._resources, _without_parameters)

    @overload
    def script[F: Callable[..., Any]](self, target: str, /) -> Callable[[F], F]: ...
    @overload
    def script[F: Callable[..., Any]](self, target: F, /) -> F: ...
    def script(self, target: Any, /) -> Any:
        """Decorate a function that the model may run: `@script` or `@script("name")`."""
        return self._decorate(target, self._scripts, Function)

    def to_skill(self) -> Skill:
        storage = Snapshot.of_files(f"python://{self._name}", self._files, trusted=True)
        file = f"{storage.root}/{SKILL_FILE}"
        size, stamp = storage.stat(file)
        return Skill(
            *read_header(storage, file, size, []),
            trusted=True,
            home=Home(
                storage, storage.root, SKILL_FILE, stamp, may_have_files=len(self._files) > 1
            ),
            functions=Functions(self._instructions, dict(self._resources), dict(self._scripts)),
        )

    def _decorate(
        self, target: Any, table: dict[str, Function], wrap: Callable[[Any], Function]
    ) -> Any:
        name = target if isinstance(target, str) else target.__name__

        def register[F: Callable[..., Any]](function: F) -> F:
            if name in table or name in self._files:
                raise SkillError(
                    f"The skill {self._name!r} already has {name!r}. Use another name."
                )
            table[name] = wrap(function)
            return function

        return register if isinstance(target, str) else register(target)


def _without_parameters(function: Callable[..., Any]) -> Function:
    wrapped = Function(function)
    if required := wrapped.schema.get("required"):
        raise SkillError(
            f"{function!r} needs `{required[0]}`, but instructions and resources take only "
            "`context`. Make it a script."
        )
    return wrapped
