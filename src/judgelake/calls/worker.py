"""A worker holds one judge. It reads its own images, makes each attempt that it is handed, and saves the reply."""

import asyncio
import itertools
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa

from judgelake.calls.attempts import as_failure, cleaned, request_of, row_of
from judgelake.calls.call import READINGS, Call, Receipt, Report, reading_rows
from judgelake.calls.executor import Assignment
from judgelake.calls.outbox import FLUSH_SECONDS, Outbox
from judgelake.errors import JudgelakeError
from judgelake.judges.local.model import Batched
from judgelake.judges.protocol import Backend, CallFailed, Reply, Unsupported
from judgelake.lake.store import Lake, first_call_id


class Worker:
    def __init__(self, assignment: Assignment, lake: Lake, backend: Backend) -> None:
        self._judge, self._lake, self._backend = assignment.judge, lake, backend
        self._key = _key_of(assignment)
        self._call_ids = itertools.count(first_call_id())
        self._receipts: list[Receipt] = []
        self._news = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._image = lru_cache(maxsize=64)(lake.image)
        self._outbox = Outbox(lake, assignment.run)
        self._spawn(self._keep_saving())

    @classmethod
    async def started(cls, assignment: Assignment) -> "Worker":
        def load() -> tuple[Lake, Backend]:
            # Arrow imports pandas when it first builds a table, which would stall every call in flight.
            pa.array([0])
            return Lake(assignment.lake_url), assignment.judge.config.open(assignment.site)

        try:
            return cls(assignment, *await asyncio.to_thread(load))
        except JudgelakeError as error:
            raise type(error)(cleaned(error, _key_of(assignment))) from None
        except (Exception, SystemExit) as error:
            problem = f"it failed to load: {type(error).__name__}: {error}"
            raise JudgelakeError(cleaned(problem, _key_of(assignment))) from None

    def submit(self, calls: list[Call], threads: int | None) -> None:
        if isinstance(self._backend, Batched):
            self._backend.threads = threads
        self._spawn(self._start(calls))

    async def collect(self, gather_seconds: float = 0) -> Report:
        """Waits up to a second for news, and then `gather_seconds` for more."""
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await self._news.wait()
            await asyncio.sleep(gather_seconds)
        self._news.clear()
        receipts, self._receipts = self._receipts, []
        return Report(receipts, self._outbox.take_saved(), self._outbox.error)

    async def flush(self) -> str | None:
        """Save everything now. Returns what went wrong, if anything did."""
        await self._outbox.flush()
        return self._outbox.error and f"{self._outbox.error}. {self._outbox.rescue()}"

    async def close(self) -> None:
        await self._outbox.flush()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._backend.close()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _start(self, calls: list[Call]) -> None:
        for call in calls:
            self._spawn(self._attempt(call))
            # Each request leaves while the next is prepared. Sent as one burst, they would come back as one.
            await asyncio.sleep(0)

    async def _keep_saving(self) -> None:
        while True:
            await asyncio.sleep(FLUSH_SECONDS)
            if await self._outbox.flush():
                self._news.set()

    async def _attempt(self, call: Call) -> None:
        started = time.monotonic()
        ending: Reply | CallFailed
        try:
            prepare = partial(request_of, self._judge, call, self._image)
            request = prepare() if self._lake.is_local else await asyncio.to_thread(prepare)
            started = time.monotonic()
            ending = await self._backend.call(request)
        except Unsupported as error:
            ending = Reply(str(error), "unsupported")
        except BaseException as error:  # A judge's own code may raise anything, and the call must still end.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            ending = as_failure(error)
        try:
            receipt = self._record(call, ending, time.monotonic() - started)
        except Exception as error:
            receipt = Receipt(call.seq, "error", None, "exception", f"its reply cannot be recorded: {error!r}")
        self._receipts.append(receipt)
        self._news.set()

    def _record(self, call: Call, ending: Reply | CallFailed, latency: float) -> Receipt:
        about = {"call_id": next(self._call_ids), "call_key": call.call_key, "dataset": call.dataset, "mode": call.mode}
        row = {**row_of(self._judge, ending, self._key), **about, "latency_s": latency}
        # The call goes first, so that it is saved whatever becomes of reading it.
        self._outbox.add_call(call.seq, row)
        readings = reading_rows(self._judge, call, row["outcome"], row["reply"], row["call_id"], lambda: call.display)
        if call.subject_id is not None:
            # If the attempt is made again, its higher `seq` replaces these.
            self._outbox.add_readings(call.seq, READINGS[call.mode], readings)
        status = readings[0]["status"] if readings else row["outcome"]
        receipt = Receipt(call.seq, status, row["cost_usd"] if row["may_be_billed"] else 0.0)
        if isinstance(ending, CallFailed) and row["cause"]:
            return replace(receipt, cause=ending.cause, message=row["reply"], retry_after=ending.retry_after)
        return receipt


def _key_of(assignment: Assignment) -> str | None:
    return assignment.site.key or assignment.judge.config.key()
