"""Telling which datasets and tasks the user means."""

from collections.abc import Collection, Sequence

from judgelake.errors import InputError, suggest
from judgelake.lake.current import Connection

EMPTY = "the lake is empty. Load data with `judgelake ingest FILE`, or try `judgelake demo`."
# The datasets that a loaded judge recorded, or that were read from a trainer's log.
RECORDED_RUNS = """
    select unnest(from_json(details -> 'datasets', '["text"]')) from lake.runs
    where command = 'serve' or (details ->> 'is_log') = 'true'"""


def one_of(known: Collection[str], wanted: str | None) -> str:
    """The named dataset, or the only one."""
    if not known:
        raise InputError(EMPTY)
    if wanted is None and len(known) > 1:
        raise InputError(f"the lake has several datasets. Give --dataset. {suggest('', known)}")
    if wanted is not None and wanted not in known:
        raise InputError(f'there is no dataset "{wanted}". {suggest(wanted, known)}')
    return wanted or min(known)


def the_dataset(con: Connection, wanted: str | None) -> str:
    return one_of([name for (name,) in con.execute("select distinct dataset from lake.prompts").fetchall()], wanted)


def check_names(con: Connection, datasets: Sequence[str], tasks: Sequence[str]) -> None:
    known = con.execute("select distinct dataset, task from lake.prompts").fetchall()
    if not known:
        raise InputError(EMPTY)
    for dataset in datasets:
        one_of({name for name, _ in known}, dataset)
    valid = {task for dataset, task in known if not datasets or dataset in datasets}
    for task in tasks:
        if task not in valid:
            raise InputError(f'there is no task "{task}". {suggest(task, valid)}')


def recorded_runs(con: Connection) -> list[str]:
    query = f"select distinct dataset from lake.prompts where dataset in ({RECORDED_RUNS}) order by all"
    return [name for (name,) in con.execute(query).fetchall()]
