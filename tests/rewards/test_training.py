"""A loaded judge in a real run: it is the measured judge, and it outlives what a long run brings."""

import asyncio
import errno
import hashlib
import inspect
import json
import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
from collections import Counter

import PIL.Image
import pytest

import judgelake
from judgelake import JudgelakeError, api
from judgelake.lake import compaction
from judgelake.lake.store import Lake
from judgelake.rewards.earnings import design
from judgelake.runner.writer import ReplyWriter
from tests.support.project import ROOT, free_port, picture, wait_until
from tests.support.servers import refusal

RUBRIC = {
    "true": {"text": "Is it true?", "inputs": {"Request": "prompt", "Known": "reference", "Answer": "response"}},
    "apt": {"text": "Is it apt?", "inputs": {"Tone": "metadata.tone", "Reply": "response", "Asked": "prompt"}},
}
RUBRIC = {name: {**question, "scale": [1, 10], "weight": 1} for name, question in RUBRIC.items()}


def by_content(seen):
    """Any change in what is shown changes the reply, as a rule."""
    number = hashlib.md5(json.dumps(seen.body["messages"]).encode()).digest()[0]
    return json.dumps({"score": 1 + number % 10, "better_response": "AB"[number % 2]})


def by_number(seen):
    """The response is its own score."""
    return f"Final Score: {seen.text.partition('[Response]')[2].split()[0]}"


def by_length(seen):
    first, second = seen.text.partition("[Response A]")[2].split("[Response B]")
    return "[[A]]" if len(first.strip()) > len(second.strip().partition("\n\n")[0]) else "[[B]]"


@pytest.fixture
def load(project, server):
    """Loads a judge of the loopback server, which is closed after the test."""
    loaded = []

    def load(answer=by_number, mode="pointwise", settings=None, **arguments):
        server.answer = answer
        project.configure({"j": server.judge(mode=mode, price_per_call=0.01, **(settings or {}))})
        loaded.append(judgelake.load_judge("j", project.root, **arguments))
        return loaded[-1]

    yield load
    for judge in loaded:
        judge.close()


def made_up_row(rng, number):
    question, colour = f"question {number}", f"#{rng.randrange(2**24):06x}"
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]
    marked = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}]
    asked = [
        {"prompt": question},
        {"prompt": chat},
        {"prompt": question, "system_prompt": "Be kind.", "history": [["Hello", "Hello to you"]]},
        {"prompt": question, "tools": [{"name": "look"}], "input": "some context"},
        {"prompt": question, "prompt_image": picture(colour)},
        {"prompt": marked, "prompt_image": [PIL.Image.new("RGB", (8, 8), colour)]},
    ]
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "look", "arguments": {"for": number}}}]}

    def answer():
        text = f"answer {rng.random()}"
        last = {"role": "assistant", "content": text}
        return rng.choice([text, [last], [call, {"role": "tool", "content": "seen"}, last], [text, picture(colour)]])

    extras = {"ground_truth": rng.choice([None, f"truth {number}"]), "metadata": {"tone": rng.choice(["dry", 2, [1]])}}
    return {**rng.choice(asked), **extras, "task": rng.choice(["t2i", "chat"])}, answer(), answer()


def as_columns(rows):
    return {name: [row.get(name) for row in rows] for name in {name: None for row in rows for name in row}}


@pytest.mark.parametrize("seed", range(2))
def test_rows_that_were_measured_are_served_without_a_new_call(project, server, seed):
    rng, server.answer = random.Random(seed), by_content
    asked, first, second = zip(*(made_up_row(rng, number) for number in range(30)), strict=True)
    # The second candidate of a prompt has metadata of its own.
    other = [{**row, "metadata": {"tone": "warm"}} for row in asked]
    rows = [{**row, "response": each} for row, each in zip((*asked, *other), (*first, *second), strict=True)]
    api.ingest([{**row, "id": f"{n:02}"} for n, row in enumerate(rows)], project.root, "candidates")
    pairs = [{**row, "response_a": a, "response_b": b} for row, a, b in zip(asked, first, second, strict=True)]
    api.ingest(pairs, project.root, "pairs")
    api.judge({"rubric": server.judge(mode="pointwise", criteria=RUBRIC)}, project.root, "candidates")
    api.judge({"pairwise": server.judge()}, project.root, "pairs")
    assert project.count("lake.prompts where dataset = 'candidates'") == 30
    paid = len(server.seen)

    columns = as_columns(rows)
    prompts, responses = columns.pop("prompt"), columns.pop("response")
    scores = project.lake("select avg(score) as score from lake.scores group by response_id order by response_id")
    with judgelake.load_judge("rubric", project.root) as judge:
        assert judge.score(prompts, responses, **columns) == [row["score"] for row in scores]
        assert judge.reward(prompts=prompts, completions=responses, **columns) == [row["score"] for row in scores]
        assert all(grades.keys() == RUBRIC.keys() for grades in judge.grade(prompts, responses, **columns))
    columns = as_columns(asked)
    with judgelake.load_judge("pairwise", project.root) as judge:
        assert all(judge.compare(columns.pop("prompt"), first, second, **columns))
    assert len(server.seen) == paid == 180


