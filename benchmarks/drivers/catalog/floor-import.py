"""The floor for a cold start: importing the two libraries that reading a folder needs."""

from _bench import measure

import attrs  # noqa: F401
import yaml  # noqa: F401

measure(lambda: ("", []))
