"""Problems that no single row shows: ids that conflict, and readings of things that do not exist.

Each step leaves a table `incoming.<name>` with the accepted rows, once each.
"""

from functools import partial

import pyarrow as pa

from judgelake.ingest.batch import Batch
from judgelake.ingest.scales import reject_strays
from judgelake.ingest.staging import SCHEMAS
from judgelake.lake import lookup
from judgelake.lake.current import Connection, by_size, literal, save_rows, scalar, stream_long
from judgelake.lake.schema import BIGINT, CHOICES, HUMAN_RATINGS, JUDGMENTS, REPORTED_SCORES, SCORES
from judgelake.replies.imported import read_all

READINGS = (JUDGMENTS, SCORES, HUMAN_RATINGS, CHOICES, REPORTED_SCORES)
_ACCEPTED = "anti join problems using (_file, _row)"
# For each table: its key, what rows with one key must agree on, and how to name one.
_CONTENT = {
    "prompts": ("prompt_id", "task, content_hash", """'the prompt_id "' || prompt_id || '"'"""),
    "responses": (
        "response_id",
        "prompt_id, generator, content_hash, correct, quality",
        """'the response id "' || response_id || '"'""",
    ),
    "pairs": ("pair_id", "prompt_id, response_a_id, response_b_id, label", """'the pair "' || pair_id || '"'"""),
}
_CURES = {
    "prompts": "with another prompt or task. Give each prompt its own prompt_id",
    "responses": "with other values. Give each response its own id; if id names the prompt, use --map prompt_id=id",
    "pairs": "with other content or another label. Give each row its own id, or load the votes as ratings",
    "judgments": "with another verdict or reply. Number repeated verdicts in a sample column, and give each order",
    "scores": "with another score. Number repeated scores in a sample column",
    "human_ratings": "with another rating. Keep one per rater",
    "choices": "with another result",
    "reported_scores": "with another value",
}
_READING_KEYS = {
    "judgments": (
        "pair_id, judge, shown_order, sample, criterion",
        "status, verdict, confidence, call_key",
        """'the ' || shown_order || ' verdict of "' || judge || '" on "' || pair_id || '"'""",
    ),
    "scores": (
        "response_id, judge, sample, criterion, step",
        "status, score, call_key",
        """'the score of "' || judge || '" for "' || coalesce(side_of || '", side "' || side, response_id) || '"'""",
    ),
    "human_ratings": (
        "pair_id, response_id, rater, criterion, step",
        "rating, grade",
        """'the rating of "' || coalesce(pair_id, side_of, response_id) || '" by "' || rater || '"'""",
    ),
    "choices": ("prompt_id, judge, sample", "picked_id, given_credit", """'the result for "' || prompt_id || '"'"""),
    "reported_scores": ("judge, subset", "value", """'the score for "' || subset || '"'"""),
}


def accept_content(con: Connection, batch: Batch) -> None:
    con.execute("create schema incoming")
    con.execute("create table problems as select _file, _row, reason from staged.problems")
    con.execute(
        "create table files as select unnest(range(len($1))) as _file, unnest($1) as name",
        [[s.name for s in batch.sources]],
    )
    for name, keys in _CONTENT.items():
        _reject_conflicts(con, name, f"(from staged.{name} {_ACCEPTED} where is_placeholder is not true)", *keys)
    for name, (key, _, _) in _CONTENT.items():
        con.execute(f"""
            create table incoming.{name} as
            from staged.{name} semi join (
                select arg_min(_n, (is_placeholder is true, _n)) as _n from staged.{name} {_ACCEPTED}
                where is_placeholder is not true or {key} not in (select {key} from before.{name})
                group by {key}
            ) using (_n)""")
    _note_other_references(con, batch)
    _note_repeats(con, batch, "pairs", f"(from staged.pairs {_ACCEPTED} where is_placeholder is not true)", "pair_id")


def _note_other_references(con: Connection, batch: Batch) -> None:
    differing = (
        f"select 1 from staged.prompts {_ACCEPTED} group by prompt_id having count(distinct hash(reference)) > 1"
    )
    if count := scalar(con, f"select count(*) from ({differing})"):
        batch.note(
            f"the rows of {count:,} prompts differ in their reference, and each prompt has that of its first row. "
            "To keep them apart, give each its own prompt_id"
        )


