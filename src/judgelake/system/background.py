"""An event loop on a thread of its own, so that calls can be made from inside another loop, as in a notebook."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

Result = TypeVar("Result")


class Background:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop

    def start(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def wait_for(self, work: Coroutine[Any, Any, Result]) -> Result:
        return result_of(self.start(work))


def result_of(future: Future[Result]) -> Result:
    # A signal may land on any thread, and its handler runs only when this one wakes.
    while not wait([future], 0.1).done and not future.cancelled():
        pass
    return future.result()


@contextmanager
def background_loop() -> Iterator[Background]:
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="judgelake-calls", daemon=True)
    thread.start()
    try:
        yield Background(loop)
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join(5)
        if not thread.is_alive():
            loop.close()
