"""Merge small files. Rows keep their run and order, so nothing that is current changes.

The merged file is whole before any source is removed, and readers drop exact copies, so a kill at any point loses
and doubles nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, suppress

import duckdb
import pyarrow.parquet as pq

from judgelake.lake import integrity, locks
from judgelake.lake.current import attach, batch_rows, fingerprints, read_files, scratch_database, snapshot
from judgelake.lake.schema import JUDGES, RUNS, TABLES, Table
from judgelake.lake.store import MERGED, Lake

# Unpacked, since that is what merging holds in memory.
TARGET_BYTES = 128 * 2**20
# A run's marker is found by its file name, so markers stay as they are.
_MERGEABLE = [table for table in TABLES.values() if table is not RUNS]
# Files are merged unasked with others of their size, so that no row is rewritten more than a few times.
_SIZES = (2**16, 2**20, 2**23)
MOST_OF_A_SIZE = 32
_PATIENCE_SECONDS = 30


def compact(lake: Lake) -> tuple[int, int]:
    """Returns how many files were merged, and into how many."""
    merged = written = 0
    with ExitStack() as stack:
        stack.enter_context(locks.hold_changes(lake))
        with snapshot(lake, tables=[JUDGES]) as con:
            stack.enter_context(locks.hold_judges(lake, fingerprints(con)))
        for run in integrity.unmarked_runs(lake):
            lake.mark(int(run, 16), "restored")
        for table in _MERGEABLE:
            with locks.reading(lake):
                bins = list(_bins(lake, table, lake.files(table, lake.runs())))
            for names in bins:
                # One at a time, so that a judge in use waits only for a moment.
                with locks.merging(lake, _PATIENCE_SECONDS):
                    count = _merge(lake, table, lake.listing(table.name).keys() & names)
                merged, written = merged + count, written + bool(count)
    return merged, written


def tidy(lake: Lake, tables: Iterable[Table] = _MERGEABLE) -> None:
    """Merge where small files have piled up. If the lake is being read, or is full, that is left for next time."""
    with suppress(locks.Busy, OSError, duckdb.Error):
        for table in (table for table in tables if _piles(lake, table)):
            with locks.merging(lake, patience=0):
                for pile in _piles(lake, table):
                    # A merged file gets a new checksum, which would hide damage to its sources.
                    intact = [name for name in pile if integrity.is_intact(lake, f"{table.name}/{name}")]
                    for names in _bins(lake, table, intact):
                        _merge(lake, table, names)


def _piles(lake: Lake, table: Table) -> list[list[str]]:
    if len(lake.listing(table.name)) < MOST_OF_A_SIZE:
        return []
    by_size = defaultdict(list)
    for name, size in lake.files(table, lake.runs()).items():
        by_size[next((most for most in _SIZES if size < most), None)].append(name)
    return [names for most, names in by_size.items() if most and len(names) >= MOST_OF_A_SIZE]


def _merge(lake: Lake, table: Table, names: Collection[str]) -> int:
    if len(names) < 2:
        return 0
    with scratch_database("1GB") as con:
        attach(con, lake, {})
        rows = con.sql(f"select distinct * from {read_files(lake, table, names)} order by {', '.join(table.grain)}")
        lake.write(table, MERGED, rows.to_arrow_reader(batch_rows(table)))
    for name in names:
        lake.remove(f"{table.name}/{name}")
    return len(names)


def _bins(lake: Lake, table: Table, files: Iterable[str]) -> Iterator[list[str]]:
    names: list[str] = []
    total = 0
    for name in files:
        with lake.open(f"{table.name}/{name}") as file:
            footer = pq.read_metadata(file)
        size = sum(footer.row_group(number).total_byte_size for number in range(footer.num_row_groups))
        # Short values are encoded in far less than they take once read.
        size = max(size, 100 * footer.num_rows)
        if size < TARGET_BYTES // 2:
            names.append(name)
            total += size
        if total >= TARGET_BYTES:
            yield names
            names, total = [], 0
    if len(names) > 1:
        yield names
