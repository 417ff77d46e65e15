"""Where the pick fails."""

from collections.abc import Iterator
from typing import Any

from judgelake.advice import watching
from judgelake.advice.case import ACCURACY, Case
from judgelake.wording.figures import counted, is_known, listed, measured, percent

_FEATURES = {
    "image": ("Images", "the one with an image", "the one without an image"),
    "length": ("Length", "the longer one", "the shorter one"),
}


def weakest_slice(case: Case) -> Any:
    """The part of a task on which the pick is furthest below its usual accuracy, if that is clear."""
    order = "accuracy, task, dimension, slice"
    rows = case.in_tasks("mart_slices_by_basis", order, judge=case.pick.judge, basis=case.decision.basis, is_weak=True)
    return next(rows.itertuples(), None)


def sentences(case: Case) -> Iterator[str]:
    yield from _on_pairs(case) if case.is_of_pairs else _on_responses(case.pick)
    about = (case.marts, case.pick.judge, case.pick.judge_version)
    yield from (*watching.probe_sentences(*about), *watching.drift_sentences(*about))


def _on_responses(row: Any) -> Iterator[str]:
    for label, verb, wrong, rate in (
        ("pass", "passes", f"fails {row.false_fail:,}", "true_pass_rate"),
        ("fail", "fails", f"passes {row.false_pass:,}", "true_fail_rate"),
    ):
        if is_known(share := getattr(row, rate)):
            bounds = ACCURACY.interval(getattr(row, f"{rate}_low"), getattr(row, f"{rate}_high"), "%")
            yield f"Of the responses labelled {label}, it {verb} {percent(share)}{bounds}, and wrongly {wrong}."
    if row.unusable:
        yield f"Its reply is unusable on {counted(row.unusable, 'response')}, and then counts as wrong."


def _on_pairs(case: Case) -> Iterator[str]:
    pick = case.pick
    if part := weakest_slice(case):
        dimension = "preference strength" if part.dimension == "preference_strength" else part.dimension
        yield (
            f'On {part.task}, where the {dimension} is "{part.slice}", it gets only '
            f"{measured(part)}, on {counted(part.pairs, 'pair')}."
        )
    yield from _tasks(case)
    if pick.answer_rate < 0.99:
        yield f"Only {percent(pick.answer_rate)} of its replies are usable; the rest count as wrong."
    yield from _position(case)
    for feature in _FEATURES:
        yield from _gap(case, feature)


def _tasks(case: Case) -> Iterator[str]:
    rows = case.marts.by_task(case.decision.basis).sort_values("accuracy", kind="stable")
    by_task = {row.task: row for row in rows.itertuples() if row.judge == case.pick.judge}
    in_scope = [task for task in by_task if task in case.tasks]
    if len(in_scope) > 1:
        yield f"Its lowest score on a task is {measured(by_task[in_scope[0]])}, on {in_scope[0]}."
    if unable := case.tasks_beyond(case.pick.judge):
        yield f"It cannot judge {listed(sorted(unable))} at all."


def _position(case: Case) -> Iterator[str]:
    rows = case.in_tasks("mart_position_bias", "abs(first_rate - 0.5) desc, task", judge=case.pick.judge)
    if row := next(rows[rows["is_clear"]].itertuples(), None):
        place, rate = ("first", row.first_rate) if row.first_rate > 0.5 else ("second", 1 - row.first_rate)
        yield (
            f"Position: on {row.task} it has a clear preference for the response shown {place}. It picks that one "
            f"{percent(rate)} of the time, where 50% is fair, and changes its verdict after a swap on "
            f"{row.flipped_pairs:,} of {counted(row.pairs, 'pair')}."
        )
    elif rows["ci_low"].notna().any():
        yield "Position: it is not shown to favour either place."


def _gap(case: Case, feature: str) -> Iterator[str]:
    title, having, lacking = _FEATURES[feature]
    where = {"judge": case.pick.judge, "basis": case.decision.basis, "feature": feature}
    rows = case.in_tasks("mart_gaps", "abs(gap) desc, task", **where)
    if row := next(rows[rows["is_clear"]].itertuples(), None):
        hard, easy = (lacking, having) if row.gap > 0 else (having, lacking)
        yield (
            f"{title}: on {row.task} it is {100 * abs(row.gap):.0f} points less accurate when the better "
            f"response is {hard} than when it is {easy}."
        )
    elif rows["has_enough"].any():
        yield f"{title}: no clear gap in accuracy."
    elif len(rows):
        yield f"{title}: too few pairs of both kinds to say."
