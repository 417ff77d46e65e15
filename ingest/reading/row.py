"""One row's values as text, numbers, flags and sides. Nothing ambiguous is guessed."""

import json
import math
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any

from judgelake.ingest.reading.columns import squeezed
from judgelake.ingest.reading.grids import CellError
from judgelake.ingest.reading.problems import BadRow, check_nesting, quoted
from judgelake.replies.passes import pass_word

_PLAIN = re.compile(r"[-+]?(?:\d+(?:([.,])\d*)?|([.,])\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:([., '])\d{3})(?:\1\d{3})*(?:(?!\1)([.,])\d+)?", re.ASCII)
_WHOLE = re.compile(r"-?\d+")
NO_VALUE = {"", "na", "n/a", "nan", "null", "none"}
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "correct", "pass", "passed"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "incorrect", "wrong", "fail", "failed"), False),
}
_STEMS = ("", "model", "response", "answer", "output", "image", "assistant", "option", "video")
_SIDES = {
    **dict.fromkeys((*(f"{stem}a" for stem in _STEMS), "left", "first", "leftvote", "aisbetter", "abetter"), "A"),
    **dict.fromkeys((*(f"{stem}b" for stem in _STEMS), "right", "second", "rightvote", "bisbetter", "bbetter"), "B"),
    **dict.fromkeys(("tie", "tiebothbad", "tiebothgood", "bothbad", "bothgood", "draw", "equal", "same"), "tie"),
    **dict.fromkeys(("tievote", "bothbadvote"), "tie"),
}
_COMPARISON = re.compile(r"\[*([ab])(>>?|<<?|=)(?!\1)[ab](?:=good|=bad)?\]*")


@dataclass
class Dialect:
    """How one file writes numbers and labels."""

    labels: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None
    semicolons: bool = False
    marks: dict[str, str] = field(default_factory=dict)
    has_rounded: bool = False


