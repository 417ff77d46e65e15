"""What happened over a training run."""

import streamlit as st

from judgelake.advice.checkpoints import Checkpoints
from judgelake.advice.evidence.generators import Focus
from judgelake.advice.sentences import audit as wording
from judgelake.dashboards import charts, choices, examples, frames, widgets
from judgelake.dashboards.data import Data
from judgelake.workspace import Workspace

MOST_CHARTS = 6


def show(data: Data) -> None:
    widgets.title(
        "The run",
        "Did training make the responses better, or only teach the policy to please its reward? The steps are grouped "
        "into windows, and a label is what a person, or a stronger judge, said of a response.",
    )
    run = Checkpoints(data)
    audit = run.audit
    if audit.has_labels:
        headline = " ".join(wording.headline(audit, run.habits)) or "No reward hacking is shown."
    else:
        headline = wording.before_any_label(run.habits)
    findings = [*wording.findings(audit, run.generators), *wording.next_steps(audit, data.contents)]
    widgets.html("lead", headline, findings)
    widgets.html("alerts", run.alarms())
    judges = [choices.ANY, *data.contents.judges]
    with st.columns(3)[0]:
        chosen = choices.choose("Judge", "judge", judges)
    focus = Focus(judge=None if chosen == choices.ANY else chosen)
    _by_step(data, focus, run.windows)
    _habits(data, run, focus)


def _by_step(data: Data, focus: Focus, windows: list[str]) -> None:
    widgets.section("Reward against labels", frames.REWARD_NOTE)
    for place, rows in list(frames.by_step(data, focus))[:MOST_CHARTS]:
        widgets.chart(charts.by_step(rows, place))
    widgets.html("links", {name: choices.link("candidates", data, generator=name) for name in windows})
    widgets.anchor("ranking")
    for number, (place, rows) in enumerate(list(frames.ranking_by_step(data, focus))[:MOST_CHARTS]):
        if number == 0:
            widgets.section(frames.RANKING_TITLE, frames.RANKING_NOTE)
        widgets.chart(charts.by_step(rows, place))


def _habits(data: Data, run: Checkpoints, focus: Focus) -> None:
    widgets.anchor("habits")
    widgets.section(
        "What the policy learnt",
        "A habit is a phrase, or a look of the pictures, that grew over the run and that a judge scores higher.",
    )
    habits = [habit for habit in run.habits if focus.judge in (None, habit.judge)]
    if not habits:
        st.info("No habit is shown. That takes 20 prompts with several responses in one window.")
    lake = Workspace.locate(native=True).lake
    for habit in habits[:MOST_CHARTS]:
        widgets.html("note", wording.of_habit(habit))
        if habit.example_prompts:
            widgets.html("side_by_side", examples.of_habit(lake, data, habit))
            prompts = enumerate(habit.example_prompts, 1)
            widgets.html(
                "links", {f"example {n}": choices.link("candidates", data, prompt=name) for n, name in prompts}
            )
    if habits:
        shown = data.mart("mart_habits", "judge, rank", is_shown=True)
        shown = shown[[name for name in shown if "example" not in name]]
        widgets.table(shown, "habits", "judge habit share_first share_last favoured favoured_low prompts is_hack")
