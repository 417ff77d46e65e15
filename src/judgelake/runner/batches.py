"""Sending a run's missing requests through the providers' batch APIs, in the instalments that its budget allows."""

import itertools
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from judgelake.judges.judge import Judge
from judgelake.lake import batches
from judgelake.lake.current import Connection, fetch, snapshot
from judgelake.lake.schema import BATCHES
from judgelake.runner.batch_queue import BatchQueue, NoBatches
from judgelake.runner.budget import CostBound
from judgelake.runner.estimate import estimate_of
from judgelake.runner.plan import Plan
from judgelake.runner.request import Request
from judgelake.runner.runner import Runner, Shipment
from judgelake.wording.figures import counted, listed
from judgelake.wording.notes import say, warn
from judgelake.wording.tables import printable

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 60.0


@contextmanager
def open_batches(runner: Runner, judges: Sequence[Judge], sends: bool) -> Iterator["BatchExecutor"]:
    """Unless it `sends`, the executor only collects what earlier runs sent."""
    with snapshot(runner.lake, tables=[BATCHES]) as con:
        waiting = fetch(con, batches.OPEN)
        known_ids = {row["batch_id"] for row in fetch(con, "select batch_id from lake.batches where batch_id != ''")}
    with ExitStack() as stack:
        queues = {}
        for judge in (judge for judge in judges if judge.config.has_batches):
            own = [batch for batch in waiting if batch["fingerprint"] == judge.fingerprint]
            waiting = [batch for batch in waiting if batch["fingerprint"] != judge.fingerprint]
            if own or sends:
                runner.check(judge)
                queues[judge.name] = stack.enter_context(closing(BatchQueue(runner, judge, own, known_ids)))
        if sends and (others := [judge.name for judge in judges if judge.name not in queues]):
            say(printable(f"There are no batches for {listed(others)}, so those calls are made as usual."))
        yield BatchExecutor(runner, judges, queues, sends)


