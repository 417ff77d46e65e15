"""One judge's batches: sent, found again after a crash, and collected. Each step is in the lake before the next."""

import math
import secrets
import tempfile
import time
from collections import Counter
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple, TypeVar, cast

import orjson

from judgelake.errors import JudgelakeError
from judgelake.judges.config import Site
from judgelake.judges.judge import Judge
from judgelake.judges.protocol import FATAL, TEMPORARY, CallFailed, Reply
from judgelake.judges.providers.batches import BatchedConfig, Progress, lines_of
from judgelake.judges.providers.failures import malformed
from judgelake.lake.current import by_size
from judgelake.lake.schema import BATCHES, CALLS
from judgelake.material.images import UnreadableImage
from judgelake.runner.attempts import as_failure, billed, call_row, input_for, unless_cut, without_secrets
from judgelake.runner.budget import CostBound
from judgelake.runner.progress import Tally
from judgelake.runner.request import Request
from judgelake.runner.runner import Runner
from judgelake.wording.commands import command
from judgelake.wording.figures import counted, dollars
from judgelake.wording.notes import say
from judgelake.wording.tables import printable

MOST_TRIES = 3
MOST_OUTAGES = 10
# A batch may take a moment to appear in the provider's list.
SECOND_LOOK_SECONDS = 15.0
# A row of the lake's `batches`.
Batch = dict[str, Any]
Result = TypeVar("Result")


class NoBatches(Exception):
    """The server has no batch API."""


class _Line(NamedTuple):
    text: bytes
    request: Request
    conversions: str


