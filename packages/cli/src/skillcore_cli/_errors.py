"""Failures that a user can mend, each as one line. Anything else is a bug, and keeps its trace."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

lazy from skillcore import SkillError

_SERVICES = {"openai": "OpenAI", "anthropic": "Anthropic"}


class Failure(Exception):
    """The command cannot do its job. The message says what to do; the exit code is 1."""


class UsageError(Failure):
    """The command line is wrong. The exit code is 2."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Goes around the imports that only an extra provides."""
    try:
        yield
    except ImportError as error:
        raise Failure(
            f"This needs skillcore's {extra!r} extra. "
            f'Install it from your clone of skillcore: pip install ".[{extra}]"'
        ) from error


def explain(error: BaseException) -> str | None:
    if isinstance(error, Failure | SkillError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)
    package = type(error).__module__.partition(".")[0]
    if package in _SERVICES:
        return _explain_service(error, package)
    if package == "pydantic_ai":  # it wraps the SDKs' errors
        return (error.__cause__ and explain(error.__cause__)) or f"The model failed: {error}"
    return None


def _explain_service(error: Any, package: str) -> str:
    """The two SDKs' errors have the same shape, so neither needs importing."""
    if not hasattr(error, "request"):
        return f"{_SERVICES[package]}: {error}"
    host, prefix = error.request.url.netloc.decode(), package.upper()
    status = getattr(error, "status_code", None)
    if status is None:
        return f"Cannot reach {host}: {error} Check your network and {prefix}_BASE_URL."
    if status == 401:  # the service's own message quotes part of the key
        return f"{host} refused the API key (401). Check {prefix}_API_KEY."
    detail = error.body
    for key in ("error", "message"):
        if isinstance(detail, dict):
            detail = detail.get(key, detail)
    detail = str(detail or "no reason given")[:300].rstrip(". ")
    if status == 429:
        return f"{host} is rate limiting you (429): {detail}. Try again later, or check your quota."
    return f"{host} answered {status}: {detail}."
