"""What can be said of judges before any label exists, or with labels only where they disagree."""

from collections.abc import Iterator, Sequence

from judgelake.advice.decisions.comparison import Measure
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.decisions.unlabelled import DisputedLead, Record, Unlabelled, ahead_of_all
from judgelake.advice.sentences.measures import bounds, on_task
from judgelake.wording.figures import counted, dollars, in_a_sentence, listed, percent

SHOWN = 6


def headline(leads: tuple[DisputedLead, ...], dataset: Dataset) -> str:
    if winner := ahead_of_all(leads):
        judge, beaten = winner
        return f"{judge} is more accurate than {listed(beaten)}. How accurate is not yet known."
    if leads:
        return "Cannot tell yet: no judge is shown to be ahead."
    return "Cannot tell yet: no judge is ranked." if dataset.versions else "Cannot tell yet: no judge has been run."


def agreement(unlabelled: Unlabelled) -> Iterator[str]:
    for each in unlabelled.agreements[:SHOWN]:
        judges, share = f"{each.judge_a} and {each.judge_b}", percent(each.agreement)
        if each.criterion is None:
            yield f"{judges} give the same verdicts on {share} of {counted(each.items, 'pair')}."
        else:
            responses = counted(each.items, "response")
            yield f"{judges} agree on pass or fail for {share} of {responses}{_on(each.criterion)}."
    if len(unlabelled.agreements) > SHOWN:
        yield "The rest agree more. Judges can agree and both be wrong."
    elif unlabelled.agreements:
        yield "Judges can agree and both be wrong."


def _on(criterion: str) -> str:
    return "" if criterion == "overall" else f", on {in_a_sentence(criterion)}"


def about(judge: str, unlabelled: Unlabelled, dataset: Dataset) -> Iterator[str]:
    for rate in [each for each in unlabelled.pass_rates if each.judge == judge][:SHOWN]:
        at = "" if rate.cut is None else f", at a score of {rate.cut:.6g} or more"
        yield f"It passes {percent(rate.pass_rate)} of {counted(rate.responses, 'response')}{_on(rate.criterion)}{at}."
    for bias in [each for each in unlabelled.positions if each.judge == judge and each.first_rate is not None][:1]:
        leaning = "a bias" if bias.is_clear else "not shown to be a bias"
        yield (
            f"Position{on_task(dataset, bias.task)}: it picks the response shown first {percent(bias.first_rate)} of "
            f"the time, which is {leaning}. With the two swapped, it keeps its verdict "
            f"{percent(bias.consistency)} of the time."
        )
    for record in unlabelled.records:
        if record.judge == judge:
            yield from _replies_and_spend(record)


def _replies_and_spend(record: Record) -> Iterator[str]:
    if record.readings:
        yield f"Unusable replies: {record.unusable:,} of {record.readings:,}."
    if record.calls:
        is_only_a_part = record.cost_usd is not None and not record.is_complete
        cost = f"at least {dollars(record.cost_usd)}" if is_only_a_part else dollars(record.cost_usd)
        yield f"Cost so far: {cost}, for {counted(record.calls, 'call')}."


def disputed(leads: Sequence[DisputedLead]) -> Iterator[str]:
    for each in leads:
        size = "more than" if each.is_clear else "within"
        yield (
            f"{each.ahead} is {100 * each.lead:.1f} points ahead of {each.behind}"
            f"{bounds(Measure.ACCURACY, each.low, each.high)}, which is {size} what chance could give."
        )
    for each in leads[:1]:
        yield (
            f"The judges disagree on {percent(each.disputed_share)} of {counted(each.items, 'item')}, and "
            f"{each.labels:,} of those were drawn and labelled. These labels give gaps only, and are left out of "
            "every accuracy."
        )
