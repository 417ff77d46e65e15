"""What stands below the headline: where the pick fails, what its figures rest on, and what to hold them against."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Slice:
    """A part of a task on which a judge is shown to do worse than on the rest."""

    task: str
    dimension: str
    slice: str
    accuracy: float
    ci_low: float | None
    ci_high: float | None
    pairs: int


@dataclass(frozen=True)
class PositionBias:
    judge: str
    task: str
    first_rate: float | None
    ci_low: float | None
    consistency: float | None
    flipped_pairs: int
    pairs: int
    is_clear: bool


@dataclass(frozen=True)
class FeatureGap:
    """Accuracy where the better response is the longer, or has the image, less accuracy where it is not."""

    task: str
    feature: str
    gap: float | None
    has_enough: bool
    is_clear: bool


@dataclass(frozen=True)
class Mistakes:
    """A grader's four counts, its two rates of being right, and the score from which it passes a response."""

    judge: str
    true_pass: int
    false_fail: int
    false_pass: int
    true_fail: int
    true_pass_rate: float | None
    true_pass_rate_low: float | None
    true_pass_rate_high: float | None
    true_fail_rate: float | None
    true_fail_rate_low: float | None
    true_fail_rate_high: float | None
    unusable: int
    has_rare_class: bool
    cut: float | None
    cut_origin: str | None
    # The share of all the labelled responses that it has graded.
    label_coverage: float


@dataclass(frozen=True)
class RaterYardstick:
    task: str
    rater_agreement: float
    judge_agreement: float
    difference: float
    ci_low: float | None
    ci_high: float | None


@dataclass(frozen=True)
class Stop:
    """A judge that lost a race."""

    judge: str
    stopped_after: int
    prompts: int
    margin: float
    calls_saved: int
    saved_usd: float | None


@dataclass(frozen=True)
class ShrunkVersion:
    """A judge whose current version has covered fewer pairs than the one before."""

    judge: str
    earlier_version: str
    pairs_now: int
    pairs_before: int


@dataclass(frozen=True)
class Details:
    """The first group is of the leader, with the worst first."""

    weak_slices: tuple[Slice, ...] = ()
    positions: tuple[PositionBias, ...] = ()
    feature_gaps: tuple[FeatureGap, ...] = ()
    yardsticks: tuple[RaterYardstick, ...] = ()
    mistakes: Mistakes | None = None
    unlabelled_criteria: tuple[str, ...] = ()

    stops: tuple[Stop, ...] = ()
    shrunk_versions: tuple[ShrunkVersion, ...] = ()
    bought_in_batches: tuple[str, ...] = ()
    suspect_labels: int = 0
    has_held_out: bool = False


@dataclass(frozen=True)
class UnevenErrors:
    """A grader's two rates of being right on one generator, and on the others."""

    judge: str
    task: str
    criterion: str
    generator: str
    true_pass_rate: float | None
    true_pass_rate_of_others: float | None
    true_fail_rate: float | None
    true_fail_rate_of_others: float | None
    pass_differs: bool
    fail_differs: bool


@dataclass(frozen=True)
class Unranked:
    """Generators that have no strength by one source, and why; or, without a `problem`, that no pairs link them."""

    task: str
    method: str
    judge: str | None
    problem: str | None
