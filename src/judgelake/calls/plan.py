"""Which readings a judge lacks, and which of those need a new call."""

import itertools
import secrets
from collections.abc import Iterator
from dataclasses import fields
from functools import partial
from operator import attrgetter
from typing import Any

import pyarrow as pa

from judgelake.calls.call import READINGS, Call, question_name, reading_rows
from judgelake.calls.items import bundled, calls_of
from judgelake.calls.run import Work
from judgelake.calls.subjects import Subjects
from judgelake.judges.judge import Display, Judge, call_key
from judgelake.judges.protocol import Mode
from judgelake.lake import batches
from judgelake.lake.current import Connection, append_query, by_size, scalar, standing_calls, stream, stream_long
from judgelake.lake.schema import BIGINT, INT, JUDGMENTS, NAMES, TEXT
from judgelake.lake.store import Lake

MEMORY = "1GB"
# A plan holds a call up to its display, which `item` and `nth` find again.
_FIELDS = list(itertools.takewhile(lambda name: name != "display", (field.name for field in fields(Call))))
_values_of = attrgetter(*_FIELDS)
_COLUMNS = [*_FIELDS, "question", "item", "nth"]
_TYPES = {
    "shown": NAMES,
    "place": BIGINT,
    "item": BIGINT,
    **dict.fromkeys(("step", "count", "sample", "nth"), INT),
}
_SCHEMA = pa.schema({name: _TYPES.get(name, TEXT) for name in _COLUMNS})
_IN_ORDER = "place, mode, item"
_EXISTING = """(
    select 'pairwise' as mode, dataset, pair_id as subject_id, shown_order, null as question, sample, call_key, status
    from lake.judgments where judge = $judge and judge_version = $version and criterion = 'overall'
    union all
    select distinct 'pointwise', dataset, response_id, '', question, sample, call_key, status
    from lake.scores where judge = $judge and judge_version = $version
    union all
    select 'listwise', dataset, prompt_id, '', null, sample, call_key, status
    from lake.choices where judge = $judge and judge_version = $version
)"""
_BATCH = 20_000


