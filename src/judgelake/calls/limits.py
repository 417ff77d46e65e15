"""Limits that hold for a whole run. Only the driver starts calls, so no worker can exceed them."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

_ROUNDING = 1e-12


class Throttle:
    """One judge's concurrency, requests per minute, and pause after a 429."""

    def __init__(self, concurrency: int, requests_per_minute: float | None) -> None:
        self._concurrency = concurrency
        self._window = float(concurrency)
        self._gap = 60 / requests_per_minute if requests_per_minute else 0.0
        self._paused_until = 0.0
        self._next_start = 0.0

    @property
    def window(self) -> int:
        return int(self._window)

    @property
    def opens_at(self) -> float:
        return max(self._paused_until, self._next_start)

    def started(self, now: float) -> None:
        # Keeping to the schedule makes up for a late wake-up, without saving up for a burst.
        self._next_start = max(self._next_start, now - min(self._gap, 0.005)) + self._gap

    def succeeded(self) -> None:
        self._window = min(self._concurrency, self._window + 0.25)

    def rate_limited(self, now: float, seconds: float) -> None:
        if now >= self._paused_until:
            # Otherwise every waiting call would start at once, and be refused again.
            self._window = max(1.0, self._window / 2)
        self._paused_until = max(self._paused_until, now + seconds)


@dataclass
class _Account:
    paid: float = 0
    calls: int = 0
    dearest: float = 0
    unpriced: int = 0


@dataclass
class Budget:
    """Shared by all judges that are billed. A call that has not ended counts as its judge's dearest so far.

    Under a limit the judges keep in step, so that whenever the money ends they have all seen the same prompts.
    """

    limit: float | None = None
    in_flight: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    # The calls still to start for the pair that each judge is on.
    promised: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    # The place of each judge's next prompt, while it has one.
    places: dict[str, int] = field(default_factory=dict)
    # The place at which a judge could not afford to go on.
    ends_at: float = math.inf
    # For the judges whose every call costs the same.
    flat_prices: dict[str, float] = field(default_factory=dict)
    # The estimated cost of the batches that are open.
    reserved: float = 0
    _accounts: dict[str, _Account] = field(default_factory=lambda: defaultdict(_Account))

    @property
    def spent(self) -> float:
        """A call that may have been billed, at an unknown price, counts as an average one."""
        return sum(account.paid + account.unpriced * self._mean(judge) for judge, account in self._accounts.items())

    @property
    def left(self) -> float:
        return math.inf if self.limit is None else max(self.limit - self.spent - self.reserved, 0)

    def charge(self, judge: str, cost: float | None) -> None:
        account = self._accounts[judge]
        if cost is None:
            account.unpriced += 1
        elif cost:
            account.paid, account.calls = account.paid + cost, account.calls + 1
            account.dearest = max(account.dearest, cost)

    def most_in_flight(self, judge: str) -> float:
        """No more than have been priced, so that one cheap call cannot let many dear ones start."""
        return math.inf if judge in self.flat_prices else max(self._accounts[judge].calls, 1)

    def is_ahead(self, place: int) -> bool:
        return place > min(self.places.values(), default=place)

    def affords(self, judge: str, together: int) -> bool:
        """Whether a call may start. `together` is as in a Call: 0 for a call that has been promised."""
        if self.limit is None:
            return True
        under_way = sum(max(self._accounts[name].dearest, self._mean(name)) * n for name, n in self.in_flight.items())
        left = self.left - under_way
        needed = self._expected(self.promised) + self._expected({judge: together}) if together else 0
        return left > _ROUNDING and left > needed - _ROUNDING

    def _mean(self, judge: str) -> float:
        account = self._accounts.get(judge, _Account())
        return self.flat_prices.get(judge) or account.paid / max(account.calls, 1)

    def _expected(self, calls: Mapping[str, int]) -> float:
        return sum(self._mean(judge) * count for judge, count in calls.items())
