"""What a run would cost, before any of it is spent."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from judgelake.judges import extras
from judgelake.judges.judge import Judge
from judgelake.judges.protocol import Display, Reply
from judgelake.lake import integrity
from judgelake.lake.current import Connection, snapshot
from judgelake.lake.store import Lake
from judgelake.replies import probabilities
from judgelake.runner import repaying
from judgelake.runner.cache import ReplyCache
from judgelake.runner.items import Item
from judgelake.runner.plan import AreDone, Plan, planned
from judgelake.runner.readings import existing_readings
from judgelake.runner.selection import Selection
from judgelake.runner.stored_items import extras_of, selected
from judgelake.wording.notes import say, warn

CHARACTERS_PER_TOKEN, TOKENS_PER_IMAGE, TOKENS_PER_REPLY = 4, 1000, 500
_USAGE = """
    select count(*), avg(input_tokens), avg(output_tokens) from history.calls
    where judge = ? and judge_version = ? and input_tokens > 0 and output_tokens is not null"""


@dataclass(frozen=True)
class Estimate:
    """`cost` is in US dollars, and None if unknown. `basis` says what it was worked out from."""

    judge: str
    planned: int
    missing_calls: int
    cost: float | None
    basis: str
    # With `--batch`, where its provider has batches.
    batch_cost: float | None = None


def dry_run(lake: Lake, judges: Sequence[Judge], selection: Selection) -> list[Estimate]:
    if unmarked := integrity.unmarked_runs(lake):
        warn(f"Warning: {integrity.describe_unmarked(lake, unmarked)}")
    estimates = []
    with selected(lake, selection) as stored:
        for remark in stored.remarks():
            say(remark)
        for judge in (each for each in judges if not each.members):
            with _plan(lake, judge, stored.items_for(judge), existing_readings(stored.con, judge)) as plan:
                if plan.calls():
                    stored.check_for(judge)
                for warning in repaying.warnings_for(stored.con, lake, plan):
                    warn(warning)
                estimates.append(estimate_of(stored.con, plan))
    return estimates


def estimate_for(lake: Lake, judge: Judge, items: Sequence[Item]) -> Estimate:
    """The same, for items that are no part of a dataset."""
    if judge.members:
        return Estimate(judge.name, 0, 0, 0.0, "made from its members' scores")
    with snapshot(lake) as con, _plan(lake, judge, items) as plan:
        extras.check(judge, (item.subject for item in items), extras_of(con, [*{item.dataset for item in items}]))
        return estimate_of(con, plan)


@contextmanager
def _plan(lake: Lake, judge: Judge, items: Sequence[Item], are_done: AreDone | None = None) -> Iterator[Plan]:
    with closing(ReplyCache(lake, judge.fingerprint)) as cache:
        yield planned(judge, items, cache, are_done)


def estimate_of(con: Connection, plan: Plan) -> Estimate:
    displays = (request.ask.display or [] for item in plan.missing() for request in item)
    return estimate(con, plan.judge, plan.planned, plan.calls(), displays)


def estimate(con: Connection, judge: Judge, planned: int, calls: int, displays: Iterable[Display]) -> Estimate:
    price = judge.config.price()
    if not calls:
        return Estimate(judge.name, planned, 0, 0.0, "nothing to call")
    if price is None:
        return Estimate(judge.name, planned, calls, None, "no price is known; set one in judgelake.toml")
    if price.per_call is None:
        usual, basis = _usual_reply(con, judge, displays)
    else:
        usual, basis = Reply(""), "price per call" if price.per_call else "runs here, unbilled"
    direct, batched = (judge.config.cost(usual, is_batch) for is_batch in (False, True))
    batch_cost = batched * calls if batched and judge.config.has_batches else None
    return Estimate(judge.name, planned, calls, direct and direct * calls, basis, batch_cost)


def _usual_reply(con: Connection, judge: Judge, displays: Iterable[Display]) -> tuple[Reply, str]:
    """A reply with the tokens of an average call, and what those were worked out from."""
    [(saved, input_tokens, output_tokens)] = con.execute(_USAGE, [judge.name, judge.version]).fetchall()
    basis = f"tokens of {saved:,} saved calls"
    if not saved:
        sizes = [_input_tokens(display) for display in itertools.islice(displays, 20_000)]
        input_tokens = sum(sizes) / len(sizes)
        output_tokens = probabilities.TOKENS if judge.config.saves_probabilities else TOKENS_PER_REPLY
        basis = f"a guess: {TOKENS_PER_IMAGE:,} tokens an image, {output_tokens} a reply; try --limit 20 first"
    return Reply("", input_tokens=round(input_tokens), output_tokens=round(output_tokens)), basis


def _input_tokens(display: Display) -> float:
    _, prompt, responses = display
    parts = itertools.chain(prompt, *responses)
    return sum(len(value) / CHARACTERS_PER_TOKEN if kind == "text" else TOKENS_PER_IMAGE for kind, value in parts)
