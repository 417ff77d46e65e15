"""Each benchmark's official subsets and criteria. They are dbt seeds, so that SQL and Python share them."""

import csv
from functools import cache

from judgelake.workspace import PACKAGE


@cache
def _seed(name: str) -> list[dict[str, str]]:
    with (PACKAGE / "dbt_project" / "seeds" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@cache
def rewardbench_subsets(benchmark: str) -> dict[str, str]:
    """The section of each subset."""
    return {row["subset"]: row["section"] for row in _seed("rewardbench_subsets") if row["benchmark"] == benchmark}


def rubric_criteria(benchmark: str) -> list[dict[str, str | float]]:
    return [
        {"criterion": row["criterion"], **{name: float(row[name]) for name in ("low", "high", "weight")}}
        for row in _seed("rubric_criteria")
        if row["benchmark"] == benchmark
    ]
