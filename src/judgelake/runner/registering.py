"""Recording in the lake which version of a judge is run on which datasets."""

from collections import Counter
from collections.abc import Sequence

from judgelake.errors import InputError
from judgelake.judges.judge import Judge
from judgelake.judges.rubric import PROMPT_VERSION
from judgelake.lake import saved_settings
from judgelake.lake.current import Connection, fetch
from judgelake.lake.schema import IMPORTED, JUDGES
from judgelake.workspace import Workspace

_RUN_LAST = """
    select judge, arg_max(judge_version, run) from lake.version_runs, unnest(?::text[]) as wanted(dataset)
    where datasets is null or list_contains(datasets, dataset) group by dataset, judge"""


def register(
    con: Connection, workspace: Workspace, command: str, judges: Sequence[Judge], datasets: Sequence[str]
) -> None:
    """Each becomes the current version there once it has a usable reading, unless it was asked for by its version."""
    lake = workspace.lake
    known = {(row["judge"], row["judge_version"]): row for row in fetch(con, "from lake.judges")}
    for judge in judges:
        if datasets and (judge.name, IMPORTED) in known:
            raise InputError(f'"{judge.name}" is the name of an imported judge. Give this one another name.')
    run_last = Counter(con.execute(_RUN_LAST, [list(datasets)]).fetchall())
    rows = []
    for judge in judges:
        is_recorded = judge.row().items() <= known.get((judge.name, judge.version), {}).items()
        was_run_last = run_last[judge.name, judge.version] >= len(datasets)
        if not judge.is_pinned and not (is_recorded and was_run_last):
            rows.append(judge.row())
    lake.commit(command, {JUDGES: rows}, {"datasets": list(datasets)})
    if saved_settings.PROMPTS not in saved_settings.load(lake):
        saved_settings.save(lake, {saved_settings.PROMPTS: PROMPT_VERSION})
    workspace.save_settings([judge for judge in judges if not judge.is_pinned])
