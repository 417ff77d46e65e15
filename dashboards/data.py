"""One dataset of one build: all that a page or the report may read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from judgelake.warehouse.findings import Finding, findings_of
from judgelake.warehouse.reader import Warehouse

# Okabe and Ito's colours and two of Paul Tol's, less those that vanish on white or on black.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999933", "#AA4499")
GREY = "#8C8C8C"
# No palette tells 25 judges apart, so each round of the colours has a shape of its own.
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")


@dataclass(frozen=True)
class Data:
    warehouse: Warehouse
    dataset: str

    def mart(self, name: str, order: str = "all", **equal: Any) -> pd.DataFrame:
        conditions = "".join(f" and {column} = ${column}" for column in equal)
        query = f"select * exclude (dataset) from {name} where dataset = $dataset{conditions} order by {order}"
        return self.sql(query, **equal)

    def sql(self, query: str, **parameters: Any) -> pd.DataFrame:
        """`$dataset` is this dataset."""
        return self.warehouse.sql(query, {"dataset": self.dataset, **parameters})

    def ranking(self, scope: str) -> pd.DataFrame:
        return self.mart("mart_ranking", "rank nulls last, accuracy desc nulls last, judge", scope=scope)

    @cached_property
    def judges(self) -> pd.DataFrame:
        return self.warehouse.sql("from dim_judges where is_current order by judge")

    @cached_property
    def styles(self) -> dict[str, tuple[str, str]]:
        """Each judge's colour and shape, the same on every page and in every dataset. Baselines are grey."""
        others, baselines = (self.judges[self.judges["is_baseline"] == flag]["judge"] for flag in (False, True))
        return {
            **{j: (PALETTE[n % len(PALETTE)], SHAPES[n // len(PALETTE) % len(SHAPES)]) for n, j in enumerate(others)},
            **{judge: (GREY, SHAPES[n % len(SHAPES)]) for n, judge in enumerate(baselines)},
        }

    @cached_property
    def findings(self) -> list[Finding] | None:
        return findings_of(self.warehouse, self.dataset)

    @cached_property
    def scopes(self) -> list[str]:
        """First the widest scope that ranks the most judges; single tasks last."""
        query = """
            select scope from mart_ranking where dataset = $dataset group by scope
            order by scope like 'task:%',
                if(scope like 'task:%', 0, count(rank) filter (not is_baseline)) desc, scope"""
        return list(self.sql(query)["scope"])

    def tasks_in(self, scope: str) -> list[str]:
        return list(self.mart("mart_scopes", "task", scope=scope)["task"])


def scope_name(scope: str) -> str:
    return {"all": "All tasks", "shared": "Tasks that all judges share"}.get(
        scope
    ) or f"Task: {scope.removeprefix('task:')}"
