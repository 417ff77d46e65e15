"""A judge that takes questions at any time, while earlier ones are still in flight. All of it runs on one loop."""

import asyncio
import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from judgelake.calls.asking import Opinion, keys_of, opinions_of, planned_for, work_for
from judgelake.calls.call import Call
from judgelake.calls.dispatch import Dispatcher, Unpriced
from judgelake.calls.items import Item
from judgelake.calls.policy import GaveUp
from judgelake.calls.run import Run, Work
from judgelake.calls.saved import SavedCalls, SavedReply
from judgelake.errors import JudgelakeError
from judgelake.judges.judge import Judge
from judgelake.lake import compaction
from judgelake.lake.schema import CALLS


@dataclass(eq=False)
class _Claim:
    """The keys that one question was the first to need. Later questions that need any of them wait for it."""

    keys: set[str]
    replies: asyncio.Task[dict[str, SavedReply]]
    waiters: int = 0


class Desk:
    def __init__(self, run: Run, judge: Judge, saved: SavedCalls) -> None:
        self.judge = judge
        self._run, self._saved = run, saved
        self._claims: dict[str, _Claim] = {}
        self._wanted: set[str] = set()
        self._found: dict[str, SavedReply] = {}
        self._looking = asyncio.Lock()
        self._ends: dict[str | None, asyncio.Future[JudgelakeError | None]] = {}
        self._dispatcher: Dispatcher | None = None
        self._working: asyncio.Task[None] | None = None
        self._tidying: asyncio.Task[None] | None = None
        self._saves = itertools.count(1)

    async def opinions(self, items: Sequence[Item]) -> list[list[Opinion]]:
        """For each item, an opinion for every order and sample."""
        planned = planned_for(self.judge, items)
        saved = await self._replies(list(itertools.chain(*planned)))
        return [opinions_of(self.judge, calls, saved) for calls in planned]

    async def drain(self) -> None:
        """Wait until the calls that have been started are saved."""
        tasks = {self._working, self._tidying, *(claim.replies for claim in self._claims.values())}
        if pending := {task for task in tasks if task}:
            await asyncio.wait(pending)

    async def _replies(self, calls: list[Call]) -> dict[str, SavedReply]:
        keys = keys_of(calls)
        while abandoned := [claim.replies for claim in self._claims_on(keys) if not claim.waiters]:
            await asyncio.wait(abandoned)
        if own := [each for each in calls if each.call_key and each.call_key not in self._claims]:
            claim = _Claim(keys_of(own), asyncio.create_task(self._settle(own)))
            # Its failure is for its waiters, and there may be none left.
            claim.replies.add_done_callback(lambda task: task.cancelled() or task.exception())
            self._claims |= dict.fromkeys(claim.keys, claim)
        claims = self._claims_on(keys)
        for claim in claims:
            claim.waiters += 1
        try:
            return {key: reply for claim in claims for key, reply in (await asyncio.shield(claim.replies)).items()}
        finally:
            for claim in claims:
                claim.waiters -= 1
                if not claim.waiters and not claim.replies.done() and self._dispatcher:
                    self._dispatcher.withdraw(claim.keys)

    def _claims_on(self, keys: Collection[str]) -> set[_Claim]:
        return {self._claims[key] for key in keys if key in self._claims}

    async def _settle(self, calls: list[Call]) -> dict[str, SavedReply]:
        keys = keys_of(calls)
        try:
            await self._run.save_again()
            saved = await self._find(keys)
            work = work_for(self.judge, calls, saved)
            if not work.count or not self._claims[min(keys)].waiters:
                return saved
            stopped = await self._make(work)
            saved = await self._find(keys)
            # An outage may pass, and leaves its items unusable. A spent budget or a wrong key will not.
            if stopped and not isinstance(stopped, GaveUp) and work_for(self.judge, calls, saved).count:
                raise JudgelakeError(f'judge "{self.judge.name}" stopped: {stopped}')
            return saved
        finally:
            for key in keys:
                del self._claims[key]

    async def _find(self, keys: set[str]) -> dict[str, SavedReply]:
        """Those who wait meanwhile share the next look into the lake."""
        self._wanted |= keys
        async with self._looking:
            if not keys.isdisjoint(self._wanted):
                wanted, self._wanted = self._wanted, set()
                try:
                    self._found |= await asyncio.to_thread(self._saved.find, wanted)
                except Exception:
                    self._wanted |= wanted - keys
                    raise
        return {key: self._found.pop(key) for key in keys if key in self._found}

    async def _make(self, work: Work) -> JudgelakeError | None:
        """Returns once the calls are saved, with what stopped the judge, if anything did."""
        [dispatcher] = self._run.prepare([work])
        self._dispatcher, dispatcher.on_end = dispatcher, self._end
        calls, loop = list(work.calls), asyncio.get_running_loop()
        ends = {call.call_key: loop.create_future() for call in calls}
        self._ends |= ends
        dispatcher.add(calls)
        self._working = self._working or asyncio.create_task(self._work(dispatcher))
        reasons = await asyncio.gather(*ends.values())
        await dispatcher.save()
        if next(self._saves) % (compaction.MOST_OF_A_SIZE // 4) == 0:
            self._tidying = asyncio.create_task(self._tidy())
        return self._run.cannot_save or next(filter(None, reasons), None)

    async def _work(self, dispatcher: Dispatcher) -> None:
        tally = self._run.tallies[self.judge.name]
        # What stopped it may have been mended. Without usage, though, no budget can hold.
        if not isinstance(tally.stopped, Unpriced):
            tally.stopped = None
        try:
            await dispatcher.work_through(iter(()))
        finally:
            self._working = None
            while self._ends:
                self._ends.popitem()[1].set_result(tally.stopped)

    def _end(self, call: Call) -> None:
        self._ends.pop(call.call_key).set_result(self._run.tallies[self.judge.name].stopped)

    async def _tidy(self) -> None:
        async with self._looking:
            await asyncio.to_thread(compaction.tidy, self._run.lake, [CALLS])
