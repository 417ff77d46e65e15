"""The columns that pairs and graders share: how every two judges compare, and where each one stands."""

from typing import Any

import numpy as np

from judgelake.stats import ranking
from judgelake.stats.basics import LEVEL, Array, holm
from judgelake.stats.gaps import Gap, more_items_needed
from judgelake.warehouse.arrays import Columns, Rows


def comparisons(names: Array, gap: Gap, contenders: int) -> Columns:
    a, b = np.triu_indices(len(names), 1)
    is_clear, is_measured = ranking.is_clear(gap.value, gap.p_value, contenders), ~np.isnan(gap.value)
    needed = more_items_needed(gap.value, gap.standard_error, gap.items, ranking.rivalry_level(contenders))
    return {
        "keep": is_measured,
        "judge_a": names[a],
        "judge_b": names[b],
        "prompts": gap.prompts,
        "difference": gap.value,
        "standard_error": gap.standard_error,
        "ci_low": gap.low,
        "ci_high": gap.high,
        "p_value": gap.p_value,
        "p_adjusted": holm(np.where(is_measured, gap.p_value, np.nan)),
        "is_significant": gap.p_value < LEVEL,
        "is_clear": is_clear,
        "more_needed": np.where(is_clear | np.isnan(gap.p_value), np.nan, needed),
    }


def standings(names: Array, set_aside: Array, compared: Rows | None, **figures: Any) -> Columns:
    """`compared` are rows that `comparisons` made, and `figures` the rest of a `ranking.Field`."""
    lead, at_most, p_value, needed = _matrices(names, compared)
    is_contender = np.array([reason is None for reason in set_aside], bool)
    found = ranking.rank(ranking.Field(lead=lead, p_value=p_value, is_contender=is_contender, **figures))
    reason = _why_no_contender(set_aside, figures["is_baseline"]) if found.leader is None else found.obstacle

    def is_judge(place: int | None) -> Array:
        return np.asarray(np.arange(len(names)) == (-1 if place is None else place))

    def of_leader(values: Array) -> Any:
        return np.nan if found.leader is None else values[found.leader]

    return {
        "rank": found.rank,
        "is_leader": is_judge(found.leader),
        "is_pick": is_judge(None if reason else found.leader),
        "is_tied": found.is_tied,
        "is_cheapest": is_judge(found.cheapest),
        "is_unbeaten_baseline": is_judge(found.unbeaten_baseline),
        "is_above_chance": figures["is_above_chance"],
        "no_pick_reason": reason,
        "set_aside": set_aside,
        "behind": of_leader(lead),
        "behind_at_most": of_leader(at_most),
        "more_needed": np.where(found.is_tied, of_leader(needed), np.nan),
    }


def _matrices(names: Array, compared: Rows | None) -> Array:
    """Each judge's lead over each other, the most that it could be, its p-value, and the items needed to show it."""
    found = np.full((4, len(names) + 1, len(names) + 1), np.nan)
    if compared:
        # Earlier versions are compared too. They land in the spare row and column.
        places = {name: place for place, name in enumerate(names)}
        a, b = ([places.get(name, -1) for name in side] for side in (compared.judge_a, compared.judge_b))
        found[:, a, b] = compared.difference, compared.ci_high, compared.p_value, compared.more_needed
        found[:, b, a] = 0 - compared.difference, 0 - compared.ci_low, compared.p_value, compared.more_needed
    return found[:, :-1, :-1]


def _why_no_contender(set_aside: Array, is_baseline: Array) -> str:
    reasons = (reason for reason in ("one_order", "fails_check") if reason in set_aside)
    return next(reasons, "only_baselines" if is_baseline.all() else "none_ranked")
