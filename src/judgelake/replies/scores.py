"""The grammars in which pointwise judges write scores."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import orjson

from judgelake.replies.claims import Claim, Rank, conclusion, in_form, in_json
from judgelake.replies.passes import passes
from judgelake.replies.reading import NUMBER, OVERALL, UNKNOWN, Context, Reading, Unusable, by_pattern, to_number
from judgelake.replies.thinking import without_thinking
from judgelake.replies.words import Words

# A restated scale, such as "1 (worst) to 10 (best)". A hedge such as "3-4" is no score either.
_RANGE = re.compile(r"(?<![\d./])\d{1,3}(?:\.\d)?(?: ?\([^()\n]{1,30}\))?(?: ?[-–] ?| (?:to|or|and) )\d{1,3}(?!\d)")
_VALUE = rf"(?P<score>{NUMBER})(?![\d%]|[.,]\d)(?:\*{{0,3}}\s?(?:/|out of)\s?(?P<top>\d{{1,3}})(?![\d/]))?"
# "3 out of 5 steps" counts something else.
_NO_NOUN = (
    r"(?![\d/]|[.,]\d| out of| ?/"
    r"| (?!points|stars|overall|because|since|as\b|and\b|but\b|due|given|for this|is\b|on\b|here)[a-z])"
)
_AFTER_LABEL = rf"(?: ?\([^()\n]{{1,30}}\))?\*{{0,3}}(?: ?:| is:?| ?=| [-–—](?= ))[\s*\[<\"']{{0,12}}(?:an? )?{_VALUE}"
_NAME = r"(?:score|rating|grade|reward)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"\[\[ ?{_VALUE} ?\]\]",
        rf"\[RESULT\]:?[\s*(]{{0,4}}{_VALUE}",
        rf"<(?P<tag>score|rating|answer|result)>\s{{0,4}}{_VALUE}\s{{0,4}}</(?P=tag)>",
        rf"\\boxed\{{{_VALUE}\}}",
        rf"\b(?:(?:final|overall|total|my) (?:\w{{1,12}} )?{_NAME}|overall|final verdict){_AFTER_LABEL}",
        rf"\b{_NAME}{_AFTER_LABEL}",
        rf"(?:\A|\n)[ *]{{0,4}}{_VALUE}[ *.]{{0,4}}\Z|\A[ *]{{0,4}}(?P<opening>{NUMBER})[ *]{{0,4}}\n",
        r"\b(?:(?:I|we)(?:'d|'ll| would| will)? (?:rate|give|score|award|assign|grade|say)(?: [a-z]{1,10}){0,6}"
        rf"|mine is|deserves(?: an?)?|earns(?: an?)?|{_NAME} of) \*{{0,2}}{_VALUE}{_NO_NOUN}",
        rf"(?<![\d./])(?P<score>{NUMBER}) ?(?:/|out of) ?(?P<top>\d{{1,3}}){_NO_NOUN}",
    )
]
_FORM_NAMES = (
    *(("brackets", Rank.MARKER), ("result", Rank.MARKER), ("tag", Rank.MARKER), ("boxed", Rank.LABEL)),
    *(("final", Rank.MARKER), ("label", Rank.LABEL), ("line", Rank.SENTENCE), ("prose", Rank.SENTENCE)),
    ("fraction", Rank.SENTENCE),
)
# "Accuracy score: 9" and "Style: 4/10" score one aspect.
_ASPECT = re.compile(
    r"\b(?!(?:final|overall|total|my|the|a|so|score|rating|grade|reward|verdict)\b)([a-z]{3,20})\*{0,2}:?[ *]{1,4}$",
    re.I,
)
_FOR_AN_ASPECT = re.compile(r"\*{0,2} (?:for|on) (?!this|the (?:response|answer|whole|scale)|a scale|balance)", re.I)


@dataclass(frozen=True)
class Expected:
    """What a question's reply should hold. `outputs` maps each criterion to its label in the reply."""

    criterion: str = OVERALL
    scale: tuple[float, float] | None = None
    outputs: Mapping[str, str] = field(default_factory=dict)
    pattern: str | None = None
    count: int | None = None
    context: Context = UNKNOWN


def read_scores(reply: str, grammar: str, expected: Expected) -> list[Reading]:
    try:
        readings = GRAMMARS[grammar](reply, expected)
        if expected.scale:
            low, high = expected.scale
            if any(isinstance(r.value, float) and not low <= r.value <= high for r in readings):
                raise Unusable
        return readings
    except Unusable as unusable:
        return unusable_scores(unusable.status, expected)


def unusable_scores(status: str, expected: Expected) -> list[Reading]:
    return [Reading(status=status, criterion=name) for name in expected.outputs or [expected.criterion]]


def _single(reply: str, expected: Expected) -> list[Reading]:
    if expected.pattern:
        score = to_number(by_pattern(without_thinking(reply), expected.pattern))
    else:
        words = Words.of(reply)
        claims = list(_claims(words, expected))
        is_numbered = claims or expected.scale not in (None, (0, 1))
        score = conclusion(words, claims, expected.context).value if is_numbered else passes(words, expected.context)
    return [Reading(score, criterion=expected.criterion)]


