"""The four stages, each of which can be called alone."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from judgelake.api.arguments import Judges, Names, Where, judges_of, judging_terms, names_of
from judgelake.api.values import as_flags
from judgelake.calls.selection import Selection
from judgelake.errors import InputError, suggest
from judgelake.ingest.options import Options
from judgelake.wording.notes import say
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    from judgelake.calls.dispatch import Tally
    from judgelake.calls.estimate import Estimate
    from judgelake.calls.judging import Judged
    from judgelake.calls.run import Terms
    from judgelake.ingest.load import Ingested
    from judgelake.judges.judge import Judge
    from judgelake.warehouse.findings import Finding
    from judgelake.warehouse.reader import Warehouse


@as_flags
def ingest(data: Any, workspace: Where = None, dataset: str | None = None, **options: Any) -> Ingested:
    """`data` is a path, a list of paths, a DataFrame, an Arrow table, a Hugging Face dataset or a list of dictionaries.

    `options` are the flags of `judgelake ingest`, such as `labels={"0": "A", "1": "B"}`.
    """
    from judgelake.ingest import load
    from judgelake.ingest.reading.frames import dataset_for, source_of

    known = [field.name for field in fields(Options)]
    for name in options.keys() - set(known):
        raise InputError(f'there is no option "{name}". {suggest(name, known)}')
    options = {name: value for name, value in options.items() if value is not None}
    options |= {name: names_of(options.get(name)) for name in ("slice", "criteria")}
    paths = [data] if _is_path(data) else data
    if isinstance(paths, list | tuple) and paths and all(map(_is_path, paths)):
        return load.ingest(Workspace.locate(workspace), list(map(os.fspath, paths)), Options(dataset, **options))
    # The caller's own code made these rows, so they may name any file that it can read.
    options.setdefault("image_root", Path(Path.cwd().anchor))
    source = source_of(data)
    return load.ingest(Workspace.locate(workspace), source, Options(dataset or dataset_for(source), **options))


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


@as_flags
def judge(
    judges: Judges = None,
    workspace: Where = None,
    dataset: Names = None,
    *,
    task: Names = None,
    samples: int | None = None,
    limit: int | None = None,
    max_cost: float | None = None,
    executor: str = "auto",
    race: bool = False,
    margin: float | None = None,
    batch: bool = False,
    no_wait: bool = False,
) -> list[Judged]:
    """Make the missing calls. If any fails, this raises once the rest are saved.

    A `race` stops the judges that are shown to be more than `margin` points behind. A `batch` costs half, and may
    take a day.
    """
    from judgelake.calls import judging
    from judgelake.calls.run import raise_failures

    found = Workspace.locate(workspace)
    selection = Selection(names_of(dataset), names_of(task), samples, limit)
    terms = judging_terms(executor, max_cost, race, margin, batch, no_wait)
    tallies = judged(found, judges_of(found, judges), selection, terms)
    raise_failures(tallies)
    return judging.records_of(tallies)


def judged(workspace: Workspace, judges: Sequence[Judge], selection: Selection, terms: Terms) -> dict[str, Tally]:
    from judgelake.calls import judging

    if terms.race_margin is None:
        return judging.judge(workspace, judges, selection, terms)
    from judgelake.calls import racing

    # Labels that come from ratings are made by the build.
    return racing.race(workspace, built(workspace), judges, selection, terms)


@as_flags
def dry_run(
    judges: Judges = None,
    workspace: Where = None,
    dataset: Names = None,
    *,
    task: Names = None,
    samples: int | None = None,
    limit: int | None = None,
) -> list[Estimate]:
    """The calls that `judge` would make, and their cost."""
    from judgelake.calls import estimate

    found = Workspace.locate(workspace)
    selection = Selection(names_of(dataset), names_of(task), samples, limit)
    return estimate.dry_run(found.lake, judges_of(found, judges), selection)


def build(workspace: Where = None, *, full: bool = False) -> Warehouse:
    """Build facts and marts with dbt, and publish them. Unless `full`, unchanged datasets are not built again."""
    from judgelake.warehouse.build import prepared

    with prepared(Workspace.locate(workspace)) as builder:
        return builder.build(full=full)


def check(workspace: Where = None) -> list[Finding]:
    """Read every file of the lake again, build if needed, and check the data with Great Expectations."""
    from judgelake.expectations import checkpoint

    found = Workspace.locate(workspace)
    found.verify_lake(thorough=True)
    return checkpoint.run(found, built(found, checkpoint.load))


def built(workspace: Workspace, meanwhile: Callable[[], object] = bool) -> Warehouse:
    """A build that is up to date with the lake, the settings and the models."""
    from judgelake.warehouse.build import prepared
    from judgelake.warehouse.freshness import fresh_build

    with suppress(PermissionError):
        workspace.save_settings()
    if warehouse := fresh_build(workspace):
        return warehouse
    with prepared(workspace) as builder:
        return builder.build(meanwhile)


def checked(workspace: Workspace) -> Warehouse:
    """An answer that others act on must not come from an old or an unchecked build."""
    from judgelake.expectations import checkpoint

    warehouse = built(workspace, checkpoint.load)
    if checkpoint.is_due(workspace, warehouse):
        say("Checking the data.")
        checkpoint.run(workspace, warehouse)
    return warehouse
