"""One conversation: which skills it has loaded, and so which calls it may make.

- Nothing that a model sends raises. Every fault becomes an error result.
- A skill hidden from the model does not exist for it, until a person activates that skill.
- Files and scripts are refused until their skill is loaded. A load in the same batch counts.
- Instructions are sent again unless the history shows them, whole and unchanged.
"""

import logging
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from operator import itemgetter
from pathlib import Path
from typing import Any

from .._execution.values import ScriptRequest
from .._skill.errors import SkillError, SourceError, StaleSourceError, close_matches
from .._skill.model import Skill
from . import wording
from .arguments import check_arguments
from .caller import Caller, call_async
from .calls import Call
from .history import COMMANDED, RESTATED, Exchange, Recollection, new_id
from .offer import Offer
from .paths import find_file
from .results import RefusedError, ToolResult, error_result
from .state import dump_state, load_state
from .tools import Tool, ToolNames
from .workdir import PrivateFolder, id_for_key

_SEARCH_RESULTS = 8
_COMMAND = re.compile(r"\s*/(\S+)\s*(.*)", re.DOTALL)


logger = logging.getLogger("skillcore")


class Session:
    """Made by `Toolkit.session`. It keeps the registry that it began with."""

    def __init__(
        self,
        offer: Offer,
        refresh_soon: Callable[[], None],
        state: Mapping[str, Any] | None,
        history: Iterable[Exchange] | None,
        context: Any,
        key: str | None,
        gate: bool,
        scripts: bool,
    ) -> None:
        self.context = context
        self._offer = offer
        self._settings = offer.settings if scripts else offer.settings._replace(scripts=False)
        self._refresh_soon = refresh_soon
        self.gate = gate
        # Each loaded skill, with the arguments that a person gave it.
        self._loaded, folder_id = load_state(state)
        self._key = key
        self._folder = PrivateFolder(folder_id) if folder_id or key is None else None
        self._first_run: Exchange | None = None
        # Restated instructions by name and arguments, so that every request carries the same text.
        self._rendered: dict[tuple[str, str], str] = {}
        self.observe(history or ())

    @property
    def catalog(self) -> str:
        return self._offer.catalog

    @property
    def tools(self) -> tuple[Tool, ...]:
        run, scripts = self.tool_names.run, self._settings.scripts
        return tuple(tool for tool in self._offer.tools if scripts or tool.name != run)

    @property
    def tool_names(self) -> ToolNames:
        return self._settings.names

    @property
    def loaded(self) -> tuple[str, ...]:
        """The names of the skills that are loaded, in the order of their loading."""
        return tuple(filter(self._offer.registry.__contains__, list(self._loaded)))

    @property
    def state(self) -> dict[str, Any]:
        """A small JSON value from which `Toolkit.session` resumes this conversation."""
        return dump_state(self._loaded, self._private_folder().id)

    @property
    def workdir(self) -> Path:
        """The folder that scripts work in. Asking for it makes it."""
        latest = self._offer.registry[self.loaded[-1]] if self.loaded else None
        return self._serving(Caller()).workdir(latest)

    def observe(self, history: Iterable[Exchange]) -> None:
        """Take note of the tool calls that the model can see now. What was loaded stays loaded."""
        self._seen = seen = Recollection(history, self._offer)
        for name in seen.loaded:
            self._loaded.setdefault(name, "")
        self._rendered = {key: text for key, text in self._rendered.items() if text}  # try again
        for name, text in seen.commanded.items():
            self._rendered[name, self._loaded[name]] = text
        self._first_run = seen.first_run or self._first_run
        if seen.workdir_id and not (self._folder and self._folder.id == seen.workdir_id):
            self._folder = PrivateFolder(seen.workdir_id)

    def call(self, tool: str, arguments: Mapping[str, Any] | str) -> ToolResult:
        """Answer one of the model's tool calls. `arguments` may be the model's JSON text."""
        return self._answer(Caller(), self._dispatch, tool, arguments)

    async def acall(self, tool: str, arguments: Mapping[str, Any] | str) -> ToolResult:
        """`call`, without blocking the event loop. Cancelling it ends a running script."""
        return await call_async(
            lambda caller: self._answer(caller, self._dispatch, tool, arguments)
        )

    def activate(self, name: str, arguments: str = "") -> ToolResult:
        """Load a skill that a person asked for by name, even one hidden from the model."""
        return self._answer(Caller(), self._activate, name, arguments)

    async def aactivate(self, name: str, arguments: str = "") -> ToolResult:
        return await call_async(
            lambda caller: self._answer(caller, self._activate, name, arguments)
        )

    def command(self, message: str) -> tuple[str, str] | None:
        """The name and arguments for `activate`, if a person's message is `/name arguments`."""
        found = _COMMAND.match(message)
        skill = self._offer.registry.get(found[1]) if found else None
        return (skill.name, found[2].strip()) if found and skill and skill.user_invocable else None

    def run_command(self, message: str) -> list[Exchange]:
        """A load to add to the history after a person's message, if it is `/name arguments`."""
        found = self.command(message)
        return [self._as_load(found[0], self.activate(*found).text, COMMANDED)] if found else []

    async def arun_command(self, message: str) -> list[Exchange]:
        if not (found := self.command(message)):
            return []
        return [self._as_load(found[0], (await self.aactivate(*found)).text, COMMANDED)]

    def restate(self) -> list[Exchange]:
        """Calls to add to a shortened history, to put back its skills and its working folder."""
        texts = self._render(Caller(), self._out_of_view())
        exchanges = [self._as_load(name, text, RESTATED) for name, text in texts.items()]
        if self._first_run and not self._seen.first_run:
            exchanges.append(self._first_run._replace(id=new_id(RESTATED)))
        return exchanges

    async def arestate(self) -> list[Exchange]:
        await self._arender(self._out_of_view())
        return self.restate()

    def reminders[Place: (int, tuple[int, int])](
        self, start: Place, said: Mapping[Place, str]
    ) -> list[tuple[Place, str]]:
        """User messages to add to one request, for the skills that its history does not show.

        They come in order, each with the place to insert it before, which stays the same from one
        request to the next. A place is a position in the adapter's list of messages.

        Args:
            start: The first place where a user message may go.
            said: A person's messages by place, in order, where `/name arguments` is turned on.
        """
        wanted = self._wanted(said)
        reminders = [
            (wanted[name] or start, wording.reminder(text, commanded=wanted[name] is not None))
            for name, text in self._render(Caller(), wanted).items()
            if self._seen.in_view.get(name) != text
        ]
        return sorted(reminders, key=itemgetter(0))

    async def areminders[Place: (int, tuple[int, int])](
        self, start: Place, said: Mapping[Place, str]
    ) -> list[tuple[Place, str]]:
        await self._arender(self._wanted(said))
        return self.reminders(start, said)

    def script_request(self, arguments: Mapping[str, Any] | str) -> ScriptRequest | None:
        """The run that a call to the script tool asks for, or None if it would be refused anyway.

        An adapter uses this to ask for approval through its framework.
        """
        request = self._answer(Caller(), self._checked_request, arguments)
        return request if isinstance(request, ScriptRequest) else None

    def decline(self, arguments: Mapping[str, Any] | str) -> ToolResult:
        """Answer a call to the script tool without running anything: with its fault, if any."""
        request = self._answer(Caller(), self._checked_request, arguments)
        return error_result(wording.DECLINED) if isinstance(request, ScriptRequest) else request

    @staticmethod
    def unattached(result: ToolResult) -> ToolResult:
        """The result to send where no attachment can go with it."""
        return error_result(wording.CANNOT_ATTACH) if result.attachments else result

    def refuse_clashes(self, names: Iterable[str]) -> None:
        """Raise if one of the application's own tools would hide one of these."""
        if clashes := {tool.name for tool in self.tools}.intersection(names):
            usual = ToolNames()[self.tool_names.index(min(clashes))]
            raise SkillError(
                f"The agent already has a tool named {min(clashes)!r}. Rename skillcore's: "
                f'Toolkit(skills, tool_names={{"{usual}": "another_name"}}).'
            )

    def _private_folder(self) -> PrivateFolder:
        if self._folder is None:  # a key's id takes a file to work out, and is seldom needed
            # Two tenants may use the same key.
            self._folder = PrivateFolder(id_for_key(self._key or "", *self._settings.sources))
        return self._folder

    def _serving(self, caller: Caller) -> Call:
        return Call(
            self._settings,
            self.context,
            self._private_folder(),
            caller,
            self._offer.folders_to_protect,
        )

    def _answer[T](self, caller: Caller, body: Callable[..., T], *args: Any) -> T | ToolResult:
        try:
            return body(self._serving(caller), *args)
        except RefusedError as error:
            return error_result(str(error))
        except StaleSourceError:
            self._refresh_soon()
            return error_result(wording.STALE)
        except SourceError as error:
            logger.warning("A skill's source failed: %s", error)
            return error_result(wording.SOURCE_FAILED)
        except SkillError as error:
            return error_result(str(error))
        except Exception as error:
            if not (caller.cancelled and caller.cancelled.is_set()):
                logger.exception("A skill tool failed")
            return error_result(wording.crashed(error))

    def _dispatch(self, call: Call, name: str, arguments: object) -> ToolResult:
        if not (tool := self._offer.definitions.get(name)):
            raise RefusedError(wording.unknown_tool([tool.name for tool in self.tools]))
        handlers = (self._load, self._read, self._run, self._search)
        handler: Callable[..., ToolResult] = handlers[self._settings.names.index(name)]
        return handler(call, **check_arguments(tool, arguments))

    def _load(self, call: Call, skill_name: str) -> ToolResult:
        skill = self._open_skill(skill_name)
        text = call.instructions(skill, self._loaded.get(skill.name, ""))
        self._loaded.setdefault(skill.name, "")
        if self._seen.in_view.get(skill.name) == text:
            return ToolResult(wording.already_loaded(skill.name))
        return ToolResult(text)

    def _read(self, call: Call, skill_name: str, resource_name: str, offset: int = 0) -> ToolResult:
        if not self._settings.resources:
            raise RefusedError(wording.RESOURCES_OFF)
        skill = self._loaded_skill(skill_name)
        return call.read(*find_file(skill, resource_name, self._offer, self._is_open), offset)

    def _run(self, call: Call, **arguments: Any) -> ToolResult:
        return call.run(self._request(call, **arguments))

    def _checked_request(self, call: Call, arguments: object) -> ScriptRequest:
        tool = self._offer.definitions[self.tool_names.run]
        return self._request(call, **check_arguments(tool, arguments))

    def _request(
        self,
        call: Call,
        skill_name: str,
        script_name: str,
        args: object = None,
        stdin: str | None = None,
    ) -> ScriptRequest:
        if not self._settings.scripts:
            raise RefusedError(wording.SCRIPTS_OFF)
        return call.request(self._loaded_skill(skill_name), script_name, args, stdin)

    def _search(self, call: Call, query: str) -> ToolResult:
        matches = self._offer.registry.search(query, _SEARCH_RESULTS, ranker=self._settings.ranker)
        entries = [(match.skill.name, match.skill.description) for match in matches]
        return ToolResult(wording.search_results(entries, self._settings.names))

    def _activate(self, call: Call, name: str, arguments: str) -> ToolResult:
        skill = self._offer.registry.get(name) or self._open_skill(name)
        if not skill.user_invocable:
            raise RefusedError(wording.not_user_invocable(skill.name))
        text = call.instructions(skill, arguments or "")
        self._loaded[skill.name] = arguments or ""
        return ToolResult(text)

    def _out_of_view(self) -> list[str]:
        seen = self._seen
        return [
            name for name in self.loaded if name not in seen.in_view and name not in seen.loading
        ]

    def _wanted[Place: (int, tuple[int, int])](
        self, said: Mapping[Place, str]
    ) -> dict[str, Place | None]:
        """The skills to remind the model of, each with the place of its latest command, if any."""
        wanted: dict[str, Place | None] = dict.fromkeys(self._out_of_view())
        for place, message in said.items():
            if command := self.command(message):
                name, self._loaded[command[0]] = command
                wanted[name] = place
        return wanted

    def _render(self, caller: Caller, names: Iterable[str]) -> dict[str, str]:
        """These loaded skills' instructions, without those that cannot be read just now."""
        texts = {}
        for name in names:
            skill, key = self._offer.registry[name], (name, self._loaded[name])
            if key not in self._rendered:
                text = self._answer(caller, Call.instructions, skill, key[1])
                self._rendered[key] = text if isinstance(text, str) else ""
            if self._rendered[key]:
                texts[name] = self._rendered[key]
        return texts

    async def _arender(self, names: Collection[str]) -> None:
        if any((name, self._loaded[name]) not in self._rendered for name in names):
            await call_async(lambda caller: self._render(caller, names))

    def _as_load(self, name: str, text: str, prefix: str) -> Exchange:
        return Exchange(self.tool_names.load, {"skill_name": name}, text, id=new_id(prefix))

    def _is_open(self, skill: Skill) -> bool:
        return not skill.disable_model_invocation or skill.name in self._loaded

    def _open_skill(self, name: str) -> Skill:
        offer = self._offer
        if (skill := offer.registry.get(name)) and self._is_open(skill):
            return skill
        matches = close_matches(name, (skill.name for skill in offer.choosable))
        raise RefusedError(wording.unknown_skill(matches, bool(offer.report), self._settings.names))

    def _loaded_skill(self, name: str) -> Skill:
        skill = self._open_skill(name)
        gated = self.gate and self._settings.require_load
        if gated and name not in self._loaded and name not in self._seen.loading:
            raise RefusedError(wording.not_loaded(name, self._settings.names))
        return skill
