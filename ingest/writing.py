"""Write what differs from the lake's current rows, and make it visible with one marker."""

from typing import Any

import orjson

from judgelake.errors import InputError
from judgelake.ingest.batch import Batch
from judgelake.lake import schema
from judgelake.lake.current import Connection, append_query, fetch, literal
from judgelake.lake.schema import CALLS, IMPORTED, JUDGES, TABLES, Table
from judgelake.lake.store import Lake, first_call_id
from judgelake.system.hashing import canonical
from judgelake.wording.figures import counted

_RETIRED = ("judgments", "scores", "human_ratings", "choices", "matches", "responses", "prompts")
_QUESTION = "criterion || coalesce('#' || step, '')"
# A file that says nothing of a label or a slice leaves the one in the lake as it is.
_PAIRS = """
    select new.* replace (
        if(states_label or old.pair_id is null, new.label, old.label) as label,
        if(states_label or old.pair_id is null, new.label_origin, old.label_origin) as label_origin,
        if(states_label or old.pair_id is null, new.labelled_by, old.labelled_by) as labelled_by,
        if(states_label or old.pair_id is null, new.role, old.role) as role,
        coalesce(new.source, old.source) as source,
        coalesce(new.category, old.category) as category,
        coalesce(new.metadata, old.metadata) as metadata,
        coalesce(json_merge_patch(old.slices, new.slices)::text, old.slices) as slices
    ), if(new.pair_id in (from changed_pairs), null, old.easy_side) as easy_side
    from incoming.pairs as new left join before.pairs as old on old.pair_id = new.pair_id"""


def write(con: Connection, lake: Lake, batch: Batch) -> dict[str, int]:
    """Returns the number of rows written to each table."""
    run, dataset = lake.next_run(), literal(batch.dataset)
    judges = _judge_rows(con, batch)
    written = {"images": _write_images(con, lake, batch)}
    written["retired"] = sum(
        append_query(con, lake, TABLES[n], run, f"from retired.{n}", retract=True) for n in _RETIRED
    )
    incoming = {
        schema.PROMPTS: "from incoming.prompts",
        schema.RESPONSES: "select *, null::bigint as call_id from incoming.responses",
        schema.PAIRS: _PAIRS,
        schema.HUMAN_RATINGS: "from incoming.human_ratings",
        schema.JUDGMENTS: "from incoming.judgments",
        schema.SCORES: f"select *, {_QUESTION} as question from incoming.scores",
        schema.CHOICES: "select *, null::text as call_key, null::bigint as call_id from incoming.choices",
        schema.REPORTED_SCORES: "from incoming.reported_scores",
    }
    for table, query in incoming.items():
        rows = f"(select *, {dataset} as dataset, '{IMPORTED}' as judge_version from ({query}))"
        if table in (schema.JUDGMENTS, schema.SCORES):
            written[table.name] = _write_readings(con, lake, table, run, rows)
            _note_replaced(con, batch, table)
        else:
            written[table.name] = append_query(con, lake, table, run, f"select new.* {_differing(table, rows)}")
    for table in (schema.SCORES, schema.HUMAN_RATINGS):
        written[table.name] += append_query(con, lake, table, run, _following_renames(table), seq=0)
    lake.append(JUDGES, run, judges)
    written["judges"] = len(judges)
    if any(count for name, count in written.items() if name != "images"):
        details: dict[str, Any] = {"dataset": batch.dataset, "files": [source.path.name for source in batch.sources]}
        if batch.is_log:
            details |= {"is_log": True, "datasets": [batch.dataset]}
        lake.mark(run, "ingest", details)
    return written


def _same(columns: Any) -> str:
    return " and ".join(f"new.{column} is not distinct from old.{column}" for column in columns)


def _differing(table: Table, rows: str, compared: list[str] | None = None, also: str = "") -> str:
    current = f"before.{table.name}"
    if table.name in _RETIRED:
        current = f"(select old.* from {current} as old anti join retired.{table.name} as new on {_same(table.grain)})"
    return f"""
        from {rows} as new left join {current} as old on {_same(table.grain)}
        where old.run is null or not ({_same(compared or table.values)}) {also}"""


