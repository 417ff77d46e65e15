"""The scale of ratings that state none."""

from dataclasses import dataclass

import numpy as np

from judgelake.stats.basics import Array

# The narrowest first.
USUAL = ((0, 1), (1, 5), (0, 5), (1, 10), (0, 10), (0, 100))
# Ratings plainly fit a scale only if they reach this far up it. Those from 1 to 4 may be out of 4 or out of 5.
_PLAIN_REACH = 0.85
# Among fewer ratings than these, one that is far off a scale, or just off it, is no surprise.
_FEWEST_TO_SEE_A_FAR_STRAY, _FEWEST_TO_SEE_A_NEAR_STRAY = 5, 20
_MOST_FAR_STRAYS = 0.05


@dataclass(frozen=True)
class Scale:
    """A rating outside it is a stray. If it is not a usual one, it is only the range that was seen."""

    low: float
    high: float
    is_usual: bool


def scale_of(values: Array, counts: Array) -> Scale:
    """From the distinct ratings, and how often each was given."""
    for low, high in USUAL:
        distance = np.maximum(low - values, values - high) / (high - low)
        inside = values[distance <= 0]
        if len(inside) < len(values) and not _are_strays(distance, counts):
            continue
        if (low, high) == (0, 1) or inside.max() >= low + _PLAIN_REACH * (high - low):
            return Scale(low, high, is_usual=True)
        return Scale(float(inside.min()), float(inside.max()), is_usual=False)
    return Scale(float(values.min()), float(values.max()), is_usual=False)


def _are_strays(distance: Array, counts: Array) -> bool:
    """Whether those outside a scale are slips, such as a doubled digit or a row of totals."""
    ratings = counts.sum()
    near, far = counts[(distance > 0) & (distance <= 1.25)].sum(), counts[distance > 1.25].sum()
    most_near = 1 if ratings >= _FEWEST_TO_SEE_A_NEAR_STRAY else 0
    most_far = max(1, _MOST_FAR_STRAYS * ratings) if ratings >= _FEWEST_TO_SEE_A_FAR_STRAY else 0
    is_scale_used = np.count_nonzero(distance <= 0) > 1
    return bool(is_scale_used and near <= most_near and far <= most_far)
