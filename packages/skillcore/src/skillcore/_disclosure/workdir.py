"""A conversation's private working folder."""

import os
from pathlib import Path
lazy import hmac
lazy import tempfile
lazy from contextlib import suppress

lazy from .._sources.cache import cache_folder, hold
lazy from .._sources.leases import Lease


class PrivateFolder:
    """A folder in the cache, made on first use, and safe from pruning while this object lives."""

    def __init__(self, folder_id: str | None) -> None:
        self.id = folder_id or os.urandom(16).hex()
        self._lease: Lease | None = None

    def path(self) -> Path:
        path = cache_folder("work") / self.id
        self._lease = self._lease or hold(path)
        path.mkdir(mode=0o700, exist_ok=True)
        return path


def id_for_key(*key: str) -> str:
    """An id that is always the same for a key, but cannot be worked out from it."""
    secret = cache_folder("secrets") / "workdir"
    if not secret.exists():
        # A link appears whole or not at all, and the first process to make it wins.
        with tempfile.NamedTemporaryFile(dir=secret.parent, buffering=0) as new:
            new.write(os.urandom(32))
            with suppress(FileExistsError):
                os.link(new.name, secret)
    return hmac.digest(secret.read_bytes(), repr(key).encode(), "sha256").hex()[:32]
