"""The floor for a cold start: importing the two libraries that reading a folder needs."""

import attrs  # noqa: F401
import yaml  # noqa: F401
from _bench import measure

measure(lambda: ("", []))