@pytest.mark.parametrize("text", ['{"from": "here", "to": "there"}', '{"role": "assistant", "content": "a", "x": "b"}'])
def test_a_completion_that_looks_like_a_chat_is_judged_as_text(load, server, text):
    load(by_content).reward(["q"], [text])
    assert text in server.seen[0].text


def test_a_picture_in_the_prompt_and_in_its_column_is_shown_once(load, server):
    green = PIL.Image.new("RGB", (8, 8), "green")
    prompt = [{"role": "user", "content": [{"type": "image", "image": green}, {"type": "text", "text": "What?"}]}]
    judge = load(by_content)
    judge.reward([prompt], ["one"], image=[green])
    judge.reward(["What?"], ["two"], images=[[green]], ground_truth=[{"not": "for this judge"}])
    assert [len(seen.images) for seen in server.seen] == [1, 1]


def test_a_prompt_that_no_row_fills_is_refused_everywhere_and_a_plain_column_fills_it(project, load, server):
    project.write("workspace/diet.txt", "Diet: {{metadata.diet}}\n{{prompt}}\n[Response] {{response}}")
    judge = load(settings={"prompt": "diet.txt"})
    rows = [{"prompt": f"lunch {n}", "response": "3", "diet": "vegan"} for n in range(3)]
    api.ingest(rows, project.root, "d")
    for command in (["judge"], ["judge", "--dry-run"], ["probe"], ["drift"]):
        assert "--map metadata=diet" in project(*command, code=2).err
    with pytest.raises(JudgelakeError, match=r"shows \{\{metadata.diet\}\}, which no row has"):
        judge.score(["lunch 0"], ["3"])
    assert not server.seen
    api.ingest(rows, project.root, "d", map="metadata=diet")
    project("judge")
    assert judge.score(["lunch 0"], ["3"], diet=["vegan"]) == [3]
    assert [seen.text.splitlines()[0] for seen in server.seen] == ["Diet: vegan"] * 3


def test_criteria_that_make_no_score_are_refused_before_any_call_and_can_still_be_graded(project, server):
    server.answer = by_number
    criteria = {name: {"text": f"Is it {name}?"} for name in ("true", "kind")}
    with judgelake.load_judge(
        "j", project.root, judges={"j": server.judge(mode="pointwise", criteria=criteria)}
    ) as judge:
        with pytest.raises(JudgelakeError, match="grades kind and true, and nothing says how"):
            judge.reward(["q"], ["2"])
        assert not server.seen and judge.grade(["q"], ["2"]) == [{"true": 2, "kind": 2}]
    own = {"f": lambda prompt, response: {"a": 1, "b": 2}}
    with judgelake.load_judge("f", project.root, judges=own) as judge, pytest.raises(JudgelakeError, match="a and b"):
        judge.score(["q"], ["r"])


def test_on_failure(load):
    prompts, completions = ["p", "p", "p", "q"], ["2", "4", "unreadable", "unreadable"]
    assert load().reward(prompts, completions) == [2, 4, 2, 1]
    assert (
        load().score(prompts, completions) == load(on_failure="none").reward(prompts, completions) == [2, 4, None, None]
    )
    assert load(on_failure="group_mean").reward(prompts, completions) == [2, 4, 3, 1]
    assert load(on_failure=-1).reward(prompts, completions) == load(on_failure="-1").reward(prompts, completions)
    assert load(on_failure=0).reward(prompts, completions) == [2, 4, 0, 0]
    with pytest.raises(JudgelakeError, match="2 of 4 completions no reward"):
        load(on_failure="raise").reward(prompts, completions)
    with pytest.raises(JudgelakeError, match="none, group_mean, raise or a number"):
        load(on_failure="mean")


def test_without_a_scale_a_failure_earns_the_lowest_score_so_far(project):
    def negative(prompt, response):
        return -len(response.text) if response.text.isalpha() else "no score"

    with judgelake.load_judge("f", project.root, judges={"f": negative}) as judge:
        with pytest.raises(JudgelakeError, match="on_failure a number"):
            judge.reward(["q"], ["?"])
        assert judge.reward(["p", "q", "q", "r"], ["abc", "a", "?", "?"]) == [-3, -1, -1, -3]


