"""The one loop that sends a judge's requests: within its limits and the budget, with retries, until it must stop."""

import asyncio
import heapq
import itertools
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from judgelake.errors import JudgelakeError
from judgelake.judges.judge import Judge
from judgelake.runner.budget import Budget, CostBound
from judgelake.runner.interrupts import Interrupt
from judgelake.runner.pool import SavingFailed, WorkerPool
from judgelake.runner.progress import Tally
from judgelake.runner.request import Request
from judgelake.runner.retries import RateLimit, RetryPolicy, Unusable
from judgelake.runner.worker import Receipt

_IDLE_SECONDS = 0.1


@dataclass
class RunState:
    """What the queues of one run have in common."""

    budget: Budget
    # Whether the judges go through the prompts together, as they do unless they are being served.
    keeps_in_step: bool
    number: int = 0
    interrupt: Interrupt = field(default_factory=Interrupt)
    seq: Iterator[int] = field(default_factory=lambda: itertools.count(2))
    busy_models: int = 0
    cannot_save: SavingFailed | None = None


@dataclass(eq=False)
class _Job:
    """One caller's requests. `items` is None once they have all been taken, and `open` counts those not yet ended."""

    items: Iterator[list[Request]] | None
    advance: Callable[[int], object]
    open: int = 0
    is_withdrawn: bool = False
    stopped_by: JudgelakeError | None = None
    idle: asyncio.Event = field(default_factory=asyncio.Event)


