"""Writing that either happens whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ._errors import Failure
from ._terminal import short_path


def refuse_existing(target: Path) -> None:
    if os.path.lexists(target):
        raise Failure(f"{short_path(target)} already exists. Use --force to replace it.")


@contextmanager
def staged_folder(target: Path, *, replace: bool = False) -> Iterator[Path]:
    """An empty folder with `target`'s name, which becomes `target` if the block succeeds."""
    with _beside(target) as scratch:
        new, old = scratch / "new" / target.name, scratch / "old"
        new.mkdir(parents=True)
        yield new
        if not replace:
            refuse_existing(target)
        try:
            if os.path.lexists(target):
                target.rename(old)
            new.rename(target)
        except BaseException:
            if os.path.lexists(old) and not os.path.lexists(target):
                old.rename(target)
            raise


def write_file(target: Path, content: bytes) -> None:
    if target.exists() and not target.is_file():  # such as /dev/stdout, which cannot be replaced
        target.write_bytes(content)
        return
    target = target.resolve()
    with _beside(target) as scratch:
        new = scratch / target.name
        new.write_bytes(content)
        if target.exists():
            shutil.copymode(target, new)
        new.replace(target)


@contextmanager
def _beside(target: Path) -> Iterator[Path]:
    """A scratch folder on the same file system, so that a rename from it is atomic."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".skillcore-", dir=target.parent) as scratch:
        yield Path(scratch)
