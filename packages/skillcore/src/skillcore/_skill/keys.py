"""The frontmatter keys that agents know."""

SPECIFIED = frozenset(
    {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
)
WELL_KNOWN = (
    SPECIFIED
    | {"version", "author", "authors", "tags", "platforms", "repository", "docs", "homepage"}
    | {"when-to-use", "argument-hint", "disable-model-invocation", "user-invocable", "arguments"}
    | {"model", "context", "agent", "hooks", "effort", "paths", "shell", "dependencies"}
)

# These are text, even where YAML would see a list, a map or a boolean.
TEXT = frozenset({"name", "description", "argument-hint", "argument_hint"})
# In these, what YAML would take for a comment is part of the text.
PROSE = TEXT - {"name"} | {"when-to-use", "when_to_use"}
# These often have a real comment after them, so only one that reads like `#2` is text.
SHORT_PROSE = frozenset({"license", "compatibility"})


def is_well_known(key: str) -> bool:
    return key.replace("_", "-") in WELL_KNOWN
