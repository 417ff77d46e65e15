"""Telling the user about bad rows, and keeping the ones that were skipped."""

import itertools
import json
from datetime import UTC, datetime
from pathlib import Path

from judgelake.ingest.batch import Batch
from judgelake.lake.current import Connection, scalar, stream
from judgelake.wording.tables import printable

SHOWN, SHOWN_OF_A_KIND = 200, 25


def describe(con: Connection) -> tuple[int, str]:
    """The number of bad rows, and their problems. A long run of one kind gives way to the other kinds."""
    rows = scalar(con, "select count(*) from (select distinct _file, _row from problems)")
    found = con.execute(
        f"""select name, _row, reason, place = {SHOWN_OF_A_KIND} and alike > place, alike - place from (
            select *, row_number() over (kind order by _row) as place, count(*) over kind as alike
            from (select distinct * from problems) join files using (_file)
            window kind as (partition by _file, regexp_replace(reason, '"[^"]*"|[0-9]+', '', 'g'))
        ) where place <= {SHOWN_OF_A_KIND} order by _file, _row limit {SHOWN}"""
    ).fetchall()
    lines = []
    for name, row, reason, is_last_shown, more in found:
        lines.append(f"{name}, row {row}: {reason}")
        if is_last_shown:
            lines.append(f"{name}: {more:,} more rows have the same problem")
    return rows, "\n".join(map(printable, lines))


def save_rejects(con: Connection, batch: Batch, folder: Path) -> Path:
    """One JSON line per bad row: where it was, why it was refused, and the row itself."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}.jsonl"
    query = "select _file, _row, list(distinct reason) as reasons from problems group by all order by _file, _row"
    with path.open("w", encoding="utf-8") as file:
        for index, rejected in itertools.groupby(stream(con, query), lambda problem: problem["_file"]):
            source = batch.sources[index]
            records, number, values = source.records(), 0, None
            for problem in rejected:
                while number < problem["_row"]:
                    number, values = next(records, (problem["_row"], None))
                data = values if isinstance(values, dict) and (source.document is None or number > 1) else None
                line = {
                    "file": source.name,
                    "row": problem["_row"],
                    "reason": "; ".join(problem["reasons"]),
                    "data": data,
                }
                file.write(json.dumps(line, default=lambda value: str(value)[:200]) + "\n")
    return path
