"""Each judge's accuracy on each slice of a task."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from judgelake.stats.clusters import Clusters
from judgelake.stats.gaps import FEW_PROMPTS
from judgelake.stats.shares import task_shares
from judgelake.warehouse import pairs
from judgelake.warehouse.arrays import Columns, Rows, by_keys, stacked, taken


def sliced(outcomes: pairs.Outcomes, slices: Rows) -> Iterator[Columns]:
    whole = task_shares(outcomes.clusters, outcomes.y, outcomes.n)
    slices = taken(slices, np.isin(slices.pair_key, outcomes.pairs.pair_key))
    for dimension in set(slices.dimension):
        own = taken(slices, slices.dimension == dimension)
        part = outcomes.on_pairs(np.searchsorted(outcomes.pairs.pair_key, own.pair_key))
        clusters = Clusters(part.pairs.cluster_key, own.slice_key)
        accuracy, first = task_shares(clusters, part.y, part.n), np.unique(own.slice_key, return_index=True)[1]
        whole_low = whole.low[:, np.searchsorted(outcomes.clusters.tasks, part.pairs.task_key[first])]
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
            "is_weak": (accuracy.prompts >= FEW_PROMPTS) & (accuracy.high < whole_low),
            "wrong_pairs": clusters.per_task(clusters.per_cell(part.y < part.n - 1e-9)),
        }


def model(dbt: Any, session: Any) -> Columns:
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
