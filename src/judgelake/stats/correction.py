"""Generators' mean outcomes from a judge, corrected by a random sample of labels (PPI++).

y is the label and f the judge's outcome, both from 0 to 1, and s is 1 where y counts. With s = 1 and f = 0 throughout,
this is the plain mean of y.
"""

from dataclasses import dataclass

import numpy as np

from judgelake.stats.basics import ZERO_VARIANCE, Array, prompt_variance, ratio, steady, t_quantile, t_tail
from judgelake.stats.gaps import Test
from judgelake.stats.shares import Share, with_interval


@dataclass(frozen=True)
class Rates:
    """One of each for every generator. `stretch` is the variance from the labels alone, over this one."""

    share: Share
    labels: Array
    judge_weight: Array
    stretch: Array
    # Generators by prompts.
    residuals: Array
    is_labelled: Array


def rates(
    generator: Array, prompt: Array, s: Array, y: Array, f: Array, is_corrected: bool, are_grades: bool = False
) -> Rates:
    """`generator` and `prompt` are numbered from 0. Grades vary less than passes, so each may be worth several."""
    shape = (generator.max() + 1, prompt.max() + 1)

    def per_prompt(values: Array) -> Array:
        return np.bincount(generator * shape[1] + prompt, values, shape[0] * shape[1]).reshape(shape)

    def centred(sums: Array, counts: Array) -> tuple[Array, Array]:
        total = counts.sum(axis=1, keepdims=True)
        mean = ratio(sums.sum(axis=1, keepdims=True), total)
        return mean[:, 0], ratio(sums - counts * mean, total)

    items, labelled = per_prompt(np.ones(len(s))), per_prompt(s)
    mean_y, of_labels = centred(per_prompt(s * y), labelled)
    mean_sampled_f, of_sampled_f = centred(per_prompt(s * f), labelled)
    mean_f, of_f = centred(per_prompt(f), items)
    of_judge = of_sampled_f - of_f
    weight = tuned_weight((of_labels * of_judge).sum(axis=1), (of_judge**2).sum(axis=1)) * is_corrected
    value = steady(np.clip(mean_y + weight * (mean_f - mean_sampled_f), 0, 1))
    residuals = of_labels - weight[:, None] * of_judge
    squares, prompts = (residuals**2).sum(axis=1), (labelled > 0).sum(axis=1)
    most = np.where(are_grades, np.inf, items.sum(axis=1))
    share = with_interval(value, squares, prompts, items.sum(axis=1), most, 1 + is_corrected)
    return Rates(
        share, labelled.sum(axis=1), weight, stretch((of_labels**2).sum(axis=1), squares), residuals, labelled > 0
    )


def tuned_weight(products: Array, judge_squares: Array) -> Array:
    """How far to trust the judge: the weight that gives the least variance."""
    return np.where(judge_squares > 1e-20, np.clip(ratio(products, judge_squares), 0, 1), 0)


def stretch(squares_alone: Array, squares: Array) -> Array:
    return ratio(squares_alone, np.where(squares > ZERO_VARIANCE, squares, 0))


def rate_gaps(found: Rates) -> tuple[Array, Test]:
    """Each generator's lead over each other one, as a matrix, with its test."""
    own_prompts, shared = found.share.prompts, found.is_labelled * 1.0 @ found.is_labelled.T
    prompts = own_prompts[:, None] + own_prompts - shared
    variance = prompt_variance(gap_squares(found.residuals @ found.residuals.T), prompts, 2)
    # Two rates that happen to agree on every labelled prompt are not known to be equal.
    doubt = ratio(2, np.minimum(own_prompts[:, None], own_prompts) ** 2)
    lead = found.share.value[:, None] - found.share.value
    return lead, t_test(lead, np.sqrt(variance + doubt), prompts - 2)


def trend(found: Rates, places: Array) -> tuple[Array, Test]:
    """The change from the first place to the last along a straight line, fitted with weights by labelled prompts."""
    prompts = found.share.prompts
    centred = places - np.average(places, weights=prompts)
    weights = np.ptp(places) * prompts * centred / (prompts * centred**2).sum()
    all_prompts = found.is_labelled.any(axis=0).sum()
    variance = prompt_variance(((weights @ found.residuals) ** 2).sum(), all_prompts, len(places))
    change, doubt = weights @ found.share.value, ((weights / prompts) ** 2).sum()
    return change, t_test(change, np.sqrt(variance + doubt), all_prompts - len(places))


def gap_squares(products: Array) -> Array:
    return np.asarray(np.maximum(np.diag(products)[:, None] + np.diag(products) - 2 * products, 0))


def t_test(value: Array, standard_error: Array, df: Array) -> Test:
    reach = t_quantile(df) * standard_error
    p_value = steady(2 * t_tail(ratio(np.abs(value), standard_error), df))
    return Test(standard_error, value - reach, value + reach, p_value)
