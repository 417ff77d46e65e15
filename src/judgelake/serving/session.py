"""A bench that is open in this process. A copy of it, pickled or forked, opens its own when it is first used."""

import asyncio
import os
import threading
import weakref
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import cloudpickle

from judgelake.calls.run import GRACE_SECONDS
from judgelake.errors import InputError
from judgelake.serving.bench import Bench
from judgelake.serving.ranks import Ranks
from judgelake.system.background import result_of

Result = TypeVar("Result")
Recipe = Callable[[ExitStack], Bench]
# What a forked child inherited. Its threads did not come along, so to close it, or to collect it, would hang.
_INHERITED: list[object] = []
_SESSIONS: "weakref.WeakSet[Session]" = weakref.WeakSet()


class Session:
    def __init__(self, name: str, recipe: Recipe) -> None:
        self.is_forked = False
        self.ranks = Ranks()
        self._name, self._recipe = name, recipe
        self._opening = threading.Lock()
        self._bench: Bench | None = None
        self._closer: weakref.finalize | None = None
        self._is_closed = False
        _SESSIONS.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Through cloudpickle, since a judge may be a lambda."""
        return _unpickled, (self._name, cloudpickle.dumps(self._bench.recipe() if self._bench else self._recipe))

    @property
    def opened(self) -> Bench | None:
        return self._bench

    @property
    def bench(self) -> Bench:
        with self._opening:
            if self._is_closed:
                raise InputError(f'"{self._name}" has been closed. Load it again.')
            if self._bench is None:
                with ExitStack() as stack:
                    self._bench = self._recipe(stack)
                    stack.callback(_drain, self._bench)
                    self._closer = weakref.finalize(self, stack.pop_all().close)
            return self._bench

    def wait_for(self, work: Callable[[Bench], Coroutine[Any, Any, Result]]) -> Result:
        """If the wait is interrupted, no more calls start, and those in flight are saved first."""
        bench = self.bench
        future = bench.background.start(work(bench))
        try:
            return result_of(future)
        finally:
            if future.cancel():
                _drain(bench)

    def awaitable(self, work: Callable[[Bench], Coroutine[Any, Any, Result]]) -> asyncio.Future[Result]:
        bench = self.bench
        return asyncio.wrap_future(bench.background.start(work(bench)))

    def close(self) -> None:
        with self._opening:
            self._is_closed = True
            if self._closer:
                self._closer()

    def start_afresh(self) -> None:
        if self._bench and self._closer:
            self._recipe = self._bench.recipe()
            _INHERITED.extend((self._bench, self.ranks, self._closer.detach()))
        self.is_forked, self.ranks = True, Ranks()
        self._opening, self._bench, self._closer = threading.Lock(), None, None


def _unpickled(name: str, recipe: bytes) -> Session:
    return Session(name, cloudpickle.loads(recipe))


def _drain(bench: Bench) -> None:
    async def briefly() -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(GRACE_SECONDS):
                await bench.drain()

    bench.background.wait_for(briefly())


def _after_fork() -> None:
    for session in _SESSIONS:
        session.start_afresh()


os.register_at_fork(after_in_child=_after_fork)
