"""Every two grader versions, on the responses that count for both."""

from typing import Any

from judgelake.stats import kappa
from judgelake.warehouse.arrays import Columns, stacked
from judgelake.warehouse.grades import Grades, criteria_of
from judgelake.warehouse.standings import comparisons


def compared(grades: Grades) -> Columns:
    gap = kappa.all_gaps(grades.clusters, grades.responses.passes, grades.cells.passes, grades.cells.counts)
    shared = comparisons(grades.versions.display_name, gap, grades.contenders)
    return {**grades.about, **shared, "responses": gap.items, "kappa_a": gap.first, "kappa_b": gap.second}


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(tags="needs_scores")
    criteria = criteria_of(dbt.ref("int_grades"), dbt.ref("int_versions"))
    return stacked(compared(grades) for scopes in criteria for grades in scopes)
