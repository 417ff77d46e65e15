"""The arithmetic that all the methods share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

Array = NDArray[Any]
# Intervals are 95%, and a test allows this chance of a false alarm.
LEVEL = 0.05
# What rounding leaves of a variance of zero is less than this.
ZERO_VARIANCE = 1e-22


def ratio(top: Any, bottom: Any) -> Array:
    """NaN where `bottom` is zero."""
    return np.asarray(top / np.where(bottom == 0, np.nan, bottom))


def steady(values: Any, decimals: int = 12) -> Array:
    """Sums differ in their last digits with their order. Rounding hides that, so that equal values tie."""
    return np.asarray(np.round(values, decimals) + 0.0)


def t_quantile(df: Any, above: Any = LEVEL / 2) -> Array:
    """The value of Student's t with that share above it."""
    return np.asarray(-special.stdtrit(np.where(df >= 1, df, np.nan), above))


def t_tail(t: Any, df: Any) -> Array:
    """The share of Student's t above this value."""
    return np.asarray(special.stdtr(np.where(df >= 1, df, np.nan), -t))


def prompt_variance(squares: Any, prompts: Any, fitted: Any = 1) -> Array:
    """From the sum of the prompts' squared residuals, after fitting so many numbers: G/(G − fitted) times that sum."""
    return ratio(np.where(squares < ZERO_VARIANCE, 0, squares) * prompts, np.maximum(prompts - fitted, 0))


def holm(p_values: Array) -> Array:
    """Holm's correction over one family of tests. A NaN is no test."""
    order = np.argsort(p_values)
    factors = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * factors), 1)
    return steady(adjusted)
