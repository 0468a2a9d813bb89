"""Working out a conversation's state from the tool calls that the model can still see.

Only the result of a call to the load tool counts as a load. An adapter pairs calls with results
by their ids, so nothing that a user, a file or a script wrote can pass for one.
"""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import wording
from .arguments import decoded
from .offer import Offer

_WORKDIR = re.compile(
    rf"(?:{wording.ERROR})?(?:Exit code -?\d+|The script timed out[\w .+]*)\."
    rf"{wording.WORKING_FOLDER}.*[/\\]work[/\\]([0-9a-f]{{32}})$",
    re.MULTILINE,
)

# Ids of the calls that skillcore writes into a history itself begin with one of these.
RESTATED, COMMANDED = "restated_", "command_"


class Exchange(NamedTuple):
    """A tool call and the text of its result. `result` is None while the call is unanswered."""

    tool: str
    arguments: Mapping[str, Any] | str
    result: str | None = None
    is_error: bool = False
    id: str = ""

    @staticmethod
    def pair(events: Iterable[Exchange | tuple[str, str, bool]]) -> list[Exchange]:
        """Join calls to their results, which are `(id, text, is_error)`. Give both in order.

        A result belongs to the latest call with its id, since some servers use an id again.
        """
        exchanges: list[Exchange] = []
        waiting: dict[str, int] = {}
        for event in events:
            if isinstance(event, Exchange):
                waiting[event.id] = len(exchanges)
                exchanges.append(event)
            elif (at := waiting.pop(event[0], None)) is not None:
                call = exchanges[at]
                exchanges[at] = Exchange(call.tool, call.arguments, event[1], event[2], call.id)
        return exchanges


def new_id(prefix: str) -> str:
    return prefix + os.urandom(12).hex()


class Recollection:
    """What one history shows."""

    def __init__(self, history: Iterable[Exchange], offer: Offer) -> None:
        self.loaded: list[str] = []
        # Skills whose load is in the batch now being answered. They pass the gate.
        self.loading: set[str] = set()
        # For each skill, the latest load whose text is still there from its first line to its last.
        self.in_view: dict[str, str] = {}
        # Those of them that a person asked for. Only their text still holds the arguments.
        self.commanded: dict[str, str] = {}
        self.workdir_id: str | None = None
        # The run that names the working folder, cut to the line that does.
        self.first_run: Exchange | None = None

        names = offer.settings.names
        for exchange in history:
            if exchange.tool == names.load:
                self._recall_load(exchange, offer)
            elif exchange.tool == names.run and not self.first_run:
                self._recall_run(exchange)

    def _recall_run(self, run: Exchange) -> None:
        if found := _WORKDIR.match(run.result or ""):
            self.workdir_id, self.first_run = found[1], run._replace(result=found[0])

    def _recall_load(self, load: Exchange, offer: Offer) -> None:
        result = load.result
        if load.is_error or (result or "").startswith(wording.ERROR):
            return
        given = decoded(load.arguments)
        name = given.get("skill_name") if isinstance(given, Mapping) else None
        if not isinstance(name, str) or not (skill := offer.registry.get(name)):
            return
        if result and result.startswith(wording.loaded_start(name)):
            self.loaded.append(name)
            if result.endswith(wording.LOADED_END):
                self.in_view[name] = result
                if load.id.startswith(COMMANDED):
                    self.commanded[name] = result
        elif skill.disable_model_invocation:
            return  # asking for a hidden skill proves nothing
        elif result is None:
            self.loading.add(name)
        else:
            self.loaded.append(name)  # a repeated load, or a result that was cleared to save room
