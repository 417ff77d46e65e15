"""The rows that one answer, gate or diff is worded from. Pairs and single responses differ only in their measure."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from judgelake.errors import InputError, suggest
from judgelake.warehouse.marts import Marts
from judgelake.wording.figures import is_known, percent

USUAL_MARGIN = 2.0


@dataclass(frozen=True)
class Measure:
    """`standings` and `gaps` select from its two marts, and give the columns that differ the same names."""

    name: str
    item: str
    advice: str
    standings: str
    gaps: str

    def written(self, value: float) -> str:
        return percent(value) if self is ACCURACY else f"{value:.2f}"

    def number(self, value: float, sign: str = "") -> str:
        return f"{100 * value:{sign}.1f}" if self is ACCURACY else f"{value:{sign}.2f}"

    def gap(self, difference: float) -> str:
        return f"{self.number(abs(difference))} {'points' if self is ACCURACY else 'in kappa'}"

    def interval(self, low: Any, high: Any, unit: str = "") -> str:
        """To follow a figure. It is empty where there is no interval."""
        unit = unit if self is ACCURACY else ""
        return f" (95% interval {self.number(low)} to {self.number(high)}{unit})" if is_known(low) else ""

    def figure(self, row: Any) -> str:
        return ("" if self is ACCURACY else "a kappa of ") + self.written(row.value)


ACCURACY = Measure(
    "accuracy",
    "pair",
    "Use",
    """select *, accuracy as value, ci_low as low, ci_high as high, pairs as items, cost_per_1000_pairs as cost,
        more_pairs_needed as more_needed from mart_standings""",
    "select *, pairs as items, accuracy_a as value_a, accuracy_b as value_b from mart_comparison_by_basis",
)
KAPPA = Measure(
    "kappa",
    "response",
    "Grade with",
    """select *, kappa as value, kappa_low as low, kappa_high as high, responses as items,
        cost_per_1000_responses as cost from mart_grader_standings where is_current""",
    "select *, responses as items, kappa_a as value_a, kappa_b as value_b from mart_grader_gaps",
)


@dataclass(frozen=True)
class Lead:
    """One judge or version against another, on the items that both took. The p-value is its own, and unadjusted."""

    own: float
    other: float
    value: float
    low: float | None
    high: float | None
    p_value: float | None
    is_significant: bool
    is_clear: bool
    items: int
    coverage: float


@dataclass(frozen=True)
class Case:
    """`where` picks one comparison: a scope, with a basis or a criterion.

    `margin` is the accuracy that the reader would give up to pay less.
    """

    marts: Marts
    measure: Measure
    where: Mapping[str, Any]
    margin: float = USUAL_MARGIN / 100

    @cached_property
    def table(self) -> pd.DataFrame:
        order = "rank nulls last, is_leader desc, value desc nulls last, judge"
        return self.marts.mart(f"({self.measure.standings})", order, **self.where)

    @cached_property
    def standings(self) -> list[Any]:
        return list(self.table.itertuples())

    @cached_property
    def decision(self) -> Any:
        """For pairs, the row of mart_decisions."""
        return self.marts.decision(self.scope, self.where["basis"])

    @property
    def is_of_pairs(self) -> bool:
        return self.measure is ACCURACY

    @property
    def scope(self) -> str:
        return str(self.where["scope"])

    @property
    def contenders(self) -> list[Any]:
        return [row for row in self.standings if not is_known(row.set_aside)]

    @property
    def leader(self) -> Any:
        return self.flagged("is_leader")

    @property
    def pick(self) -> Any:
        return self.flagged("is_pick")

    @property
    def cheapest(self) -> Any:
        return self.flagged("is_cheapest")

    @property
    def tied(self) -> list[Any]:
        return [row for row in self.standings if row.is_tied]

    @property
    def no_pick_reason(self) -> str:
        return str(self.standings[0].no_pick_reason) if self.standings else "none_ranked"

    @property
    def tasks(self) -> list[str]:
        return list(self.decision.tasks)

    @cached_property
    def _unable(self) -> pd.DataFrame:
        return self.marts.by_task(self.where.get("basis", "")).query("unsupported > 0 and pairs == 0")

    def tasks_beyond(self, judge: str) -> set[str]:
        """The tasks that it cannot take at all."""
        return set(self._unable[self._unable["judge"] == judge]["task"])

    def flagged(self, column: str) -> Any:
        return next((row for row in self.standings if getattr(row, column)), None)

    def row_of(self, judge: str) -> Any:
        return next((row for row in self.standings if row.judge == judge), None)

    def set_aside(self, reason: str) -> list[Any]:
        return [row for row in self.standings if str(row.set_aside) == reason]

    def on(self, **where: Any) -> "Case":
        return replace(self, where={**self.where, **where})

    def on_scope(self, mart: str, order: str = "all", **equal: Any) -> pd.DataFrame:
        return self.marts.mart(mart, order, **self.where, **equal)

    def in_tasks(self, mart: str, order: str = "all", **equal: Any) -> pd.DataFrame:
        rows = self.marts.mart(mart, order, **equal)
        return rows[rows["task"].isin(self.tasks)]

    def lead(self, judge: str, other: str) -> Lead | None:
        first, second = sorted((judge, other))
        for row in self.on_scope(f"({self.measure.gaps})", judge_a=first, judge_b=second).itertuples():
            sign = 1 if first == judge else -1
            own, others = (row.value_a, row.value_b)[::sign]
            low, high = sorted((sign * row.ci_low, sign * row.ci_high)) if is_known(row.ci_low) else (None, None)
            test = (row.p_value if is_known(row.p_value) else None, bool(row.is_significant), bool(row.is_clear))
            return Lead(own, others, sign * row.difference + 0.0, low, high, *test, int(row.items), row.coverage)
        return None


def case_of(
    marts: Marts,
    scope: str | None = None,
    basis: str | None = None,
    margin: float = USUAL_MARGIN,
    criterion: str | None = None,
) -> Case | None:
    """Of the pairs, unless there are none or a criterion is named. None while nothing labelled has been judged."""
    if criterion is not None or not marts.bases:
        if graded := graded_case(marts, scope, criterion):
            return replace(graded, margin=margin / 100)
        if criterion not in (None, "overall", *marts.all_criteria):
            known = suggest(criterion or "", marts.all_criteria)
            raise InputError(f'"{marts.dataset}" has no criterion "{criterion}". {known}')
    decision = marts.decision(scope, basis) if criterion in (None, "overall") else None
    return decision and Case(marts, ACCURACY, {"scope": decision.scope, "basis": decision.basis}, margin / 100)


def graded_case(marts: Marts, scope: str | None = None, criterion: str | None = None) -> Case | None:
    """Without a criterion, all of them together."""
    if not marts.criteria or criterion not in (None, *marts.criteria):
        return None
    if len(marts.criteria) == 1:
        criterion = marts.criteria[0]
    scopes = marts.graded_scopes(criterion)
    return Case(marts, KAPPA, {"scope": marts.one_scope(scope, scopes), "criterion": criterion})


def names(rows: list[Any]) -> list[str]:
    return [row.judge for row in rows]
