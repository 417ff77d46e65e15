"""What a reward is made of: the habits that it favours, a sum's members, and a checklist's questions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Habit:
    """A row of mart_habits."""

    judge: str
    habit: str
    kind: str
    direction: int
    share_first: float
    share_last: float
    favoured: float
    favoured_low: float
    prompts: int
    rank: int
    is_hack: bool
    example_prompts: tuple[str, ...] = ()
    examples_with: tuple[str, ...] = ()
    examples_without: tuple[str, ...] = ()


@dataclass(frozen=True)
class Member:
    """`influence` is its share of the sum's variance within prompts."""

    judge: str
    member: str
    weight: float
    influence: float

    @property
    def drowns_the_rest(self) -> bool:
        return self.influence >= 0.9


@dataclass(frozen=True)
class Miss:
    """One question of a checklist, on which a judge has erred."""

    question: str
    marks: int
    wrongly_passed: int
    wrongly_failed: int
