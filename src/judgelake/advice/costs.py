"""What the pick costs, and the cheaper or better ways to use the judges."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from judgelake.advice.case import Case, names
from judgelake.advice.verdict import bargain, possible_loss
from judgelake.wording.figures import dollars, is_known, listed

# Keeps a figure that is exactly on the margin within it.
_SLACK = 1e-9


def sentences(case: Case) -> Iterator[str]:
    pick = case.pick
    if pick.cost == 0:
        yield f"The calls of {pick.judge} are not billed."
    elif is_known(pick.cost):
        yield f"{pick.judge} costs {_price(case, pick)}{', asked in both orders' * case.is_of_pairs}."
    if batched := sorted(set(case.marts.mart("mart_spend").query("batch_calls > 0")["judge"])):
        yield f"The prices of {listed(batched)} are what was paid in batches. A call made directly costs twice as much."
    yield from _cheaper_judges(case)
    if unpriced := [row for row in (pick, *case.tied) if not is_known(row.cost)]:
        yield f"No price is known for {listed(names(unpriced))}."
    if case.is_of_pairs:
        yield from strategies(case)


def _cheaper_judges(case: Case) -> Iterator[str]:
    if not (cheapest := case.cheapest):
        return
    if not cheapest.is_pick:
        price = f"{_price(case, cheapest)}.{possible_loss(case, cheapest)}"
        yield f"The cheapest of the close judges is {cheapest.judge}, at {price}"
    elif case.tied:
        yield "None of the close judges is known to be cheaper."
    near = [row for row in case.contenders if row.behind <= case.margin + _SLACK and row.is_above_chance]
    if row := min((row for row in near if row.cost < cheapest.cost), key=lambda row: row.cost, default=None):
        price = f"{_price(case, row)}.{possible_loss(case, row)}"
        yield f"{row.judge} is within {100 * case.margin:g} points, though measurably worse, at {price}"


def _price(case: Case, row: Any) -> str:
    return f"{dollars(row.cost)} per 1,000 {case.measure.item}s"


def strategies(case: Case) -> Iterator[str]:
    """One is named only if it is shown to beat the pick, or costs less within the margin. Each is a gap to the pick."""
    if case.pick is None:
        return
    yield from _juries(case)
    order = "cost_per_1000_pairs, accuracy_when_choosing desc"
    rows = list(case.on_scope("mart_strategies_by_basis", order).itertuples())
    better = [row for row in rows if row.beats_leader and row.kind != "one_call"]
    for row in better:
        yield f"More accurate: {_way(case, row)}"
    cheaper = [row for row in _cheaper_within_margin(case, rows) if row not in better]
    # The cheapest way of all, and the cheapest that combines judges, if that is another.
    combined = [row for row in cheaper if len(row.judges) > 1]
    for row in {row.strategy: row for row in (*cheaper[:1], *combined[:1])}.values():
        opening = f"Cheapest within {100 * case.margin:g} points" if row is cheaper[0] else "Also cheaper"
        yield f"{opening}: {_way(case, row)}"


def table(case: Case) -> pd.DataFrame:
    """Every strategy, the cheapest first."""
    rows = case.on_scope("mart_strategies_by_basis", "cost_per_1000_pairs, lead desc, strategy")
    return rows.assign(run_as=list(map(run_as, rows.itertuples())))


def named_juries(case: Case) -> list[Any]:
    if not (case.pick and case.is_of_pairs and case.decision.is_default):
        return []
    return [
        row
        for row in case.marts.mart("mart_juries", "budget desc").drop_duplicates("run_as").itertuples()
        if len(row.members) > 1 and (row.is_better or (row.budget == "half" and row.gain_low >= -case.margin - _SLACK))
    ]


def _juries(case: Case) -> Iterator[str]:
    for row in named_juries(case):
        opening = "More accurate" if row.is_better else f"Within {100 * case.margin:g} points, at half the price"
        yield (
            f"{opening}: let {listed(list(row.members))} vote as a weighted jury. "
            f"{_against_the_pick(case, row.gain, row.gain_low, row.cost_per_1000)} "
            f"{_how_to_run(case, row.members, row.run_as)}"
        )


def _cheaper_within_margin(case: Case, rows: list[Any]) -> list[Any]:
    """Within the margin on both halves, so that one lucky half cannot name it."""
    alone = next((row for row in rows if row.kind == "one_call" and list(row.judges) == [row.leader]), None)
    return [
        row
        for row in rows
        if alone
        and row.cost_per_1000_pairs < (bargain(case) or case.pick).cost
        and row.accuracy_when_choosing >= alone.accuracy_when_choosing - case.margin - _SLACK
        and row.lead >= -case.margin - _SLACK
        and row.accuracy > case.decision.chance
    ]


def _way(case: Case, row: Any) -> str:
    is_same_judge = list(row.judges) == [row.leader] and row.kind == "one_call"
    figures = _against_the_pick(case, row.lead, None if is_same_judge else row.lead_at_least, row.cost_per_1000_pairs)
    return f"{_described(row)}. {figures} {_how_to_run(case, row.judges, run_as(row))}"


def _against_the_pick(case: Case, lead: float, at_least: float | None, cost: float) -> str:
    pick, gap = case.pick, case.measure.gap
    figure = f"{gap(lead)} {'ahead of' if lead > 0 else 'behind'}" if abs(lead) >= 0.0005 else "level with"
    sentence = f"That is {figure} {pick.judge}"
    if at_least is not None and is_known(at_least):
        sentence += f" (at worst {gap(at_least)} {'ahead' if at_least > 0 else 'behind'})"
    if is_known(cost) and cost > 0:
        sentence += f", at {dollars(cost)} per 1,000 pairs"
        sentence += f", which is {cost / pick.cost:.0%} of its price" if pick.cost > 0 else ""
    return f"{sentence}."


def _described(row: Any) -> str:
    first, last = row.judges[0], row.judges[-1]
    return {
        "one_call": f"ask {first} once, in a random order",
        "both_orders": f"ask {first} in both orders",
        "majority": f"take the majority of {row.k} samples of {first}",
        "jury": f"let {listed(list(row.judges))} vote, and take the majority",
        "cascade": f"ask {first} in both orders, and {last} only where those disagree (a cascade)",
    }[row.kind]


def run_as(row: Any) -> str:
    """What `load_judge` takes for a row of mart_strategies_by_basis."""
    return {
        "one_call": f"{row.judges[0]}*1",
        "both_orders": str(row.judges[0]),
        "majority": f"{row.judges[0]}*{row.k}",
        "jury": "+".join(row.judges),
        "cascade": ">".join(row.judges),
    }[row.kind]


def _how_to_run(case: Case, judges: Sequence[str], name: str) -> str:
    imported = [each.judge for each in case.standings if each.judge in judges and each.judge_version == "imported"]
    condition = f", with {listed(imported)} described in judgelake.toml" if imported else ""
    return f"In Python{condition}: `judgelake.load_judge({json.dumps(name, ensure_ascii=False)})`"
