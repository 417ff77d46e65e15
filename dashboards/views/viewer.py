"""Single pairs and candidates, with each judge's reasoning."""

from typing import Any

import pandas as pd
import streamlit as st

from judgelake.advice.sentences.grounds import RELABELLING
from judgelake.advice.sentences.weaknesses import FEATURE_SLICES
from judgelake.content import Content
from judgelake.dashboards import choices, widgets
from judgelake.dashboards.data import Data
from judgelake.dashboards.glossary import term
from judgelake.lake import lookup
from judgelake.warehouse.marts import IN_SIGHT, scope_name
from judgelake.wording.figures import is_known, percent
from judgelake.workspace import Workspace

# A call's summary, and its reply.
Said = tuple[str, str]
_SLICES_OF_A_PAIR = """[
    'source: ' || source, 'category: ' || category, 'generators: ' || generators,
    'preference_strength: ' || preference_strength,
    if(label != 'tie' and (images_a > 0) != (images_b > 0), $image[if((images_a > 0) = (label = 'A'), 1, 2)], null),
    if(label != 'tie' and characters_a != characters_b,
        $length[if((characters_a > characters_b) = (label = 'A'), 1, 2)], null)
] || coalesce(list_transform(map_entries(slices), lambda own: own.key || ': ' || own.value), [])"""
_RESULTS = "select pair_id from fct_pair_results where dataset = $dataset and is_current"
_NO_BASELINE = "judge not in (select judge from dim_dataset_judges where is_baseline)"
_IS_MEANT = f"(judge = $judge or ($judge = $any and {_NO_BASELINE}))"
_OF_JUDGE = f"{_RESULTS} and {_IS_MEANT}"
_SCORED = f"{_OF_JUDGE} and is_scored and slots > 0 and ($basis = 'strict' or label != 'tie')"
_IN_SCOPE = """(
    task in (select task from mart_scopes where dataset = $dataset and scope = $scope)
    and ($scope != 'common' or pair_id in (select pair_id from fct_common_pairs where dataset = $dataset)))"""
SUSPECT = "suspect label"
_FILTER_NAMES = {
    "scored": "with a label and a verdict",
    "wrong": "judged wrongly",
    "flipped with order": "verdict changed with the order",
    "unusable": "with an unusable reply",
}
_FILTERS = {
    "all": "true",
    "scored": f"pair_id in ({_SCORED})",
    "wrong": f"pair_id in ({_SCORED} and correct < slots - 1e-9)",
    "flipped with order": f"""pair_id in (
        select pair_id from fct_order_flips
        where dataset = $dataset and {_IS_MEANT} and flipped_samples > 0)""",
    "judges disagree": f"""pair_id in (
        {_RESULTS} and for_a != for_b and {_NO_BASELINE}
        group by pair_id having bool_or(for_a > for_b) and bool_or(for_a < for_b))""",
    SUSPECT: "pair_id in (select pair_id from mart_suspect_labels where dataset = $dataset)",
    "unusable": f"pair_id in ({_OF_JUDGE} and unusable + errors > 0)",
}


