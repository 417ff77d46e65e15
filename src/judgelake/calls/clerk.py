"""One judge's batches: sent, found again after a crash, and collected. Each step is in the lake before the next."""

import secrets
import tempfile
import time
from collections import Counter
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, BinaryIO, TypeVar, cast

import orjson

from judgelake.calls.attempts import as_failure, cleaned, request_of, row_of
from judgelake.calls.call import Call
from judgelake.calls.dispatch import Tally
from judgelake.calls.run import Run
from judgelake.errors import JudgelakeError
from judgelake.judges.config import Site
from judgelake.judges.judge import Judge
from judgelake.judges.protocol import FATAL, TEMPORARY, CallFailed, Reply
from judgelake.judges.providers.batches import BatchedConfig, Progress, lines_of
from judgelake.judges.providers.failures import malformed
from judgelake.lake.current import by_size
from judgelake.lake.schema import BATCHES, CALLS
from judgelake.lake.spending import BATCH_RATE
from judgelake.material.images import UnreadableImage
from judgelake.wording.commands import command
from judgelake.wording.figures import counted, dollars
from judgelake.wording.notes import say
from judgelake.wording.tables import printable

MOST_TRIES = 3
MOST_OUTAGES = 10
# A batch may take a moment to appear in the provider's list.
SECOND_LOOK_SECONDS = 15.0
Batch = dict[str, Any]
Result = TypeVar("Result")


class NoBatches(Exception):
    """The server has no batch API."""