class JudgeQueue:
    """A request goes from `_unpaid`, once the budget holds its cost, to `_ready`, and from there to a worker."""

    def __init__(
        self, judge: Judge, pool: WorkerPool, run: RunState, policy: RetryPolicy, bound: CostBound, tally: Tally
    ) -> None:
        self.pool = pool
        self._judge, self._run, self._policy, self._bound, self._tally = judge, run, policy, bound, tally
        self._budget = run.budget
        self._limit = RateLimit(judge.config.concurrency, judge.config.requests_per_minute)
        self._is_on_budget = run.budget.limit is not None and judge.config.is_billed
        self._jobs: dict[int, _Job] = {}
        self._job_numbers = itertools.count()
        self._unpaid: deque[list[Request]] = deque()
        self._ready: deque[Request] = deque()
        self._retries: list[tuple[float, int, Request]] = []
        self._woken = asyncio.Event()
        self._loop: asyncio.Task[None] | None = None
        if self._is_on_budget:
            run.budget.listeners.append(self.wake)

    async def complete(
        self, items: Iterator[list[Request]], advance: Callable[[int], object] = bool
    ) -> JudgelakeError | None:
        """Send these, and return once their replies are saved. Returns what stopped the judge short, if anything did.

        If the caller is cancelled, no more of them start, and those in flight are still saved first.
        """
        number = next(self._job_numbers)
        job = self._jobs[number] = _Job(items, advance)
        self._loop = self._loop or asyncio.create_task(self._work())
        self.wake()
        saved = asyncio.create_task(self._until_saved(number, job))
        try:
            await asyncio.shield(saved)
        except asyncio.CancelledError:
            job.is_withdrawn = True
            self.wake()
            await saved
            raise
        return self._run.cannot_save or job.stopped_by

    def resume(self) -> None:
        """Forget why the judge stopped, since that may have been mended. Paying for unusable replies cannot be."""
        if not self._jobs and not isinstance(self._tally.stopped, Unusable):
            self._tally.stopped = None

    async def _until_saved(self, number: int, job: _Job) -> None:
        try:
            # A worker that dies while saving hands its requests back.
            while not (await job.idle.wait() and await self.pool.flush() and job.idle.is_set()):
                pass
        finally:
            del self._jobs[number]
            self.wake()

    async def _work(self) -> None:
        self.pool.start(self)
        try:
            while self._jobs:
                self._woken.clear()
                wait = await self._turn()
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await self._woken.wait()
        finally:
            self._loop = None
            self._budget.move(self._judge.name, None)

    async def _turn(self) -> float:
        """Start all that may start, and end the jobs that are done. Returns how long to wait for news."""
        wait = _IDLE_SECONDS
        try:
            if self._is_on_budget and self._budget.is_stale:
                await asyncio.to_thread(self._budget.count_other_runs, self._run.number)
            self._drop_unwanted()
            wait = self._send()
        except Exception as error:  # The calls in flight are paid for, and must still be waited for and saved.
            self.stop(JudgelakeError(f"its next call cannot be prepared: {type(error).__name__}: {error}"))
        self._drop_unwanted()
        if self._run.interrupt.is_overdue:
            self._give_up(self.pool.abandon())
        for job in self._jobs.values():
            if job.items is None and not job.open:
                job.idle.set()
        return wait

    def _send(self) -> float:
        now = time.monotonic()
        while self._retries and self._retries[0][0] <= now:
            self._send_again(heapq.heappop(self._retries)[2])
        window = 1 if self._policy.is_alone else self._limit.window
        # A request that waits to be retried keeps its place, so that an outage does not run through the plan.
        room = window - self.pool.in_flight - len(self._retries) if self.pool.is_ready else 0
        requests: list[Request] = []
        try:
            while len(requests) < room and now >= self._limit.opens_at and (self._ready or self._pay_for_next()):
                requests.append(self._ready.popleft())
                requests[-1].seq = next(self._run.seq)
                self._limit.started(now)
        finally:
            self.pool.send(requests, self._run.busy_models)
        self._peek()
        moments = (self._limit.opens_at, self._retries[0][0] if self._retries else 0)
        return min([_IDLE_SECONDS, *(moment - now for moment in moments if moment > now)])

    def _peek(self) -> list[Request] | None:
        """The next item that is not paid for. Jobs are served in the order in which they came."""
        for number, job in self._jobs.items() if not self._unpaid else ():
            if requests := job.items and next(job.items, None):
                for request in requests:
                    request.job = number
                job.open += len(requests)
                self._unpaid.append(requests)
                break
            job.items = None
        if self._is_on_budget and self._run.keeps_in_step:
            self._budget.move(self._judge.name, self._unpaid[0][0].place if self._unpaid else None)
        return self._unpaid[0] if self._unpaid else None

    def _pay_for_next(self) -> bool:
        requests = self._peek()
        if requests is None or (self._is_on_budget and not self._holds_the_cost(requests)):
            return False
        self._ready.extend(self._unpaid.popleft())
        return True

    def _holds_the_cost(self, requests: list[Request]) -> bool:
        """Stops the judge if the budget never will."""
        budget, place = self._budget, requests[0].place
        if place <= budget.ends_at and budget.is_ahead(place):
            return False
        needed = self._bound.apply(requests)
        if place <= budget.ends_at:
            if budget.hold(requests):
                return True
            if budget.may_grow:
                return False
            if self._run.keeps_in_step:
                budget.ends_at = place
        self.stop(budget.spent_error(needed))
        return False

    def _send_again(self, request: Request) -> None:
        if request.is_held or not self._is_on_budget:
            self._ready.appendleft(request)
        else:
            self._unpaid.appendleft([request])

    def _drop_unwanted(self) -> None:
        """Drop what has not been sent: for callers who have left or, once the judge has stopped, for all."""
        if self._run.cannot_save and not self._tally.stopped:
            self.stop(self._run.cannot_save)
        is_over = bool(self._tally.stopped) or self._run.interrupt.has_come
        unwanted = {number for number, job in self._jobs.items() if is_over or job.is_withdrawn}
        if not unwanted:
            return
        waiting = [*itertools.chain(*self._unpaid), *self._ready, *(request for *_, request in self._retries)]
        self._unpaid = deque(item for item in self._unpaid if item[0].job not in unwanted)
        self._ready = deque(request for request in self._ready if request.job not in unwanted)
        self._retries = sorted(retry for retry in self._retries if retry[2].job not in unwanted)
        for request in waiting:
            if request.job in unwanted:
                self._end(request)
        for number in unwanted:
            self._jobs[number].items = None
        if is_over:
            self._budget.move(self._judge.name, None)

    def _end(self, request: Request) -> None:
        self._budget.release(request)
        self._jobs[request.job].open -= 1

    def _charge(self, request: Request, cost: float | None) -> None:
        """An attempt that cost nothing keeps what is held for it, so that its retry cannot be crowded out."""
        if cost != 0:
            self._budget.charge(cost, request.most_usd)
            self._budget.release(request)
            self._tally.charge(cost)

    def _count_as_lost(self, request: Request) -> None:
        if self._judge.config.is_billed:
            self._tally.lost += 1
            self._charge(request, None)

    def _give_up(self, in_flight: list[Request]) -> None:
        for request in in_flight:
            self._count_as_lost(request)
            self._end(request)

    # The rest is what the pool reports to.

    def wake(self) -> None:
        self._woken.set()

    def stop(self, error: JudgelakeError) -> None:
        if isinstance(error, SavingFailed):
            self._run.cannot_save = error
        # The last word on a failed save says where the replies went.
        if self._tally.stopped is None or isinstance(error, SavingFailed):
            self._tally.stopped = error
        for job in self._jobs.values():
            job.stopped_by = self._tally.stopped
        self.wake()

    def lost(self, in_flight: list[Request], unsaved: list[tuple[Request, Receipt]]) -> None:
        for request in in_flight:
            self._count_as_lost(request)
            self._send_again(request)
        for request, receipt in unsaved:
            self._tally.statuses[receipt.status] -= 1
            self._tally.lost += self._judge.config.is_billed
            if job := self._jobs.get(request.job):
                job.open += 1
                job.idle.clear()
                job.advance(-1)
                self._send_again(request)
        self.wake()

    def ended(self, request: Request, receipt: Receipt) -> bool:
        self._bound.learn(request.most_usd, receipt.cost, receipt.reply_tokens)
        self._charge(request, receipt.cost)
        wait = self._policy.wait_before_retry(request, receipt)
        if reason := self._policy.reason_to_stop(request, receipt, will_retry=wait is not None):
            self.stop(reason)
        if receipt.cause:
            self._tally.last_failure = receipt.message
        else:
            self._limit.succeeded()
        if wait is None:
            self._tally.statuses[receipt.status] += 1
            self._jobs[request.job].advance(1)
            self._end(request)
        elif receipt.cause == "rate_limit":
            self._limit.rate_limited(time.monotonic(), wait)
            self._send_again(request)
        else:
            heapq.heappush(self._retries, (time.monotonic() + wait, request.seq, request))
        return wait is None
