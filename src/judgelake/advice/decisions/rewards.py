"""Which judge to train with. A trainer uses only the order of the scores among one prompt's responses."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from judgelake.advice.decisions.choice import Standing
from judgelake.stats import gaps, ranking
from judgelake.stats.basics import LEVEL, Array, ratio, steady
from judgelake.stats.clusters import Clusters
from judgelake.stats.means import mean_interval

FEWEST_PROMPTS = 20


@dataclass(frozen=True)
class Entrant:
    """`cost` is for 1,000 responses."""

    judge: str
    cost: float | None = None
    is_baseline: bool = False
    may_contend: bool = True


@dataclass(frozen=True, eq=False)
class Credits:
    """Matrices of judges by prompts. `pairs` counts those whose labels differ, and is 0 where a judge scored none."""

    entrants: tuple[Entrant, ...]
    credit: Array
    pairs: Array
    # Whether the labels say more than pass or fail.
    are_grades: bool = False
    is_held_out: bool = False


@dataclass(frozen=True)
class Rewards:
    """The judges by how well they rank within prompts, the best first."""

    standings: tuple[Standing, ...] = ()
    prompts: int = 0
    are_grades: bool = False
    is_held_out: bool = False
    obstacle: str | None = None

    @property
    def has_enough_prompts(self) -> bool:
        return self.prompts >= FEWEST_PROMPTS

    @property
    def makes_the_headline(self) -> bool:
        return self.are_grades and self.has_enough_prompts

    @property
    def pick(self) -> Standing | None:
        return next((each for each in self.standings if each.is_pick), None)

    @property
    def cheapest(self) -> Standing | None:
        return next((each for each in self.standings if each.is_cheapest), None)

    @property
    def tied(self) -> list[Standing]:
        return [each for each in self.standings if each.is_tied]

    @property
    def beaten(self) -> list[Standing]:
        return [each for each in self.standings if each.set_aside is None and not (each.is_pick or each.is_tied)]


def rank_rewards(found: Credits, unreliable: Collection[str] = ()) -> Rewards:
    """`unreliable` are judges that have been fooled, have worn out or have changed."""
    if not found.pairs.size:
        return Rewards(are_grades=found.are_grades)
    counts, clusters = (found.pairs > 0) * 1.0, Clusters(np.arange(found.pairs.shape[1]))
    credit, prompts = found.credit * counts, counts.sum(axis=1)
    accuracy = steady(ratio(credit.sum(axis=1), prompts))
    variance = ratio((counts * (credit - accuracy[:, None]) ** 2).sum(axis=1), prompts - 1)
    interval = mean_interval(accuracy, variance, prompts, np.zeros(1), np.ones(1))
    over_chance = gaps.paired_gap(clusters, credit, counts, counts / 2, counts)
    coverage = found.pairs.sum(axis=1) / found.pairs.max(axis=0).sum()
    set_aside = [_set_aside(each, share, unreliable) for each, share in zip(found.entrants, coverage, strict=True)]
    lead, p_value = _every_gap(clusters, credit, counts)
    field = ranking.Field(
        value=accuracy,
        lead=lead,
        p_value=p_value,
        is_ranked=coverage >= ranking.COVERAGE,
        is_baseline=np.array([each.is_baseline for each in found.entrants]),
        is_contender=np.array([reason is None for reason in set_aside]),
        is_above_chance=(accuracy > 0.5) & (over_chance.p_value < LEVEL),
        p_chance=over_chance.p_value / 2,
        cost=np.array([each.cost for each in found.entrants], float),
        draw=-credit @ np.sqrt(np.arange(2, 2 + credit.shape[1])),
    )
    ranked, all_prompts = ranking.rank(field), found.pairs.shape[1]
    obstacle = "too_few_prompts" if all_prompts < FEWEST_PROMPTS else ranked.obstacle
    standings = []
    for place, entrant in enumerate(found.entrants):
        standing = Standing(
            judge=entrant.judge,
            value=float(accuracy[place]),
            low=_known(interval.low[place]),
            high=_known(interval.high[place]),
            items=int(found.pairs[place].sum()),
            prompts=int(prompts[place]),
            coverage=float(coverage[place]),
            cost=entrant.cost,
            set_aside=set_aside[place],
            is_leader=place == ranked.leader,
            is_baseline=entrant.is_baseline,
        )
        if not obstacle:
            standing = replace(
                standing,
                is_pick=standing.is_leader,
                is_tied=bool(ranked.is_tied[place]),
                is_cheapest=place == ranked.cheapest,
            )
        standings.append(standing)
    standings.sort(key=lambda each: (not each.is_leader, -(each.value or 0), each.judge))
    obstacle = "none_ranked" if ranked.leader is None else obstacle
    return Rewards(tuple(standings), all_prompts, found.are_grades, found.is_held_out, obstacle)


def _set_aside(entrant: Entrant, coverage: float, unreliable: Collection[str]) -> str | None:
    if coverage < ranking.COVERAGE:
        return "too_few_responses"
    if entrant.is_baseline:
        return "baseline"
    if not entrant.may_contend:
        return "fails_check"
    return "unreliable" if entrant.judge in unreliable else None


def _every_gap(clusters: Clusters, credit: Array, counts: Array) -> tuple[Array, Array]:
    lead, p_value = np.full((2, len(credit), len(credit)), np.nan)
    if len(credit) > 1:
        gap, (a, b) = gaps.all_gaps(clusters, credit, counts), np.triu_indices(len(credit), 1)
        lead[a, b], lead[b, a] = gap.value, -gap.value
        p_value[a, b] = p_value[b, a] = gap.p_value
    return lead, p_value


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
