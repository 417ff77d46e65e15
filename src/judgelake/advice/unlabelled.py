"""What can be said of judges before any label exists, or with labels only where they disagree."""

from collections.abc import Iterator
from typing import Any

from judgelake.advice import running, watching
from judgelake.warehouse.marts import Marts
from judgelake.wording.figures import counted, dollars, in_a_sentence, interval, is_known, listed, percent

SHOWN = 6
USUAL_DISPUTED = 60


def about_the_judges(marts: Marts) -> Iterator[tuple[str, Iterator[str]]]:
    current = marts.mart("dim_dataset_judges", "judge", is_current=True, is_baseline=False)
    yield "How the judges agree", agreement(marts)
    for judge in list(
        dict.fromkeys([*current["judge"], *marts.mart("mart_probes", "judge")["judge"], *watching.changes(marts)])
    )[:SHOWN]:
        yield f"About {judge}", about(marts, judge)


def agreement(marts: Marts) -> Iterator[str]:
    rows = marts.mart("mart_judge_agreement", "agreement, judge_a, judge_b")
    for row in rows.head(SHOWN).itertuples():
        yield (
            f"{row.judge_a} and {row.judge_b} give the same verdicts on {percent(row.agreement)} of "
            f"{counted(row.pairs, 'pair')}."
        )
    graders = marts.mart("mart_grader_overlap", "agreement, criterion, judge_a, judge_b")
    for row in graders.head(SHOWN).itertuples():
        yield (
            f"{row.judge_a} and {row.judge_b} agree on pass or fail for {percent(row.agreement)} of "
            f"{counted(row.responses, 'response')}{_on(row.criterion)}."
        )
    if len(rows) or len(graders):
        more = "The rest agree more. " * (max(len(rows), len(graders)) > SHOWN)
        yield f"{more}Judges can agree and both be wrong."


def _on(criterion: str) -> str:
    return "" if criterion == "overall" else f", on {in_a_sentence(criterion)}"


def about(marts: Marts, judge: str) -> Iterator[str]:
    for row in marts.mart("mart_grader_pass_rates", "pass_rate", judge=judge).head(SHOWN).itertuples():
        at = f", at a score of {row.cut:.6g} or more" * is_known(row.cut)
        yield f"It passes {percent(row.pass_rate)} of {counted(row.responses, 'response')}{_on(row.criterion)}{at}."
    positions = marts.mart("mart_position_bias", "is_clear desc, abs(first_rate - 0.5) desc, task", judge=judge)
    for row in positions.dropna(subset="first_rate").head(1).itertuples():
        leaning = "a bias" if row.is_clear else "not shown to be a bias"
        yield (
            f"Position{marts.on_task(row.task)}: it picks the response shown first {percent(row.first_rate)} of the "
            f"time, which is {leaning}. With the two swapped, it keeps its verdict "
            f"{percent(row.consistency)} of the time."
        )
    for row in marts.mart("mart_usable_replies", judge=judge).itertuples():
        yield f"Unusable replies: {row.unusable:,} of {row.readings:,}."
    yield from watching.probe_sentences(marts, judge)
    yield from watching.drift_sentences(marts, judge)
    spend = marts.mart("mart_spend", judge=judge)
    if len(spend):
        cost = spend["cost_usd"].sum(min_count=1)
        at_least = "at least " if is_known(cost) and not spend["is_complete"].all() else ""
        yield f"Cost so far: {at_least}{dollars(cost)}, for {counted(spend['calls'].sum(), 'call')}."


def _leads(marts: Marts) -> list[tuple[str, str, Any]]:
    """The judge ahead, the one behind, and their row of mart_disputed_gaps."""
    rows = marts.mart("mart_disputed_gaps", "abs(difference) desc, judge_a, judge_b").itertuples()
    return [(r.judge_a, r.judge_b, r) if r.difference >= 0 else (r.judge_b, r.judge_a, r) for r in rows]


def headline(marts: Marts) -> str:
    leads = _leads(marts)
    judges = {judge for ahead, behind, _ in leads for judge in (ahead, behind)}
    for judge in judges:
        beaten = sorted(behind for ahead, behind, row in leads if ahead == judge and row.is_clear)
        if len(beaten) == len(judges) - 1:
            return f"{judge} is more accurate than {listed(beaten)}. How accurate is not yet known."
    return "Cannot tell yet: no judge is shown to be ahead." if leads else "Cannot tell yet: no judge is ranked."


def disputed(marts: Marts) -> Iterator[str]:
    leads = _leads(marts)
    for ahead, behind, row in leads:
        sign = 1 if ahead == row.judge_a else -1
        low, high = sorted((sign * row.ci_low, sign * row.ci_high))
        bounds = interval(low, high, "")
        yield (
            f"{ahead} is {100 * abs(row.difference):.1f} points ahead of {behind} (95% interval {bounds}), "
            f"which is {'more than' if row.is_clear else 'within'} what chance could give."
        )
    for *_, row in leads[:1]:
        yield (
            f"The judges disagree on {percent(row.disputed_share)} of {counted(row.items, 'item')}, and {row.labels:,} "
            "of those were drawn and labelled. These labels give gaps only, and are left out of every accuracy."
        )


def next_steps(marts: Marts) -> Iterator[str]:
    """The last is the command that would settle the choice."""
    judges = list(marts.mart("dim_dataset_judges", "judge", is_current=True, is_baseline=False)["judge"])
    probed = set(marts.mart("mart_probes")["judge"])
    if steps := running.with_command(marts, "probe", [judge for judge in judges if judge not in probed]):
        yield f"To try to fool them, which needs no labels, {', and '.join(steps)}."
    for draw in marts.mart("mart_draws", is_latest=True, is_complete=False).head(1).itertuples():
        yield (
            f"{draw.labelled:,} of the {draw.drawn:,} {draw.subject} drawn have a label. "
            f"Label the rest: {marts.command('annotate')}."
        )
        return
    disputes = (
        marts.mart("mart_judge_agreement")["disputed_pairs"].sum() + marts.mart("mart_grader_overlap")["disputed"].sum()
    )
    if 2 <= len(judges) <= 4 and disputes and not _leads(marts):
        flags = ["--count", str(USUAL_DISPUTED), "--where-disagree", *judges]
        yield f"To settle the choice, label where they disagree: {marts.command('sample', *flags)}."
    elif not len(marts.mart("mart_draws", is_latest=True).query("method != 'disagreement'")):
        yield f"To measure accuracy, label a random sample: {marts.command('sample', '--count', '100')}."
