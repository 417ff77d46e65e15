"""A judge's source, as it is open in this process. A copy, pickled or forked, opens its own when it is first used."""

import asyncio
import os
import threading
import weakref
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import cloudpickle

from judgelake.errors import InputError
from judgelake.rewards.ranks import Ranks
from judgelake.rewards.source import JudgeSource
from judgelake.runner.interrupts import GRACE_SECONDS
from judgelake.system.background import result_of

Result = TypeVar("Result")
Recipe = Callable[[ExitStack], JudgeSource]
# What a forked child inherited. Its threads did not come along, so to close it, or to collect it, would hang.
_INHERITED: list[object] = []
_HANDLES: "weakref.WeakSet[SourceHandle]" = weakref.WeakSet()


class SourceHandle:
    def __init__(self, name: str, recipe: Recipe) -> None:
        self.is_forked = False
        self.ranks = Ranks()
        self._name, self._recipe = name, recipe
        self._opening = threading.Lock()
        self._source: JudgeSource | None = None
        self._closer: weakref.finalize | None = None
        self._is_closed = False
        _HANDLES.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Through cloudpickle, since a judge may be a lambda."""
        return _unpickled, (self._name, cloudpickle.dumps(self._source.recipe() if self._source else self._recipe))

    @property
    def opened(self) -> JudgeSource | None:
        return self._source

    @property
    def source(self) -> JudgeSource:
        with self._opening:
            if self._is_closed:
                raise InputError(f'"{self._name}" has been closed. Load it again.')
            if self._source is None:
                with ExitStack() as stack:
                    self._source = self._recipe(stack)
                    stack.callback(_drain, self._source)
                    self._closer = weakref.finalize(self, stack.pop_all().close)
            return self._source

    def wait_for(self, work: Callable[[JudgeSource], Coroutine[Any, Any, Result]]) -> Result:
        """If the wait is interrupted, no more calls start, and those in flight are saved first."""
        source = self.source
        future = source.background.start(work(source))
        try:
            return result_of(future)
        finally:
            if future.cancel():
                _drain(source)

    def awaitable(self, work: Callable[[JudgeSource], Coroutine[Any, Any, Result]]) -> asyncio.Future[Result]:
        source = self.source
        return asyncio.wrap_future(source.background.start(work(source)))

    def close(self) -> None:
        with self._opening:
            self._is_closed = True
            if self._closer:
                self._closer()

    def start_afresh(self) -> None:
        if self._source and self._closer:
            self._recipe = self._source.recipe()
            _INHERITED.extend((self._source, self.ranks, self._closer.detach()))
        self.is_forked, self.ranks = True, Ranks()
        self._opening, self._source, self._closer = threading.Lock(), None, None


def _unpickled(name: str, recipe: bytes) -> SourceHandle:
    return SourceHandle(name, cloudpickle.loads(recipe))


def _drain(source: JudgeSource) -> None:
    async def briefly() -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(GRACE_SECONDS):
                await source.drain()

    source.background.wait_for(briefly())


def _after_fork() -> None:
    for handle in _HANDLES:
        handle.start_afresh()


os.register_at_fork(after_in_child=_after_fork)
