#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = []
# ///
"""`scripts/script.py` reports on a folder as JSON: files by type, the largest, and duplicates.

```sh
python scripts/script.py FOLDER
python scripts/script.py FOLDER --match "*.log" --top 5
```

It changes nothing, and leaves out dotfiles and links. Sizes are in bytes.
"""

import argparse
import hashlib
import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path


def files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=lambda e: print(e, file=sys.stderr)):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            path = Path(parent, name)
            if not name.startswith(".") and not path.is_symlink() and path.is_file():
                yield path


def duplicates(sizes: dict[Path, int]) -> list[list[str]]:
    repeats = Counter(sizes.values())
    groups = defaultdict(list)
    for path, size in sizes.items():
        if size and repeats[size] > 1:  # only files of one size can be the same
            with path.open("rb") as file:
                groups[hashlib.file_digest(file, "sha256").digest()].append(str(path))
    return [group for group in groups.values() if len(group) > 1]


def main() -> None:
    parser = argparse.ArgumentParser(description="Report on the files in a folder.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--match", default="*", metavar="GLOB")
    parser.add_argument("--top", type=int, default=10, help="how many of the largest to show")
    args = parser.parse_args()

    if not args.folder.is_dir():
        raise ValueError(f"{args.folder} is not a folder")
    sizes = {p: p.stat().st_size for p in files_in(args.folder) if p.match(args.match)}
    result = {
        "files": len(sizes),
        "bytes": sum(sizes.values()),
        "types": dict(Counter(path.suffix.lower() or "(none)" for path in sizes).most_common()),
        "largest": {str(path): size for path, size in Counter(sizes).most_common(args.top)},
        "duplicates": duplicates(sizes),
    }
    print(json.dumps(result, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
