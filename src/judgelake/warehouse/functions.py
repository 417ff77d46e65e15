"""The functions of `judgelake.stats` that work row by row, for SQL models to call by their own names."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from judgelake.lake.current import Connection
from judgelake.stats import basics, gaps, means, ranking, scales, shares, watching

# Each with the fields of its result that SQL gets, or with the type of a plain one.
_FUNCTIONS: dict[Callable[..., Any], str | dict[str, str]] = {
    shares.share_of_sums: dict.fromkeys(("value", "low", "high", "effective_items"), "double"),
    gaps.gap_of_sums: dict.fromkeys(("low", "high", "p_value"), "double"),
    means.mean_interval: dict.fromkeys(("low", "high"), "double"),
    watching.drift_test: {"p_value": "double", "has_drifted": "boolean"},
    watching.probe_result: "varchar",
}
_ON_COLUMNS: dict[str, Any] = {"type": "arrow", "null_handling": "special"}


def register(con: Connection) -> None:
    for function, gives in _FUNCTIONS.items():
        takes: list[Any] = ["double"] * len(inspect.signature(function).parameters)
        kind = gives if isinstance(gives, str) else con.struct_type(gives)
        con.create_function(function.__name__, _on_arrow(function, gives), takes, kind, **_ON_COLUMNS)
    con.create_function("holm", _holm, ["double[]"], "double[]")
    scale = con.struct_type({"low": "double", "high": "double", "is_usual": "boolean"})
    con.create_function("scale_of", _scale_of, ["double[]", "bigint[]"], scale)
    con.execute(f"create or replace macro is_covered(share) as share >= {ranking.COVERAGE}")


def _on_arrow(function: Callable[..., Any], gives: str | dict[str, str]) -> Callable[..., pa.Array]:
    """A null goes in as NaN, and comes out again as null."""

    @functools.wraps(function)
    def call(*columns: pa.ChunkedArray) -> pa.Array:
        found = function(*(column.to_numpy(zero_copy_only=False) for column in columns))
        if isinstance(gives, str):
            return pa.array(found)
        return pa.StructArray.from_arrays([pa.array(getattr(found, name), from_pandas=True) for name in gives], gives)

    return call


def _holm(p_values: list[float | None]) -> list[float | None]:
    return [None if np.isnan(p_value) else float(p_value) for p_value in basics.holm(np.array(p_values, float))]


def _scale_of(values: list[float], counts: list[int]) -> dict[str, Any]:
    return asdict(scales.scale_of(np.array(values, float), np.array(counts)))
