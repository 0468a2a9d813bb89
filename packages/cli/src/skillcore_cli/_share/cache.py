"""`skillcore cache`."""

from argparse import Namespace

from skillcore import Cache

from .._errors import UsageError
from .._terminal import count, out, out_json, progress, say, short_path, size

_DAY = 86_400


def cache(args: Namespace) -> None:
    if args.action == "prune":
        _prune(30 if args.older_than is None else args.older_than, args.json)
    elif args.older_than is not None:
        raise UsageError("--older-than goes with `skillcore cache prune`.")
    else:
        _show(args.json)


def _show(as_json: bool) -> None:
    with progress("Measuring the cache"):
        usage = Cache().usage()
    if as_json:
        areas = {area: used._asdict() for area, used in usage.items()}
        out_json({"path": str(Cache().path), "areas": areas})
        return
    out((short_path(Cache().path), "bold"))
    for area, used in usage.items():
        out(f"  {area:<8} {size(used.bytes):>9}  ", (count(used.entries, "item"), "dim"))
    out((f"  {'total':<8} {size(sum(used.bytes for used in usage.values())):>9}", "bold"))


def _prune(days: float, as_json: bool) -> None:
    if not days >= 0:
        raise UsageError("--older-than takes 0 or more days.")
    with progress("Pruning the cache"):
        freed = Cache().prune(days * _DAY)
    if as_json:
        out_json(freed._asdict())
    else:
        unused = f" unused for {days:g} days" if days else ""
        say(f"Removed {count(freed.entries, 'item')}{unused}, freeing {size(freed.bytes)}.")
