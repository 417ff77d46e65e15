"""Retries, stopping and the budget. The same code runs on Ray; here it runs in this process."""

import itertools
import random

import pytest
from pytest import approx

from judgelake import api
from judgelake.judges.judge import Ask
from judgelake.judges.registry import KINDS
from judgelake.runner import retries, worker
from judgelake.runner.batches import instalments
from judgelake.runner.request import Request
from judgelake.runner.retries import MAX_IN_A_ROW, MAX_RATE_LIMITS, RetryPolicy
from judgelake.runner.worker import Receipt
from tests.support.project import picture, text_pairs
from tests.support.servers import completion, refusal

# With the server's usual usage, a call costs one cent. With this limit, it can cost about one and a half.
BY_TOKENS = {"input_price": 5, "output_price": 50, "max_tokens": 100}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retries, "MAX_BACKOFF_SECONDS", 0.01)


def attempts_until_given_up(cause, **settings):
    rules, call = (
        RetryPolicy(KINDS["openai"](kind="openai", model="m", **settings), has_worked=True),
        Request("pairwise", "d", "t", Ask("overall", None), 0, "key"),
    )
    return next(
        n for n in itertools.count(1) if rules.wait_before_retry(call, Receipt(n, "error", cause=cause)) is None
    )


def test_only_what_waiting_cures_is_tried_again():
    assert [attempts_until_given_up(cause, max_retries=2) for cause in ("server", "timeout", "connection")] == [3] * 3
    assert [attempts_until_given_up(cause) for cause in ("request", "too_large", "quota", "exception")] == [1] * 4
    assert attempts_until_given_up("rate_limit", max_retries=0) == MAX_RATE_LIMITS + 1


def prepare(project, server, pairs=100, **settings):
    project.load("d", pairs=text_pairs(pairs))
    project.configure({"j": server.judge(**settings)})


def with_usage(**usage):
    return {**completion("A"), "usage": usage}


@pytest.mark.parametrize("tokens", [0, -1, 10**400])
def test_usage_that_cannot_be_true_counts_at_its_most(project, server, tokens):
    prepare(project, server, **BY_TOKENS)
    server.answer = lambda seen: with_usage(prompt_tokens=tokens, completion_tokens=tokens)
    assert "is spent" in project("judge", "--max-cost", 0.1, code=1).err and 4 <= len(server.seen) <= 6
    status = api.status(project.root)
    assert status.total_spend is None and not status.is_spend_complete


@pytest.mark.parametrize(
    "answers",
    [
        [with_usage(prompt_tokens=1000, completion_tokens=10, total_tokens=1100)],
        [completion("A"), *[completion("", "error")] * 3],
    ],
)
def test_a_budget_counts_hidden_reasoning_and_failures_that_are_billed(project, server, answers):
    prepare(project, server, **BY_TOKENS)
    script = itertools.cycle(answers)
    server.answer = lambda seen: next(script)
    project("judge", "--max-cost", 0.1, code=1)
    assert 7 <= len(server.seen) <= 10 and api.status(project.root).total_spend == approx(0.01 * len(server.seen))


def wordy(seen, needs):
    limit = seen.body.get("max_tokens", needs)
    reply = completion("A", "stop" if limit >= needs else "length")
    return {**reply, "usage": {"prompt_tokens": 100, "completion_tokens": min(limit, needs)}}


def test_a_limit_on_output_is_added_under_a_budget_and_raised_where_it_cuts(project, server):
    prepare(project, server, 3, input_price=0, output_price=100)
    server.answer = lambda seen: wordy(seen, 5000 if "question 1" in seen.text else 10)
    assert "could cost $0.82" in project("judge", "--max-cost", 0.5, code=1).err and not server.seen
    project("judge", "--max-cost", 10)
    assert project.count("lake.judgments where status = 'ok'") == 6
    assert max(seen.body["max_tokens"] for seen in server.seen) >= 5000 > server.seen[0].body["max_tokens"]
    paid = len(server.seen)
    project("judge")
    project("judge", "--samples", 2)
    assert len(server.seen) == paid + 6 and "max_tokens" not in server.seen[-1].body


@pytest.mark.parametrize("seed", range(4))
def test_no_length_of_reply_takes_the_bill_over_the_budget(project, server, seed):
    rng, billed = random.Random(seed), []

    def answer(seen):
        billed.append(wordy(seen, int(10 ** rng.uniform(1, 4.5))))
        return billed[-1]

    prepare(project, server, input_price=1, output_price=100)
    server.answer = answer
    project("judge", "--max-cost", 8, code=1)
    assert 4 < sum(100e-6 + 100e-6 * each["usage"]["completion_tokens"] for each in billed) <= 8


def test_a_server_with_less_room_than_our_limit_is_asked_for_less(project, server):
    prepare(project, server, 2, input_price=1, output_price=1)
    server.answer = lambda seen: refusal(400, "max_tokens is too large") if seen.body["max_tokens"] > 1500 else "A"
    project("judge", "--max-cost", 1)
    assert project.count("lake.judgments where status = 'ok'") == 4


