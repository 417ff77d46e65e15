"""Each judge's accuracy on each slice of a task."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from judgelake.stats.basics import LEVEL
from judgelake.stats.clusters import Clusters
from judgelake.stats.gaps import unpaired_gap
from judgelake.stats.shares import task_shares, the_rest
from judgelake.warehouse import pairs
from judgelake.warehouse.arrays import Columns, Rows, by_keys, stacked, taken


def sliced(outcomes: pairs.Outcomes, slices: Rows) -> Iterator[Columns]:
    whole = task_shares(outcomes.clusters, outcomes.y, outcomes.n)
    slices = taken(slices, np.isin(slices.pair_key, outcomes.pairs.pair_key))
    all_attempted = outcomes.clusters.per_task(outcomes.clusters.per_cell(outcomes.n))
    looked_at = len(set(zip(slices.dimension, slices.slice_key, strict=True)))
    for dimension in set(slices.dimension):
        own = taken(slices, slices.dimension == dimension)
        part = outcomes.on_pairs(np.searchsorted(outcomes.pairs.pair_key, own.pair_key))
        clusters = Clusters(part.pairs.cluster_key, own.slice_key)
        accuracy, first = task_shares(clusters, part.y, part.n), np.unique(own.slice_key, return_index=True)[1]
        task = np.searchsorted(outcomes.clusters.tasks, part.pairs.task_key[first])
        earned, attempted = (clusters.per_task(clusters.per_cell(each)) for each in (part.y, part.n))
        others = the_rest(whole, task, earned, attempted, all_attempted[:, task])
        gap = unpaired_gap(accuracy, others)
        yield {
            "keep": accuracy.items > 0,
            "judge": outcomes.versions.judge[:, None],
            "task": own.task[first],
            "dimension": dimension,
            "slice": own.slice[first],
            "pairs": accuracy.items,
            "accuracy": accuracy.value,
            "ci_low": accuracy.low,
            "ci_high": accuracy.high,
            "is_weak": (gap.value < 0) & (gap.p_value / 2 < LEVEL / looked_at),
            "wrong_pairs": clusters.per_task(clusters.per_cell(part.y < part.n - 1e-9)),
        }


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(materialized="plain_table")
    slices = by_keys(dbt.ref("int_slices"), "dataset", columns="* exclude (dataset), hash(task, slice) as slice_key")
    datasets = pairs.datasets_of(dbt.ref("int_items"), dbt.ref("int_versions"), dbt.ref("int_outcomes"))
    in_scopes = pairs.scopes_of(datasets, dbt.ref("int_scopes").filter("scope = 'all'"))
    return stacked(
        {**pairs.key_of(scope), **rows}
        for scopes, outcomes in in_scopes
        if (key := (scopes[0]["dataset"],)) in slices
        for rows in sliced(
            outcomes.of_versions(outcomes.versions.is_current & ~outcomes.versions.is_stopped), slices[key]
        )
        for scope in scopes
    )