class BatchExecutor:
    def __init__(self, runner: Runner, judges: Sequence[Judge], queues: dict[str, BatchQueue], sends: bool) -> None:
        self._runner, self._judges, self._queues, self._sends = runner, judges, queues, sends
        # The judges that had requests to send in the last instalment, and those that the budget held back.
        self._had_requests: set[str] = set()
        self._held_back: set[str] = set()
        self._pause = FIRST_PAUSE_SECONDS
        self._has_announced = False

    @property
    def unfinished(self) -> list[Judge]:
        """The judges whose plans must be made again once a batch has ended."""
        return [judge for judge in self._judges if judge.name in self._queues.keys() | self._held_back]

    @property
    def is_busy(self) -> bool:
        return any(queue.open or queue.judge.name in self._had_requests for queue in self._going)

    @property
    def _going(self) -> list[BatchQueue]:
        return [queue for queue in self._queues.values() if not self._runner.has_stopped(queue.judge)]

    def takes(self, judge: Judge) -> bool:
        return self._sends and judge.name in self._queues

    def collect(self) -> bool:
        """Returns whether any batch has ended."""
        return sum(queue.collect() for queue in self._going) > 0

    def wait(self) -> None:
        """Wait until a batch has ended. With none open, pause once before what was not sent is tried again."""
        if open_ones := sum(len(queue.open) for queue in self._going):
            say(f"Waiting for batches: {open_ones} open. You can stop this, and run it again later.")
        while True:
            time.sleep(self._pause)
            self._pause = min(1.5 * self._pause, LONGEST_PAUSE_SECONDS)
            if self.collect() or not any(queue.open for queue in self._going):
                return

    def send(self, con: Connection, plans: Sequence[Plan]) -> list[Shipment]:
        """Send one instalment. Returns the other judges' part of it, which must be sent directly."""
        self._had_requests.clear()
        plans = [plan for plan in plans if plan.calls() and not self._runner.has_stopped(plan.judge)]
        batched = [plan for plan in plans if self.takes(plan.judge)]
        before, needed = self._end_of_instalment(con, plans) if batched else (math.inf, 0.0)
        for plan in batched:
            try:
                self._submit(self._queues[plan.judge.name], plan, before)
            except NoBatches:
                warn(printable(f"{plan.judge.name}: its server has no batch API, so it pays the full price."))
                del self._queues[plan.judge.name]
        if not any(self.takes(plan.judge) for plan in plans):
            before = math.inf
        billed = [plan for plan in plans if plan.judge.config.is_billed]
        self._held_back = {plan.judge.name for plan in billed if plan.calls(before) < plan.calls()}
        for name in () if self.is_busy else self._held_back:
            self._runner.tally(
                next(j for j in self._judges if j.name == name)
            ).stopped = self._runner.budget.spent_error(needed)
        direct = [plan for plan in plans if not self.takes(plan.judge)]
        return [Shipment.of(plan, before if plan in billed else math.inf) for plan in direct]

    def _end_of_instalment(self, con: Connection, plans: Sequence[Plan]) -> tuple[float, float]:
        """The first place whose prompt the budget cannot hold for all the judges, and the most that it can cost."""
        budget = self._runner.budget
        if budget.limit is None:
            return math.inf, 0
        most_by_place: dict[int, float] = defaultdict(float)
        for plan in plans:
            queue = self._queues.get(plan.judge.name)
            bound = queue.bound if queue else CostBound(plan.judge, plan.cache)
            for item in plan.missing():
                wanted = [request for request in item if not queue or queue.wants(request)]
                most_by_place[item[0].place] += bound.apply(wanted, self.takes(plan.judge))
        places = sorted(most_by_place)
        costs = [most_by_place[place] for place in places]
        if not self._has_announced and not budget.fits(sum(costs)):
            self._announce(con, plans, costs)
        self._has_announced = True
        for place, total in zip(places, itertools.accumulate(costs), strict=True):
            if not budget.fits(total):
                return place, most_by_place[place]
        return math.inf, 0

    def _announce(self, con: Connection, plans: Sequence[Plan], costs: list[float]) -> None:
        estimates = [(plan.judge, estimate_of(con, plan)) for plan in plans]
        expected = sum((each.batch_cost if self.takes(judge) else each.cost) or 0 for judge, each in estimates)
        count, prompts = instalments(costs, self._runner.budget.left, min(expected / sum(costs), 1))
        if count:
            say(
                f"A batch is sent only if the most that it can cost fits --max-cost. So expect about "
                f"{counted(count, 'instalment')}, each of which may take a day, for {prompts / len(costs):.0%} of the "
                'missing prompts. A higher --max-cost, or a low "max_tokens", needs fewer.'
            )

    def _submit(self, queue: BatchQueue, plan: Plan, before: float) -> None:
        wanted = (request for item in plan.missing(before) for request in item if queue.wants(request))
        if plan.judge.config.saves_probabilities and not plan.cache.has_replies:
            # A model that gives no probabilities would spoil every reply of the batch, and bill them all.
            trial = list(itertools.islice(wanted, 1))
            self._runner.send([Shipment(plan, len(trial), iter([trial]))])
            self._had_requests |= {plan.judge.name for _ in trial}
        elif first := next(wanted, None):
            self._had_requests.add(plan.judge.name)
            queue.submit(self._bounded(queue, itertools.chain([first], wanted)))

    def _bounded(self, queue: BatchQueue, requests: Iterator[Request]) -> Iterator[Request]:
        """Without a budget no limit on output is added, and the most that a batch can cost is not known."""
        for request in requests:
            if self._runner.budget.limit is not None:
                queue.bound.apply([request], is_batch=True)
            yield request

    def report(self) -> None:
        for name, queue in self._queues.items():
            if self._sends and queue.failures:
                queue.tally.statuses["error"] += len(queue.failures)
                queue.tally.last_failure = next(reversed(queue.failures.values()))
            if queue.queued:
                calls = counted(queue.queued, "call")
                say(printable(f"{name}: open batches hold {calls}. Run this again later to collect them."))


def instalments(costs: Sequence[float], budget: float, share_billed: float) -> tuple[int, int]:
    """How many instalments a budget allows, and how many of the prompts they cover.

    `costs` is the most that each prompt can cost, and `share_billed` how much of that is expected.
    """
    count = sent = 0
    while sent < len(costs) and costs[sent] <= budget:
        held = 0.0
        while sent < len(costs) and held + costs[sent] <= budget:
            held += costs[sent]
            sent += 1
        budget -= held * share_billed
        count += 1
    return count, sent
