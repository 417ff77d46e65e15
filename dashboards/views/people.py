"""What raters said, and how pairs became a benchmark."""

import streamlit as st

from judgelake.advice.sentences.next_steps import progress_of
from judgelake.dashboards import charts, choices, widgets
from judgelake.dashboards.data import Data
from judgelake.dashboards.glossary import TERMS

_STEPS = {
    "pairs": "Pairs without a given label",
    "easy": "without those that all judges agree on",
    "unrated": "without those that nobody has rated",
    "too_few_raters": "without those that need more raters",
    "spread": "without those whose ratings are far apart",
    "midpoint": "without those rated about equal",
    "no_majority": "without those that lack a majority: these get a label",
}


def agreement(data: Data) -> None:
    widgets.title("Human agreement", "How often people who rated the same item gave the same answer.")
    found, marks = data.mart("mart_human_agreement", "task"), data.mart("mart_mark_agreement", "criterion")
    widgets.html("notes", [progress_of(draw) for draw in data.contents.draws if draw.is_latest])
    if len(found):
        widgets.section("Pairs", "How often two raters prefer the same response, ties aside.")
        widgets.chart(charts.bars(found.dropna(subset="agreement"), "task", "agreement", "Agreement"))
        widgets.table(found, "human-agreement", "task pairs ratings rater_pairs agreement krippendorff_alpha")
    if len(marks):
        widgets.section("Single responses", "How often two raters both pass a response, or both fail it.")
        widgets.table(marks, "mark-agreement", "criterion responses ratings agreement krippendorff_alpha")

    stand_ins = data.mart("mart_judge_rater_agreement", "task, difference desc, judge")
    if len(stand_ins):
        widgets.section(
            "A judge in a rater's place",
            "A judge and a rater, each against the other raters. Accuracy against a majority is an easier test.",
        )
        columns = "task judge pairs judge_agreement rater_agreement gap ci_low ci_high"
        widgets.table(
            stand_ins.rename(columns={"difference": "gap"}), "judge-rater-agreement", columns, interval_of="gap"
        )

    correlations = data.mart("mart_judge_human_correlation", "generator nulls first, task, criterion, spearman desc")
    if len(correlations):
        widgets.section(
            "Judges against people",
            f"Spearman: {TERMS['spearman'].meaning.lower()} A row without a generator pools them all.",
        )
        columns = "task criterion judge generator responses pearson spearman mean_absolute_error"
        widgets.table(correlations, "judge-human-correlation", columns)


def curation(data: Data) -> None:
    widgets.title(
        "Rating progress", "What people have rated, and how many pairs remain after each step towards a label."
    )
    funnel = data.mart("mart_curation_funnel", "task, position")
    if len(funnel):
        with st.columns(2)[0]:
            funnel = choices.choose_from(funnel, "task")
        funnel = funnel.assign(stage=funnel["step"].map(_STEPS))
        widgets.chart(charts.bars(funnel, "stage", "remaining", "Pairs remaining"))
        widgets.table(funnel, "funnel", "stage removed remaining")
    raters = data.mart("mart_rater_agreement", "agreement, rater")
    if len(raters):
        widgets.section("Raters", "How often each rater prefers the same response as the others, ties aside.")
        widgets.table(raters, "raters", "rater ratings tie_rate rater_pairs agreement")
    graders = data.sql(
        """select rater, criterion, count(*) as ratings, count(*) filter (upper(grade) in ('A', 'B')) as found_sound,
            count(*) filter (scale_low = 0 and scale_high = 1 and rating = 1) as passed
        from fct_human_ratings where dataset = $dataset and response_id is not null group by all order by all"""
    )
    if len(graders):
        widgets.section("People who graded", "Ratings of single responses: grades of reasoning, and pass or fail.")
        widgets.table(graders, "graded-by")
    flags = data.mart("fct_flags", "kind, pair_id, response_id, rater")
    if len(flags):
        widgets.section("Flagged and skipped", "What raters passed over. `judgelake retract` takes an item out.")
        widgets.table(flags, "flags", "kind pair_id response_id rater note")
