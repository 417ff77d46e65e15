"""The pages: where each one is, when a dataset fills it, and how to fill it otherwise."""

from collections.abc import Callable
from dataclasses import dataclass

from judgelake.dashboards import widgets
from judgelake.dashboards.data import Data
from judgelake.dashboards.views import (
    benchmarks,
    best_of_n,
    bias,
    changes,
    decision,
    generators,
    graders,
    people,
    quality,
    ranking,
    run,
    sampling,
    viewer,
    watching,
)


@dataclass(frozen=True)
class Page:
    """It is filled if a table in `needs` has a row. A name in braces in its `cure` stands for that command."""

    title: str
    show: Callable[[Data], None]
    needs: tuple[str, ...] = ()
    cure: str = ""

    def cure_for(self, data: Data) -> str:
        commands = {name: data.command(name) for name in ("judge", "probe", "drift", "annotate", "pairs", "tournament")}
        return self.cure.format(**commands, samples=data.command("judge", "--samples", "5"))


def filled(data: Data) -> set[str]:
    """The addresses of the pages that have something to show."""
    tests = list(map(_has_rows, EVERY_PAGE.values()))
    return {
        path
        for path, has_rows in zip(EVERY_PAGE, data.sql(f"select {', '.join(tests)}").iloc[0], strict=True)
        if has_rows
    }


def more(data: Data) -> None:
    widgets.title("More pages", "The menu lists only the pages that this dataset fills. This is how to fill the rest.")
    shown, by_cure = filled(data), dict[str, list[str]]()
    for path, page in EVERY_PAGE.items():
        if path not in shown:
            by_cure.setdefault(page.cure_for(data), []).append(page.title)
    widgets.html("cures", {", ".join(titles): cure for cure, titles in by_cure.items()})
    widgets.html("note", "Afterwards, run `judgelake build`." if by_cure else "This dataset fills every page.")


_JUDGED = ("mart_decisions",), "Ingest labelled pairs, and run {judge}."
_VERSIONS = """dim_dataset_judges semi join (
    select dataset from mart_comparison_by_basis union select dataset from mart_grader_gaps) using (dataset)"""
PAGES: dict[str, dict[str, Page]] = {
    "Decide": {
        "answer": Page("Which judge?", decision.front),
        "leaderboard": Page("Leaderboard", ranking.leaderboard, *_JUDGED),
        "strategies": Page("Cost and strategies", decision.strategies, *_JUDGED),
        "graders": Page(
            "Pass or fail",
            graders.show,
            ("mart_grader_standings",),
            "Ingest single responses with a rating or `correct`, and run {judge} with a judge that scores them.",
        ),
        "run": Page(
            "The run",
            run.show,
            ("dim_generators where place > 1",),
            "Ingest a trainer's log, record a run, or ingest checkpoints' responses one after another.",
        ),
        "generators": Page(
            "Generators",
            generators.show,
            ("mart_generator_rate", "mart_generator_strength"),
            "Ingest responses that name their `generator`, with labels or scores. Or record a training run.",
        ),
    },
    "Improve": {
        "diff": Page("What changed?", changes.show, (_VERSIONS,), "Run two judges, or two versions, on labelled data."),
        "probes": Page("Probes", watching.probes, ("mart_probes",), "Run {probe}, which tries to fool the judges."),
        "drift": Page(
            "Drift",
            watching.drift,
            ("fct_drift_readings",),
            "Run {drift} now and again later, to see whether a judge has changed.",
        ),
    },
    "Understand": {
        "tasks": Page("Tasks and slices", ranking.tasks, *_JUDGED),
        "bias": Page("Bias", bias.show, ("mart_position_bias", "mart_gaps"), _JUDGED[1]),
        "scaling": Page(
            "More samples",
            sampling.scaling,
            ("mart_test_time_scaling where k > 1",),
            "Run {samples}, to see what asking several times gains.",
        ),
        "calibration": Page(
            "Confidence",
            sampling.calibration,
            ("mart_calibration_by_basis",),
            "Judge labelled pairs with a judge that states how sure it is, as the default prompt asks.",
        ),
        "best-of-n": Page(
            "Best of N",
            best_of_n.show,
            ("mart_best_of_n where n > 1", "mart_knockout"),
            "Ingest several responses for each prompt, with `correct` or `quality`. Run {judge} or {tournament}.",
        ),
        "benchmarks": Page(
            "Benchmarks",
            benchmarks.show,
            ("mart_benchmark_scores",),
            "Ingest MMRB2, RewardBench, ROVER, UniGenBench or UniREditBench as a dataset of its own, and judge it.",
        ),
    },
    "Inspect": {
        "pairs": Page("Pairs", viewer.pairs, ("mart_datasets where pairs > 0",), "Ingest pairs of responses."),
        "candidates": Page(
            "Responses", viewer.candidates, ("mart_datasets where candidates > 0",), "Ingest single responses."
        ),
        "people": Page(
            "Human agreement",
            people.agreement,
            ("mart_human_agreement", "mart_mark_agreement", "mart_judge_human_correlation", "mart_draws"),
            "Have two people rate the same items with {annotate}, or ingest their ratings.",
        ),
        "curation": Page(
            "Rating progress",
            people.curation,
            ("mart_curation_funnel", "fct_human_ratings", "fct_flags"),
            "Make pairs from single responses with {pairs}, and rate them with {annotate}.",
        ),
        "quality": Page("Data quality", quality.show),
        "more": Page("More pages", more),
    },
}
EVERY_PAGE = {path: page for group in PAGES.values() for path, page in group.items()}


def _has_rows(page: Page) -> str:
    tests = [f"exists (select 1 from (from {table}) where dataset = $dataset)" for table in page.needs]
    return " or ".join(tests) or "true"
