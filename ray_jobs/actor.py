"""The Ray actor: a process that holds the workers of one judge, or of several that only wait on servers."""

import gc

from judgelake.errors import JudgelakeError
from judgelake.runner.request import Request
from judgelake.runner.worker import Report, Worker, WorkerSetup
from judgelake.system.environment import keep_quiet, restore_home

# Reporting calls a few at a time saves the driver far more than this delay costs.
GATHER_SECONDS = 0.002


class Workers:
    def __init__(self) -> None:
        restore_home()
        keep_quiet()
        self._workers: dict[str, Worker] = {}

    async def placed(self) -> None:
        """Answers as soon as Ray has found this actor a place."""

    async def start(self, setup: WorkerSetup) -> JudgelakeError | None:
        try:
            self._workers[setup.judge.name] = await Worker.started(setup)
        except JudgelakeError as error:
            return error
        # Otherwise the garbage collector would walk through all that is imported, and stall every call in flight.
        gc.freeze()
        return None

    async def submit(self, judge: str, requests: list[Request], threads: int | None) -> None:
        self._workers[judge].submit(requests, threads)

    async def collect(self, judge: str) -> Report:
        return await self._workers[judge].collect(GATHER_SECONDS)

    async def flush(self, judge: str) -> str | None:
        return await self._workers[judge].flush()

    async def close(self, judge: str) -> None:
        await self._workers.pop(judge).close()
