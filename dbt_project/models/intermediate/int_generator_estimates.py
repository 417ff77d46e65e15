"""Generators' rates and strengths, and the gaps between them: by the labels, by a judge, and by both."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from judgelake.stats import correction, strengths
from judgelake.stats.basics import LEVEL, Array, holm
from judgelake.stats.gaps import Test
from judgelake.stats.ranking import rank_ranges
from judgelake.warehouse.arrays import Columns, Rows, grouped, numbers_of, stacked

CONTEST = ("dataset", "task", "measure", "criterion", "method", "judge")
# y is a win or a pass, and `grade` a score. s is 1 where they count, and f is what the judge says, to be corrected.
BY_METHOD = """
    with labels as (from outcomes where judge is null), judged as (from outcomes where judge is not null)
    select *, 'labels' as method, 1 as s, outcome as y, 0.0::double as f from labels where outcome is not null
    union all by name
    select *, 'judge' as method, 1 as s, outcome as y, 0 as f from judged where coalesce(outcome, grade) is not null
    union all by name
    select labels.* exclude (grade), judge, 'corrected' as method,
        (labels.is_drawn and labels.outcome is not null)::int as s,
        if(s = 1, labels.outcome, 0) as y,
        if(s = 1, labels.grade, 0) as grade,
        coalesce(if(measure = 'win', judged.outcome, judged.grade), 0.5) as f
    from (select * exclude (judge) from labels where is_drawn is not null) as labels
    join (select distinct dataset, task, measure, criterion, judge from judged)
        using (dataset, task, measure, criterion)
    left join judged using (dataset, measure, criterion, item_id, judge)"""
NUMBERS = "hash(generator) as a, hash(opponent) as b, hash(cluster_id) as prompt, cast(s as double) as s, y, f, grade"
UNSET = {
    **dict.fromkeys(("rival", "group_name", "problem")),
    **dict.fromkeys(("value", "ci_low", "ci_high", "standard_error", "p_value", "p_adjusted"), np.nan),
    **dict.fromkeys(("rank_best", "rank_worst", "items", "labels", "stretch", "judge_weight"), np.nan),
}


def with_gaps(groups: Sequence[tuple[Columns, Array, Test]]) -> Iterator[Columns]:
    """Each group's generators, with their leads over each other. All the gaps are one family of tests."""
    uppers = [np.triu_indices(len(lead), 1) for _, lead, _ in groups]
    adjusted = holm(
        np.concatenate([[], *(test.p_value[upper] for (_, _, test), upper in zip(groups, uppers, strict=True))])
    )
    for (own, lead, test), (a, b) in zip(groups, uppers, strict=True):
        p_adjusted, adjusted = adjusted[: len(a)], adjusted[len(a) :]
        is_shown = np.zeros(lead.shape, bool)
        is_shown[a, b] = is_shown[b, a] = p_adjusted < LEVEL
        best, worst = rank_ranges(lead, is_shown)
        yield {**own, "rank_best": best, "rank_worst": worst}
        gaps = {
            "value": lead[a, b],
            "ci_low": test.low[a, b],
            "ci_high": test.high[a, b],
            "p_value": test.p_value[a, b],
        }
        yield {
            "measure": own["measure"],
            "generator": own["generator"][a],
            "rival": own["generator"][b],
            **gaps,
            "p_adjusted": p_adjusted,
        }


