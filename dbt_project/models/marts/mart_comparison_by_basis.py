"""Every two judge versions, on the pairs that both attempted."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from judgelake.stats import agreement, gaps
from judgelake.warehouse import pairs, standings
from judgelake.warehouse.arrays import Columns, stacked


def compared(scopes: list[dict[str, Any]], outcomes: pairs.Outcomes) -> Iterator[Columns]:
    y, n, cells = outcomes.y, outcomes.n, outcomes.cells
    gap, every_two = gaps.all_gaps(outcomes.clusters, y, n), np.triu_indices(len(n), 1)
    same, kappa = agreement.verdict_agreement(np.hstack([cells.forward, cells.reverse]), (pairs.A, pairs.B, pairs.TIE))
    correlation = agreement.error_correlation(y / np.maximum(n, 1), n > 0, outcomes.pairs.task_key)
    is_stopped = outcomes.versions.is_stopped[np.array(every_two)].any(axis=0)
    for scope in scopes:
        shared = standings.comparisons(outcomes.versions.display_name, gap, scope["contenders"] or 0)
        yield {
            **pairs.key_of(scope),
            **shared,
            "keep": shared["keep"] & ~is_stopped,
            "pairs": gap.items,
            "coverage": gap.items / scope["pairs"],
            "accuracy_a": gap.first,
            "accuracy_b": gap.second,
            "more_pairs_needed": shared["more_needed"],
            "agreement": same[every_two],
            "kappa": kappa[every_two],
            "error_correlation": correlation[every_two],
        }


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(materialized="plain_table")
    verdicts = {order: pairs.code_of(f"{order}_verdict") for order in ("forward", "reverse")}
    datasets = pairs.datasets_of(dbt.ref("int_items"), dbt.ref("int_versions"), dbt.ref("int_outcomes"), **verdicts)
    in_scopes = pairs.scopes_of(datasets, dbt.ref("int_scopes"))
    return stacked(rows for scopes, outcomes in in_scopes for rows in compared(scopes, outcomes))
