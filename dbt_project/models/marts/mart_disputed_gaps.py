"""The gap between every two judges of a draw, from labels on items where they disagree."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from judgelake.stats.basics import LEVEL, holm
from judgelake.stats.disputes import disputed_gap
from judgelake.warehouse.arrays import Columns, Rows, grouped, numbers_of, stacked, taken


def gaps_of(rows: Rows) -> Iterator[Columns]:
    for judge_a, judge_b in itertools.combinations(sorted(set(rows.judge)), 2):
        first, second = (taken(rows, rows.judge == judge) for judge in (judge_a, judge_b))
        _, in_first, in_second = np.intersect1d(first.item_id, second.item_id, return_indices=True)
        items, lead = taken(first, in_first), first.credit[in_first] - second.credit[in_second]
        if items.is_labelled.any():
            gap, test = disputed_gap(numbers_of(items.cluster_id)[1], items.is_disputed, items.is_labelled, lead)
            counts = {"items": len(lead), "disputed_share": items.is_disputed.mean(), "labels": items.is_labelled.sum()}
            figures = {"difference": gap, "ci_low": test.low, "ci_high": test.high, "p_value": test.p_value}
            yield {"judge_a": judge_a, "judge_b": judge_b, **counts, **figures}


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(materialized="plain_table", tags="needs_draws")
    items = grouped(dbt.ref("int_disputed_items"), "dataset", "draw")
    draws = ((about, stacked(gaps_of(rows))) for about, rows in items)
    return stacked(
        {**about, **gaps, "p_adjusted": holm(gaps["p_value"]), "is_clear": holm(gaps["p_value"]) < LEVEL}
        for about, gaps in draws
        if gaps
    )
