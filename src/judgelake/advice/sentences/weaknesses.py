"""Where the pick fails."""

from collections.abc import Iterator, Sequence

from judgelake.advice.decisions.choice import Ranking, Standing
from judgelake.advice.decisions.comparison import Measure
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.decisions.details import Details, FeatureGap, Mistakes, PositionBias
from judgelake.advice.sentences.measures import bounds, on_task
from judgelake.wording.claims import Claim
from judgelake.wording.figures import counted, listed, percent

FEATURE_SLICES = {
    "image": ("the better one has the image", "the worse one has the image"),
    "length": ("the better one is longer", "the better one is shorter"),
}
_FEATURES = {
    "image": ("Images", "the one with an image", "the one without an image"),
    "length": ("Length", "the longer one", "the shorter one"),
}


def sentences(ranking: Ranking, pick: Standing, details: Details, dataset: Dataset) -> Iterator[str]:
    if details.mistakes:
        yield from _on_responses(details.mistakes)
        return
    for part in details.weak_slices[:1]:
        dimension = "preference strength" if part.dimension == "preference_strength" else part.dimension
        sentence = (
            f'Where the {dimension} is "{part.slice}"{on_task(dataset, part.task)}, it gets only '
            f"{_share(part.accuracy, part.ci_low, part.ci_high)}, on {counted(part.pairs, 'pair')}."
        )
        yield _about(pick, sentence, task=part.task, slice=f"{part.dimension}: {part.slice}")
    yield from _tasks(ranking, pick)
    if pick.answer_rate is not None and pick.answer_rate < 0.99:
        sentence = f"Only {percent(pick.answer_rate)} of its replies are usable; the rest count as wrong."
        yield _about(pick, sentence, show="unusable")
    yield from _position(pick, details.positions, dataset)
    for feature in _FEATURES:
        yield from _gap(pick, [each for each in details.feature_gaps if each.feature == feature], dataset)


def _share(value: float | None, low: float | None, high: float | None) -> str:
    return percent(value) + bounds(Measure.ACCURACY, low, high, "%")


def _on_responses(counts: Mistakes) -> Iterator[str]:
    if counts.true_pass_rate is not None:
        rate = _share(counts.true_pass_rate, counts.true_pass_rate_low, counts.true_pass_rate_high)
        sentence = f"Of the responses labelled pass, it passes {rate}, and wrongly fails {counts.false_fail:,}."
        yield Claim(sentence, "graders#responses", judge=counts.judge, cell="false_fail")
    if counts.true_fail_rate is not None:
        rate = _share(counts.true_fail_rate, counts.true_fail_rate_low, counts.true_fail_rate_high)
        sentence = f"Of the responses labelled fail, it fails {rate}, and wrongly passes {counts.false_pass:,}."
        yield Claim(sentence, "graders#responses", judge=counts.judge, cell="false_pass")
    if counts.unusable:
        yield f"Its reply is unusable on {counted(counts.unusable, 'response')}, and then counts as wrong."


def _about(pick: Standing, sentence: str, show: str = "wrong", **filters: str) -> Claim:
    return Claim(sentence, "pairs", judge=pick.judge, show=show, **filters)


def _tasks(ranking: Ranking, pick: Standing) -> Iterator[str]:
    own = [each for each in ranking.by_task if each.judge == pick.judge and each.task in ranking.tasks and each.items]
    if len(own) > 1:
        weakest = min(own, key=lambda each: each.value or 0)
        sentence = f'Its weakest task is "{weakest.task}", at {_share(weakest.value, weakest.low, weakest.high)}.'
        yield _about(pick, sentence, task=str(weakest.task))
    if unable := ranking.tasks_beyond(pick.judge):
        yield f"It cannot judge {listed(unable)} at all."


def _position(pick: Standing, biases: Sequence[PositionBias], dataset: Dataset) -> Iterator[str]:
    bias = next((each for each in biases if each.is_clear), None)
    if bias and bias.first_rate is not None:
        place, rate = ("first", bias.first_rate) if bias.first_rate > 0.5 else ("second", 1 - bias.first_rate)
        sentence = (
            f"Position{on_task(dataset, bias.task)}: it favours the response shown {place}. It picks that one "
            f"{percent(rate)} of the time, where 50% is fair. With the two swapped, it changes its verdict on "
            f"{bias.flipped_pairs:,} of {counted(bias.pairs, 'pair')}."
        )
        yield _about(pick, sentence, "flipped with order", task=bias.task)
    elif any(each.ci_low is not None for each in biases):
        yield Claim("Position: it is not shown to favour the response that comes first, or second.", "bias")


def _gap(pick: Standing, gaps: Sequence[FeatureGap], dataset: Dataset) -> Iterator[str]:
    if not gaps:
        return
    title, having, lacking = _FEATURES[gaps[0].feature]
    clear = next((each for each in gaps if each.is_clear), None)
    if clear and clear.gap is not None:
        hard, easy = (lacking, having) if clear.gap > 0 else (having, lacking)
        sentence = (
            f"{title}{on_task(dataset, clear.task)}: it is {100 * abs(clear.gap):.0f} points less accurate when the "
            f"better response is {hard} than when it is {easy}."
        )
        yield _about(pick, sentence, task=clear.task, slice=FEATURE_SLICES[clear.feature][clear.gap > 0])
    elif any(each.has_enough for each in gaps):
        yield Claim(f"{title}: it is not shown to make a difference.", "bias")
    else:
        yield f"{title}: too few pairs of both kinds to say."
