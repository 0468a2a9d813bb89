"""Every benchmark, one after another, as Markdown. Each can also be run alone, as a module."""

import argparse
import os
import platform
import subprocess
import sys


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--skills", help="real skills to generate libraries from")
    parser.add_argument("--corpus", help="a folder of real skills to list as they are")
    parser.add_argument("--search-data", help="a folder of skills and labelled queries")
    parser.add_argument("--huge", action="store_true", help="also list 100,000 skills")
    options = parser.parse_args()

    env = {**os.environ, "SKILLCORE_BENCH_SKILLS": options.skills or ""}
    corpus = ["--corpus", options.corpus] if options.corpus else []
    runs = [["catalog", *corpus, *(["--huge"] if options.huge else [])]]
    runs += [[name] for name in ("calls", "adapters", "scripts", "remote", "mcp_server", "cli")]
    runs += [["search", options.search_data]] if options.search_data else []

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name, *arguments in runs:
        print(f"\n## {name}", flush=True)
        subprocess.run(
            [sys.executable, "-m", f"benchmarks.{name}", *arguments], env=env, check=True
        )


if __name__ == "__main__":
    main()
