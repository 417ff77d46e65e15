"""Each judge's accuracy and its interval, and from those the pick."""

from typing import Any

import numpy as np

from judgelake.stats.shares import mean_share
from judgelake.warehouse import pairs
from judgelake.warehouse.arrays import Columns, Rows, by_keys, stacked, taken
from judgelake.warehouse.standings import standings

SCOPE = ("dataset", "scope", "basis")


def ranked(scope: dict[str, Any], everyone: pairs.Outcomes, entrants: Rows, compared: Rows | None) -> Columns:
    entrants = taken(entrants, entrants.version_key.argsort())
    outcomes = everyone.of_versions(entrants.version_key - everyone.versions.version_key[0])
    accuracy = mean_share(outcomes.clusters, outcomes.y, outcomes.n)
    places = standings(
        entrants.judge,
        entrants.set_aside,
        compared,
        value=accuracy.value,
        is_ranked=entrants.is_ranked,
        is_baseline=entrants.is_baseline,
        is_above_chance=accuracy.low > scope["chance"],
        p_chance=accuracy.p_above(scope["chance"]),
        cost=entrants.cost_per_1000_pairs,
        draw=outcomes.draw,
    )
    # A race stops a judge when it looks bad, and so no interval for it would hold.
    low, high = np.where(outcomes.versions.is_stopped, np.nan, [accuracy.low, accuracy.high])
    interval = {"accuracy": accuracy.value, "ci_low": low, "ci_high": high}
    return {
        **vars(entrants),
        **interval,
        **places,
        "more_pairs_needed": places["more_needed"],
        "is_default": scope["is_default"],
    }


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(materialized="plain_table")
    datasets = pairs.datasets_of(dbt.ref("int_items"), dbt.ref("int_versions"), dbt.ref("int_outcomes"))
    entrants = by_keys(dbt.ref("int_entrants"), *SCOPE)
    gaps = "judge_a, judge_b, difference, ci_low, ci_high, p_value, more_pairs_needed as more_needed"
    compared = by_keys(dbt.ref("mart_comparison_by_basis"), *SCOPE, columns=gaps)
    in_scopes = pairs.scopes_of(datasets, dbt.ref("int_scopes"))
    return stacked(
        ranked(scope, outcomes, entrants[key], compared.get(key))
        for scopes, outcomes in in_scopes
        for scope in scopes
        if (key := tuple(pairs.key_of(scope).values())) in entrants
    )
