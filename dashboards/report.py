"""The answer as one HTML file. It has no script, and loads nothing."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import vl_convert

from dashboards import charts
from dashboards.answer import answer
from dashboards.data import Data, scope_name
from dashboards.glossary import Term, term
from dashboards.templating import TEMPLATES
from judgelake.warehouse.reader import Warehouse, details


@dataclass(frozen=True)
class Rows:
    terms: list[Term]
    cells: list[list[str]]


@dataclass(frozen=True)
class Block:
    title: str
    rows: Rows | None
    note: str = ""
    chart: str | None = None

    @property
    def folded(self) -> bool:
        return self.rows is not None and len(self.rows.cells) > 30


def render(warehouse: Warehouse, datasets: Sequence[str], margin: float) -> str:
    built = details(warehouse) or {}
    pages = []
    for data in (Data(warehouse, dataset) for dataset in datasets):
        scope = data.scopes[0] if data.scopes else None
        blocks = [*(_ranking(data, scope) if scope else ()), *_evidence(data)]
        pages.append(
            {
                "dataset": data.dataset,
                "scope": f"Ranked on: {scope_name(scope).lower()}. " if scope else "",
                "findings": data.findings,
                "answer": scope and answer(data, scope, margin),
                "blocks": [block for block in blocks if block.rows],
            }
        )
    when = built["built_at"][:16].replace("T", " at ") + " UTC"
    return TEMPLATES.get_template("report.html").render(pages=pages, built=when, version=built["judgelake_version"])


def _rows(frame: pd.DataFrame, columns: str) -> Rows | None:
    names = columns.split()
    terms = [term(name) for name in names]
    if "gap" in names:
        terms = [
            replace(found, kind="points") if name.startswith("ci_") else found
            for name, found in zip(names, terms, strict=True)
        ]
    cells = [
        [t.written(value) for t, value in zip(terms, row, strict=True)] for row in frame[names].itertuples(index=False)
    ]
    return Rows(terms, cells) if cells else None


def _picture(chart: Any) -> str:
    """As an image, an SVG can run nothing and fetch nothing."""
    svg = vl_convert.vegalite_to_svg(
        chart.properties(width=680, padding=12).configure_axis(labelFontSize=12).to_dict(), allowed_base_urls=[]
    )
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _ranking(data: Data, scope: str) -> Iterator[Block]:
    ranking = data.ranking(scope)
    ranked = ranking[ranking["rank"].notna()]
    yield Block(
        "Ranking",
        _rows(ranking, "rank judge accuracy ci_low ci_high tied_with_best coverage answer_rate cost_per_1000_pairs"),
        "Each bar is a 95% interval. The dashed line is what a coin would get.",
        _picture(charts.intervals(data, ranked, "accuracy", "Accuracy", 0.5)) if len(ranked) else None,
    )
    by_task = _rows(
        data.mart("mart_task_accuracy", "task, rank nulls last, judge"),
        "task judge pairs accuracy ci_low ci_high answer_rate",
    )
    yield Block("Accuracy by task", by_task, chart=_picture(charts.task_grid(data, list(ranking["judge"]))))
    strategies = data.mart("mart_strategies", "accuracy_when_choosing desc, strategy", scope=scope)
    priced = strategies[strategies["cost_per_1000_pairs"].notna()]
    yield Block(
        "Ways to use the judges",
        _rows(strategies, "strategy is_chosen accuracy ci_low ci_high accuracy_when_choosing cost_per_1000_pairs"),
        "Strategies are chosen on one half of the prompts, and their accuracy is measured on the other.",
        _picture(charts.cost_frontier(data, priced)) if priced["cost_per_1000_pairs"].gt(0).any() else None,
    )
    for title, mart, columns in (
        ("Position bias", "mart_position_bias", "first_rate ci_low ci_high consistency"),
        ("Bias towards images", "mart_modality_bias", "image_preferred_pairs text_preferred_pairs gap ci_low ci_high"),
        (
            "Bias towards length",
            "mart_length_bias",
            "longer_preferred_pairs shorter_preferred_pairs gap ci_low ci_high",
        ),
    ):
        yield Block(title, _rows(data.mart(mart, "judge, task"), f"judge task {columns}"))


def _evidence(data: Data) -> Iterator[Block]:
    yield Block(
        "Benchmark scores",
        _rows(data.mart("mart_benchmark_scores", "subject, level, metric"), "subject judge metric value items"),
    )
    yield Block(
        "Best of N", _rows(data.mart("mart_best_of_n"), "task judge aggregation samples n pools value random oracle")
    )
    yield Block(
        "Agreement between people", _rows(data.mart("mart_human_agreement"), "task pairs agreement krippendorff_alpha")
    )
    findings = pd.DataFrame(
        [(f.severity, f.summary, "; ".join(f.rows[:3])) for f in data.findings or ()],
        columns=["severity", "finding", "examples"],
    )
    yield Block("Quality checks", _rows(findings, "severity finding examples"))
    yield Block(
        "The data",
        _rows(
            data.mart("mart_datasets"),
            "task prompts pairs labelled_pairs human_labels construction_labels model_labels candidates",
        ),
    )
    versions = data.warehouse.sql(
        """select judge, judge_version as version, kind, model from dim_judges
        where is_current and judge in (
            select judge from mart_task_accuracy where dataset = $1
            union select judge from mart_benchmark_scores where dataset = $1
            union select judge from mart_best_of_n where dataset = $1
        ) order by judge""",
        [data.dataset],
    )
    yield Block(
        "The judges",
        _rows(versions, "judge version kind model"),
        "A version changes with the model, its settings or its prompt.",
    )
