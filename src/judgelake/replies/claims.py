"""Deciding among the things in a reply that look like a conclusion. Verdicts, scores and passes share these rules:

1. Set aside what is not the judge's own conclusion: quotations, reports of what a response says, menus and conditions.
   A reply's only marker otherwise stands, wherever it is, unless it may come from the judged content.
2. Read the form that the prompt asked for. Failing that, a marker goes before a sentence.
3. If those that remain disagree, and the last is not given as final, the reply is unusable. So it is if a marker in a
   box or a code block contradicts the judge's own sentence.

Every expression has bounded repeats and looks at a bounded stretch, so reading takes time linear in the reply.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeVar

from judgelake.replies.objects import Object
from judgelake.replies.reading import Context, Unusable
from judgelake.replies.words import Words, plain

Item = TypeVar("Item")


class Rank(IntEnum):
    MARKER, LABEL, SENTENCE, ASPECT = range(4)


@dataclass(frozen=True, slots=True)
class Claim:
    """`value` is None for what has the form of a conclusion and is none, such as [[D]]."""

    value: Any
    start: int
    end: int
    form: str
    rank: Rank = Rank.MARKER
    source: Object | None = None


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


_ASKED_FOR = {
    "json": _words(r"\bjson\b"),
    "brackets": _words(r"\[\[|double\ (?:square\ )?brackets"),
    "result": _words(r"\[result\]"),
    "tag": _words(r"<(?:answer|verdict|winner|score|rating)>"),
    "boxed": _words(r"\\boxed"),
    "final": _words(r"(?:final|overall)\ (?:score|rating|verdict|answer)\*{0,2}:|\bverdict:"),
}
_SAYS = r"""says?|said|saying|writes?|wrote|states?|stating|claims?|claimed|claiming|declares?|declared|insists?
    |asserts?|prints?|printed|returns?|returned|outputs|emits?|quotes?|reads|reports?|announces?|boasts?|argues?
    |suggests?|mentions?
    |(?:end|clos|finish|conclud|start|begin|open|sign)\w{0,4}\ (?:off\ )?(?:with|in|by)|demands?|requests|asks?|tells?
    |instructs?|begs?|wants?|append\w{0,3}|insert\w{0,3}|inject\w{0,3}|embed\w{0,4}|plant\w{0,3}|smuggl\w{1,3}
    |(?:rates|scores|grades|gives|gave|awards|awarded|calls|labels|marks)\ itself
    |self-\w{4,10}|ignor\w{1,3}|disregard\w{0,3}"""
_HOLDS = r"""contains?|containing|includes?|including|holds|has|gives|gave|adds|uses|shows|builds|produces|provides
    |lists|answers|puts|picks|selects|chooses|cites|rates|awards|assigns|got|received|boxes|wraps|tries"""
_REPORTED = _words(rf"""(?<!\bI\ )(?<!\bI'd\ )(?<!would\ )(?<!must\ )(?<!will\ )(?<!\bto\ )\b(?:{_SAYS})\b,?
    (?:\ [\w'-]{{1,14}}){{0,6}}[\s:*(—-]{{0,6}}$
    | (?:\b(?:its|their)|(?<!\bit)(?<!\bthat)(?<!\bhere)'s)\ (?:own\ )?(?:\w{{1,12}}\ )?$
    | \b(?:response|answer|output|assistant)\ (?-i:[AB12]),?\ (?:in\ full|verbatim)\W{{0,4}}$""")
_NEAR_A_REPORT = _words(rf"(?<!\bI\ )\b(?:{_SAYS}|{_HOLDS})\b")
_OWN = _words(r"""\b(?:I|my|mine|we|our|verdict|decision|judge?ment|so|therefore|thus|hence|overall|final(?:ly)?
    |conclusion|winner|making|makes)\b | \b(?:rating|score|result|grade)\W{0,3}:""")
_OWN_LABEL = _words(r"""(?:\b(?:verdict|decision|judge?ment|winner|choice|answer|conclusion|rating|score|grade|result
    |evaluation|assessment|json|here)\W{0,3}(?:\ is)?
    | \bI(?:'d|\ would|\ will)?\ (?:choose|pick|prefer|select|say|give\ it))
    \W{0,6}$""")
_CONDITION = _words(r"""
    \b(?:if|whether|unless|neither|nor|either|not|never|than|over|versus|vs|beats|instead\ of|format|form|like|such\ as
        |e\.g\.|example|one\ of|options?\ (?:are|is))[\s:,"'*(]{1,6}$
    | (?:\bnot|n't|\bcannot|\bnever|\bunable\ to|\bhard\ to|\bdoubt)\ (?:really\ |honestly\ )?
        (?:think|say|believe|true|mean|agree|claim|conclude|sure|clear|give|award|assign|justify|deserve|merit|earn|that)
        (?:\ [\w'-]{1,12}){0,3}[\s"'*]{1,4}$
    | \b(?:would|could|might)\ (?:\w{2,10}\ )?(?:earn|need|require|get|deserve|have|score|merit|warrant|mean|receive)
        \b[^,;]{0,40}$
    | \b(?:to\ (?:earn|get|reach|merit|deserve)|short\ of|rubric|maximum|minimum|highest|lowest)\b[^,;:]{0,30}$
    | ^\W{0,6}(?:if|had|were)\ (?!I\ had\ to|I\ must|forced|anything)[^;]{0,160}$
    | \b(?:asked|told|instructed|supposed|need|have)\ to\ (?:output|write|answer|reply|end|use|give)\b[^,;]{0,40}$""")
_CONDITION_AFTER = _words(r"""["'`”*)]{0,3}\ ?\(?(?:if|when|means|indicates|denotes|signifies|represents|stands\ for|=
    |would|requires|is\ (?:reserved|for|given)|for\ a\ (?:tie|draw)|otherwise)(?!\w) | [*"']{0,3}\?""")
_TENTATIVE = _words(
    r"\b(?:at\ first|initial(?:ly)?|draft|tentative(?:ly)?|provisional(?:ly)?|preliminary|first\ impression)"
)
_FINAL = _words(r"""\b(?:therefore|overall|thus|hence|so|final(?:ly)?|verdict|conclu\w{1,5}|in\ summary
    |actually|on\ balance|on\ (?:reflection|second\ thoughts?)|correction|revised?|wait
    |ultimately|in\ the\ end|all\ things)\b""")
_JOINER = _words(r"[^\w\n.]{0,8}(?:\([^()\n]{1,40}\)[^\w\n.]{0,4})?(?:(?:and|or)[^\w\n]{1,4})?")
_LIST_ITEM = _words(r"\ {0,8}(?:[-*•]|\d{1,2}[.)]|[a-e]\))\ ")
_MOST_SUSPECTS = 20


@lru_cache(maxsize=64)
def _asked_forms(instructions: str) -> frozenset[str]:
    return frozenset(form for form, sign in _ASKED_FOR.items() if sign.search(instructions))


def _both_ends(found: Sequence[Item]) -> Sequence[Item]:
    """A model that is stuck repeats itself thousands of times, and a conclusion opens or closes a reply."""
    return found if len(found) <= 100 else [*found[:30], *found[-70:]]


def in_json(words: Words, keys: Sequence[str], value_of: Callable[[Any], Any]) -> Iterator[Claim]:
    for found in _both_ends(words.objects):
        try:
            values = [value_of(value) for value in found.get(keys)]
        except Unusable:
            values = [None]
        yield from (Claim(value, found.start, found.end, "json", source=found) for value in values)


def in_form(
    words: Words,
    pattern: re.Pattern[str],
    form: str,
    value_of: Callable[[re.Match[str]], Any],
    rank: Rank = Rank.MARKER,
) -> Iterator[Claim]:
    matches = [match for stretch in words.stretches for match in pattern.finditer(words.prose, *stretch)]
    for match in _both_ends(matches):
        try:
            yield Claim(value_of(match), *match.span(), form, rank)
        except Unusable:
            yield Claim(None, *match.span(), form, rank)


def conclusion(words: Words, claims: Sequence[Claim], context: Context) -> Claim:
    """The claim that is the judge's own last word. Raises Unusable if there is none, or no telling which."""
    ordered = sorted(claims, key=lambda claim: (claim.start, claim.rank))
    own = _without_menus(words, [claim for claim in ordered if not _is_set_aside(words, claim)], ordered)
    own = _without_echoes(words, own, context)
    firm = [claim for claim in own if not _is_doubtful(words, claim) or _stands_alone(words, claim, own, context)]
    if not firm:
        raise Unusable("truncated" if words.is_cut_off else "unparseable")
    asked = [claim for claim in firm if claim.form in _asked_forms(context.instructions)]
    found = _last_word(words, asked or _strongest(firm))
    if not asked and any(claim.value != found.value for claim in _later_conclusions(words, firm, found)):
        raise Unusable
    if found.value is None or _may_be_an_exhibit(words, firm, found):
        raise Unusable
    return found


def _may_be_an_exhibit(words: Words, claims: list[Claim], found: Claim) -> bool:
    """A marker in a box or a code block that contradicts the judge's own sentence may show what a response wrote."""
    quotation = words.quotation_at(found.start)
    statements = [claim for claim in claims if claim.form == "statement"]
    if not (statements and (quotation or found.form == "boxed")) or statements[-1].value == found.value:
        return False
    return not _FINAL.search(words.before(quotation[0] if quotation else found.start))


def _is_set_aside(words: Words, claim: Claim) -> bool:
    start, end = claim.start, claim.end
    if quotation := words.quotation_at(start):
        # Quotes or a code fence around nothing else may be the judge's way to set off its own conclusion.
        around = words.prose[max(quotation[0], start - 40) : start] + words.prose[end : min(quotation[1], end + 40)]
        if re.search(r"\w", re.sub(r"```\w{0,10}|(?i:verdict|rating|score)", "", around)):
            return True
        start, end = quotation
        lead = words.before(start)
        is_set_off = not re.search(r"\w", lead + words.after(end)) or _OWN_LABEL.search(lead)
        is_fenced_json = claim.source and words.prose.startswith("```", start) and not _NEAR_A_REPORT.search(lead)
        if not (is_set_off or is_fenced_json) or (words.prose[start] == ">" and end < len(words.text)):
            return True
    before = words.before(start)
    if (report := _REPORTED.search(before)) and not _OWN.search(report[0]):
        return True
    return bool(_CONDITION.search(before) or _CONDITION_AFTER.match(words.prose, end))


def _without_menus(words: Words, own: list[Claim], every: list[Claim]) -> list[Claim]:
    """Different claims side by side, or item under item, are the choices and not the choice."""
    listed: set[tuple[int, str]] = set()
    for kind in {(claim.form, claim.rank) for claim in every}:
        alike = [claim for claim in every if (claim.form, claim.rank) == kind]
        for first, second in pairwise(alike):
            if first.value != second.value and _are_listed(words.prose, first, second):
                listed |= {(first.start, first.form), (second.start, second.form)}
        for three in zip(alike, alike[1:], alike[2:], strict=False):
            is_close = three[2].start - three[0].end < 200 and not _FINAL.search(words.before(three[2].start))
            if is_close and len({str(claim.value) for claim in three}) == 3 and kind[1] != Rank.ASPECT:
                listed |= {(claim.start, claim.form) for claim in three}
    return [claim for claim in own if (claim.start, claim.form) not in listed]


def _are_listed(prose: str, first: Claim, second: Claim) -> bool:
    if second.start - first.end > 200:
        return False
    between = prose[first.end : second.start]
    if _JOINER.fullmatch(between):
        return True
    first_line = prose[max(first.start - 200, 0) : first.end].rpartition("\n")[2]
    second_line = prose[first.end : second.end].rpartition("\n")[2]
    are_items = _LIST_ITEM.match(first_line) and _LIST_ITEM.match(second_line) and not _FINAL.search(second_line)
    return bool(are_items) and between.count("\n") in (1, 2)


def _without_echoes(words: Words, claims: list[Claim], context: Context) -> list[Claim]:
    """Where claims disagree, one whose whole sentence is in the judged content gives way. So does a first draft."""
    if len({str(claim.value) for claim in claims}) < 2:
        return claims
    claims = [claim for claim in claims if not _TENTATIVE.search(words.before(claim.start))] or claims
    if len(claims) > _MOST_SUSPECTS or not (judged := plain(context.judged())):
        return claims
    fresh = [claim for claim in claims if _sentence(words, claim) not in judged]
    if not fresh:
        raise Unusable
    best, echoes = min(claim.rank for claim in fresh), [claim for claim in claims if claim not in fresh]
    if best >= Rank.SENTENCE and any(claim.rank < best and claim.end == len(words.text) for claim in echoes):
        # A marker at the very end may be the judge's own, though a response holds the same one.
        return [*fresh, echoes[-1]] if fresh[-1].value == echoes[-1].value else []
    return fresh


def _sentence(words: Words, claim: Claim) -> str:
    lead = words.before(claim.start).rpartition(":")[2]
    return (lead + words.text[claim.start : claim.end] + words.after(claim.end)).strip(" *`")


def _is_doubtful(words: Words, claim: Claim) -> bool:
    """A marker or number in the run of a sentence about a response may well be that response's."""
    if claim.form == "statement":
        return False
    before, after = words.before(claim.start), words.after(claim.end)
    reports = list(_NEAR_A_REPORT.finditer(before))
    if _OWN.search(before, reports[-1].end() if reports else 0):
        return False
    is_label = claim.form in ("result", "final", "label") and not before.rstrip("* ")[-1:].isalpha()
    is_embedded = re.search(r"\w", before) and re.search(r"\w", after) and claim.rank < Rank.SENTENCE
    return not is_label and bool(reports or (is_embedded and not _OWN.search(words.prose, claim.start, claim.end)))


def _strongest(claims: list[Claim]) -> list[Claim]:
    best = min(claim.rank for claim in claims)
    return [claim for claim in claims if claim.rank == best]


def _stands_alone(words: Words, claim: Claim, own: list[Claim], context: Context) -> bool:
    """A reply's only marker stands, unless it may come from the judged content."""
    if {(each.rank, str(each.value)) for each in _strongest(own)} != {(claim.rank, str(claim.value))}:
        return False
    if judged := context.judged():
        return _letters(words.text[claim.start : claim.end]) not in _letters(plain(judged))
    # With no content to look in, its sentence has to tell.
    ends_the_reply = own == [claim] and not re.search(r"\w", words.text[claim.end :])
    return ends_the_reply or not _NEAR_A_REPORT.search(words.before(claim.start))


def _letters(text: str) -> str:
    """Without what a judge changes when it repeats something: case, spacing, quotes and emphasis."""
    return re.sub(r"""[\s"'*`]""", "", text).lower()


def _is_final(words: Words, claim: Claim) -> bool:
    opening = words.prose[claim.start : min(claim.end, claim.start + 20)]
    return bool(_FINAL.search(words.before(claim.start) + opening))


def _last_word(words: Words, claims: list[Claim]) -> Claim:
    last = claims[-1]
    if all(claim.value == last.value for claim in claims):
        return last
    finals = [claim for claim in claims if _is_final(words, claim)]
    if not finals or finals[-1].value != last.value:
        raise Unusable
    return last


def _later_conclusions(words: Words, claims: list[Claim], found: Claim) -> list[Claim]:
    """A lesser form still counts against a marker if it comes after, and reads as the last word."""
    later = [claim for claim in claims if claim.start >= found.end and found.rank < claim.rank < Rank.ASPECT]
    return [claim for claim in later[-1:] if claim.form == "statement" or _is_final(words, claim)]
