"""The one rule for ranked, tied and the pick, whatever the measure."""

from dataclasses import dataclass

import numpy as np

from judgelake.stats.basics import LEVEL, Array, steady

# A judge must cover this share of the items to be ranked.
COVERAGE = 0.95
# A grader whose kappa is lower agrees with the labels too little to be of use, however sure that figure is.
USEFUL_KAPPA = 0.2


@dataclass(frozen=True)
class Field:
    """The judges of one comparison. `lead[a, b]` is a's lead over b on the items that both took, with its `p_value`.

    A contender is a ranked judge that could be recommended. `p_chance` is one-sided, and NaN without an interval.
    `draw` settles what nothing else does, so that no name has to. No judge under `least_value` is the pick.
    """

    value: Array
    lead: Array
    p_value: Array
    is_ranked: Array
    is_baseline: Array
    is_contender: Array
    is_above_chance: Array
    p_chance: Array
    cost: Array
    draw: Array
    least_value: float = 0


@dataclass(frozen=True)
class Ranking:
    """Judges are given by their place in the field. The leader is the pick unless there is an `obstacle`."""

    rank: Array
    is_tied: Array
    leader: int | None = None
    obstacle: str | None = None
    unbeaten_baseline: int | None = None
    cheapest: int | None = None


def rivalry_level(contenders: int) -> float:
    """The level of the one-sided test that shows a judge to be worse: 5%, shared among the leader's rivals.

    It is never above that of two judges who are compared by themselves, so the two tests cannot contradict each other.
    """
    return LEVEL / max(contenders - 1, 2)


def is_clear(lead: Array, p_value: Array, contenders: int) -> Array:
    return (lead != 0) & (p_value / 2 < rivalry_level(contenders))


def rank(field: Field) -> Ranking:
    merit = _merits(field)
    ranks = np.where(field.is_ranked, 1 + (field.is_ranked & (merit > merit[:, None])).sum(axis=1), np.nan)
    nobody, contenders = np.zeros(len(merit), bool), int(field.is_contender.sum())
    if not contenders:
        return Ranking(ranks, nobody)
    defeats = ((field.lead < 0) & (field.p_value < LEVEL) & field.is_contender).sum(axis=1)
    leader = _first(field.is_contender, defeats, -merit, field.cost, field.draw)
    baseline = _unbeaten_baseline(field, leader, merit)
    if obstacle := _obstacle(field, leader, baseline):
        return Ranking(ranks, nobody, leader, obstacle, baseline)

    is_leader = np.arange(len(merit)) == leader
    is_worse = (field.lead[leader] > 0) & is_clear(field.lead[leader], field.p_value[leader], contenders)
    is_tied = field.is_contender & ~is_worse & ~is_leader
    cheapest = _first(is_tied | is_leader, field.cost, ~is_leader, -merit, field.draw)
    is_known = not (is_tied.any() and np.isnan(field.cost[cheapest]))
    return Ranking(ranks, is_tied, leader, cheapest=cheapest if is_known else None)


def _merits(field: Field) -> Array:
    """The mean lead over the ranked judges. It is on shared items, so skipping hard ones wins nothing."""
    yardsticks = field.is_ranked & ~field.is_baseline
    if not yardsticks.any():
        return field.value
    return steady(np.nansum(field.lead[:, yardsticks], axis=1) / yardsticks.sum(), 9)


def _first(among: Array, *keys: Array) -> int:
    """By the first key, then by the next. NaN comes last."""
    return int(np.lexsort((*reversed(keys), ~among))[0])


def _unbeaten_baseline(field: Field, leader: int, merit: Array) -> int | None:
    """A baseline that does no better than chance has been beaten along with chance."""
    is_beaten = (field.lead[leader] > 0) & (field.p_value[leader] / 2 < LEVEL)
    standing = field.is_ranked & field.is_baseline & field.is_above_chance & ~is_beaten
    return _first(standing, -merit) if standing.any() else None


def _obstacle(field: Field, leader: int, unbeaten_baseline: int | None) -> str | None:
    if np.isnan(field.p_chance[leader]):
        return "too_few_prompts"
    # The best of many coins also beats a coin.
    if not (field.is_above_chance[leader] and field.is_contender.sum() * field.p_chance[leader] < LEVEL):
        return "chance"
    if field.value[leader] < field.least_value:
        return "weak"
    return None if unbeaten_baseline is None else "baseline"


def rank_ranges(lead: Array, is_shown: Array) -> tuple[Array, Array]:
    """The best and the worst rank that each could have, given which leads are shown."""
    return 1 + (is_shown & (lead < 0)).sum(axis=1), len(lead) - (is_shown & (lead > 0)).sum(axis=1)