def pairs(data: Data) -> None:
    widgets.title("Pairs", "One pair at a time, with what each judge said in both orders.")
    tasks = data.mart("mart_datasets").query("pairs > 0")["task"]
    judges = data.sql(
        "select distinct judge from fct_pair_results where dataset = $dataset and is_current order by all"
    )
    left, right = st.columns(2)
    with left:
        judge = choices.choose("Judge", "judge", [choices.ANY, *judges["judge"]], data.name_of)
    with right:
        scopes = dict.fromkeys(["all", *data.decisions["scope"]])
        scope = choices.choose("Among", "scope", list(scopes), scope_name)
    columns = st.columns(5)
    with columns[0]:
        task = choices.choose("Task", "task", [choices.ANY, *tasks])
    with columns[1]:
        part = choices.choose("Slice", "slice", [choices.ANY, *_slices(data, task)])
    with columns[2]:
        which = choices.choose("Show", "show", list(_FILTERS), lambda name: _FILTER_NAMES.get(name, name))
    with columns[3]:
        basis = choices.choose_basis(data)
    with columns[4]:
        wanted = choices.text("Find a pair by its id", "find").strip()
    matching = f"""
        select pair_id as id, if({which == SUSPECT}, rank, 0) as doubt
        from fct_pairs left join (select dataset, pair_id, rank from mart_suspect_labels) using (dataset, pair_id)
        where dataset = $dataset and $task in (task, $any) and contains(lower(pair_id), lower($find)) and {IN_SIGHT}
            and ($slice = $any or list_contains({_SLICES_OF_A_PAIR}, $slice))
            and $judge is not null and $basis is not null and {_FILTERS[which]}
            and ($scope = 'all' or {_IN_SCOPE})"""
    filters = {"task": task, "slice": part, "judge": judge, "basis": basis, "any": choices.ANY, "find": wanted}
    filters["scope"] = scope
    groups: dict[str, Any] = {feature: list(names) for feature, names in FEATURE_SLICES.items()}
    pair_id = choices.step_through(data, "Pair", "pair", matching, "doubt, id", **filters, **groups)
    widgets.held_out_note(data)
    if scope.startswith("held_out"):
        widgets.html("notice", "The figure is from the held-out prompts. These are the other pairs of the same tasks.")
    if which == SUSPECT:
        widgets.html("note", f"A weighted jury of the judges doubts these labels, the first most. {RELABELLING}")
    if pair_id is None:
        st.info("No pair matches these filters.")
        return
    said = show_pair(data, pair_id, sorted(judges["judge"], key=lambda name: name != judge))
    widgets.html("readings", said)


def _slices(data: Data, task: str) -> list[str]:
    where = "where dataset = $dataset and $task in (task, $any) order by all"
    named, features = (
        data.sql(f"select distinct {column} from {mart} {where}", task=task, any=choices.ANY).iloc[:, 0]
        for column, mart in (("dimension || ': ' || slice", "mart_slices_by_basis"), ("feature", "mart_gaps"))
    )
    return [*named, *(name for feature in features for name in FEATURE_SLICES[feature])]


def show_pair(data: Data, pair_id: str, judges: list[str]) -> dict[str, tuple[list[Said], list[Said]]]:
    """Draws the pair, and returns what each of these judges or versions said in each order, or of each side."""
    pair = data.mart("fct_pairs", pair_id=pair_id).iloc[0]
    lake = Workspace.locate(native=True).lake
    prompt, responses = lookup.contents(lake, data.dataset, pair.prompt_id, [pair.response_a_id, pair.response_b_id])
    with st.container(border=True):
        widgets.html("heading", f"Prompt of {pair.pair_id}")
        widgets.content(lake, prompt, 240)
    for column, side in zip(st.columns(2, border=True), "ab", strict=True):
        with column:
            generator = pair[f"generator_{side}"]
            name = f"Response {side.upper()}"
            if is_known(generator):
                name += f": {generator}"
            widgets.html("heading", name + (" ✓ labelled better" if pair.label == side.upper() else ""))
            widgets.content(lake, responses.get(pair[f"response_{side}_id"], Content()))
    widgets.html(
        "note",
        f"The label is {pair.label}, and is {term('label_origin').written(pair.label_origin)}."
        if is_known(pair.label)
        else f"It has no label, since {term('no_label_reason').written(pair.no_label_reason)}.",
    )

    readings = data.sql(
        """with versions as (from dim_dataset_judges where dataset = $dataset and list_contains($judges, display_name))
        select display_name as judge, shown_order = 'reverse' as is_second, sample, status, call_id, confidence,
            verdict, null as score
        from fct_judgments join versions using (dataset, judge, judge_version)
        where dataset = $dataset and pair_id = $pair and criterion = 'overall'
        union all
        select display_name, unnest(list_filter([false, true], lambda second: response_id = if(second, $b, $a))),
            sample, status, call_id, null, null,
            criterion || coalesce(', step ' || step, '') || coalesce(': ' || round(score, 4), '')
        from fct_scores join versions using (dataset, judge, judge_version)
        where dataset = $dataset and response_id in ($a, $b)
        order by judge, sample, score""",
        pair=pair_id, a=pair.response_a_id, b=pair.response_b_id, judges=judges or [""],
    )  # fmt: skip
    if readings.empty:
        st.caption("No judge has seen this pair.")
        return {}
    if readings["sample"].nunique() > 1:
        with st.columns(4)[0]:
            sample = choices.choose("Sample", "sample", [choices.ANY, *sorted(set(readings["sample"]))])
        # A judge with fewer samples stays in view.
        lacks_it = ~readings["judge"].isin(readings[readings["sample"] == sample]["judge"])
        readings = readings[(readings["sample"] == sample) | lacks_it]
    replies = lookup.replies(lake, readings["call_id"].dropna())
    said: dict[str, tuple[list[Said], list[Said]]] = {}
    # One call can hold several scores.
    for (name, is_second, _), rows in readings.groupby(["judge", "is_second", "call_id"], dropna=False, sort=False):
        row = rows.iloc[0]
        reply = replies.get(int(row.call_id), "") if is_known(row.call_id) else ""
        summary = _summary(rows, pair.label, is_second) + (
            "" if row.status == "ok" else f". {term('status').written(row.status)}"
        )
        said.setdefault(name, ([], []))[int(is_second)].append((summary, reply if len(reply) > 1 else ""))
    return {data.name_of(name): said[name] for name in judges if name in said}


