"""Reading the same items afresh, to see whether a judge still answers as it did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from judgelake.content import identity
from judgelake.errors import InputError
from judgelake.judges import scoring
from judgelake.judges.judge import Judge
from judgelake.lake.current import Connection, fetch, scalar, snapshot
from judgelake.lake.schema import DRIFT_READINGS
from judgelake.lake.store import Lake
from judgelake.probing.items import fixed
from judgelake.runner.items import Item
from judgelake.runner.judging import judge_items
from judgelake.runner.judgment import Judgment, criteria_in
from judgelake.runner.runner import Runner
from judgelake.system.hashing import digest

USUAL_ITEMS = 100
# With more of its calls failed than this, a reading is not recorded, and the next run finishes it.
MOST_FAILED = 0.1
_LATEST = """
    select baseline, max(reading) as reading, list(distinct item_id) filter (reading = 0) as ids,
        list_distinct(list(criterion)) as criteria
    from lake.drift_readings where dataset = ? and judge = ? and judge_version = ?
    group by all order by baseline desc limit 1"""


@dataclass(frozen=True)
class Watch:
    """What is next for one judge: a baseline's readings 0 and 1, or one later reading."""

    dataset: str
    judge: Judge
    baseline: int
    readings: tuple[int, ...]
    items: list[Item]
    # Those of the snapshot. One that is no longer graded has changed too.
    criteria: Sequence[str] = ()

    @property
    def is_baseline(self) -> bool:
        return self.readings[0] == 0

    def asked(self) -> list[Item]:
        samples = [self._sample(reading) for reading in self.readings]
        return [Item(self.dataset, item.subject, place, samples, ["forward"]) for place, item in enumerate(self.items)]

    def _sample(self, reading: int) -> int:
        """A number that no other call has, so no saved reply serves it. An interrupted reading still resumes."""
        own = digest(self.dataset, self.judge.name, self.judge.version, self.baseline, reading)
        return 10_000 + int(own, 16) % 2**30


def planned(lake: Lake, dataset: str, judges: Sequence[Judge], count: int, reset: bool) -> list[Watch]:
    with snapshot(lake) as con:
        return [_planned(con, dataset, judge, count, reset) for judge in judges]


def _planned(con: Connection, dataset: str, judge: Judge, count: int, reset: bool) -> Watch:
    if judge.rubric.mode == "listwise":
        raise InputError(f'"{judge.name}" picks from a list. Drift takes a pairwise or a pointwise judge.')
    kind = "pairs" if judge.rubric.mode == "pairwise" else "responses"
    latest = next(iter([] if reset else fetch(con, _LATEST, [dataset, judge.name, judge.version])), None)
    items = fixed(con, dataset, kind, count, latest["ids"] if latest else (), judge.config.tasks or ())
    if latest:
        query = "select shown from lake.drift_readings where dataset = ? and judge = ? and baseline = ? and reading = 0"
        shown = {row["shown"] for row in fetch(con, query, [dataset, judge.name, latest["baseline"]])}
        items = [item for item in items if _shown(item) in shown]
        if 2 * len(items) < len(latest["ids"]) or len(items) < 2:
            raise InputError(f'most items in the snapshot of "{judge.name}" have changed or gone. Give --reset.')
        return Watch(dataset, judge, latest["baseline"], (latest["reading"] + 1,), items, latest["criteria"])
    if len(items) < 2:
        raise InputError(f'"{dataset}" has too few {kind} with content for "{judge.name}" to be watched on.')
    used = "select coalesce(max(baseline), 0) from history.drift_readings where dataset = ? and judge = ?"
    return Watch(dataset, judge, scalar(con, used, [dataset, judge.name]) + 1, (0, 1), items)


def read(runner: Runner, watches: Sequence[Watch]) -> list[tuple[Watch, float]]:
    """Returns those that were recorded, each with the share of its readings that were usable."""
    judgments = judge_items(runner, [(watch.judge, watch.asked()) for watch in watches])
    recorded = []
    for watch, by_item in zip(watches, judgments, strict=True):
        own = [judgment for of_item in by_item for judgment in of_item]
        taken = [judgment for judgment in own if judgment.status != "unsupported"]
        if not taken:
            raise InputError(f'"{watch.judge.name}" cannot take the items of "{watch.dataset}".')
        if sum(judgment.status == "error" for judgment in taken) <= MOST_FAILED * len(taken):
            rows = _rows(watch, own)
            runner.lake.commit("drift", {DRIFT_READINGS: rows}, {"datasets": [watch.dataset]})
            recorded.append((watch, sum(row["verdict"] != "unusable" for row in rows) / len(rows)))
    return recorded


def _shown(item: Item) -> str:
    subject = item.subject
    contents = [identity(content) for content in (subject.prompt, subject.reference, *subject.responses)]
    return digest(subject.task, contents, subject.metadata)


def _rows(watch: Watch, judgments: list[Judgment]) -> list[dict[str, Any]]:
    now, judge = datetime.now(UTC).replace(tzinfo=None), watch.judge
    about = {"dataset": watch.dataset, "judge": judge.name, "judge_version": judge.version, "baseline": watch.baseline}
    asked = [(item, reading) for item in watch.items for reading in watch.readings]
    criteria = {*watch.criteria, *criteria_in(judgments)}
    return [
        {
            **about,
            **answer,
            "reading": reading,
            "item_id": item.subject_id,
            "shown": _shown(item),
            "served_model": judgment.replies[0].served_model,
            "read_at": now,
        }
        for (item, reading), judgment in zip(asked, judgments, strict=True)
        if judgment.status not in ("error", "unsupported")
        for answer in _answers(judge, judgment, criteria)
    ]


def _answers(judge: Judge, judgment: Judgment, criteria: set[str]) -> Iterator[dict[str, Any]]:
    """Its verdict or its one score, and its score on each of several criteria."""
    if judge.rubric.mode != "pointwise":
        yield {"criterion": None, "verdict": judgment.value or "unusable"}
        return
    scores: dict[str | None, float | None] = {None: judgment.value} if scoring.has_one_score(judge, criteria) else {}
    if len(criteria) > 1:
        own = scoring.by_criterion(judgment.readings)
        scores |= {name: own.get(name) for name in criteria}
    for criterion, score in scores.items():
        yield {"criterion": criterion, "verdict": "unusable" if score is None else None, "score": score}
