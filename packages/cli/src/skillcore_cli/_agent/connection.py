"""From a model's name to Pydantic AI's model, with the settings that let it use tools."""

import os

from pydantic_ai import ModelSettings
from pydantic_ai.models import Model, infer_model
lazy from pydantic_ai.models.openai import OpenAIChatModel
lazy from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider


def connect(model: str) -> tuple[Model, ModelSettings]:
    api, _, name = model.partition(":")
    if api == "anthropic":
        # A limit is required, and the default is so high that replies would have to be streamed.
        return infer_model(model), {"max_tokens": 16_000}
    if api == "openai":
        return infer_model(model), {}

    if not name.startswith("gpt-") or name.startswith("gpt-oss"):
        url, key = os.environ["OPENAI_BASE_URL"], os.environ.get("OPENAI_API_KEY")
        server = OpenAICompatibleProvider("compatible", base_url=url, api_key=key)
        return OpenAIChatModel(name, provider=server), {}
    # A proxy for OpenAI, whose newer models cannot both reason and use tools in Chat Completions.
    chat = OpenAIChatModel(name)
    if not chat.profile.get("openai_chat_function_tools_require_reasoning_off"):
        return chat, {}
    if chat.profile.get("thinking_always_enabled"):
        return infer_model(f"openai-responses:{name}"), {}
    return chat, {"thinking": False}
