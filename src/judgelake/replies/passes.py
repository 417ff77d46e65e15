"""The ways in which graders write pass or fail. A pass is the score 1, and a fail 0."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from judgelake.replies.claims import Claim, Rank, conclusion, in_form, in_json
from judgelake.replies.reading import Context, Unusable
from judgelake.replies.words import Words

PASS_WORDS = {
    **dict.fromkeys(("pass", "passed", "passes", "yes", "true", "correct"), 1.0),
    **dict.fromkeys(("fail", "failed", "fails", "no", "false", "incorrect", "wrong"), 0.0),
}
_KEYS = ("verdict", "final_verdict", "pass", "passed", "result", "grade", "decision", "is_correct", "correct", "answer")
_WORD = "|".join(PASS_WORDS)
_ALONE = r"(?![\w']|[*\"']{0,2} ?(?:/|or\b|\|))"
# Any other word after it makes it part of a sentence, as in "the result is wrong in one place".
_QUALIFIER = r"(?:because|since|as|with|but|despite|due|given|(?:al)?though|albeit|overall|on balance)\b"
_BRACKETS = re.compile(rf"\[\[ ?({_WORD}) ?\]\]", re.IGNORECASE)
_RESULT = re.compile(rf"\[RESULT\]:?[\s*]{{0,4}}({_WORD}){_ALONE}", re.IGNORECASE)
_TAG = re.compile(rf"<(answer|verdict|result|grade)>\s{{0,4}}({_WORD})\s{{0,4}}</\1>", re.IGNORECASE)
_LABEL = re.compile(
    r"\b(?:(?:final |overall )?(?:verdict|result|grade|decision|judge?ment|conclusion)|final answer|overall)"
    rf"\*{{0,3}}(?: is[: ]| ?:| [-–—=])[\s*\"'`\[]{{0,8}}(?:a )?({_WORD}){_ALONE}(?! (?!{_QUALIFIER})[a-z])",
    re.IGNORECASE,
)
_OWN_LINE = re.compile(
    rf"(?:^|(?<=[.!] ))[*#]{{0,4}}({_WORD})\*{{0,2}}(?=[.!:,]| [-–—]|\*{{0,2}}$)", re.I | re.MULTILINE
)
_STATEMENT = re.compile(
    r"\b(?:the|this) (?:response|answer|output) (passes|fails)(?=[.,]| the criterion)"
    r"|(?<!\w )\b(?:is a |it )(pass|fail)",
    re.IGNORECASE,
)


def passes(words: Words, context: Context) -> float:
    with suppress(Unusable):
        return _value(words.text)
    return float(conclusion(words, list(_claims(words)), context).value)


def pass_word(word: object) -> float | None:
    """1 or 0 for a word that stands alone, in any case and with any marks around it."""
    return PASS_WORDS.get(unicodedata.normalize("NFKC", str(word)).strip().strip(" \n.!*\"'`[]").lower())


def _value(word: Any) -> float:
    found = pass_word(word)
    if found is None:
        raise Unusable
    return found


def _claims(words: Words) -> Iterator[Claim]:
    yield from in_json(words, _KEYS, _value)
    yield from in_form(words, _BRACKETS, "brackets", lambda match: _value(match[1]))
    yield from in_form(words, _RESULT, "result", lambda match: _value(match[1]))
    yield from in_form(words, _TAG, "tag", lambda match: _value(match[2]))
    yield from in_form(words, _LABEL, "final", lambda match: _value(match[1]), Rank.LABEL)
    yield from in_form(words, _OWN_LINE, "line", lambda match: _value(match[1]), Rank.SENTENCE)
    yield from in_form(words, _STATEMENT, "statement", lambda match: _value(match[1] or match[2]), Rank.SENTENCE)
