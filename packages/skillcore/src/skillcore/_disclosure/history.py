"""Working out a conversation's state from the tool calls that the model can still see.

Only the result of a call to the load tool counts as a load. An adapter pairs calls with results
by their ids, so nothing that a user, a file or a script wrote can pass for one.
"""

from __future__ import annotations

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


class Exchange(NamedTuple):
    """A tool call and the text of its result. `result` is None while the call is unanswered."""

    tool: str
    arguments: Mapping[str, Any] | str
    result: str | None = None
    is_error: bool = False


class Recollection(NamedTuple):
    loaded: list[str]
    # Skills whose load is in the batch now being answered. They pass the gate.
    loading: set[str]
    # For each skill, the latest load whose text is still there from its first line to its last.
    in_view: dict[str, str]
    workdir_id: str | None


def recall(history: Iterable[Exchange], offer: Offer) -> Recollection:
    names = offer.settings.names
    loaded, loading, in_view, workdir_id = [], set(), {}, None
    for tool, arguments, result, is_error in history:
        if tool == names.run and result and (found := _WORKDIR.match(result)):
            workdir_id = workdir_id or found[1]
        if tool != names.load or is_error or (result or "").startswith(wording.ERROR):
            continue
        given = decoded(arguments)
        name = given.get("skill_name") if isinstance(given, Mapping) else None
        if not isinstance(name, str) or not (skill := offer.registry.get(name)):
            continue
        if result and result.startswith(wording.loaded_start(name)):
            loaded.append(name)
            in_view[name] = result
            if not result.endswith(wording.LOADED_END):
                del in_view[name]
        elif skill.disable_model_invocation:
            continue  # asking for a hidden skill proves nothing
        elif result is None:
            loading.add(name)
        else:
            loaded.append(name)  # a repeated load, or one whose result was cleared to save room
    return Recollection(loaded, loading, in_view, workdir_id)
