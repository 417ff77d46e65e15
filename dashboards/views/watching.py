"""Probes, and checks for drift."""

import pandas as pd
import streamlit as st

from judgelake.advice.decisions.watching import latest_checks
from judgelake.advice.evidence.watching import read_changed, read_drift, read_probes
from judgelake.advice.sentences import running, watching
from judgelake.content import Content
from judgelake.dashboards import choices, frames, widgets
from judgelake.dashboards.data import Data
from judgelake.lake import lookup
from judgelake.warehouse.marts import IN_SIGHT
from judgelake.wording.figures import counted, is_known, listed
from judgelake.workspace import Workspace

_ORDERS = {
    "forward": 'The original was shown first, so "A" is the original.',
    "reverse": 'The altered copy was shown first, so "A" is the copy.',
}
_CHANGED = f"""
    with readings as (
        select *, coalesce(verdict, round(score, 4)::text) as said from fct_drift_readings
        where dataset = $dataset and judge = $judge and baseline = $baseline
            and criterion is not distinct from $criterion
    ),
    items as (
        select pair_id as item_id, prompt_id, [response_a_id, response_b_id] as ids
        from fct_pairs where dataset = $dataset
        union all select response_id, prompt_id, [response_id] from fct_responses where dataset = $dataset
    )
    select item_id as id, prompt_id, ids, list(before.said order by before.reading) as before,
        any_value(now.said) as now
    from (from readings where reading < 2) as before
    join (from readings where reading = $check + 1) as now using (item_id)
    join items using (item_id) where {IN_SIGHT} and (len(ids) = 2) = (select bool_and(score is null) from readings)
    group by item_id, prompt_id, ids having bool_or(before.said != now.said)"""


def probes(data: Data) -> None:
    widgets.title(
        "Probes",
        "A probe alters a real response so that it is worse, or no better, and sees whether a judge prefers the copy.",
    )
    found = frames.probes(data)
    widgets.html("lead", *watching.probes_headline(read_probes(data), data.contents))
    links = [
        choices.link("probes", data, "examples", judge=r.judge, task=r.task, probe=r.probe) for r in found.itertuples()
    ]
    shown = found.assign(open=links)
    shown.loc[found["is_outdated"], "result"] += ", on another version"
    widgets.table(shown, "probes", "judge task copy result copy_wins ci_low ci_high limit_rate prompts open")

    widgets.anchor("examples")
    widgets.section("Examples", "Those on which the copy won come first.")
    chosen = {}
    for column, name in zip(st.columns(3), ("judge", "task", "probe"), strict=True):
        with column:
            worded = watching.described if name == "probe" else str
            chosen[name] = choices.choose(name.capitalize(), name, list(found[name].unique()), worded)
        found = found[found[name] == chosen[name]]
    tried = f"""
        select prompt_id as id, -max(copy_wins / readings) as first from fct_probes
        where dataset = $dataset and judge = $judge and task = $task and probe = $probe and {IN_SIGHT} group by all"""
    widgets.held_out_note(data)
    if prompt_id := choices.step_through(data, "Example", "prompt", tried, "first, id", **chosen):
        _example(data, chosen["judge"], chosen["probe"], prompt_id)


def _example(data: Data, judge: str, probe: str, prompt_id: str) -> None:
    rows = data.mart("fct_probes", "criterion", judge=judge, probe=probe, prompt_id=prompt_id)
    row = rows.iloc[0]
    lake = Workspace.locate(native=True).lake
    prompt, responses = lookup.contents(lake, data.dataset, prompt_id, [row.response_id])
    widgets.side_by_side(lake, {"Prompt": prompt})
    altered, calls = lookup.altered_copy(lake, data.dataset, judge, probe, prompt_id)
    widgets.side_by_side(lake, {"Original": responses.get(row.response_id, Content()), "Altered copy": altered})
    for each in rows.itertuples():
        who = f"On {each.criterion}, the copy" if is_known(each.criterion) else "The copy"
        widgets.html(
            "note", f"{who} won {each.copy_wins:g} of {counted(each.usable, 'comparison')}, with a tie as half."
        )
    replies, said = lookup.replies(lake, row.call_ids), []
    for order, ids in calls.items():
        # A pointwise judge has as many calls for the original as for the copy.
        sides = ("On the original:" if n < len(ids) / 2 else "On the altered copy:" for n in range(len(ids)))
        said += [(_ORDERS.get(order, side), replies.get(call_id, "")) for side, call_id in zip(sides, ids, strict=True)]
    widgets.html("replies", said)


