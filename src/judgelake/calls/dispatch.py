"""Feeding one judge's calls to its workers: the lone first call, limits, retries, and when to stop."""

import asyncio
import heapq
import itertools
import time
from collections import Counter, deque
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from judgelake.calls.call import Call, Receipt
from judgelake.calls.crew import Crew, SavingFailed
from judgelake.calls.limits import Budget, Throttle
from judgelake.calls.policy import Policy
from judgelake.errors import JudgelakeError
from judgelake.judges.judge import Judge

_NO_USAGE = 'its server reports no usable token counts, so --max-cost needs "price_per_call".'


class OutOfBudget(JudgelakeError):
    pass


class Unpriced(JudgelakeError):
    pass


@dataclass
class Tally:
    planned: int
    statuses: Counter[str] = field(default_factory=Counter)
    spent: float = 0
    # Attempts that may have been billed, and are not in `spent`.
    unpriced: int = 0
    # Those of them that were cut short or died with a worker, and so are not in the lake either.
    lost: int = 0
    last_failure: str = ""
    stopped: JudgelakeError | None = None


@dataclass
class Shared:
    """What a run's judges have in common."""

    budget: Budget
    seq: Iterator[int] = field(default_factory=lambda: itertools.count(2))
    busy_models: int = 0
    # Set on Ctrl-C: when to give up on the calls in flight.
    deadline: float | None = None
    cannot_save: SavingFailed | None = None
    # Wakes each dispatcher that keeps in step with the others.
    in_step: list[Callable[[], None]] = field(default_factory=list)