class Clerk:
    """`open` are the rows of the lake's `batches` that are not closed, and `claimed` the ids of all there are."""

    def __init__(self, run: Run, judge: Judge, open_ones: list[Batch], claimed: set[str]) -> None:
        self.judge, self.open = judge, {batch["token"]: batch for batch in open_ones}
        self._run, self._config, self._claimed = run, cast(BatchedConfig, judge.config), claimed
        self._api = self._config.batches(Site())
        self._image = lru_cache(maxsize=64)(run.lake.image)
        # Each request that came back without a reply: how often, and why the last time.
        self._tries: Counter[str] = Counter()
        self.failures: dict[str, str] = {}
        self._most_requests, self._queue_is_short, self._outages = self._config.batch_requests, False, 0
        run.budget.reserved += sum(batch["reserved_usd"] for batch in open_ones)

    @property
    def tally(self) -> Tally:
        return self._run.tallies.setdefault(self.judge.name, Tally(0))

    def close(self) -> None:
        self._run.background.wait_for(self._api.close())

    def wants(self, call: Call) -> bool:
        return self._tries[call.call_key or ""] < MOST_TRIES

    def submit(self, calls: Iterator[Call], each_usd: float) -> None:
        """Where the provider's queue has been full, one batch at a time."""
        lines = self._lines(calls)
        waiting = next(lines, None)
        while waiting and not self.tally.stopped and not (self._queue_is_short and self.open):
            with _scratch_file() as file:
                packed, waiting = self._pack(file, waiting, lines)
                with self._failures_noted():
                    self._send(file, packed, each_usd)

    def collect(self) -> bool:
        """Look at each open batch once. Returns whether any was closed."""
        before = len(self.open)
        for batch in list(self.open.values()):
            with self._failures_noted(batch):
                if batch["state"] == "intent":
                    self._find(batch)
                if (
                    batch["state"] == "open"
                    and (progress := self._ask(self._api.progress(batch["batch_id"]))).has_ended
                ):
                    self._take_in(batch, progress)
        return len(self.open) < before

    def _lines(self, calls: Iterator[Call]) -> Iterator[tuple[bytes, tuple[Any, ...]]]:
        for call in calls:
            key = call.call_key or ""
            try:
                body, converted = self._config.body(request_of(self.judge, call, self._image))
                line = orjson.dumps(self._api.line(key, body))
                if len(line) + len(b"".join(self._api.FRAME)) > self._config.batch_bytes:
                    raise CallFailed("too_large", 'one request is larger than "batch_bytes"')
            except (CallFailed, UnreadableImage) as error:
                self._tries[key], self.failures[key] = MOST_TRIES, str(as_failure(error))
            else:
                yield line, (key, call.dataset, call.mode, "\n".join(converted))

    def _pack(self, file: BinaryIO, waiting: Any, lines: Iterator[Any]) -> tuple[list[tuple[Any, ...]], Any]:
        """Write requests until the batch is full by count or by bytes. Returns them, and the one that did not fit."""
        (opening, between, ending), packed = self._api.FRAME, list[tuple[Any, ...]]()
        room = self._config.batch_bytes - len(between) - len(ending)
        while waiting and len(packed) < self._most_requests and not (packed and file.tell() + len(waiting[0]) > room):
            file.write((between if packed else opening) + waiting[0])
            packed.append(waiting[1])
            waiting = next(lines, None)
        file.write(ending)
        file.seek(0)
        return packed, waiting

    def _send(self, file: BinaryIO, packed: list[tuple[Any, ...]], each_usd: float) -> None:
        judge, lists = self.judge, map(list, zip(*packed, strict=True))
        batch: Batch = dict(zip(("call_keys", "datasets", "modes", "conversions"), lists, strict=True))
        batch |= {"judge": judge.name, "judge_version": judge.version, "fingerprint": judge.fingerprint}
        batch |= {"token": secrets.token_hex(16), "batch_id": None, "reserved_usd": each_usd * len(packed)}
        try:
            uploaded = self._ask(self._api.upload(file))
            self._save(batch, state="intent", created_at=time.time())
            self._run.budget.reserved += batch["reserved_usd"]
            self._save(batch, state="open", batch_id=self._ask(self._api.create(uploaded, batch["token"])))
        except CallFailed as failure:
            # After a timeout, a dropped connection or a server's error, the batch may exist all the same.
            if batch["token"] in self.open and failure.cause != "server" and failure.billed is None:
                self._close(batch)
            if failure.cause == "not_found" and not (self.open or self.tally.statuses):
                raise NoBatches from None
            self._make_room(batch, failure)
            raise
        for key in batch["call_keys"]:
            self.failures.pop(key, None)
        estimate = f", at about {dollars(batch['reserved_usd'])}" * bool(batch["reserved_usd"])
        self._say(f"sent {counted(len(packed), 'request')} as the batch {batch['batch_id']}{estimate}.")

    def _make_room(self, batch: Batch, refusal: CallFailed) -> None:
        if refusal.cause in ("rate_limit", "too_large") and len(batch["call_keys"]) > 1:
            self._queue_is_short, self._outages = True, 0
            self._most_requests = min(self._most_requests, (len(batch["call_keys"]) + 1) // 2)

    def _find(self, batch: Batch) -> None:
        """For a batch whose id was never saved. It is given up only once two lists in a row lack it."""
        for is_second_look in (False, True):
            time.sleep(SECOND_LOOK_SECONDS * is_second_look)
            found = self._ask(self._api.candidates(batch["token"], batch["created_at"], len(batch["call_keys"])))
            verdicts = {name: self._is_ours(name, batch) for name in found if name not in self._claimed}
            for name in (name for name, is_ours in verdicts.items() if is_ours):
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
        """A call's id comes from its batch and its place there, so collecting it twice saves it once."""
        places, before = {key: place for place, key in enumerate(batch["call_keys"])}, self.tally.spent
        causes: Counter[str | None] = Counter()
        with self._downloaded(progress) as lines:
            rows = (
                self._row(batch, line, places.pop(line["custom_id"])) for line in lines if line["custom_id"] in places
            )
            for some in by_size(rows, "reply"):
                self._run.lake.append(CALLS, self._run.number(), some)
                for row in some:
                    self._count(row)
                    causes[row["cause"]] += 1
        self._close(batch)
        if refusal := progress.refusal:
            self._make_room(batch, refusal)
            if refusal.cause == "rate_limit" and len(places) > 1:
                return self._say("the provider's queue is full, so smaller batches are sent one at a time.")
            raise CallFailed("request", str(refusal))
        for key in places:
            self._failed(key, "the batch's results lack it")
        spent = f"; {dollars(self.tally.spent - before)}" * (self.tally.spent > before)
        self._say(f"collected {causes[None]:,} of {len(batch['call_keys']):,} replies from {batch['batch_id']}{spent}.")
        # Sent again, these would fail again.
        for cause in causes.keys() & (FATAL if causes[None] else {*FATAL, "request"}):
            raise CallFailed(str(cause), self.tally.last_failure)

    def _row(self, batch: Batch, line: dict[str, Any], place: int) -> dict[str, Any]:
        try:
            ending: Reply | CallFailed = self._api.reply(line)
        except CallFailed as failure:
            ending = failure
        row = row_of(self.judge, ending, self._config.key())
        return row | {
            "call_id": int(batch["token"][:15], 16) + place,
            "call_key": line["custom_id"],
            "dataset": batch["datasets"][place],
            "mode": batch["modes"][place],
            "judge": batch["judge"],
            "judge_version": batch["judge_version"],
            "conversions": batch["conversions"][place].splitlines(),
            "cost_usd": row["cost_usd"] and row["cost_usd"] * BATCH_RATE,
            "is_batch": True,
        }

    def _count(self, row: dict[str, Any]) -> None:
        cost, tally = row["cost_usd"] if row["may_be_billed"] else 0.0, self.tally
        self._run.budget.charge(self.judge.name, cost)
        tally.spent, tally.unpriced = tally.spent + (cost or 0), tally.unpriced + (cost is None)
        if row["cause"]:
            self._failed(row["call_key"], row["reply"])
        else:
            tally.planned += 1
            tally.statuses[row["outcome"]] += 1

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
        self._run.lake.append(BATCHES, self._run.number(), [{**batch, "seq": self._run.next_seq(), "retracted": False}])
        self.open[batch["token"]] = batch
        if batch["batch_id"]:
            self._claimed.add(batch["batch_id"])
            self._outages = 0

    def _close(self, batch: Batch) -> None:
        self._save(batch, state="closed")
        self._run.budget.reserved -= self.open.pop(batch["token"])["reserved_usd"]

    def _ask(self, work: Coroutine[Any, Any, Result]) -> Result:
        try:
            return self._run.background.wait_for(work)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise malformed("server", f"the reply is not what a batch API sends: {error!r}") from None

    @contextmanager
    def _failures_noted(self, batch: Batch | None = None) -> Iterator[None]:
        """An outage may pass. Anything else stops the judge, and leaves its open batches for the next run."""
        try:
            yield
            self._outages = 0 if batch and batch["state"] == "open" else self._outages
        except CallFailed as failure:
            self._outages += 1
            if failure.cause not in (*TEMPORARY, "too_large") or self._outages >= MOST_OUTAGES:
                cure = self._config.cure(failure.cause)
                if batch and batch["token"] in self.open:
                    give_up = command("retract", "--batch", batch["batch_id"] or batch["token"])
                    cure += f" The batch stays open. If it is lost for good, give it up: {give_up}."
                self.tally.stopped = JudgelakeError(cleaned(f"{str(failure).rstrip('.')}. {cure}", self._config.key()))

    def _say(self, news: str) -> None:
        say(printable(f"{self.judge.name}: {news}"))


@contextmanager
def _scratch_file() -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile() as file:
        yield cast(BinaryIO, file)
