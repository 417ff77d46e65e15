"""What each attempt means for one judge: whether to try again, how soon, and whether to stop."""

import random

from judgelake.errors import JudgelakeError
from judgelake.judges.config import JudgeConfig
from judgelake.judges.protocol import FATAL, OF_ONE_INPUT, TEMPORARY
from judgelake.runner.request import Request
from judgelake.runner.worker import Receipt

MAX_BACKOFF_SECONDS = 60
MAX_WAIT_SECONDS = 3600
# Being told to wait is no fault of the call, so it has an allowance of its own.
MAX_RATE_LIMITS = 30
MAX_IN_A_ROW = 50
_OF_UNUSABLE = {
    "truncated": 'were cut off. Raise "max_tokens"',
    "unparseable": 'could not be read. Look at them in the dashboard; a "pattern" and `judgelake reparse` cost nothing',
    "refused": "were refusals",
}


class GaveUp(JudgelakeError):
    """Calls keep failing, for a reason that may pass."""


class Unusable(JudgelakeError):
    """Replies are paid for, and none can be used."""


def backoff(attempt: int) -> float:
    ceiling = min(MAX_BACKOFF_SECONDS, 0.5 * 2 ** min(attempt, 16))
    return float(random.uniform(ceiling / 2, ceiling))


class RetryPolicy:
    def __init__(self, config: JudgeConfig, has_worked: bool, tests_first: bool = True) -> None:
        self._config, self._has_worked = config, has_worked
        # Until one call has worked, calls go one at a time, so that a wrong setting costs one call.
        self.is_alone = tests_first and (not config.FREE or config.IN_PROCESS)
        self._failures_in_a_row = 0
        self._unusable_places: list[int] = []
        self._has_read_one = False

    def wait_before_retry(self, request: Request, receipt: Receipt) -> float | None:
        """In seconds. None if that attempt was the request's last."""
        if receipt.cause == "cut":
            request.cut_at = request.output_limit or 0
            return 0
        if receipt.cause == "rate_limit" and request.rate_limits < MAX_RATE_LIMITS:
            request.rate_limits += 1
            return backoff(request.rate_limits) if receipt.retry_after is None else receipt.retry_after
        if receipt.cause in TEMPORARY - {"rate_limit"} and request.failures < self._config.max_retries:
            request.failures += 1
            return max(backoff(request.failures - 1), receipt.retry_after or 0)
        return None

    def reason_to_stop(self, request: Request, receipt: Receipt, will_retry: bool) -> JudgelakeError | None:
        if receipt.cause is None:
            return None if receipt.status == "unsupported" else self._after_reply(request, receipt)
        message = f"{receipt.message.rstrip('.')}. {self._config.cure(receipt.cause)}".strip()
        # Once a server has sent probabilities, one reply without them says nothing of the next.
        is_fatal = receipt.cause in FATAL and not (receipt.cause == "probabilities" and self._has_worked)
        if is_fatal or (receipt.retry_after or 0) > MAX_WAIT_SECONDS:
            return JudgelakeError(message)
        if not self._is_hopeless(request, receipt, will_retry):
            return None
        return Unusable(message) if receipt.cause == "probabilities" else GaveUp(message)

    def _after_reply(self, request: Request, receipt: Receipt) -> JudgelakeError | None:
        self.is_alone, self._has_worked, self._failures_in_a_row = False, True, 0
        if receipt.status == "ok" or receipt.cost == 0:
            self._has_read_one, self._unusable_places = True, []
            return None
        self._unusable_places.append(request.place)
        # Many samples of one awkward prompt say nothing of the next.
        is_general = not self._has_read_one or len(set(self._unusable_places)) >= 10
        if len(self._unusable_places) < MAX_IN_A_ROW or not is_general:
            return None
        self._unusable_places = []
        return Unusable(
            f"{MAX_IN_A_ROW} replies in a row are unusable, and the last ones {_OF_UNUSABLE[receipt.status]}."
        )

    def _is_hopeless(self, request: Request, receipt: Receipt, will_retry: bool) -> bool:
        if will_retry:
            return self.is_alone and receipt.cause == "connection" and request.failures > 2
        # Inputs that always fail are all that is left on a rerun, and must not hide the rest.
        is_known_bad = request.failed_before and self._has_worked
        if not (is_known_bad and receipt.cause in ("request", "exception", *OF_ONE_INPUT)):
            self._failures_in_a_row += 1
        is_of_one_input = receipt.cause in (*OF_ONE_INPUT, "probabilities")
        if self.is_alone and not is_of_one_input and not is_known_bad:
            return True
        return self._failures_in_a_row >= MAX_IN_A_ROW


class RateLimit:
    """One judge's concurrency, requests per minute, and pause after a 429. Only the driver starts calls."""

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
