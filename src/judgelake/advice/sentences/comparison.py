"""A comparison in words: the same ones in the answer, the gate, the diff and the pages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from judgelake.advice.decisions.comparison import Change, Comparison, Lack, Measure, Source, Trust
from judgelake.advice.sentences.measures import bounds, item_of, number, signed, written
from judgelake.wording.figures import counted, in_a_sentence, listed, percent

MOST_CHANGES = 6
MEASURES = {
    Measure.ACCURACY: "accuracy",
    Measure.KAPPA: "kappa",
    Measure.PASS_RATE: "pass rate",
    Measure.MEAN_SCORE: "mean score",
    Measure.WIN_RATE: "win rate against the same opponents",
    Measure.STRENGTH: "strength",
}


@dataclass(frozen=True)
class Places:
    """How to name what a figure is on. `scales` has the ends of each criterion's scale, by the judge if it has one."""

    has_criteria: bool = False
    scales: Mapping[tuple[str | None, str | None], tuple[float, float]] = field(default_factory=dict)

    def name(self, task: str | None, criterion: str | None) -> str:
        """Empty where there is only one thing that it could be."""
        parts = [in_a_sentence(criterion)] if criterion and self.has_criteria else []
        if task:
            parts.append(f'the task "{task}"')
        return " in ".join(parts)

    def of(self, each: Change | Lack) -> str:
        return self.name(each.task, each.criterion)


def on(place: str) -> str:
    return f" on {place}" if place else ""


def source_of(source: Source) -> str:
    if source.is_judge_alone:
        return f"{source.judge} alone, uncorrected"
    if source.trust is Trust.CORRECTED:
        labels = "a model's labels" if source.is_model_labelled else "labels"
        return f"{source.judge}, corrected by {labels}"
    if source.is_model_labelled:
        return "a model's labels"
    return "the labels that were drawn" if source.trust is Trust.DRAWN_LABELS else "the labels"


def figures(change: Change, comparison: Comparison, places: Places) -> str:
    """A clause, without a capital or a full stop."""
    measure = change.measure
    if measure in (Measure.ACCURACY, Measure.KAPPA):
        values = f"from {written(measure, change.before)} to {written(measure, change.after)}"
        size = f"{signed(measure, change.lead)}{bounds(measure, change.low, change.high)}"
        return f"{MEASURES[measure]} goes {values}: {size}, on {counted(change.items, item_of(measure))}"
    prompts = counted(change.prompts, "prompt" if change.source.is_judge_alone else "labelled prompt")
    if measure is Measure.STRENGTH:
        basis = "by a fit to all the pairs"
    else:
        basis = f"on {prompts}" if change.is_paired else f"on {prompts} or more each, which are not the same ones"
    return f"according to {source_of(change.source)}, {_movement(change, comparison, places)}, {basis}"


def _movement(change: Change, comparison: Comparison, places: Places) -> str:
    measure, before, after = change.measure, change.before, change.after
    if measure is Measure.MEETINGS:
        return f"{comparison.new} wins {percent(after)} of their pairs, with a tie as half ({_size(change)})"
    size = _size(change)
    if measure is Measure.STRENGTH:
        size = f"in the chance to win a meeting, {size}"
    if measure is Measure.MEAN_SCORE:
        low, high = places.scales.get((change.criterion, change.source.judge), (0, 1))
        before, after = (low + (high - low) * share for share in (before, after))
        size = f"on a scale of {low:g} to {high:g}, that is {size}"
    return f"the {MEASURES[measure]} goes from {written(measure, before)} to {written(measure, after)} ({size})"


def _size(change: Change) -> str:
    if change.low is None or change.high is None:
        return f"{signed(change.measure, change.lead)}; too few prompts for an interval"
    low, high = (number(change.measure, end, "+") for end in (change.low, change.high))
    return f"{signed(change.measure, change.lead)}; 95% interval {low} to {high}"


def verdict(comparison: Comparison, places: Places) -> str:
    new, old = comparison.new, comparison.old
    shown = [*comparison.better, *comparison.worse]
    if not comparison.changes:
        return f"Cannot tell whether {new} is better than {old}."
    if not shown:
        return f"Cannot tell yet whether {new} is better than {old}."
    if comparison.better and comparison.worse:
        ahead, behind = _names(comparison.better, places), _names(comparison.worse, places)
        sentence = f"It is a trade-off: {new} is ahead of {old} on {ahead}, and behind on {behind}."
    else:
        sentence = _one_way(comparison, _without_parts(shown), places)
    if all(change.source.is_judge_alone for change in shown):
        return f"Uncorrected, by {listed(sorted({str(change.source.judge) for change in shown}))} alone: {sentence}"
    if all(change.source.is_model_labelled for change in shown):
        return f"By a model's labels: {sentence}"
    return sentence


def _one_way(comparison: Comparison, shown: list[Change], places: Places) -> str:
    new, old = comparison.new, comparison.old
    claim = f"{new} is better than {old}" if comparison.better else f"{new} is worse than {old}"
    if not all(places.of(change) for change in shown):
        return f"{claim}."

    def is_covered(change: Change) -> bool:
        return any(_covers(each, change) for each in shown)

    if all(map(is_covered, comparison.changes)):
        return f"{claim} on {_names(shown, places)}."
    return f"{claim} on {_names(shown, places)}, and not shown to differ on the rest."


def _covers(wider: Change, part: Change) -> bool:
    return wider.task in (None, part.task) and wider.criterion in (None, part.criterion)


def _without_parts(changes: Sequence[Change]) -> list[Change]:
    """What holds over all tasks need not be said again of each."""
    places = {(change.task, change.criterion) for change in changes}
    return [change for change in changes if change.task is None or (None, change.criterion) not in places]


def _names(changes: Sequence[Change], places: Places) -> str:
    names = (places.of(change) or f"the whole, by {source_of(change.source)}" for change in _without_parts(changes))
    return listed(list(dict.fromkeys(names)), 30)


def evidence(comparison: Comparison, places: Places) -> Iterator[str]:
    """The figures behind the verdict, the largest first, and what could not be compared."""
    telling = [*comparison.better, *comparison.worse] or comparison.widest or comparison.changes
    for change in sorted(telling, key=lambda change: -abs(change.lead))[:MOST_CHANGES]:
        place = f", on {places.of(change)}" if places.of(change) else ""
        sentence = f"From {comparison.old} to {comparison.new}{place}: {figures(change, comparison, places)}."
        if change.could_fall or change.could_rise:
            sentence += f" {unusable(change)}"
        elif not change.is_shown and (change.low or 0) * (change.high or 0) > 0:
            sentence += " That is not clear once all the tasks and criteria are allowed for."
        yield sentence
    yield from (lacking(lack, comparison, places) for lack in comparison.lacks[:MOST_CHANGES])


def unusable(change: Change) -> str:
    least, most = change.lead - change.could_fall, change.lead + change.could_rise
    return (
        "Some grades are unusable. Whatever they would have been, the change is from "
        f"{number(change.measure, least, '+')} to {signed(change.measure, most)}."
    )


def lacking(lack: Lack, comparison: Comparison, places: Places) -> str:
    place = on(places.of(lack))
    if lack.side:
        return f"{lack.side} has no figure{place}. Judge or label it there."
    return (
        f"Nothing measures both {comparison.new} and {comparison.old} in the same way{place}. "
        "Judge or label both on the same prompts."
    )
