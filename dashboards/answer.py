"""The answer in plain sentences, for the front page and the report. It picks figures from marts, and computes none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from dashboards.data import Data
from judgelake.figures import dollars, interval, is_known, percent

LEVEL = 0.05
_ORIGINS = {
    "human": "made by people",
    "construction": "true by construction",
    "model": "model-labelled, so accuracy on them is agreement with that model",
    "unspecified": "of unstated origin",
}


@dataclass(frozen=True)
class Answer:
    headline: str
    reason: str
    sections: dict[str, list[str]] = field(default_factory=dict)


def answer(data: Data, scope: str, margin: float) -> Answer:
    ranking = data.ranking(scope)
    ranked = ranking[ranking["rank"].notna()]
    contenders, baselines = ranked[~ranked["is_baseline"]], ranked[ranked["is_baseline"]]
    context = {"What it rests on": list(_grounds(data, scope, ranking))}
    if contenders.empty:
        only_baselines = ranking["is_baseline"].all()
        reason = (
            "Only baselines have been run. Add a judge with `judgelake judge --judge NAME`."
            if only_baselines
            else "No judge covers 95% of these labelled pairs. Finish a run with `judgelake judge`, or choose one task."
        )
        return Answer(
            "Cannot tell yet.", reason, {"For comparison": list(_yardsticks(data, scope, baselines)), **context}
        )

    best = next(contenders.itertuples())
    against = _comparisons(data, scope, best.judge)
    rivals = list(contenders.itertuples())[1:]
    tied = [rival for rival in rivals if not _is_beaten(against, rival.judge)]
    headline, reason = _verdict(best, rivals, tied, baselines, against)
    sections = {
        "Tied with it": list(_ties(best, rivals, tied, against)),
        "Cheapest that is good enough": list(_cheapest(data, scope, contenders, against, margin)),
        f"Where {best.judge} fails": list(_weaknesses(data, best, data.tasks_in(scope))),
        "For comparison": list(_yardsticks(data, scope, baselines)),
        **context,
    }
    return Answer(headline, reason, {title: lines for title, lines in sections.items() if lines})


def listed(names: Sequence[str], most: int = 6) -> str:
    names = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else list(names)
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _measured(row: Any) -> str:
    return (
        f"{percent(row.accuracy)} (95% interval {interval(row.ci_low, row.ci_high)})"
        if is_known(row.ci_low)
        else percent(row.accuracy)
    )


def _comparisons(data: Data, scope: str, judge: str) -> dict[str, Any]:
    """This judge against each other one. `lead` is in its favour."""
    found = data.sql(
        """select if(judge_a = $judge, judge_b, judge_a) as rival,
            if(judge_a = $judge, difference, -difference) as lead,
            if(judge_a = $judge, ci_high, -ci_low) as lead_at_most, p_adjusted, more_pairs_needed
        from mart_scope_comparison where dataset = $dataset and scope = $scope and $judge in (judge_a, judge_b)""",
        scope=scope,
        judge=judge,
    )
    return {row.rival: row for row in found.itertuples()}


def _is_beaten(against: dict[str, Any], rival: str) -> bool:
    return rival in against and bool(against[rival].p_adjusted < LEVEL and against[rival].lead > 0)


def _verdict(
    best: Any, rivals: list[Any], tied: list[Any], baselines: pd.DataFrame, against: dict[str, Any]
) -> tuple[str, str]:
    score = f"It agrees with the labels {percent(best.accuracy)} of the time"
    score += f" (95% interval {interval(best.ci_low, best.ci_high)})." if is_known(best.ci_low) else "."
    leader = f"{best.judge} {'leads' if rivals else 'is the only ranked judge'}. {score}"
    if unbeaten := [row for row in baselines.itertuples() if not _is_beaten(against, row.judge)]:
        rule = f'the baseline "{unbeaten[0].judge}", which reads nothing and gets {percent(unbeaten[0].accuracy)}'
        return (
            "Cannot tell: no judge is shown to beat the baselines.",
            f"{leader} That is not measurably better than {rule}.",
        )
    if not best.ci_low > 0.5:
        return "Cannot tell: no judge is shown to beat a coin.", f"{leader} A coin would get 50%."
    if rivals and len(tied) == len(rivals):
        return (
            "Cannot tell which judge is best.",
            f"{leader} No other judge is measurably worse, so choose by cost, or label more pairs.",
        )
    if tied:
        return f"Use {best.judge}, or a judge tied with it.", score
    return f"Use {best.judge}.", score + ("" if rivals else " It is the only ranked judge.")


def _ties(best: Any, rivals: list[Any], tied: list[Any], against: dict[str, Any]) -> Iterator[str]:
    for rival in tied[:5]:
        needed = against[rival.judge].more_pairs_needed if rival.judge in against else None
        if not is_known(needed):
            yield f"{rival.judge}: {percent(rival.accuracy)}, with no gap to measure."
        else:
            rounded = f"{float(f'{needed:.2g}'):,.0f}"
            yield (
                f"{rival.judge}: {percent(rival.accuracy)}. If the gap is real, "
                f"about {rounded} more labelled pairs would show it."
            )
    if len(tied) > 5:
        yield f"Also {listed([rival.judge for rival in tied[5:]])}."
    if rivals and not tied:
        yield f"None. The next judge, {rivals[0].judge} at {percent(rivals[0].accuracy)}, is measurably worse."


def _cheapest(
    data: Data, scope: str, contenders: pd.DataFrame, against: dict[str, Any], margin: float
) -> Iterator[str]:
    best = contenders.iloc[0]
    near = contenders[contenders["accuracy"] >= best.accuracy - margin - 1e-9]
    priced = near[near["cost_per_1000_pairs"].notna()].sort_values("cost_per_1000_pairs", kind="stable")
    within = f"within {100 * margin:g} points of the best"
    if priced.empty:
        yield f"Cannot tell: no price is known for any judge {within} ({listed(list(near['judge']))})."
    else:
        cheapest = priced.iloc[0]
        cost = f"{dollars(cheapest.cost_per_1000_pairs)} per 1,000 pairs in both orders"
        if cheapest.judge == best.judge:
            yield f"{best.judge} itself, at {cost}. Nothing {within} is known to be cheaper."
        else:
            yield (
                f"{cheapest.judge} is {within}, at {percent(cheapest.accuracy)}. It costs {cost}; "
                f"the cost of {best.judge} is {dollars(best.cost_per_1000_pairs)}."
            )
            if cheapest.judge in against and is_known(at_most := against[cheapest.judge].lead_at_most):
                yield f"It could really be up to {100 * at_most:.1f} points worse."
        if len(priced) < len(near):
            yield f"No price is known for {listed(list(near[near['cost_per_1000_pairs'].isna()]['judge']))}."
    for chosen in data.mart("mart_strategies", scope=scope, is_chosen=True).itertuples():
        if chosen.kind not in ("one_call", "both_orders"):
            cost = (
                f", at {dollars(chosen.cost_per_1000_pairs)} per 1,000 pairs"
                if is_known(chosen.cost_per_1000_pairs)
                else ""
            )
            yield (
                f"The best use of saved verdicts on half the prompts was: {chosen.strategy}. "
                f"On the other half it gets {_measured(chosen)}{cost}."
            )


def _clearest(data: Data, mart: str, value: str, neutral: float, judge: str, tasks: list[str]) -> tuple[bool, Any]:
    """Whether the bias was measured at all, and the task in which it is largest among those where it is clear."""
    rows = data.mart(mart, f"abs({value} - {neutral}) desc, task", judge=judge)
    rows = rows[rows["task"].isin(tasks) & rows["ci_low"].notna()]
    return not rows.empty, next(rows[(rows["ci_low"] > neutral) | (rows["ci_high"] < neutral)].itertuples(), None)


def _weaknesses(data: Data, best: Any, tasks: list[str]) -> Iterator[str]:
    by_task = data.mart("mart_task_accuracy", "accuracy nulls last, task", judge=best.judge)
    in_scope = by_task[by_task["task"].isin(tasks) & by_task["accuracy"].notna()]
    if len(in_scope) > 1:
        yield f"Task: it is weakest on {in_scope.iloc[0].task}, at {_measured(in_scope.iloc[0])}."
    if len(unable := by_task[(by_task["pairs"] == 0) & (by_task["unsupported"] > 0)]):
        yield f"It cannot judge {listed(list(unable['task']))} at all."
    if best.answer_rate < 0.99:
        yield f"Only {percent(best.answer_rate)} of its replies are usable; the rest count as wrong."
    measured, bias = _clearest(data, "mart_position_bias", "first_rate", 0.5, best.judge, tasks)
    if bias:
        yield (
            f"Position: on {bias.task} it picks the response shown first {percent(bias.first_rate)} of the time, "
            f"where 50% is fair, and keeps its verdict after a swap {percent(bias.consistency)} of the time."
        )
    elif measured:
        yield "Position: no clear preference for the response shown first or second."
    for mart, name, more, less in (
        ("mart_modality_bias", "Images", "the one with an image", "the one without an image"),
        ("mart_length_bias", "Length", "the longer one", "the shorter one"),
    ):
        measured, bias = _clearest(data, mart, "gap", 0, best.judge, tasks)
        if bias:
            hard, easy = (less, more) if bias.gap > 0 else (more, less)
            yield (
                f"{name}: on {bias.task} it is {100 * abs(bias.gap):.0f} points less accurate when the better "
                f"response is {hard} than when it is {easy}."
            )
        elif measured:
            yield f"{name}: no clear bias."


def _yardsticks(data: Data, scope: str, baselines: pd.DataFrame) -> Iterator[str]:
    if baselines.empty:
        yield "A coin gets 50%. No baseline has been run; `judgelake judge --judge longer` costs nothing."
    else:
        yield (
            "Baselines, which read nothing: "
            f"{listed([f'{row.judge} {percent(row.accuracy)}' for row in baselines.itertuples()])}."
        )
    people = data.mart("mart_human_agreement", "task")
    people = people[people["task"].isin(data.tasks_in(scope)) & people["agreement"].notna()]
    if people.empty:
        yield "No pair has ratings from several people, so how well people agree is unknown."
    else:
        yield (
            "People agree with each other, ties aside: "
            f"{listed([f'{percent(r.agreement)} on {r.task}' for r in people.itertuples()])}."
        )


def _grounds(data: Data, scope: str, ranking: pd.DataFrame) -> Iterator[str]:
    tasks, every = data.tasks_in(scope), data.mart("mart_datasets")
    counts = every[every["task"].isin(tasks)]
    origins = {text: int(counts[f"{origin}_labels"].sum()) for origin, text in _ORIGINS.items()}
    origins = {text: count for text, count in origins.items() if count}
    labels = (
        f"The labels are {min(origins)}"
        if len(origins) == 1
        else "Of the labels, " + listed([f"{n:,} are {text}" for text, n in origins.items()])
    )
    averaged = "Each task counts equally. " if len(tasks) > 1 else ""
    yield f"{int(counts['labelled_pairs'].sum()):,} labelled pairs in {listed(tasks, 10)}. {averaged}{labels}."
    if scope == "shared":
        others = list(every[~every["task"].isin(tasks) & (every["labelled_pairs"] > 0)]["task"])
        yield (
            f"{listed(others, 10)} {'is' if len(others) == 1 else 'are'} left out, "
            f"since not every judge covers {'it' if len(others) == 1 else 'them'}."
        )
        whole = data.ranking("all")
        if len(whole := whole[whole["rank"].notna() & ~whole["is_baseline"]]):
            among = (
                f"of the {len(whole)} judges that cover every task, "
                if len(whole) > 1
                else "the one judge that covers every task is "
            )
            yield (
                f"Over all tasks, {among}{whole.iloc[0].judge}{' leads' if len(whole) > 1 else ','} at "
                f"{percent(whole.iloc[0].accuracy)}."
            )
    if len(unranked := ranking[ranking["rank"].isna()]):
        yield f"Not ranked, for covering under 95% of these pairs: {listed(list(unranked['judge']))}."