def test_instalments_are_counted_from_what_each_leaves():
    # $10 holds 10 prompts at $1, which bill $5. That leaves room for 5, then 2, then 1.
    assert instalments([1] * 100, 10, 0.5) == (5, 19) and instalments([1] * 3, 10, 0.5) == (1, 3)


def test_a_call_that_timed_out_may_have_been_billed(project, server):
    prepare(project, server, timeout=0.2, **BY_TOKENS)
    server.delay = lambda seen: 0.5 if len(server.seen) % 4 != 1 else 0
    project("judge", "--max-cost", 0.06, code=1)
    [spend] = api.status(project.root).spend
    assert len(server.seen) <= 6 and spend.unpriced_calls == len(server.seen) - round(spend.cost / 0.01) > 0


def test_a_price_set_later_prices_the_saved_calls(project, server):
    prepare(project, server, 5)
    project("judge")
    assert api.status(project.root).total_spend is None
    project.configure({"j": server.judge(input_price=5, output_price=50)})
    assert api.status(project.root).total_spend == approx(0.1) and len(server.seen) == 10


def test_a_run_that_buys_nothing_stops(project, server):
    prepare(project, server, 500, **BY_TOKENS)
    server.answer = lambda seen: completion("Let me think", "length")
    assert "max_tokens" in project("judge", code=1).err and MAX_IN_A_ROW <= len(server.seen) <= 2 * MAX_IN_A_ROW


def test_an_empty_reply_is_asked_for_again(project, server):
    prepare(project, server, 5)
    empty = {"choices": [{"message": {"content": ""}}], "usage": {"prompt_tokens": 0, "completion_tokens": 0}}
    server.answer = lambda seen: empty if len(server.seen) % 4 == 0 else "A"
    project("judge")
    assert project.count("lake.judgments where status = 'ok'") == 10 < len(server.seen)


def test_one_refusal_stops_nothing(project, server):
    prepare(project, server, 3)
    server.answer = lambda seen: refusal(403, metadata={"reasons": ["x"]}) if len(server.seen) == 1 else "A"
    project("judge")
    assert project.count("lake.judgments where status = 'refused'") == 1 and len(server.seen) == 6


def test_judges_on_one_model_share_their_calls(project, server):
    project.load("d", pairs=text_pairs(2, task="t2i") + text_pairs(8, 2))
    project.write("workspace/mine.txt", "Pick one.")
    project.configure({"plain": server.judge(), "edited": server.judge()})
    with (project.root / "judgelake.toml").open("a") as file:
        file.write('prompts = { t2i = "mine.txt" }\n')
    project("judge")
    assert len(server.seen) == 24


def test_a_run_that_would_pay_again_says_so_first(project, server):
    prepare(project, server, 5)
    project("judge")
    project.configure({"j": server.judge(identity="mine")})
    assert "would pay again for 10 calls" in project("judge", "--dry-run").err
    project.configure({"j": server.judge(base_url="http://127.0.0.1:1/v1", formerly_at=f"{server.address}/v1")})
    assert "no calls are missing" in project("judge").err


def test_calls_that_lost_their_marker_are_not_paid_again(project, server):
    prepare(project, server, 5)
    project("judge")
    run = next((project.root / "lake/calls").iterdir()).name.split("-")[0]
    for marker in (project.root / "lake/runs").glob(f"{run}-*"):
        marker.unlink()
    assert "lost their marker" in project("judge", code=1).err
    project("compact")
    project("judge")
    assert len(server.seen) == 10


def test_a_damaged_image_is_not_sent(project, server):
    project.write("d/dot.png", picture())
    project.load("d", pairs=text_pairs(1, prompt_image="dot.png"))
    project.configure({"j": server.judge()})
    next((project.root / "lake/images").glob("*/*")).write_bytes(picture("blue"))
    assert "damaged" in project("judge", code=1).err and not server.seen


def test_a_reply_that_cannot_be_read_into_rows_is_still_saved(project, server, monkeypatch):
    prepare(project, server, 2)
    with monkeypatch.context() as broken:
        broken.setattr(worker, "reading_rows", lambda *_: 1 / 0)
        assert "ZeroDivisionError" in project("judge", code=1).err
    project("judge")
    assert len(server.seen) == project.count("lake.judgments where status = 'ok'") == 4


def test_a_list_price_that_is_set_later_has_its_tiers(project, server):
    prepare(project, server, 1, model="claude-sonnet-4-5")
    server.answer = lambda seen: with_usage(prompt_tokens=300_000, completion_tokens=1000)
    project("judge")
    project.configure({"j": server.judge(model="claude-sonnet-4-5", price_provider="anthropic")})
    # Above 200,000 tokens, the list has $6 and $22.50 in place of $3 and $15.
    assert api.status(project.root).total_spend == approx(2 * (0.3 * 6 + 0.0225))
