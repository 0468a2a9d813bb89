"""Keeping an offer current without making a request wait."""

import os
import time

from .offer import Offer


class Refresher:
    """Holds the current offer. Asking for it after the interval starts a refresh behind the scenes.

    No thread or lock outlives a refresh, so an idle Toolkit costs nothing and survives a fork.
    """

    def __init__(self, offer: Offer, interval: float | None) -> None:
        self._offer = offer
        self._interval = interval
        self._refreshed_at = time.monotonic()
        self._running: dict[int, object] = {}  # by process, since a fork leaves the thread behind

    def current(self) -> Offer:
        offer = self._offer
        if self._interval is not None and time.monotonic() - self._refreshed_at >= self._interval:
            self.refresh_soon()
        return offer

    def refresh(self) -> Offer:
        old = self._offer
        try:
            new = Offer(old.registry.refresh(), old.settings)
        finally:
            self._refreshed_at = time.monotonic()
        self._offer = new
        return new

    def refresh_soon(self) -> None:
        # Imported here and not on the thread: a fork in mid-import would leave half a module.
        import logging
        import threading

        def refresh() -> None:
            try:
                self.refresh()
            except Exception as error:
                logging.getLogger("skillcore").warning("Kept the last good skills: %s", error)
            finally:
                del self._running[os.getpid()]

        thread = threading.Thread(target=refresh, name="skillcore-refresh", daemon=True)
        if self._running.setdefault(os.getpid(), thread) is thread:
            thread.start()
