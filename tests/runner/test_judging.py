"""Runs against a loopback provider, in this process and on a real Ray cluster."""

import itertools
import os
import signal
from collections import Counter

import pytest

from judgelake.lake import locks
from judgelake.runner import pool
from tests.support.project import picture, text_pairs, wait_until
from tests.support.servers import completion, prefers_good, refusal

RIGHT = "lake.judgments join lake.pairs using (pair_id) where (verdict = label) = (shown_order = 'forward')"
PRICED = {"price_per_call": 0.01}


def prepare(project, server, pairs=10, **settings):
    project.load("d", pairs=text_pairs(pairs))
    project.configure({"j": server.judge(**settings)})


def failing(server, *responses):
    """Answer the calls after the lone first one with these, then normally."""
    script = iter([lambda: "A", *responses])
    server.answer = lambda seen: (next(script, None) or (lambda: prefers_good(seen)))()


def without_ray(project, *arguments):
    """Run a command in a process of its own, and insist that it never imported Ray."""
    process = project.spawn(*arguments, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    output = process.communicate()[0]
    assert process.returncode == 0 and "| duckdb" in output.replace("  ", "") and " ray\n" not in output


def test_only_missing_calls_are_paid_for(project, server):
    prepare(project, server, input_price=1, output_price=10)
    repeat = {**text_pairs(1)[0], "id": "again", "model_a": "secret-generator"}
    project.load("d", more=[repeat])
    assert project("judge", "--dry-run").out.splitlines()[2].split()[:3] == ["j", "22", "20"] and not server.seen
    project("judge")
    assert (len(server.seen), project.count(RIGHT)) == (20, 22)
    assert not any("secret-generator" in seen.text for seen in server.seen)

    before = project.files()
    without_ray(project, "judge")
    assert (len(server.seen), project.files()) == (20, before)

    project.load("d", pairs=[{**pair, "label": "tie"} for pair in text_pairs(12)])
    assert project("judge", "--samples", 2, "--dry-run").out.splitlines()[2].split()[2:4] == ["28", "$0.0560"]
    project("judge", "--samples", 2)
    assert (len(server.seen), project.count("lake.judgments")) == (48, 52)
    report = project("status").out
    assert "Spend: $0.0960" in report and "finished" in report

    project.configure({"renamed": server.judge(concurrency=3)})
    without_ray(project, "judge")
    assert (len(server.seen), project.count("lake.judgments where judge = 'renamed'")) == (48, 26)


def test_a_limit_is_a_fixed_sample(project, server):
    prepare(project, server, 30)
    project("judge", "--limit", 3)
    project("judge", "--limit", 5)
    assert len(server.seen) == 10


@pytest.mark.parametrize(
    ("response", "cure"),
    [
        (lambda: refusal(401, "Incorrect key sk-very-secret-key"), "Check the key in THE_KEY"),
        (
            lambda: refusal(400, "Not supported", code="unsupported_parameter", param="max_tokens"),
            "max_completion_tokens",
        ),
        (lambda: refusal(404, "No such model"), 'Check "model"'),
    ],
)
def test_the_first_call_goes_alone_and_a_wrong_setting_stops_the_run(
    project, server, monkeypatch, on_ray, response, cure
):
    prepare(project, server, api_key_env="THE_KEY")
    monkeypatch.setenv("THE_KEY", "sk-very-secret-key")
    server.answer = lambda seen: response()
    result = project("run", project.folder / "d/pairs.jsonl", "--dataset", "d", code=1)
    assert cure in result.err and result.out == "" and len(server.seen) == 1
    assert server.seen[0].headers["Authorization"] == "Bearer sk-very-secret-key"
    saved = str([project.lake(f"from history.{table}") for table in ("calls", "judges", "runs")])
    logs = b"".join(path.read_bytes() for path in on_ray.logs.glob("session_latest/logs/**/*") if path.is_file())
    assert logs and "very-secret" not in saved + result.err and b"very-secret" not in logs


def test_a_missing_key_or_price_stops_before_any_call(project, server):
    prepare(project, server, api_key_env="NOT_SET")
    assert "NOT_SET is not set" in project("judge", code=2).err
    prepare(project, server)
    assert "price is unknown" in project("judge", "--max-cost", 1, code=2).err
    assert "unknown" in project("judge", "--dry-run").out and not server.seen


def test_temporary_failures_retry_and_only_errors_are_redone(project, server, executor):
    prepare(project, server, timeout=3)
    failing(
        server,
        lambda: refusal(500),
        lambda: None,
        lambda: refusal(400),
        lambda: "no idea",
        lambda: completion('{"better_response": "A"}', "length"),
        lambda: refusal(400, code="content_filter"),
    )
    server.delay = lambda seen: 6 if len(server.seen) == 9 else 0
    assert "1 calls failed" in project("judge", code=1).err
    statuses = Counter(row["status"] for row in project.lake("from lake.judgments"))
    assert statuses == {"ok": 16, "error": 1, "unparseable": 1, "truncated": 1, "refused": 1} and len(server.seen) == 23
    assert all(cause in project("status").out for cause in ("server", "connection", "timeout", "request"))
    project("judge")
    assert (len(server.seen), project.count("lake.judgments where status = 'error'")) == (24, 0)


def test_exhausted_quota_stops_one_judge_and_keeps_what_was_saved(project, server, executor):
    project.load("d", pairs=text_pairs(40))
    project.configure({"broke": server.judge(model="broke", concurrency=4), "fine": server.judge()})
    paid = itertools.count()
    server.answer = lambda seen: (
        refusal(429, type="insufficient_quota") if seen.body["model"] == "broke" and next(paid) >= 10 else "A"
    )
    assert "Add credit" in project("judge", code=1).err
    assert [
        project.count(f"lake.judgments where judge = '{judge}' and status = 'ok'") for judge in ("broke", "fine")
    ] == [10, 80]
    assert len(server.seen) <= 80 + 10 + 4


def test_concurrency_and_a_429_hold_across_workers(project, server, on_ray):
    prepare(project, server, 60, concurrency=6, workers=3)
    server.delay = lambda seen: 0 if len(server.seen) == 80 else 0.2
    server.answer = lambda seen: refusal(429, headers={"Retry-After": "2"}) if len(server.seen) == 80 else "A"
    project("judge")
    assert (server.most_in_flight, len(server.seen)) == (6, 121)
    refused_at = server.seen[79].at
    # Only calls already on their way may arrive during the pause.
    assert sum(refused_at < seen.at < refused_at + 2 for seen in server.seen) <= 10
    assert len({row["call_id"] >> 20 for row in project.lake("from lake.calls")}) > 1


def test_requests_per_minute_and_a_slow_judge_holds_up_no_other(project, server, on_ray):
    project.load("d", pairs=text_pairs(10))
    project.configure({"slow": server.judge(model="slow", requests_per_minute=240, workers=2), "quick": server.judge()})
    project("judge")
    slow, quick = (
        [seen.at for seen in server.seen if (seen.body["model"] == "slow") == flag] for flag in (True, False)
    )
    assert slow[-1] - slow[1] >= 18 * 0.25 - 0.3 and quick[-1] < slow[-1]


def test_max_cost_holds_across_judges_and_workers(project, server, on_ray):
    project.load("d", pairs=text_pairs(100))
    project.configure({name: server.judge(model=name, workers=2, **PRICED) for name in "ab"})
    server.delay = 0.05
    assert "--max-cost $0.5 is spent" in project("judge", "--max-cost", 0.5, code=1).err
    assert len(server.seen) == project.count("lake.calls") == 50


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes_and_repeats_little(project, server, executor, number):
    prepare(project, server, 100, concurrency=8)
    server.delay = 0.25
    process = project.spawn("judge")
    wait_until(lambda: len(server.seen) > 20)
    assert "another run" in project("judge", code=1).err
    wait_until(lambda: len(server.seen) > 130)
    os.killpg(process.pid, number)
    output = process.communicate()[0]
    wait_until(lambda: server.in_flight == 0)
    allowed = 8 + sum(seen.at > server.seen[-1].at - 2.25 for seen in server.seen) if number == signal.SIGKILL else 0
    server.delay = 0
    project("judge")
    assert project.count(RIGHT) == 200 and len(server.seen) - 200 <= allowed < 130
    assert "Traceback" not in output and process.returncode == (130 if number == signal.SIGINT else -number)


FRAGILE_JUDGE = """
import asyncio, os, pathlib, signal

async def judge(prompt, a, b):
    workers = pathlib.Path(__file__).with_name("workers")
    (workers / str(os.getpid())).touch()
    pids = [int(path.name) for path in workers.iterdir()]
    if len(pids) == 2:
        for pid in sorted(pids, key=lambda pid: pid == os.getpid()):
            os.kill(pid, signal.SIGKILL)
    # Slow until both of the first workers are there to die.
    await asyncio.sleep(1 if len(pids) == 1 else 0)
    return "A" if "good" in a.text else "B"
"""


def test_workers_that_die_together_are_all_replaced(project, on_ray, monkeypatch):
    monkeypatch.setattr(pool, "MAX_DEATHS", 1)
    project.write("workspace/fragile.py", FRAGILE_JUDGE)
    (project.root / "workers").mkdir()
    project.load("d", pairs=text_pairs(100))
    project.configure({"j": {"kind": "python", "callable": "fragile:judge", "workers": 2, "concurrency": 4}})
    project("judge")
    assert project.count(RIGHT) == 200 and len(list((project.root / "workers").iterdir())) > 2


def test_a_lake_that_cannot_be_written_stops_the_spending(project, server, executor):
    prepare(project, server, 500, concurrency=4)
    server.delay = 0.1
    # A file in the folder's place fails every write, as a full disk does, even for root.
    blocker = project.write("workspace/lake/calls", "")
    report = project("judge", code=1).err
    made = len(server.seen)
    assert "the lake cannot be written" in report and made < 200
    blocker.unlink()
    os.rename(report.partition("replies are in ")[2].split()[0], blocker)
    assert project("judge", "--dry-run").out.splitlines()[2].split()[2] == str(1000 - made)


def test_reparse_makes_no_call(project, server):
    prepare(project, server, 3)
    server.answer = lambda seen: "PICK=2"
    project("judge")
    project.configure({"j": server.judge(pattern=r"PICK=(\d)")})
    without_ray(project, "reparse")
    assert (len(server.seen), project.count("lake.judgments where verdict = 'B'"), project.count("lake.judges")) == (
        6,
        6,
        2,
    )


def test_a_dead_runs_lock_does_not_block(project):
    with locks.hold_judges(project.workspace.lake, {"f": "j"}):
        assert locks.is_running(project.workspace.lake, "f")
    assert (project.root / "lake/locks").exists() and not locks.is_running(project.workspace.lake, "f")


OWN_JUDGES = """
from judgelake import Unsupported, Verdict

def redder(prompt, a, b):
    assert not any(image.name for image in a.images)
    if not a.images:
        raise Unsupported("no image")
    first, second = (side.images[0].open().getpixel((0, 0))[0] for side in (a, b))
    return Verdict("A" if first > second else "B", 0.75, "saw <think> in it")

class Scorer:
    def __init__(self, scale):
        self.scale = scale

    async def __call__(self, prompt, response):
        return {"overall": self.scale * len(response.text), "steps": [1, 2]}
"""


def test_baselines_and_callables(project, executor):
    project.write("workspace/ingest.py", OWN_JUDGES)
    for colour in ("red", "blue"):
        project.write(f"d/{colour}.png", picture(colour))
    pictured = {
        "id": "i",
        "prompt": "q",
        "response_a": [["image", "blue.png"]],
        "response_b": [["image", "red.png"], ["image", "red.png"]],
    }
    project.load("d", pairs=[pictured, {"id": "t", "prompt": "q", "response_a": "longer", "response_b": "x"}])
    scorer = {"kind": "python", "callable": "ingest:Scorer", "mode": "pointwise"}
    project.configure({"redder": {"kind": "python", "callable": "ingest:redder"}, "scorer": scorer}, "")
    with (project.root / "judgelake.toml").open("a") as settings:
        settings.write("options = { scale = 2 }\n")
    project("judge", "--judge", "redder", "scorer", "first", "longer", "more-images")
    said = {
        (r["judge"], r["pair_id"]): r["said"]
        for r in project.lake(
            "select judge, pair_id, string_agg(coalesce(verdict, status), "
            "' ' order by shown_order) as said from lake.judgments group by all"
        )
    }
    assert [said[key] for key in (("first", "t"), ("longer", "t"), ("more-images", "i"), ("redder", "i"))] == [
        "A A",
        "A B",
        "B A",
        "B A",
    ]
    assert said["redder", "t"] == "unsupported unsupported"
    assert [row["score"] for row in project.lake("from lake.scores where criterion = 'overall' order by score")] == [
        0,
        0,
        2,
        12,
    ]
    assert project.count("lake.scores where step = 2") == 4

    project.configure({"typo": {"kind": "python", "callable": "ingest:nothing"}})
    assert 'cannot import "ingest:nothing"' in project("judge", code=2).err
