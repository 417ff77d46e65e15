"""A weighted sum of pointwise judges. It makes no call of its own, and if a member has failed, so has the sum."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, cast

from judgelake.errors import InputError
from judgelake.judges import scoring
from judgelake.judges.judge import Judge
from judgelake.judges.kinds import weighted_sum
from judgelake.lake.current import Connection, by_size, stream
from judgelake.lake.schema import IMPORTED, SCORES
from judgelake.replies.reading import OVERALL, READER, Reading
from judgelake.runner.judgment import Judgment
from judgelake.runner.runner import Runner
from judgelake.runner.stored_items import StoredItems

Range = tuple[float, float]
# The sum's own rows come too, so that only what has changed is written.
_SCORES = """
    select dataset, response_id, judge, sample, criterion, step, status, score from lake.scores
    semi join (
        select dataset, response_id from lake.responses semi join chosen_prompts using (dataset, prompt_id)
    ) using (dataset, response_id)
    where list_contains($1, judge || '@' || judge_version) order by dataset, response_id, judge, sample"""


def weights_of(judge: Judge) -> Mapping[str, float]:
    return cast(weighted_sum.Config, judge.config).members


def callable_members(judge: Judge) -> tuple[Judge, ...]:
    """The judges that must be called for this one: a sum's members, or else itself."""
    for member in judge.members:
        if member.version == IMPORTED:
            raise InputError(
                f'"{judge.name}" cannot judge anything new, since its member "{member.name}" was imported.'
            )
    return judge.members or (judge,)


def total(judge: Judge, scores: Mapping[str, float | None]) -> float | None:
    weights = weights_of(judge)
    if any(scores.get(name) is None for name in weights):
        return None
    return sum(weight * (scores[name] or 0) for name, weight in weights.items())


def total_range(judge: Judge, ranges: Mapping[str, Range | None]) -> Range | None:
    known = {name: ends for name, ends in ranges.items() if ends}
    if not weights_of(judge).keys() <= known.keys():
        return None
    terms = [sorted(weight * end for end in known[name]) for name, weight in weights_of(judge).items()]
    return sum(low for low, _ in terms), sum(high for _, high in terms)


def summed(judge: Judge, of_members: Sequence[Judgment]) -> Judgment:
    """One sample's judgment, from each member's."""
    value = total(judge, {member.name: each.value for member, each in zip(judge.members, of_members, strict=True)})
    status = _worst([each.status for each in of_members])
    requests = [request for each in of_members for request in each.requests]
    replies = [reply for each in of_members for reply in each.replies]
    return Judgment(value, status, "", requests, replies, [[Reading(value, status=status)]])


def _worst(statuses: Sequence[str]) -> str:
    failed = [status for status in statuses if status != "ok"]
    return "error" if "error" in failed else min(failed, default="ok")


def score_row(judge: Judge, dataset: str, response_id: str, score: float | None, status: str) -> dict[str, Any]:
    return {
        "dataset": dataset,
        "response_id": response_id,
        "judge": judge.name,
        "judge_version": judge.version,
        "sample": 0,
        "criterion": OVERALL,
        "question": OVERALL,
        "score": score,
        "status": status,
        "origin": "sum",
        "reader": READER,
    }


def write_sum(runner: Runner, stored: StoredItems, judge: Judge) -> int:
    """Write the sum's score for each selected response that all its members have met. Returns how many have one."""
    count = 0
    for batch in by_size(_rows(stored.con, judge), "status"):
        count += len(batch)
        if changed := [row for row in batch if row.pop("is_changed")]:
            runner.lake.append(SCORES, runner.number(), [{**row, "seq": runner.next_seq()} for row in changed])
    return count


def _rows(con: Connection, judge: Judge) -> Iterator[dict[str, Any]]:
    versions = [f"{each.name}@{each.version}" for each in (judge, *judge.members)]
    rows = stream(con, _SCORES, [versions])
    for (dataset, response_id), own in itertools.groupby(rows, lambda row: (row["dataset"], row["response_id"])):
        by_judge = {name: list(each) for name, each in itertools.groupby(own, lambda row: row["judge"])}
        if all(member.name in by_judge for member in judge.members):
            scored = {member.name: _mean_score(member, by_judge[member.name]) for member in judge.members}
            score = total(judge, {name: value for name, (value, _) in scored.items()})
            status = _worst([status for _, status in scored.values()])
            is_changed = [(row["score"], row["status"]) for row in by_judge.get(judge.name, ())] != [(score, status)]
            yield {**score_row(judge, dataset, response_id, score, status), "is_changed": is_changed}


def _mean_score(member: Judge, rows: list[dict[str, Any]]) -> tuple[float | None, str]:
    samples = []
    for _, own in itertools.groupby(rows, lambda row: row["sample"]):
        readings = [Reading(r["score"], status=r["status"], criterion=r["criterion"], step=r["step"]) for r in own]
        samples.append(scoring.combined(member, readings))
    usable = [score for score, _ in samples if score is not None]
    return (fmean(usable), "ok") if usable else (None, _worst([status for _, status in samples]))
