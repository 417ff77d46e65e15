"""Every two grader versions, on the responses that count for both."""

from typing import Any

import numpy as np

from judgelake.stats import kappa
from judgelake.stats.basics import ratio
from judgelake.warehouse.arrays import Columns, stacked
from judgelake.warehouse.grades import Grades, criteria_of, for_each
from judgelake.warehouse.standings import comparisons


def compared(grades: Grades) -> Columns:
    gap = kappa.all_gaps(grades.clusters, grades.responses.passes, grades.cells.passes, grades.cells.counts)
    # A grader whose cut was chosen counts on half of the prompts only.
    most = grades.cells.counts.sum(axis=1)[np.array(np.triu_indices(len(grades.cells.counts), 1))].min(axis=0)
    shared = comparisons(grades.versions.display_name, gap, grades.contenders)
    return {
        **shared,
        "responses": gap.items,
        "coverage": ratio(gap.items, most),
        "kappa_a": gap.first,
        "kappa_b": gap.second,
    }


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(materialized="plain_table", tags="needs_scores")
    criteria = criteria_of(
        dbt.ref("int_human_grades"), dbt.ref("int_grades"), dbt.ref("fct_marks"), dbt.ref("int_versions")
    )
    return stacked(rows for scopes in criteria for rows in for_each(scopes, compared))