class Plan:
    """The calls live in the database and their content on disk, so a plan's size costs little memory."""

    def __init__(self, con: Connection, subjects: Subjects, judge: Judge, samples: int, reread: bool = False) -> None:
        self.judge = judge
        self._con, self._subjects, self._samples = con, subjects, samples
        self._name = f"plan_{secrets.token_hex(4)}"
        self._who = {"judge": judge.name, "version": judge.version}
        self._list_calls()
        self.planned: int = scalar(con, f"select count(*) from {self._name}_all")
        # A call is done only if its reading came from the very call it would make today.
        done = f"""
            anti join {_EXISTING} as existing
                on planned.mode = existing.mode and planned.dataset = existing.dataset
                and planned.subject_id = existing.subject_id and planned.shown_order = existing.shown_order
                and planned.question is not distinct from existing.question and planned.sample = existing.sample
                and planned.call_key is not distinct from existing.call_key and existing.status != 'error'"""
        con.execute(
            f"""create table {self._name} as
            with todo as materialized (select planned.* from {self._name}_all as planned {"" if reread else done}),
            tried as (
                select call_key, bool_or(outcome != 'error') as is_saved from history.calls
                where call_key in (select call_key from todo) group by all
            )
            select todo.*, tried.is_saved is not null as was_tried,
                coalesce(tried.is_saved, false) or call_key is null as is_free
            from todo left join tried using (call_key)""",
            None if reread else self._who,
        )
        con.execute(f"drop table {self._name}_all")
        in_a_batch = f"not is_free and call_key in (select call_key from ({batches.OPEN_KEYS}))"
        self.in_batches: int = scalar(con, f"delete from {self._name} where {in_a_batch}")
        self.free, self.saved, self.unpaid, self.calls = con.execute(f"""
            select count(*) filter (is_free), count(call_key) filter (is_free), count(*) filter (not is_free),
                count(distinct call_key) filter (not is_free)
            from {self._name}""").fetchall()[0]

    def _calls_of(self, mode: Mode, number: int) -> list[Call]:
        return list(calls_of(self.judge, mode, self._subjects.item(mode, number, range(self._samples))))

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        for mode in self.judge.modes:
            for number in range(self._subjects.count(mode)):
                for index, call in enumerate(self._calls_of(mode, number)):
                    question = question_name(call.criterion, call.step) if mode == "pointwise" else None
                    yield (*_values_of(call), question, number, index)

    def check_inputs(self) -> None:
        self._subjects.check_for(self.judge)

    def _list_calls(self) -> None:
        self._con.from_arrow(_SCHEMA.empty_table()).create(f"{self._name}_all")
        rows = self._rows()
        while batch := list(itertools.islice(rows, _BATCH)):
            table = pa.table([list(column) for column in zip(*batch, strict=True)], _SCHEMA)
            self._con.from_arrow(table).insert_into(f"{self._name}_all")

    def work(self) -> Work:
        worked = "select 1 from history.calls where judge = $judge and judge_version = $version and outcome != 'error'"
        has_worked = bool(self.calls and self._con.execute(f"{worked} limit 1", self._who).fetchall())
        return Work(self.judge, self.calls, self.missing(), has_worked)

    def missing(self) -> Iterator[Call]:
        """Each distinct missing call. Its repeats are served from it afterwards."""
        query = f"""
            select mode, item, nth, was_tried from {self._name} where not is_free
            qualify row_number() over (partition by call_key order by {_IN_ORDER}, nth) = 1
            order by {_IN_ORDER}, sample, nth"""
        for (mode, number), rows in itertools.groupby(stream(self._con, query), lambda row: (row["mode"], row["item"])):
            calls = self._calls_of(mode, number)
            yield from bundled([(calls[row["nth"]], row["was_tried"]) for row in rows])

    def _display_of(self, row: dict[str, Any]) -> Display | None:
        return self._calls_of(row["mode"], row["item"])[int(row["nth"])].display or None

    def calls_saved_under(self, fingerprint: str) -> int:
        """How many of the missing calls the lake holds for a judge with that fingerprint."""
        missing = stream(self._con, f"select distinct shows, sample from {self._name} where not is_free")
        keys = pa.table({"call_key": [call_key(fingerprint, row["shows"], row["sample"]) for row in missing]})
        self._con.register("keys_elsewhere", keys)
        saved = "from history.calls semi join keys_elsewhere using (call_key) where outcome != 'error'"
        return int(scalar(self._con, f"select count(distinct call_key) {saved}"))

    def datasets_with_saved_calls(self) -> list[str]:
        query = f"select distinct dataset from {self._name} where is_free and call_key is not null order by all"
        return [dataset for (dataset,) in self._con.execute(query).fetchall()]

    def serve_saved(self, lake: Lake, run: int, seq: int = 1) -> None:
        """Write the readings that need no call: those a saved call serves, and those the judge cannot take."""
        self._serve(lake, run, seq, "is_free")

    def serve_repeats(self, lake: Lake, run: int, seq: int) -> None:
        """After the calls, and with the lake attached afresh: read each for its repeats."""
        repeats = f"row_number() over (partition by call_key order by {_IN_ORDER}, nth) > 1"
        self._serve(lake, run, seq, f"not is_free qualify {repeats}")

    def _serve(self, lake: Lake, run: int, seq: int, which: str) -> None:
        con, name = self._con, self._name
        con.execute(f"create or replace table {name}_served as from {name} where {which}")
        # A reply read anew may name other dimensions than it did before.
        stale = f"""
            from lake.judgments as judgments semi join {name}_served as planned
                on planned.dataset = judgments.dataset and planned.subject_id = judgments.pair_id
                and planned.shown_order = judgments.shown_order and planned.sample = judgments.sample
            where judge = ? and judge_version = ? and criterion != 'overall'"""
        append_query(con, lake, JUDGMENTS, run, stale, list(self._who.values()), retract=True)
        standing = standing_calls(f"history.calls semi join {name}_served using (call_key)")
        con.execute(f"create or replace table {name}_best as select call_key, call_id from {standing}")
        saved = f"""
            select served.*, call_id, outcome, reply
            from (select call_id, outcome, reply from history.calls)
            join (from {name}_served join {name}_best using (call_key)) as served using (call_id)"""
        unable = f"""
            select *, null as call_id, 'unsupported' as outcome, null as reply
            from {name}_served where call_key is null"""
        for batch in by_size(itertools.chain(stream_long(con, saved), stream(con, unable)), "reply"):
            for mode in self.judge.modes:
                own = (reading for row in batch if row["mode"] == mode for reading in self._read(row))
                lake.append(READINGS[mode], run, [{**reading, "seq": seq} for reading in own])

    def _read(self, row: dict[str, Any]) -> list[dict[str, Any]]:
        display = partial(self._display_of, row)
        return reading_rows(self.judge, _call(row), row["outcome"], row["reply"], row["call_id"], display)


def _call(row: dict[str, Any]) -> Call:
    return Call(*(row[name] for name in _FIELDS))
