#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = []
# ///
"""`scripts/script.py` summarises a CSV file as JSON: its rows, and figures for each column.

```sh
python scripts/script.py data.csv
python scripts/script.py data.csv --delimiter ";" --decimal ","
```

The file is UTF-8, with its header in the first row. A column gets `sum`, `mean`, `min` and `max`
only if every filled cell is a plain number. Otherwise it gets its commonest values.
A last row labelled Total is left out of the figures.
"""

import argparse
import csv
import json
import re
import sys
from collections import Counter
from decimal import Decimal


def summarise(cells: list[str], decimal: str) -> dict[str, object]:
    filled = [cell for cell in cells if cell]
    summary: dict[str, object] = {"blank": len(cells) - len(filled), "distinct": len(set(filled))}
    number = re.compile(rf"[-+]?(\d+|\d*[{decimal}]\d+)([eE][-+]?\d\d?)?")
    if filled and all(map(number.fullmatch, filled)):
        values = [Decimal(cell.replace(decimal, ".")) for cell in filled]
        total = sum(values, Decimal())
        figures = {
            "sum": total,
            "mean": total / len(values),
            "min": min(values),
            "max": max(values),
        }
        return summary | {k: int(v) if v == int(v) else float(v) for k, v in figures.items()}
    if others := [cell for cell in filled if not number.fullmatch(cell)]:
        summary["first_non_number"] = others[0]
    return summary | {"commonest": dict(Counter(filled).most_common(5))}


def main() -> None:
    parser = argparse.ArgumentParser(description="Summarise a CSV file.")
    parser.add_argument("file")
    parser.add_argument("--delimiter", help="default: the header's comma, semicolon, tab or bar")
    parser.add_argument("--decimal", choices=".,", help="the decimal mark (default: a point)")
    args = parser.parse_args()

    with open(args.file, encoding="utf-8-sig", newline="") as file:
        first = next((line for line in file if line.strip()), "")
        delimiter = args.delimiter or max(",;\t|", key=first.count)
        file.seek(0)
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    lines = [(number, row) for number, row in lines if any(row)]
    if not lines:
        raise ValueError("the file is empty")
    header, *rows = (row for _, row in lines)
    if len(header) > 2 and not any(header[1:]):
        raise ValueError(f"line {lines[0][0]} looks like a title. The header must come first")
    for number, row in lines:
        if len(row) != len(header):
            raise ValueError(
                f"line {number} has {len(row)} cells and the header has {len(header)}. "
                "Remove any title or notes, or give --delimiter"
            )
        # Where semicolons divide cells, a point usually divides thousands.
        unsure = [cell for cell in row if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell)]
        if unsure and delimiter == ";" and not args.decimal:
            raise ValueError(f"{unsure[0]} on line {number} can be read two ways. Give --decimal")

    result: dict[str, object] = {}
    if rows and re.fullmatch(r"(?i)(grand )?totals?:?", rows[-1][0]):
        result["total_row_left_out"] = rows.pop()
    result["rows"] = len(rows)
    result["columns"] = [
        {"name": name, **summarise([row[index] for row in rows], args.decimal or ".")}
        for index, name in enumerate(header)
    ]
    print(json.dumps(result, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, csv.Error) as error:
        sys.exit(f"error: {error}")
