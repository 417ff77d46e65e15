"""Where calls are made. Planning, retries, limits, the budget and saving are the same wherever that is."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from judgelake.calls.call import Call, Report
from judgelake.judges.config import JudgeConfig, Site
from judgelake.judges.judge import Judge


@dataclass(frozen=True)
class Assignment:
    """All that a worker needs. The key comes this way because Ray neither logs nor lists a call's arguments."""

    judge: Judge
    lake_url: str
    run: int
    site: Site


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


class HiredWorker(Protocol):
    """A `Worker`, in this process or another."""

    def submit(self, calls: list[Call], threads: int | None) -> None: ...

    async def collect(self) -> Report: ...

    async def flush(self) -> str | None: ...

    async def close(self) -> None: ...


class Executor(Protocol):
    def placement(self, config: JudgeConfig, calls: int, local_models: int) -> Placement: ...

    async def hire(
        self, assignment: Assignment, place: Placement, number: int, has_others: Callable[[], bool]
    ) -> HiredWorker:
        """A worker with its judge loaded. While the judge `has_others` at work, it may wait long for a place."""


# Opens the executor for a run, given each judge's settings and its number of calls.
Launcher = Callable[[Sequence[tuple[JudgeConfig, int]]], AbstractContextManager[Executor]]
