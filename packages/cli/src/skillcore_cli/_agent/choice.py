"""Which model to talk to, from --llm and the environment."""

import os

from .._errors import Failure

DEFAULTS = {"openai": "gpt-6.1-terra", "anthropic": "claude-sonnet-5-6"}


def configured_model(llm: str | None) -> str | None:
    """The model as Pydantic AI names it, or None if nothing is configured."""
    keyed = [provider for provider in DEFAULTS if _setting(provider, "API_KEY")]
    if not (name := llm or os.environ.get("SKILLCORE_MODEL")):
        if not keyed:
            return None
        name = f"{keyed[0]}:{DEFAULTS[keyed[0]]}"
    provider, name = _split(name.strip())
    key, base_url = _setting(provider, "API_KEY"), _setting(provider, "BASE_URL")
    prefix = provider.upper()
    if base_url and not base_url.startswith(("http://", "https://")):
        raise Failure(f"{prefix}_BASE_URL must start with http:// or https://.")
    if not (key.isascii() and key.isprintable()):
        raise Failure(f"{prefix}_API_KEY has a line break or a stray character. Set it again.")
    if provider == "openai" and base_url:
        return f"openai-chat:{name}"  # the API that compatible servers have; they may need no key
    if not key:
        raise Failure(f"The model {name} needs an API key. Set {prefix}_API_KEY.")
    return f"{provider}:{name}"


def required_model(llm: str | None) -> str:
    if model := configured_model(llm):
        return model
    raise Failure(
        "No model is configured. Set OPENAI_API_KEY or ANTHROPIC_API_KEY, or give "
        "OPENAI_BASE_URL and --llm for a compatible server."
    )


def _split(name: str) -> tuple[str, str]:
    provider, _, rest = name.partition(":")
    if provider in DEFAULTS and rest:
        return provider, rest
    # A compatible server may have models named claude-x or openai/x, which it must get whole.
    compatible = bool(_setting("openai", "BASE_URL"))
    if name.startswith(("claude", "anthropic/")) and (
        _setting("anthropic", "API_KEY") or not compatible
    ):
        return "anthropic", name.removeprefix("anthropic/")
    return "openai", name if compatible else name.removeprefix("openai/")


def _setting(provider: str, name: str) -> str:
    return os.environ.get(f"{provider.upper()}_{name}", "")
