"""A dataset's results, and any query's, for the terminal."""

import json
import math
import sys
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from judgelake.figures import UNKNOWN, dollars, interval, is_known, percent, whole
from judgelake.tables import aligned, write_csv
from judgelake.warehouse.reader import Warehouse

_HEADER = ("rank", "judge", "accuracy", "95% interval", "coverage", "answered", "per 1,000 pairs", "")
Rows = Iterator[Sequence[Any]]


def results_of(warehouse: Warehouse, dataset: str) -> str:
    parts = [part(warehouse, dataset) for part in (_leaderboard, _benchmark_scores, _best_of_n)]
    return (
        "\n\n".join(filter(None, parts))
        or f'"{dataset}" has no labelled pairs with verdicts yet, so nothing is ranked.'
    )


def _leaderboard(warehouse: Warehouse, dataset: str) -> str:
    query = "from mart_leaderboard where dataset = ? order by rank nulls last, accuracy desc nulls last, judge"
    board = warehouse.sql(query, [dataset])
    tied = board["tied_with_best"].sum() > 1
    rows = [
        (
            whole(row.rank),
            row.judge,
            "n/a" if row.unsupported and not row.pairs else percent(row.accuracy),
            interval(row.ci_low, row.ci_high),
            percent(row.coverage),
            percent(row.answer_rate),
            dollars(row.cost_per_1000_pairs),
            "*" if tied and is_known(row.rank) and row.tied_with_best else "",
        )
        for row in board.itertuples()
    ]
    notes = ["* cannot be told from the best."] if tied else []
    if board["rank"].isna().any():
        notes.append(f"{UNKNOWN} covers under 95% of the labelled pairs, so it is ranked only in the tasks it covers.")
    return "\n".join([aligned(_HEADER, rows), *notes]) if rows else ""


def _benchmark_scores(warehouse: Warehouse, dataset: str) -> str:
    scores = warehouse.sql(
        """select subject, if(subject_kind = 'judge', null, judge) as judge, metric, value from mart_benchmark_scores
        where dataset = ? and level < 2 and benchmark != 'mmrb2' order by subject, judge, level, metric""",
        [dataset],
    )
    rows = [(r.subject, r.judge if is_known(r.judge) else "", r.metric, f"{r.value:.4g}") for r in scores.itertuples()]
    return aligned(("subject", "scored by", "official metric", "value"), rows) if rows else ""


def _best_of_n(warehouse: Warehouse, dataset: str) -> str:
    best = warehouse.sql(
        """from mart_best_of_n where dataset = ? and aggregation in ('outcome', 'mean') and n > 1
        qualify row_number() over (partition by task, judge, aggregation order by samples desc, pools desc, n desc) = 1
        order by task, value desc, judge""",
        [dataset],
    )
    rows = [
        (r.task, r.judge, r.aggregation, r.n, r.pools, *(f"{value:.4g}" for value in (r.value, r.random, r.oracle)))
        for r in best.itertuples()
    ]
    return aligned(("task", "judge", "by", "n", "pools", "best of n", "random", "oracle"), rows) if rows else ""


def print_rows(header: Sequence[str], rows: Rows, output: str) -> None:
    if output == "csv":
        write_csv(sys.stdout, header, rows)
    elif output == "table":
        print(aligned(header, ([f"{c:.6g}" if isinstance(c, float) else c for c in row] for row in rows)))
    else:
        sys.stdout.write("[")
        for number, row in enumerate(rows):
            record = {name: _for_json(cell) for name, cell in zip(header, row, strict=True)}
            sys.stdout.write(("," if number else "") + "\n" + json.dumps(record, default=str))
        print("\n]")


def _for_json(cell: Any) -> Any:
    if isinstance(cell, Decimal):
        return int(cell) if cell == int(cell) else float(cell)
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