class Dispatcher:
    def __init__(self, judge: Judge, crew: Crew, shared: Shared, policy: Policy, tally: Tally) -> None:
        self._judge, self._crew, self._shared, self._policy, self._tally = judge, crew, shared, policy, tally
        # Told of each call that will not be tried again.
        self.on_end: Callable[[Call], object] = bool
        self._retries: list[tuple[float, int, Call]] = []
        self._ready: deque[Call] = deque()
        self._throttle = Throttle(judge.config.concurrency, judge.config.requests_per_minute)
        price = judge.config.price()
        self._is_billed = price is None or price.per_call != 0
        self._is_on_budget = shared.budget.limit is not None and self._is_billed
        if price and price.per_call:
            shared.budget.flat_prices[judge.name] = price.per_call
        self._woken = asyncio.Event()
        if self._is_on_budget:
            shared.in_step.append(self.wake)

    async def work_through(self, calls: Iterator[Call], advance: Callable[[int], object] = bool) -> None:
        """Ends when these calls and any that were added have ended, or when the judge stops. `advance` counts them."""
        self._calls, self._advance = calls, advance
        self._take(200)
        # A call that failed before would make a poor test of the judge, and would block it for ever.
        self._ready = deque(sorted(self._ready, key=lambda call: call.failed_before))
        self._crew.begin(self)
        while True:
            self._woken.clear()
            wait = self._dispatch()
            if self._is_over() and await self._has_saved() and self._is_over():
                break
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._woken.wait()
        self._count_lost(self._crew.in_flight)
        self._ready.clear()
        self._retries.clear()
        self._shared.budget.in_flight[self._judge.name] = 0
        self._shared.budget.places.pop(self._judge.name, None)

    async def _has_saved(self) -> bool:
        return bool(await self._crew.flush() or self._tally.stopped or self._shared.deadline)

    def add(self, calls: Iterable[Call]) -> None:
        self._ready.extend(calls)
        self.wake()

    def withdraw(self, keys: Container[str | None]) -> None:
        """Drop the calls with these keys that are not in flight."""
        for call in (*self._ready, *(call for *_, call in self._retries)):
            if call.call_key in keys:
                self.on_end(call)
        self._ready = deque(call for call in self._ready if call.call_key not in keys)
        self._retries = sorted(retry for retry in self._retries if retry[2].call_key not in keys)
        self.wake()

    async def save(self) -> None:
        await self._crew.flush()

    def _take(self, count: int) -> None:
        try:
            self._ready.extend(itertools.islice(self._calls, count))
        except Exception as error:  # The calls in flight are paid for, and must still be waited for and saved.
            self.stop(JudgelakeError(f"its next call cannot be prepared: {type(error).__name__}: {error}"))

    def _has_work(self) -> bool:
        if not self._ready:
            self._take(1)
        return bool(self._ready or self._retries)

    def _is_over(self) -> bool:
        deadline = self._shared.deadline
        if deadline is not None and time.monotonic() >= deadline:
            return True
        return not self._crew.in_flight and bool(self._tally.stopped or deadline or not self._has_work())

    def _dispatch(self) -> float:
        """Start all that the limits allow. Returns how long there is nothing to do but wait for news."""
        shared, now, name = self._shared, time.monotonic(), self._judge.name
        if shared.cannot_save and not self._tally.stopped:
            self.stop(shared.cannot_save)
        while self._retries and self._retries[0][0] <= now:
            self._ready.appendleft(heapq.heappop(self._retries)[2])
        shared.budget.in_flight[name] = self._crew.in_flight
        self._tell_place()
        if self._tally.stopped or shared.deadline or not self._crew.ready:
            return 0.1
        # A call waiting to be retried keeps its place, so that an outage does not run through the plan.
        room = self._window() - self._crew.in_flight - len(self._retries)
        calls: list[Call] = []
        while len(calls) < room and now >= self._throttle.opens_at and self._has_work() and self._ready:
            if self._is_on_budget and not self._may_spend(self._ready[0]):
                break
            calls.append(self._ready.popleft())
            calls[-1].seq = next(shared.seq)
            self._throttle.started(now)
            shared.budget.in_flight[name] += 1
            self._tell_place()
        if calls:
            cores = self._crew.place.cores
            self._crew.send(calls, cores and max(cores // max(shared.busy_models, 1), 1))
        moments = (self._throttle.opens_at, self._retries[0][0] if self._retries else 0)
        return min([0.1, *(moment - now for moment in moments if moment > now)])

    def _window(self) -> float:
        window = 1 if self._policy.is_alone else self._throttle.window
        return min(window, self._shared.budget.most_in_flight(self._judge.name)) if self._is_on_budget else window

    def _tell_place(self) -> None:
        """A judge that has stopped, or has nothing left to start, holds up no other."""
        if not self._is_on_budget:
            return
        budget, name = self._shared.budget, self._judge.name
        before = budget.places.pop(name, None)
        if not self._tally.stopped and self._has_work() and self._ready:
            budget.places[name] = self._ready[0].place
        else:
            budget.promised[name] = 0
        if budget.places.get(name) != before:
            for wake in self._shared.in_step:
                wake()

    def _may_spend(self, call: Call) -> bool:
        """Promises the rest of the call's pair if so, and stops the judge if it never may."""
        budget, name, is_retry = self._shared.budget, self._judge.name, call.seq > 0
        together = 0 if is_retry else call.together
        if call.place <= budget.ends_at:
            if budget.is_ahead(call.place):
                return False
            if budget.affords(name, together):
                if not is_retry:
                    budget.promised[name] = max((together or budget.promised[name]) - 1, 0)
                return True
            # A call in flight may yet turn out cheaper than expected.
            if any(budget.in_flight.values()):
                return False
            budget.ends_at = call.place
        self.stop(OutOfBudget(f"--max-cost ${budget.limit:g} is spent. Run again to go on."))
        return False

    def wake(self) -> None:
        self._woken.set()

    def stop(self, error: JudgelakeError) -> None:
        if isinstance(error, SavingFailed):
            self._shared.cannot_save = error
        # The last word on a failed save says where the replies went.
        if self._tally.stopped is None or isinstance(error, SavingFailed):
            self._tally.stopped = error

    def lost(self, in_flight: list[Call], unsaved: list[tuple[Call, Receipt]]) -> None:
        self._ready.extendleft([*in_flight, *(call for call, _ in unsaved)])
        self._tally.statuses.subtract(receipt.status for _, receipt in unsaved)
        self._count_lost(len(in_flight))
        self._tally.lost += len(unsaved) * self._is_billed
        self._advance(-len(unsaved))
        self.wake()

    def _count_lost(self, count: int) -> None:
        for _ in range(count * self._is_billed):
            self._tally.lost += 1
            self._charge(None)

    def _charge(self, cost: float | None) -> None:
        self._shared.budget.charge(self._judge.name, cost)
        self._tally.spent += cost or 0
        self._tally.unpriced += cost is None

    def ended(self, call: Call, receipt: Receipt) -> bool:
        self._charge(receipt.cost)
        wait = self._policy.wait_before_retry(call, receipt)
        if reason := self._policy.reason_to_stop(call, receipt, wait is not None):
            self.stop(reason)
        if receipt.cause:
            self._tally.last_failure = receipt.message
        else:
            self._throttle.succeeded()
            if receipt.cost is None and self._is_on_budget:
                self.stop(Unpriced(_NO_USAGE))
        if wait is None:
            self._tally.statuses[receipt.status] += 1
            self._advance(1)
            self.on_end(call)
        elif receipt.cause == "rate_limit":
            self._throttle.rate_limited(time.monotonic(), wait)
            self._ready.appendleft(call)
        else:
            heapq.heappush(self._retries, (time.monotonic() + wait, call.seq, call))
        return wait is None
