"""Serve skills over the Model Context Protocol."""

try:
    import mcp.extensions.skills  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError(
        "skillcore_mcp needs mcp 2.4 or later. Install skillcore with its `mcp` extra: "
        'pip install ".[mcp]"',
        name="mcp",
    ) from error

from ._server import SkillServer

__all__ = ["SkillServer"]
