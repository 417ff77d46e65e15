"""Drawing what people should label next. The draw is recorded, so that no other label can pass for part of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from judgelake.errors import InputError, suggest
from judgelake.lake import locks
from judgelake.lake.current import Connection, append_query, scalar, scratch_database, snapshot
from judgelake.lake.schema import DRAWS
from judgelake.lake.store import Lake
from judgelake.warehouse.marts import Marts
from judgelake.warehouse.reader import create_views
from judgelake.warehouse.versions import display_name

LEAST_DISPUTED = 30
# `has_label` leaves out labels that were asked for because judges disagreed.
_ITEMS = {
    "pairs": """
        select dataset, task, cluster_id, pair_id, null::text as response_id, null::text as generator,
            label is not null or no_label_reason in ('spread', 'midpoint', 'no_majority') as has_label
        from fct_pairs""",
    "responses": """
        select dataset, responses.task, cluster_id, null::text as pair_id, response_id, generator,
            coalesce(rated.criteria, []) || if(correct is null, [], ['overall']) as marked,
            len(marked) > 0 and list_has_all(marked, coalesce(asked.criteria, [])) as has_label
        from fct_responses as responses join fct_prompts using (dataset, prompt_id)
        left join (
            select dataset, response_id, list(lower(criterion)) as criteria from fct_human_ratings
            where rating is not null group by all
        ) as rated using (dataset, response_id)
        left join (
            select dataset, list(distinct lower(criterion)) as criteria from fct_grades where is_labelled group by all
        ) as asked using (dataset)
        where role = 'candidate' or len(marked) > 0 or response_id in (select response_id from fct_grades)""",
}
_VERDICTS = {
    "pairs": """
        select dataset, pair_id as item_id, judge, judge_version,
            [forward_verdict, reverse_verdict]::text as said
        from fct_pair_results where slots > 0""",
    "responses": """
        select dataset, response_id as item_id, judge, judge_version,
            list(judge_passes order by criterion)::text as said
        from fct_grade_versions group by all""",
}
_ORDER = "md5('sample ' || cluster_id)"


@dataclass(frozen=True)
class Drawn:
    """`ids` are those of the pairs or responses drawn, and `to_label` those of them that lack a label."""

    method: str
    subject: str
    population: int
    disputed: int | None
    ids: tuple[str, ...]
    to_label: tuple[str, ...]
    dataset: str
    # The judge that was asked to label the draw, and how many of its items that labelled.
    labelled_by: str | None = None
    model_labels: int = 0


def usual_subject(marts: Marts) -> str:
    return "pairs" if marts.mart("mart_datasets")["pairs"].sum() else "responses"


def draw(
    lake: Lake, marts: Marts, tasks: Sequence[str], subject: str | None, count: int | None, judges: Sequence[str]
) -> Drawn:
    """Without `count`, the labels that exist are the draw. With `judges`, it is from where those disagree."""
    sizes = marts.mart("mart_datasets")
    for task in set(tasks) - set(sizes["task"]):
        raise InputError(f'there is no task "{task}". {suggest(task, sizes["task"])}')
    subject = subject or usual_subject(marts)
    method = "disagreement" if judges else "random"
    if count is None:
        method = "existing"
    with locks.hold_changes(lake), scratch_database() as con:
        create_views(con, marts.warehouse)
        con.execute(
            f"""create table items as select *, coalesce(pair_id, response_id) as item_id, null::bool as is_disputed
            from ({_ITEMS[subject]}) where dataset = $1 and (len($2::text[]) = 0 or list_contains($2::text[], task))""",
            [marts.dataset, list(tasks)],
        )
        if not scalar(con, "select count(*) from items"):
            raise InputError(f'"{marts.dataset}" has no {subject} to draw from.')
        versions = _mark_disputed(con, marts, subject, judges) if judges else []
        generators = scalar(con, "select count(*) from (select distinct generator from items)")
        con.execute(
            f"create table drawn as select *, {_is_drawn(method, count or 0, generators)} as is_drawn from items"
        )
        chosen = con.execute(f"select item_id, has_label from drawn where is_drawn order by {_ORDER}, 1").fetchall()
        if not chosen:
            lack = f"the judges agree on all the unlabelled {subject}" if judges else f"no {subject} have a label"
            raise InputError(f"{lack}, so there is nothing to record.")
        _record(con, lake, marts.dataset, method, versions)
        population, disputed = con.execute("select count(*), sum(is_disputed::int) from drawn").fetchall()[0]
    ids, to_label = tuple(name for name, _ in chosen), tuple(name for name, has_label in chosen if not has_label)
    return Drawn(method, subject, population, disputed, ids, to_label, marts.dataset)


def _is_drawn(method: str, count: int, generators: int) -> str:
    """A larger draw contains a smaller one. A random draw takes whole prompts, and as many from each generator."""
    if method == "existing":
        return "has_label"
    if method == "random" and generators <= count:
        return f"rank() over (partition by generator order by {_ORDER}) <= {math.ceil(count / generators)}"
    if method == "random":
        return f"rank() over (order by {_ORDER}) <= {count}"
    place = "row_number() over (partition by is_disputed order by md5('sample ' || item_id))"
    return f"is_disputed and {place} <= {max(count, LEAST_DISPUTED)}"


def _mark_disputed(con: Connection, marts: Marts, subject: str, judges: Sequence[str]) -> list[tuple[str, str]]:
    """Keeps the unlabelled items that all the judges attempted, and returns each judge's name and version."""
    names = list({display_name(marts, name) for name in judges})
    if not 2 <= len(names) <= 4:
        raise InputError("--where-disagree takes two to four judges. More would disagree nearly everywhere.")
    con.execute(
        "create table versions as from dim_dataset_judges where dataset = ? and list_contains(?, display_name)",
        [marts.dataset, names],
    )
    con.execute(f"""
        create or replace table items as
        select items.* replace (said.is_disputed as is_disputed) from items join (
            select item_id, min(said) != max(said) as is_disputed
            from ({_VERDICTS[subject]}) semi join versions using (dataset, judge, judge_version)
            group by item_id having count(*) = {len(names)}
        ) as said using (item_id)
        where not has_label""")
    if not scalar(con, "select count(*) from items"):
        raise InputError(f"no unlabelled {subject} have been judged by all of them. Run `judgelake judge` first.")
    return con.execute("select judge, judge_version from versions order by all").fetchall()


def _record(con: Connection, lake: Lake, dataset: str, method: str, versions: list[tuple[str, str]]) -> None:
    with snapshot(lake, tables=[DRAWS]) as before:
        number = scalar(before, "select coalesce(max(draw), 0) + 1 from history.draws where dataset = ?", [dataset])
    rows = "select *, ?::int as draw, ? as method, ?::text[] as judges, ?::text[] as judge_versions from drawn"
    run, values = lake.next_run(), [number, method, [name for name, _ in versions], [v for _, v in versions]]
    append_query(con, lake, DRAWS, run, rows, values)
    lake.mark(run, "sample", {"datasets": [dataset]})