def _pass_or_fail(reply: str, expected: Expected) -> list[Reading]:
    chosen = by_pattern(without_thinking(reply), expected.pattern) if expected.pattern else reply
    return [Reading(passes(Words.of(chosen), expected.context), criterion=expected.criterion)]


def _without_ranges(words: Words) -> Words:
    return replace(words, prose=_RANGE.sub(lambda found: "…" * len(found[0]), words.prose))


def _claims(words: Words, expected: Expected) -> Iterator[Claim]:
    name = expected.criterion.lower()
    keys = (f"{name}_score", "final_score", "overall_score", "score", "rating", "reward", name)
    yield from in_json(words, keys, partial(_in_field, expected))
    words = _without_ranges(words)
    ends: set[int] = set()
    for pattern, (form, rank) in zip(_FORMS, _FORM_NAMES, strict=True):
        for claim in in_form(words, pattern, form, partial(_on_scale, expected), rank):
            # One number can fit several forms, and counts in the first.
            if ends.isdisjoint(range(claim.end - 1, claim.end + 4)):
                ends.add(claim.end)
                yield replace(claim, rank=Rank.ASPECT) if _is_of_an_aspect(words, claim, name) else claim


def _is_of_an_aspect(words: Words, claim: Claim, criterion: str) -> bool:
    if claim.form not in ("label", "fraction", "prose"):
        return False
    named = _ASPECT.search(words.before(claim.start))
    is_named = named and named[1].lower() != criterion and (claim.form == "label" or ":" in named[0])
    return bool(is_named or _FOR_AN_ASPECT.match(words.prose, claim.end))


def _in_field(expected: Expected, value: Any) -> float:
    if isinstance(value, list) and len(value) == 1:
        [value] = value
    if isinstance(value, str) and (match := re.fullmatch(_VALUE, value.strip()[:80])):
        return _on_scale(expected, match)
    return to_number(value)


def _on_scale(expected: Expected, match: re.Match[str]) -> float:
    """Refuses "4/10" where a score out of 5 was asked for."""
    if match["top"] and expected.scale and float(match["top"]) != expected.scale[1]:
        raise Unusable
    return to_number(match["score"] or match["opening"])


def _labelled(reply: str, expected: Expected) -> list[Reading]:
    """Lines such as "Style Score (1-5): 3.5", one per output."""
    words, readings = _without_ranges(Words.of(reply)), []
    for criterion, label in expected.outputs.items():
        pattern = re.compile(rf"\b{re.escape(label)}{_AFTER_LABEL}", re.IGNORECASE)
        claims = list(in_form(words, pattern, "label", partial(_on_scale, expected)))
        readings.append(Reading(conclusion(words, claims, expected.context).value, criterion=criterion))
    return readings


def _listed(reply: str, expected: Expected) -> list[Reading]:
    """JSON whose `score` is a list with one value per output."""
    words = Words.of(reply)
    claims = list(in_json(words, ("score", "scores"), lambda listed: _numbers(listed, len(expected.outputs))))
    values = conclusion(words, claims, expected.context).value
    return [Reading(value, criterion=name) for name, value in zip(expected.outputs, values, strict=True)]


def _checklist(reply: str, expected: Expected) -> list[Reading]:
    """<score>[1, 0, 1]</score>, with one pass or fail per item. Each item is kept as a step."""
    _, opened, listed = without_thinking(reply).rpartition("<score>")
    listed, closed, _ = listed.partition("</score>")
    if not (opened and closed):
        raise Unusable("truncated" if opened else "unparseable")
    values = _numbers(listed, expected.count)
    if not set(values) <= {0, 1}:
        raise Unusable
    return [Reading(value, criterion=expected.criterion, step=n) for n, value in enumerate(values, 1)]


def _numbers(listed: Any, count: int | None) -> list[float]:
    if isinstance(listed, str) and len(listed) < 2000:
        try:
            listed = ast.literal_eval(listed.strip())
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            raise Unusable from None
    if not isinstance(listed, list) or not listed or count not in (None, len(listed)):
        raise Unusable
    return [to_number(value) for value in listed]


def _values(text: str, expected: Expected) -> list[Reading]:
    """What judges that return numbers save: {"scores": {criterion: score or [step scores]}}."""
    try:
        scores = orjson.loads(text)["scores"].items()
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Unusable from None
    readings = []
    for criterion, value in scores:
        if isinstance(value, list):
            steps = enumerate(_numbers(value, expected.count), 1)
            readings += [Reading(score, criterion=criterion, step=step) for step, score in steps]
        else:
            readings.append(Reading(to_number(value), criterion=criterion))
    if not readings:
        raise Unusable
    return readings


GRAMMARS: dict[str, Callable[[str, Expected], list[Reading]]] = {
    "auto": _single,
    "pass-fail": _pass_or_fail,
    "labelled": _labelled,
    "list": _listed,
    "checklist": _checklist,
    "values": _values,
}
