"""Where workers run. Planning, retries, limits, the budget and saving are the same wherever that is."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from judgelake.judges.config import JudgeConfig
from judgelake.runner.request import Request
from judgelake.runner.worker import Report, Worker, WorkerSetup


@dataclass(frozen=True)
class Placement:
    workers: int = 1
    gpus: float = 0
    # What each worker may use. None leaves it to the model.
    cores: int | None = None
    # Where each worker in turn should go.
    nodes: tuple[str, ...] = ()


class WorkerLost(Exception):
    """A worker died, with whatever it had not saved. Another can take its place."""


class WorkerHandle(Protocol):
    """A `Worker`, in this process or another."""

    def submit(self, requests: list[Request], threads: int | None) -> None: ...

    async def collect(self) -> Report: ...

    async def flush(self) -> str | None: ...

    async def close(self) -> None: ...


class Executor(Protocol):
    def placement(self, config: JudgeConfig, calls: int, local_models: int) -> Placement: ...

    async def start_worker(
        self, setup: WorkerSetup, place: Placement, number: int, has_others: Callable[[], bool]
    ) -> WorkerHandle:
        """Start a worker and load its judge. While the judge `has_others` at work, it may wait long for a place."""


# Opens the executor for a run, given each judge's settings and its number of calls.
Launcher = Callable[[Sequence[tuple[JudgeConfig, int]]], AbstractContextManager[Executor]]


class InlineExecutor:
    """Makes the calls in this process."""

    def placement(self, config: JudgeConfig, calls: int, local_models: int) -> Placement:
        return Placement()

    async def start_worker(
        self, setup: WorkerSetup, place: Placement, number: int, has_others: Callable[[], bool]
    ) -> WorkerHandle:
        return await Worker.started(setup)
