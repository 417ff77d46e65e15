"""Reading the results."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from judgelake import flags
from judgelake.api.arguments import (
    Basis,
    Criterion,
    Dataset,
    Datasets,
    Names,
    Where,
    names_of,
)
from judgelake.api.stages import build, checked
from judgelake.errors import InputError
from judgelake.flags import Flag, as_flags, switch
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    from judgelake.advice.answer import Answer
    from judgelake.advice.gate import Gate
    from judgelake.warehouse.marts import Marts
    from judgelake.warehouse.reader import Warehouse

Scope = Annotated[str | None, Flag("SCOPE", "all, main, widest, shared, common, held_out, working or task:NAME")]
Margin = Annotated[float, Flag("POINTS", "accuracy to trade for cost", flags.points)]


@dataclass(frozen=True)
class Rows:
    """No columns for a statement that returns nothing."""

    columns: Sequence[str]
    rows: Iterator[Sequence[Any]]


def marts_of(warehouse: "Warehouse", dataset: str | None) -> "Marts":
    from judgelake.lake.datasets import one_of
    from judgelake.warehouse.marts import Marts, datasets_of

    return Marts(warehouse, one_of(datasets_of(warehouse), dataset))


@as_flags
def answer(
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    scope: Scope = None,
    basis: Basis = None,
    margin: Margin = 2,
    criterion: Criterion = None,
) -> "Answer":
    """Which judge to use, how sure that is, and what it costs. Builds and checks first, if needed."""
    from judgelake.advice.answer import answer_for

    return answer_for(marts_of(checked(Workspace.locate(workspace)), dataset), scope, basis, margin, criterion)


@as_flags
def report(
    file: Annotated[str | os.PathLike[str], Flag("FILE.html", "where to write it", name="file")],
    workspace: Where = None,
    dataset: Datasets = None,
    *,
    scope: Scope = None,
    basis: Basis = None,
    margin: Margin = 2,
    criterion: Criterion = None,
) -> Path:
    """Write the answer as one HTML file that opens offline."""
    from judgelake.dashboards.report import render
    from judgelake.warehouse.marts import datasets_of

    path, found = Path(file), Workspace.locate(workspace)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the report's name must end in .html.")
    warehouse = checked(found)
    wanted: Sequence[str | None] = names_of(dataset) or datasets_of(warehouse) or [None]
    html = render(
        found.lake, warehouse, [marts_of(warehouse, name).dataset for name in wanted], scope, basis, margin, criterion
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(html, encoding="utf-8")
    return path


@as_flags
def gate(
    judge: Annotated[str | None, Flag("NAME", "the judge to check; with --generator, the one to go by")] = None,
    workspace: Where = None,
    dataset: Dataset = None,
    *,
    task: Annotated[str | None, Flag("NAME", "default: the mean over tasks")] = None,
    min_accuracy: Annotated[float | None, Flag("SHARE", "such as 0.75 or 75%", flags.share)] = None,
    against: Annotated[Names, Flag("NAME", 'a judge, NAME@VERSION, "previous" or a generator', repeats=True)] = None,
    max_drop: Annotated[
        float | None, Flag("POINTS", "with --against: the loss to rule out (default 10)", flags.points)
    ] = None,
    basis: Annotated[str, Flag(None, "how ties count", choices=flags.BASES)] = "strict",
    min_kappa: Annotated[float | None, Flag("K", "for a grader of pass or fail", flags.kappa)] = None,
    min_true_pass_rate: Annotated[
        float | None, Flag("SHARE", "the share of the labelled passes that a grader gets right", flags.share)
    ] = None,
    min_true_fail_rate: Annotated[
        float | None, Flag("SHARE", "the share of the labelled fails that a grader gets right", flags.share)
    ] = None,
    criterion: Criterion = None,
    generator: Annotated[str | None, Flag("NAME", "the checkpoint to check, --against an earlier one")] = None,
    require_corrected: Annotated[bool, switch("pass only on a random draw of labels")] = False,
    trust_judge: Annotated[bool, switch("let a judge alone pass a checkpoint")] = False,
) -> "Gate":
    """Whether a judge reaches these figures and is no worse than others; or whether a generator is no worse."""
    from judgelake.advice.decisions.gate import Rules
    from judgelake.advice.evidence.generators import Focus
    from judgelake.advice.gate import Demands, gate_for, generator_gate

    of_grader = {"kappa": min_kappa, "true_pass_rate": min_true_pass_rate, "true_fail_rate": min_true_fail_rate}
    least = {name: value for name, value in {"accuracy": min_accuracy, **of_grader}.items() if value is not None}
    rules = Rules(None if max_drop is None else max_drop / 100, trust_judge, require_corrected)
    if max_drop is not None and not against:
        raise InputError("--max-drop needs --against, to name what the loss is measured from.")
    if trust_judge and require_corrected:
        raise InputError("--trust-judge lets a judge pass a checkpoint alone, which --require-corrected forbids.")
    if generator is not None:
        if least or not against:
            raise InputError("--generator needs --against, to name the earlier one. It takes no --min-… flag.")
        marts = marts_of(checked(Workspace.locate(workspace)), dataset)
        return generator_gate(marts, Focus(criterion, task, judge), generator, names_of(against), rules)
    if judge is None or require_corrected or trust_judge:
        raise InputError("give --judge NAME to check a judge, or --generator NAME to check a checkpoint.")
    if not (least or against) or ("accuracy" in least and len(least) > 1):
        raise InputError(
            "give --min-accuracy, --against, or both. For a grader, give --against or any of --min-kappa, "
            "--min-true-pass-rate and --min-true-fail-rate."
        )
    marts = marts_of(checked(Workspace.locate(workspace)), dataset)
    return gate_for(marts, judge, task, basis, criterion, Demands(least, names_of(against), rules))


@contextmanager
def sql(
    query: Annotated[str, Flag("QUERY", 'such as "show tables"', name="query")], workspace: Where = None
) -> Iterator[Rows]:
    """A query's rows, streamed. For a DataFrame, use `Warehouse.sql`."""
    import duckdb

    from judgelake.lake.current import scratch_database
    from judgelake.warehouse.reader import Damaged, Warehouse, create_views

    try:
        warehouse = Warehouse(workspace)
    except Damaged:
        warehouse = build(workspace)
    with scratch_database() as con:
        create_views(con, warehouse)
        try:
            result = con.sql(query)
            batches = result.to_arrow_reader(4096) if result is not None else ()
            rows = chain.from_iterable(map(_rows_of, batches))
            yield Rows(result.columns if result is not None else (), rows)
        except duckdb.Error as error:
            raise InputError(f'{error}\n`judgelake sql "show tables"` lists the facts and marts.') from None


def _rows_of(batch: Any) -> Iterator[tuple[Any, ...]]:
    columns = [column.to_pylist() for column in batch.columns]
    return zip(*columns, strict=True)
