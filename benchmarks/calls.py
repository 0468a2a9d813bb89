"""The core's calls on local skills, at each size of library.

python -m benchmarks.calls
"""

import asyncio
import random
import statistics
import time
from functools import partial

from skillcore import Registry, Toolkit

from .harness import median_milliseconds, milliseconds, print_table
from .libraries import SIZES, library


def median(calls):
    return statistics.median(map(milliseconds, calls))


async def median_async(session, tool, calls):
    times = []
    for arguments in calls:
        start = time.perf_counter()
        await session.acall(tool, arguments)
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def measure(count):
    folder = library(count)
    registry = Registry.load(folder)
    whole = median_milliseconds(
        {"load": partial(Registry.load, folder), "refresh": registry.refresh}, 9
    )
    kit = Toolkit(registry)
    session = kit.session()
    names = random.Random(0).sample(sorted(registry), min(count, 500))
    loads = [{"skill_name": name} for name in names]
    figures = {
        "Registry.load": whole["load"],
        "refresh(), nothing changed": whole["refresh"],
        "refresh() / load": whole["refresh"] / whole["load"],
        "Toolkit(), default budget": median([partial(Toolkit, registry)] * 9),
        "kit.session()": median([kit.session] * 99),
        "load_skill, first time": median(partial(session.call, "load_skill", a) for a in loads),
        "load_skill, again": median(partial(session.call, "load_skill", a) for a in loads),
        "load_skill, async": asyncio.run(median_async(session, "load_skill", loads)),
    }
    reads = [
        {"skill_name": name, "resource_name": file}
        for name in names
        for file in registry[name].files[-1:]
    ]
    typos = [{"skill_name": name[1:]} for name in names[:20]]
    return figures | {
        "read_skill_resource": median(
            partial(session.call, "read_skill_resource", a) for a in reads
        ),
        "load_skill, mistyped": median(partial(session.call, "load_skill", a) for a in typos),
    }


def main():
    columns = [measure(count) for count in SIZES]
    print_table(
        "The core, median ms",
        ["", *(f"{count:,} skills" for count in SIZES)],
        ([row, *(column[row] for column in columns)] for row in columns[0]),
    )


if __name__ == "__main__":
    main()
