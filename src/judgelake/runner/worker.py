"""A worker holds one judge. It reads its own images, makes each attempt that it is handed, and saves the reply."""

import asyncio
import itertools
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa

from judgelake.errors import JudgelakeError
from judgelake.judges.config import Site
from judgelake.judges.gathering import Gathering
from judgelake.judges.judge import Judge
from judgelake.judges.protocol import Backend, CallFailed, Reply, Unsupported
from judgelake.lake.store import Lake, first_call_id
from judgelake.runner.attempts import as_failure, billed, call_row, input_for, unless_cut, without_secrets
from judgelake.runner.judgment import READINGS, read_reply, reading_rows
from judgelake.runner.request import Request
from judgelake.runner.writer import ReplyWriter

FLUSH_SECONDS, QUICK_FLUSH_SECONDS = 0.75, 0.05


@dataclass(frozen=True)
class WorkerSetup:
    """All that a worker needs. The key comes this way because Ray neither logs nor lists a call's arguments."""

    judge: Judge
    lake_url: str
    run: int
    site: Site
    budget_name: str = ""
    # A budget that outlasts the run must find its spending in the lake after a crash.
    saves_at_once: bool = False


@dataclass(frozen=True, slots=True)
class Receipt:
    """How one attempt ended. `cause` is set if it failed. `cost` is None if it may be billed, at an unknown price."""

    seq: int
    status: str
    cost: float | None = 0.0
    # The length of a reply that ended by itself.
    reply_tokens: int | None = None
    cause: str | None = None
    message: str = ""
    retry_after: float | None = None


@dataclass(frozen=True, slots=True)
class Report:
    """A worker's news: attempts that ended, those now safe in the lake, and why saving failed, if it did."""

    receipts: list[Receipt]
    saved: list[int]
    write_error: str | None = None


class Worker:
    def __init__(self, setup: WorkerSetup, lake: Lake, backend: Backend) -> None:
        self._judge, self._lake, self._backend = setup.judge, lake, backend
        self._key = setup.site.key or setup.judge.config.key()
        self._setup, self._leaves_singly = setup, not isinstance(backend, Gathering)
        self._call_ids = itertools.count(first_call_id())
        self._receipts: list[Receipt] = []
        self._news = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._image = lru_cache(maxsize=64)(lake.image)
        self._writer = ReplyWriter(lake, setup.run)
        self._spawn(self._keep_saving())

    @classmethod
    async def started(cls, setup: WorkerSetup) -> "Worker":
        def load() -> tuple[Lake, Backend]:
            # Arrow imports pandas when it first builds a table, which would stall every call in flight.
            pa.array([0])
            return Lake(setup.lake_url), setup.judge.config.open(setup.site)

        secrets = [setup.site.key, *setup.judge.config.secrets()]
        try:
            return cls(setup, *await asyncio.to_thread(load))
        except JudgelakeError as error:
            raise type(error)(without_secrets(error, secrets)) from None
        except (Exception, SystemExit) as error:
            problem = f"it failed to load: {type(error).__name__}: {error}"
            raise JudgelakeError(without_secrets(problem, secrets)) from None

    def submit(self, requests: list[Request], threads: int | None) -> None:
        if isinstance(self._backend, Gathering):
            self._backend.threads = threads
        self._spawn(self._start(requests))

    async def collect(self, gather_seconds: float = 0) -> Report:
        """Waits up to a second for news, and then `gather_seconds` for more."""
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await self._news.wait()
            await asyncio.sleep(gather_seconds)
        self._news.clear()
        receipts, self._receipts = self._receipts, []
        return Report(receipts, self._writer.take_saved(), self._writer.error)

    async def flush(self) -> str | None:
        """Save everything now. Returns what went wrong, if anything did."""
        await self._writer.flush()
        return self._writer.error and f"{self._writer.error}. {self._writer.rescue()}"

    async def close(self) -> None:
        await self._writer.flush()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._backend.close()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _start(self, requests: list[Request]) -> None:
        for request in requests:
            self._spawn(self._attempt(request))
            if self._leaves_singly:
                # Each request leaves while the next is prepared. Sent as one burst, they would come back as one.
                await asyncio.sleep(0)

    async def _keep_saving(self) -> None:
        while True:
            await asyncio.sleep(QUICK_FLUSH_SECONDS if self._setup.saves_at_once else FLUSH_SECONDS)
            if await self._writer.flush():
                self._news.set()

    async def _attempt(self, request: Request) -> None:
        started = time.monotonic()
        ending: Reply | CallFailed
        try:
            prepare = partial(input_for, self._judge, request, self._image)
            shown = prepare() if self._lake.is_local else await asyncio.to_thread(prepare)
            started = time.monotonic()
            ending = unless_cut(await self._backend.call(shown), request.output_limit)
        except Unsupported as error:
            ending = Reply(str(error), "unsupported")
        except BaseException as error:  # A judge's own code may raise anything, and the call must still end.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            ending = as_failure(error)
        try:
            receipt = self._record(request, ending, time.monotonic() - started)
        except Exception as error:
            problem = f"its reply cannot be recorded: {error!r}"
            receipt = Receipt(request.seq, "error", None, cause="exception", message=problem)
        self._receipts.append(receipt)
        self._news.set()

    def _record(self, request: Request, ending: Reply | CallFailed, latency: float) -> Receipt:
        row = {
            **call_row(self._judge, ending, self._key),
            "call_id": next(self._call_ids),
            "call_key": request.key,
            "dataset": request.dataset,
            "mode": request.mode,
            "latency_s": latency,
            "output_limit": request.output_limit,
            "most_usd": request.most_usd or None,
            "budget": self._setup.budget_name,
        }
        # The call goes first, so that it is saved whatever becomes of reading it.
        self._writer.add_call(request.seq, row)
        readings = read_reply(self._judge, request, row["outcome"], row["reply"])
        if request.subject_id is not None:
            # If the attempt is made again, its higher `seq` replaces these.
            rows = reading_rows(self._judge, request, row["call_id"], readings)
            self._writer.add_readings(request.seq, READINGS[request.mode], rows)
        status = readings[0].status if readings else row["outcome"]
        receipt = Receipt(request.seq, status, billed(row), row["output_tokens"] if row["outcome"] == "ok" else None)
        if isinstance(ending, CallFailed) and row["cause"]:
            return replace(receipt, cause=ending.cause, message=row["reply"], retry_after=ending.retry_after)
        return receipt
