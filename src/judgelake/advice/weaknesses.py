"""Where the pick fails."""

from collections.abc import Iterator
from typing import Any

from judgelake.advice import watching
from judgelake.advice.case import ACCURACY, Case
from judgelake.wording.claims import Claim
from judgelake.wording.figures import counted, is_known, listed, measured, percent

FEATURE_SLICES = {
    "image": ("the better one has the image", "the worse one has the image"),
    "length": ("the better one is longer", "the better one is shorter"),
}
_FEATURES = {
    "image": ("Images", "the one with an image", "the one without an image"),
    "length": ("Length", "the longer one", "the shorter one"),
}


def weakest_slice(case: Case) -> Any:
    """The part of a task on which the pick is least accurate, of those shown to be below the rest."""
    order = "accuracy, task, dimension, slice"
    rows = case.in_tasks("mart_slices_by_basis", order, judge=case.pick.judge, basis=case.decision.basis, is_weak=True)
    return next(rows.itertuples(), None)


def sentences(case: Case) -> Iterator[str]:
    yield from _on_pairs(case) if case.is_of_pairs else _on_responses(case.pick)
    yield from watching.probe_sentences(case.marts, case.pick.judge)


def _on_responses(row: Any) -> Iterator[str]:
    for label, verb, wrong, rate, cell in (
        ("pass", "passes", f"fails {row.false_fail:,}", "true_pass_rate", "false_fail"),
        ("fail", "fails", f"passes {row.false_pass:,}", "true_fail_rate", "false_pass"),
    ):
        if is_known(share := getattr(row, rate)):
            bounds = ACCURACY.interval(getattr(row, f"{rate}_low"), getattr(row, f"{rate}_high"), "%")
            sentence = f"Of the responses labelled {label}, it {verb} {percent(share)}{bounds}, and wrongly {wrong}."
            yield Claim(sentence, "graders#responses", judge=row.judge, cell=cell)
    if row.unusable:
        yield f"Its reply is unusable on {counted(row.unusable, 'response')}, and then counts as wrong."


def _on_pairs(case: Case) -> Iterator[str]:
    pick = case.pick
    if part := weakest_slice(case):
        dimension = "preference strength" if part.dimension == "preference_strength" else part.dimension
        sentence = (
            f'Where the {dimension} is "{part.slice}"{case.marts.on_task(part.task)}, it gets only '
            f"{measured(part)}, on {counted(part.pairs, 'pair')}."
        )
        yield _about(case, sentence, task=part.task, slice=f"{part.dimension}: {part.slice}")
    yield from _tasks(case)
    if pick.answer_rate < 0.99:
        sentence = f"Only {percent(pick.answer_rate)} of its replies are usable; the rest count as wrong."
        yield _about(case, sentence, show="unusable")
    yield from _position(case)
    for feature in _FEATURES:
        yield from _gap(case, feature)


def _about(case: Case, sentence: str, show: str = "wrong", **filters: str) -> Claim:
    return Claim(sentence, "pairs", judge=case.pick.judge, show=show, **filters)


def _tasks(case: Case) -> Iterator[str]:
    rows = case.marts.by_task(case.decision.basis).sort_values("accuracy", kind="stable")
    own = [row for row in rows.itertuples() if row.judge == case.pick.judge and row.task in case.tasks]
    if len(own) > 1:
        yield _about(case, f'Its weakest task is "{own[0].task}", at {measured(own[0])}.', task=own[0].task)
    if unable := case.tasks_beyond(case.pick.judge):
        yield f"It cannot judge {listed(sorted(unable))} at all."


def _position(case: Case) -> Iterator[str]:
    rows = case.in_tasks("mart_position_bias", "abs(first_rate - 0.5) desc, task", judge=case.pick.judge)
    if row := next(rows[rows["is_clear"]].itertuples(), None):
        place, rate = ("first", row.first_rate) if row.first_rate > 0.5 else ("second", 1 - row.first_rate)
        sentence = (
            f"Position{case.marts.on_task(row.task)}: it favours the response shown {place}. It picks that one "
            f"{percent(rate)} of the time, where 50% is fair. With the two swapped, it changes its verdict on "
            f"{row.flipped_pairs:,} of {counted(row.pairs, 'pair')}."
        )
        yield _about(case, sentence, "flipped with order", task=row.task)
    elif rows["ci_low"].notna().any():
        yield Claim("Position: it is not shown to favour the response that comes first, or second.", "bias")


def _gap(case: Case, feature: str) -> Iterator[str]:
    title, having, lacking = _FEATURES[feature]
    where = {"judge": case.pick.judge, "basis": case.decision.basis, "feature": feature}
    rows = case.in_tasks("mart_gaps", "abs(gap) desc, task", **where)
    if row := next(rows[rows["is_clear"]].itertuples(), None):
        hard, easy = (lacking, having) if row.gap > 0 else (having, lacking)
        sentence = (
            f"{title}{case.marts.on_task(row.task)}: it is {100 * abs(row.gap):.0f} points less accurate when the "
            f"better response is {hard} than when it is {easy}."
        )
        yield _about(case, sentence, task=row.task, slice=FEATURE_SLICES[feature][bool(row.gap > 0)])
    elif rows["has_enough"].any():
        yield Claim(f"{title}: it is not shown to make a difference.", "bias")
    elif len(rows):
        yield f"{title}: too few pairs of both kinds to say."
