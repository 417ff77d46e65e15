"""Calls per second on one Ray node and on two, and the driver's CPU time per call: python -m benchmarks.nodes

Both nodes are on this machine. The server answers at once, in a process of its own, and its CPU time is shown too.
"""

import multiprocessing
import os
import secrets
import socket
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
from aiohttp import web

from judgelake.system.environment import keep_quiet
from tests.support.processes import ray_node
from tests.support.project import Project, free_port, text_pairs, wait_until
from tests.support.servers import completion

PAIRS, SAMPLES, IN_FLIGHT = 10_000, 3, 256
CALLS = 2 * PAIRS * SAMPLES


def serve(listener: socket.socket, served: "multiprocessing.sharedctypes.Synchronized[int]") -> None:
    async def complete(request: web.Request) -> web.Response:
        await request.read()
        served.value += 1
        return web.json_response(completion("[[A]]"))

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", complete)])
    web.run_app(app, sock=listener, access_log=None, print=None, backlog=1024)


def main() -> None:
    keep_quiet()
    os.environ |= {"RAY_AUTH_TOKEN": secrets.token_hex(32), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}
    listener, served = socket.create_server(("127.0.0.1", 0), backlog=1024), multiprocessing.Value("q", 0, lock=False)
    server = multiprocessing.Process(target=serve, args=(listener, served), daemon=True)
    server.start()
    port, url = free_port(), f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    head = ["--head", "--port", port, "--include-dashboard", "false"]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)))
        for nodes, flags in ((1, [*head, "--temp-dir", folder / "ray"]), (2, ["--address", f"127.0.0.2:{port}"])):
            stack.enter_context(ray_node(folder / f"node-{nodes}", f"127.0.0.{nodes + 1}", *flags))
            project = Project(folder / f"project-{nodes}")
            project.load("d", pairs=text_pairs(PAIRS))
            project.configure({"j": {"kind": "openai", "model": "m", "base_url": url, "concurrency": IN_FLIGHT}})
            served.value = 0
            driver = project.spawn(
                "judge", "--samples", SAMPLES, env={**os.environ, "RAY_ADDRESS": f"127.0.0.2:{port}"}
            )
            marks = []
            for share in (0.1, 0.9):
                wait_until(lambda share=share: served.value >= share * CALLS, 300)
                cpu = [sum(psutil.Process(pid).cpu_times()[:2]) for pid in (driver.pid, server.pid)]
                marks.append((served.value, time.monotonic(), *cpu))
            driver.communicate()
            calls, seconds, of_driver, of_server = (end - start for start, end in zip(*marks, strict=True))
            print(
                f"{nodes} node(s): {calls / seconds:,.0f} calls per second; driver {1000 * of_driver / calls:.3f} ms "
                f"of CPU per call; server busy {of_server / seconds:.0%} of the time"
            )


if __name__ == "__main__":
    main()
