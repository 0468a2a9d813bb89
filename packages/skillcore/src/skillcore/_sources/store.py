"""Where the files that a source has fetched are kept, each under a key for its version."""

import os
from hashlib import sha256

from .folder import Folder
lazy from .cache import cache_folder, hold, replace_file, writing


def fingerprint(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:40]


class MemoryStore:
    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}

    def size(self, key: str) -> int | None:
        return len(self._files[key]) if key in self._files else None

    def read(self, key: str, start: int, size: int) -> bytes:
        return self._files[key][start : start + size]

    def put(self, key: str, data: bytes) -> None:
        self._files[key] = data


class DiskStore:
    """One entry of the cache, held while this lives. Only an equal `identity` finds it again."""

    def __init__(self, identity: object) -> None:
        self.folder = cache_folder("sources") / fingerprint(identity)
        self._lease = hold(self.folder)
        self._files = Folder(str(self.folder))

    def size(self, key: str) -> int | None:
        try:
            return os.stat(f"{self._files.root}/{key}").st_size
        except FileNotFoundError:
            return None

    def read(self, key: str, start: int, size: int) -> bytes:
        return self._files.read(f"{self._files.root}/{key}", start, size)

    def get(self, key: str) -> bytes | None:
        size = self.size(key)
        return None if size is None else self.read(key, 0, size)

    def put(self, key: str, data: bytes) -> None:
        with writing():
            if not self.folder.is_dir():
                cache_folder("sources")  # someone may have deleted the whole cache
                self.folder.mkdir(0o700, exist_ok=True)
            replace_file(self.folder / key, data)

    def keep(self, data: bytes) -> tuple[int, str]:
        """Store a file that has no version but its content, and give its size and key."""
        key = sha256(data).hexdigest()
        if self.size(key) != len(data):
            self.put(key, data)
        return len(data), key
