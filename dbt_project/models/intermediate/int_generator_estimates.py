"""Generators' rates and strengths, and the gaps between them: by the labels, by a judge, and by both."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from judgelake.stats import correction, strengths
from judgelake.stats.basics import LEVEL, Array, holm
from judgelake.stats.gaps import Test
from judgelake.stats.ranking import rank_ranges
from judgelake.warehouse.arrays import Columns, Rows, grouped, numbers_of, stacked

CONTEST = ("dataset", "task", "measure", "criterion", "method", "judge")
NUMBERS = "hash(generator) as a, hash(opponent) as b, hash(cluster_id) as prompt, cast(s as double) as s, y, f"
NAMES = (
    "select distinct name, hash(name) from (select unnest([generator, opponent]) as name from outcomes) order by name"
)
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


def rates_of(names: Array, rows: Rows, measure: str, is_corrected: bool) -> Iterator[Columns]:
    generator, prompt, s, y, f = rows.a, rows.prompt, rows.s, rows.y, rows.f
    if measure == "win":
        generator, prompt, s, y, f = (
            np.r_[generator, rows.b],
            np.r_[prompt, prompt],
            np.r_[s, s],
            np.r_[y, 1 - y],
            np.r_[f, 1 - f],
        )
    kept = np.isin(generator, generator[s > 0])
    if not kept.any():
        return
    members, generator = numbers_of(generator[kept])
    found = correction.rates(generator, prompt[kept], s[kept], y[kept], f[kept], is_corrected)
    own = {"measure": measure, "generator": names[members], "value": found.share.value, "items": found.share.items}
    own |= {"ci_low": found.share.low, "ci_high": found.share.high, "labels": found.labels}
    own |= {"stretch": found.stretch, "judge_weight": found.judge_weight}
    # Win rates are against different opponents, so pairs are compared by strength.
    yield from [own] if measure == "win" else with_gaps([(own, *correction.rate_gaps(found))])


def strengths_of(names: Array, rows: Rows, is_corrected: bool) -> Iterator[Columns]:
    battles, groups = strengths.Battles(len(names), rows.a, rows.b, rows.prompt, rows.s, rows.y, rows.f), []
    for members in strengths.groups_of(battles):
        own, among = (
            {"measure": "strength", "generator": names[members], "group_name": names[members[0]]},
            battles.among(members),
        )
        if (fit := strengths.strengths_of(among, is_corrected)) is None:
            yield {**own, "problem": why_no_fit(among, names[members])}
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


def why_no_fit(battles: strengths.Battles, names: Array) -> str:
    wins, losses = strengths.records(battles)
    said = [*(f"{name} never won" for name in names[wins == 0]), *(f"{name} never lost" for name in names[losses == 0])]
    return ", ".join(said) or "some of the generators never lost to the rest"


def estimates(about: dict[str, Any], rows: Rows, names: dict[int, str]) -> Iterator[Columns]:
    hashes, sides = numbers_of(np.r_[rows.a, rows.b] if about["measure"] == "win" else rows.a)
    own, places = numbers_of(np.array([names[each] for each in hashes.tolist()], object))
    rows.a, rows.b, rows.prompt = places[sides[: len(rows.s)]], places[sides[len(rows.s) :]], numbers_of(rows.prompt)[1]
    yield from rates_of(own, rows, about["measure"], about["method"] == "corrected")
    if about["measure"] == "win":
        yield from strengths_of(own, rows, about["method"] == "corrected")


def model(dbt: Any, session: Any) -> Columns:
    outcomes = dbt.ref("int_generator_outcomes")
    names = {
        key: name
        for name, key in outcomes.query("outcomes", NAMES).to_arrow_table().to_pandas().itertuples(index=False)
    }
    contests = grouped(outcomes, *CONTEST, columns=NUMBERS)
    return stacked({**UNSET, **about, **part} for about, rows in contests for part in estimates(about, rows, names))
