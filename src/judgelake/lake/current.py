"""What is current in the lake. Ingest, the planner and dbt all read it through these views."""

import glob
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from judgelake.errors import JudgelakeError
from judgelake.lake import locks
from judgelake.lake.schema import TABLES, Table
from judgelake.lake.store import GROUP_BYTES, GROUP_ROWS, Lake, run_id
from judgelake.system import scratch

Connection = duckdb.DuckDBPyConnection
MEMORY_VARIABLE = "JUDGELAKE_MEMORY_LIMIT"
_LATEST_JUDGES = """
    create or replace view lake.latest_judges as
    from lake.judges qualify row_number() over (partition by judge order by run desc) = 1"""
# A run names the datasets that it was started on. One that names none counts for all.
_VERSION_RUNS = """
    create or replace view lake.version_runs as
    select judge, judge_version, run, from_json(details -> 'datasets', '["text"]') as datasets
    from history.judges left join lake.runs using (run) where not retracted"""
# A tournament's matches are stored and judged like pairs, but are no part of the data.
# Nor is a pair that `pairs` made from grades of reasoning, once a later grade contradicts its label.
_DATASET_PAIRS = """
    create or replace view lake.dataset_pairs as
    with grades as (
        select dataset, response_id, upper(grade) as grade from lake.human_ratings
        where response_id is not null and grade is not null and criterion = 'overall'
    ),
    from_grades as (
        select dataset, pair_id, unnest([response_a_id, response_b_id]) as response_id,
            unnest([label = 'A', label = 'B']) as is_chosen, metadata ->> 'rejected_for' as rejected_for
        from lake.pairs where contains(metadata, '"rejected_for"') and exists (from grades)
    ),
    contradicted as (
        select dataset, pair_id from from_grades join grades using (dataset, response_id)
        where if(is_chosen, grade not in ('A', 'B'), rejected_for = 'flawed reasoning' and grade != 'C')
    )
    from lake.pairs anti join contradicted using (dataset, pair_id) where role != 'match'"""
_DATASET_JUDGES = """
    create or replace view lake.dataset_judges as
    with readings as (
        select dataset, judge, judge_version, status from lake.judgments
        union all select dataset, judge, judge_version, status from lake.scores
        union all select dataset, judge, judge_version, status from lake.choices
    ),
    versions as (
        select dataset, judge, judge_version, bool_or(status = 'ok') as has_worked from readings group by all
    ),
    dated as (
        select dataset, judge, judge_version, has_worked,
            max(run) filter (datasets is null or list_contains(datasets, dataset)) as last_run,
            max(run) as last_anywhere
        from versions semi join lake.judges using (judge, judge_version)
        join lake.version_runs using (judge, judge_version) group by all
    )
    select dataset, judge, judge_version, has_worked,
        row_number() over (same_name order by has_worked desc, last_run desc, last_anywhere desc, judge_version) - 1
            as versions_ago,
        row_number() over (same_name order by last_run desc, last_anywhere desc, judge_version) = 1 as is_latest
    from dated window same_name as (partition by dataset, judge)"""


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def read_parquet(paths: Iterable[str], schema: pa.Schema | None = None) -> str:
    """SQL that reads exactly these files, whatever characters their folders' names hold.

    With a schema, a column that a file lacks is null.
    """
    listed = ", ".join(literal(glob.escape(path)) for path in paths)
    if schema is None:
        return f"read_parquet([{listed}], hive_partitioning = false)"
    columns = ", ".join(
        f"'{field.name}': {{name: '{field.name}', type: '{_sql_type(field.type)}', default_value: null}}"
        for field in schema
    )
    return f"read_parquet([{listed}], hive_partitioning = false, schema = map {{{columns}}})"


@cache
def _sql_type(kind: pa.DataType) -> str:
    if pa.types.is_list(kind):
        return f"{_sql_type(kind.value_type)}[]"
    if pa.types.is_struct(kind):
        fields = ", ".join(f"{field.name} {_sql_type(field.type)}" for field in kind)
        return f"struct({fields})"
    return "timestamp" if pa.types.is_timestamp(kind) else str(kind)


