"""What a rater is asked, and how each answer is saved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from judgelake.rating.items import PAIR, PASS_FAIL, REASONING, Asked, Said
from judgelake.replies.reading import OVERALL

EQUAL = "equal"


@dataclass(frozen=True)
class Choice:
    name: str
    label: str
    key: str


_DEGREES = ("much better", "better", "slightly better")
_SIDES = [*(f"First {degree}" for degree in _DEGREES), *(f"Second {degree}" for degree in reversed(_DEGREES))]
_SCALE = [Choice(str(number), label, str(number)) for number, label in enumerate(_SIDES, 1)]
_GRADES = ("Sound", "Sound, could be better", "Major errors", "No reasoning", "Wrong or unverifiable")
_PASS_FAIL = (Choice("pass", "Pass", "1"), Choice("fail", "Fail", "2"))
_YES_NO = (Choice("pass", "Yes", "1"), Choice("fail", "No", "2"))
TITLES = {
    PAIR: "Which response fulfils the request better?",
    REASONING: "How sound is this reasoning?",
    PASS_FAIL: "Does this response pass?",
}


@dataclass(frozen=True)
class Question:
    """`text` says what the criterion asks for. Without a `scale` of whole numbers, it is pass or fail."""

    kind: str = PASS_FAIL
    criterion: str = OVERALL
    text: str = ""
    scale: tuple[int, int] | None = None
    # Its number, if it is one of a checklist.
    step: int | None = None

    @property
    def asked(self) -> Asked:
        return self.criterion.lower(), self.step

    @property
    def choices(self) -> Sequence[Choice]:
        if self.kind == PAIR:
            return [*_SCALE[:3], Choice(EQUAL, "Equal", "e"), *_SCALE[3:]]
        if self.kind == REASONING:
            return [Choice("ABCDE"[number], label, str(number + 1)) for number, label in enumerate(_GRADES)]
        if self.scale is None:
            return _YES_NO if self.step else _PASS_FAIL
        low, high = self.scale
        ends = {low: " (worst)", high: " (best)"}
        return [Choice(str(n), f"{n}{ends.get(n, '')}", str(n % 10)) for n in range(low, high + 1)]

    def is_answered_by(self, said: Said | None) -> bool:
        return said is not None and (said.grade if self.kind == REASONING else said.rating) is not None

    def choice_in(self, said: Said | None, is_swapped: bool) -> Choice | None:
        return next((each for each in self.choices if self.with_answer(said, each.name, is_swapped) == said), None)

    def with_answer(self, before: Said | None, name: str | None, is_swapped: bool) -> Said:
        """With None, the answer is taken back. In the lake, a pair's 6 is strongly A."""
        before = before or Said()
        if self.kind == REASONING:
            return replace(before, grade=name)
        if name is None:
            return Said(grade=None if self.kind == PAIR else before.grade)
        if self.kind == PAIR:
            if name == EQUAL:
                return Said(3.5, "tie", 1, 6)
            return Said(int(name) if is_swapped else 7 - int(name), None, 1, 6)
        return Said(float(name) if self.scale else float(name == "pass"), before.grade, *(self.scale or (0, 1)))


def what_counts(a_from: float, b_up_to: float) -> str:
    ties = [degree for step, degree in enumerate(_DEGREES) if 6 - step < a_from or 1 + step > b_up_to]
    named = " and ".join(f"“{degree.capitalize()}”" for degree in (*ties, EQUAL))
    verb = "count" if ties else "counts"
    return f"{named} {verb} as a tie, and not as a vote for either side."
