"""Usage: ours.py LIBRARY QUERIES.json. Prints one line of JSON. Times are CPU milliseconds."""

import json
import sys
import time
from pathlib import Path

import psutil

from skillcore import Registry


def timed(query):
    start = time.process_time()
    names = [match.skill.name for match in registry.search(query, 10)]
    return names, (time.process_time() - start) * 1000


registry = Registry.load(sys.argv[1])
memory = psutil.Process().memory_info().rss
_, first = timed("first")
answers = [timed(query) for query in json.loads(Path(sys.argv[2]).read_text())]
megabytes = (psutil.Process().memory_info().rss - memory) / 1e6
print(json.dumps({"skills": len(registry), "first": first, "answers": answers, "mb": megabytes}))
