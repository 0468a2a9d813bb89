"""A session's saved form: `{"version": 1, "loaded": {name: arguments}, "workdir": id}`."""

import re
from collections.abc import Mapping
from typing import Any

from .._skill.errors import SkillError

VERSION = 1


def dump_state(loaded: Mapping[str, str], workdir_id: str) -> dict[str, Any]:
    return {"version": VERSION, "loaded": dict(loaded), "workdir": workdir_id}


def load_state(state: Mapping[str, Any] | None) -> tuple[dict[str, str], str | None]:
    match state:
        case None:
            return {}, None
        case {"version": int(version)} if version > VERSION:
            raise SkillError(
                f"This session state has version {version}, and this skillcore reads up to "
                f"{VERSION}. Upgrade skillcore."
            )
        case {"version": 1, "loaded": {**loaded}, "workdir": str(workdir_id)} if all(
            isinstance(arguments, str) for arguments in loaded.values()
        ) and re.fullmatch("[0-9a-f]{32}", workdir_id):
            return loaded, workdir_id  # type: ignore[return-value]
        case {} if not state:
            return {}, None
    raise SkillError("This is not a session's state. Pass the value of `session.state`, unchanged.")
