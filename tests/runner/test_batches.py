"""Calls bought through the providers' batch APIs."""

import itertools
import json
import os
import signal
from unittest.mock import Mock

import pytest
from pytest import approx

import judgelake
from judgelake import api
from judgelake.judges.providers import openai_batches
from judgelake.runner import batch_queue, batches
from tests.support.batch_server import BatchServer
from tests.support.project import picture, text_pairs
from tests.support.servers import completion, refusal

KINDS = ("openai", "anthropic")
RIGHT = "lake.judgments where status = 'ok' and criterion = 'overall'"


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr(batches, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(batch_queue, "SECOND_LOOK_SECONDS", 0.01)
    monkeypatch.setattr(openai_batches, "FILE_PAUSE_SECONDS", 0.01)
    started = BatchServer()
    yield started
    started.close()


def set_up(project, provider, kind, pairs=6, **settings):
    address = provider.address + "/v1" * (kind == "openai")
    prices = {} if "price_per_call" in settings else {"input_price": 10, "output_price": 100}
    project.configure({"j": {"kind": kind, "model": "m", "base_url": address, **prices, **settings}})
    project.load("d", pairs=text_pairs(pairs))


def test_the_server_is_as_the_vendors_sdks_expect(provider):
    import anthropic
    import openai

    body = {"model": "m", "max_tokens": 5, "messages": [{"role": "user", "content": "hi"}]}
    client = openai.OpenAI(api_key="k", base_url=f"{provider.address}/v1", _strict_response_validation=True)
    line = json.dumps({"custom_id": "a", "method": "POST", "url": "/v1/chat/completions", "body": body})
    file = client.files.create(file=("in.jsonl", line.encode()), purpose="batch")
    about = {"input_file_id": file.id, "endpoint": "/v1/chat/completions", "completion_window": "24h"}
    made = [client.batches.create(**about, metadata={"n": str(n)}).id for n in range(3)]
    assert [batch.id for batch in client.batches.list()] == made[::-1]
    assert client.files.content(client.batches.retrieve(made[0]).output_file_id).json()["custom_id"] == "a"

    theirs = anthropic.Anthropic(
        api_key="k", base_url=provider.address, _strict_response_validation=True
    ).messages.batches
    provider.fate, provider.answer = str, lambda seen: "A"
    made = [
        theirs.create(requests=[{"custom_id": fate, "params": body} for fate in ("ok", "failed", "expired")]).id
        for _ in range(3)
    ]
    assert [batch.id for batch in theirs.list()] == made[::-1]
    assert [line.result.type for line in theirs.results(made[0])] == ["expired", "errored", "succeeded"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_batched_reply_is_the_same_call_at_half_the_price(project, provider, kind):
    set_up(project, provider, kind, batch_requests=5, batch_bytes=7000)
    project.write("d/dot.png", picture())
    project.load("d", more=text_pairs(1, 6, image_a="dot.png"))
    [estimate] = api.dry_run("j", project.root)
    assert estimate.batch_cost == estimate.cost / 2 and "with --batch" in project("judge", "--dry-run").out
    assert "no batches for longer" in project("judge", "--judge", "j", "longer", "--batch").err
    assert len(provider.batches) > 3 and max(provider.sizes) <= 7000 and not provider.seen
    labels = {pair["id"]: pair["label"] for pair in text_pairs(7)}
    rows = project.lake(f"from {RIGHT} and judge = 'j' and shown_order = 'forward'")
    assert {row["pair_id"]: row["verdict"] for row in rows} == labels
    assert api.status(project.root).total_spend == approx(14 * 0.02 / 2)

    project("judge")
    with judgelake.load_judge("j", project.root) as judge:
        pair = text_pairs(1)[0]
        assert judge.compare([pair["prompt"]], [pair["response_a"]], [pair["response_b"]])[0].choice == pair["label"]
    assert not provider.seen and provider.bought.total() == 14


@pytest.mark.parametrize("kind", KINDS)
def test_only_what_expired_failed_or_went_missing_is_sent_again(project, provider, kind):
    set_up(project, provider, kind)
    fates = itertools.chain(["expired", "failed", "missing"], itertools.repeat("ok"))
    provider.fate = lambda key: next(fates)
    project("judge", "--batch")
    assert [batch["size"] for batch in provider.batches.values()] == [12, 3]
    assert project.count(RIGHT) == 12 and set(provider.bought.values()) == {1}

    project.load("d", more=text_pairs(1, 6))
    provider.fate = lambda key: "failed"
    assert (
        "2 calls failed" in project("judge", "--batch", code=1).err
        and len(provider.batches) == 2 + batch_queue.MOST_TRIES
    )


def test_nothing_buys_what_an_open_batch_holds(project, provider):
    set_up(project, provider, "openai")
    provider.is_held = True
    assert "open batches hold 12 calls" in project("judge", "--batch", "--no-wait").err
    assert "batch_0" in project("status").out
    project("judge")
    project("judge", "--batch", "--no-wait")
    with judgelake.load_judge("j", project.root) as judge:
        pair = text_pairs(1)[0]
        assert judge.compare([pair["prompt"]], [pair["response_a"]], [pair["response_b"]]) == [None]
    provider.is_held = False
    project("judge")
    assert project.count(RIGHT) == 12 and len(provider.batches) == 1 and not provider.seen
    assert "Open batches" not in project("status").out


@pytest.mark.parametrize(
    ("kind", "step"),
    [("openai", "upload"), *itertools.product(KINDS, ("create", "poll", "download"))],
)
def test_a_run_that_is_killed_at_any_step_buys_nothing_twice(project, provider, kind, step):
    set_up(project, provider, kind)
    provider.after = lambda done: os.kill(process.pid, signal.SIGKILL) if done == step else None
    with project.spawn("judge", "--batch") as process:
        assert process.wait() == -signal.SIGKILL
    provider.after = lambda done: None
    # Somebody else's batches, of the same size.
    for number in range(3):
        body = {"messages": [{"content": "x"}]}
        provider.add([{"custom_id": f"other-{number}-{n}", "body": body} for n in range(12)], kind == "openai", {})
    project("judge", "--batch")
    assert project.count(RIGHT) == project.count("lake.calls") == 12 and provider.bought.total() == 4 * 12


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("exists", [True, False])
def test_an_error_on_creation_may_or_may_not_have_made_the_batch(project, provider, kind, exists):
    def fail_once(step):
        if step == "create":
            provider.after = lambda step: None
            if not exists:
                provider.batches.clear()
            return refusal(500)

    set_up(project, provider, kind)
    provider.after = fail_once
    project("judge", "--batch")
    assert project.count(RIGHT) == 12 and len(provider.batches) == 1


def test_a_kill_between_saving_the_replies_and_closing_the_batch(project, provider, monkeypatch):
    set_up(project, provider, "openai")
    with monkeypatch.context() as patched:
        patched.setattr(batch_queue.BatchQueue, "_close", Mock(side_effect=KeyboardInterrupt))
        project("judge", "--batch", code=130)
    project("judge", "--batch")
    assert api.status(project.root).total_spend == approx(12 * 0.01) and provider.bought.total() == 12


def test_a_budget_holds_for_what_is_still_open(project, provider):
    set_up(project, provider, "openai", price_per_call=0.02)
    provider.is_held = True
    for _ in range(2):
        project("judge", "--batch", "--no-wait", "--max-cost", 0.05)
    provider.is_held = False
    assert "is spent" in project("judge", "--batch", "--max-cost", 0.05, code=1).err
    assert provider.bought.total() == project.count(RIGHT) == 4


def test_a_short_queue_a_lost_batch_and_a_server_without_batches(project, provider, server):
    set_up(project, provider, "openai")
    provider.most_queued = 4
    project("judge", "--batch")
    assert project.count(RIGHT) == provider.bought.total() == 12

    project.load("d", more=text_pairs(1, 6))
    project("judge", "--batch", "--no-wait")
    name, _ = provider.batches.popitem()
    assert f"judgelake retract --batch {name}" in project("judge", code=1).err and not provider.seen
    project("retract", "--batch", name)
    project("judge")
    assert len(provider.seen) == 2

    usual, server.answer = server.answer, lambda seen: usual(seen) if "chat" in seen.path else refusal(404)
    project.configure({"plain": server.judge()})
    assert "has no batch API" in project("judge", "--batch").err and project.count(RIGHT) == 28
    assert "cannot go with" in project("judge", "--batch", "--race", code=2).err


def test_long_replies_never_take_a_batch_over_the_budget(project, provider):
    def as_long_as_allowed(seen):
        return {**completion("A"), "usage": {"prompt_tokens": 100, "completion_tokens": seen.body["max_tokens"] // 2}}

    set_up(project, provider, "openai", pairs=50)
    provider.answer = as_long_as_allowed
    report = project("judge", "--batch", "--max-cost", 3, code=1).err
    assert report.index("instalments") < report.index("j: sent ") and len(provider.batches) > 2
    assert 2 < api.status(project.root).total_spend <= 3 and project.count(RIGHT) % 2 == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_cancelled_batch_keeps_what_it_finished_and_stops(project, provider, kind):
    set_up(project, provider, kind)
    fates = itertools.chain(["ok"] * 5, itertools.repeat("expired"))
    provider.fate, provider.is_cancelled = lambda key: next(fates), True
    assert "was cancelled at the provider" in project("judge", "--batch", code=1).err
    assert len(provider.batches) == 1 and project.count(RIGHT) == 5


@pytest.mark.parametrize("kind", KINDS)
def test_the_providers_copies_are_deleted_once_the_replies_are_saved(project, provider, kind):
    set_up(project, provider, kind)
    project("judge", "--batch")
    assert provider.deleted == ({"file-0", "batch_0"} if kind == "openai" else {"batch_0"})


def test_azure_checks_a_file_first_and_refuses_at_once_and_batches_grow_again(project, provider):
    set_up(project, provider, "openai", pairs=20)
    provider.is_azure, provider.most_queued = True, 5
    provider.after = lambda step: setattr(provider, "most_queued", 100) if step == "download" else None
    project("judge", "--batch")
    assert [batch["size"] for batch in provider.batches.values()] == [5, 10, 20, 5] and project.count(RIGHT) == 40
