"""One score for a response, from those of its criteria. fct_response_scores follows the same rule."""

from collections.abc import Collection, Mapping, Sequence

from judgelake.errors import InputError
from judgelake.judges.judge import Judge
from judgelake.replies.reading import OVERALL, Reading
from judgelake.wording.figures import listed


def by_criterion(readings: Sequence[Reading]) -> dict[str, float | None]:
    """The whole response's score, or else the mean of its steps'. None where a reading is unusable."""
    scores: dict[str, float | None] = {}
    for name in dict.fromkeys(reading.criterion for reading in readings):
        own = [reading for reading in readings if reading.criterion == name]
        of_the_whole = [reading for reading in own if reading.step is None]
        counted = [float(reading.value or 0) for reading in of_the_whole or own]
        scores[name] = sum(counted) / len(counted) if all(reading.status == "ok" for reading in own) else None
    return scores


def combined(judge: Judge, readings: Sequence[Reading]) -> tuple[float | None, str]:
    """The score and its status: `overall` if there is one, else by the weights, else the only criterion."""
    scores = by_criterion(readings)
    weights = _weights(judge, scores)
    counted = [reading for reading in readings if reading.criterion in (weights or scores)]
    if failed := [reading.status for reading in counted if reading.status != "ok"]:
        return None, "error" if "error" in failed else failed[0]
    if not weights or not weights.keys() <= scores.keys():
        return None, "unparseable"
    return _weighted(judge, weights, scores), "ok"


def has_one_score(judge: Judge, criteria: Collection[str]) -> bool:
    """Whether something says how these criteria make one score."""
    return not criteria or bool(_weights(judge, criteria))


def score_range(judge: Judge, seen: Mapping[str, tuple[float, float]] | None = None) -> tuple[float, float] | None:
    """Its least and greatest score, by its scales. For a criterion without one, `seen` has the scores it has given."""
    ends = {**(seen or {}), **judge.scales}
    weights = _weights(judge, ends)
    if not weights or not weights.keys() <= ends.keys():
        return None
    worst = {name: ends[name][weight < 0] for name, weight in weights.items()}
    best = {name: ends[name][weight >= 0] for name, weight in weights.items()}
    return _weighted(judge, weights, worst), _weighted(judge, weights, best)


def check(judge: Judge, task: str) -> None:
    """Refuse a rubric that can give no score. A callable names its criteria only when it is called."""
    questions = judge.questions(task)
    if judge.rubric.mode == "pointwise" and all(question.grammar != "values" for question in questions.values()):
        check_criteria(judge, {output for name, question in questions.items() for output in question.outputs or [name]})


def check_criteria(judge: Judge, criteria: Collection[str]) -> None:
    weights = _weights(judge, criteria)
    if criteria and not weights:
        raise InputError(
            f'judge "{judge.name}" grades {listed(sorted(criteria))}, and nothing says how they make one score. '
            'Give each a "weight", or add a criterion named "overall". `grade` gives them one by one.'
        )
    if criteria and (unknown := weights.keys() - set(criteria)):
        raise InputError(
            f'judge "{judge.name}" has a weight for {listed(sorted(unknown))}, but here it grades only '
            f'{listed(sorted(criteria))}. Mend its "weights".'
        )


def _weights(judge: Judge, criteria: Collection[str]) -> Mapping[str, float]:
    if OVERALL in criteria:
        return {OVERALL: 1}
    is_alone = len(criteria) == 1 and judge.weights.keys().isdisjoint(criteria)
    return dict.fromkeys(criteria, 1) if is_alone else judge.weights


def _weighted(judge: Judge, weights: Mapping[str, float], scores: Mapping[str, float | None]) -> float:
    """Criteria of different scales are each put on 0 to 1 first. Those that share one stay on it."""
    scales = {name: judge.scales[name] for name in weights if name in judge.scales}
    total = 0.0
    for name, weight in weights.items():
        low, high = scales.get(name, (0, 1)) if len(set(scales.values())) > 1 else (0, 1)
        total += weight * ((scores[name] or 0) - low) / (high - low)
    return total / sum(map(abs, weights.values()))
