"""A worker holds one judge. It reads its own images, makes each attempt that it is handed, and saves the reply."""

import asyncio
import itertools
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import pyarrow as pa

from judgelake.calls.call import READINGS, Call, Receipt, Report, reading_rows
from judgelake.calls.executor import Assignment
from judgelake.calls.outbox import FLUSH_SECONDS, Outbox
from judgelake.content import Content, Image, from_identity
from judgelake.errors import JudgelakeError
from judgelake.judges.local.model import Batched
from judgelake.judges.protocol import Backend, CallFailed, Reply, Request, Unsupported
from judgelake.lake.store import DamagedImage, Lake, first_call_id
from judgelake.material.images import UnreadableImage
from judgelake.replies.reading import storable


class Worker:
    def __init__(self, assignment: Assignment, lake: Lake, backend: Backend) -> None:
        self._judge, self._lake, self._backend = assignment.judge, lake, backend
        self._key = _key_of(assignment)
        self._price = self._judge.config.price()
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
            raise type(error)(_cleaned(error, _key_of(assignment))) from None
        except (Exception, SystemExit) as error:
            problem = f"it failed to load: {type(error).__name__}: {error}"
            raise JudgelakeError(_cleaned(problem, _key_of(assignment))) from None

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
        failed = None
        try:
            request = await self._request(call)
            started = time.monotonic()
            reply = await self._backend.call(request)
        except Unsupported as error:
            reply = Reply(str(error), "unsupported")
        except BaseException as error:  # A judge's own code may raise anything, and the call must still end.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            failed = _as_failure(error)
            reply = replace(failed.billed or Reply(""), text=str(failed), outcome="error")
        try:
            receipt = self._record(call, reply, failed, time.monotonic() - started)
        except Exception as error:
            receipt = Receipt(call.seq, "error", None, "exception", f"its reply cannot be recorded: {error!r}")
        self._receipts.append(receipt)
        self._news.set()

    def _record(self, call: Call, reply: Reply, failed: CallFailed | None, latency: float) -> Receipt:
        judge = self._judge
        may_be_billed = failed.billed is not None if failed else reply.outcome != "unsupported"
        if failed and failed.cause == "refused":
            reply, failed = replace(reply, outcome="refused"), None
        has_usage = reply.outcome != "error" or reply.input_tokens is not None
        cost = judge.config.cost(reply) if may_be_billed and has_usage else None
        text, call_id = _cleaned(reply.text, self._key), next(self._call_ids)
        row = {
            "call_id": call_id,
            "call_key": call.call_key,
            "dataset": call.dataset,
            "judge": judge.name,
            "judge_version": judge.version,
            "mode": call.mode,
            "outcome": reply.outcome,
            "cause": failed and failed.cause,
            "reply": text,
            "thinking": _cleaned(reply.thinking, self._key) if reply.thinking else None,
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "cache_read_tokens": reply.cache_read_tokens,
            "cache_write_tokens": reply.cache_write_tokens,
            "cost_usd": cost,
            "is_list_price": bool(self._price and self._price.is_listed),
            "may_be_billed": may_be_billed,
            "latency_s": latency,
            "input_truncated": reply.input_truncated,
            "served_model": _cleaned(reply.served_model, self._key) if reply.served_model else None,
            "conversions": reply.conversions,
        }
        # The call goes first, so that it is saved whatever becomes of reading it.
        self._outbox.add_call(call.seq, row)
        readings = reading_rows(judge, call, reply.outcome, text, call_id, lambda: call.display)
        if call.subject_id is not None:
            # If the attempt is made again, its higher `seq` replaces these.
            self._outbox.add_readings(call.seq, READINGS[call.mode], readings)
        status = readings[0]["status"] if readings else reply.outcome
        receipt = Receipt(call.seq, status, cost if may_be_billed else 0.0)
        return replace(receipt, cause=failed.cause, message=text, retry_after=failed.retry_after) if failed else receipt

    async def _request(self, call: Call) -> Request:
        mode, prompt, responses = call.display
        contents = [from_identity(parts) for parts in (prompt, *responses)]
        if self._judge.config.READS_IMAGES:
            if self._lake.is_local:
                contents = self._with_images(contents)
            else:
                contents = await asyncio.to_thread(self._with_images, contents)
        schema = self._judge.schema(call.ask, call.task)
        return Request(mode, contents[0], tuple(contents[1:]), call.sample, call.call_key or "", schema)

    def _with_images(self, contents: list[Content]) -> list[Content]:
        try:
            return [
                Content(
                    Image(part.sha256, data=self._image(part.sha256)) if isinstance(part, Image) else part
                    for part in content
                )
                for content in contents
            ]
        except FileNotFoundError as error:
            raise CallFailed("image", f"an image is missing from the lake; ingest its file again ({error})") from None
        except DamagedImage as error:
            raise CallFailed("image", str(error)) from None


def _key_of(assignment: Assignment) -> str | None:
    return assignment.site.key or assignment.judge.config.key()


def _cleaned(text: Any, key: str | None) -> str:
    """Providers quote a wrong key back. A placeholder such as "x" is no secret, and replacing it would do damage."""
    cleaned = storable(str(text))
    return cleaned.replace(key, "[key]") if key and len(key) >= 8 else cleaned


def _as_failure(error: BaseException) -> CallFailed:
    if isinstance(error, CallFailed):
        return error
    if isinstance(error, UnreadableImage):
        return CallFailed("image", f"an image {error}")
    return CallFailed("exception", f"{type(error).__name__}: {error}")
