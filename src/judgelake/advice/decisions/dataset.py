"""What a dataset holds, as far as advice rests on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from judgelake.stats.ranking import COVERAGE


@dataclass(frozen=True)
class Task:
    task: str
    prompts: int = 0
    pairs: int = 0
    labelled_pairs: int = 0
    candidates: int = 0
    human_labels: int = 0
    construction_labels: int = 0
    model_labels: int = 0
    unspecified_labels: int = 0


@dataclass(frozen=True)
class Version:
    """One version of a judge that has a reading here. `kind` is as in the settings, or `function` or `imported`."""

    judge: str
    display_name: str
    kind: str
    is_current: bool = True
    is_latest: bool = True
    is_baseline: bool = False
    may_say_tie: bool = True


@dataclass(frozen=True)
class Draw:
    method: str
    subject: str
    drawn: int
    labelled: int
    is_latest: bool
    is_complete: bool
    criteria: tuple[str, ...] | None = None
    labelled_on_each: tuple[int, ...] | None = None

    @property
    def by_criterion(self) -> dict[str, int]:
        return dict(zip(self.criteria or (), self.labelled_on_each or (), strict=True))

    @property
    def lacks_labels(self) -> bool:
        return not self.is_complete or any(count < COVERAGE * self.drawn for count in self.labelled_on_each or ())


@dataclass(frozen=True)
class Dataset:
    name: str
    tasks: tuple[Task, ...] = ()
    versions: tuple[Version, ...] = ()
    draws: tuple[Draw, ...] = ()
    # For each criterion, the responses that have a label on it.
    labelled_responses: Mapping[str, int] = field(default_factory=dict)
    responses: int = 0
    has_model_labelled_responses: bool = False
    # Where labels are ratings, how far up their scale a rating must be to count as a pass.
    rating_cut: float | None = None
    has_unlabelled_grades: bool = False
    has_best_of_n: bool = False
    has_other_results: bool = False

    @property
    def prompts(self) -> int:
        return sum(task.prompts for task in self.tasks)

    @property
    def pairs(self) -> int:
        return sum(task.pairs for task in self.tasks)

    @property
    def labelled_pairs(self) -> int:
        return sum(task.labelled_pairs for task in self.tasks)

    @property
    def judges(self) -> list[str]:
        """The current ones, baselines aside."""
        return [each.judge for each in self.versions if each.is_current and not each.is_baseline]

    @property
    def broken_versions(self) -> list[Version]:
        """Those that were run last, and have no usable reply."""
        return [each for each in self.versions if each.is_latest and not each.is_current]

    @property
    def random_draws(self) -> list[Draw]:
        return [draw for draw in self.draws if draw.is_latest and draw.method != "disagreement"]

    def current(self, judge: str) -> Version | None:
        return next((each for each in self.versions if each.judge == judge and each.is_current), None)

    def kind_of(self, judge: str) -> str | None:
        version = self.current(judge)
        return version.kind if version else None
