"""Calls per second against a bare loop, and whole-run time against Inspect: python -m benchmarks.throughput

1,000 pairs of distinct 150 KB JPEGs, both orders, 128 in flight, and a loopback server that answers in 200 ms.
With `--latency 0` it answers at once, and the bare loop itself is bound by CPU.
"""

import argparse
import asyncio
import base64
import io
import json
import multiprocessing
import os
import shutil
import socket
import tempfile
import time
import urllib.request
from pathlib import Path
from statistics import median

import aiohttp
import numpy as np
import orjson
import PIL.Image
from aiohttp import web

from benchmarks.measuring import judgelake, measure

PAIRS, IN_FLIGHT = 1000, 128
MESSAGE = {"role": "assistant", "content": '{"better_response": "A"}'}
USAGE = {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1010}
REPLY = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "usage": USAGE}
REPLY |= {"choices": [{"index": 0, "message": MESSAGE, "finish_reason": "stop"}]}


def serve(listener: socket.socket, latency: float) -> None:
    calls: list[tuple[float, float]] = []

    async def complete(request: web.Request) -> web.Response:
        started = time.monotonic()
        while await request.content.readany():
            pass
        await asyncio.sleep(latency)
        calls.append((started, time.monotonic()))
        return web.json_response(REPLY)

    async def rate(request: web.Request) -> web.Response:
        """From the start of the second call, since judgelake makes its first alone, to the last reply."""
        rest = sorted(calls)[1:]
        calls.clear()
        return web.json_response([len(rest) + 1, len(rest) / (max(end for _, end in rest) - rest[0][0])])

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", complete), web.get("/rate", rate)])
    web.run_app(app, sock=listener, access_log=None, print=None, backlog=1024)


def draw(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for number in range(2 * PAIRS):
        encoded = io.BytesIO()
        PIL.Image.fromarray(rng.integers(0, 256, (500, 500, 3), np.uint8)).save(encoded, "JPEG")
        (folder / f"{number}.jpg").write_bytes(encoded.getvalue())
    rows = "".join(f"prompt {n},{2 * n}.jpg,{2 * n + 1}.jpg,A\n" for n in range(PAIRS))
    (folder / "pairs.csv").write_text("prompt,image_a,image_b,label\n" + rows)


async def bare_loop(folder: Path, url: str) -> None:
    waiting = iter([(n, n ^ 1) for n in range(2 * PAIRS)])

    async def work(session: aiohttp.ClientSession) -> None:
        for shown in waiting:
            urls = (
                "data:image/jpeg;base64," + base64.b64encode((folder / f"{n}.jpg").read_bytes()).decode() for n in shown
            )
            content = [{"type": "image_url", "image_url": {"url": image}} for image in urls]
            body = orjson.dumps({"model": "m", "messages": [{"role": "user", "content": content}]})
            async with session.post(f"{url}/v1/chat/completions", data=body) as response:
                orjson.loads(await response.read())

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(work(session) for _ in range(IN_FLIGHT)))


def judged(workspace: Path, executor: str) -> tuple[float, float]:
    """The seconds that `judge` takes, and its CPU time."""
    before = os.times()
    seconds = judgelake(workspace, "judge", "--executor", executor, children=False).seconds
    after = os.times()
    return seconds, after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--inspect-python", help="a Python that has inspect-ai and openai installed")
    parser.add_argument("--rounds", type=int, default=5, help="turns that the bare loop and judgelake each take")
    parser.add_argument("--executor", default="auto")
    parser.add_argument("--latency", type=float, default=0.2, help="the server's, in seconds")
    args = parser.parse_args()
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    multiprocessing.Process(target=serve, args=(listener, args.latency), daemon=True).start()

    def rate(name: str, seconds: float, cpu: float | None = None) -> float:
        calls, per_second = json.load(urllib.request.urlopen(f"{url}/rate"))
        print(f"{name}: {calls} calls, whole run {seconds:.1f} s, {per_second:.0f} calls per second", end="")
        print("" if cpu is None else f", {1000 * cpu / calls:.2f} ms of CPU time per call")
        return per_second

    with tempfile.TemporaryDirectory() as name:
        folder, workspace = Path(name), Path(name, "workspace")
        draw(folder)
        print(f"ingest: {judgelake(workspace, 'ingest', folder / 'pairs.csv')}")
        settings = f'[judges.j]\nkind = "openai"\nmodel = "m"\nbase_url = "{url}/v1"\nconcurrency = {IN_FLIGHT}\n'
        (workspace / "judgelake.toml").write_text(settings)
        shares, times = [], []
        for _ in range(args.rounds):
            started, cpu = time.monotonic(), time.process_time()
            asyncio.run(bare_loop(folder, url))
            bare = rate("bare loop", time.monotonic() - started, time.process_time() - cpu)
            unjudged = shutil.copytree(workspace, tempfile.mkdtemp(dir=folder), dirs_exist_ok=True)
            seconds, cpu = judged(Path(unjudged), args.executor)
            # A rerun starts up and plans, and makes no call.
            _, cpu_without_calls = judged(Path(unjudged), args.executor)
            times.append(seconds)
            shares.append(rate("judgelake", seconds, cpu - cpu_without_calls) / bare)
        print(f"share of the bare loop's rate: median {median(shares):.2f}, {min(shares):.2f} to {max(shares):.2f}")
        if args.inspect_python:
            script = Path(__file__).with_name("with_inspect.py")
            theirs = measure(args.inspect_python, script, folder, url, PAIRS, IN_FLIGHT, children=False).seconds
            rate("Inspect", theirs)
            print(f"times faster than Inspect: {theirs / median(times):.1f}")


if __name__ == "__main__":
    main()
