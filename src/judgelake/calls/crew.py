"""A judge's workers, as the driver sees them: started, listened to, and replaced when they die."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from judgelake.calls.call import Call, Receipt, Report
from judgelake.calls.executor import Assignment, Executor, HiredWorker, Placement, WorkerLost
from judgelake.errors import JudgelakeError

# For each worker, since a lost node takes all of its workers with it.
MAX_DEATHS = 5


class Listener(Protocol):
    def ended(self, call: Call, receipt: Receipt) -> bool:
        """Returns whether that was the call's last attempt."""

    def lost(self, in_flight: list[Call], unsaved: list[tuple[Call, Receipt]]) -> None: ...

    def stop(self, error: JudgelakeError) -> None: ...

    def wake(self) -> None: ...


@dataclass(eq=False)
class Member:
    worker: HiredWorker
    in_flight: dict[int, Call] = field(default_factory=dict)
    unsaved: dict[int, tuple[Call, Receipt]] = field(default_factory=dict)


class Crew:
    listener: Listener

    def __init__(self, executor: Executor, assignment: Assignment, place: Placement) -> None:
        self.ready: list[Member] = []
        self.place = place
        self._executor, self._assignment = executor, assignment
        self._keepers: list[asyncio.Task[None]] = []

    def begin(self, listener: Listener) -> None:
        """Workers outlive one batch of calls, so that a tournament loads its model once."""
        self.listener = listener
        if all(keeper.done() for keeper in self._keepers):
            self._keepers = [asyncio.create_task(self._keep(number)) for number in range(self.place.workers)]

    @property
    def in_flight(self) -> int:
        return sum(len(member.in_flight) for member in self.ready)

    def send(self, calls: list[Call], threads: int | None) -> None:
        """Neighbouring calls share images, so each worker gets a run of them."""
        fair = -(-(self.in_flight + len(calls)) // len(self.ready))
        for member in sorted(self.ready, key=lambda member: len(member.in_flight)):
            room = max(fair - len(member.in_flight), 0)
            share, calls = calls[:room], calls[room:]
            if share:
                member.in_flight.update((call.seq, call) for call in share)
                member.worker.submit(share, threads)

    async def flush(self) -> bool:
        """Have every worker save now. False if one died first, in which case its calls were handed back."""
        whole = True
        for member in list(self.ready):
            try:
                if problem := await member.worker.flush():
                    self.listener.stop(SavingFailed(problem))
                member.unsaved.clear()
            except WorkerLost:
                self._bury(member)
                whole = False
        return whole

    async def close(self) -> None:
        for keeper in self._keepers:
            keeper.cancel()
        await asyncio.gather(*self._keepers, return_exceptions=True)
        for member in self.ready:
            with suppress(Exception):  # Its replies are saved, and nothing else about it matters now.
                async with asyncio.timeout(5):
                    await member.worker.close()

    async def _keep(self, number: int) -> None:
        for _ in range(MAX_DEATHS + 1):
            member = None
            try:
                worker = await self._executor.hire(self._assignment, self.place, number, lambda: bool(self.ready))
                self.ready.append(member := Member(worker))
                self.listener.wake()
                while True:
                    self._receive(member, await worker.collect())
            except WorkerLost as error:
                self._bury(member)
                reason = error
            except Exception as error:
                self._bury(member)
                return self.listener.stop(error if isinstance(error, JudgelakeError) else JudgelakeError(repr(error)))
        self.listener.stop(JudgelakeError(f"its workers keep dying, perhaps for lack of memory or disk: {reason}"))

    def _receive(self, member: Member, report: Report) -> None:
        if report.write_error:
            self.listener.stop(SavingFailed(f"{report.write_error}."))
        for receipt in report.receipts:
            if (call := member.in_flight.pop(receipt.seq, None)) and self.listener.ended(call, receipt):
                member.unsaved[receipt.seq] = call, receipt
        for seq in report.saved:
            member.unsaved.pop(seq, None)
        self.listener.wake()

    def _bury(self, member: Member | None) -> None:
        if member and member in self.ready:
            self.ready.remove(member)
            self.listener.lost(list(member.in_flight.values()), list(member.unsaved.values()))
            member.in_flight.clear()


class SavingFailed(JudgelakeError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"the lake cannot be written: {problem} Free some space, then run this again.")