class BatchQueue:
    """`open_ones` are the judge's batches that are not closed, and `known_ids` the ids of all that the lake has."""

    def __init__(self, runner: Runner, judge: Judge, open_ones: list[Batch], known_ids: set[str]) -> None:
        self.judge, self.open = judge, {batch["token"]: batch for batch in open_ones}
        self.bound = CostBound(judge, runner.cache(judge))
        # Each request that came back without a reply, and why the last time.
        self.failures: dict[str, str] = {}
        self._runner, self._config, self._known_ids = runner, cast(BatchedConfig, judge.config), known_ids
        self._api = self._config.batches(Site())
        self._image = lru_cache(maxsize=64)(runner.lake.image)
        self._tries: Counter[str] = Counter()
        self._outages = 0
        # The requests that the provider takes in one batch, and in its queue.
        self._most_requests: int = self._config.batch_requests
        self._queue_size: float = math.inf
        # For each batch of this run, the requests that were in the queue before it.
        self._queued_before: dict[str, int] = {}
        runner.budget.in_batches += sum(batch["reserved_usd"] for batch in open_ones)

    @property
    def tally(self) -> Tally:
        return self._runner.tally(self.judge)

    @property
    def queued(self) -> int:
        return sum(len(batch["call_keys"]) for batch in self.open.values())

    def close(self) -> None:
        self._runner.background.wait_for(self._api.close())

    def wants(self, request: Request) -> bool:
        return self._tries[request.key] < MOST_TRIES

    def submit(self, requests: Iterator[Request]) -> None:
        """Send as many as the provider's queue has room for."""
        lines = self._lines(requests)
        waiting = next(lines, None)
        while waiting and not self.tally.stopped and self.queued < self._queue_size:
            with _scratch_file() as file:
                packed, waiting = self._pack(file, waiting, lines)
                with self._failures_noted():
                    self._send(file, packed)

    def collect(self) -> bool:
        """Look at each open batch once. Returns whether any was closed."""
        before = len(self.open)
        for batch in list(self.open.values()):
            with self._failures_noted(batch):
                if batch["state"] == "intent":
                    self._find(batch)
                if batch["state"] == "open":
                    progress = self._ask(self._api.progress(batch["batch_id"]))
                    if progress.has_ended:
                        self._take_in(batch, progress)
        return len(self.open) < before

    def _lines(self, requests: Iterator[Request]) -> Iterator[_Line]:
        for request in requests:
            try:
                body, converted = self._config.body(input_for(self.judge, request, self._image))
                text = orjson.dumps(self._api.line(request.key, body))
                if len(text) + len(b"".join(self._api.FRAME)) > self._config.batch_bytes:
                    raise CallFailed("too_large", 'one request is larger than "batch_bytes"')
            except (CallFailed, UnreadableImage) as error:
                self._tries[request.key], self.failures[request.key] = MOST_TRIES, str(as_failure(error))
            else:
                yield _Line(text, request, "\n".join(converted))

    def _pack(self, file: BinaryIO, waiting: _Line | None, lines: Iterator[_Line]) -> tuple[list[_Line], _Line | None]:
        """Write requests until the batch is full by count or by bytes. Returns them, and the one that did not fit."""
        opening, between, ending = self._api.FRAME
        most_bytes = self._config.batch_bytes - len(between) - len(ending)
        most_requests = min(self._most_requests, self._queue_size - self.queued)
        packed: list[_Line] = []
        while waiting and len(packed) < most_requests:
            if packed and file.tell() + len(waiting.text) > most_bytes:
                break
            file.write((between if packed else opening) + waiting.text)
            packed.append(waiting._replace(text=b""))
            waiting = next(lines, None)
        file.write(ending)
        file.seek(0)
        return packed, waiting

    def _send(self, file: BinaryIO, packed: list[_Line]) -> None:
        batch, uploaded = self._new_batch(packed), None
        self._queued_before[batch["token"]] = self.queued
        try:
            uploaded = self._ask(self._api.upload(file))
            self._save(batch, state="intent", created_at=time.time())
            self._runner.budget.in_batches += batch["reserved_usd"]
            self._save(batch, state="open", batch_id=self._ask(self._api.create(uploaded, batch["token"])))
        except CallFailed as failure:
            # After a timeout, a dropped connection or a server's error, the batch may exist all the same.
            if batch["token"] in self.open and failure.cause != "server" and failure.billed is None:
                self._close(batch, self._api.left_by(uploaded))
            if failure.cause == "not_found" and not (self.open or self.tally.statuses):
                raise NoBatches from None
            self._make_room(batch, failure)
            raise
        for key in batch["call_keys"]:
            self.failures.pop(key, None)
        at_most = f", which costs at most {dollars(batch['reserved_usd'])}" if batch["reserved_usd"] else ""
        self._say(f"sent {counted(len(packed), 'request')} as the batch {batch['batch_id']}{at_most}.")

    def _new_batch(self, packed: list[_Line]) -> Batch:
        requests = [line.request for line in packed]
        return {
            "token": secrets.token_hex(16),
            "batch_id": None,
            "judge": self.judge.name,
            "judge_version": self.judge.version,
            "fingerprint": self.judge.fingerprint,
            "reserved_usd": sum(request.most_usd for request in requests),
            "call_keys": [request.key for request in requests],
            "datasets": [request.dataset for request in requests],
            "modes": [request.mode for request in requests],
            "output_limits": [request.output_limit for request in requests],
            "conversions": [line.conversions for line in packed],
        }

    def _make_room(self, batch: Batch, refusal: CallFailed) -> bool:
        """Send less at a time, if that can cure the refusal."""
        size, before = len(batch["call_keys"]), self._queued_before.get(batch["token"], 0)
        if refusal.cause == "too_large" and size > 1:
            self._most_requests = min(self._most_requests, math.ceil(size / 2))
        elif refusal.cause == "rate_limit" and (before or size > 1):
            self._queue_size = min(self._queue_size, before or math.ceil(size / 2))
        else:
            return False
        self._outages = 0
        return True

    def _find(self, batch: Batch) -> None:
        """Find a batch whose id was never saved. It is given up only once two lists in a row lack it."""
        for pause in (0, SECOND_LOOK_SECONDS):
            time.sleep(pause)
            found = self._ask(self._api.candidates(batch["token"], batch["created_at"], len(batch["call_keys"])))
            verdicts = {name: self._is_ours(name, batch) for name in found if name not in self._known_ids}
            for name, is_ours in verdicts.items():
                if is_ours:
                    return self._save(batch, state="open", batch_id=name)
            if None in verdicts.values():
                return None
        return self._close(batch)

    def _is_ours(self, batch_id: str, batch: Batch) -> bool | None:
        """None while that cannot be known."""
        if self._api.HAS_LABELS:
            return True
        if not (progress := self._ask(self._api.progress(batch_id))).has_ended:
            return None
        with self._downloaded(progress) as lines:
            return next(lines, {}).get("custom_id") in batch["call_keys"]

    def _take_in(self, batch: Batch, progress: Progress) -> None:
        spent_before, size = self.tally.spent, len(batch["call_keys"])
        causes, unanswered = self._save_replies(batch, progress)
        self._close(batch, progress.leftovers)
        if refusal := progress.refusal:
            if refusal.cause != "rate_limit" or not self._make_room(batch, refusal):
                raise CallFailed("request", str(refusal))
            return self._say("the provider's queue is full, so the rest waits for room.")
        self._queue_size *= 2
        for key in unanswered:
            self._failed(key, "the batch's results lack it")
        spent = f"; {dollars(self.tally.spent - spent_before)}" if self.tally.spent > spent_before else ""
        self._say(f"collected {causes[None]:,} of {size:,} replies from {batch['batch_id']}{spent}.")
        if progress.was_cancelled and causes[None] < size:
            self.tally.stopped = JudgelakeError(
                f"the batch {batch['batch_id']} was cancelled at the provider. What it finished is kept, and its other "
                f"{counted(size - causes[None], 'request')} will be sent only if you run this again."
            )
        # Sent again, these would fail again.
        for cause in causes.keys() & (FATAL if causes[None] else {*FATAL, "request"}):
            raise CallFailed(str(cause), self.tally.last_failure)

    def _save_replies(self, batch: Batch, progress: Progress) -> tuple[Counter[str | None], list[str]]:
        """Returns how many ended with each cause of failure, or with none, and the keys that got no line."""
        places = {key: place for place, key in enumerate(batch["call_keys"])}
        causes: Counter[str | None] = Counter()
        with self._downloaded(progress) as lines:
            wanted = (line for line in lines if line["custom_id"] in places)
            for rows in by_size((self._row(batch, line, places.pop(line["custom_id"])) for line in wanted), "reply"):
                self._runner.lake.append(CALLS, self._runner.number(), rows)
                for row in rows:
                    self._count(row)
                    causes[row["cause"]] += 1
        return causes, list(places)

    def _row(self, batch: Batch, line: dict[str, Any], place: int) -> dict[str, Any]:
        """A call's id comes from its batch and its place there, so collecting it twice saves it once."""
        output_limit = batch["output_limits"][place] if batch["output_limits"] else None
        try:
            ending: Reply | CallFailed = unless_cut(self._api.reply(line), output_limit)
        except CallFailed as failure:
            ending = failure
        return {
            **call_row(self.judge, ending, self._config.key(), is_batch=True),
            "call_id": int(batch["token"][:15], 16) + place,
            "call_key": line["custom_id"],
            "dataset": batch["datasets"][place],
            "mode": batch["modes"][place],
            "judge": batch["judge"],
            "judge_version": batch["judge_version"],
            "conversions": batch["conversions"][place].splitlines(),
            "output_limit": output_limit,
            "most_usd": batch["reserved_usd"] / len(batch["call_keys"]),
            "budget": self._runner.budget.name,
        }

    def _count(self, row: dict[str, Any]) -> None:
        self._runner.budget.charge(billed(row), row["most_usd"])
        self.tally.charge(billed(row))
        if row["cause"]:
            self._failed(row["call_key"], row["reply"])
        else:
            self.tally.planned += 1
            self.tally.statuses[row["outcome"]] += 1

    def _failed(self, key: str, message: str) -> None:
        self._tries[key] += 1
        self.failures[key] = self.tally.last_failure = message

    @contextmanager
    def _downloaded(self, progress: Progress) -> Iterator[Iterator[dict[str, Any]]]:
        with _scratch_file() as file:
            for address in progress.results:
                self._ask(self._api.download(address, file))
                file.write(b"\n")
            yield lines_of(file)

    def _save(self, batch: Batch, **changes: Any) -> None:
        batch |= changes
        row = {**batch, "seq": self._runner.next_seq(), "retracted": False}
        self._runner.lake.append(BATCHES, self._runner.number(), [row])
        self.open[batch["token"]] = batch
        if batch["batch_id"]:
            self._known_ids.add(batch["batch_id"])
            self._outages = 0

    def _close(self, batch: Batch, leftovers: tuple[str, ...] = ()) -> None:
        """`leftovers` are the provider's copies of the user's data, which are deleted once the lake has the replies."""
        self._save(batch, state="closed")
        self._runner.budget.in_batches -= self.open.pop(batch["token"])["reserved_usd"]
        for address in leftovers:
            with suppress(CallFailed):
                self._ask(self._api.delete(address))

    def _ask(self, work: Coroutine[Any, Any, Result]) -> Result:
        try:
            return self._runner.background.wait_for(work)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise malformed("server", f"the reply is not what a batch API sends: {error!r}") from None

    @contextmanager
    def _failures_noted(self, batch: Batch | None = None) -> Iterator[None]:
        """An outage may pass. Anything else stops the judge, and leaves its open batches for the next run."""
        try:
            yield
            if batch and batch["state"] == "open":
                self._outages = 0
        except CallFailed as failure:
            self._outages += 1
            if failure.cause in (*TEMPORARY, "too_large") and self._outages < MOST_OUTAGES:
                return
            message = f"{str(failure).rstrip('.')}. {self._config.cure(failure.cause)}"
            if batch and batch["token"] in self.open:
                give_up = command("retract", "--batch", batch["batch_id"] or batch["token"])
                message += f" The batch stays open. If it is lost for good, give it up: {give_up}."
            self.tally.stopped = JudgelakeError(without_secrets(message, self._config.secrets()))

    def _say(self, news: str) -> None:
        say(printable(f"{self.judge.name}: {news}"))


@contextmanager
def _scratch_file() -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile() as file:
        yield cast(BinaryIO, file)
