"""Driving Streamlit pages in a real browser."""

import os
from contextlib import contextmanager

from tests.support.processes import web_app
from tests.support.project import BIN, free_port

PAGES = (
    "answer leaderboard strategies graders run generators diff probes drift tasks bias scaling calibration best-of-n "
    "benchmarks pairs candidates people curation quality more"
)
_IDLE = """() => document.querySelector('[data-testid=stApp]')?.dataset.testScriptState == 'notRunning'
    && document.querySelector('[data-testid=stMain] :is(h2, h4, [role=alert], [data-testid=stAlert])')
    && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')
    && [...document.querySelectorAll('[data-testid=stVegaLiteChart]')].every(chart =>
        chart.querySelector('canvas, svg.marks'))"""


@contextmanager
def served(project, *command):
    port = free_port()
    arguments = [BIN / "judgelake", "--workspace", project.root, *command, "--port", port]
    with web_app(arguments, project.folder / f"server-{port}.log", port, env=os.environ) as url:
        yield url


def settle(page):
    """Wait until the page is drawn, and insist that nothing went wrong in it."""
    page.wait_for_function(_IDLE, timeout=60_000)
    problems = page.locator("[data-testid=stException]")
    assert problems.count() == 0, f"{page.url}: {problems.first.inner_text()}"
    return page.locator("[data-testid=stMain]").inner_text()


def visit(page, url, name="answer", query=""):
    page.goto(f"{url}/{'' if name == 'answer' else name}?{query}")
    return settle(page)
