"""What a run would cost, before any of it is spent."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from judgelake.calls import plan as planning
from judgelake.calls import repaying
from judgelake.calls.plan import Plan
from judgelake.calls.selection import Selection
from judgelake.calls.subjects import chosen
from judgelake.judges.judge import Display, Judge
from judgelake.judges.protocol import Reply
from judgelake.lake import integrity
from judgelake.lake.current import Connection, snapshot
from judgelake.lake.spending import BATCH_RATE
from judgelake.lake.store import Lake
from judgelake.replies import probabilities
from judgelake.wording.notes import warn

CHARACTERS_PER_TOKEN, TOKENS_PER_IMAGE, TOKENS_PER_REPLY = 4, 1000, 500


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
    with snapshot(lake, planning.MEMORY) as con, chosen(con, selection) as subjects:
        for judge in judges:
            plan = Plan(con, subjects, judge, selection.samples or judge.config.samples)
            if plan.calls:
                plan.check_inputs()
            for warning in repaying.warnings_for(con, plan):
                warn(warning)
            estimates.append(of_plan(con, plan))
    return estimates


def of_plan(con: Connection, plan: Plan) -> Estimate:
    return estimate(con, plan.judge, plan.planned, plan.calls, (call.display for call in plan.missing()))


def estimate(con: Connection, judge: Judge, planned: int, calls: int, displays: Iterable[Display]) -> Estimate:
    each, basis = _cost_of_a_call(con, judge, displays) if calls else (0.0, "nothing to call")
    cost = None if each is None else each * calls
    return Estimate(
        judge.name, planned, calls, cost, basis, cost * BATCH_RATE if cost and judge.config.has_batches else None
    )


def _cost_of_a_call(con: Connection, judge: Judge, displays: Iterable[Display]) -> tuple[float | None, str]:
    price = judge.config.price()
    if price is None:
        return None, "no price is known; set one in judgelake.toml"
    if price.per_call is not None:
        return price.per_call, "price per call" if price.per_call else "runs here, unbilled"
    saved, input_tokens, output_tokens = con.execute(
        """select count(*), avg(input_tokens), avg(output_tokens) from history.calls
        where judge = ? and judge_version = ? and input_tokens > 0 and output_tokens is not null""",
        [judge.name, judge.version],
    ).fetchall()[0]
    basis = f"tokens of {saved:,} saved calls"
    if not saved:
        sizes = [_input_tokens(display) for display in itertools.islice(displays, 20_000)]
        input_tokens, output_tokens = sum(sizes) / len(sizes), TOKENS_PER_REPLY
        output_tokens = probabilities.TOKENS if judge.config.saves_probabilities else output_tokens
        basis = f"a guess: {TOKENS_PER_IMAGE:,} tokens an image, {output_tokens} a reply; try --limit 20 first"
    return judge.config.cost(Reply("", input_tokens=round(input_tokens), output_tokens=round(output_tokens))), basis


def _input_tokens(display: Display) -> float:
    _, prompt, responses = display
    parts = itertools.chain(prompt, *responses)
    return sum(len(value) / CHARACTERS_PER_TOKEN if kind == "text" else TOKENS_PER_IMAGE for kind, value in parts)