def _write_readings(con: Connection, lake: Lake, table: Table, run: int, rows: str) -> int:
    """An imported reply or cost becomes a call. A corrected one replaces its call, so spend counts once."""
    compared = [column for column in table.values if column not in ("call_id", "call_key", "reader")]
    other_call = "or (new.call_key is not null and new.call_key is distinct from old.call_key)"
    # A reading that was retracted and comes back is the same call as before.
    returning = f"""(
        select new.*, old.call_id as former_call_id from {rows} as new left join (
            select {", ".join(table.grain)}, call_key, min(call_id) as call_id from history.{table.name}
            where retracted group by all
        ) as old on {_same(table.grain)} and new.call_key = old.call_key
    )"""
    con.execute(f"""
        create or replace table to_write as
        select new.* replace (coalesce(new.call_key, old.call_key) as call_key), new.call_key is not null as has_call,
            old.run is not null as replaces,
            coalesce(old.call_id, former_call_id, if(new.call_key is null, null, {first_call_id()} + _n)) as call_id
        {_differing(table, returning, compared, other_call)}""")
    known = ("call_id", "call_key", "dataset", "judge", "judge_version", "mode", "outcome", "reply", "cost_usd")
    unknown = ", ".join(f"null as {column}" for column in CALLS.columns if column not in known)
    mode = "pairwise" if table is schema.JUDGMENTS else "pointwise"
    calls = f"""
        select call_id, call_key, dataset, chosen.judge, judge_version, reply, chosen.cost_usd, {unknown},
            '{mode}' as mode,
            if(chosen.status = 'unparseable', 'ok', chosen.status) as outcome
        from staged.{table.name} join (from to_write where has_call) as chosen using (_n)"""
    append_query(con, lake, CALLS, run, calls)
    return append_query(con, lake, table, run, "from to_write")


def _note_replaced(con: Connection, batch: Batch, table: Table) -> None:
    noun = "verdict" if table is schema.JUDGMENTS else "score"
    for judge, count in con.execute("select judge, count(*) from to_write where replaces group by all").fetchall():
        batch.note(
            f'this replaces {counted(count, noun)} of "{judge}". To compare the two, import under another --judge'
        )


def _following_renames(table: Table) -> str:
    """Scores and ratings of a response whose id moved without its content changing."""
    others = [column for column in table.grain if column != "response_id"]
    return f"""
        select new.* replace (new_id as response_id)
        from before.{table.name} as new join renamed on old_id = new.response_id
        anti join before.{table.name} as old on old.response_id = new_id and {_same(others)}
        qualify dense_rank() over (partition by new_id order by old_id) = 1"""


def _write_images(con: Connection, lake: Lake, batch: Batch) -> int:
    if not batch.media.files:
        return 0
    used = con.execute("""
        select distinct part.sha256 from (
            select unnest(content) as part from incoming.responses
            union all select unnest(list_concat(content, reference)) from incoming.prompts
        )""").fetchall()
    files = batch.media.files
    return sum(lake.add_image(sha256, files[sha256].read_bytes()) for (sha256,) in used if sha256 in files)


def _judge_rows(con: Connection, batch: Batch) -> list[dict[str, Any]]:
    """All imports under one name add up to one version."""
    try:
        weights = [{"criterion": name, "weight": float(weight)} for name, weight in batch.options.weights.items()]
    except ValueError:
        raise InputError("--weights takes numbers, as in --weights accuracy=0.7,style=0.3.") from None
    known = {row["judge"]: row for row in fetch(con, f"from lake.judges where kind = '{IMPORTED}'")}
    rows = []
    for name, found in batch.judges.items():
        old = known.get(name, {})
        pattern = batch.options.pattern or orjson.loads(old.get("settings", "{}")).get("pattern")
        criteria: list[dict[str, Any]] = weights or found["criteria"] or orjson.loads(old.get("criteria", "[]"))
        criteria = [{**each, "criterion": batch.spellings.of("criterion", each["criterion"])} for each in criteria]
        row = {
            "judge": name,
            "judge_version": IMPORTED,
            "kind": IMPORTED,
            "mode": old.get("mode", found["mode"]),
            "settings": canonical({"pattern": pattern}),
            "criteria": canonical(criteria),
        }
        if not row.items() <= old.items():
            rows.append(row)
    return rows
