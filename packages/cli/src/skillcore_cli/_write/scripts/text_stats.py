#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = []
# ///
"""`scripts/script.py` counts a text's lines, words and characters, and can search it.

```sh
python scripts/script.py notes.txt
python scripts/script.py notes.txt --top 20 --find "error|warning"
```

The file is UTF-8, or `-` for standard input. `--find` takes a regular expression, ignores case,
and adds the matching lines with their numbers. The result is JSON.
"""

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description="Count and search a text.")
    parser.add_argument("file")
    parser.add_argument("--top", type=int, default=10, help="how many common words to show")
    parser.add_argument("--find", metavar="PATTERN")
    args = parser.parse_args()

    text = sys.stdin.read() if args.file == "-" else Path(args.file).read_text("utf-8-sig")
    lines = text.splitlines()
    words = re.findall(r"\w+(?:['\u2019-]\w+)*", text.lower())
    result: dict[str, object] = {
        "lines": len(lines),
        "words": len(words),
        "characters": len(text),
        "commonest": dict(Counter(words).most_common(args.top)),
    }
    if args.find:
        pattern = re.compile(args.find, re.IGNORECASE)
        result["found"] = {n: line for n, line in enumerate(lines, 1) if pattern.search(line)}
    print(json.dumps(result, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, re.error) as error:
        sys.exit(f"error: {error}")
