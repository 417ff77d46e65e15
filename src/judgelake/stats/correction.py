"""Generators' mean outcomes from a judge, corrected by a random sample of labels (PPI++).

y is the label and f the judge's outcome, both from 0 to 1, and s is 1 where y counts. With s = 1 and f = 0 throughout,
this is the plain mean of y.
"""

from dataclasses import dataclass, fields

import numpy as np

from judgelake.stats.basics import ZERO_VARIANCE, Array, prompt_variance, ratio, steady, t_quantile, t_tail
from judgelake.stats.gaps import Test
from judgelake.stats.shares import Share, with_interval

# Two generators are compared on the prompts that they share, if those are this much of the smaller side's.
LEAST_SHARE_TO_PAIR = 0.5


@dataclass(frozen=True)
class Totals:
    """Each is a matrix of generators by prompts."""

    items: Array
    labelled: Array
    y: Array
    sampled_f: Array
    f: Array

    def of(self, generators: int | slice, on_prompts: Array) -> "Totals":
        return Totals(*(getattr(self, field.name)[generators] * on_prompts for field in fields(self)))


@dataclass(frozen=True)
class Rates:
    """One of each for every generator. `stretch` is the variance from the labels alone, over this one."""

    share: Share
    labels: Array
    judge_weight: Array
    stretch: Array
    # Generators by prompts.
    residuals: Array
    totals: Totals
    is_corrected: bool
    are_grades: bool


@dataclass(frozen=True)
class RateGap(Test):
    """`value` is `first` less `second`. `prompts` counts the labelled ones of the side that has fewer."""

    first: Array
    second: Array
    value: Array
    prompts: Array
    df: Array
    is_paired: Array


def rates(
    generator: Array, prompt: Array, s: Array, y: Array, f: Array, is_corrected: bool, are_grades: bool = False
) -> Rates:
    """`generator` and `prompt` are numbered from 0. Grades vary less than passes, so each may be worth several."""
    shape = (generator.max() + 1, prompt.max() + 1)

    def per_prompt(values: Array) -> Array:
        return np.bincount(generator * shape[1] + prompt, values, shape[0] * shape[1]).reshape(shape)

    totals = Totals(*map(per_prompt, (np.ones(len(s)), s, s * y, s * f, f)))
    return _rates_of(totals, is_corrected, are_grades)


def _rates_of(totals: Totals, is_corrected: bool, are_grades: bool) -> Rates:
    mean_y, of_labels = _centred(totals.y, totals.labelled)
    mean_sampled_f, of_sampled_f = _centred(totals.sampled_f, totals.labelled)
    mean_f, of_f = _centred(totals.f, totals.items)
    of_judge = of_sampled_f - of_f
    weight = tuned_weight((of_labels * of_judge).sum(axis=1), (of_judge**2).sum(axis=1)) * is_corrected
    value = steady(np.clip(mean_y + weight * (mean_f - mean_sampled_f), 0, 1))
    residuals = of_labels - weight[:, None] * of_judge
    squares, prompts, items = (residuals**2).sum(axis=1), (totals.labelled > 0).sum(axis=1), totals.items.sum(axis=1)
    share = with_interval(value, squares, prompts, items, np.where(are_grades, np.inf, items), 1 + is_corrected)
    gain = stretch((of_labels**2).sum(axis=1), squares)
    return Rates(share, totals.labelled.sum(axis=1), weight, gain, residuals, totals, is_corrected, are_grades)


def _centred(sums: Array, counts: Array) -> tuple[Array, Array]:
    """Each generator's mean, and each prompt's residual from it."""
    total = counts.sum(axis=1, keepdims=True)
    mean = ratio(sums.sum(axis=1, keepdims=True), total)
    return mean[:, 0], ratio(sums - counts * mean, total)


def tuned_weight(products: Array, judge_squares: Array) -> Array:
    """How far to trust the judge: the weight that gives the least variance."""
    return np.where(judge_squares > 1e-20, np.clip(ratio(products, judge_squares), 0, 1), 0)


def stretch(squares_alone: Array, squares: Array) -> Array:
    return ratio(squares_alone, np.where(squares > ZERO_VARIANCE, squares, 0))


