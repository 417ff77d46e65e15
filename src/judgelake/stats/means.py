"""The mean of one value for each prompt."""

from dataclasses import dataclass

import numpy as np

from judgelake.stats.basics import ZERO_VARIANCE, Array, ratio, steady, t_quantile


@dataclass(frozen=True)
class Interval:
    low: Array
    high: Array


def mean_interval(mean: Array, variance: Array, prompts: Array, least: Array, most: Array) -> Interval:
    """Of values from `least` to `most`, with that variance. Where all agree, it takes in one more at each end."""
    of_mean = np.where(variance < ZERO_VARIANCE, 2 * ratio(most - least, prompts) ** 2, ratio(variance, prompts))
    reach = np.where(most > least, t_quantile(prompts - 1) * np.sqrt(of_mean), np.nan)
    return Interval(steady(np.maximum(mean - reach, least), 10), steady(np.minimum(mean + reach, most), 10))
