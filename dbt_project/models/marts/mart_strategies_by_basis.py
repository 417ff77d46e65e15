"""Ways to use the contenders, chosen on one half of the prompts and measured on the other."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from judgelake.stats import agreement
from judgelake.stats.basics import LEVEL, steady
from judgelake.stats.clusters import Clusters
from judgelake.stats.gaps import paired_gap
from judgelake.stats.shares import mean_share
from judgelake.warehouse import pairs, replay
from judgelake.warehouse.arrays import Columns, Rows, by_keys, lists, stacked, taken

NAMES = {
    "one_call": lambda names, k: f"{names[0]}, once",
    "both_orders": lambda names, k: f"{names[0]}, both orders",
    "majority": lambda names, k: f"{names[0]}, {k} samples",
    "jury": lambda names, k: f"jury of {' + '.join(names)}",
    "cascade": lambda names, k: ", then ".join(names),
}
MAJORITIES = f"""
    select version_key, k, pair_key, avg(credit) as credit, avg(says_tie) as says_tie from credits
    where k in {replay.MAJORITIES} group by all"""
CELLS_AT_ONCE = 2**20


def majorities_on(outcomes: pairs.Outcomes, sampled: dict[tuple[int, int], Rows]) -> dict[tuple[int, int], Any]:
    found, keys = {}, outcomes.pairs.pair_key
    for place, version in enumerate(outcomes.versions.version_key):
        for k in replay.MAJORITIES:
            if rows := sampled.get((version, k)):
                rows = taken(rows, np.isin(rows.pair_key, keys))
                found[place, k] = np.full((2, len(keys)), np.nan)
                found[place, k][:, np.searchsorted(keys, rows.pair_key)] = rows.credit, rows.says_tie
    return found


def measured(outcomes: pairs.Outcomes, votes: replay.Votes, ways: list[replay.Way], leader: int) -> Iterator[Columns]:
    choosing, reporting = outcomes.pairs.is_choosing, ~outcomes.pairs.is_choosing
    first, second = (
        Clusters(outcomes.pairs.cluster_key[half], outcomes.pairs.task_key[half]) for half in (choosing, reporting)
    )
    alone = votes.credit(replay.Way("one_call", (leader,), 0))[reporting]
    step = max(CELLS_AT_ONCE // len(choosing), 1)
    for some in (ways[start : start + step] for start in range(0, len(ways), step)):
        credit, handed_over = (
            np.array([votes.credit(way) for way in some]),
            np.array([*map(votes.is_handed_over, some)]),
        )
        y, n = np.nan_to_num(credit), np.isfinite(credit)
        accuracy = mean_share(second, y[:, reporting], n[:, reporting])
        gap = paired_gap(second, y[:, reporting], n[:, reporting], alone, n[:, reporting])
        yield {
            "pairs": accuracy.items,
            "accuracy": accuracy.value,
            "ci_low": accuracy.low,
            "ci_high": accuracy.high,
            "accuracy_when_choosing": mean_share(first, y[:, choosing], n[:, choosing]).value,
            "handover_when_choosing": handed_over[:, choosing].mean(axis=1),
            "handover_rate": handed_over[:, reporting].mean(axis=1),
            "lead": gap.value,
            "lead_at_least": gap.low,
            "p_value": gap.p_value,
        }


def strategies(everyone: pairs.Outcomes, contenders: Rows, sampled: dict[tuple[int, int], Rows]) -> Columns | None:
    """All are measured on the same pairs: those that every contender attempted."""
    contenders = taken(contenders, contenders.judge.argsort())
    in_scope = everyone.of_versions(np.isin(everyone.versions.display_name, contenders.judge))
    outcomes = in_scope.on_pairs(in_scope.n.min(axis=0) > 0)
    if len(set(outcomes.pairs.is_choosing)) < 2:
        return None
    votes, leader = replay.Votes(outcomes, majorities_on(outcomes, sampled)), int(contenders.is_leader.argmax())
    ways = list(votes.ways(contenders.cost_per_1000_pairs))
    found = Rows(**stacked(measured(outcomes, votes, ways, leader)))
    kind, k, fixed, then = (np.array([getattr(way, name) for way in ways]) for name in ("kind", "k", "cost", "then"))
    names = [contenders.judge[list(way.judges)].tolist() for way in ways]

    merit, price = found.accuracy_when_choosing, steady(fixed + found.handover_when_choosing * then, 9)
    simplicity = (-np.unique(kind, return_inverse=True)[1], k, np.array([len(way.judges) for way in ways]))
    is_chosen = np.arange(len(ways)) == np.lexsort((*simplicity, price, -merit))[0]
    by_price, best_so_far = np.lexsort((*simplicity, -merit, price)), np.empty(len(ways))
    best_so_far[by_price] = np.fmax.accumulate(np.r_[-1, merit[by_price][:-1]])
    return {
        **vars(found),
        "keep": np.isfinite(found.accuracy + merit),
        "strategy": np.array([NAMES[way.kind](own, way.k) for way, own in zip(ways, names, strict=True)], object),
        "kind": kind.astype(object),
        "judges": lists(names),
        "k": k,
        "cost_per_1000_pairs": steady(fixed + found.handover_rate * then, 9),
        "is_chosen": is_chosen,
        "on_frontier": np.where(np.isnan(price), None, merit > best_so_far),
        "handover_rate": np.where(kind == "cascade", found.handover_rate, np.nan),
        "effective_votes": np.array([effective_votes(in_scope, way) for way in ways]),
        "leader": contenders.judge[leader],
        "leader_accuracy": steady(found.accuracy - found.lead),
        # Only the one that the other half chose is tested, so there is nothing to correct for.
        "beats_leader": is_chosen & (found.lead > 0) & (found.p_value < LEVEL),
    }


def effective_votes(outcomes: pairs.Outcomes, way: replay.Way) -> float:
    if way.kind != "jury":
        return np.nan
    y, n = outcomes.y[list(way.judges)], outcomes.n[list(way.judges)]
    return agreement.effective_votes(agreement.error_correlation(y / np.maximum(n, 1), n > 0, outcomes.pairs.task_key))


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(materialized="plain_table")
    datasets = pairs.datasets_of(
        dbt.ref("int_items"), dbt.ref("int_versions"), dbt.ref("int_outcomes"), **replay.COLUMNS
    )
    wanted = dbt.ref("int_scopes").filter("contenders > 0 and (scope in ('all', 'shared') or is_default_scope)")
    contenders = by_keys(dbt.ref("mart_standings").filter("set_aside is null"), "dataset", "scope", "basis")
    sampled = by_keys(dbt.ref("int_scaling_credits").query("credits", MAJORITIES), "version_key", "k")
    return stacked(
        {**pairs.key_of(scope), **rows}
        for scopes, outcomes in pairs.scopes_of(datasets, wanted)
        if (rows := strategies(outcomes, contenders[tuple(pairs.key_of(scopes[0]).values())], sampled))
        for scope in scopes
    )
