"""The tests behind a probe, and behind an alarm for drift."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from judgelake.stats.basics import LEVEL, Array, ratio, steady, t_quantile, t_tail
from judgelake.stats.shares import wilson_bound

_DRIFT_LEVEL = 0.01
# A probe or a check for drift has measured nothing unless this share of its items had a usable reply.
LEAST_USABLE = 0.5


def probe_result(
    lenient: Array, effective_items: Array, prompts: Array, harsh_high: Array, limit: Array, probes: Array
) -> Array:
    """`lenient` is the altered copy's share of wins with unusable replies as losses, and `harsh_high` the top of its
    interval with them as wins. So an unusable reply can neither fail a judge nor pass it.
    """
    at_least = wilson_bound(lenient, effective_items, -t_quantile(prompts - 1, LEVEL / probes))
    return np.select([at_least > limit, harsh_high < limit], ["fail", "pass"], "unclear")


@dataclass(frozen=True)
class Drift:
    p_value: Array
    has_drifted: Array


def drift_test(excess: Array, deviation: Array, items: Array, usable_share: Any = 1, tests: Any = 1) -> Drift:
    """One-sided, that fresh readings are further from the baseline's two than those are from each other.

    Replies that are unusable every time never differ. With too many of them, only an alarm means anything.
    """
    by_t = steady(t_tail(ratio(excess * np.sqrt(items), deviation), items - 1))
    p_value = np.minimum(tests * np.where(deviation == 0, excess <= 0, by_t), 1)
    has_drifted = p_value < _DRIFT_LEVEL
    return Drift(np.where(has_drifted | (usable_share >= LEAST_USABLE), p_value, np.nan), has_drifted)
