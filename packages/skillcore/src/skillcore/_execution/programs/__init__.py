"""Small programs for the Python that runs scripts, which may be older than ours, or in an image.

They are sent as source text, so each stands alone.
"""

from functools import cache
from pathlib import Path


@cache
def source(name: str) -> str:
    return Path(__file__).with_name(f"{name}.py").read_text("utf-8")