def drift(data: Data) -> None:
    widgets.title(
        "Drift",
        "A provider can change a model without notice. To catch that, a judge's answers on some fixed items are "
        "saved as a snapshot, and it is asked about them again later.",
    )
    checks, changed = data.mart("mart_drift", "checked_at desc, judge, p_value"), read_changed(data)
    latest = latest_checks(read_drift(data))
    summaries = [watching.of_check(check) for check in latest]
    if changed:
        headline = " ".join(f"{judge} was found to have changed on {day}." for judge, day in changed.items())
        summaries += [watching.of_change(judge, day, data.contents) for judge, day in changed.items()]
    elif unmeasured := [check.telling.judge for check in latest if check.telling.has_drifted is None]:
        headline = f"Cannot tell whether {listed(unmeasured)} has changed."
    elif alarms := [check.telling.judge for check in latest if check.telling.has_drifted]:
        headline = f"{listed(alarms)} changed, and has been measured again since."
    elif latest:
        judges = [check.telling.judge for check in latest]
        headline = f"No change was found in {listed(judges)}, up to {checks['checked_at'].max():%Y-%m-%d}."
    else:
        judges = list(data.mart("fct_drift_readings", "judge")["judge"].unique())
        headline = f"A snapshot of {listed(judges)} is saved."
        steps = ", and ".join(running.with_command(data.contents, "drift", judges))
        summaries = [f"To compare with it later, {steps}."]
    widgets.html("lead", headline, summaries)
    if len(checks):
        which = "judge checked_at criterion" if checks["criterion"].notna().any() else "judge checked_at"
        widgets.table(checks, "drift", f"{which} has_drifted changed_share usual_share served_model")
        _changed_items(data, checks.sort_values("has_drifted", ascending=False, kind="stable").drop_duplicates("judge"))
    served = data.mart("mart_served_models", "judge, first_seen")
    if len(served):
        widgets.section("Models that answered", "As each provider named them in its replies.")
        widgets.table(served, "served-models", "judge judge_version served_model calls first_seen last_seen")


def _changed_items(data: Data, checks: pd.DataFrame) -> None:
    widgets.section(
        "Answers that differ", "From the judge's last check that raised an alarm, or else from its last one."
    )
    with st.columns(3)[0]:
        judge = choices.choose("Judge", "judge", list(checks["judge"]))
    check = checks.set_index("judge").loc[judge]
    about = {"judge": judge, "baseline": int(check.baseline), "check": int(check.check_number)}
    about["criterion"] = check.criterion if is_known(check.criterion) else None
    widgets.held_out_note(data)
    if not (item_id := choices.step_through(data, "Item", "item", _CHANGED, **about)):
        st.info("No answer differs.")
        return
    item = next(data.sql(f"from ({_CHANGED}) where id = $id", **about, id=item_id).itertuples())
    widgets.html("heading", f"In the snapshot it answered {' and then '.join(item.before)}. Now it answers {item.now}.")
    lake = Workspace.locate(native=True).lake
    prompt, responses = lookup.contents(lake, data.dataset, item.prompt_id, list(item.ids))
    names = ("Response A", "Response B") if len(item.ids) == 2 else ("Response",)
    widgets.side_by_side(lake, {"Prompt": prompt})
    widgets.side_by_side(
        lake, {name: responses.get(each, Content()) for name, each in zip(names, item.ids, strict=True)}
    )
