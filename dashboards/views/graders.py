"""Judges that pass or fail one response, against the labels."""

from typing import Any

import streamlit as st

from judgelake.advice.evidence.judges import Where
from judgelake.advice.judges import Judges
from judgelake.advice.sentences import choice as choosing
from judgelake.advice.sentences import grounds
from judgelake.advice.sentences import rewards as training
from judgelake.content import Content
from judgelake.dashboards import charts, choices, frames, widgets
from judgelake.dashboards.data import Data
from judgelake.lake import lookup
from judgelake.warehouse.marts import IN_SIGHT
from judgelake.wording.figures import is_known
from judgelake.workspace import Workspace

CELLS = {
    "false_pass": "Wrongly passed",
    "false_fail": "Wrongly failed",
    "true_pass": "Rightly passed",
    "true_fail": "Rightly failed",
}
ALL = "(all)"
_LABELLED = f"""
    select * exclude (cell), cell is null as is_left_out,
        if(human_passes, if(judge_passes, 'true_pass', 'false_fail'), if(not judge_passes, 'true_fail', 'false_pass'))
            as cell
    from fct_grades
    where dataset = $dataset and judge = $judge and is_labelled and $criterion in (criterion, $all)
        and $task in (task, $any) and {IN_SIGHT}"""
# A response with several criteria counts once in each cell that any of them is in.
_LISTED = f"select cell, response_id as id, bool_and(is_left_out) as is_left_out from ({_LABELLED}) group by all"
_SAID = """
    with calls as (
        select judge, judge_version, criterion, arg_min(call_id, sample) as call_id, arg_min(score, sample) as score,
            count(*) over (partition by judge, judge_version) = 1 as is_only
        from fct_scores where dataset = $dataset and response_id = $id group by judge, judge_version, criterion
    )
    select distinct display_name, versions.criterion, versions.judge_passes, human_passes, calls.call_id, calls.score
    from (from fct_grade_versions where dataset = $dataset and response_id = $id) as versions
    join dim_dataset_judges using (dataset, judge, judge_version)
    join (select dataset, response_id, criterion, human_passes from fct_grades where is_labelled)
        using (dataset, response_id, criterion)
    left join calls on (calls.judge, calls.judge_version) = (versions.judge, versions.judge_version)
        and (calls.criterion = versions.criterion or is_only)
    where list_contains($judges, display_name) and $criterion in (versions.criterion, $all) order by all"""


def show(data: Data) -> None:
    widgets.title(
        "Pass or fail",
        "How well each judge's pass or fail on single responses agrees with the labels. Bars are 95% intervals.",
    )
    columns = st.columns(3)
    with columns[0]:
        options = [ALL, *data.criteria] if len(data.criteria) > 1 else data.criteria
        chosen = choices.choose("Criterion", "criterion", options)
    criterion = None if chosen == ALL else chosen
    with columns[1]:
        tasks = [scope.removeprefix("task:") for scope in data.graded_scopes(criterion) if scope.startswith("task:")]
        task = choices.choose("Task", "task", [choices.ANY, *tasks])
    scope = data.graded_scopes(criterion)[0] if task == choices.ANY else f"task:{task}"
    judges = Judges(data, Where(scope, criterion=criterion))
    choice, about = judges.choice, (judges.choice, judges.details, data.contents)
    widgets.html("lead", judges.headline(), list(choosing.reasons(choice)))
    widgets.html("notes", [*grounds.sentences(*about), *grounds.versions(*about), *grounds.before_and_after(choice)])
    if judges.ranking.has_several_criteria:
        widgets.html("table", choosing.criteria_table(judges.ranking))
    _standings(data, judges.where)
    _within_prompts(data, judges)

    widgets.section("Right and wrong", "Each count leads to its responses. An unusable reply counts as wrong.")
    columns = st.columns(3)
    with columns[0]:
        judge = choices.choose("Judge", "judge", choosing.names(judges.ranking.standings))
    filters = {"criterion": chosen, "task": task, "judge": judge}
    _matrix(data, filters)
    _responses(data, filters)


