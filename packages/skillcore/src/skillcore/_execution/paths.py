"""Comparing paths."""

import os


def is_within(path: str, folder: str) -> bool:
    """Whether a normalised path is `folder` or under it. Links are not followed."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)
