"""What each attempt means for one judge: whether to try again, and whether to stop."""

import random

from judgelake.calls.call import Call, Receipt
from judgelake.errors import JudgelakeError
from judgelake.judges.config import JudgeConfig
from judgelake.judges.protocol import FATAL, OF_ONE_INPUT, TEMPORARY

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


def backoff(attempt: int) -> float:
    ceiling = min(MAX_BACKOFF_SECONDS, 0.5 * 2 ** min(attempt, 16))
    return float(random.uniform(ceiling / 2, ceiling))


class Policy:
    def __init__(self, config: JudgeConfig, has_worked: bool, tests_first: bool = True) -> None:
        self._config, self._has_worked = config, has_worked
        # Until one call has worked, calls go one at a time, so that a wrong setting costs one call.
        self.is_alone = tests_first and (not config.FREE or config.IN_PROCESS)
        self._failures_in_a_row = 0
        self._unusable_places: list[int] = []
        self._has_read_one = False

    def wait_before_retry(self, call: Call, receipt: Receipt) -> float | None:
        """In seconds. None if that attempt was the call's last."""
        if receipt.cause == "rate_limit" and call.rate_limits < MAX_RATE_LIMITS:
            call.rate_limits += 1
            return backoff(call.rate_limits) if receipt.retry_after is None else receipt.retry_after
        if receipt.cause in TEMPORARY - {"rate_limit"} and call.failures < self._config.max_retries:
            call.failures += 1
            return max(backoff(call.failures - 1), receipt.retry_after or 0)
        return None

    def reason_to_stop(self, call: Call, receipt: Receipt, will_retry: bool) -> JudgelakeError | None:
        if receipt.cause is None:
            return None if receipt.status == "unsupported" else self._after_reply(call, receipt)
        message = f"{receipt.message.rstrip('.')}. {self._config.cure(receipt.cause)}".strip()
        if receipt.cause in FATAL or (receipt.retry_after or 0) > MAX_WAIT_SECONDS:
            return JudgelakeError(message)
        return GaveUp(message) if self._is_hopeless(call, receipt, will_retry) else None

    def _after_reply(self, call: Call, receipt: Receipt) -> JudgelakeError | None:
        self.is_alone, self._has_worked, self._failures_in_a_row = False, True, 0
        if receipt.status == "ok" or receipt.cost == 0:
            self._has_read_one, self._unusable_places = True, []
            return None
        self._unusable_places.append(call.place)
        # Many samples of one awkward prompt say nothing of the next.
        is_general = not self._has_read_one or len(set(self._unusable_places)) >= 10
        if len(self._unusable_places) < MAX_IN_A_ROW or not is_general:
            return None
        self._unusable_places = []
        return GaveUp(
            f"{MAX_IN_A_ROW} replies in a row are unusable, and the last ones {_OF_UNUSABLE[receipt.status]}."
        )

    def _is_hopeless(self, call: Call, receipt: Receipt, will_retry: bool) -> bool:
        if will_retry:
            return self.is_alone and receipt.cause == "connection" and call.failures > 2
        # Inputs that always fail are all that is left on a rerun, and must not hide the rest.
        is_known_bad = call.failed_before and self._has_worked
        if not (is_known_bad and receipt.cause in ("request", "exception", *OF_ONE_INPUT)):
            self._failures_in_a_row += 1
        if self.is_alone and receipt.cause not in OF_ONE_INPUT and not is_known_bad:
            return True
        return self._failures_in_a_row >= MAX_IN_A_ROW
