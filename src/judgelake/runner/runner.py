"""The runner takes items and gives judgments. It alone knows what is saved, what is spent and when to stop."""

import asyncio
import itertools
import math
import os
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from judgelake.errors import InputError, JudgelakeError
from judgelake.judges.config import Site
from judgelake.judges.judge import Judge
from judgelake.lake import compaction, integrity, locks
from judgelake.lake.current import Connection
from judgelake.runner import registering
from judgelake.runner.budget import Budget, CostBound
from judgelake.runner.cache import ReplyCache
from judgelake.runner.executor import Executor, Launcher
from judgelake.runner.items import Item
from judgelake.runner.judgment import Judgment
from judgelake.runner.plan import AreDone, Plan, planned
from judgelake.runner.pool import SavingFailed, WorkerPool
from judgelake.runner.progress import Tally, progress_bar, summary
from judgelake.runner.queue import JudgeQueue, RunState
from judgelake.runner.request import Request
from judgelake.runner.retries import GaveUp, RetryPolicy
from judgelake.runner.worker import WorkerSetup
from judgelake.system.background import Background, background_loop
from judgelake.wording.notes import say
from judgelake.workspace import Workspace

# For each judge, what to ask it about.
Questions = Sequence[tuple[Judge, Sequence[Item]]]


@dataclass(frozen=True)
class RunOptions:
    """Where a run makes its calls, and how many US dollars it may spend."""

    launcher: Launcher
    max_cost: float | None = None
    # Runs with the same name here spend from one budget.
    budget_name: str = ""
    # Whether items come at any time, from a trainer or a server's clients. No first call then goes alone.
    is_serving: bool = False
    # Whether calls go through the providers' batch APIs, and whether the run waits for the replies.
    in_batches: bool = False
    waits: bool = True
    # In a race, a judge is stopped once it is shown to be behind by more than this share.
    race_margin: float | None = None


@dataclass(frozen=True)
class Shipment:
    """The part of a plan that is to be sent now."""

    plan: Plan
    calls: int
    items: Iterator[list[Request]]

    @classmethod
    def of(cls, plan: Plan, before: float = math.inf) -> "Shipment":
        return cls(plan, plan.calls(before), plan.missing(before))


@contextmanager
def open_runner(workspace: Workspace, judges: Sequence[Judge], command: str, options: RunOptions) -> Iterator["Runner"]:
    """The judges are locked before anything is planned, so that no other run can pay for what this one lacks."""
    lake = workspace.lake
    with ExitStack() as stack:
        stack.enter_context(locks.hold_judges(lake, {judge.fingerprint: judge.name for judge in judges}))
        workspace.verify_lake()
        if unmarked := integrity.unmarked_runs(lake):
            raise JudgelakeError(f"{integrity.describe_unmarked(lake, unmarked)} No call was made.")
        runner = Runner(workspace, command, options, stack)
        try:
            yield runner
        finally:
            for judge in judges if runner.tallies else ():
                judge.config.after_run()


