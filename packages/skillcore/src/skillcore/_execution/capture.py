"""Keeping both ends of a stream of any length, in bounded memory."""

import codecs
import threading
from typing import IO

from .values import Output

_CHUNK = 64 * 1024
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class Capture(threading.Thread):
    """Drains a pipe from the moment it is made, so that the writer never waits."""

    def __init__(self, pipe: IO[bytes], limit: int) -> None:
        super().__init__(daemon=True)
        self._pipe = pipe
        self._limit = limit
        self._kept = bytearray()
        self._dropped = 0
        self._lock = threading.Lock()
        self._finished = False
        self.start()

    def run(self) -> None:
        middle = self._limit // 2
        with self._pipe:
            while chunk := self._pipe.read(_CHUNK):
                with self._lock:
                    if self._finished:
                        return
                    self._kept += chunk
                    excess = max(0, len(self._kept) - self._limit)
                    del self._kept[middle : middle + excess]
                    self._dropped += excess

    def finish(self) -> Output:
        """What has come so far. Nothing more is read."""
        with self._lock:
            self._finished = True
        if not self._dropped:
            return Output(self._kept.decode(errors="replace"))
        middle = self._limit // 2
        # A character that the cut has split counts as omitted, not as invalid.
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        head = decoder.decode(self._kept[:middle])
        rest = self._kept[middle:]
        tail = rest[:3].lstrip(_CONTINUATION_BYTES) + rest[3:]
        split = len(decoder.getstate()[0]) + len(rest) - len(tail)
        return Output(head, self._dropped + split, tail.decode(errors="replace"))
