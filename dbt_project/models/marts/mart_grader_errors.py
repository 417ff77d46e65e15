"""A grader's two true rates on each generator's responses, and whether they differ from those on the others'."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from judgelake.stats.basics import LEVEL, holm
from judgelake.stats.clusters import Clusters
from judgelake.stats.gaps import unpaired_gap
from judgelake.stats.shares import mean_share
from judgelake.warehouse.arrays import Columns, Rows, grouped, numbers_of, stacked

NUMBERS = """
    hash(generator) as generator_key, hash(cluster_id) as prompt, human_passes,
    coalesce(judge_passes = human_passes, false) as is_right"""
RATES = {"true_pass_rate": True, "true_fail_rate": False}


def rates(rows: Rows, names: dict[int, str]) -> Iterator[tuple[str, Any]]:
    keys, generator = numbers_of(rows.generator_key)
    clusters, is_own = Clusters(rows.prompt), generator == np.arange(len(keys))[:, None]
    yield "generator", np.array([names[key] for key in keys.tolist()], object)
    for name, label in RATES.items():
        own, others = (
            mean_share(clusters, rows.is_right, (rows.human_passes == label) & among) for among in (is_own, ~is_own)
        )
        figures = {"": own.value, "_low": own.low, "_high": own.high, "_of_others": others.value}
        yield from ((name + suffix, value) for suffix, value in figures.items())
        yield f"{name}_p", unpaired_gap(own, others).p_value


def with_differences(found: Columns) -> Columns:
    """All of one judge's tests are one family."""
    is_shown = holm(np.concatenate([found[f"{name}_p"] for name in RATES])).reshape(2, -1) < LEVEL
    return {**found, "differs": is_shown.any(axis=0), "pass_differs": is_shown[0], "fail_differs": is_shown[1]}


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(materialized="plain_table", tags=["needs_scores", "needs_generators"])
    grades = dbt.ref("fct_grades").filter("is_labelled and generator is not null")
    names = dict(grades.select("hash(generator), generator").distinct().fetchall())
    by_judge: dict[tuple[str, str], list[Columns]] = {}
    for about, rows in grouped(grades, "dataset", "judge", "task", "criterion", columns=NUMBERS):
        by_judge.setdefault((about["dataset"], about["judge"]), []).append({**about, **dict(rates(rows, names))})
    return stacked(with_differences(stacked(parts)) for parts in by_judge.values())