class Runner:
    def __init__(self, workspace: Workspace, command: str, options: RunOptions, stack: ExitStack) -> None:
        self.lake, self.options = workspace.lake, options
        self.budget = Budget(options.max_cost, self.lake, options.budget_name)
        # Each judge's calls over the whole run.
        self.tallies: dict[str, Tally] = {}
        self._workspace, self._command, self._stack = workspace, command, stack
        self._state = RunState(self.budget, keeps_in_step=not options.is_serving)
        self._details: dict[str, Any] = {}
        self._executor: Executor | None = None
        self._caches: dict[str, ReplyCache] = {}
        self._queues: dict[str, JudgeQueue] = {}
        self._is_in_rounds = False
        # For callers that come at any time: the keys that each is working on, with the event of its end.
        self._claims: dict[str, asyncio.Event] = {}
        self._served = itertools.count(1)
        self._tidying: asyncio.Task[None] | None = None

    def judge(self, questions: Questions) -> list[list[list[Judgment]]]:
        """For each judge and each of its items, a judgment for every order and sample."""
        plans: dict[int, Plan] = {}
        for wave in _waves_of_places([judge for judge, _ in questions]):
            for number in wave:
                judge, items = questions[number]
                plans[number] = self.plan(judge, list(items))
            self.send([Shipment.of(plans[number]) for number in wave])
        return [plan.judgments(plan.cache.find(plan.keys)) for _, plan in sorted(plans.items())]

    async def judge_soon(self, judge: Judge, items: list[Item]) -> list[list[Judgment]]:
        """The same for one judge, on `background`, while other callers' requests are still in flight."""
        plan = Plan(judge, items, self.cache(judge))
        keys = plan.keys
        async with self._claimed(keys):
            await self._save_again()
            await plan.cache.find_soon()
            plan.look_up()
            stopped = await self._serve(plan) if plan.calls() else None
        saved = await plan.cache.find_soon(keys)
        # An outage may pass, and leaves its items unusable. A spent budget or a wrong key will not.
        is_whole = all(key in saved and saved[key].outcome != "error" for key in keys)
        if stopped and not isinstance(stopped, GaveUp) and not is_whole:
            raise JudgelakeError(f'judge "{judge.name}" stopped: {stopped}')
        return plan.judgments(saved)

    def plan(self, judge: Judge, items: Sequence[Item], are_done: AreDone | None = None) -> Plan:
        return planned(judge, items, self.cache(judge), are_done)

    def send(self, shipments: Sequence[Shipment]) -> None:
        """Make the calls of all these judges at once, and return when their replies are saved."""
        shipments = [each for each in shipments if each.calls and not self.has_stopped(each.plan.judge)]
        if not shipments:
            return
        for each in shipments:
            self.check(each.plan.judge)
        self._prepare(shipments)
        with self._state.interrupt.listening():
            self.background.wait_for(self._complete(shipments))
        for each in () if self._is_in_rounds else shipments:
            say(summary(each.plan.judge.name, self.tally(each.plan.judge)))
        if self._state.interrupt.has_come:
            say("What arrived is saved. Run the same command to go on.")
            raise KeyboardInterrupt

    async def drain(self) -> None:
        """Wait until the calls that have been started are saved."""
        for ended in set(self._claims.values()):
            await ended.wait()
        if self._tidying:
            await self._tidying

    def check(self, judge: Judge) -> None:
        """Refuse what is sure to fail, before any worker starts."""
        try:
            judge.config.check()
            if not os.environ.get("RAY_ADDRESS"):
                judge.config.required_key(Site())
            if self.budget.limit is not None and judge.config.price() is None:
                raise InputError(
                    '--max-cost cannot hold, since its price is unknown. Set "input_price" and "output_price", '
                    'or "price_per_call", in judgelake.toml.'
                )
        except InputError as error:
            raise InputError(f'judge "{judge.name}": {error}') from None

    def register(self, con: Connection, judges: Sequence[Judge], datasets: Sequence[str]) -> None:
        registering.register(con, self._workspace, self._command, judges, datasets)

    def number(self, details: Mapping[str, Any] | None = None) -> int:
        """The run's number in the lake. Its marker is written first, so each reply counts as soon as it is saved."""
        if not self._state.number:
            number, self._details = self.lake.next_run(), dict(details or {})
            self.lake.mark(number, self._command, self._details)
            self._state.number = number
        return self._state.number

    def next_seq(self) -> int:
        return next(self._state.seq)

    def cache(self, judge: Judge) -> ReplyCache:
        if judge.fingerprint not in self._caches:
            cache = ReplyCache(self.lake, judge.fingerprint)
            self._caches[judge.fingerprint] = self._stack.enter_context(closing(cache))
        self._caches[judge.fingerprint].names.add(judge.name)
        return self._caches[judge.fingerprint]

    def tally(self, judge: Judge) -> Tally:
        return self.tallies.setdefault(judge.name, Tally())

    def has_stopped(self, judge: Judge) -> bool:
        return judge.name in self.tallies and self.tallies[judge.name].stopped is not None

    @property
    def cannot_save(self) -> SavingFailed | None:
        return self._state.cannot_save

    @cached_property
    def background(self) -> Background:
        return self._stack.enter_context(background_loop())

    @contextmanager
    def in_rounds(self, title: str, total: int, unit: str) -> Iterator[Callable[[int], object]]:
        """Show one progress bar, which the caller advances, and one summary, for many small turns of calls."""
        self._is_in_rounds = True
        try:
            with progress_bar(title, total, unit) as bar:
                yield bar.update
        finally:
            self._is_in_rounds = False
            for name, tally in self.tallies.items():
                say(summary(name, tally))

    async def _complete(self, shipments: Sequence[Shipment]) -> None:
        async def complete(position: int, shipment: Shipment) -> None:
            judge = shipment.plan.judge
            with progress_bar(judge.name, shipment.calls, "call", position, self._is_in_rounds) as bar:
                await self._queues[judge.name].complete(shipment.items, bar.update)
            self._state.busy_models -= judge.config.IN_PROCESS

        await asyncio.gather(*itertools.starmap(complete, enumerate(shipments)))

    async def _serve(self, plan: Plan) -> JudgelakeError | None:
        shipment = Shipment.of(plan)
        self._prepare([shipment])
        queue = self._queues[plan.judge.name]
        queue.resume()
        stopped = self.tally(plan.judge).stopped or await queue.complete(shipment.items)
        if next(self._served) % (compaction.MOST_OF_A_SIZE // 4) == 0:
            self._tidying = asyncio.create_task(plan.cache.tidy())
        return stopped

    @asynccontextmanager
    async def _claimed(self, keys: set[str]) -> AsyncIterator[None]:
        """Wait for the callers that are working on any of these keys, so that their replies are not bought twice."""
        while busy := keys & self._claims.keys():
            await self._claims[busy.pop()].wait()
        ended = asyncio.Event()
        self._claims |= dict.fromkeys(keys, ended)
        try:
            yield
        finally:
            for key in keys:
                del self._claims[key]
            ended.set()

    async def _save_again(self) -> None:
        """Save what a full disk refused. No more is paid for until that has worked."""
        if self.cannot_save:
            self._state.cannot_save = None
            await asyncio.gather(*(queue.pool.flush() for queue in self._queues.values()))
        if self.cannot_save:
            raise self.cannot_save

    def _prepare(self, shipments: Sequence[Shipment]) -> None:
        judges = [each.plan.judge for each in shipments]
        if self._executor is None:
            needs = [(each.plan.judge.config, each.calls) for each in shipments]
            self._executor = self._stack.enter_context(self.options.launcher(needs))
            self._stack.callback(self._close, self.background)
        self._state.busy_models = sum(judge.config.IN_PROCESS for judge in judges)
        self._note_spenders(judges)
        for each in shipments:
            self.tally(each.plan.judge).planned += each.calls
            if each.plan.judge.name not in self._queues:
                self._queues[each.plan.judge.name] = self._new_queue(self._executor, each)

    def _new_queue(self, executor: Executor, shipment: Shipment) -> JudgeQueue:
        judge, cache = shipment.plan.judge, shipment.plan.cache
        site = Site(judge.config.key(), (str(self._workspace.root), os.getcwd()))
        saves_at_once = bool(self.budget.name) and self.budget.limit is not None
        setup = WorkerSetup(judge, self.lake.url, self.number(), site, self.budget.name, saves_at_once)
        pool = WorkerPool(executor, setup, executor.placement(judge.config, shipment.calls, self._state.busy_models))
        policy = RetryPolicy(judge.config, cache.has_replies, tests_first=not self.options.is_serving)
        return JudgeQueue(judge, pool, self._state, policy, CostBound(judge, cache), self.tally(judge))

    def _note_spenders(self, judges: Sequence[Judge]) -> None:
        """Until the run takes this back, the lake may lack calls that these judges paid for."""
        billed = {judge.name for judge in judges if judge.config.is_billed}
        noted = set(self._details.get("unsettled", ()))
        if not billed <= noted:
            self._amend_marker(sorted(noted | billed))

    def _amend_marker(self, unsettled: list[str]) -> None:
        number = self.number()
        details = {**self._details, "unsettled": unsettled}
        self.lake.mark(number, self._command, details, self.next_seq())
        self._details = details

    def _close(self, background: Background) -> None:
        async def close_pools() -> None:
            await asyncio.gather(*(queue.pool.close() for queue in self._queues.values()))

        background.wait_for(close_pools())
        if self._details.get("unsettled") and not self.cannot_save:
            with suppress(OSError):
                self._amend_marker([name for name, tally in self.tallies.items() if tally.lost])


def waves(judges: Sequence[Judge]) -> list[list[Judge]]:
    """Judges that could make the very same call take turns, so that the second finds the first one's replies."""
    found = []
    for places in _waves_of_places(judges):
        found.append([judges[place] for place in places])
    return found


def _waves_of_places(judges: Sequence[Judge]) -> list[list[int]]:
    """The judges' places in the list, each in the first wave that has no judge with which it may share a call."""
    found: list[list[int]] = []
    for place, judge in enumerate(judges):
        for wave in found:
            if not any(_may_share_calls(judge, judges[other]) for other in wave):
                wave.append(place)
                break
        else:
            found.append([place])
    return found


def _may_share_calls(one: Judge, other: Judge) -> bool:
    return one.fingerprint == other.fingerprint and not _wordings(one).isdisjoint(_wordings(other))


def _wordings(judge: Judge) -> set[str | None]:
    return {question.text for question in judge.rubric.questions}
