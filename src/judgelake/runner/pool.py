"""A judge's workers, as the driver sees them: started, listened to, and replaced when they die."""

import asyncio
import math
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from judgelake.errors import JudgelakeError
from judgelake.runner.executor import Executor, Placement, WorkerHandle, WorkerLost
from judgelake.runner.request import Request
from judgelake.runner.worker import Receipt, Report, WorkerSetup

# For each worker, since a lost node takes all of its workers with it.
MAX_DEATHS = 5


class SavingFailed(JudgelakeError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"the lake cannot be written: {problem} Free some space, then run this again.")


class Listener(Protocol):
    def ended(self, request: Request, receipt: Receipt) -> bool:
        """Returns whether that was the request's last attempt."""

    def lost(self, in_flight: list[Request], unsaved: list[tuple[Request, Receipt]]) -> None: ...

    def stop(self, error: JudgelakeError) -> None: ...

    def wake(self) -> None: ...


@dataclass(eq=False)
class _Slot:
    """A live worker, with the requests that would be lost with it."""

    worker: WorkerHandle
    in_flight: dict[int, Request] = field(default_factory=dict)
    unsaved: dict[int, tuple[Request, Receipt]] = field(default_factory=dict)


class WorkerPool:
    _listener: Listener

    def __init__(self, executor: Executor, setup: WorkerSetup, place: Placement) -> None:
        self._executor, self._setup, self._place = executor, setup, place
        self._slots: list[_Slot] = []
        self._supervisors: list[asyncio.Task[None]] = []

    def start(self, listener: Listener) -> None:
        """Start the workers, unless they are running. They last for the run, so a model is loaded once."""
        self._listener = listener
        if all(task.done() for task in self._supervisors):
            self._supervisors = [asyncio.create_task(self._supervise(n)) for n in range(self._place.workers)]

    @property
    def is_ready(self) -> bool:
        return bool(self._slots)

    @property
    def in_flight(self) -> int:
        return sum(len(slot.in_flight) for slot in self._slots)

    def send(self, requests: list[Request], busy_models: int) -> None:
        """Share the requests out. Neighbouring ones show the same images, so each worker gets a run of them."""
        if not requests:
            return
        threads = self._place.cores and max(self._place.cores // max(busy_models, 1), 1)
        fair_share = math.ceil((self.in_flight + len(requests)) / len(self._slots))
        for slot in sorted(self._slots, key=lambda slot: len(slot.in_flight)):
            room = max(fair_share - len(slot.in_flight), 0)
            share, requests = requests[:room], requests[room:]
            if share:
                slot.in_flight.update((request.seq, request) for request in share)
                slot.worker.submit(share, threads)

    def abandon(self) -> list[Request]:
        """Stop waiting for the requests in flight, and return them."""
        return [slot.in_flight.pop(seq) for slot in self._slots for seq in list(slot.in_flight)]

    async def flush(self) -> bool:
        """Have every worker save now. False if one died first, in which case its requests were handed back."""
        is_whole = True
        for slot in list(self._slots):
            ended = list(slot.unsaved)
            try:
                if problem := await slot.worker.flush():
                    self._listener.stop(SavingFailed(problem))
                for seq in ended:
                    slot.unsaved.pop(seq, None)
            except WorkerLost:
                self._remove(slot)
                is_whole = False
        return is_whole

    async def close(self) -> None:
        for task in self._supervisors:
            task.cancel()
        await asyncio.gather(*self._supervisors, return_exceptions=True)
        for slot in self._slots:
            with suppress(Exception):  # Its replies are saved, and nothing else about it matters now.
                async with asyncio.timeout(5):
                    await slot.worker.close()

    async def _supervise(self, number: int) -> None:
        for _ in range(MAX_DEATHS + 1):
            slot = None
            try:
                slot = _Slot(await self._executor.start_worker(self._setup, self._place, number, lambda: self.is_ready))
                self._slots.append(slot)
                self._listener.wake()
                while True:
                    self._receive(slot, await slot.worker.collect())
            except WorkerLost as error:
                self._remove(slot)
                reason = error
            except Exception as error:
                self._remove(slot)
                return self._listener.stop(error if isinstance(error, JudgelakeError) else JudgelakeError(repr(error)))
        self._listener.stop(JudgelakeError(f"its workers keep dying, perhaps for lack of memory or disk: {reason}"))

    def _receive(self, slot: _Slot, report: Report) -> None:
        if report.write_error:
            self._listener.stop(SavingFailed(f"{report.write_error}."))
        for receipt in report.receipts:
            request = slot.in_flight.pop(receipt.seq, None)
            if request and self._listener.ended(request, receipt):
                slot.unsaved[receipt.seq] = request, receipt
        for seq in report.saved:
            slot.unsaved.pop(seq, None)
        self._listener.wake()

    def _remove(self, slot: _Slot | None) -> None:
        if slot and slot in self._slots:
            self._slots.remove(slot)
            self._listener.lost(list(slot.in_flight.values()), list(slot.unsaved.values()))
            slot.in_flight.clear()