def empty_relation(schema: pa.Schema) -> str:
    columns = (f'null::{_sql_type(field.type)} as "{field.name}"' for field in schema)
    return f"(select {', '.join(columns)} where false)"


def read_files(lake: Lake, table: Table, names: Iterable[str]) -> str:
    paths = [f"{lake.url}/{table.name}/{name}" for name in names]
    return read_parquet(paths, table.schema) if paths else empty_relation(table.schema)


def current_rows(table: Table, source: str) -> str:
    grain = ", ".join(table.grain)
    rank = "rank" if table.grouped else "row_number"
    # An interrupted compaction leaves exact copies: `row_number` drops them, and `distinct` must for `rank`.
    distinct = "distinct" if table.grouped else ""
    return f"""
        select {distinct} * exclude (retracted, newest)
        from (
            select *, {rank}() over (partition by {grain} order by run desc, seq desc) as newest
            from {source}
        )
        where newest = 1 and not retracted"""


def all_current_rows(con: Connection, table: Table, source: str, name: str) -> str:
    """The same rows, sorting only those whose grain may repeat. Quicker for a whole table, slower for a part.

    Those few are settled now, in tables that start with `name`, so that each reader of the result need not.
    """
    key = f"hash({', '.join(table.grain)})"
    # Sorting the hashes takes a third of the time of grouping by them.
    keys = np.empty(scalar(con, f"select count(*) from {source}"), np.uint64)
    filled = 0
    for batch in con.sql(f"select {key} from {source}").to_arrow_reader(2**20):
        keys[filled : (filled := filled + len(batch))] = batch[0].to_numpy()
    keys.sort()
    con.register("repeated_keys", pa.table({"key": keys[1:][keys[1:] == keys[:-1]]}))
    con.execute(f"create or replace table {name}_repeated as from repeated_keys")
    con.unregister("repeated_keys")
    del keys
    settled = current_rows(table, f"(from {source} semi join {name}_repeated as repeated on repeated.key = {key})")
    con.execute(f"create or replace table {name}_settled as {settled}")
    return f"""
        select * exclude (retracted) from {source} anti join {name}_repeated as repeated on repeated.key = {key}
        where not retracted
        union all from {name}_settled"""


Files = Mapping[str, Collection[str]]


def visible_files(lake: Lake, tables: Collection[Table] = ()) -> dict[str, dict[str, int]]:
    """Each table's files at this moment, with their sizes."""
    runs = lake.runs()
    return {name: lake.files(table, runs) for name, table in TABLES.items() if table in tables or not tables}


def attach(con: Connection, lake: Lake, files: Files, conditions: Mapping[str, str] | None = None) -> None:
    """Create `lake.<table>` (current rows) and `history.<table>` (all rows) over these files.

    `conditions` narrow a table, by its name, to some of its rows.
    """
    if not lake.is_local and not con.filesystem_is_registered("s3"):
        con.register_filesystem(lake.fs)
    con.execute("create schema if not exists lake; create schema if not exists history")
    for name, names in files.items():
        table = TABLES[name]
        narrowed = f"where {conditions[name]}" if conditions and name in conditions else ""
        con.execute(f"create or replace view history.{name} as from {read_files(lake, table, names)} {narrowed}")
        current = current_rows(table, f"history.{name}")
        con.execute(f"create or replace view lake.{name} as {current}")
    if {"pairs", "human_ratings"} <= files.keys():
        con.execute(_DATASET_PAIRS)
    if files.keys() == TABLES.keys():
        for view in (_LATEST_JUDGES, _VERSION_RUNS, _DATASET_JUDGES):
            con.execute(view)


