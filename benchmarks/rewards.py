"""A loaded judge over a long run, and single requests through `serve`: python -m benchmarks.rewards

The judge is a loopback server. It answers at once for the long run, and in 200 ms for `serve`.
"""

import argparse
import asyncio
import multiprocessing
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import mean, median

import aiohttp
import psutil
from aiohttp import web

import judgelake
from benchmarks.measuring import BIN

USAGE = {"prompt_tokens": 100, "completion_tokens": 10}
REPLY = {"choices": [{"message": {"content": "Final Score: 7"}, "finish_reason": "stop"}], "usage": USAGE}
AT_ONCE, WINDOW = 64, 100


def provide(listener: socket.socket) -> None:
    async def complete(request: web.Request) -> web.Response:
        await asyncio.sleep(0.2 * ((await request.json())["model"] == "slow"))
        return web.json_response(REPLY)

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", complete)])
    web.run_app(app, sock=listener, access_log=None, print=None)


def long_run(workspace: Path, calls: int) -> None:
    times, memory = [], {}
    with judgelake.load_judge("quick", workspace) as judge:
        for step in range(1, calls + WINDOW // 2 + 1):
            started = time.perf_counter()
            judge.reward([f"question {step}"] * 4, [f"answer {n} " * 50 for n in range(4)])
            times.append(time.perf_counter() - started)
            if step in (100, 1000, calls // 2, calls):
                memory[step] = psutil.Process().memory_info().rss / 2**20
    # Merging makes single calls uneven, so each figure is the mean of the hundred calls around it.
    around = {step: mean(times[step - WINDOW // 2 : step + WINDOW // 2]) for step in memory}
    for step, seconds in around.items():
        print(f"call {step:,}: {1000 * seconds:.1f} ms, {memory[step]:.0f} MB")
    files = len(list(workspace.glob("lake/calls/*.parquet")))
    print(f"the last over the 100th: {around[calls] / around[100]:.2f}; {files} files of calls")


def recording(workspace: Path) -> None:
    """In turns, on batches of 64. The time includes the writing, which goes on beside the calls."""
    for name, steps in (("quick", 60), ("slow", 15)):
        times: dict[str | None, list[float]] = {None: [], "run": []}
        for turn, record in enumerate([None, "run"] * 5):
            with judgelake.load_judge(name, workspace, record=record) as judge:
                judge.reward(["warm"], ["up"])
                started = time.perf_counter()
                for step in range(steps):
                    prompts = [f"{turn} {step} {n // 8}" for n in range(AT_ONCE)]
                    judge.reward(prompts, [f"answer {n} " * 50 for n in range(AT_ONCE)])
                times[record].append((time.perf_counter() - started) / steps)
        plain, recorded = (1000 * median(each) for each in times.values())
        print(f"{name} judge: {plain:.0f} ms a call, and {recorded:.0f} ms with record=; ratio {recorded / plain:.2f}")


async def through_serve(url: str, rounds: int) -> None:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def post(prompts: list[str]) -> None:
            body = {"prompts": prompts, "completions": ["an answer"] * len(prompts)}
            async with session.post(f"{url}/reward", json=body) as response:
                assert (await response.json())["rewards"] == [7] * len(prompts)

        async def timed(name: str, size: int) -> float:
            prompts, started = [f"{name} {n}" for n in range(AT_ONCE)], time.perf_counter()
            await asyncio.gather(*(post(prompts[start : start + size]) for start in range(0, AT_ONCE, size)))
            return time.perf_counter() - started

        await timed("warm", 1)
        pairs = [(await timed(f"batch {n}", AT_ONCE), await timed(f"single {n}", 1)) for n in range(rounds)]
    batch, singles = (median(each) for each in zip(*pairs, strict=True))
    print(f"one batch {batch:.3f} s, {AT_ONCE} singles {singles:.3f} s, ratio {singles / batch:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--calls", type=int, default=10_000)
    args = parser.parse_args()
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    multiprocessing.Process(target=provide, args=(listener,), daemon=True).start()
    server = f'kind = "openai"\nmode = "pointwise"\nbase_url = "http://127.0.0.1:{listener.getsockname()[1]}/v1"'
    with tempfile.TemporaryDirectory() as name:
        workspace = Path(name)
        tables = (f'[judges.{n}]\n{server}\nmodel = "{n}"\nconcurrency = {AT_ONCE}\n' for n in ("quick", "slow"))
        (workspace / "judgelake.toml").write_text("".join(tables))
        command = [BIN / "judgelake", "--workspace", name, "serve", "--judge", "slow", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as serving:
            try:
                asyncio.run(through_serve(serving.stdout.readline().strip(), 9))
            finally:
                serving.terminate()
        long_run(workspace, args.calls)
        recording(workspace)


if __name__ == "__main__":
    main()
