"""One body of logic for sync and async callers.

A call's body is ordinary blocking code. `acall` runs it on another thread, and the body
reaches back through its `Caller` for the two things that differ: awaiting, and cancellation.
"""

import contextvars
import inspect
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any
lazy import asyncio


class Caller:
    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self._loop = loop
        self._awaiting: Future[Any] | None = None
        self.cancelled = threading.Event() if loop else None

    def result_of[T](self, value: T | Awaitable[T], timeout: float | None = None) -> T:
        """What a developer's function returned, awaited if need be: on the caller's own loop."""
        if not inspect.isawaitable(value):
            return value
        waiting = asyncio.wait_for(value, timeout)
        if self._loop is None:
            # This thread may be running a loop already, which cannot be entered again.
            return _on_thread(lambda: asyncio.run(waiting)).result()
        self._awaiting = asyncio.run_coroutine_threadsafe(waiting, self._loop)
        if self.cancelled and self.cancelled.is_set():
            self._awaiting.cancel()
        return self._awaiting.result()  # type: ignore[no-any-return]

    def cancel(self) -> None:
        if self.cancelled:
            self.cancelled.set()
        if self._awaiting:
            self._awaiting.cancel()


async def call_async[T](body: Callable[[Caller], T]) -> T:
    caller = Caller(asyncio.get_running_loop())
    try:
        return await asyncio.wrap_future(_on_thread(lambda: body(caller)))
    except asyncio.CancelledError:
        caller.cancel()
        raise


def _on_thread[T](work: Callable[[], T]) -> Future[T]:
    return _threads(os.getpid()).submit(contextvars.copy_context().run, work)


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """A few slow scripts would fill the loop's own pool. A forked child needs a new one."""
    return ThreadPoolExecutor(max_workers=10_000, thread_name_prefix="skillcore")
