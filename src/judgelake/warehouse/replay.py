"""What each way to use some judges would have earned, from their saved verdicts. serving/strategy.py runs them."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from judgelake.stats.basics import Array
from judgelake.stats.ranking import COVERAGE
from judgelake.stats.shares import mean_share
from judgelake.warehouse import pairs

# What `Votes` needs of int_outcomes.
COLUMNS = {
    "forward": pairs.code_of("first_forward"),
    "reverse": pairs.code_of("first_reverse"),
    "is_pointwise": "is_pointwise",
}
MAJORITIES = (3, 5, 7, 9, 15, 31)


@dataclass(frozen=True)
class Way:
    """`judges` are places among the versions. Costs are for 1,000 pairs. A cascade pays `then` to hand over."""

    kind: str
    judges: tuple[int, ...]
    cost: float
    k: int = 1
    then: float = 0


class Votes:
    """Each order's first sample counts 1 for the labelled side and -1 for the other.

    `majorities` has, by judge and k, the chances on each pair that so many samples pick the label, and say tie.
    """

    def __init__(self, outcomes: pairs.Outcomes, majorities: Mapping[tuple[int, int], Array]) -> None:
        self._outcomes, self._majorities, self._is_tie = outcomes, majorities, outcomes.pairs.is_tie
        labelled = np.where(outcomes.pairs.is_a | self._is_tie, pairs.A, pairs.B)
        verdicts = np.stack([outcomes.cells.forward, outcomes.cells.reverse])
        is_vote = (verdicts == pairs.A) | (verdicts == pairs.B)
        self._votes, self._ties = is_vote.sum(axis=0, dtype=np.int8), (verdicts == pairs.TIE).sum(axis=0, dtype=np.int8)
        self._lead = 2 * (verdicts == labelled).sum(axis=0, dtype=np.int8) - self._votes
        self._for_a_tie = np.where(self._is_tie, 1, 0.5 * (outcomes.basis == "decisive"))
        self._is_pointwise = outcomes.cells.is_pointwise.any(axis=1)

    def ways(self, cost_per_1000_pairs: Array) -> Iterator[Way]:
        """Only the choosing half decides which judges are tried together."""
        outcomes = self._outcomes
        # A ranked judge may lack 5% of each order.
        has_both_orders = (outcomes.n == 2).mean(axis=1) >= 0.9
        one = cost_per_1000_pairs / np.where(self._is_pointwise, 1, 2)
        as_run = one * np.where(has_both_orders, 2, 1)
        credit = self._together(self._lead, self._votes, self._ties)
        accuracy = mean_share(
            outcomes.clusters, credit, np.broadcast_to(outcomes.pairs.is_choosing, credit.shape)
        ).value
        best = np.lexsort((outcomes.draw, -accuracy)).tolist()
        for place, judge in enumerate(best):
            yield Way("one_call", (judge,), one[judge])
            for k in MAJORITIES:
                if (judge, k) in self._majorities and np.isfinite(self._majorities[judge, k][0]).mean() >= COVERAGE:
                    yield Way("majority", (judge,), k * one[judge], k)
            if has_both_orders[judge]:
                yield Way("both_orders", (judge,), as_run[judge])
                # To one of the best three that is dearer or, where a price is unknown, better.
                for own_place, strong in enumerate(best[:3]):
                    if (
                        own_place < place
                        if np.isnan(as_run[judge] + as_run[strong])
                        else as_run[judge] < as_run[strong]
                    ):
                        yield Way("cascade", (judge, strong), as_run[judge], then=as_run[strong])
        for jurors in (*itertools.combinations(best[:5], 3), *itertools.combinations(best[:5], 5)):
            yield Way("jury", jurors, as_run[list(jurors)].sum())

    def credit(self, way: Way) -> Array:
        """On each pair. NaN where it has too few samples."""
        first, judges = way.judges[0], list(way.judges)
        if way.kind == "one_call":
            right = np.where(self._is_tie, 0, (self._votes[first] + self._lead[first]) / 2)
            slots = 2 if self._is_pointwise[first] else self._outcomes.n[first]
            return np.asarray((right + self._ties[first] * self._for_a_tie) / slots)
        if way.kind == "majority":
            picks_label, says_tie = self._majorities[first, way.k]
            return np.asarray(picks_label * ~self._is_tie + says_tie * self._for_a_tie)
        if way.kind == "cascade":
            judges = [judges[1]]
        # A juror has one vote, and abstains when its two orders disagree.
        lead, votes, ties = np.sign(self._lead[judges]).sum(axis=0), self._votes[judges], self._ties[judges]
        credit = self._together(lead, votes.max(axis=0), ties.max(axis=0))
        return np.where(self.is_handed_over(way), credit, (self._lead[first] > 0) & ~self._is_tie)

    def is_handed_over(self, way: Way) -> Array:
        return np.asarray((np.abs(self._lead[way.judges[0]]) < 2) | (way.kind != "cascade"))

    def _together(self, lead: Array, votes: Array, ties: Array) -> Array:
        """Readings say tie only when some do and none picks a side. An even split earns half."""
        return np.where(votes == 0, (ties > 0) * self._for_a_tie, ~self._is_tie * (np.sign(lead) + 1) / 2)
