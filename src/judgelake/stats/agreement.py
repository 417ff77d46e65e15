"""How alike every two judges are. Each result is a matrix with a row and a column for each judge."""

from collections.abc import Sequence

import numpy as np

from judgelake.stats.basics import Array, ratio, steady


def verdict_agreement(verdicts: Array, kinds: Sequence[int]) -> tuple[Array, Array]:
    """The share of equal verdicts, and its kappa, over the places where both gave one of these kinds."""
    gave = np.isin(verdicts, kinds) * 1.0
    compared, agreed, by_chance = gave @ gave.T, 0.0, 0.0
    for kind in kinds:
        said = (verdicts == kind) * 1.0
        agreed, by_chance = agreed + said @ said.T, by_chance + (said @ gave.T) * (gave @ said.T)
    share, chance = ratio(agreed, compared), ratio(by_chance, compared**2)
    return share, steady(ratio(share - chance, 1 - chance))


def error_correlation(credit: Array, counts: Array, task: Array) -> Array:
    """Pearson's, within each task so that a hard task makes no two judges alike. Tasks weigh by their items."""
    total = weight = np.zeros((len(credit), len(credit)))
    for own in np.split(order := np.argsort(task, kind="stable"), np.flatnonzero(np.diff(task[order])) + 1):
        has, x = counts[:, own] * 1.0, np.where(counts[:, own], credit[:, own], 0)
        items, sums = has @ has.T, x @ has.T
        spread = items * (x**2 @ has.T) - sums**2
        spread = np.where(spread > 1e-12 * items**2, spread, 0)
        within = ratio(items * (x @ x.T) - sums * sums.T, np.sqrt(spread * spread.T))
        total, weight = total + np.nan_to_num(within) * items, weight + np.isfinite(within) * items
    return steady(ratio(total, weight), 10)


def effective_votes(correlations: Array) -> float:
    """m jurors whose errors correlate by r on average are worth m / (1 + (m − 1) r) independent ones."""
    jurors = len(correlations)
    mean = np.maximum(correlations[np.triu_indices(jurors, 1)].mean(), 0)
    return float(steady(jurors / (1 + (jurors - 1) * mean), 9))
