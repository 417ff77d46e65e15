"""A verdict with its confidence, or a mean score, from the probabilities of the next token."""

import itertools
import math
import string
from collections import defaultdict
from collections.abc import Mapping, Sequence

import orjson

from judgelake.replies.reading import Reading, storable

# The answer may follow a few tokens such as "Answer:".
TOKENS = 5
# Below this, the model was about to say something else, and the odds between the answers are noise.
LEAST_HELD = 0.02
LETTERS = {"a": "A", "b": "B"}
PASSES = {"pass": 1.0, "yes": 1.0, "fail": 0.0, "no": 0.0}
# A token that was written, and the likeliest tokens for its place with their log-probabilities.
Step = tuple[str, Sequence[tuple[str, float | None]]]
Answers = Mapping[str, str] | Mapping[str, float]


def after_thinking(text: str, steps: Sequence[Step], has_thought: bool = False) -> Sequence[Step]:
    """The steps of the answer itself. `text` is the reply, from which a server may have taken the thinking."""
    written = list(itertools.accumulate(token for token, _ in steps))
    ends = [number for number, so_far in enumerate(written, 1) if so_far.rstrip().endswith("</think>")]
    if ends:
        return steps[ends[0] :]
    if "<think>" in written[-1] or not text.strip():
        return []
    if not has_thought and written[-1].lstrip().startswith(text.strip()):
        return steps
    start = written[-1].rfind(text.strip())
    if start < 0:
        return [] if has_thought else steps
    return [step for step, so_far in zip(steps, written, strict=True) if len(so_far) > start]


def saved(text: str, steps: Sequence[Step]) -> str:
    """The reply as the lake keeps it, with the likeliest tokens at the first places of its answer."""
    places = []
    for _, likeliest in steps[:TOKENS]:
        chances: dict[str, float] = defaultdict(float)
        for token, logarithm in likeliest:
            chances[storable(token)] += 0 if logarithm is None else float(f"{math.exp(min(logarithm, 0)):.6g}")
        places.append(chances)
    return orjson.dumps({"reply": storable(text), "probabilities": places}).decode()


def digits(low: float, high: float) -> dict[str, float]:
    return {str(score): float(score) for score in range(int(low), int(high) + 1)}


def read(reply: str, answers: Answers, criterion: str) -> Reading:
    """At the first place where the answers hold half the probability, or else where they hold the most."""
    try:
        places = [_by_answer(place, answers) for place in orjson.loads(reply)["probabilities"]]
    except (ValueError, KeyError, TypeError):
        places = []
    held, chances = max(places, key=lambda place: min(place[0], 0.5), default=(0, {}))
    if held < LEAST_HELD:
        return Reading(status="unparseable", criterion=criterion)
    if answers is LETTERS:
        return verdict(chances["A"], chances["B"])
    mean = sum(float(score) * chance for score, chance in chances.items()) / sum(chances.values())
    return Reading(round(mean, 9), criterion=criterion)


def verdict(for_a: float, for_b: float) -> Reading:
    share = for_a / (for_a + for_b)
    if share > 0.5:
        return Reading("A", confidence=share)
    if share < 0.5:
        return Reading("B", confidence=1 - share)
    return Reading("tie", confidence=share)


def _by_answer(tokens: Mapping[str, float], answers: Answers) -> tuple[float, dict[str | float, float]]:
    """What the listed answers hold together, and each one's chance. One that is not listed still has some."""
    chances: dict[str | float, float] = defaultdict(float)
    for token, chance in tokens.items():
        word = token.strip(string.whitespace + string.punctuation)
        # A small "a" is the article.
        if word != "a" and (answer := answers.get(word.lower())) is not None:
            chances[answer] += chance
    every: list[str | float] = [*answers.values()]
    held, missing = sum(chances.values()), set(every) - chances.keys()
    at_most = min([*tokens.values(), max(1 - sum(tokens.values()), 0) / max(len(missing), 1)])
    return held, {**chances, **dict.fromkeys(missing, at_most)}
