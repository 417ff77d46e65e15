"""Agreement beyond chance between people's values h and a grader's j, both from 0 to 1.

The penalty is (h − j)², which for pass and fail is 1 where they differ.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from judgelake.stats import gaps
from judgelake.stats.basics import Array, prompt_variance, ratio, steady, t_quantile
from judgelake.stats.clusters import Clusters


@dataclass(frozen=True)
class Kappa:
    """`p_chance` is one-sided."""

    value: Array
    low: Array
    high: Array
    is_above_chance: Array
    p_chance: Array


def kappa(clusters: Clusters, h: Array, j: Array, counts: Array) -> Kappa:
    """The mean over the clusters' tasks, which are criteria, on the items where `counts` is true.

    Full agreement has no interval, so its chance is counted.
    """
    value, by_chance, residuals = _mean_terms(clusters, h, j, counts)
    prompts = (clusters.summed(counts) > 0).sum(axis=-1)
    error = np.sqrt(prompt_variance((clusters.summed(residuals) ** 2).sum(axis=-1), prompts))
    centre = np.where((np.abs(value) < 1) & (error > 0), value, np.nan)
    reach = t_quantile(prompts - 1) * error / (1 - centre**2)
    low, high = (steady(np.tanh(np.arctanh(centre) + side * reach), 10) for side in (-1, 1))
    p_chance = np.where(
        value == 1, (1 - by_chance) ** prompts, np.where(error == 0, 1, special.ndtr(-ratio(value, error)))
    )
    return Kappa(value, low, high, (value == 1) | (low > 0), p_chance)


def all_gaps(clusters: Clusters, h: Array, j: Array, counts: Array) -> gaps.Gap:
    """Between every two graders of pass or fail, on the items that count for both."""

    def against_the_rest(grader: int) -> gaps.Gap:
        shared, rest = counts[grader] & counts[grader + 1 :], j[grader + 1 :]
        first, chance_a, residuals_a = _mean_terms(clusters, h, j[grader], shared)
        second, chance_b, residuals_b = _mean_terms(clusters, h, rest, shared)
        items, prompts = shared.sum(axis=-1), (clusters.summed(shared) > 0).sum(axis=-1)
        variance = prompt_variance((clusters.summed(residuals_a - residuals_b) ** 2).sum(axis=-1), prompts)
        leads = clusters.summed(shared * ((h == j[grader]) * 1.0 - (h == rest)))
        # What one item can move the kappa that it moves more.
        weight = ratio(1, np.minimum(chance_a, chance_b) * items)
        value, wins, losses = steady(first - second, 10), (leads > 0).sum(axis=-1), (leads < 0).sum(axis=-1)
        test = gaps.paired_test(value, variance, prompts - 1, wins, losses, (weight / 2) ** 2, bound=2)
        return gaps.gap_of(test, first, second, value, items, prompts)

    return gaps.every_two(len(j), against_the_rest)


def _mean_terms(clusters: Clusters, h: Array, j: Array, counts: Array) -> tuple[Array, Array, Array]:
    """A criterion without a kappa is left out of the mean."""
    residuals, found = np.zeros(np.broadcast_shapes(j.shape, counts.shape)), []
    for own in clusters.items_by_task():
        value, by_chance, residuals[..., own] = _terms(h[own], j[..., own], counts[..., own])
        found.append(np.where(np.isnan(value), np.nan, [value, by_chance]))
    criteria = np.isfinite(found).sum(axis=0)
    value, by_chance = ratio(np.nansum(found, axis=0), criteria)
    return steady(value, 10), by_chance, ratio(np.nan_to_num(residuals), criteria[0][..., None])


def _terms(h: Array, j: Array, counts: Array) -> tuple[Array, Array, Array]:
    """Kappa, the disagreement that chance gives, and each item's residual."""
    h, j, items = np.where(counts, h, 0), np.where(counts, j, 0), counts.sum(axis=-1, keepdims=True)

    def mean(values: Array) -> Array:
        return ratio(values.sum(axis=-1, keepdims=True), items)

    penalty = (h - j) ** 2
    against_all_j, against_all_h = h**2 - 2 * h * mean(j) + mean(j**2), j**2 - 2 * j * mean(h) + mean(h**2)
    by_chance = steady(mean(h**2) - 2 * mean(h) * mean(j) + mean(j**2))
    value = steady(1 - ratio(mean(penalty), by_chance), 10)
    pull = (1 - value) * (against_all_j + against_all_h - 2 * by_chance) - (penalty - mean(penalty))
    return value[..., 0], by_chance[..., 0], np.where(counts, ratio(pull, by_chance * items), 0)


def auc(scores: Array, passes: Array) -> float:
    """The chance that a response which passes outscores one which fails, with a tie as half."""
    failing = np.sort(scores[~passes])
    below = (failing.searchsorted(scores[passes], "left") + failing.searchsorted(scores[passes], "right")).sum() / 2
    return float(steady(ratio(below, np.array(len(failing) * passes.sum())), 10))