def test_a_loaded_judge_stops_paying_for_what_it_cannot_read(load, server):
    judge = load(lambda seen: "Hard to say.")
    for _ in range(2):
        with pytest.raises(JudgelakeError, match="replies in a row are unusable"):
            judge.reward([f"q{n}" for n in range(500)], ["1"] * 500)
    assert 50 <= len(server.seen) <= 100


def test_a_huge_group_is_refused_before_any_call(load, server):
    with pytest.raises(JudgelakeError, match=r"8,997,000 calls .* Give opponents"):
        load(by_length, "pairwise").reward(["q"] * 3000, list(map(str, range(3000))))
    assert not server.seen


def test_copies_of_a_loaded_judge_share_its_budget(load, server):
    judge = load(max_cost=0.05)
    copy = pickle.loads(pickle.dumps(judge))
    judge.score(["a", "b", "c"], ["1"] * 3)
    with copy, pytest.raises(JudgelakeError, match="is spent"):
        copy.score(["d", "e", "f"], ["1"] * 3)
    assert len(server.seen) == 5


def test_an_image_beside_a_response_is_the_prompts_and_only_files_under_the_root_are_opened(project, tmp_path):
    def where(prompt, response):
        return 10 * len(prompt.images) + len(response.images)

    project.write("pictures/red.png", picture())
    outside = project.write("private.png", picture("blue"))
    with judgelake.load_judge("f", project.root, judges={"f": where}, image_root=tmp_path / "pictures") as judge:
        for method in (judge.score, judge.reward):
            assert method(["q", "q"], ["text", None], image=["red.png"] * 2) == [10, 1]
            assert method(["q"], [None], prompt_image=["red.png"], image=["red.png"]) == [11]
            with pytest.raises(JudgelakeError, match="image_root"):
                method(["q"], ["text"], image=[str(outside)])
    with pytest.raises(JudgelakeError, match="image_root"):
        api.ingest([{"prompt": "q", "image": str(outside)}], project.root, "d")


@pytest.mark.parametrize("count", range(2, 12))
def test_the_design_is_balanced(count):
    for opponents in range(1, count + 1):
        meetings = design(count, opponents)
        met = sorted(Counter(player for meeting in meetings for player in meeting).values())
        wanted = min(opponents, count - 1)
        assert len(set(meetings)) == len(meetings) and all(a < b < count for a, b in meetings)
        assert met == [wanted] * (count - 1) + [wanted + wanted * count % 2]


def test_opponents_save_calls_whatever_the_order_and_a_lone_completion_is_pointed_out(load, server, caplog):
    judge, completions = load(by_length, "pairwise", opponents=2), ["x" * n for n in range(1, 9)]
    rewards = judge.reward(["q"] * 8, completions)
    assert (rewards[0], rewards[-1], sum(rewards), len(server.seen)) == (0, 1, 4, 16)
    assert judge.reward(["q"] * 8, completions[::-1]) == rewards[::-1] and len(server.seen) == 16
    assert judge.reward(["q"], ["alone"]) == [0] and "no rival" in caplog.text


def test_async_calls_overlap_and_share_what_they_both_need(load, server):
    judge, server.delay = load(), 0.3

    async def together():
        return await asyncio.gather(*(judge.ascore([f"q{n % 12}"], ["5"]) for n in range(24)))

    assert asyncio.run(together()) == [[5]] * 24
    assert (len(server.seen), server.most_in_flight) == (12, 12)
    assert judge.reward.__name__ == judge.areward.__name__ == "j" and inspect.iscoroutinefunction(judge.areward)


def in_a_child(reward, results):
    results.put(reward(["q", "q"], ["1", "7"]))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_survives_a_fork_and_a_pickle(load, server, project):
    judge, context = load(), multiprocessing.get_context("fork")
    assert judge.reward(["q"], ["1"]) == [1]
    child = context.Process(target=in_a_child, args=(judge.reward, results := context.Queue()))
    child.start()
    assert results.get(timeout=60) == [1, 7]
    child.join()
    assert pickle.loads(pickle.dumps(judge.reward))(["q"], ["7"]) == judge.reward(["q"], ["7"]) == [7]
    assert len(server.seen) == 2
    with judgelake.load_judge("f", project.root, judges={"f": lambda prompt, response: len(response.text)}) as own:
        assert asyncio.run(pickle.loads(pickle.dumps(own.areward))(["q"], ["four"])) == [4]