def _standings(data: Data, where: Where) -> None:
    order = "not is_current, rank nulls last, kappa desc, judge"
    every_version = data.mart("mart_grader_standings", order, scope=where.scope, criterion=where.criterion)
    drawn = every_version.rename(columns={"kappa_low": "ci_low", "kappa_high": "ci_high"})
    if drawn["kappa"].notna().any():
        widgets.chart(charts.intervals(data, drawn, "kappa", "Kappa", 0))
    shown = "rank judge kappa ci_low ci_high true_pass_rate true_fail_rate cost_per_1000_responses responses"
    widgets.table(drawn, "graders", f"{shown} precision graded_kappa auc cut", interval_of="kappa")


def _within_prompts(data: Data, judges: Judges) -> None:
    widgets.anchor("ranking")
    if judges.rewards.has_enough_prompts:
        widgets.section("Ranking the responses to one prompt", f"This is what training uses. {frames.RANKING_NOTE}")
        widgets.html("notes", list(training.reasons(judges.rewards)))
        widgets.chart(charts.within_prompts(data, judges.rewards))
        widgets.html("table", training.table(judges.rewards))


def _matrix(data: Data, filters: dict[str, Any]) -> None:
    counts = data.sql(
        f"select cell, count(*) as count, count(*) filter (is_left_out) as left_out from ({_LISTED}) group by all",
        **filters,
        any=choices.ANY,
        all=ALL,
    ).set_index("cell")
    links = {
        cell: (counts["count"].get(cell, 0), choices.link("graders", data, "responses", **filters, cell=cell))
        for cell in CELLS
    }
    widgets.html("confusion", filters["judge"], links)
    if left_out := counts["left_out"].sum():
        widgets.html(
            "note",
            f"This has every labelled response. The figures above leave out the {left_out:,} on which the least "
            "passing score was chosen.",
        )
    widgets.held_out_note(data)


def _responses(data: Data, filters: dict[str, Any]) -> None:
    if response_id := _chosen_response(data, filters):
        show_response(data, response_id, filters["criterion"], [filters["judge"]])


def _chosen_response(data: Data, filters: dict[str, Any]) -> str | None:
    widgets.anchor("responses")
    with st.columns(3)[0]:
        cell = choices.choose("Responses", "cell", list(CELLS), CELLS.__getitem__)
    matching = f"select id from ({_LISTED}) where cell = $cell"
    about = {**filters, "cell": cell, "any": choices.ANY, "all": ALL}
    if (response_id := choices.step_through(data, "Response", "response", matching, **about)) is None:
        st.info("No response is in this cell.")
    return response_id


def show_response(data: Data, response_id: str, criterion: str, judges: list[str]) -> None:
    """With its labels, and what each of these judges or versions said."""
    lake = Workspace.locate(native=True).lake
    prompt_id = data.mart("fct_responses", response_id=response_id)["prompt_id"][0]
    prompt, responses = lookup.contents(lake, data.dataset, prompt_id, [response_id])
    widgets.side_by_side(lake, {"Prompt": prompt, f"Response {response_id}": responses.get(response_id, Content())})
    grades = data.sql(_SAID, id=response_id, criterion=criterion, all=ALL, judges=judges)
    replies = lookup.replies(lake, grades["call_id"].dropna())
    said: dict[str, list[list[tuple[str, str]]]] = {judge: [[]] for judge in judges}
    for grade in grades.itertuples():
        on = "" if grade.criterion == "overall" else f" on {grade.criterion}"
        label = f"Its label is pass{on}" if grade.human_passes else f"Its label is fail{on}"
        verdict = ""
        if is_known(grade.judge_passes):
            verdict = "passes it" if grade.judge_passes else "fails it"
        score = f", with a score of {grade.score:.4g}" if is_known(grade.score) else ""
        summary = f"{label}, and {grade.display_name} {verdict or 'gave no usable reply'}{score}."
        said[grade.display_name][0].append((summary, replies.get(grade.call_id, "") if is_known(grade.call_id) else ""))
    widgets.html("compared", said)
