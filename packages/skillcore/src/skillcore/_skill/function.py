"""A Python function that stands in for a skill's instructions, resource or script."""

import inspect
import typing
from annotationlib import Format
from collections.abc import Callable
from types import SimpleNamespace
from typing import Annotated, Any

lazy from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PydanticUserError,
    ValidationError,
    create_model,
)
lazy from pydantic.json_schema import GenerateJsonSchema
lazy from pydantic_core import to_json

from .errors import SkillError

_CONTEXT_NAMES = ("context", "ctx")
_EXAMPLES = {"string": "text", "integer": 1, "number": 1.5, "boolean": True, "null": None}
_FORMAT_EXAMPLES = {
    "date": "2030-01-31",
    "date-time": "2030-01-31T09:00:00Z",
    "time": "09:00:00",
    "duration": "PT1H",
    "uri": "https://example.com",
    "uuid": "123e4567-e89b-42d3-a456-426614174000",
}


class BadArgumentsError(Exception):
    """Arguments that do not fit a function's parameters."""


class Function:
    """A parameter named `context` or `ctx` gets the run context. The model gives the others."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.description = inspect.getdoc(function) or ""
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        parameters = dict(signature.parameters)
        self._context_names = [name for name in _CONTEXT_NAMES if parameters.pop(name, None)]
        self._model = _model_of(function, parameters)
        self.schema: dict[str, Any] = self._model.model_json_schema(schema_generator=_untitled())
        self.schema.pop("title", None)
        self.example = _example(self.schema, self.schema.get("$defs", {}))

    def check(self, arguments: str) -> dict[str, Any]:
        """The keyword arguments that a JSON object stands for."""
        try:
            model = self._model.model_validate_json(arguments)
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, e['loc']))[:80]}: {e['msg']}." for e in error.errors()[:5]
            )
            raise BadArgumentsError(" ".join(faults)) from None
        return {
            str(field.alias): getattr(model, name)
            for name, field in self._model.model_fields.items()
        }

    def call(self, arguments: str, context: object) -> Any:
        return self._function(
            **self.check(arguments), **dict.fromkeys(self._context_names, context)
        )

    @staticmethod
    def encode(value: object) -> bytes:
        """A return value as bytes: text in UTF-8, and other values as JSON."""
        if isinstance(value, bytes):
            return value
        return (
            value.encode(errors="replace")
            if isinstance(value, str)
            else to_json(value, fallback=str)
        )


def _model_of(
    function: Callable[..., Any], parameters: dict[str, inspect.Parameter]
) -> type[BaseModel]:
    # The context's annotation is left unread: its type may be imported only for type checkers.
    annotated = SimpleNamespace(
        __annotations__={
            n: p.annotation for n, p in parameters.items() if p.annotation is not p.empty
        }
    )
    try:
        hints = typing.get_type_hints(
            annotated, getattr(inspect.unwrap(function), "__globals__", {}), include_extras=True
        )
        fields: dict[str, Any] = {}
        for index, (name, parameter) in enumerate(parameters.items()):
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"`{parameter}` cannot be passed by name")
            default = ... if parameter.default is parameter.empty else parameter.default
            # By alias, so that a parameter may be named `schema`, `json` or `_id`.
            fields[f"p{index}"] = (Annotated[hints.get(name, Any), Field(alias=name)], default)
        return create_model("Parameters", __config__=ConfigDict(extra="forbid"), **fields)
    except (NameError, TypeError, PydanticUserError) as error:
        raise SkillError(
            f"{function!r} cannot take its parameters as JSON: {error} Give each a type that "
            "pydantic knows, and name the run context's parameter `context`."
        ) from error


def _untitled() -> Any:
    class Untitled(GenerateJsonSchema):
        def field_title_should_be_set(self, schema: object) -> bool:
            return False

    return Untitled


def _example(schema: dict[str, Any], definitions: dict[str, Any], depth: int = 0) -> Any:
    """A value that fits a JSON Schema, with only what is required."""
    match schema:
        case _ if depth > 8:
            return None
        case {"examples": [value, *_]} | {"enum": [value, *_]} | {"const": value}:
            return value
        case {"$ref": str(reference)}:
            return _example(definitions[reference.rpartition("/")[2]], definitions, depth + 1)
        case {"anyOf": [first, *_]} | {"oneOf": [first, *_]}:
            return _example(first, definitions, depth + 1)
        case {"prefixItems": items}:
            return [_example(item, definitions, depth + 1) for item in items]
        case {"type": "array"}:
            return [_example(schema.get("items", {}), definitions, depth + 1)]
        case {"type": "object"}:
            required = schema.get("required", ())
            return {
                key: _example(schema["properties"][key], definitions, depth + 1) for key in required
            }
        case {"minimum": value} | {"maximum": value}:
            return value
        case {"format": name} if name in _FORMAT_EXAMPLES:
            return _FORMAT_EXAMPLES[name]
    return _EXAMPLES[schema.get("type", "string")]
