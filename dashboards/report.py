"""The answer as one HTML file. It has no script, and loads nothing."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import vl_convert

from judgelake.advice.answer import answer_for
from judgelake.advice.evidence.generators import Focus
from judgelake.advice.evidence.judges import Where
from judgelake.advice.judges import Judges
from judgelake.advice.sentences.best_of_n import cautions
from judgelake.advice.sentences.choice import standing
from judgelake.dashboards import charts, frames
from judgelake.dashboards.data import Data
from judgelake.dashboards.examples import examples_for
from judgelake.dashboards.glossary import GAPS, STRATEGIES_NOTE, STRATEGY_KINDS, Term, term
from judgelake.dashboards.templating import TEMPLATES
from judgelake.errors import InputError
from judgelake.lake.store import Lake
from judgelake.warehouse.marts import BASIS_MEANINGS, scope_name
from judgelake.warehouse.reader import Warehouse, details
from judgelake.wording.figures import is_known
from judgelake.wording.notes import say
from judgelake.wording.tables import printable

MOST_SLICES = 12


@dataclass(frozen=True)
class Picture:
    wide: str
    narrow: str


@dataclass(frozen=True)
class Rows:
    terms: list[Term]
    cells: list[list[str]]


@dataclass(frozen=True)
class Block:
    title: str
    rows: Rows | None
    note: str = ""
    chart: Picture | None = None


def render(
    lake: Lake,
    warehouse: Warehouse,
    datasets: Sequence[str],
    scope: str | None,
    basis: str | None,
    margin: float,
    criterion: str | None,
) -> str:
    built = details(warehouse) or {}
    pages = []
    for number, data in enumerate((Data(warehouse, dataset) for dataset in datasets), 1):
        say(printable(f"Drawing {data.dataset} ({number} of {len(datasets)})."))
        try:
            decision = data.decision(scope, basis)
        except InputError as error:
            raise InputError(f"{error} Or give --dataset." if len(datasets) > 1 else str(error)) from None
        answer = answer_for(data, scope, basis, margin, criterion)
        blocks = [*(_ranking(data, decision, margin) if decision else ()), *_evidence(data)]
        chart, caption = charts.of_answer(data, answer) or (None, "")
        pages.append(
            {
                "dataset": data.dataset,
                "scope": f"Compared on: {scope_name(decision.scope)}. {BASIS_MEANINGS[decision.basis]} "
                if decision
                else "",
                "findings": data.findings,
                "marks": data.mark_notes,
                "answer": answer,
                "chart": chart and _picture(chart),
                "caption": caption,
                "examples": examples_for(lake, data, answer),
                "blocks": [block for block in blocks if block.rows or block.chart],
            }
        )
    when = built["built_at"][:16].replace("T", " at ") + " UTC"
    return TEMPLATES.get_template("report.html").render(pages=pages, built=when, version=built["judgelake_version"])


def _rows(data: Data, frame: pd.DataFrame, columns: str) -> Rows | None:
    frame, names = data.marked(frame), columns.split()
    terms = [term(name, "gap" if "gap" in names else "accuracy") for name in names]
    cells = [list(map(Term.written, terms, row)) for row in frame[names].itertuples(index=False)]
    return Rows(terms, cells) if cells else None


def _picture(chart: Any) -> Picture:
    """As an image, an SVG can run nothing and fetch nothing."""

    def drawn(width: int) -> str:
        sized = chart.properties(width=width, padding=12, autosize={"type": "fit-x", "contains": "padding"})
        svg = vl_convert.vegalite_to_svg(
            _escaped(sized.configure_axis(labelFontSize=12).to_dict()), allowed_base_urls=[]
        )
        return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()

    return Picture(drawn(860), drawn(360))


def _escaped(spec: Any) -> Any:
    """An SVG cannot hold control characters, and the renderer ends the process on one."""
    if isinstance(spec, dict):
        return {name: _escaped(value) for name, value in spec.items()}
    if isinstance(spec, list):
        return [_escaped(value) for value in spec]
    return printable(spec).replace("\ufffe", "").replace("\uffff", "") if isinstance(spec, str) else spec


def _ranking(data: Data, decision: Any, margin: float) -> Iterator[Block]:
    standings = data.standings(decision.scope, decision.basis)
    standings["standing"] = [standing(row) for row in standings.itertuples()]
    yield Block(
        "Ranking",
        _rows(data, standings, "rank judge standing accuracy ci_low ci_high cost_per_1000_pairs coverage answer_rate"),
    )
    by_task = data.by_task(decision.basis)
    if by_task["task"].nunique() > 1:
        grid = (
            _picture(charts.task_grid(data, by_task, list(standings["judge"]))) if charts.fits_a_grid(by_task) else None
        )
        rows = _rows(data, by_task, "task judge pairs accuracy ci_low ci_high answer_rate")
        yield Block("Accuracy by task", rows, charts.GRID_NOTE if grid else "", grid)
    if is_known(decision.pick):
        slices = data.mart("mart_slices_by_basis", "accuracy, task, slice", basis=decision.basis, judge=decision.pick)
        slices = _of_tasks(slices, decision)
        note = f"A slice is a part of a task. These are the ones on which {decision.pick} does worst."
        if decision.scope.startswith(("held_out", "working", "common")):
            note += " Slices are measured on all of a task's pairs, and not only on those compared above."
        yield Block(
            "Slices", _rows(data, slices.head(MOST_SLICES), "task dimension slice accuracy ci_low ci_high pairs"), note
        )
        strategies = frames.strategies(Judges(data, Where(decision.scope, decision.basis), margin))
        priced = strategies[strategies["cost_per_1000_pairs"].notna()]
        yield Block(
            "Ways to use the judges",
            _rows(data, strategies, "strategy merit cost_per_1000_pairs lead lead_at_least run_as"),
            " ".join([STRATEGIES_NOTE, *STRATEGY_KINDS]),
            _picture(charts.cost_frontier(data, priced)) if priced["cost_per_1000_pairs"].gt(0).any() else None,
        )
    position = _of_tasks(data.mart("mart_position_bias", "judge, task"), decision)
    yield Block("Position bias", _rows(data, position, "judge task first_rate ci_low ci_high is_clear consistency"))
    for feature, (title, explanation) in GAPS.items():
        gaps = _of_tasks(data.mart("mart_gaps", "judge, task", basis=decision.basis, feature=feature), decision)
        yield Block(
            title, _rows(data, gaps, "judge task pairs_with pairs_without gap ci_low ci_high is_clear"), explanation
        )


def _of_tasks(rows: pd.DataFrame, decision: Any) -> pd.DataFrame:
    return rows[rows["task"].isin(list(decision.tasks))]


def _evidence(data: Data) -> Iterator[Block]:
    graders = data.mart("mart_grader_standings", "criterion, rank, judge", is_current=True, is_default=True)
    columns = (
        "criterion judge kappa kappa_low kappa_high true_pass_rate true_fail_rate cost_per_1000_responses responses"
    )
    yield Block("Pass or fail", _rows(data, graders.fillna({"criterion": "all"}), columns))
    for place, rows in frames.by_step(data, Focus()):
        yield Block(
            f"From each generator to the next, on {place}" if place else "From each generator to the next",
            None,
            frames.REWARD_NOTE,
            _picture(charts.by_step(rows, place)),
        )
    for place, rows in frames.ranking_by_step(data, Focus()):
        yield Block(frames.RANKING_TITLE, None, frames.RANKING_NOTE, _picture(charts.by_step(rows, place)))
    probes = frames.probes(data).query("not is_outdated")
    note = "A probe alters a real response so that it is no better, and sees whether a judge prefers the copy."
    yield Block("Probes", _rows(data, probes, "judge task copy result copy_wins ci_low ci_high limit_rate"), note)
    checks = data.mart("mart_drift", "checked_at desc, judge")
    checks = checks.assign(day=[f"{at:%Y-%m-%d}" for at in checks["checked_at"]])
    note = "Each judge was asked again about some fixed items, and its answers were compared with a snapshot."
    yield Block("Drift", _rows(data, checks, "judge day criterion has_drifted changed_share usual_share"), note)
    yield Block(
        "Benchmark scores",
        _rows(data, data.mart("mart_benchmark_scores", "subject, level, metric"), "subject judge metric value items"),
    )
    best = data.mart("mart_best_of_n", "task, rests_on_failures, all_value desc, judge", is_main_n=True)
    columns = "task judge aggregation samples n all_pools all_value all_random all_oracle unscored_candidates"
    yield Block("Best of N", _rows(data, best, columns), " ".join(cautions(best)))
    yield Block(
        "Agreement between people",
        _rows(data, data.mart("mart_human_agreement"), "task pairs agreement krippendorff_alpha"),
    )
    findings = pd.DataFrame(
        [(f.severity, f.summary, "; ".join(f.rows[:3])) for f in data.findings or ()],
        columns=["severity", "finding", "examples"],
    )
    yield Block("Quality checks", _rows(data, findings, "severity finding examples"))
    yield Block(
        "The data",
        _rows(
            data,
            data.mart("mart_datasets"),
            "task prompts pairs labelled_pairs human_labels construction_labels model_labels candidates",
        ),
    )
    versions = data.sql(
        """select judge, judge_version as version, kind, model from dim_judges
        semi join (from dim_dataset_judges where dataset = $dataset and is_current) using (judge, judge_version)
        order by judge"""
    )
    yield Block(
        "The judges",
        _rows(data, versions, "judge version kind model"),
        "A version changes with the model, its settings or its prompt.",
    )
