"""Ray nodes and web servers, started on loopback and ended by their own process ids."""

import os
import subprocess
from contextlib import contextmanager, suppress

import psutil

from judgelake.system.environment import USER_HOME, make_ray_home
from tests.support.project import BIN, ROOT, free_port, is_listening, wait_until


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        for member in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


@contextmanager
def running(command, log, **options):
    with open(log, "w") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        kill_tree(process)


@contextmanager
def ray_node(folder, address, *flags, **variables):
    """A real `ray start`, in a HOME that keeps it from probing for a cloud."""
    folder.mkdir(parents=True, exist_ok=True)
    environment = {
        **{name: value for name, value in os.environ.items() if name != "RAY_ADDRESS"},
        "HOME": str(make_ray_home(folder / "home")),
        USER_HOME: os.environ["HOME"],
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        **variables,
    }
    command = [BIN / "ray", "start", "--block", "--node-ip-address", address, "--num-cpus", 2, "--num-gpus", 0]
    command += ["--object-store-memory", 2**27, "--min-worker-port", 0, "--max-worker-port", 0]
    command += ["--dashboard-agent-listen-port", free_port(), "--disable-usage-stats", *flags]
    log = folder / "ray.log"
    with running(command, log, env=environment, cwd=ROOT) as process:
        wait_until(lambda: "Ray runtime started" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield process


@contextmanager
def web_app(command, log, port, **options):
    with running(command, log, **options) as process:
        wait_until(lambda: is_listening(port) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield f"http://127.0.0.1:{port}"
