"""Progress, failures and spend, read from the lake itself so that it works during a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import orjson

from judgelake.lake import batches, integrity, locks, saved_settings, spending
from judgelake.lake.current import Connection, fetch, snapshot
from judgelake.lake.schema import TABLES
from judgelake.lake.store import Lake
from judgelake.replies.reading import READER, STATUSES
from judgelake.wording.figures import counted, listed
from judgelake.workspace import Workspace

MANY_FILES = 500
_DATASETS = """
    select dataset, count(*) filter (kind = 'prompt'), count(*) filter (kind = 'pair'), count(label),
        count(*) filter (kind = 'candidate')
    from (
        select dataset, 'prompt' as kind, null as label from lake.prompts
        union all select dataset, 'pair', label from lake.dataset_pairs
        union all select dataset, role, null from lake.responses
    ) group by all order by all"""
_CURRENT_READINGS = """(
        select dataset, judge, judge_version, status, origin, reader from lake.judgments where criterion = 'overall'
        union all select dataset, judge, judge_version, status, origin, reader from lake.scores
        union all select dataset, judge, judge_version, status, origin, reader from lake.choices
    ) semi join (from lake.dataset_judges where versions_ago = 0) using (dataset, judge, judge_version)"""
_READINGS = f"""
    select dataset, judge, histogram(status),
        count(*) filter (origin != 'given' and status in ('ok', 'unparseable') and coalesce(reader, 1) < {READER})
    from {_CURRENT_READINGS} group by all order by dataset, judge"""
_SPEND = """
    select judge, count(*), sum(cost_usd), count(*) filter (may_be_billed and cost_usd is null)
    from lake.priced_calls group by all order by all"""
_BATCHES = f"""
    select judge, coalesce(batch_id, token), len(call_keys), make_timestamp((1e6 * created_at)::bigint), reserved_usd
    {batches.OPEN} order by created_at"""
_FAILURES = """
    select judge, coalesce(cause, 'imported'), count(*), left(arg_max(reply, (run, seq)), 100)
    from history.calls where outcome = 'error' group by all order by all"""


class Data(NamedTuple):
    dataset: str
    prompts: int
    pairs: int
    given_labels: int
    candidates: int


class Progress(NamedTuple):
    judge: str
    state: str
    calls_ended: int
    planned: int


class Readings(NamedTuple):
    dataset: str
    judge: str
    by_status: dict[str, int]
    by_older_reader: int


class Failures(NamedTuple):
    judge: str
    cause: str
    calls: int
    latest: str


class Spend(NamedTuple):
    judge: str
    calls: int
    cost: float | None
    unpriced_calls: int


class OpenBatch(NamedTuple):
    judge: str
    batch: str
    requests: int
    sent_at: datetime
    reserved: float


@dataclass(frozen=True)
class Status:
    """`unsettled` names the judges that may have paid for calls which the lake does not hold."""

    datasets: list[Data]
    progress: list[Progress]
    readings: list[Readings]
    failures: list[Failures]
    spend: list[Spend]
    unsettled: list[str]
    notes: list[str]
    batches: Sequence[OpenBatch] = ()

    @property
    def total_spend(self) -> float | None:
        costs = [each.cost for each in self.spend if each.cost is not None]
        return sum(costs) if costs else None

    @property
    def is_spend_complete(self) -> bool:
        return not self.unsettled and not self.batches and not any(each.unpriced_calls for each in self.spend)


def status_of(workspace: Workspace) -> Status:
    lake = workspace.lake
    workspace.verify_lake()
    with snapshot(lake) as con:
        spending.attach(con, saved_settings.load(lake) | workspace.numbers())
        readings = [
            Readings(dataset, judge, {status: counts.get(status, 0) for status in STATUSES}, older)
            for dataset, judge, counts, older in con.execute(_READINGS).fetchall()
        ]
        progress = _progress(con, lake)
        unsettled = [judge for (judge,) in con.execute("from lake.unsettled_judges order by all").fetchall()]
        return Status(
            datasets=[Data(*row) for row in con.execute(_DATASETS).fetchall()],
            progress=progress,
            readings=readings,
            failures=[Failures(*row) for row in con.execute(_FAILURES).fetchall()],
            spend=[Spend(*row) for row in con.execute(_SPEND).fetchall()],
            unsettled=unsettled,
            notes=_notes(lake, readings, unsettled),
            batches=[OpenBatch(*row) for row in con.execute(_BATCHES).fetchall()],
        )


def _notes(lake: Lake, readings: list[Readings], unsettled: list[str]) -> list[str]:
    notes = []
    if unsettled:
        notes.append(
            f"The spend of {listed(unsettled)} may be higher than shown: a run is under way, or one ended "
            "with calls in flight, whose replies were not saved."
        )
    if older := sum(each.by_older_reader for each in readings):
        notes.append(
            f"{counted(older, 'reading')} came from an older reader of replies. "
            "`judgelake reparse` reads the saved replies again, and is free."
        )
    if unmarked := integrity.unmarked_runs(lake):
        notes.append(f"Warning: {integrity.describe_unmarked(lake, unmarked)}")
    runs = lake.runs()
    if (files := sum(len(lake.files(table, runs)) for table in TABLES.values()) - len(runs)) > MANY_FILES:
        notes.append(f"The lake has {files:,} files. `judgelake compact` merges the small ones.")
    return notes


def _progress(con: Connection, lake: Lake) -> list[Progress]:
    planned = {
        judge: (run["run"], calls)
        for run in fetch(con, "from lake.runs order by run")
        for judge, calls in orjson.loads(run["details"]).get("calls", {}).items()
        if calls
    }
    ended = {
        (judge, run): calls
        for judge, run, calls in con.execute("""
            select judge, run, count(distinct call_key) from (
                select judge, run, call_id, call_key from history.judgments union all
                select judge, run, call_id, call_key from history.scores union all
                select judge, run, call_id, call_key from history.choices
            ) semi join history.calls using (run, call_id)
            where judge in (select judge from lake.judges where fingerprint is not null) group by all""").fetchall()
    }
    rows = []
    for judge in fetch(con, "from lake.latest_judges order by judge"):
        if judge["judge"] in planned:
            run, calls = planned[judge["judge"]]
            done = min(ended.get((judge["judge"], run), 0), calls)
            is_running = locks.is_running(lake, judge["fingerprint"])
            state = "running" if is_running else "finished" if done == calls else "stopped"
            rows.append(Progress(judge["judge"], state, done, calls))
    return rows
