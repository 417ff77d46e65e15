import os
import secrets
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

# Two test processes share the cores. This must come before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from judgelake.system.environment import keep_quiet
from tests.support.processes import ray_node
from tests.support.project import Project, free_port, unavailable
from tests.support.servers import Server

pytest_plugins = [
    "tests.support.flawed",
    "tests.support.gated",
    "tests.support.llama",
    "tests.support.made_up",
    "tests.support.public_data",
    "tests.support.ranked",
    "tests.support.simulated",
    "tests.support.thrifty",
    "tests.support.trained",
    "tests.support.watched",
]

for name in ("RAY_ADDRESS", "JUDGELAKE_WORKSPACE"):
    os.environ.pop(name, None)
os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
keep_quiet()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


# Each is started or built once, so all the tests that use it run in one process.
SHARED = (
    "ray_head",
    "llama",
    "flawed",
    "gated",
    "simulated",
    "public",
    "made_up",
    "played",
    "checked",
    "ranked",
    "watched",
    "measured",
    "thrifty",
    "trained",
)
FAST = (
    "test_audit",
    "test_batches",
    "test_choosing",
    "test_probabilities",
    "test_layouts",
    "test_methods",
    "test_budget",
    "test_code_versions",
    "test_decisions",
    "test_providers",
    "test_replies",
    "test_settings",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if shared := next((name for name in SHARED if name in item.fixturenames), None):
            item.add_marker(pytest.mark.xdist_group(shared))
        elif item.path.stem in FAST:
            item.add_marker(pytest.mark.fast)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """dbt's record of the parsed project stays out of the user's cache. Downloaded models stay where they are."""
    os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface")))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def server():
    started = Server()
    yield started
    started.close()


@dataclass
class Head:
    address: str
    jobs_url: str
    logs: Path
    workspace_parent: Path


@pytest.fixture
def on_ray(ray_head, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", ray_head.address)
    return ray_head


@pytest.fixture(params=["inline", pytest.param("ray", marks=pytest.mark.xdist_group("ray_head"))])
def executor(request):
    """Runs a test on each. Without RAY_ADDRESS, a small run stays in this process."""
    if request.param == "ray":
        request.getfixturevalue("on_ray")
    return request.param


@pytest.fixture(scope="session")
def ray_head():
    """One real Ray head for all tests. This process stays connected to it."""
    import ray

    # Short, because Ray keeps sockets in it.
    with tempfile.TemporaryDirectory(prefix="jl-", dir="/tmp", ignore_cleanup_errors=True) as name:
        folder, port, dashboard = Path(name), free_port(), free_port()
        flags = ["--head", "--port", port, "--dashboard-host", "127.0.0.1", "--dashboard-port", dashboard]
        flags += ["--ray-client-server-port", free_port(), "--temp-dir", folder / "ray"]
        with ray_node(folder, "127.0.0.1", *flags, JUDGELAKE_WORKSPACE=str(folder / "workspace")):
            ray.init(f"127.0.0.1:{port}", log_to_driver=False)
            yield Head(f"127.0.0.1:{port}", f"http://127.0.0.1:{dashboard}", folder / "ray", folder)
            ray.shutdown()


@pytest.fixture
def browser():
    """One for each test, since its event loop keeps any other from running on this thread."""
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("JUDGELAKE_TEST_BROWSER", ""), "chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        unavailable("no Chromium on PATH; set JUDGELAKE_TEST_BROWSER")
    with sync_playwright() as playwright:
        # Nothing but loopback resolves, so neither the browser nor a page can call out.
        flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


def pytest_terminal_summary(terminalreporter):
    skipped = Counter(
        report.longrepr[2].removeprefix("Skipped: ") for report in terminalreporter.stats.get("skipped", ())
    )
    if skipped:
        terminalreporter.section("Skipped. The README's section on tests says how to get these")
        for reason, count in skipped.most_common():
            terminalreporter.line(f"{count:4} {reason}")
