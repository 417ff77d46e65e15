"""The one rule for money: a request is sent only if the most that it can cost still fits."""

import math
import time
from collections.abc import Callable, Sequence

from judgelake.errors import JudgelakeError
from judgelake.judges.judge import Judge
from judgelake.lake import locks
from judgelake.lake.current import attach, literal, read_files, scratch_database
from judgelake.lake.schema import CALLS
from judgelake.lake.store import Lake, run_id, run_of
from judgelake.runner.cache import ReplyCache
from judgelake.runner.request import Request
from judgelake.wording.figures import dollars

_ROUNDING = 1e-9
# The limits on output that we send where the settings have none, in tokens.
LEAST_OUTPUT, FIRST_OUTPUT, MOST_OUTPUT = 1024, 4096, 32768
_REPLIES_TO_GO_BY = 20
_RECOUNT_SECONDS = 0.5


class OutOfBudget(JudgelakeError):
    pass


class Budget:
    """US dollars, shared by all the judges of a run. A call whose cost never becomes known counts at its most.

    A budget with a `name` also counts what other runs have spent under that name.
    """

    def __init__(self, limit: float | None, lake: Lake, name: str = "") -> None:
        self.limit, self.name = limit, name
        self.spent = 0.0
        # The most that the open batches can cost.
        self.in_batches = 0.0
        self._held, self._holds = 0.0, 0
        self._lake, self._by_file, self._counted_at = lake, dict[str, float](), -math.inf
        self._elsewhere = 0.0
        # The judges keep in step, so that wherever the money ends they have all seen the same prompts.
        self._places: dict[str, int] = {}
        self.ends_at: float = math.inf
        self.listeners: list[Callable[[], None]] = []

    @property
    def left(self) -> float:
        if self.limit is None:
            return math.inf
        return max(self.limit - self.spent - self._elsewhere - self._held - self.in_batches, 0)

    @property
    def may_grow(self) -> bool:
        """Whether a call is under way, which may cost less than is held for it."""
        return self._holds > 0

    def fits(self, amount: float) -> bool:
        return amount <= self.left + _ROUNDING

    def hold(self, requests: Sequence[Request]) -> bool:
        """Set aside the most that these can cost, if that fits."""
        amount = sum(request.most_usd for request in requests)
        if not self.fits(amount):
            return False
        self._held += amount
        self._holds += len(requests)
        for request in requests:
            request.is_held = True
        return True

    def release(self, request: Request) -> None:
        if request.is_held:
            request.is_held = False
            self._holds -= 1
            self._held = self._held - request.most_usd if self._holds else 0.0
            self._tell_listeners()

    def charge(self, cost: float | None, most: float) -> None:
        self.spent += most if cost is None else cost

    def spent_error(self, needed: float) -> OutOfBudget:
        message = f"--max-cost ${self.limit:g} is spent"
        if self.left >= 0.005:
            message += f", but for {dollars(self.left)}, and the next item could cost {dollars(needed)}"
        cure = "Raise it to go on." if self.name else "Run again to go on, or raise it."
        return OutOfBudget(f"{message}. {cure}")

    def move(self, judge: str, place: int | None) -> None:
        """Note the place of a judge's next prompt. One that has none holds up no other."""
        before = self._places.pop(judge, None)
        if place is not None:
            self._places[judge] = place
        if place != before:
            self._tell_listeners()

    def is_ahead(self, place: int) -> bool:
        return place > min(self._places.values(), default=place)

    def _tell_listeners(self) -> None:
        for listener in self.listeners:
            listener()

    @property
    def is_stale(self) -> bool:
        return bool(self.name) and self.limit is not None and time.monotonic() > self._counted_at + _RECOUNT_SECONDS

    def count_other_runs(self, own_run: int) -> None:
        """Add up what earlier runs, and other processes, have saved under this budget's name."""
        with locks.reading(self._lake):
            files = {name for name in self._lake.files(CALLS, self._lake.runs()) if run_of(name) != run_id(own_run)}
            new = files - self._by_file.keys()
            known = self._by_file | dict.fromkeys(new, 0.0) | (self._spent_in(new, own_run) if new else {})
        self._by_file = {name: known[name] for name in files}
        self._elsewhere, self._counted_at = sum(self._by_file.values()), time.monotonic()

    def _spent_in(self, files: set[str], own_run: int) -> dict[str, float]:
        with scratch_database("256MB") as con:
            attach(con, self._lake, {})
            # A call from before budgets had names belongs to the recorded run that is its dataset.
            query = f"""
                select parse_filename(filename), sum(coalesce(cost_usd, if(may_be_billed, most_usd, null), 0))
                from {read_files(self._lake, CALLS, files)}
                where coalesce(budget, dataset) = {literal(self.name)} and run != {own_run} group by all"""
            return dict(con.execute(query).fetchall())


class CostBound:
    """Works out the most that each of a judge's requests can cost, and adds the limit on output that this needs."""

    def __init__(self, judge: Judge, cache: ReplyCache) -> None:
        self._config, self._cache = judge.config, cache
        self._longest_reply = 0
        # Above 1 once a provider has billed more than we thought that it could.
        self._factor = 1.0

    def apply(self, requests: Sequence[Request], is_batch: bool = False) -> float:
        """Returns the most that they can cost together."""
        for request in requests:
            if self._config.needs_output_limit:
                request.output_limit = self._output_limit(request)
            most = self._config.most_cost(request.ask.display or [], request.output_limit, is_batch)
            request.most_usd = self._factor * most
        return sum(request.most_usd for request in requests)

    def learn(self, most: float, cost: float | None, whole_reply: int | None) -> None:
        self._longest_reply = max(self._longest_reply, whole_reply or 0)
        if cost and most and cost > most + _ROUNDING:
            self._factor *= cost / most

    def _output_limit(self, request: Request) -> int:
        least = LEAST_OUTPUT if self._cache.whole_replies >= _REPLIES_TO_GO_BY else FIRST_OUTPUT
        longest = max(self._longest_reply, self._cache.longest_reply)
        return min(max(least, 2 * longest, 4 * request.cut_at), MOST_OUTPUT)
