"""Judges that pass or fail one response, against the labels."""

from typing import Any

import streamlit as st

from judgelake.advice import grounds, verdict
from judgelake.advice.case import KAPPA, Case, names
from judgelake.content import Content
from judgelake.dashboards import charts, choices, widgets
from judgelake.dashboards.data import Data
from judgelake.lake import lookup
from judgelake.wording.figures import is_known
from judgelake.workspace import Workspace

CELLS = {
    "false_pass": "Wrongly passed",
    "false_fail": "Wrongly failed",
    "true_pass": "Rightly passed",
    "true_fail": "Rightly failed",
}
KAPPAS = {"ci_low": "number", "ci_high": "number", "difference": "number"}


def show(data: Data) -> None:
    widgets.title("Graders", "How well each judge's pass or fail agrees with the labels. Bars are 95% intervals.")
    if widgets.is_empty(
        data.criteria, "Score responses that have a rating or `correct`, as with the preset `pass-fail`"
    ):
        return
    columns = st.columns(3)
    with columns[0]:
        criterion = choices.choose("Criterion", "criterion", data.criteria)
    with columns[1]:
        tasks = [scope.removeprefix("task:") for scope in data.graded_scopes(criterion) if scope.startswith("task:")]
        task = choices.choose("Task", "task", [choices.ANY, *tasks])
    case = Case(data, KAPPA, {"scope": "all" if task == choices.ANY else f"task:{task}", "criterion": criterion})
    with columns[2]:
        judge = choices.choose("Judge", "judge", names(case.standings))
    widgets.html("lead", verdict.headline(case), list(verdict.reasons(case)))
    widgets.html("notes", list(grounds.sentences(case)))
    drawn = case.table.rename(columns={"kappa_low": "ci_low", "kappa_high": "ci_high"})
    if drawn["kappa"].notna().any():
        widgets.chart(charts.intervals(data, drawn, "kappa", "Kappa", 0))
    shown = "rank judge kappa ci_low ci_high true_pass_rate true_fail_rate precision graded_kappa auc cut responses"
    widgets.table(drawn, "graders", shown, KAPPAS)

    row = case.row_of(judge)
    widgets.section("Confusion matrix", "Each count leads to its responses. An unusable reply counts as wrong.")
    filters = {"criterion": criterion, "task": task, "judge": judge}
    links = {cell: (getattr(row, cell), choices.link("graders", data, **filters, cell=cell)) for cell in CELLS}
    widgets.html("confusion", judge, links)
    _responses(data, filters)


def _responses(data: Data, filters: dict[str, Any]) -> None:
    with st.columns(3)[0]:
        cell = choices.choose("Responses", "cell", list(CELLS), CELLS.__getitem__)
    matching = """
        select response_id as id from fct_grades
        where dataset = $dataset and criterion = $criterion and judge = $judge
            and cell = $cell and $task in (task, $any)"""
    response_id = choices.step_through(data, "Response", "response", matching, **filters, cell=cell, any=choices.ANY)
    if response_id is None:
        st.info("No response is in this cell.")
        return
    about = {"response_id": response_id, "judge": filters["judge"]}
    grade = data.mart("fct_grades", criterion=filters["criterion"], **about).iloc[0]
    lake = Workspace.locate(native=True).lake
    prompt, responses = lookup.contents(lake, data.dataset, grade.prompt_id, [response_id])
    widgets.side_by_side(lake, {"Prompt": prompt, f"Response {response_id}": responses.get(response_id, Content())})
    score = f"gave it {grade.score:.4g}" if is_known(grade.score) else "gave no usable reply"
    widgets.html("note", f"Its label is {'pass' if grade.human_passes else 'fail'}, and {grade.judge} {score}.")
    calls = data.mart("fct_scores", "sample", is_current=True, **about)["call_id"].dropna().head(10)
    for reply in lookup.replies(lake, calls).values():
        widgets.html("passage", reply)
