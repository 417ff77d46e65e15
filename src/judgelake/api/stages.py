"""The four stages, each of which can be called alone."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any

from judgelake.api.arguments import (
    Batch,
    Data,
    Datasets,
    ExecutorName,
    Judges,
    Limit,
    MaxCost,
    NoWait,
    Race,
    RaceMargin,
    Samples,
    Tasks,
    Where,
    judges_of,
    judging_options,
    names_of,
)
from judgelake.errors import InputError, suggest
from judgelake.flags import as_flags, switch
from judgelake.ingest.options import Options
from judgelake.runner.selection import Selection
from judgelake.wording.notes import say
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    from judgelake.ingest.load import Ingested
    from judgelake.judges.judge import Judge
    from judgelake.runner.estimate import Estimate
    from judgelake.runner.progress import Judged, Tally
    from judgelake.runner.runner import RunOptions
    from judgelake.warehouse.findings import Finding
    from judgelake.warehouse.reader import Warehouse


@as_flags
def ingest(
    data: Data, workspace: Where = None, dataset: str | None = None, **options: Annotated[Any, Options]
) -> "Ingested":
    """`data` is a path, a list of paths, a DataFrame, an Arrow table, a Hugging Face dataset or a list of dictionaries.

    `options` are the flags of `judgelake ingest`, such as `labels={"0": "A", "1": "B"}`.
    """
    from judgelake.ingest import load
    from judgelake.ingest.reading.frames import dataset_for, source_of

    known = [field.name for field in fields(Options)]
    for name in options.keys() - set(known):
        raise InputError(f'there is no option "{name}". {suggest(name, known)}')
    options = {name: value for name, value in options.items() if value is not None}
    options |= {name: names_of(options.get(name)) for name in ("slice", "criteria", "scores")}
    paths = [data] if _is_path(data) else data
    if isinstance(paths, list | tuple) and paths and all(map(_is_path, paths)):
        return load.ingest(Workspace.locate(workspace), list(map(os.fspath, paths)), Options(dataset, **options))
    source = source_of(data)
    return load.ingest(Workspace.locate(workspace), source, Options(dataset or dataset_for(source), **options))


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


@as_flags
def judge(
    judges: Judges = None,
    workspace: Where = None,
    dataset: Datasets = None,
    *,
    task: Tasks = None,
    samples: Samples = None,
    limit: Limit = None,
    max_cost: MaxCost = None,
    executor: ExecutorName = "auto",
    race: Race = False,
    margin: RaceMargin = None,
    batch: Batch = False,
    no_wait: NoWait = False,
) -> "list[Judged]":
    """Make the missing calls. If any fails, this raises once the rest are saved.

    A `race` stops the judges that are shown to be more than `margin` points behind. A `batch` costs half, and may
    take a day.
    """
    from judgelake.runner.progress import raise_failures, records_of

    found = Workspace.locate(workspace)
    selection = Selection(names_of(dataset), names_of(task), samples, limit)
    options = judging_options(executor, max_cost, race, margin, batch, no_wait)
    tallies = judged(found, judges_of(found, judges), selection, options)
    raise_failures(tallies)
    return records_of(tallies)


def judged(
    workspace: Workspace, judges: "Sequence[Judge]", selection: Selection, options: "RunOptions"
) -> "dict[str, Tally]":
    from judgelake.runner import judging

    if options.race_margin is None:
        return judging.judge(workspace, judges, selection, options)
    from judgelake.runner import racing

    # Labels that come from ratings are made by the build.
    return racing.race(workspace, built(workspace), judges, selection, options)


@as_flags
def dry_run(
    judges: Judges = None,
    workspace: Where = None,
    dataset: Datasets = None,
    *,
    task: Tasks = None,
    samples: Samples = None,
    limit: Limit = None,
) -> "list[Estimate]":
    """The calls that `judge` would make, and their cost."""
    from judgelake.runner import estimate

    found = Workspace.locate(workspace)
    selection = Selection(names_of(dataset), names_of(task), samples, limit)
    return estimate.dry_run(found.lake, judges_of(found, judges), selection)


def build(
    workspace: Where = None, *, full: Annotated[bool, switch("also build the datasets that have not changed")] = False
) -> "Warehouse":
    """Build facts and marts with dbt, and publish them. Unless `full`, unchanged datasets are not built again."""
    from judgelake.warehouse.build import prepared

    with prepared(Workspace.locate(workspace)) as builder:
        return builder.build(full=full)


def check(workspace: Where = None) -> "list[Finding]":
    """Read every file of the lake again, build if needed, and check the data with Great Expectations."""
    from judgelake.expectations import checkpoint

    found = Workspace.locate(workspace)
    found.verify_lake(thorough=True)
    return checkpoint.run(found, built(found, checkpoint.load))


def built(workspace: Workspace, meanwhile: Callable[[], object] = bool) -> "Warehouse":
    """A build that is up to date with the lake, the settings and the models."""
    from judgelake.warehouse.build import prepared
    from judgelake.warehouse.freshness import fresh_build

    with suppress(PermissionError):
        workspace.save_settings()
    if warehouse := fresh_build(workspace):
        return warehouse
    with prepared(workspace) as builder:
        return builder.build(meanwhile)


def checked(workspace: Workspace) -> "Warehouse":
    """An answer that others act on must not come from an old or an unchecked build."""
    from judgelake.expectations import checkpoint

    warehouse = built(workspace, checkpoint.load)
    if checkpoint.is_due(workspace, warehouse):
        say("Checking the data.")
        checkpoint.run(workspace, warehouse)
    return warehouse
