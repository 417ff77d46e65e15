"""What the pick costs, and the cheaper or better ways to use the judges."""

import json
from collections.abc import Iterator
from typing import Any

from judgelake.advice.case import Case, names
from judgelake.advice.verdict import possible_loss
from judgelake.wording.figures import dollars, is_known, listed, percent

# Keeps a figure that is exactly on the margin within it.
_SLACK = 1e-9


def sentences(case: Case) -> Iterator[str]:
    pick = case.pick
    if pick.cost == 0:
        yield f"The calls of {pick.judge} are not billed."
    elif is_known(pick.cost):
        yield f"{pick.judge} costs {_price(case, pick)}{', asked in both orders' * case.is_of_pairs}."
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
    """A strategy is named only if it beats the pick on the held-out half, or costs less within the margin."""
    if case.pick is None:
        return
    rows = list(
        case.on_scope("mart_strategies_by_basis", "cost_per_1000_pairs, accuracy_when_choosing desc").itertuples()
    )
    better = [row for row in rows if row.beats_leader and row.kind != "one_call"]
    for row in better:
        yield f"More accurate: {_described(row)}. {_on_held_out_half(row)} {_how_to_run(case, row)}"
    cheaper = [row for row in _cheaper_within_margin(case, rows) if not row.beats_leader or row.kind == "one_call"]
    # The cheapest way of all, and the cheapest that combines judges, if that is another.
    combined = [row for row in cheaper if len(row.judges) > 1]
    for row in {row.strategy: row for row in (*cheaper[:1], *combined[:1])}.values():
        opening = f"Cheapest within {100 * case.margin:g} points" if row is cheaper[0] else "This too only saves money"
        is_same_judge = list(row.judges) == [row.leader] and row.kind == "one_call"
        is_bounded = is_known(row.lead_at_least) and row.lead_at_least < 0 and not is_same_judge
        loss = f" It could really be up to {case.measure.gap(row.lead_at_least)} worse." if is_bounded else ""
        yield f"{opening}: {_described(row)}. {_on_held_out_half(row)}{loss} {_how_to_run(case, row)}"


def _cheaper_within_margin(case: Case, rows: list[Any]) -> list[Any]:
    """Within the margin on both halves, so that one lucky half cannot name it."""
    alone = next((row for row in rows if row.kind == "one_call" and list(row.judges) == [row.leader]), None)
    return [
        row
        for row in rows
        if alone
        and row.cost_per_1000_pairs < (case.cheapest or case.pick).cost_per_1000_pairs
        and row.accuracy_when_choosing >= alone.accuracy_when_choosing - case.margin - _SLACK
        and row.lead >= -case.margin - _SLACK
        and row.accuracy > case.decision.chance
    ]


def _described(row: Any) -> str:
    first, last = row.judges[0], row.judges[-1]
    return {
        "one_call": f"ask {first} once, in a random order",
        "both_orders": f"ask {first} in both orders",
        "majority": f"take the majority of {row.k} samples of {first}",
        "jury": f"let {listed(list(row.judges))} vote as a jury",
        "cascade": f"ask {first} in both orders, and {last} only where those disagree (a cascade)",
    }[row.kind]


def _on_held_out_half(row: Any) -> str:
    cost = f", at {dollars(row.cost_per_1000_pairs)} per 1,000 pairs" if is_known(row.cost_per_1000_pairs) else ""
    return (
        f"On the held-out half of the prompts that gets {percent(row.accuracy)}{cost}, "
        f"where {row.leader} gets {percent(row.leader_accuracy)}."
    )


def python_line(row: Any) -> str:
    name = {
        "one_call": f"{row.judges[0]}*1",
        "both_orders": row.judges[0],
        "majority": f"{row.judges[0]}*{row.k}",
        "jury": "+".join(row.judges),
        "cascade": ">".join(row.judges),
    }[row.kind]
    return f"judgelake.load_judge({json.dumps(name, ensure_ascii=False)})"


def _how_to_run(case: Case, row: Any) -> str:
    imported = [each.judge for each in case.standings if each.judge in row.judges and each.judge_version == "imported"]
    condition = f", with {listed(imported)} described in judgelake.toml" if imported else ""
    return f"In Python{condition}: `{python_line(row)}`"
