"""Shared by the drivers: `python NAME.py SKILLS_DIR` prints one line of JSON.

A driver imports this first, then its contender, then calls `measure`. Nothing that a contender
might import is imported here before the clock stops.
"""

import os
import sys
import time

sys.path.pop(0)  # drivers are named after the packages that they import
ROOT = os.path.abspath(sys.argv[1])
_start = time.perf_counter()


def measure(discover):
    """`discover()` returns the catalog text that the model would see, and the tool schemas."""
    imported = time.perf_counter()
    catalog, _ = discover()
    done = time.perf_counter()
    # Not getrusage, whose peak is inherited from the parent process.
    with open("/proc/self/status") as status:
        peak_kb = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))

    import json
    import re

    names = set(os.listdir(ROOT))
    figures = {
        "import_ms": (imported - _start) * 1000,
        "discover_ms": (done - imported) * 1000,
        "total_ms": (done - _start) * 1000,
        "peak_mb": peak_kb / 1024,
        "listed": len(names.intersection(re.findall(r"[\w-]+", catalog))),
    }
    print(json.dumps(figures))


def schema(name, description, parameters):
    return {"name": name, "description": description, "parameters": parameters}
