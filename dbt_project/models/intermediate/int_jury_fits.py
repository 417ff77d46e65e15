"""The weighted juries of each dataset's contenders, and the labels that they doubt."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from judgelake.stats import jury
from judgelake.stats.clusters import Clusters
from judgelake.stats.gaps import one_sided_low, paired_gap
from judgelake.warehouse import pairs
from judgelake.warehouse.arrays import Columns, Rows, by_keys, lists, numbers_of, stacked, taken
from judgelake.wording.strategies import Juror, jury_text

SIDE = "case first_{} when 'A' then 1 when 'B' then -1 else 0 end"
VOTES = {
    "vote": f"if(is_pointwise, coalesce(first_gap, 0), ({SIDE.format('forward')} + {SIDE.format('reverse')}) / slots)",
    "is_usable": "coalesce(first_forward, first_reverse) is not null",
    "is_pointwise": "is_pointwise",
}
# A default of the held-out prompts is fitted on all prompts, and measured on those.
FITTED_ON = "* replace (if(subset = 'held_out', 'whole', subset) as subset, 'decisive' as measured_as)"


def juries(scope: dict[str, Any], everyone: pairs.Outcomes, contenders: Rows) -> Iterator[Columns]:
    """On the pairs that every contender attempted."""
    outcomes = everyone.of_versions(np.isin(everyone.versions.display_name, contenders.judge))
    outcomes = outcomes.on_pairs(outcomes.n.min(axis=0) > 0)
    outcomes = outcomes.of_versions(outcomes.draw.argsort(kind="stable"))
    items, cells, names = outcomes.pairs, outcomes.cells, outcomes.versions.display_name
    is_measured = items.is_held_out | (scope["scope"] != "held_out")
    if len(set(items.fold)) < jury.FOLDS or not is_measured.any():
        return
    contenders = taken(contenders, np.array([list(contenders.judge).index(name) for name in names]))
    sides, prompt, prices = (
        np.where(items.is_a, 1, -1),
        numbers_of(items.cluster_key)[1],
        contenders.cost_per_1000_pairs,
    )
    ballots = jury.Ballots(cells.vote, cells.is_usable, cells.is_pointwise.any(axis=1), sides, prompt, items.fold)
    single, half = ballots.best_single(outcomes.y / outcomes.n), prices[contenders.is_leader][0] / 2
    found = {"any": ballots.jury(), "half": ballots.jury(prices, half) if half > 0 else None}
    for budget, own in found.items():
        if own is None:
            continue
        gap = paired_gap(Clusters(items.cluster_key, items.task_key), own.credit, is_measured, single, is_measured)
        members, low = list(own.members), one_sided_low(gap, gap.value)
        doubted, support = jury.suspects(own.support, ~items.is_held_out, items.lot)
        yield {
            "dataset": scope["dataset"],
            "budget": budget,
            "contenders": len(names),
            "members": lists([sorted(names[members])]),
            "run_as": jury_text(map(Juror, names[members], own.weights, own.scales)),
            "accuracy": gap.first,
            "single_accuracy": gap.second,
            "gain": gap.value,
            "gain_low": low,
            "is_better": low > 0,
            "cost_per_1000": np.round(prices[members].sum(), 9),
            "pairs": gap.items,
            "suspect_keys": lists([items.pair_key[doubted].tolist()]),
            "supports": lists([support.tolist()]),
        }


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(materialized="plain_table")
    datasets = pairs.datasets_of(dbt.ref("int_items"), dbt.ref("int_versions"), dbt.ref("int_outcomes"), **VOTES)
    wanted = dbt.ref("int_scopes").filter("is_default and basis = 'decisive' and contenders > 0").select(FITTED_ON)
    contenders = by_keys(dbt.ref("mart_standings").filter("is_default and set_aside is null"), "dataset")
    return stacked(
        row
        for [scope], outcomes in pairs.scopes_of(datasets, wanted)
        for row in juries(scope, outcomes, contenders[scope["dataset"],])
    )
