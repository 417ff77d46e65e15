"""Sending a run's missing calls through the providers' batch APIs, under the run's one budget."""

import itertools
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from judgelake.calls.call import Call
from judgelake.calls.clerk import Clerk, NoBatches
from judgelake.calls.dispatch import OutOfBudget
from judgelake.calls.estimate import of_plan
from judgelake.calls.plan import Plan
from judgelake.calls.run import Run, Work
from judgelake.judges.judge import Judge
from judgelake.lake import batches
from judgelake.lake.current import Connection, fetch, snapshot
from judgelake.lake.schema import BATCHES
from judgelake.wording.figures import counted, listed
from judgelake.wording.notes import say, warn
from judgelake.wording.tables import printable

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 60.0


@contextmanager
def office(run: Run, judges: Sequence[Judge], sends: bool) -> Iterator["Office"]:
    """Unless it `sends`, it only collects what earlier runs sent."""
    with snapshot(run.lake, tables=[BATCHES]) as con:
        waiting = fetch(con, batches.OPEN)
        claimed = {name for (name,) in con.execute("select batch_id from lake.batches where batch_id != ''").fetchall()}
    with ExitStack() as stack:
        clerks = {}
        for judge in (judge for judge in judges if judge.config.has_batches):
            own = [batch for batch in waiting if batch["fingerprint"] == judge.fingerprint]
            waiting = [batch for batch in waiting if batch["fingerprint"] != judge.fingerprint]
            if own or sends:
                run.check(judge)
                clerks[judge.name] = stack.enter_context(closing(Clerk(run, judge, own, claimed)))
        if sends and (others := [judge.name for judge in judges if judge.name not in clerks]):
            say(printable(f"There are no batches for {listed(others)}, so those calls are made as usual."))
        yield Office(run, clerks, sends)


class Office:
    def __init__(self, run: Run, clerks: dict[str, Clerk], sends: bool) -> None:
        self._run, self._clerks, self._sends = run, clerks, sends
        # The judges that had calls to send in the last turn.
        self._had_calls: set[str] = set()
        self._pause = FIRST_PAUSE_SECONDS
        self._has_sent = False

    @property
    def judges(self) -> list[Judge]:
        return [clerk.judge for clerk in self._clerks.values()]

    @property
    def is_busy(self) -> bool:
        return any(clerk.open or clerk.judge.name in self._had_calls for clerk in self._going)

    @property
    def _going(self) -> list[Clerk]:
        return [clerk for clerk in self._clerks.values() if not self._run.has_stopped(clerk.judge)]

    def takes(self, judge: Judge) -> bool:
        return self._sends and judge.name in self._clerks

    def collect(self) -> bool:
        return sum(clerk.collect() for clerk in self._going) > 0

    def wait(self) -> None:
        """Until a batch has ended. With none open, for one pause before what was not sent is tried again."""
        if open_ones := sum(len(clerk.open) for clerk in self._going):
            say(f"Waiting for batches: {open_ones} open. You can stop this, and run it again later.")
        while True:
            time.sleep(self._pause)
            self._pause = min(1.5 * self._pause, LONGEST_PAUSE_SECONDS)
            if self.collect() or not any(clerk.open for clerk in self._going):
                return

    def send(self, con: Connection, plans: Sequence[Plan]) -> list[Plan]:
        """Returns the plans whose calls must be made directly. Short of money, each judge sends the same share."""
        self._had_calls.clear()
        own = [
            plan for plan in plans if self.takes(plan.judge) and plan.calls and not self._run.has_stopped(plan.judge)
        ]
        estimates = {plan: of_plan(con, plan) for plan in plans if own}
        needed = sum((each.batch_cost if plan in own else each.cost) or 0 for plan, each in estimates.items())
        share = min(1, self._run.budget.left / needed + 1e-9) if needed else 1
        if share < 1 and not self._has_sent:
            say(f"--max-cost covers about {share:.0%} of the missing calls, by their estimated cost.")
        self._has_sent = True
        for plan in own:
            clerk = self._clerks[plan.judge.name]
            try:
                self._send(clerk, plan, int(share * plan.calls), (estimates[plan].batch_cost or 0) / plan.calls)
            except NoBatches:
                warn(printable(f"{plan.judge.name}: its server has no batch API, so it pays the full price."))
                del self._clerks[plan.judge.name]
        return [plan for plan in plans if not self.takes(plan.judge)]

    def _send(self, clerk: Clerk, plan: Plan, most: int, each_usd: float) -> None:
        work = plan.work()
        calls = _whole_pairs(filter(clerk.wants, work.calls), most)
        if plan.judge.config.saves_probabilities and not work.has_worked:
            # A model that gives no probabilities would spoil every reply of the batch, and bill them all.
            self._run.call([Work(plan.judge, min(most, 1), itertools.islice(calls, 1), False)])
        if first := next(calls, None):
            self._had_calls.add(plan.judge.name)
            clerk.submit(itertools.chain([first], calls), each_usd)
        elif most < plan.calls and not any(each.open for each in self._going):
            clerk.tally.stopped = OutOfBudget(f"--max-cost ${self._run.budget.limit:g} is spent. Run again to go on.")

    def report(self) -> None:
        for name, clerk in self._clerks.items():
            if self._sends and clerk.failures:
                clerk.tally.statuses["error"] += len(clerk.failures)
                clerk.tally.last_failure = next(reversed(clerk.failures.values()))
            if requests := sum(len(batch["call_keys"]) for batch in clerk.open.values()):
                say(
                    printable(
                        f"{name}: open batches hold {counted(requests, 'call')}. Run this again later to collect them."
                    )
                )


def _whole_pairs(calls: Iterator[Call], most: int) -> Iterator[Call]:
    """Half of a pair's calls would be of little use."""
    for sent, call in enumerate(calls):
        if sent + max(call.together, 1) > most:
            return
        yield call