def accept_readings(con: Connection, batch: Batch) -> None:
    """Long replies stay in the staged file, and are joined back by `_n` only to be written."""
    for table in READINGS:
        name, columns = table.name, SCHEMAS[table.name].names
        select = "select *"
        if "reply" in columns:
            paid = "reply is not null or cost_usd is not null"
            select = f"select * exclude (reply), if({paid}, md5(concat(reply, '|', cost_usd)), null) as call_key"
        con.execute(f"create table incoming.{name} as {select} from staged.{name} {_ACCEPTED}")
        if "side" in columns:
            _reject_unknown(con, batch, name, "side_of", "pairs", "pair_id")
            con.execute(f"""
                update incoming.{name} set response_id = if(side = 'A', response_a_id, response_b_id)
                from after.pairs where after.pairs.pair_id = side_of""")
        for key, target in (("pair_id", "pairs"), ("response_id", "responses")):
            if key in columns:
                _reject_unknown(con, batch, name, key, target, key)
        if "reply" in columns:
            _settle_doubts(con, batch, name)
        if table is HUMAN_RATINGS:
            reject_strays(con, batch)
        key = _READING_KEYS[name][0]
        # Hashes that all differ rule out a repeat, at a fraction of the cost of looking for one.
        may_repeat = scalar(con, f"select count(*) > count(distinct hash({key})) from incoming.{name}")
        if may_repeat:
            _reject_conflicts(con, name, f"incoming.{name}", *_READING_KEYS[name])
        con.execute(f"delete from incoming.{name} where (_file, _row) in (select (_file, _row) from problems)")
        if may_repeat:
            _drop_repeats(con, batch, name, key)


def _drop_repeats(con: Connection, batch: Batch, name: str, key: str) -> None:
    if name == JUDGMENTS.name:
        _note_repeats(con, batch, "verdicts", f"incoming.{name}", key)
    con.execute(f"delete from incoming.{name} where _n not in (select min(_n) from incoming.{name} group by {key})")


def _settle_doubts(con: Connection, batch: Batch, name: str) -> None:
    """A reply that may echo a marker from a response is read again, now that the responses are known."""
    if not batch.memory.get("has doubts"):
        return
    is_pairwise, dataset = name == JUDGMENTS.name, literal(batch.dataset)
    con.execute("create schema if not exists known")
    for table in ("pairs", "responses"):
        con.execute(f"create view if not exists known.{table} as select *, {dataset} as dataset from after.{table}")
    subject = "pair_id" if is_pairwise else "response_id"
    doubtful = f"""
        select _n, {dataset} as dataset, own.{subject}, own.criterion, reply
        from staged.{name} join (from incoming.{name} where is_in_doubt) as own using (_n)"""
    columns = ["status", "verdict", "given_verdict"] if is_pairwise else ["status", "score"]
    schema = pa.schema([("_n", BIGINT), *(SCHEMAS[name].field(column) for column in columns)])
    settled = []
    for rows in by_size(stream_long(con, doubtful), "reply"):
        read = read_all(rows, is_pairwise, batch.options.pattern, partial(lookup.judged_texts, con, "known"))
        settled += [{"_n": row["_n"], **found} for row, found in zip(rows, read, strict=True)]
    save_rows(con, "settled", schema, settled)
    changes = ", ".join(f"{column} = settled.{column}" for column in columns)
    con.execute(f"update incoming.{name} set {changes} from settled where settled._n = incoming.{name}._n")


def _reject_conflicts(con: Connection, name: str, rows: str, key: str, values: str, what: str) -> None:
    """Every row of a conflict is rejected, since keeping the first would be a guess."""
    con.execute(f"""
        insert into problems
        with hashed as (select _file, _row, _n, {key}, hash(row({values})) as version, {what} as what from {rows}),
        conflicts as (
            select {key},
                arg_min({{'file': _file, 'row': _row}}, (version, _n)) as one,
                arg_max({{'file': _file, 'row': _row}}, (version, -_n)) as other, min(version) as one_version
            from hashed group by all having min(version) != max(version)
        ),
        rivals as (
            select hashed._file, hashed._row, what, if(version = one_version, other, one) as rival
            from hashed join conflicts
                on {" and ".join(f"hashed.{k} is not distinct from conflicts.{k}" for k in key.split(", "))}
        )
        select rivals._file, _row,
            what || ' is also in ' || if(rival.file = rivals._file, '', files.name || ', ') || 'row ' || rival.row
            || ', ' || {literal(_CURES[name])}
        from rivals join files on files._file = rival.file anti join problems on
            problems._file = rivals._file and problems._row = rivals._row""")


def _reject_unknown(con: Connection, batch: Batch, name: str, column: str, target: str, key: str) -> None:
    unknown = f"(from incoming.{name} as own anti join after.{target} as known on known.{key} = own.{column})"
    if not con.execute(f"select 1 from {unknown} where {column} is not null limit 1").fetchall():
        return
    elsewhere = con.execute(
        f"""select dataset from lake.{target} where {key} in (select {column} from {unknown}) and dataset != ?
        group by all order by count(*) desc limit 1""",
        [batch.dataset],
    ).fetchall()
    cure = (
        f'The dataset "{elsewhere[0][0]}" has such ids: give it with --dataset'
        if elsewhere
        else f"Ingest its {target} first, or with it"
    )
    con.execute(
        f"""insert into problems
        select distinct _file, _row, 'the dataset "' || $1 || '" has no {target[:-1]} "' || {column} || '". ' || $2
        from {unknown} where {column} is not null""",
        [batch.dataset, cure],
    )


def _note_repeats(con: Connection, batch: Batch, what: str, rows: str, key: str) -> None:
    [(repeats,)] = con.execute(f"select sum(n - 1) from (select count(*) as n from {rows} group by {key})").fetchall()
    if repeats:
        batch.note(f"{repeats:,} rows repeat earlier {what} exactly, and count once")
