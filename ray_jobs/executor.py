"""The executor that places workers on Ray."""

import asyncio
import textwrap
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from judgelake.errors import JudgelakeError
from judgelake.judges.config import JudgeConfig
from judgelake.ray_jobs import cluster
from judgelake.ray_jobs.actor import Workers
from judgelake.runner.executor import Placement, WorkerHandle, WorkerLost
from judgelake.runner.request import Request
from judgelake.runner.worker import Report, WorkerSetup

# A worker that only waits on HTTP keeps up with about this many calls in flight.
CALLS_PER_WORKER = 256
# A process takes about 100 MB, so judges behind servers share this many on each node.
SHARED_PROCESSES = 4
PLACEMENT_SECONDS = 300
# A live worker reports every second, unless a judge's own code holds its interpreter.
SILENCE_SECONDS = 600


@contextmanager
def on_ray() -> Iterator["RayExecutor"]:
    with cluster.connected():
        executor = RayExecutor()
        try:
            yield executor
        finally:
            for actor in list(executor.actors.values()):
                executor.dismiss(actor)


class RayExecutor:
    def __init__(self) -> None:
        self.actors: dict[tuple[str, int], Any] = {}
        self._lanes: dict[str, int] = {}

    def placement(self, config: JudgeConfig, calls: int, local_models: int) -> Placement:
        """One worker per node, or per GPU for a local model. Local models share each GPU equally."""
        import ray

        alive = {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}
        # A head is given no CPUs to keep work off it.
        by_id = {node: has for node, has in alive.items() if has.get("CPU") or has.get("GPU")} or alive
        nodes = list(by_id.values())
        gpus = int(sum(node.get("GPU", 0) for node in nodes))
        share = getattr(config, "gpus", 0)
        if config.IN_PROCESS and gpus and getattr(config, "device", None) != "cpu":
            usual, share = gpus, int(1000 / max(local_models, 1)) / 1000
        elif config.IN_PROCESS or config.FREE:
            usual = len(nodes)
        else:
            usual = max(len(nodes), -(-config.concurrency // CALLS_PER_WORKER))
        if share > gpus:
            raise JudgelakeError(f'a judge asks for {share:g} GPUs, and Ray has {gpus}. Lower its "gpus".')
        workers = min(config.workers or usual, config.concurrency, calls)
        cores = int(max(node.get("CPU", 1) for node in nodes) * len(nodes) / max(workers, len(nodes)))
        # Workers that need a GPU go where Ray finds one. Its own spreading can put the others all on one node.
        return Placement(max(workers, 1), share, max(cores, 1), () if share else tuple(by_id))

    async def start_worker(
        self, setup: WorkerSetup, place: Placement, number: int, has_others: Callable[[], bool]
    ) -> WorkerHandle:
        home = (self._lane(setup), number)
        if home not in self.actors:
            self.actors[home] = _new_actor(place, number)
        worker = _ActorWorker(self, self.actors[home], setup.judge.name)
        placed = asyncio.ensure_future(worker.heard(worker.actor.placed.remote(), None))
        if not (await asyncio.wait([placed], timeout=PLACEMENT_SECONDS))[0] and not has_others():
            placed.cancel()
            raise JudgelakeError("Ray found no room for a worker. Free its GPUs, or add a node.")
        await placed
        if problem := await worker.heard(worker.actor.start.remote(setup), None):
            raise problem
        return worker

    def _lane(self, setup: WorkerSetup) -> str:
        name, config = setup.judge.name, setup.judge.config
        if not config.IS_LIGHT:
            return f"own {name}"
        return "free" if config.FREE else f"shared {self._lanes.setdefault(name, len(self._lanes)) % SHARED_PROCESSES}"

    def dismiss(self, actor: Any) -> None:
        import ray

        self.actors = {home: other for home, other in self.actors.items() if other is not actor}
        ray.kill(actor)


@dataclass(frozen=True)
class _ActorWorker:
    executor: RayExecutor
    actor: Any
    judge: str

    def submit(self, requests: list[Request], threads: int | None) -> None:
        self.actor.submit.remote(self.judge, requests, threads)

    async def collect(self) -> Report:
        report: Report = await self.heard(self.actor.collect.remote(self.judge))
        return report

    async def flush(self) -> str | None:
        problem: str | None = await self.heard(self.actor.flush.remote(self.judge))
        return problem

    async def close(self) -> None:
        await self.heard(self.actor.close.remote(self.judge))

    async def heard(self, result: Awaitable[Any], seconds: float | None = SILENCE_SECONDS) -> Any:
        import ray

        try:
            async with asyncio.timeout(seconds):
                return await result
        except (TimeoutError, ray.exceptions.RayError) as error:
            self.executor.dismiss(self.actor)
            detail = str(error).rpartition("Worker exit detail:")[2]
            raise WorkerLost(textwrap.shorten(detail, 200) or "it stopped answering") from None


def _new_actor(place: Placement, number: int) -> Any:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    strategy: Any = "SPREAD"
    if place.nodes:
        # Soft, so that the worker of a node that died goes to another.
        strategy = NodeAffinitySchedulingStrategy(place.nodes[number % len(place.nodes)], soft=True)
    # No CPU is reserved: a replacement that waited for a free one would hang the run.
    # A token of memory is, because Ray places an actor that asks for nothing at random.
    options = {
        "num_cpus": 0,
        "memory": 2**20,
        "num_gpus": place.gpus,
        "scheduling_strategy": strategy,
        "enable_task_events": False,
    }
    return ray.remote(Workers).options(**options).remote()
