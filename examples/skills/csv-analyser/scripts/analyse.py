"""Summarise a CSV file's columns, or total one column by another."""

import argparse
import csv
import re
import sys
from collections import Counter, defaultdict
from decimal import Decimal
from itertools import zip_longest

Row = dict[str, str]


def read_rows(path: str) -> list[Row]:
    with open(path, encoding="utf-8-sig", newline="") as file:
        header_line = next((line for line in file if line.strip()), "")
        file.seek(0)
        reader = csv.reader(
            file, delimiter=max(",;\t|", key=header_line.count), skipinitialspace=True
        )
        lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    lines = [(number, cells) for number, cells in lines if any(cells)]
    if len(lines) < 2:
        sys.exit(f"{path} has no rows of data under its header.")
    (_, header), *body = lines
    if len(set(filter(None, header))) < len(list(filter(None, header))):
        sys.exit("Two columns have the same name. Rename one.")
    if len(body) > 1 and re.fullmatch(r"(?i)(grand )?(totals?|sum):?", body[-1][1][0]):
        print(f"Line {body.pop()[0]} holds totals, and was left out.", file=sys.stderr)
    for number, cells in body:
        if any(cell for name, cell in zip_longest(header, cells) if not name):
            sys.exit(f"Line {number} has a cell under no column. Is the header the first row?")
    return [{n: c for n, c in zip_longest(header, cells, fillvalue="") if n} for _, cells in body]


def read_as(cells: list[str], point: str) -> list[Decimal] | None:
    """The cells as numbers with this decimal point, or None if they are not all such numbers."""
    grouping = "[ \N{NO-BREAK SPACE}" + ("," if point == "." else ".") + "]"
    number = rf"[-+]?(\d+|[1-9]\d{{0,2}}({grouping}\d{{3}})+)([{point}]\d+)?([eE][-+]?\d\d?)?"
    if not all(re.fullmatch(number, cell) for cell in cells):
        return None
    return [Decimal(re.sub(grouping, "", cell).replace(point, ".")) for cell in cells]


def numbers(cells: list[str], points: str) -> list[Decimal] | None:
    readings = [found for point in points if (found := read_as(cells, point))]
    if len(readings) == 2 and readings[0] != readings[1]:
        cell = next(cell for cell, a, b in zip(cells, *readings, strict=True) if a != b)
        sys.exit(f"{cell} has two readings. Name the decimal point with --decimal . or --decimal ,")
    return readings[0] if readings else None


def summarise(rows: list[Row], points: str) -> None:
    print(f"{len(rows)} rows")
    for column in rows[0]:
        cells = [row[column] for row in rows if row[column]]
        if values := numbers(cells, points):
            mean = sum(values) / len(values)
            facts = f"min {min(values)}, mean {mean:.2f}, max {max(values)}, sum {sum(values)}"
        else:
            counts = Counter(cells)
            common = ", ".join(f"{value} ({count})" for value, count in counts.most_common(3))
            facts = f"{len(counts)} distinct values; most often {common}"
        print(f"{column}: {facts}; {len(rows) - len(cells)} blank")


def total(rows: list[Row], by: str, column: str, points: str) -> None:
    names = {name.casefold(): name for name in rows[0]}
    if missing := [name for name in (by, column) if name.casefold() not in names]:
        sys.exit(f"There is no column {missing[0]!r}. The columns are: {', '.join(rows[0])}")
    by, column = names[by.casefold()], names[column.casefold()]
    filled = [row for row in rows if row[column]]
    cells = [row[column] for row in filled]
    if not (values := numbers(cells, points)):
        odd = next((cell for cell in cells if not read_as([cell], points[0])), "")
        sys.exit(f"{column} cannot be summed: {odd!r} is not a plain number.")
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for row, value in zip(filled, values, strict=True):
        totals[row[by] or "(blank)"] += value
    print(f"{column} by {by}, highest first; {len(rows) - len(filled)} blank left out")
    for group, value in sorted(totals.items(), key=lambda item: -item[1]):
        print(f"{group}: {value}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--by", metavar="COLUMN", help="the column to group by")
    parser.add_argument("--sum", metavar="COLUMN", help="the column to total")
    parser.add_argument("--decimal", choices=[".", ","], default=".,", help="the decimal point")
    options = parser.parse_args()
    if bool(options.by) != bool(options.sum):
        parser.error("--by and --sum go together")
    try:
        rows = read_rows(options.file)
    except UnicodeDecodeError:
        sys.exit(f"The encoding of {options.file} is not UTF-8. Save it as UTF-8.")
    except (OSError, csv.Error) as error:
        sys.exit(f"{options.file} cannot be read: {error}")
    if options.by:
        total(rows, options.by, options.sum, options.decimal)
    else:
        summarise(rows, options.decimal)


if __name__ == "__main__":
    main()
