"""The metrics worked out plainly in Python, from their definitions and apart from the SQL."""

import math
from collections import defaultdict

from scipy import stats
from statsmodels.stats.proportion import proportion_confint

TURNED = {"A": "B", "B": "A"}
NOT_ATTEMPTS = ("error", "unsupported")


def slots_of(data, judge):
    """Each slot's attempted samples in order, as the pair's own sides; None is unusable."""
    slots = defaultdict(list)
    for row in data["verdicts"]:
        if row["judge"] == judge and row.get("status") not in NOT_ATTEMPTS:
            verdict = TURNED.get(row["verdict"], row["verdict"]) if row["order"] == "reverse" else row["verdict"]
            slots[row["pair_id"], row["order"]].append(verdict)
    for pair_id, samples in scores_of(data, judge).items():
        slots[pair_id, "none"] = [
            None if None in (a, b) else "A" if a > b else "B" if b > a else "tie" for a, b in samples
        ]
    return slots


def scores_of(data, judge):
    sides = defaultdict(lambda: defaultdict(list))
    for row in data.get("scores", []):
        if row["judge"] == judge:
            sides[row["pair_id"]][row["side"]].append(row["score"])
    return {pair_id: list(zip(both["A"], both["B"], strict=True)) for pair_id, both in sides.items()}


def credits(data, judge, keep=lambda pair: True):
    """(pair, share of samples right) for each attempted slot of a labelled pair."""
    pairs = {pair["id"]: pair for pair in data["pairs"] if pair["label"] and keep(pair)}
    return [
        (pairs[pair_id], sum(verdict == pairs[pair_id]["label"] for verdict in samples) / len(samples))
        for (pair_id, _), samples in slots_of(data, judge).items()
        if pair_id in pairs
    ]


def estimate(groups):
    """The weighted sum of the groups' means, its clustered variance, and the number of prompts."""
    total, residuals = 0, defaultdict(float)
    for weight, rows in groups:
        mean = sum(value for _, value in rows) / len(rows)
        total += weight * mean
        for pair, value in rows:
            residuals[pair.get("task"), pair["prompt"]] += weight * (value - mean) / len(rows)
    prompts = len(residuals)
    return total, prompts / (prompts - 1) * sum(r * r for r in residuals.values()), prompts


def share_interval(groups):
    share, variance, prompts = estimate(groups)
    pairs = len({pair["id"] for _, rows in groups for pair, _ in rows})
    effective = min(pairs, share * (1 - share) / variance) if variance > 1e-20 else prompts
    # statsmodels takes a normal quantile, so give it the level at which that equals the t quantile.
    level = 2 * stats.norm.sf(stats.t.ppf(0.975, prompts - 1))
    return share, *proportion_confint(share * effective, effective, level, "wilson")


def difference_interval(groups):
    difference, variance, prompts = estimate(groups)
    reach = stats.t.ppf(0.975, prompts - 1) * math.sqrt(variance)
    return (
        difference,
        difference - reach,
        difference + reach,
        2 * stats.t.sf(abs(difference) / math.sqrt(variance), prompts - 1),
    )
