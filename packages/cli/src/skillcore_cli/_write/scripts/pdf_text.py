#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = ["pypdf>=6"]
# ///
"""`scripts/script.py` prints a PDF's title, page count and the text of each page, as JSON.

```sh
python scripts/script.py report.pdf
python scripts/script.py report.pdf --pages 1 4 5
```

It needs `pypdf`. A scanned page has no text, and comes back empty.
"""

import argparse
import json
import sys

from pypdf import PdfReader
from pypdf.errors import DependencyError, PyPdfError


def main() -> None:
    parser = argparse.ArgumentParser(description="Extract the text of a PDF.")
    parser.add_argument("file")
    parser.add_argument("--pages", type=int, nargs="+", help="page numbers, from 1")
    args = parser.parse_args()

    reader = PdfReader(args.file)
    pages = range(1, len(reader.pages) + 1)
    if any(number not in pages for number in args.pages or ()):
        raise ValueError(f"the pages run from 1 to {len(pages)}")
    result = {
        "title": reader.metadata.title if reader.metadata else None,
        "pages": len(pages),
        "text": {number: reader.pages[number - 1].extract_text() for number in args.pages or pages},
    }
    print(json.dumps(result, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, PyPdfError, DependencyError) as error:
        sys.exit(f"error: {error}")
