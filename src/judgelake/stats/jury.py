"""A weighted jury: a logistic fit of the label on a few judges' votes, with no intercept and positive weights only.

A pairwise judge's vote is the mean over its orders of +1 for A and -1 for B. A scorer's is A's score less B's, which
the jury squashes by tanh(vote / scale). Negative weights fit adversarial data better, and fail on all other data.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import special

from judgelake.stats.basics import Array, steady

FOLDS = 5
MOST_MEMBERS = 5
# What a member must take off the loss to earn its place.
MEMBER_COST = 2
# Among more judges than this, each choice tries the best so many by themselves, and fewer caps on the price.
MOST_TRIED, MOST_CAPS = 20, 8
SUSPECT_BELOW, MOST_SUSPECT = 0.3, 0.1
# The fit that leaves out no fold.
_WHOLE = FOLDS
Members = tuple[int, ...]


@dataclass(frozen=True)
class Jury:
    """`scales` are NaN for pairwise members. `support` is each pair's score for its label, by the other folds' jury."""

    members: Members
    weights: Array
    scales: Array
    support: Array
    has_verdict: Array

    @property
    def credit(self) -> Array:
        """A tie earns half, and a pair on which no member is usable nothing."""
        return np.asarray(self.has_verdict * (np.sign(self.support) + 1) / 2)


class Ballots:
    """Judges by pairs. `sides` is +1 where the label is A and -1 where it is B. A prompt lies within one `fold`.

    Of judges that do equally well, the earlier is taken.
    """

    def __init__(
        self, votes: Array, is_usable: Array, is_scorer: Array, sides: Array, prompt: Array, fold: Array
    ) -> None:
        self._for_label, self._is_usable, self._fold = votes * sides, is_usable, fold.astype(np.intp)
        self._weight = 1 / np.bincount(prompt)[prompt]
        self._scales = np.array([self._scales_of(own, scores) for own, scores in zip(votes, is_scorer, strict=True)])
        self._levels = [_levels_of(own) for own in self._for_label]
        self._fitted, self._patterns = cache(self._fit), lru_cache(64)(self._patterns_of)

    def jury(self, prices: Array | None = None, budget: float = np.inf) -> Jury | None:
        """None if no judge within the budget is of any use. All that is chosen is chosen anew in each fold."""
        prices = np.zeros(len(self._levels)) if prices is None else prices
        *by_fold, members = (self._best(left_out, prices, budget) for left_out in range(FOLDS + 1))
        if not members:
            return None
        support, has_verdict = np.zeros(len(self._fold)), np.zeros(len(self._fold), bool)
        for fold, own in enumerate(by_fold):
            if own:
                rows = np.ix_(own, is_in := self._fold == fold)
                features = _features(self._for_label[rows].T, self._scales[list(own), fold])
                support[is_in] = steady(features @ self._fitted(own)[1][fold], 9)
                has_verdict[is_in] = self._is_usable[rows].any(axis=0)
        weights, scales = self._fitted(members)[1][_WHOLE], self._scales[list(members), _WHOLE]
        return Jury(members, weights, scales, support, has_verdict)

    def best_single(self, credit: Array) -> Array:
        """On each pair, the credit of the judge that did best on the other folds."""
        by_fold = (credit * self._weight) @ (self._fold[:, None] == np.arange(FOLDS))
        chosen = steady(by_fold.sum(axis=1, keepdims=True) - by_fold, 9).argmax(axis=0)
        return np.asarray(credit[chosen[self._fold], np.arange(len(self._fold))])

    def _best(self, left_out: int, prices: Array, budget: float) -> Members:
        caps = np.unique(prices[prices <= budget])
        if len(prices) > MOST_TRIED and len(caps) > MOST_CAPS:
            caps = caps[np.linspace(0, len(caps) - 1, MOST_CAPS).astype(int)]
        found = (self._grown(left_out, np.flatnonzero(prices <= cap).tolist(), prices, budget) for cap in caps)
        return min(filter(None, found), key=lambda own: self._loss(own, left_out) + MEMBER_COST * len(own), default=())

    def _grown(self, left_out: int, judges: list[int], prices: Array, budget: float) -> Members:
        judges = sorted(judges, key=lambda judge: self._loss((judge,), left_out))[:MOST_TRIED]
        members: Members = ()
        while len(members) < MOST_MEMBERS:
            left = budget - prices[list(members)].sum()
            larger = [tuple(sorted((*members, j))) for j in judges if j not in members and prices[j] <= left + 1e-9]
            best = min(larger, key=lambda own: self._loss(own, left_out), default=None)
            least = self._loss(members, left_out) - MEMBER_COST if members else np.finfo(float).max
            if best is None or self._loss(best, left_out) > least:
                break
            members = best
        return members

    def _loss(self, members: Members, left_out: int) -> float:
        return float(self._fitted(members)[0][left_out])

    def _fit(self, members: Members) -> tuple[Array, Array]:
        """The loss and the weights, leaving out each fold and then none. Pairs with the same votes are one row."""
        pattern, count = self._with(self._patterns(members[:-1]), members[-1])
        in_fold = np.bincount(self._fold * count + pattern, self._weight, FOLDS * count).reshape(FOLDS, count)
        example = np.empty(count, np.intp)
        example[pattern] = np.arange(len(pattern))
        is_seen = in_fold.any(axis=0)
        votes, in_fold = self._for_label[np.ix_(np.array(members), example[is_seen])].T, in_fold[:, is_seen]
        weight = in_fold.sum(axis=0) - np.vstack([in_fold, np.zeros(len(votes))])
        loss, weights = _logistic(_features(votes, self._scales[list(members)].T[:, None, :]), weight)
        return np.where((weights > 1e-9).all(axis=1), steady(loss, 8), np.inf), weights

    def _patterns_of(self, members: Members) -> tuple[Array, int]:
        """A number for each pair, which pairs with the same votes share, and how many numbers there could be."""
        return self._with(self._patterns(members[:-1]), members[-1]) if members else (0 * self._fold, 1)

    def _with(self, patterns: tuple[Array, int], judge: int) -> tuple[Array, int]:
        (pattern, count), (level, levels), pairs = patterns, self._levels[judge], len(self._fold)
        return (pattern * levels + level, count * levels) if count * levels <= pairs else (np.arange(pairs), pairs)

    def _scales_of(self, votes: Array, is_scorer: bool) -> list[float]:
        if not is_scorer:
            return [np.nan] * (FOLDS + 1)
        gaps = (np.abs(votes[(votes != 0) & (self._fold != left_out)]) for left_out in range(FOLDS + 1))
        return [float(np.median(own)) if len(own) else 1.0 for own in gaps]


def _levels_of(votes: Array) -> tuple[Array, int]:
    distinct = np.unique(votes)
    return np.searchsorted(distinct, votes).astype(np.min_scalar_type(len(distinct))), len(distinct)


def _features(votes: Array, scales: Array) -> Array:
    return np.where(np.isnan(scales), votes, np.tanh(votes / np.nan_to_num(scales, nan=1)))


def _logistic(x: Array, weight: Array) -> tuple[Array, Array]:
    """Minimises Σ weight·ln(1 + exp(−w·x)) + ½|w|² by Newton's method, for several fits at once."""
    w, turned, identity = np.zeros((len(x), x.shape[2], 1)), x.swapaxes(1, 2), np.eye(x.shape[2])
    for _ in range(50):
        doubt = special.expit(-(x @ w))
        pull = weight[..., None] * doubt
        step = np.linalg.solve(turned @ (pull * (1 - doubt) * x) + identity, turned @ pull - w)
        w = w + step
        if np.abs(step).max() < 1e-5:
            break
    return (weight * np.logaddexp(0, -(x @ w)[..., 0])).sum(axis=1) + (w**2).sum(axis=(1, 2)) / 2, w[..., 0]


def suspects(support: Array, may_be_listed: Array, lot: Array) -> tuple[Array, Array]:
    """The places of the labels that the jury finds least likely, and how likely it finds them."""
    chance = special.expit(support)
    order = np.lexsort((lot, chance))
    listed = order[(may_be_listed & (chance < SUSPECT_BELOW))[order]][: int(MOST_SUSPECT * len(support))]
    return listed, steady(chance[listed], 9)
