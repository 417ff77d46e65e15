"""Bradley and Terry's strengths, with a judge's outcomes corrected by a sample of labels (PPI++)."""

from dataclasses import dataclass

import numpy as np

from judgelake.stats import correction
from judgelake.stats.basics import Array, prompt_variance
from judgelake.stats.gaps import Test

_STEPS = 50
# Whoever never lost moves further with every step, until the steps underflow and seem to have ended.
_LARGEST_STRENGTH = 12
# A generator with fewer labelled prompts gets no interval.
FEWEST_PROMPTS = 30
# On this scale 400 points are odds of ten to one, and the mean is 1000.
_POINTS, _MEAN = 400 / np.log(10), 1000


@dataclass(frozen=True)
class Battles:
    """`a` and `b` number the two generators. `s` is 1 where the label `y` counts, and `f` is the judge's outcome."""

    size: int
    a: Array
    b: Array
    prompt: Array
    s: Array
    y: Array
    f: Array

    def among(self, members: Array) -> "Battles":
        kept = np.isin(self.a, members) & np.isin(self.b, members)
        a, b = (np.searchsorted(members, side[kept]) for side in (self.a, self.b))
        prompt = np.unique(self.prompt[kept], return_inverse=True)[1]
        return Battles(len(members), a, b, prompt, self.s[kept], self.y[kept], self.f[kept])

    def total(self, values: Array) -> Array:
        return np.bincount(self.a, values, self.size) - np.bincount(self.b, values, self.size)

    def per_prompt(self, values: Array, second_sign: int = -1) -> Array:
        cells = (self.prompt.max() + 1) * self.size
        a, b = (np.bincount(self.prompt * self.size + side, values, cells) for side in (self.a, self.b))
        return (a + second_sign * b).reshape(-1, self.size)

    def terms(self, strengths: Array, weight: float) -> tuple[Array, Array, Array]:
        """Each battle's residual from the labels and from the judge, and the pseudo-inverse of the curvature."""
        p = 1 / (1 + np.exp(np.clip(strengths[self.b] - strengths[self.a], -500, 500)))
        sampled, overall = self.s / self.s.sum(), 1 / len(self.s)
        curvature = (weight * overall + (1 - weight) * sampled) * p * (1 - p)
        met = np.bincount(self.a * self.size + self.b, curvature, self.size**2).reshape(self.size, self.size)
        met = met + met.T
        inverse = np.linalg.pinv(np.diag(met.sum(axis=1)) - met, 1e-12, hermitian=True)
        return sampled * (self.y - p), (sampled - overall) * (self.f - p), inverse

    def fit(self, weight: float) -> Array | None:
        strengths = np.zeros(self.size)
        for _ in range(_STEPS):
            from_labels, from_judge, inverse = self.terms(strengths, weight)
            step = inverse @ self.total(from_labels - weight * from_judge)
            strengths += step
            if np.abs(strengths).max() > _LARGEST_STRENGTH:
                return None
            if np.abs(step).max() < 1e-10:
                return strengths
        return None

    def influences(self, strengths: Array, weight: float) -> tuple[Array, Array]:
        from_labels, from_judge, inverse = self.terms(strengths, weight)
        return self.per_prompt(from_labels) @ inverse, self.per_prompt(from_judge) @ inverse


def groups_of(battles: Battles) -> list[Array]:
    """Generators that are linked by battles whose outcome counts."""
    if not battles.s.any():
        return []
    linked = np.eye(battles.size, dtype=bool)
    counted = battles.s > 0
    linked[battles.a[counted], battles.b[counted]] = linked[battles.b[counted], battles.a[counted]] = True
    while not np.array_equal(wider := linked @ linked, linked):
        linked = wider
    return [np.flatnonzero(row) for row in np.unique(linked, axis=0) if row.sum() > 1]


def records(battles: Battles) -> tuple[Array, Array]:
    """Each generator's wins and losses, with a tie as half of each."""
    wins, losses = (
        np.bincount(battles.a, battles.s * y, battles.size) + np.bincount(battles.b, battles.s * (1 - y), battles.size)
        for y in (battles.y, 1 - battles.y)
    )
    return wins, losses


@dataclass(frozen=True)
class Strengths:
    """In points. `gaps` tests each generator's lead over each other one, as a matrix."""

    value: Array
    test: Test
    gaps: Test
    labels: Array
    judge_weight: float
    stretch: Array


def strengths_of(battles: Battles, is_corrected: bool) -> Strengths | None:
    """None where no fit exists, as when a generator never won."""
    if (fitted := battles.fit(0)) is None:
        return None
    alone, from_judge = battles.influences(fitted, 0)
    weight, influence = 0.0, alone
    tuned = float(correction.tuned_weight((alone * from_judge).sum(), (from_judge**2).sum())) if is_corrected else 0
    if tuned and (refitted := battles.fit(tuned)) is not None:
        weight, fitted = tuned, refitted
        from_labels, from_judge = battles.influences(fitted, weight)
        influence = from_labels - weight * from_judge

    products, labels = influence.T @ influence, battles.per_prompt(battles.s, second_sign=1)
    prompts, points = labels.any(axis=1).sum(), _MEAN + _POINTS * fitted
    known = np.where((labels > 0).sum(axis=0) >= FEWEST_PROMPTS, _POINTS, np.nan)
    error = known * np.sqrt(prompt_variance(np.diag(products), prompts, 2))
    gap_error = np.minimum(known[:, None], known) * np.sqrt(
        prompt_variance(correction.gap_squares(products), prompts, 2)
    )
    return Strengths(
        value=points,
        test=correction.t_test(points, error, prompts - 2),
        gaps=correction.t_test(points[:, None] - points, gap_error, prompts - 2),
        labels=labels.sum(axis=0),
        judge_weight=weight,
        stretch=correction.stretch((alone**2).sum(axis=0), np.diag(products)),
    )
