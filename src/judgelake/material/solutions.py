"""Whether a solution's final answer matches a reference: choice letters, numbers, expressions or words."""

import json
import logging
import re
from contextlib import suppress
from typing import Any

_MARKER = re.compile(
    r"(?:final answer|the (?:correct )?(?:answer|option|choice) is|\banswer)[ *]{0,4}(?: is)?[:：]"
    r"|(?:final |the (?:correct )?)(?:answer|option|choice) is\b",
    re.IGNORECASE,
)
_LETTER = re.compile(r"\(?([A-J])\)?[.:]?")
_LEADING_LETTER = re.compile(
    r"(?:(?i:option|choice) )?(?:\(([A-Ja-j])\)|([A-J])(?=$|[.:),;]| [-–(]| (?:because|since|as|is)\b)|([a-j])$)"
)
_OPTION = re.compile(r"(?:^|\s)\(?([A-J])[.:)] ?\s*(.+?)(?=\s+\(?[A-J][.:)]|\s*$)", re.MULTILINE)
_HEDGE = re.compile(r"\W{0,3}(?:or|and|/|,) ?\(?[A-J]\b")
_MAX_ANSWER = 500


def final_answer(solution: str) -> str:
    """What follows the last "Final Answer:" or is in the last \\boxed{}; else the last line."""
    markers = list(_MARKER.finditer(solution))
    text = solution[markers[-1].end() :] if markers else solution
    if "<answer>" in text:
        text = text.rpartition("<answer>")[2].partition("</answer>")[0]
    if (boxed := _last_boxed(text)) is not None:
        return boxed
    lines = [line for line in text.splitlines() if line.strip(" *")] or [""]
    return lines[0 if markers else -1].strip(" \t*")


def _last_boxed(text: str) -> str | None:
    _, found, rest = text.rpartition("\\boxed{")
    depth = 1
    for index, character in enumerate(rest if found else ""):
        depth += (character == "{") - (character == "}")
        if depth == 0:
            return re.sub(r"^\\text(?:bf)?\{([^{}]*)\}$", r"\1", rest[:index].strip())
    return None


def is_correct(solution: str, reference: str, question: str = "") -> bool:
    """`reference` may be a JSON list of accepted answers. `question` supplies the options of a choice."""
    accepted: list[Any] = [reference]
    with suppress(ValueError, RecursionError):
        if isinstance(listed := json.loads(reference), list) and all(isinstance(item, str) for item in listed):
            accepted = listed
    answer = final_answer(solution)[-_MAX_ANSWER:]
    options = dict(_OPTION.findall(question[-5000:]))
    return any(_matches(answer, expected.strip(), options) for expected in accepted)


def _plain(text: str) -> str:
    return " ".join(text.strip(" .*$\"'`").lower().split())


def _matches(answer: str, expected: str, options: dict[str, str]) -> bool:
    if _plain(answer) == _plain(expected):
        return bool(_plain(answer))
    stated = answer.strip(" .*$")
    picked = _LEADING_LETTER.match(stated)
    if picked and _HEDGE.match(stated, picked.end()):
        return False
    letter = picked and next(filter(None, picked.groups())).upper()
    if wanted := _LETTER.fullmatch(expected):
        return letter == wanted[1] if letter else wanted[1] in options and _same_value(answer, options[wanted[1]])
    return _same_value(options.get(letter or "", answer), expected)


def _same_value(answer: str, expected: str) -> bool:
    if _plain(answer) == _plain(expected):
        return True
    if not re.search(r"[\d\\^=+/]", expected):
        # Words are not products of one-letter variables: "on" is not "no".
        return re.match(rf"{re.escape(_plain(expected))}\s*[,.;!(]", _plain(answer)) is not None
    from math_verify import parse, verify

    logging.getLogger("math_verify").setLevel(logging.ERROR)

    def parsed(text: str) -> Any:
        is_prose = "$" in text or "\\(" in text or re.search(r"(?<![\\a-z])[a-z]{3,}", text, re.IGNORECASE)
        return parse(text if is_prose else f"${text.strip(' .')}$") or parse(text)

    return bool(verify(parsed(expected), parsed(answer)))
