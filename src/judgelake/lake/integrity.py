"""Noticing damage before it changes a result, or makes anyone pay again.

DuckDB does not verify Parquet's page checksums, and they leave out the footer. So a file's name ends in a checksum
of all its bytes. Files of format 1 have none, and are held to the one that they had when first seen.
"""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from judgelake.errors import JudgelakeError
from judgelake.lake.schema import CALLS, IMPORTED, TABLES
from judgelake.lake.store import MERGED, Lake, run_of
from judgelake.system.hashing import checksum


def verify(lake: Lake, ledger: Path, thorough: bool = False) -> None:
    """`ledger` remembers the files found intact. Unless `thorough`, those not touched since are not read again."""
    known: dict[str, list[str]] = {}
    with suppress(OSError, ValueError):
        known = dict(json.loads(ledger.read_text()))
    stamps = dict(_stamps(lake))
    unread = [path for path, stamp in stamps.items() if thorough or known.get(path, [""])[0] != stamp]
    with ThreadPoolExecutor(4) as threads:
        sums = dict(zip(unread, threads.map(lambda path: _checksum_of(lake, path), unread), strict=True))
    damaged = [path for path, found in sums.items() if found and found != (_promised(path, known) or found)]
    if damaged:
        more = f" So have {len(damaged) - 1:,} more." if len(damaged) > 1 else ""
        raise JudgelakeError(
            f"the lake's file {lake.url}/{damaged[0]} is damaged: its bytes have changed since it was written.{more} "
            "Restore it from a backup. Or delete it, and repeat the ingest or the run that wrote it; "
            "lost readings come back from the saved calls for nothing."
        )
    if sums:
        seen = {path: [stamp, sums[path]] if path in sums else known[path] for path, stamp in stamps.items()}
        with suppress(OSError):  # The workspace may be read-only.
            ledger.parent.mkdir(parents=True, exist_ok=True)
            ledger.write_text(json.dumps(seen))


def _stamps(lake: Lake) -> Iterator[tuple[str, str]]:
    for table in TABLES:
        for name, entry in lake.entries(table).items():
            if name.endswith(".parquet"):
                # On a disk, `created` is the time of the last change of any kind, which no program can set back.
                yield f"{table}/{name}", str([entry.get(key) for key in ("size", "mtime", "created", "ETag")])


def _checksum_of(lake: Lake, path: str) -> str:
    try:
        with lake.open(path) as file:
            return checksum(file)
    except FileNotFoundError:
        return ""  # It has just been merged into another.


def is_intact(lake: Lake, path: str) -> bool:
    """False too for a file of format 1, whose name promises nothing."""
    return bool(promised := _promised(path, {})) and _checksum_of(lake, path) == promised


def _promised(path: str, known: dict[str, list[str]]) -> str:
    parts = path.removesuffix(".parquet").split("-")
    return parts[2] if len(parts) == 3 else known.get(path, ["", ""])[1]


def unmarked_runs(lake: Lake) -> set[str]:
    """Runs that paid for calls, and whose marker is gone. An ingest that was cut short paid for none."""
    names = [name for name in lake.listing(CALLS.name) if name.endswith(".parquet")]
    # Listed second, because a run that starts meanwhile writes its marker first.
    marked = lake.runs() | {MERGED}
    return {run_of(name) for name in names if run_of(name) not in marked and _holds_paid_calls(lake, name)}


def _holds_paid_calls(lake: Lake, name: str) -> bool:
    with suppress(pa.ArrowException, FileNotFoundError), lake.open(f"{CALLS.name}/{name}") as file:
        versions: Any = pq.read_table(file, columns=["judge_version"])["judge_version"]
        return bool(versions[0].as_py() != IMPORTED)
    return False


def describe_unmarked(lake: Lake, runs: set[str]) -> str:
    return (
        f"paid calls in {lake.url}/calls have lost their marker, runs/{min(runs)}-*.parquet, as after a partial copy. "
        "Copy it back, or run `judgelake compact`, which writes a new one."
    )