def as_text(value: Any, name: str) -> str | None:
    """7 and 7.0 are both "7", since spreadsheets and data frames turn one into the other."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, CellError):
        raise BadRow(f"{name} holds {value.description}. Enter its value")
    if isinstance(value, list | dict | bytes):
        raise BadRow(f"{name} must be text, not {quoted(value)}")
    if isinstance(value, float):
        if math.isnan(value):
            return None
        if value.is_integer() and abs(value) >= 2**53:
            raise BadRow(f"{name} is the number {value:g}, which has lost digits. Save it as text")
        return str(int(value)) if value.is_integer() else str(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def label_key(text: str) -> str:
    word = unicodedata.normalize("NFKC", text).replace("−", "-").strip().lower()
    return word.split(".")[0] if re.fullmatch(r"-?\d+\.0+", word) else word


@lru_cache(maxsize=1024)
def _usual_side(word: str) -> str | None:
    if compared := _COMPARISON.fullmatch(word.replace(" ", "")):
        if compared[2] == "=":
            return "tie"
        favours_a = (compared[1] == "a") == (compared[2][0] == ">")
        return "A" if favours_a else "B"
    return None if re.search(r"[<>=?]", word) else _SIDES.get(squeezed(word))


@dataclass(slots=True)
class Row:
    values: dict[str, Any]
    dialect: Dialect

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def get(self, name: str) -> Any:
        return self.values.get(name)

    def text(self, name: str) -> str | None:
        """Exactly as written. `NA` and `null` are text like any other."""
        return as_text(self.values.get(name), name)

    def word(self, name: str) -> str | None:
        """An id or a name, without the spaces around it."""
        text = as_text(self.values.get(name), name)
        if not text:
            return None
        return (text if text.isascii() else unicodedata.normalize("NFC", text)).strip() or None

    def required(self, name: str) -> str:
        if (word := self.word(name)) is None:
            raise BadRow(f"{name} is empty")
        return word

    def choice(self, name: str, valid: Collection[str], others: Mapping[str, str] | None = None) -> str | None:
        word = self.word(name)
        if word is None or word in valid:
            return word
        if (found := (others or {}).get(squeezed(word), squeezed(word))) in valid:
            return found
        raise BadRow(f"{name} {quoted(word)} is not one of {', '.join(valid)}")

    def number(self, name: str) -> float | None:
        value = self.values.get(name)
        if value is None:
            return None
        if isinstance(value, int | float | Decimal):
            number = math.inf if isinstance(value, int) and abs(value) > 1e300 else float(value)
        else:
            text = unicodedata.normalize("NFKC", as_text(value, name) or "").strip().replace("−", "-")
            number = math.nan if text.lower() in NO_VALUE else self._parsed(name, text)
        if math.isinf(number):
            raise BadRow(f"{name} is infinite. Leave it empty if there is no value")
        return None if math.isnan(number) else number

    def _parsed(self, name: str, text: str) -> float:
        if text.endswith("%") and text.count("%") == 1:
            return round(self._parsed(name, text[:-1].rstrip()) / 100, 12)
        dialect = self.dialect
        plain, grouped = _PLAIN.fullmatch(text), _GROUPED.fullmatch(text)
        stated = {"point": ".", "comma": ","}.get(dialect.decimal or "")
        mark = plain and (plain[1] or plain[2])
        if grouped and (not plain or stated not in (None, mark)):
            text, mark = text.replace(grouped[1], ""), grouped[2]
        elif not plain:
            raise BadRow(f"{name} {quoted(text)} is not a number")
        elif grouped and mark == "," and not (stated or dialect.semicolons or dialect.marks.get(name) == ","):
            raise BadRow(f"{name} {quoted(text)} could be a fraction or thousands. Give --decimal comma or point")
        if mark and mark != (stated or dialect.marks.setdefault(name, mark)):
            raise BadRow(f"{name} {quoted(text)} has another decimal mark than the rest. Use one, and give --decimal")
        return float(text.replace(",", "."))

    def integer(self, name: str) -> int | None:
        number = self.number(name)
        if number is not None and not (number.is_integer() and 0 <= number < 2**31 - 1):
            raise BadRow(f"{name} {quoted(self.values[name])} is not a whole number of 0 or more")
        return None if number is None else int(number)

    def flag(self, name: str) -> bool | None:
        word = label_key(self.word(name) or "")
        if word not in _FLAGS and word not in NO_VALUE:
            raise BadRow(f"{name} {quoted(word)} is neither true nor false")
        return _FLAGS.get(word)

    def side(self, name: str) -> str | None:
        """`A`, `B`, `tie`, or None for an empty cell."""
        value = self.values.get(name)
        if value in ("A", "B") and not self.dialect.labels:
            return str(value)
        word = label_key(self.word(name) or "")
        if word in self.dialect.labels:
            return self.dialect.labels[word] or None
        if (side := _usual_side(word)) or not word:
            return side
        if re.fullmatch(r"-?\d*\.\d+", word):
            return self._nearer_side(name, float(word))
        if re.search(r"\d", word) or word in ("true", "false"):
            # An example with this very value would be a guess, and could turn every label round.
            raise BadRow(f"{name} {quoted(word)} could mean either side. Say which, with --labels VALUE=A,VALUE=B")
        raise BadRow(
            f"{name} {quoted(self.word(name))} is not A, B or tie. Map it with --labels VALUE=A, B, tie or none"
        )

    def _nearer_side(self, name: str, number: float) -> str:
        labels = self.dialect.labels
        ends = {side: float(value) for value, side in labels.items() if side in ("A", "B") and _WHOLE.fullmatch(value)}
        if len(ends) < 2 or not min(ends.values()) <= number <= max(ends.values()):
            raise BadRow(
                f"{name} {number:g} is a fraction, not a label. Name the whole numbers at its two ends with "
                "--labels VALUE=A,VALUE=B, and the nearer one counts"
            )
        self.dialect.has_rounded = True
        lead = abs(number - ends["B"]) - abs(number - ends["A"])
        if abs(lead) < 1e-9:
            return "tie"
        return "A" if lead > 0 else "B"

    def score(self, name: str) -> float | None:
        """A number, or a word such as pass or fail for 1 or 0."""
        passes = self.passes(name)
        return self.number(name) if passes is None else passes

    def passes(self, name: str) -> float | None:
        value = self.values.get(name)
        return pass_word(value) if isinstance(value, str | bool) else None

    def structure(self, name: str) -> Any:
        """A list or object, which a CSV cell holds as JSON."""
        value = self.values.get(name)
        if isinstance(value, str):
            try:
                value = json.loads(value) if value.strip() else None
            except (ValueError, RecursionError) as error:
                raise BadRow(f"{name} is not valid JSON ({error})") from None
        check_nesting(value)
        return value
