"""Candidates against each other under a pairwise judge. A match is a pair like any other, so its calls are cached."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from judgelake.curation import matches
from judgelake.curation.matches import Meeting, Votes
from judgelake.curation.pools import Candidate, Pool, pools
from judgelake.errors import InputError
from judgelake.judges.judge import Judge
from judgelake.lake.current import fetch, snapshot
from judgelake.lake.datasets import the_dataset
from judgelake.lake.schema import MATCHES, PAIRS
from judgelake.replies.reading import OVERALL
from judgelake.runner.judging import fill
from judgelake.runner.progress import Tally
from judgelake.runner.runner import Runner, RunOptions, open_runner
from judgelake.runner.selection import Selection
from judgelake.system.hashing import coin, digest
from judgelake.wording.notes import say
from judgelake.wording.tables import printable
from judgelake.workspace import Workspace

_PAIRINGS = {"consecutive": matches.consecutive, "round-robin": matches.round_robin}
USUAL_ENTRANTS = 8


@dataclass
class Knockout:
    pool: Pool
    entrants: list[Candidate]
    seed: int
    standing: list[Candidate] = field(init=False)
    played: list[dict[str, Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.standing = self.entrants

    def _byes(self) -> int:
        """Enough sit out the first round to leave a power of two."""
        return (1 << (len(self.standing) - 1).bit_length()) - len(self.standing)

    def meetings(self) -> list[Meeting]:
        return matches.consecutive(self.standing[self._byes() :])

    def advance(self, number: int, votes: Sequence[Votes]) -> None:
        winners = []
        for (a, b), cast in zip(self.meetings(), votes, strict=True):
            pair_id, share = self.pool.pair_id(a, b, "match"), cast.share(a)
            winners.append(a if share > 0.5 or (share == 0.5 and coin(self.seed, pair_id)) else b)
            result = {"winner_id": winners[-1].id, "by_coin": share == 0.5, "is_final": len(self.standing) == 2}
            self.played.append({"round": number, "pair_id": pair_id, **result})
        self.standing = [*self.standing[: self._byes()], *winners]


def play(
    workspace: Workspace,
    judges: Sequence[Judge],
    selection: Selection,
    style: str,
    n: int | None,
    seed: int,
    options: RunOptions,
) -> dict[str, Tally]:
    for judge in judges:
        if judge.rubric.mode != "pairwise":
            raise InputError(f'"{judge.name}" is not a pairwise judge. `judgelake judge` scores candidates with it.')
    with snapshot(workspace.lake) as con:
        found = pools(con, the_dataset(con, next(iter(selection.datasets), None)), selection.tasks)
    needed = n or (USUAL_ENTRANTS if style == "knockout" else 2)
    large = sorted((pool for pool in found if len(pool.candidates) >= needed), key=lambda pool: digest(pool.prompt_id))
    if not large or needed < 2:
        most = max(len(pool.candidates) for pool in found)
        raise InputError(f"-n must be at least 2, and at most {most}, the size of the largest pool.")
    if len(large) < len(found):
        say(f"{len(found) - len(large):,} prompts have fewer than {needed} candidates, and are left out.")
    large = large[: selection.limit]
    with open_runner(workspace, judges, "tournament", options) as runner:
        for judge in judges:
            if style == "knockout":
                _knock_out(
                    runner,
                    judge,
                    [Knockout(pool, _draw(pool, needed, seed), seed) for pool in large],
                    selection.samples,
                )
            else:
                _judge(
                    runner,
                    judge,
                    [(pool, m) for pool in large for m in _PAIRINGS[style](pool.candidates[:n])],
                    selection.samples,
                )
    return runner.tallies


def _draw(pool: Pool, n: int, seed: int) -> list[Candidate]:
    return sorted(pool.candidates, key=lambda candidate: digest(seed, candidate.id))[:n]


def _judge(
    runner: Runner, judge: Judge, meetings: Sequence[tuple[Pool, Meeting]], samples: int | None
) -> dict[str, dict[str, Votes]]:
    dataset = meetings[0][0].dataset
    rows = [pool.pair(*meeting, "match") for pool, meeting in meetings]
    with snapshot(runner.lake, tables=[PAIRS]) as con:
        known = {row["pair_id"] for row in fetch(con, "select pair_id from lake.pairs where dataset = ?", [dataset])}
    runner.lake.commit("tournament", {PAIRS: [row for row in rows if row["pair_id"] not in known]})
    fill(runner, [judge], Selection([dataset], samples=samples, pair_ids=[row["pair_id"] for row in rows]))
    with snapshot(runner.lake) as con:
        return matches.votes(con, dataset, judge.name, judge.version)


def _knock_out(runner: Runner, judge: Judge, knockouts: list[Knockout], samples: int | None) -> None:
    going, number = knockouts, 0
    while going and not runner.has_stopped(judge):
        number += 1
        votes = _judge(runner, judge, [(one.pool, meeting) for one in going for meeting in one.meetings()], samples)
        advanced = []
        for one in going:
            ids = [one.pool.pair_id(a, b, "match") for a, b in one.meetings()]
            # A failed call is no split: that knockout waits for the next run.
            if all(pair_id in votes for pair_id in ids):
                one.advance(number, [votes[pair_id][OVERALL] for pair_id in ids])
                advanced.append(one)
        going = [one for one in advanced if len(one.standing) > 1]
    finished = [one for one in knockouts if len(one.standing) == 1]
    _save(runner, judge, finished)
    played = [match for one in finished for match in one.played]
    coins = sum(match["by_coin"] for match in played)
    say(
        printable(
            f"{judge.name}: {len(finished):,} of {len(knockouts):,} knockouts finished, "
            f"in {len(played):,} matches; a coin settled {coins:,}."
        )
    )


def _save(runner: Runner, judge: Judge, finished: Sequence[Knockout]) -> None:
    with snapshot(runner.lake, tables=[MATCHES]) as con:
        saved = {_row_key(row) for row in fetch(con, "from lake.matches where judge = ?", [judge.name])}
    rows = []
    for one in finished:
        shared = {
            "dataset": one.pool.dataset,
            "prompt_id": one.pool.prompt_id,
            "judge": judge.name,
            "judge_version": judge.version,
        }
        shared_values = {"n": len(one.entrants), "seed": one.seed, "entrants": [entrant.id for entrant in one.entrants]}
        own = [{**shared, **shared_values, **match} for match in one.played]
        rows += own if any(_row_key(row) not in saved for row in own) else []
    runner.lake.commit("tournament", {MATCHES: rows})


def _row_key(row: dict[str, Any]) -> str:
    return digest([row[column] for column in MATCHES.columns])