def gaps_from(found: Rates, generator: int, rivals: slice = slice(None)) -> RateGap:
    """One generator's lead over each of its rivals, on the prompts that the two share wherever those allow."""
    has_prompt = found.totals.items > 0
    of_own, of_rivals = has_prompt[generator], has_prompt[rivals]
    is_shared = of_own & of_rivals
    smaller_side = np.minimum(of_own.sum(), of_rivals.sum(axis=1))
    is_paired = is_shared.sum(axis=1) >= LEAST_SHARE_TO_PAIR * smaller_side
    compared = is_shared | ~is_paired[:, None]
    first = _rates_of(found.totals.of(generator, compared), found.is_corrected, found.are_grades)
    second = _rates_of(found.totals.of(rivals, compared), found.is_corrected, found.are_grades)

    fewer = np.minimum(first.share.prompts, second.share.prompts)
    in_either = (first.totals.labelled + second.totals.labelled > 0).sum(axis=1)
    # Many prompts on one side say nothing of how far the few on the other can stray.
    prompts = np.minimum(in_either, 2 * fewer)
    residuals = first.residuals - second.residuals
    variance = prompt_variance((residuals**2).sum(axis=1), prompts, 2)
    doubt = _doubt(ratio(2, fewer**2), residuals, found.are_grades)
    lead = steady(first.share.value - second.share.value)
    test = t_test(lead, np.sqrt(variance + doubt), prompts - 2, bound=1)
    figures = (first.share.value, second.share.value, lead, fewer, prompts - 2, is_paired)
    return RateGap(test.standard_error, test.low, test.high, test.p_value, *figures)


def rate_gaps(found: Rates) -> tuple[Array, Test]:
    """Each generator's lead over each other one, as a matrix, with its test."""
    rows = [gaps_from(found, generator) for generator in range(len(found.labels))]
    matrices = {field.name: np.array([getattr(row, field.name) for row in rows]) for field in fields(Test)}
    return np.array([row.value for row in rows]), Test(**matrices)


def trend(found: Rates, places: Array) -> tuple[Array, Test]:
    return contrast(found, trend_weights(found, places))


def trend_weights(found: Rates, places: Array) -> Array:
    """For the change from the first place to the last along a straight line, fitted by labelled prompts."""
    prompts = found.share.prompts
    centred = places - np.average(places, weights=prompts)
    return np.asarray(np.ptp(places) * prompts * centred / (prompts * centred**2).sum())


def contrast(found: Rates, weights: Array, less: Rates | None = None) -> tuple[Array, Test]:
    """A weighted sum of the generators' rates. `less` is another outcome of the same items, to subtract first."""
    change, residuals = weights @ found.share.value, weights @ found.residuals
    if less:
        change, residuals = change - weights @ less.share.value, residuals - weights @ less.residuals
    is_used = (weights != 0) | (np.count_nonzero(weights) > 2)
    prompts, fitted = (found.totals.labelled[is_used] > 0).any(axis=0).sum(), is_used.sum()
    variance = prompt_variance((residuals**2).sum(), prompts, fitted)
    doubt = _doubt(((weights / found.share.prompts) ** 2).sum(), residuals, found.are_grades)
    # A line through rates from 0 to 1 can leave that range at its ends, which no rate does.
    bound = 2 if less else 1
    return np.clip(change, -bound, bound), t_test(change, np.sqrt(variance + doubt), prompts - fitted, bound)


def _doubt(of_passes: Array, residuals: Array, are_grades: bool) -> Array:
    """The variance that two more prompts add, one each way, since sides that happen to agree are not known to be equal.

    A pass or fail moves by the whole scale. A grade moves by the steps that were seen, if any were.
    """
    squares = (residuals**2).sum(axis=-1)
    usual_step = ratio((residuals**4).sum(axis=-1), np.where(squares > ZERO_VARIANCE, squares, 0))
    return np.asarray(np.fmin(of_passes, 2 * usual_step)) if are_grades else of_passes


def gap_squares(products: Array) -> Array:
    return np.asarray(np.maximum(np.diag(products)[:, None] + np.diag(products) - 2 * products, 0))


def t_test(value: Array, standard_error: Array, df: Array, bound: float = np.inf) -> Test:
    """For a value that cannot lie beyond ±`bound`."""
    reach = t_quantile(df) * standard_error
    p_value = steady(2 * t_tail(ratio(np.abs(value), standard_error), df))
    return Test(standard_error, np.clip(value - reach, -bound, bound), np.clip(value + reach, -bound, bound), p_value)
