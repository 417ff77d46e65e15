"""judgelake from Python: frames in, an answer out, and the measured judge at work."""

import asyncio
import json
import logging
import os
import sys

import pandas as pd
import PIL.Image
import pyarrow as pa
import pytest

import judgelake
from judgelake import JudgelakeError, Verdict, api
from tests.support.project import Project, text_pairs
from tests.support.servers import Server, prefers_good, refusal

PAIRS = pd.DataFrame(text_pairs(60))
COLUMNS = [PAIRS[name] for name in ("prompt", "response_a", "response_b")]


def by_model(seen):
    """`mini` says A whatever it is shown on odd questions. `wrong` is always wrong."""
    if "broken" in seen.text:
        return refusal(400)
    right, model = json.loads(prefers_good(seen))["better_response"], seen.body["model"]
    is_odd = seen.text.partition("question ")[2].split()[0][-1] in "13579"
    return "A" if model == "mini" and is_odd else {"A": "B", "B": "A"}[right] if model == "wrong" else right


def counter(word):
    return lambda prompt, response: response.text.count(word)


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("measured"))
    project.server = server = Server()
    server.answer = by_model
    prices = {"big": 0.01, "mini": 0.001, "wrong": 0.001}
    judges = {name: server.judge(model=name, price_per_call=price) for name, price in prices.items()}
    project.result = judgelake.evaluate(PAIRS, {**judges, "counter": counter("good")}, project.root)
    yield project
    server.close()


def choices(verdicts):
    return [verdict and verdict.choice for verdict in verdicts]


def test_a_frame_and_a_closure_give_an_answer(measured):
    answer = measured.result.answer
    assert (answer.pick, answer.tied, answer.cheapest) == ("big", ("counter",), "big")
    accuracies = measured.result.leaderboard.set_index("judge")["accuracy"]
    assert dict(accuracies) == {"counter": 1, "big": 1, "mini": 0.75, "wrong": 0}
    assert answer.headline in measured.result._repr_html_()


@pytest.mark.parametrize("name", ["big", "big*1", "mini>big", "big+counter+wrong", "counter"])
def test_a_loaded_judge_repeats_what_was_measured_for_nothing(measured, name):
    before = len(measured.server.seen)
    with judgelake.load_judge(name, measured.root) as judge:
        assert choices(judge.compare(*COLUMNS)) == list(PAIRS["label"]) and judge.spent == 0
    assert len(measured.server.seen) == before


def test_a_cascade_pays_the_second_judge_only_where_the_first_splits(measured):
    fresh, before = pd.DataFrame(text_pairs(10, 100)), len(measured.server.seen)
    columns = [fresh[name] for name in ("prompt", "response_a", "response_b")]
    with judgelake.load_judge("mini>big", measured.root) as judge:
        assert (
            choices(asyncio.run(judge.acompare(*columns))) == choices(judge.compare(*columns)) == list(fresh["label"])
        )
        assert judge.spent == pytest.approx(20 * 0.001 + 10 * 0.01)
    assert [seen.body["model"] for seen in measured.server.seen[before:]] == ["mini"] * 20 + ["big"] * 10
    with judgelake.load_judge("mini", measured.root) as judge:
        assert choices(judge.compare(*columns))[1::2] == ["tie"] * 5
    with judgelake.load_judge("big*5", measured.root, max_cost=0.04) as judge:
        assert choices(judge.compare(*(column[1:2] for column in columns))) == [fresh["label"][1]]
        with pytest.raises(JudgelakeError, match="is spent"):
            judge.compare(*(column[3:4] for column in columns))


def test_a_reward_is_a_win_rate_and_a_failure_earns_the_least(measured, caplog):
    prompts = [[{"role": "user", "content": f"question {n}"}] for n in (200, 200, 200, 200, 202)]
    completions = [[{"role": "assistant", "content": text}] for text in ("good", "poor", "poor", "broken", "alone")]
    with judgelake.load_judge("big", measured.root) as judge, caplog.at_level(logging.WARNING):
        assert judge.reward(prompts=prompts, completions=completions, trainer_state=None) == [1, 0.25, 0.25, 0.25, 0]
        assert judge.unusable == 4 and "HTTP 400" in caplog.text
        with pytest.raises(JudgelakeError, match="gives no scores"):
            judge.score(["q"], ["r"])
        with pytest.raises(JudgelakeError, match="2 prompts and 1 responses_b"):
            judge.compare(["q", "q"], ["a", "a"], ["b"])


