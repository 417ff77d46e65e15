"""From dbt's tables to arrays and back, for the Python models."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyRelation as Relation

from judgelake.lake.current import Connection
from judgelake.stats.basics import Array

# Some rows of a table, as an array under the name of each column.
Rows = SimpleNamespace
# Rows to be: an array for each column, or one value for all of them.
Columns = Mapping[str, Any]


def grouped(table: Relation, *keys: str, columns: str = "*") -> Iterator[tuple[dict[str, Any], Rows]]:
    """Each group's keys, and its rows in no set order. A long table should give only numbers in `columns`."""
    found = table.select(
        ", ".join([*(f"{key} as key_{number}" for number, key in enumerate(keys)), columns])
    ).to_arrow_table()
    names = found.column_names[: len(keys)]
    numbered = found.select(names).append_column("row", pa.array(np.arange(found.num_rows)))
    groups = numbered.group_by(names, use_threads=False).aggregate([("row", "list")])
    values = _arrays(found.drop_columns(names))
    del found, numbered
    for about, rows in zip(groups.select(names).to_pylist(), groups["row_list"], strict=True):
        own = rows.values.to_numpy()
        yield dict(zip(keys, about.values(), strict=True)), Rows(**{name: each[own] for name, each in values.items()})


def by_keys(table: Relation, *keys: str, columns: str = "*") -> dict[tuple[Any, ...], Rows]:
    return {tuple(about.values()): rows for about, rows in grouped(table, *keys, columns=columns)}


def _arrays(table: pa.Table) -> dict[str, Array]:
    return {name: table[name].to_numpy(zero_copy_only=False) for name in table.column_names}


def taken(rows: Rows, which: Array) -> Rows:
    return Rows(**{name: column[which] for name, column in vars(rows).items()})


def matrix(row: Array, column: Array, values: Array, shape: tuple[int, int], empty: Any = 0) -> Array:
    filled = np.full(shape, empty, values.dtype)
    filled[row, column] = values
    return filled


def numbers_of(values: Array) -> tuple[Array, Array]:
    """The distinct values in order, and each value's place among them."""
    places, distinct = pd.factorize(values, sort=True)
    return distinct, places


def stacked(parts: Iterable[Columns]) -> dict[str, Array]:
    """Parts may be matrices, and may have a column `keep` that says which of their rows are wanted."""
    flat: list[dict[str, Array]] = []
    for part in parts:
        arrays = [
            np.array(value, object) if value is None or isinstance(value, str) else value for value in part.values()
        ]
        columns = dict(zip(part, np.broadcast_arrays(*arrays), strict=True))
        keep = columns.pop("keep", ...)
        flat.append({name: column[keep].ravel() for name, column in columns.items()})
    return {name: np.concatenate([part[name] for part in flat]) for name in (flat[0] if flat else ())}


def lists(values: Sequence[Sequence[Any]]) -> Array:
    """A column whose every value is a list."""
    return np.fromiter(map(list, values), object, len(values))


def save(con: Connection, table: str, types: Mapping[str, str], parts: Mapping[str, Array]) -> None:
    """NaN is saved as null."""
    declared = ", ".join(f'"{name}" {kind}' for name, kind in types.items())
    con.execute(f"create table {table} ({declared})")
    if parts:
        con.register("inferred", pa.table({name: pa.array(parts[name], from_pandas=True) for name in types}))
        con.execute(f"insert into {table} from inferred")
        con.unregister("inferred")
