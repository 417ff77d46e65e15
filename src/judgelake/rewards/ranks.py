"""The processes of one training job, each of which holds a slice of the batch."""

import asyncio
import sys
from collections.abc import Awaitable
from datetime import timedelta
from typing import Any, TypeVar

from judgelake.errors import InputError, JudgelakeError

Result = TypeVar("Result")
# A rank may wait this long for another's judge, which may be waiting out a rate limit.
_PATIENCE = timedelta(hours=2)


class Ranks:
    """With no `torch.distributed` job, this process is the only rank."""

    def __init__(self) -> None:
        self.rank, self.count = 0, 1
        self._group: Any = None
        # One batch at a time, in the order that they came, which is the same on every rank.
        self.turn = asyncio.Lock()

    def join(self) -> None:
        """Every rank must call this at the same point. A group of our own keeps clear of the trainer's traffic."""
        distributed = sys.modules.get("torch.distributed")
        is_running = distributed and distributed.is_available() and distributed.is_initialized()
        if self._group is None and distributed and is_running and distributed.get_world_size() > 1:
            self._group = distributed.new_group(backend="gloo", timeout=_PATIENCE)
            self.rank, self.count = distributed.get_rank(), distributed.get_world_size()

    async def each(self, work: Awaitable[Result]) -> list[Result]:
        """What that work gave on each rank. If it failed on one, it fails on all, so that none is left waiting."""
        if self.count == 1:
            return [await work]
        try:
            own = await work
        except Exception as error:
            kind = InputError if isinstance(error, InputError) else JudgelakeError
            await self._gathered(kind(f"rank {self.rank}: {error}"))
            raise
        results = await self._gathered(own)
        for result in results:
            if isinstance(result, JudgelakeError):
                raise result
        return results

    async def _gathered(self, own: Any) -> list[Any]:
        results = [None] * self.count
        await asyncio.to_thread(sys.modules["torch.distributed"].all_gather_object, results, own, self._group)
        return results
