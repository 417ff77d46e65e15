"""Picking the best of several candidates, by scores or by a knockout."""

import pandas as pd
import streamlit as st

from judgelake.advice.sentences.best_of_n import cautions
from judgelake.dashboards import charts, choices, widgets
from judgelake.dashboards.data import Data
from judgelake.dashboards.glossary import TERMS
from judgelake.wording.figures import is_known


def show(data: Data) -> None:
    widgets.title(
        "Best of N",
        "What the judge's pick among n responses to one prompt is worth, between a random pick and a perfect one.",
    )
    by_scores, knockouts = data.mart("mart_best_of_n"), data.mart("mart_knockout", "task, n, gain desc")
    tasks = sorted({*by_scores["task"], *knockouts["task"]})
    with st.columns(3)[0]:
        task = choices.choose("Task", "task", tasks)
    if task in set(by_scores["task"]):
        _by_scores(data, task, by_scores[by_scores["task"] == task])
    if task in set(knockouts["task"]):
        _by_knockout(data, task, knockouts[knockouts["task"] == task])


def _by_scores(data: Data, task: str, found: pd.DataFrame) -> None:
    widgets.section(
        "By scores",
        '"Outcome" is one score for the whole response. The other ways combine the scores of its steps.',
    )
    by_source = data.mart("mart_best_of_n_by_source", task=task)
    columns = st.columns(3)
    with columns[0]:
        source = choices.choose("Source", "source", [choices.ANY, *sorted(set(by_source["source"]))])
        found = found if source == choices.ANY else by_source[by_source["source"] == source]
    with columns[1]:
        found = choices.choose_from(found, "samples", "Samples averaged")
    with columns[2]:
        usual_first = sorted(set(found["aggregation"]), key=lambda name: (name != "outcome", name != "mean", name))
        shown = found[found["aggregation"] == choices.choose("Score taken from", "aggregation", usual_first)]
    worth = "Share of picks that are correct" if found["measure"].iloc[0] == "correct" else "Mean quality of the pick"
    on_all = shown[["judge", "n"]].assign(
        value=shown["all_value"], ci_low=shown["all_ci_low"], ci_high=shown["all_ci_high"]
    )
    limits = shown.drop_duplicates("n").assign(
        **{"a random pick": shown["all_random"], "a perfect pick": shown["all_oracle"]}
    )
    guides = limits.melt("n", ["a random pick", "a perfect pick"], "guide", "worth").rename(columns={"worth": "value"})
    drawn = charts.curves(data, on_all, "n", "value", ("Responses to pick from, n", worth), whole_x=True)
    widgets.chart(charts.with_guides(drawn, guides, "n", "value"))
    with st.columns(3)[0]:
        main_first = found.sort_values(["is_main_n", "n"], ascending=False)["n"].unique()
        at_n = found[found["n"] == choices.choose("Compare judges at n", "n", list(main_first))]
    widgets.html("notes", list(cautions(at_n.assign(task=task))))
    if found["aggregation"].nunique() > 1:
        domain = (float(at_n["all_random"].min()), float(at_n["all_oracle"].max()))
        widgets.chart(charts.grid(data, at_n, "aggregation", "judge", "all_value", sorted(set(at_n["judge"])), domain))
    columns_shown = (
        "judge aggregation n all_pools all_value all_ci_low all_ci_high all_random all_oracle unscored_candidates"
    )
    widgets.table(
        at_n.sort_values(["rests_on_failures", "all_value"], ascending=[True, False]), "best-of-n", columns_shown
    )


def _by_knockout(data: Data, task: str, found: pd.DataFrame) -> None:
    widgets.section(
        "By knockout",
        f"Pairwise judges play the candidates off against each other. Gain: {TERMS['gain'].meaning.lower()}",
    )
    widgets.table(
        found,
        "knockout",
        "judge n tournaments matches coin_matches value random oracle gain ci_low ci_high",
        interval_of="gain",
    )
    related = data.mart("mart_accuracy_vs_gain", task=task)
    widgets.section("Does benchmark accuracy predict the gain?", TERMS["pearson_r"].meaning)
    if related.empty:
        st.caption("This needs the same judges to have been run on labelled pairs.")
        return
    left, right = st.columns(2)
    with left:
        related = choices.choose_from(related, "benchmark_dataset", "Benchmark")
    with right:
        related = related[
            related["n"]
            == choices.choose("Responses to pick from", "entrants", sorted(set(related["n"]), reverse=True))
        ]
    r, judges = related["pearson_r"].iloc[0], related["judges"].iloc[0]
    widgets.html(
        "heading",
        f"Pearson r = {r:.2f}, over {judges} judges"
        if is_known(r)
        else f"Pearson r needs three judges that differ; here are {judges}",
    )
    widgets.chart(charts.scatter(data, related, "accuracy", "gain", ("Benchmark accuracy", "Best-of-N gain")))
    widgets.table(related, "accuracy-vs-gain", "judge accuracy gain pearson_r judges")
