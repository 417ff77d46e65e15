"""A share, such as an accuracy, with Wilson's interval at its effective number of items."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from judgelake.stats.basics import Array, prompt_variance, ratio, steady, t_quantile, t_tail
from judgelake.stats.clusters import Clusters, spread_of, terms_of


@dataclass(frozen=True)
class Share:
    value: Array
    low: Array
    high: Array
    effective_items: Array
    items: Array
    prompts: Array

    def p_above(self, chance: float) -> Array:
        """Wilson's one-sided test that the share is over `chance`."""
        error = np.sqrt(ratio(chance * (1 - chance), self.effective_items))
        return t_tail(ratio(self.value - chance, error), self.prompts - 1)


def mean_share(clusters: Clusters, y: Array, n: Array) -> Share:
    """The mean over tasks of Σy/Σn. For a judge, y is what it earned on an item, out of n."""
    terms = terms_of(clusters, y, n)
    spread = spread_of(clusters, terms)
    return with_interval(terms.mean, spread.squares, spread.prompts, spread.items, spread.most_items)


def task_shares(clusters: Clusters, y: Array, n: Array) -> Share:
    """The same for each task by itself, along the last axis."""
    terms = terms_of(clusters, y, n)
    squares, prompts, items = map(clusters.per_task, (terms.residuals**2, terms.items > 0, terms.items))
    return with_interval(steady(terms.estimates), squares, prompts, items, items)


def the_rest(whole: Share, task: Array, y: Array, n: Array, all_n: Array) -> Share:
    """For parts of tasks, each with its Σy and Σn: the share in the rest of its task. `whole` is by task."""
    value, size = np.clip(ratio(whole.value[..., task] * all_n - y, all_n - n), 0, 1), ratio(all_n - n, all_n)
    effective, items, prompts = (each[..., task] * size for each in (whole.effective_items, whole.items, whole.prompts))
    t = t_quantile(prompts - 1)
    return Share(
        value, wilson_bound(value, effective, -t), wilson_bound(value, effective, t), effective, items, prompts
    )


def share_of_sums(y: Array, n: Array, yy: Array, yn: Array, nn: Array, prompts: Array, items: Array) -> Share:
    """The same from sums over prompts, of each prompt's y and n and of their products, as SQL counts them."""
    return with_interval(steady(ratio(y, n)), squares_of_sums(y, n, yy, yn, nn), prompts, items, items)


def squares_of_sums(y: Array, n: Array, yy: Array, yn: Array, nn: Array) -> Array:
    deviations = yy - 2 * ratio(y, n) * yn + ratio(y, n) ** 2 * nn
    return ratio(np.where(deviations < 1e-12 * yy, 0, deviations), n**2)


def with_interval(
    value: Array, squares: Array, prompts: Array, items: Array, most_items: Array, fitted: Any = 1
) -> Share:
    """Where the prompts do not vary, each counts as one item."""
    variance = prompt_variance(squares, prompts, fitted)
    is_flat = (variance == 0) | (value == 0) | (value == 1)
    effective = np.fmin(most_items, np.where(is_flat, prompts, ratio(value * (1 - value), variance)))
    t = t_quantile(prompts - fitted)
    return Share(
        value, wilson_bound(value, effective, -t), wilson_bound(value, effective, t), effective, items, prompts
    )


def wilson_bound(share: Array, items: Array, t: Array) -> Array:
    """The end of the interval that lies `t` deviates from the share."""
    pull = ratio(t**2, items)
    reach = t * np.sqrt(ratio(share * (1 - share) + pull / 4, items))
    return np.abs(steady((share + pull / 2 + reach) / (1 + pull), 10))