@contextmanager
def scratch_database(memory: str = "2GB") -> Iterator[Connection]:
    """A private database that spills to a temporary folder rather than outgrow `memory`."""
    with scratch.folder() as folder:
        config: dict[str, Any] = {
            "memory_limit": os.environ.get(MEMORY_VARIABLE, memory),
            "temp_directory": str(folder),
            "autoinstall_known_extensions": False,
        }
        with duckdb.connect(config=config) as con:
            # Views over the lake read the same files' footers again and again.
            con.execute("set global parquet_metadata_cache = true")
            # In a notebook without widgets DuckDB has no progress bar, and refuses even to turn it off.
            with suppress(duckdb.Error):
                con.execute("set enable_progress_bar = false")
            # It would fill the whole allowance with copies of files that the system caches anyway.
            con.execute("set enable_external_file_cache = false")
            yield con


@contextmanager
def snapshot(lake: Lake, memory: str = "2GB", tables: Collection[Table] = ()) -> Iterator[Connection]:
    """The lake as it is at this moment. Later writes do not show. Naming the tables makes it quicker."""
    with locks.reading(lake), scratch_database(memory) as con:
        # The optimiser cannot size the views, and may join two tables on `dataset` alone, which is a cross
        # product. So joins run as they are written: the left side streams past the right, which is held in memory.
        con.execute("set disabled_optimizers = 'join_order,build_side_probe_side'")
        try:
            attach(con, lake, visible_files(lake, tables))
            yield con
        except (duckdb.IOException, duckdb.InvalidInputException) as error:
            raise JudgelakeError(f"cannot read the lake at {lake.url}: {error}") from None
        except duckdb.OutOfMemoryException:
            raise JudgelakeError(f"out of memory. Allow more, as in {MEMORY_VARIABLE}=8GB.") from None


def stream(con: Connection, query: str, parameters: Any = None, size: int = 2048) -> Iterator[dict[str, Any]]:
    """A query's rows, a batch at a time, on a cursor of their own so that other queries can run meanwhile."""
    with con.cursor() as cursor:
        for batch in cursor.sql(query, params=parameters).to_arrow_reader(size):
            yield from batch.to_pylist()


def stream_long(con: Connection, query: str, parameters: Any = None) -> Iterator[dict[str, Any]]:
    """The same, for rows that may hold long texts."""
    return stream(con, query, parameters, size=32)


def by_size(rows: Iterable[dict[str, Any]], column: str) -> Iterator[list[dict[str, Any]]]:
    """Batches of bounded size, both in rows and in the length of this column's text."""
    batch: list[dict[str, Any]] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += len(row[column] or "")
        if len(batch) >= 20_000 or size >= 4 * GROUP_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def save_rows(con: Connection, name: str, schema: pa.Schema, rows: Sequence[Mapping[str, Any]]) -> None:
    con.execute(f"drop table if exists {name}")
    con.from_arrow(pa.Table.from_pylist(rows, schema)).create(name)


def fetch(con: Connection, query: str, parameters: Any = None) -> list[dict[str, Any]]:
    return list(stream(con, query, parameters))


def scalar(con: Connection, query: str, parameters: Any = None) -> Any:
    return con.execute(query, parameters).fetchall()[0][0]


def fingerprints(con: Connection) -> dict[str, str]:
    """The fingerprint of every judge that has run here, with a name it ran under."""
    query = "select fingerprint, min(judge) from lake.judges where fingerprint is not null group by all"
    return dict(con.execute(query).fetchall())


def batch_rows(table: Table) -> int:
    return 256 if table.long_columns else GROUP_ROWS


def append_query(
    con: Connection,
    lake: Lake,
    table: Table,
    run: int,
    query: str,
    parameters: Sequence[Any] = (),
    *,
    retract: bool = False,
    seq: int = 1,
) -> int:
    """Append a query's rows. Within a run, any new row outranks a retraction."""
    place = -1 if retract else seq
    stamp = f"{run} as run, {place} as seq, {retract} as retracted"
    result = con.sql(f"select {', '.join(table.columns)}, {stamp} from ({query})", params=parameters or None)
    return lake.write(table, run_id(run), result.to_arrow_reader(batch_rows(table)))