def rates_of(names: Array, places: Array, rows: Rows, measure: str, is_corrected: bool) -> Iterator[Columns]:
    generator, prompt, s, y, f = rows.a, rows.prompt, rows.s, rows.grade if measure == "score" else rows.y, rows.f
    if measure == "win":
        generator, prompt, s, y, f = (
            np.r_[generator, rows.b],
            np.r_[prompt, prompt],
            np.r_[s, s],
            np.r_[y, 1 - y],
            np.r_[f, 1 - f],
        )
    kept = np.isfinite(y) & np.isin(generator, generator[(s > 0) & np.isfinite(y)])
    if not kept.any():
        return
    members, generator = numbers_of(generator[kept])
    are_grades = measure == "score" and not np.isin(y[kept], (0, 1)).all()
    found = correction.rates(generator, prompt[kept], s[kept], y[kept], f[kept], is_corrected, are_grades)
    own = {"measure": measure, "generator": names[members], "value": found.share.value, "items": found.share.items}
    own |= {"ci_low": found.share.low, "ci_high": found.share.high, "labels": found.labels}
    own |= {"stretch": found.stretch, "judge_weight": found.judge_weight}
    # Win rates are against different opponents, so pairs are compared by strength.
    yield from [own] if measure == "win" else with_gaps([(own, *correction.rate_gaps(found))])
    if measure != "win" and len(set(places[members])) == len(members) > 1:
        change, test = correction.trend(found, places[members])
        figures = {"value": change, "ci_low": test.low, "ci_high": test.high, "p_value": test.p_value}
        yield {"measure": f"{measure} trend", "generator": None, **figures}


def strengths_of(names: Array, rows: Rows, is_corrected: bool) -> Iterator[Columns]:
    """Whoever never won or never lost has no strength. The rest are ranked without them."""
    battles, groups = strengths.Battles(len(names), rows.a, rows.b, rows.prompt, rows.s, rows.y, rows.f), []
    while (problems := unbounded(battles, names)).size:
        is_out = np.isin(names, problems[:, 0])
        yield {"measure": "strength", "generator": names[is_out], "problem": ", ".join(map(" ".join, problems))}
        battles, names = battles.among(np.flatnonzero(~is_out)), names[~is_out]
    for members in strengths.groups_of(battles):
        own = {"measure": "strength", "generator": names[members], "group_name": names[members[0]]}
        if (fit := strengths.strengths_of(battles.among(members), is_corrected)) is None:
            yield {**own, "problem": "some of the generators never lost to the rest"}
            continue
        own |= {
            "value": fit.value,
            "ci_low": fit.test.low,
            "ci_high": fit.test.high,
            "standard_error": fit.test.standard_error,
        }
        own |= {"labels": fit.labels, "stretch": fit.stretch, "judge_weight": fit.judge_weight}
        groups.append((own, fit.value[:, None] - fit.value, fit.gaps))
    yield from with_gaps(groups)


def unbounded(battles: strengths.Battles, names: Array) -> Array:
    wins, losses = strengths.records(battles)
    kinds = {"never won": (wins == 0) & (losses > 0), "never lost": (losses == 0) & (wins > 0)}
    return np.array([(name, kind) for kind, which in kinds.items() for name in names[which]], object)


def estimates(about: dict[str, Any], rows: Rows, generators: dict[int, tuple[str, int]]) -> Iterator[Columns]:
    is_of_pairs, is_corrected = about["measure"] == "win", about["method"] == "corrected"
    hashes, sides = numbers_of(np.r_[rows.a, rows.b] if is_of_pairs else rows.a)
    known = [generators[each] for each in hashes.tolist()]
    names, numbers = numbers_of(np.array([name for name, _ in known], object))
    places = np.array([place for _, place in sorted(known)])
    rows.a, rows.b = numbers[sides[: len(rows.s)]], numbers[sides[len(rows.s) :]]
    rows.prompt = numbers_of(rows.prompt)[1]
    yield from rates_of(names, places, rows, about["measure"], is_corrected)
    yield from (
        strengths_of(names, rows, is_corrected) if is_of_pairs else rates_of(names, places, rows, "score", is_corrected)
    )


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(materialized="plain_table")
    generators: dict[str, dict[int, tuple[str, int]]] = defaultdict(dict)
    known = dbt.ref("dim_generators").select("dataset, hash(generator), generator, place").fetchall()
    for dataset, key, name, place in known:
        generators[dataset][key] = name, place
    contests = grouped(dbt.ref("fct_generator_outcomes").query("outcomes", BY_METHOD), *CONTEST, columns=NUMBERS)
    return stacked(
        {**UNSET, **about, **part}
        for about, rows in contests
        for part in estimates(about, rows, generators[about["dataset"]])
    )
