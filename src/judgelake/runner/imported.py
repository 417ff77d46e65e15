"""Reading imported replies again. A verdict or score that came in the file stands."""

from functools import partial

from judgelake.lake import locks, lookup
from judgelake.lake.current import Connection, by_size, scalar, stream_long
from judgelake.lake.schema import JUDGMENTS, SCORES
from judgelake.lake.store import Lake
from judgelake.replies.imported import read_all
from judgelake.replies.reading import READER


def reread_imported(con: Connection, lake: Lake, name: str) -> tuple[int, int]:
    """Returns how many replies were read, and how many readings changed."""
    pattern = scalar(con, "select settings ->> 'pattern' from lake.latest_judges where judge = ?", [name])
    replies = changed = written = 0
    with locks.hold_changes(lake):
        run = lake.next_run()
        for table in (JUDGMENTS, SCORES):
            query = f"""
                select readings.*, reply from history.calls join (
                    select readings.*, calls.run as call_run
                    from (from lake.{table.name} where judge = $1 and origin = 'parsed') as readings
                    join (select call_id, run from lake.calls where judge = $1) as calls using (call_id)
                ) as readings on readings.call_id = calls.call_id and call_run = calls.run"""
            for batch in by_size(stream_long(con, query, [name]), "reply"):
                texts = partial(lookup.judged_texts, con, "lake")
                read = list(zip(batch, read_all(batch, table is JUDGMENTS, pattern, texts), strict=True))
                differing = [(row, new) for row, new in read if not new.items() <= row.items()]
                outdated = [(row, new) for row, new in read if row["reader"] != READER and new.items() <= row.items()]
                lake.append(table, run, [{**row, **new, "reader": READER} for row, new in differing + outdated])
                replies, changed = replies + len(batch), changed + len(differing)
                written += len(differing) + len(outdated)
        if written:
            lake.mark(run, "reparse")
    return replies, changed
