"""Print what skillcore needs to know about this interpreter."""

from __future__ import annotations

import json
import os
import platform
import sys
from typing import Any


def describe() -> dict[str, Any]:
    usual_names = (os.path.join(os.path.dirname(sys.executable), n) for n in ("python", "python3"))
    return {
        "executable": sys.executable,
        "version": ".".join(map(str, sys.version_info[:3])),
        "machine": platform.machine(),
        "libc": tuple(platform.libc_ver()),
        "prefixes": (sys.prefix, sys.base_prefix),
        "path": os.environ.get("PATH", os.defpath),
        "has_usual_names": os.name == "nt"
        or all(os.path.exists(n) and os.path.samefile(n, sys.executable) for n in usual_names),
    }


if __name__ == "__main__":
    print(json.dumps(describe()))