def _summary(rows: pd.DataFrame, label: Any, is_second: bool) -> str:
    row = rows.iloc[0]
    if is_known(row.score):
        side = "B" if is_second else "A"
        return f"Response {side}, {'; '.join(rows['score'])}"
    summary = 'B shown first, so "A" in the reply is response B' if is_second else "A shown first"
    if is_known(row.verdict):
        summary += f". Verdict: {row.verdict}"
        if is_known(label):
            summary += " ✓" if row.verdict == label else " ✗"
        summary += f", {percent(row.confidence)} sure" if is_known(row.confidence) else ""
    return summary


def candidates(data: Data) -> None:
    widgets.title("Responses", "One prompt at a time, with each response's scores and the reasoning behind them.")
    widgets.held_out_note(data)
    generators = list(data.mart("dim_generators", "place, generator")["generator"])
    with st.columns(3)[0]:
        generator = choices.choose("Written by", "generator", [choices.ANY, *generators]) if generators else choices.ANY
    prompts = f"""
        select distinct prompt_id as id from fct_responses
        where dataset = $dataset and role = 'candidate' and $generator in (generator, $any) and {IN_SIGHT}"""
    prompt_id = choices.step_through(data, "Prompt", "prompt", prompts, generator=generator, any=choices.ANY)
    if prompt_id is None:
        return
    pool = data.mart("fct_responses", "response_id", prompt_id=prompt_id, role="candidate")
    pool = pool if generator == choices.ANY else pool[pool["generator"] == generator]
    response_id = choices.choose("Response", "candidate", list(pool["response_id"]))
    lake = Workspace.locate(native=True).lake
    prompt, responses = lookup.contents(lake, data.dataset, prompt_id, [response_id])
    widgets.side_by_side(lake, {"Prompt": prompt, "Response": responses.get(response_id, Content())})
    widgets.table(pool, "candidates", "response_id generator correct quality")
    scores = data.mart("fct_scores", "judge, sample, criterion, step", response_id=response_id, is_current=True)
    if len(scores):
        widgets.table(scores, "scores", "judge criterion step sample status score")
        replies = lookup.replies(lake, scores["call_id"].dropna().head(100))
        for row in scores.dropna(subset="call_id").drop_duplicates("call_id").head(100).itertuples():
            step = f", step {row.step}" if is_known(row.step) else ""
            widgets.html("note", f"{row.judge}, {row.criterion}{step}, sample {row.sample}")
            widgets.html("reply", replies.get(int(row.call_id), ""))
