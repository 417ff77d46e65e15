"""The gap between two judges on the same items, and between two shares on different ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields

import numpy as np
from scipy import special

from judgelake.stats.basics import LEVEL, ZERO_VARIANCE, Array, prompt_variance, ratio, steady, t_quantile, t_tail
from judgelake.stats.clusters import Clusters, Terms, spread_of, terms_of
from judgelake.stats.shares import Share, squares_of_sums

FEW_PROMPTS = 10
_POWER = 0.8


@dataclass(frozen=True)
class Test:
    """`p_value` is two-sided."""

    standard_error: Array
    low: Array
    high: Array
    p_value: Array


@dataclass(frozen=True)
class Gap(Test):
    first: Array
    second: Array
    value: Array
    items: Array
    prompts: Array


def paired_test(
    value: Array, variance: Array, df: Array, wins: Array, losses: Array, prompt_weight: Array, bound: Array | float = 1
) -> Test:
    """For a gap within ±`bound`, to which so many prompts add, and from which so many take.

    Where few prompts differ, or all by the same amount, their spread says too little. The p-value is then at least
    that of a sign test, and the interval takes in one more prompt at each extreme.
    """
    is_constant = variance < ZERO_VARIANCE
    is_sparse = is_constant | (wins + losses < FEW_PROMPTS)
    error = np.sqrt(variance + np.where(is_sparse, 2 * prompt_weight * bound**2, 0))
    reach = t_quantile(df) * error
    by_t = 2 * t_tail(ratio(np.abs(value), np.where(is_constant, 0, np.sqrt(variance))), df)
    p_value = np.where(np.isnan(reach), np.nan, np.fmax(by_t, np.where(is_sparse, sign_test(wins, losses), np.nan)))
    low, high = np.maximum(value - reach, -bound), np.minimum(value + reach, bound)
    return Test(error, steady(low, 10), steady(high, 10), steady(np.where(value == 0, 1, p_value)))


def one_sided_low(test: Test, value: Array) -> Array:
    """The gap less 1.645 standard errors."""
    return steady(np.maximum(value - special.ndtri(1 - LEVEL) * test.standard_error, -1), 10)


def could_hide_a_loss(lead: float, standard_error: float, prompts: int, margin: float) -> bool:
    """Whether a loss of `margin` could lie in rare collapses that these prompts happened to miss.

    A t interval knows only the spread that was seen. Something that is never seen in G prompts may still happen on 3
    in G. Where some of the loss was seen, the rest would add its own variance, as in Wilson's interval.
    """
    unseen = lead + margin
    if unseen < 3 / prompts - 1e-9:
        return True
    return bool(lead < 0 and unseen < special.ndtri(1 - LEVEL) * np.sqrt(standard_error**2 + unseen / prompts))


def prompts_to_rule_out(lead: float, standard_error: float, prompts: int, margin: float) -> float:
    """How many prompts in all give an 80% chance to rule out a loss of `margin`, if the true lead is this one."""
    room = lead + margin
    deviates = special.ndtri(1 - LEVEL / 2) + special.ndtri(_POWER)
    return float(np.ceil(max(prompts * (deviates * standard_error / room) ** 2, 3 / room)))


def sign_test(wins: Array, losses: Array) -> Array:
    return np.asarray(
        np.minimum(1, 2 * special.bdtr(np.minimum(wins, losses), np.nan_to_num(wins + losses).astype(int), 0.5))
    )


def gap_between(clusters: Clusters, first: Terms, second: Terms) -> Gap:
    terms = first - second
    spread, leads = spread_of(clusters, terms), clusters.per_prompt(terms.leads)
    wins, losses = (leads > 1e-13).sum(axis=-1), (leads < -1e-13).sum(axis=-1)
    test = paired_test(terms.mean, spread.variance, spread.df, wins, losses, spread.prompt_weight)
    return gap_of(test, first.mean, second.mean, terms.mean, spread.items, spread.prompts)


def gap_of(test: Test, *figures: Array) -> Gap:
    return Gap(*np.broadcast_arrays(test.standard_error, test.low, test.high, test.p_value, *figures))


def paired_gap(clusters: Clusters, y_a: Array, n_a: Array, y_b: Array, n_b: Array) -> Gap:
    """The first share less the second, on the items that count for both."""
    is_shared = (n_a > 0) & (n_b > 0)
    return gap_between(clusters, terms_of(clusters, y_a, n_a * is_shared), terms_of(clusters, y_b, n_b * is_shared))


def gap_of_sums(
    y: Array, n: Array, yy: Array, yn: Array, nn: Array, prompts: Array, wins: Array, losses: Array, bound: Array
) -> Test:
    """For a gap Σy/Σn within one task, from the sums that `share_of_sums` takes."""
    variance = prompt_variance(squares_of_sums(y, n, yy, yn, nn), prompts)
    return paired_test(steady(ratio(y, n)), variance, prompts - 1, wins, losses, ratio(1, prompts**2), bound)


def all_gaps(clusters: Clusters, y: Array, n: Array) -> Gap:
    """Between every two judges, in the order of `numpy.triu_indices`."""
    own = terms_of(clusters, y, n)

    def against_the_rest(judge: int) -> Gap:
        rest = slice(judge + 1, None)
        if ((n[rest] > 0) == (n[judge] > 0)).all():
            return gap_between(clusters, own[judge], own[rest])
        return paired_gap(clusters, y[judge], n[judge], y[rest], n[rest])

    return every_two(len(y), against_the_rest)


def every_two(judges: int, against_the_rest: Callable[[int], Gap]) -> Gap:
    gaps = [against_the_rest(judge) for judge in range(judges - 1)]

    def joined() -> Iterator[Array]:
        for field in fields(Gap):
            yield np.concatenate([np.empty(0), *(getattr(gap, field.name) for gap in gaps)])

    return Gap(*joined())


def more_items_needed(value: Array, standard_error: Array, items: Array, level: float) -> Array:
    """For an 80% chance that a gap of this size passes a one-sided test. The error falls with the root of the items."""
    deviates = special.ndtri(1 - level) + special.ndtri(_POWER)
    growth = ratio(deviates * np.where(standard_error > 0, standard_error, np.nan), value) ** 2
    needed = np.maximum(1, np.ceil(items * (growth - 1)))
    return np.where(needed < 2**62, needed, np.nan)


def unpaired_gap(first: Share, second: Share) -> Gap:
    """Newcombe's interval: each end takes the far side of one Wilson interval and the near side of the other."""
    value = steady(first.value - second.value)
    down = np.hypot(first.value - first.low, second.high - second.value)
    up = np.hypot(first.high - first.value, second.value - second.low)
    error = np.where(value > 0, down, up) / special.ndtri(1 - LEVEL / 2)
    prompts = np.minimum(first.prompts, second.prompts)
    p_value = np.where(prompts >= FEW_PROMPTS, 2 * special.ndtr(-ratio(np.abs(value), error)), np.nan)
    test = Test(error, steady(value - down, 10), steady(value + up, 10), p_value)
    return gap_of(test, first.value, second.value, value, first.items + second.items, prompts)
