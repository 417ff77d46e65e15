"""Gathering a judge's waiting calls into batches, for a model that takes many inputs at once."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from judgelake.judges.protocol import TEMPORARY, CallFailed, JudgeInput, Reply

_Waiting = tuple[JudgeInput, asyncio.Future[Reply]]


class Gathering:
    """`answer` gives a reply for each input of a batch. At most `at_once` batches are under way."""

    def __init__(
        self, answer: Callable[[Sequence[JudgeInput]], Awaitable[list[Reply]]], size: int, at_once: int = 1
    ) -> None:
        # The cores that a local model may use.
        self.threads: int | None = None
        self._answer, self._size, self._at_once = answer, size, at_once
        self._waiting: list[_Waiting] = []
        self._tasks: set[asyncio.Task[None]] = set()

    async def call(self, request: JudgeInput) -> Reply:
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, reply))
        self._tasks = {task for task in self._tasks if not task.done()}
        if len(self._tasks) < self._at_once:
            self._tasks.add(asyncio.create_task(self._drain()))
        return await reply

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[: self._size], self._waiting[self._size :]
            await self._settle(batch)

    async def _settle(self, batch: list[_Waiting]) -> None:
        try:
            replies = await self._answer([request for request, _ in batch])
        except Exception as error:
            is_about_all = isinstance(error, CallFailed) and (error.cause in TEMPORARY or error.billed is not None)
            if len(batch) == 1 or is_about_all:
                for _, future in batch:
                    future.set_exception(error)
                return
            # One bad input, or one batch too large for memory, must not fail its neighbours.
            for waiting in batch:
                await self._settle([waiting])
        else:
            for (_, future), reply in zip(batch, replies, strict=True):
                future.set_result(reply)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
