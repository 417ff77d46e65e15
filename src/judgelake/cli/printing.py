"""Records as text for the terminal."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from judgelake.advice.judges import marks_of
from judgelake.advice.sentences.best_of_n import cautions
from judgelake.advice.sentences.choice import standing
from judgelake.replies.reading import STATUSES
from judgelake.warehouse.findings import Finding, data_docs
from judgelake.warehouse.reader import Warehouse, details
from judgelake.wording.figures import dollars, interval, is_known, percent, whole
from judgelake.wording.tables import aligned, printable, write_csv
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from judgelake.advice.status import Status
    from judgelake.api import Result
    from judgelake.runner.estimate import Estimate
    from judgelake.warehouse.marts import Marts

PRINTED_ROWS = 5
_HEADER = ("rank", "judge", "accuracy", "95% interval", "coverage", "answered", "per 1,000 pairs", "")
Rows = Iterator[Sequence[Any]]


def results_of(result: Result) -> str:
    """The tables that have rows, and then the answer, unless only candidates were scored."""
    from judgelake.warehouse.marts import Marts

    marts = Marts(result.warehouse, result.dataset)
    drawn = [
        _leaderboard(result, marks_of(marts)),
        _benchmark_scores(result.warehouse, result.dataset),
        _best_of_n(marts),
    ]
    tables = list(filter(None, drawn))
    has_answer = result.answer.scope or result.answer.tables or not tables
    return "\n\n".join([*tables, *([str(result.answer)] if has_answer else [])])


def _leaderboard(result: Result, marks: Mapping[str, str]) -> str:
    rows = [
        (
            whole(row.rank),
            f"{row.judge} (!)" if row.judge in marks else row.judge,
            "n/a" if row.unsupported and not row.pairs else percent(row.accuracy),
            interval(row.ci_low, row.ci_high),
            percent(row.coverage),
            percent(row.answer_rate),
            dollars(row.cost_per_1000_pairs),
            standing(row),
        )
        for row in result.leaderboard.itertuples()
    ]
    notes = [printable(f"(!) {judge} {reason}.") for judge, reason in marks.items()]
    return "\n".join([aligned(_HEADER, rows), *notes]) if rows else ""


def _benchmark_scores(warehouse: Warehouse, dataset: str) -> str:
    scores = warehouse.sql(
        """select subject, if(subject_kind = 'judge', null, judge) as judge, metric, value from mart_benchmark_scores
        where dataset = ? and level < 2 and benchmark != 'mmrb2' order by subject, judge, level, metric""",
        [dataset],
    )
    rows = [(r.subject, r.judge if is_known(r.judge) else "", r.metric, f"{r.value:.4g}") for r in scores.itertuples()]
    return aligned(("judge or generator", "scored by", "official metric", "value"), rows) if rows else ""


def _best_of_n(marts: Marts) -> str:
    best = marts.sql(
        """from mart_best_of_n where dataset = $dataset and aggregation in ('outcome', 'mean') and is_main_n and n > 1
        qualify samples = max(samples) over (partition by task, judge, aggregation)
        order by task, rests_on_failures, all_value desc, judge"""
    )
    rows = []
    for r in best.itertuples():
        values = [f"{value:.4g}" for value in (r.all_value, r.all_random, r.all_oracle)]
        rows.append((r.task, r.judge, r.aggregation, r.n, r.all_pools, *values))
    header = ("task", "judge", "by", "n", "prompts", "best of n", "a random pick", "a perfect pick")
    return "\n".join([aligned(header, rows), *map(printable, cautions(best))]) if rows else ""


def findings_text(workspace: Workspace, findings: Sequence[Finding]) -> str:
    lines = []
    for finding in findings:
        more = [f"and {finding.count - PRINTED_ROWS:,} more"] if finding.count > PRINTED_ROWS else []
        lines.append(f"{finding.severity.upper()} {finding.check} in {finding.dataset}: {finding.summary}")
        lines += [f"    {line}" for line in (*finding.rows[:PRINTED_ROWS], *more, finding.advice)]
    failures = sum(finding.severity == "failure" for finding in findings)
    checks = (details(Warehouse(workspace), "checks") or {}).get("checks", ())
    lines.append(
        f"{len(checks)} checks: {failures} failed, {len(findings) - failures} warned. "
        f"Data Docs: {data_docs(workspace) / 'index.html'}"
    )
    return "\n".join(map(printable, lines))


def estimates_table(estimates: Sequence[Estimate], can_batch: bool = False) -> str:
    has_batches = can_batch and any(each.batch_cost for each in estimates)
    of_batches = ["with --batch"] if has_batches else []
    header = ("judge", "planned", "missing calls", "estimated cost", *of_batches, "basis")
    rows = []
    for each in estimates:
        in_batches = dollars(each.batch_cost) if each.batch_cost else ""
        halved = [in_batches] if has_batches else []
        rows.append(
            (each.judge, whole(each.planned), whole(each.missing_calls), dollars(each.cost), *halved, each.basis)
        )
    return aligned(header, rows)


def probes_table(results: pd.DataFrame) -> str:
    rows = [
        (
            r.judge,
            r.task,
            f"{r.probe}, on {r.criterion}" if is_known(r.criterion) else r.probe,
            r.result,
            percent(r.rate),
            interval(r.ci_low, r.ci_high),
            f"{r.limit_rate:.0%}",
            r.prompts,
        )
        for r in results.itertuples()
    ]
    return aligned(("judge", "task", "probe", "result", "copy wins", "95% interval", "limit", "prompts"), rows)


def status_text(status: Status) -> str:
    if not (status.datasets or status.spend):
        return "The lake is empty. Load data with `judgelake ingest FILE`, or try `judgelake demo`."
    spend = [(each.judge, each.calls, dollars(each.cost), each.unpriced_calls) for each in status.spend]
    batches = [(*each[:3], f"{each.sent_at:%Y-%m-%d %H:%M}", dollars(each.reserved or None)) for each in status.batches]
    total = dollars(status.total_spend) + ("" if status.is_spend_complete else " (incomplete)")
    sections: dict[str, tuple[Sequence[str], Sequence[Sequence[Any]]]] = {
        "Data": (("dataset", "prompts", "pairs", "given labels", "candidates"), status.datasets),
        "Latest run of each judge": (("judge", "state", "calls ended", "planned"), status.progress),
        "Open batches": (("judge", "batch", "requests", "sent (UTC)", "held against --max-cost"), batches),
        "Verdicts and scores": (
            ("dataset", "judge", *STATUSES),
            [(*r[:2], *r.by_status.values()) for r in status.readings],
        ),
        "Failed calls, retried ones included": (("judge", "cause", "calls", "latest"), status.failures),
        f"Spend: {total}": (("judge", "calls", "spend", "calls without a price"), spend),
    }
    tables = [f"{title}\n{aligned(header, map(_counts, rows))}" for title, (header, rows) in sections.items() if rows]
    return "\n\n".join([*tables, *map(printable, status.notes)])


def _counts(row: Sequence[Any]) -> list[Any]:
    return [whole(cell) if isinstance(cell, int) else cell for cell in row]


def _rounded(row: Sequence[Any]) -> list[Any]:
    return [f"{cell:.6g}" if isinstance(cell, float) else cell for cell in row]


def print_rows(header: Sequence[str], rows: Rows, output: str) -> None:
    if output == "csv":
        write_csv(sys.stdout, header, rows)
    elif output == "table":
        print(aligned(header, map(_rounded, rows)))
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
