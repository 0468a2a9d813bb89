"""Checking a model's arguments against a tool's schema, since no framework does."""

import json
import re
from collections.abc import Mapping
from typing import Any

from . import wording
from .results import RefusedError
from .tools import Tool

_SURROGATE = re.compile("[\ud800-\udfff]")


def decoded(value: object) -> object:
    """The value of JSON text, or None if it is not JSON. Other values are left as they are."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except ValueError, RecursionError:
        return None


def check_arguments(tool: Tool, arguments: object) -> dict[str, Any]:
    """The arguments that were given a value, each of its declared type. `args` is checked later."""
    properties = tool.parameters["properties"]

    def refuse(fault: str) -> RefusedError:
        return RefusedError(wording.call_again(fault, tool.name, properties))

    given = decoded(arguments)
    if not isinstance(given, Mapping):
        raise refuse(wording.NOT_AN_OBJECT)
    for name in given:
        if name not in properties:
            raise refuse(wording.unexpected_argument(str(name)))
    checked = {}
    for name, schema in properties.items():
        optional = isinstance(schema["type"], list)
        kind = schema["type"][0] if optional else schema["type"]
        if (value := given.get(name)) is None:
            if optional:
                continue
            raise refuse(wording.missing_argument(name))
        if kind == "integer":
            if not (digits := re.fullmatch(r"([0-9]{1,18})(\.0)?", str(value))):
                raise refuse(wording.wrong_type(name, kind))
            value = int(digits[1])
        elif kind == "string" and not _is_text(value):
            raise refuse(wording.wrong_type(name, kind))
        checked[name] = value
    return checked


def command_line(args: object) -> tuple[str, ...]:
    """`args` as a script's arguments. It may be a list or an object, or either as JSON text."""
    value = [] if args in (None, "") else decoded(args)
    if isinstance(value, Mapping):
        value = [word for key, item in value.items() for word in _option(str(key), item)]
    if not isinstance(value, list | tuple) or None in value:
        raise RefusedError(wording.BAD_ARGS)
    words = tuple(item if isinstance(item, str) else json.dumps(item) for item in value)
    if not all(_is_text(word) and "\0" not in word for word in words):
        raise RefusedError(wording.BAD_ARGS)
    return words


def function_arguments(args: object) -> str:
    """`args` as the JSON object that a Python-defined script takes."""
    value = {} if args in (None, "") else decoded(args)
    if isinstance(value, list | tuple) and len(value) <= 1:
        value = decoded(value[0]) if value else {}
    if not isinstance(value, dict):
        raise RefusedError(wording.FUNCTION_ARGS)
    return json.dumps(value)


def _option(name: str, value: object) -> list[object]:
    flag = name if name.startswith("-") else f"--{name}"
    if value is None or value is False:
        return []
    if value is True:
        return [flag]
    return [flag, *value] if isinstance(value, list) else [flag, value]


def _is_text(value: object) -> bool:
    return isinstance(value, str) and (value.isascii() or not _SURROGATE.search(value))
