"""Each kind of caller against the same faults: no bill goes over its cap, and nothing saved is bought again."""

import json
import os
import random
import signal
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import pytest

from judgelake.runner import batches
from tests.support.batch_server import BatchServer
from tests.support.project import Project, text_pairs, wait_until
from tests.support.servers import completion, prefers_good

CAP, PRICE, IN_FLIGHT = 2.0, 0.01, 4
# A call costs a cent, and could cost about one and a half.
SETTINGS = {"input_price": 5, "output_price": 50, "max_tokens": 100, "concurrency": IN_FLIGHT}
COMMANDS = {
    "judge": ["judge", "--judge", "a"],
    "batch": ["judge", "--judge", "a", "--batch"],
    "race": ["judge", "--judge", "a", "b", "--race"],
    "probe": ["probe", "--judge", "a"],
    "drift": ["drift", "--judge", "a", "--limit", 200],
    "improve": ["improve", "--judge", "a", "--editor", "b", "--edits", 2],
}
# A search does not start on a budget that cannot pay for its final test, and a batch costs half.
CAPS, PRICES = {"improve": 16.0}, {"batch": PRICE / 2}
TRAINER = """
import sys, judgelake
name, workspace, cap = sys.argv[1:]
own = {} if name.startswith("http") else {"max_cost": cap, "record": "run"}
with judgelake.load_judge(name, workspace, **own) as judge:
    for step in range(100):
        judge.reward([f"question {step}"] * 3, [f"good {step}", f"poor {step}", f"worse {step}"])
"""


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("joins"))
    project.load("d", "--held-out", "30%", pairs=text_pairs(200))
    return project


class Provider(BatchServer):
    """One reply in ten has no usage, and one in ten cannot be read."""

    def __init__(self):
        super().__init__()
        self.bill, self.rng, self.delay = [], random.Random(0), 0.03
        self.answer = self.reply

    def reply(self, seen):
        self.bill.append(json.dumps([seen.body["model"], seen.body["messages"]]))
        fate = self.rng.random()
        text = f"```\nPick well, try {len(self.bill)}.\n```" if "[Instructions]" in seen.text else prefers_good(seen)
        reply = completion("Hard to say." if fate < 0.1 else text)
        return {**reply, "usage": None} if fate > 0.9 else reply


def start(project, caller):
    """The process that pays comes first."""
    if caller in COMMANDS:
        return [project.spawn(*COMMANDS[caller], "--max-cost", CAPS.get(caller, CAP), stdout=subprocess.DEVNULL)]
    name, started = "a", []
    if caller == "serve":
        flags = ["--port", 0, "--record", "run", "--max-cost", CAP]
        started.append(project.spawn("serve", "--judge", "a", *flags, stderr=subprocess.DEVNULL))
        name = started[0].stdout.readline().strip()
    command = [sys.executable, "-c", TRAINER, name, project.root, str(CAP)]
    return [*started, subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True)]


def kill(processes):
    for process in processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.xdist_group("joins")
@pytest.mark.parametrize("caller", [*COMMANDS, "reward", "serve"])
def test_a_budget_runs_out_after_a_kill_and_a_restart(labelled, project, caller, monkeypatch):
    monkeypatch.setattr(batches, "FIRST_PAUSE_SECONDS", 0.01)
    provider, cap, price = Provider(), CAPS.get(caller, CAP), PRICES.get(caller, PRICE)
    subprocess.run(["cp", "-r", labelled.root, project.root], check=True)
    project.configure({name: provider.judge(model=name, **SETTINGS) for name in "ab"})
    first = start(project, caller)
    wait_until(lambda: len(provider.bill) >= 100 or first[-1].poll() is not None, seconds=300)
    kill(first)
    wait_until(lambda: provider.in_flight == 0)
    before = len(provider.bill)
    assert 100 <= before <= cap / price
    lost = before - project.count("lake.calls") if caller != "batch" else 0

    if caller in COMMANDS:
        assert project(*COMMANDS[caller], "--max-cost", cap, code=None).code in (0, 1)
    else:
        second = start(project, caller)
        assert second[-1].wait(300) == 1
        kill(second)
    provider.close()

    # A command has its cap afresh. A recorded run goes on from what it has spent.
    counted = len(provider.bill) - (before if caller in COMMANDS else lost)
    assert len(provider.bill) - before > 0 and counted * price <= cap
    assert caller in COMMANDS or lost <= 3 * IN_FLIGHT
    assert project.count("lake.calls") == project.count("(select distinct call_key from lake.calls)")
    # Drift asks each item twice on purpose, and an editor may be asked the same again.
    repeats = sum(count - 1 for count in Counter(provider.bill).values())
    assert repeats <= lost or caller in ("drift", "improve")
