"""Stopping judges that have lost, by a bet that may be looked at after every round.

For every two judges k and j, a gambler bets that k leads j by more than the margin. If j is within the margin of the
best judge, its opponents' mean wealth is a supermartingale. By Ville's inequality it then reaches 20 with a chance of
at most 5%, however often we look.
"""

import numpy as np

from judgelake.stats.basics import LEVEL, Array

ROUND = 20
_STAKES = np.array([0.1, 0.2, 0.4, 0.8])
_MOST_EXPONENT = 600


class Race:
    def __init__(self, judges: int, margin: float) -> None:
        self.is_running, self._margin = np.ones(judges, bool), margin
        self._log_wealth = np.zeros((judges, judges, len(_STAKES)))

    def close_round(self, accuracy: Array) -> Array:
        """Takes judges by prompts, and returns who is stopped now.

        A prompt that a judge did not attempt is NaN. It neither counts against that judge, nor helps it to stop others.
        """
        leads = np.nan_to_num((np.nan_to_num(accuracy)[:, None] - accuracy - self._margin) / (1 + self._margin))
        both_run = np.outer(self.is_running, self.is_running)
        self._log_wealth += np.log1p(leads[..., None] * _STAKES).sum(axis=2) * both_run[..., None]
        wealth = np.exp(np.minimum(self._log_wealth, _MOST_EXPONENT)).mean(axis=2)
        np.fill_diagonal(wealth, 0)
        has_lost = self.is_running & (wealth.sum(axis=0) / (len(wealth) - 1) >= 1 / LEVEL)
        has_lost &= (has_lost != self.is_running).any()
        self.is_running &= ~has_lost
        return np.flatnonzero(has_lost)
