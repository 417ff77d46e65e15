"""What the pick costs, and the cheaper or better ways to use the judges."""

import json
from collections.abc import Iterator, Sequence

from judgelake.advice.decisions.choice import Choice, Standing
from judgelake.advice.decisions.strategies import Jury, Merit, Strategies, Strategy
from judgelake.advice.sentences.choice import names, possible_loss
from judgelake.advice.sentences.measures import gap, item_of
from judgelake.wording.figures import dollars, listed

MERITS = {
    Merit.MORE_ACCURATE: "more accurate",
    Merit.CHEAPEST: "cheapest within the margin",
    Merit.ALSO_CHEAPER: "cheaper, within the margin",
    Merit.WITHIN_MARGIN: "within the margin",
    Merit.UNSTEADY: "within the margin on half of the prompts only",
    Merit.BEHIND: "behind",
}


def sentences(choice: Choice, pick: Standing, strategies: Strategies, in_batches: Sequence[str]) -> Iterator[str]:
    ranking = choice.ranking
    if pick.cost == 0:
        yield f"The calls of {pick.judge} are not billed."
    elif pick.cost is not None and ranking.pairs:
        yield f"{pick.judge} costs {_price(choice, pick)}, asked in both orders."
    elif pick.cost is not None:
        yield f"{pick.judge} costs {_price(choice, pick)}."
    if in_batches:
        judges = listed(in_batches)
        yield f"The prices of {judges} are what was paid in batches. A call made directly costs twice as much."
    yield from _cheaper_judges(choice)
    if unpriced := [each for each in (pick, *ranking.tied) if each.cost is None]:
        yield f"No price is known for {listed(names(unpriced))}."
    yield from (_jury(choice, pick, jury) for jury in strategies.juries)
    openings = {
        Merit.MORE_ACCURATE: "More accurate",
        Merit.CHEAPEST: f"Cheapest within {100 * choice.margin:g} points",
        Merit.ALSO_CHEAPER: f"Cheaper, and within {100 * choice.margin:g} points",
    }
    for strategy in strategies.of_merit(*openings):
        yield f"{openings[strategy.merit]}: {_way(choice, pick, strategy)}"


def _cheaper_judges(choice: Choice) -> Iterator[str]:
    cheapest, near_miss = choice.cheapest, choice.near_miss
    if cheapest and not cheapest.is_pick:
        price = f"{_price(choice, cheapest)}.{possible_loss(choice.ranking, cheapest)}"
        yield f"The cheapest of the close judges is {cheapest.judge}, at {price}"
    elif cheapest and choice.ranking.tied:
        yield "None of the close judges is known to be cheaper."
    if near_miss:
        price = f"{_price(choice, near_miss)}.{possible_loss(choice.ranking, near_miss)}"
        yield f"{near_miss.judge} is within {100 * choice.margin:g} points, though measurably worse, at {price}"


def _price(choice: Choice, standing: Standing) -> str:
    return f"{dollars(standing.cost)} per 1,000 {item_of(choice.ranking.measure)}s"


def _jury(choice: Choice, pick: Standing, jury: Jury) -> str:
    opening = "More accurate" if jury.is_better else f"Within {100 * choice.margin:g} points, at half the price"
    figures = _against_the_pick(choice, pick, jury.gain, jury.gain_low, jury.cost)
    how = _how_to_run(choice, jury.members, jury.run_as)
    return f"{opening}: let {listed(jury.members)} vote as a weighted jury. {figures} {how}"


def _way(choice: Choice, pick: Standing, strategy: Strategy) -> str:
    at_least = None if strategy.is_leader_once else strategy.lead_at_least
    figures = _against_the_pick(choice, pick, strategy.lead, at_least, strategy.cost)
    return f"{_described(strategy)}. {figures} {_how_to_run(choice, strategy.judges, strategy.run_as)}"


def _against_the_pick(choice: Choice, pick: Standing, lead: float, at_least: float | None, cost: float | None) -> str:
    measure = choice.ranking.measure
    if abs(lead) < 0.0005:
        sentence = f"That is level with {pick.judge}"
    else:
        side = "ahead of" if lead > 0 else "behind"
        sentence = f"That is {gap(measure, lead)} {side} {pick.judge}"
    if at_least is not None:
        side = "ahead" if at_least > 0 else "behind"
        sentence += f" (at worst {gap(measure, at_least)} {side})"
    if cost:
        sentence += f", at {dollars(cost)} per 1,000 pairs"
    if cost and pick.cost:
        sentence += f", which is {cost / pick.cost:.0%} of its price"
    return f"{sentence}."


def _described(strategy: Strategy) -> str:
    first, last = strategy.judges[0], strategy.judges[-1]
    return {
        "one_call": f"ask {first} once, in a random order",
        "both_orders": f"ask {first} in both orders",
        "majority": f"take the majority of {strategy.k} samples of {first}",
        "jury": f"let {listed(strategy.judges)} vote, and take the majority",
        "cascade": f"ask {first} in both orders, and {last} only where those disagree (a cascade)",
    }[strategy.kind]


def _how_to_run(choice: Choice, judges: Sequence[str], name: str) -> str:
    members = [each for each in choice.ranking.standings if each.judge in judges]
    call = f"`judgelake.load_judge({json.dumps(name, ensure_ascii=False)})`"
    if imported := [each.judge for each in members if each.judge_version == "imported"]:
        return f"In Python, with {listed(imported)} described in judgelake.toml: {call}"
    return f"In Python: {call}"
