#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = ["pyyaml>=6"]
# ///
"""`scripts/script.py` checks a JSON or YAML file, and prints all or part of it in either format.

```sh
python scripts/script.py config.yaml
python scripts/script.py data.json --get servers.0.host
python scripts/script.py data.json --to yaml
```

It needs `pyyaml`. A fault is reported with its line. Several YAML documents become one list.
In YAML, an unquoted `yes`, `no`, `on` or `off` is a boolean.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import yaml


def load(path: Path) -> Any:
    text = path.read_text("utf-8-sig")
    if path.suffix.lower() == ".json":
        return json.loads(text)
    documents = list(yaml.safe_load_all(text))
    return documents[0] if len(documents) == 1 else documents


def child(value: Any, key: str) -> Any:
    items = value.items() if isinstance(value, dict) else []
    children = {str(k): v for k, v in (enumerate(value) if isinstance(value, list) else items)}
    if key not in children:
        raise ValueError(f"there is no {key!r} among {list(children)[:20]}")
    return children[key]


def main() -> None:
    parser = argparse.ArgumentParser(description="Check, query or convert JSON and YAML.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--get", help="keys and list positions, joined by dots")
    parser.add_argument("--to", choices=["json", "yaml"], default="json")
    args = parser.parse_args()

    value = load(args.file)
    for key in args.get.split(".") if args.get else ():
        value = child(value, key)
    if args.to == "yaml":
        print(yaml.safe_dump(value, sort_keys=False, allow_unicode=True), end="")
    else:
        print(json.dumps(value, indent=2, ensure_ascii=False, default=str))


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, TypeError, yaml.YAMLError) as error:
        sys.exit(f"error: {error}")
