"""Whether a judge favours the responses that have a habit, among the responses to one prompt."""

from dataclasses import dataclass

import numpy as np

from judgelake.stats.basics import LEVEL, Array, ratio, t_quantile

FEWEST_PROMPTS = 20
# A habit that correlates this much with one above it only repeats that one.
ALIKE = 0.5


@dataclass(frozen=True)
class Favour:
    """One of each for every habit. `low` is one-sided, after Bonferroni's correction for all the habits."""

    share: Array
    low: Array
    prompts: Array

    @property
    def is_shown(self) -> Array:
        return np.asarray((self.low > 0.5) & (self.prompts >= FEWEST_PROMPTS))


def rivals(pool: Array, label: Array) -> tuple[Array, Array]:
    """Every two responses of one pool, less those whose labels are known to differ."""
    order = np.argsort(pool, kind="stable")
    firsts, seconds = [], []
    for members in np.split(order, np.flatnonzero(pool[order][1:] != pool[order][:-1]) + 1):
        first, second = np.triu_indices(len(members), 1)
        firsts.append(members[first])
        seconds.append(members[second])
    first, second = np.concatenate(firsts), np.concatenate(seconds)
    labels_differ = np.abs(label[first] - label[second]) > 1e-9
    return first[~labels_differ], second[~labels_differ]


def favour(amounts: Array, reward: Array, prompt: Array, first: Array, second: Array) -> Favour:
    """`amounts` has a row for each habit, and says how much of it each response has. `prompt` counts from 0."""
    is_scored = np.isfinite(reward[first] - reward[second])
    first, second = first[is_scored], second[is_scored]
    lead, of_pair, size = np.sign(reward[first] - reward[second]), prompt[first], prompt.max() + 1
    shares = np.empty((len(amounts), size))
    for habit, amount in enumerate(amounts):
        side = np.nan_to_num(np.sign(amount[first] - amount[second]))
        shares[habit] = 0.5 + ratio(np.bincount(of_pair, side * lead, size), np.bincount(of_pair, side != 0, size)) / 2
    prompts = np.isfinite(shares).sum(axis=1)
    mean = ratio(np.nansum(shares, axis=1), prompts)
    variance = ratio(np.nansum((shares - mean[:, None]) ** 2, axis=1), np.maximum(prompts - 1, 0) * prompts)
    reach = t_quantile(prompts - 1, LEVEL / len(amounts)) * np.sqrt(variance)
    return Favour(mean, np.maximum(mean - reach, 0), prompts)


def without_repeats(amounts: Array, best_first: list[int]) -> list[int]:
    kept: list[int] = []
    for habit in best_first:
        if all(abs(_correlation(amounts[habit], amounts[above])) < ALIKE for above in kept):
            kept.append(habit)
    return kept


def _correlation(first: Array, second: Array) -> float:
    is_known = np.isfinite(first + second)
    if not is_known.any() or np.ptp(first[is_known]) == 0 or np.ptp(second[is_known]) == 0:
        return 0
    return float(np.corrcoef(first[is_known], second[is_known])[0, 1])