def test_ctrl_c_loses_nothing_starts_no_more_and_is_forgotten(load, server, project):
    judge, server.delay, heard = load(settings={"concurrency": 2}), 0.3, []

    def interrupt():
        wait_until(lambda: len(server.seen) >= 2)
        for number in (signal.SIGTERM, signal.SIGINT):
            os.kill(os.getpid(), number)

    own = {signal.SIGTERM: lambda *_: heard.append("term"), signal.SIGINT: signal.default_int_handler}
    before = {number: signal.signal(number, handler) for number, handler in own.items()}
    try:
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            judge.score([f"q{n}" for n in range(40)], ["1"] * 40)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    assert heard == ["term"] and project.count("lake.calls") == len(server.seen) < 40
    server.delay = 0
    assert judge.score([f"q{n}" for n in range(40)], ["1"] * 40) == [1] * 40 and len(server.seen) == 40


def test_a_full_disk_and_an_outage_pass(load, server, monkeypatch):
    judge, put = load(settings={"max_retries": 0}), Lake._put
    assert judge.score(["q"], ["1"]) == [1]

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Lake, "_put", full)
    monkeypatch.setattr(ReplyWriter, "rescue", lambda self: "")
    for text in ("2", "3"):
        with pytest.raises(JudgelakeError, match="No space left"):
            judge.score(["q"], [text])
    assert len(server.seen) == 2
    monkeypatch.setattr(Lake, "_put", put)
    assert judge.score(["q", "q"], ["2", "3"]) == [2, 3] and len(server.seen) == 3
    server.answer = lambda seen: refusal(401)
    with pytest.raises(JudgelakeError, match="HTTP 401"):
        judge.score(["q"], ["4"])
    server.answer = by_number
    assert judge.score(["q"], ["4"]) == [4]


def test_small_files_are_merged_unasked_and_compact_disturbs_nothing(load, server, project):
    judge, is_over = load(), threading.Event()
    for step in range(100):
        assert judge.score([f"q{step}", "q0"], ["5", "5"]) == [5, 5]
    assert len(list((project.root / "lake/calls").glob("*.parquet"))) < 2 * compaction.MOST_OF_A_SIZE
    merged = []

    def keep_compacting():
        while not is_over.wait(0.02):
            merged.append(api.compact(project.root).merged_files)

    (compacting := threading.Thread(target=keep_compacting)).start()
    try:
        for step in range(100, 150):
            assert judge.score([f"q{step}", f"q{step - 100}"], ["5", "5"]) == [5, 5]
            if step % 10 == 0:
                assert project.count("lake.calls") == step + 1
    finally:
        is_over.set()
        compacting.join()
    assert len(server.seen) == project.count("history.calls") == 150 and sum(map(bool, merged)) > 1


def test_python_arguments_take_what_the_flags_take(project):
    rows = [{"id": "r", "prompt": "q", "response": "a"}]
    api.ingest(rows, project.root, "d", held_out="30%")
    api.ingest([{"response_id": "r", "rater": "x", "rating": 4}], project.root, "d", scale="1-5")
    assert project.lake("select value from lake.settings where name = 'held_out.d'") == [{"value": "0.3"}]
    assert project.lake("select scale_low, scale_high from lake.human_ratings") == [{"scale_low": 1, "scale_high": 5}]
    for wrong, message in (({"held_out": 30}, "held_out: .* a share"), ({"scale": 5}, "scale: .* a scale")):
        with pytest.raises(JudgelakeError, match=message):
            api.ingest(rows, project.root, "d", **wrong)


def test_trl_on_two_ranks_gets_the_rewards_of_one_process(project, server):
    server.answer = by_content
    project.configure({"served": server.judge()})
    place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port()), "GLOO_SOCKET_IFNAME": "lo"}
    place |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-P", ROOT / "tests/support/two_ranks.py", project.root, project.folder]
    ranks = [subprocess.Popen(command, env={**os.environ, **place, "RANK": n, "LOCAL_RANK": n}) for n in "01"]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    first, second = (json.loads((project.folder / f"rank-{n}.json").read_text()) for n in "01")
    assert {"rewards/served/mean", "rewards/longer/mean"} <= set(first["logged"])
    assert len(first["steps"]) == 2 and len(server.seen) == 2 * 12
    for one, other in zip(first["steps"], second["steps"], strict=True):
        batch = {name: one[name] + other[name] for name in ("prompts", "completions")}
        for name, rewards in zip(("served", "longer"), one["rewards"], strict=True):
            with judgelake.load_judge(name, project.root) as alone:
                assert alone.reward(**batch) == pytest.approx(rewards)
    assert len(server.seen) == 2 * 12

    project("ingest", project.folder / "completions")
    logged = project.lake("select judge, list(score order by score) as scores from lake.scores group by all")
    given = sorted(reward for step in first["steps"] for reward in step["rewards"][0])
    assert {row["judge"]: row["scores"] for row in logged}["served-logged"] == pytest.approx(given)
    assert project.count("(select distinct generator from lake.responses)") == 2 and len(logged) == 2
