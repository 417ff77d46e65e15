"""The readings of a dataset: which of them the lake holds, and writing those that saved replies give."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from judgelake.judges.judge import Judge
from judgelake.lake.current import Connection, append_query, by_size
from judgelake.lake.schema import JUDGMENTS
from judgelake.lake.store import Lake
from judgelake.runner.judgment import READINGS, read_reply, reading_rows
from judgelake.runner.plan import AreDone, Plan, State
from judgelake.runner.request import Request

_EXISTING = """
    select mode, dataset, subject_id, shown_order, question, sample, coalesce(call_key, '') from (
        select 'pairwise' as mode, dataset, pair_id as subject_id, shown_order, '' as question, sample, call_key, status
        from lake.judgments where judge = $1 and judge_version = $2 and criterion = 'overall'
        union all
        select 'pointwise', dataset, response_id, '', question, sample, call_key, status
        from lake.scores where judge = $1 and judge_version = $2
        union all
        select 'listwise', dataset, prompt_id, '', '', sample, call_key, status
        from lake.choices where judge = $1 and judge_version = $2
    ) where status != 'error'"""
_DIMENSIONS = "from lake.judgments where judge = ? and judge_version = ? and criterion != 'overall'"


def existing_readings(con: Connection, judge: Judge) -> AreDone:
    """A request is done only if its reading came from the very call that it would make today."""
    con.execute(_EXISTING, [judge.name, judge.version])
    parts = [np.zeros(1, np.int64)]
    while rows := con.fetchmany(10_000):
        parts.append(np.fromiter(map(hash, rows), np.int64))
    known = np.sort(np.concatenate(parts))

    def are_done(requests: Sequence[Request]) -> list[bool]:
        hashes = np.fromiter(map(_hash_of, requests), np.int64)
        nearest = known[np.minimum(known.searchsorted(hashes), len(known) - 1)]
        return list(nearest == hashes)

    return are_done


def _hash_of(request: Request) -> int:
    question = request.question if request.mode == "pointwise" else ""
    about = (request.mode, request.dataset, request.subject_id, request.shown_order)
    return hash((*about, question, request.sample, request.key))


def write_readings(con: Connection, lake: Lake, run: int, seq: int, plan: Plan, *states: State) -> None:
    """Read the replies of the plan's requests that are in one of these states. No call is made."""
    judge = plan.judge
    has_dimensions = bool(con.execute(f"{_DIMENSIONS} limit 1", [judge.name, judge.version]).fetchall())
    answered = ({"request": one, "reply": reply, "text": reply.text} for one, reply in plan.with_replies(*states))
    for batch in by_size(answered, "text"):
        rows: dict[str, list[dict[str, Any]]] = {mode: [] for mode in judge.modes}
        for each in batch:
            request, reply = each["request"], each["reply"]
            readings = read_reply(judge, request, reply.outcome, reply.text)
            rows[request.mode] += reading_rows(judge, request, reply.call_id, readings)
        if has_dimensions and rows.get("pairwise"):
            _retract_dimensions(con, lake, run, judge, rows["pairwise"])
        for mode, own in rows.items():
            lake.append(READINGS[mode], run, [{**row, "seq": seq} for row in own])


def _retract_dimensions(con: Connection, lake: Lake, run: int, judge: Judge, rows: list[dict[str, Any]]) -> None:
    """A reply that is read anew may name other dimensions than it did before."""
    grain = ("dataset", "pair_id", "shown_order", "sample")
    con.register("read_anew", pa.table({name: [row[name] for row in rows] for name in grain}))
    stale = f"from ({_DIMENSIONS}) semi join read_anew using ({', '.join(grain)})"
    append_query(con, lake, JUDGMENTS, run, stale, [judge.name, judge.version], retract=True)
    con.unregister("read_anew")
