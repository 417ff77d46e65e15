"""Accuracy where the better response is the longer one, or the one with an image, less accuracy where it is not."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from judgelake.stats.basics import LEVEL, holm
from judgelake.stats.gaps import FEW_PROMPTS, unpaired_gap
from judgelake.stats.shares import task_shares
from judgelake.warehouse import pairs
from judgelake.warehouse.arrays import Columns, stacked


def gaps_of(outcomes: pairs.Outcomes) -> Iterator[Columns]:
    for feature, lead in {"length": outcomes.pairs.length_lead, "image": outcomes.pairs.image_lead}.items():
        if not lead.any():
            continue
        has, lacks = (task_shares(outcomes.clusters, outcomes.y, outcomes.n * (lead == side)) for side in (1, -1))
        gap = unpaired_gap(has, lacks)
        # Each judge's tasks are one family of tests.
        adjusted = np.apply_along_axis(holm, 1, gap.p_value)
        yield {
            "keep": gap.items > 0,
            "judge": outcomes.versions.judge[:, None],
            "task": outcomes.pairs.task[np.unique(outcomes.pairs.task_key, return_index=True)[1]],
            "feature": feature,
            "pairs_with": has.items,
            "pairs_without": lacks.items,
            "accuracy_with": has.value,
            "accuracy_without": lacks.value,
            "gap": gap.value,
            "ci_low": gap.low,
            "ci_high": gap.high,
            "has_enough": gap.prompts >= FEW_PROMPTS,
            "p_adjusted": adjusted,
            "is_clear": adjusted < LEVEL,
        }


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(materialized="plain_table")
    datasets = pairs.datasets_of(dbt.ref("int_items"), dbt.ref("int_versions"), dbt.ref("int_outcomes"))
    in_scopes = pairs.scopes_of(datasets, dbt.ref("int_scopes").filter("scope = 'all'"))
    return stacked(
        {**pairs.key_of(scope), **rows}
        for scopes, outcomes in in_scopes
        for rows in gaps_of(outcomes.of_versions(outcomes.versions.is_current))
        for scope in scopes
    )