def test_tables_without_a_name_stay_apart(project):
    names = [api.ingest(rows, project.root).dataset for rows in (PAIRS, PAIRS[:9], PAIRS.copy())]
    assert names[0] == names[2] != names[1]


def test_an_edited_function_is_not_served_its_old_verdicts(project):
    api.ingest(PAIRS, project.root)
    calls = [
        sum(each.calls for each in api.judge({"mine": counter(word)}, project.root))
        for word in ("good", "good", "poor")
    ]
    assert calls == [120, 0, 120]
    with judgelake.load_judge("mine", project.root) as judge:
        assert judge.score(["q", "q"], ["poor poor", "good"]) == [2, 0]


def test_the_measured_version_is_loaded_after_its_settings_change(project, server, caplog):
    project.load("d", pairs=text_pairs(2))
    project.configure({"j": server.judge()})
    project("judge")
    project.configure({"j": server.judge(model="untried")})
    with judgelake.load_judge("j", project.root) as judge:
        judge.compare(["question 9"], ["good"], ["poor"])
    assert server.seen[-1].body["model"] == "test-model" and "have changed since" in caplog.text


@pytest.mark.parametrize("kind", ["list", "frame", "hub", "arrow"])
def test_pictures_in_memory(project, kind):
    import datasets

    red, blue = (PIL.Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    rows = [{"prompt": "red", "image_a": red, "image_b": blue, "label": "A"}]
    hub = datasets.Dataset.from_list(rows)
    api.ingest(
        {"list": rows, "frame": pd.DataFrame(rows), "hub": hub, "arrow": pa.table(hub.data.table)}[kind], project.root
    )

    def redder(prompt, a, b):
        return Verdict("A" if a.images[0].open().getpixel((0, 0))[0] else "B")

    api.judge({"redder": redder}, project.root)
    assert [row["verdict"] for row in project.lake("from lake.judgments order by shown_order")] == ["A", "B"]
    with judgelake.load_judge("redder", project.root) as judge:
        assert choices(judge.compare(["red"], [blue], [red])) == ["B"]


CELL = """
import asyncio, judgelake
asyncio.get_running_loop()
word = "good"
async def mine(prompt: str, a: str, b: str):
    return "A" if word in a else "B"
result = judgelake.evaluate(ROWS, {"mine": mine})
judge = judgelake.load_judge("mine")
assert judge.compare(["q"], ["poor"], ["good"])[0].choice == "B"
assert await judge.areward(prompts=["q", "q"], completions=["good", "poor"]) == [1, 0]
result
"""


def test_in_a_jupyter_kernel(tmp_path):
    from jupyter_client.manager import KernelManager

    manager, shown = KernelManager(transport="ipc", ip=str(tmp_path / "k")), []
    manager.start_kernel(
        cwd=tmp_path, env={**os.environ, "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
    )
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(60)
        reply = client.execute_interactive(
            CELL.replace("ROWS", repr(text_pairs(30))), output_hook=shown.append, timeout=300
        )
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok", reply["content"]
    [html] = (message["content"]["data"]["text/html"] for message in shown if message["msg_type"] == "execute_result")
    assert "Use mine." in html and "<table" in html


def test_criteria_of_different_scales_count_alike_in_the_marts_and_in_use(project, server):
    scales = {"true": [0, 1], "helpful": [1, 5]}
    criteria = {name: {"text": f"How {name}?", "scale": scale, "weight": 1} for name, scale in scales.items()}
    server.answer = lambda seen: f"Score: {seen.text.split()[-2 if 'How true' in seen.text else -1]}"
    rows = [{"id": text, "prompt": "q", "response": text} for text in ("0 4", "1 3")]
    judgelake.evaluate(rows, {"j": server.judge(mode="pointwise", criteria=criteria)}, project.root)
    expected = [(0 + 3 / 4) / 2, (1 + 2 / 4) / 2]
    assert list(project.mart("fct_response_scores")["score"]) == expected
    with judgelake.load_judge("j", project.root) as judge:
        assert judge.score(["q", "q"], ["0 4", "1 3"]) == expected
