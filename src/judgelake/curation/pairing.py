"""Pairs from candidates: sampled for people to rate or, for reasoning, built from their grades."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from judgelake.curation.matches import Meeting, round_robin
from judgelake.curation.pools import GRADED_TASK, Candidate, Pool, pools, response_contents
from judgelake.lake import locks
from judgelake.lake.current import Connection, snapshot
from judgelake.lake.datasets import the_dataset
from judgelake.lake.schema import PAIRS
from judgelake.system.hashing import canonical, coin, digest
from judgelake.workspace import Workspace

PAIRS_PER_PROMPT = 2
# A shorter response is a bare answer.
WORDS_OF_REASONING = 10
Item = TypeVar("Item")
Made = tuple[Pool, Candidate, Candidate]


@dataclass(frozen=True)
class Paired:
    """Each count is None if no task is of that kind."""

    to_rate: int | None
    from_grades: int | None


def make_pairs(
    workspace: Workspace, dataset: str | None, tasks: Sequence[str], count: int | None, same_share: float, seed: int
) -> Paired:
    """Pairs made earlier count towards `count`, so running this twice adds nothing."""
    lake = workspace.lake
    with locks.hold_changes(lake), snapshot(lake) as con:
        dataset = the_dataset(con, dataset)
        found = pools(con, dataset, tasks)
        query = "select response_a_id, response_b_id from lake.dataset_pairs where dataset = ?"
        existing = {frozenset(sides) for sides in con.execute(query, [dataset]).fetchall()}
        rated = [pool for pool in found if pool.task != GRADED_TASK]
        wanted = count or PAIRS_PER_PROMPT * len(rated)
        rows = [
            pool.pair(a, b, "candidate")
            for pool, a, b in _with_sides(sample(rated, existing, wanted, same_share, seed), seed)
        ]
        graded = [pool for pool in found if pool.task == GRADED_TASK]
        built = _from_grades(con, graded, existing, workspace.settings.labels.min_raters, seed) if graded else []
        lake.commit("pairs", {PAIRS: rows + built})
    return Paired(len(rows) if rated else None, len(built) if graded else None)


def _in_turn(groups: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """One from each group, round and round."""
    running = [iter(group) for group in groups]
    while running:
        taken = [(group, item) for group in running for item in itertools.islice(group, 1)]
        running = [group for group, _ in taken]
        yield from (item for _, item in taken)


def _is_same_generator(meeting: Meeting) -> bool:
    return meeting[0].generator is not None and meeting[0].generator == meeting[1].generator


def sample(
    found: Sequence[Pool], existing: set[frozenset[str]], count: int, same_share: float, seed: int
) -> list[Made]:
    """Sources take turns, and so do the prompts within a source."""
    by_source: dict[tuple[str, str], list[Pool]] = defaultdict(list)
    for pool in sorted(found, key=lambda pool: digest(seed, pool.prompt_id)):
        by_source[pool.task, pool.source or ""].append(pool)
    members = {candidate.id for pool in found for candidate in pool.candidates}
    room = count - sum(sides <= members for sides in existing)
    taken: Counter[bool] = Counter()

    def of_pool(pool: Pool) -> Iterator[Made]:
        """Each pick is of the kind that is short of its share, if the pool still has one."""
        meetings = [
            (a, b)
            for a, b in round_robin(pool.candidates)
            if a.content_hash != b.content_hash and frozenset((a.id, b.id)) not in existing
        ]
        meetings.sort(key=lambda meeting: digest(seed, meeting[0].id, meeting[1].id))
        allowed = {True: same_share > 0, False: same_share < 1}
        kinds = {same: [m for m in meetings if _is_same_generator(m) == same and allowed[same]] for same in allowed}
        while kinds[True] or kinds[False]:
            is_short = taken[True] + 0.5 <= same_share * (taken.total() + 1)
            same = is_short if kinds[is_short] else not is_short
            taken[same] += 1
            yield (pool, *kinds[same].pop())

    sources = (_in_turn(map(of_pool, by_source[source])) for source in sorted(by_source))
    return list(itertools.islice(_in_turn(sources), max(room, 0)))


def _with_sides(made: Iterable[Made], seed: int) -> Iterator[Made]:
    """Any two generators swap sides each time they meet."""
    met: Counter[tuple[str, str]] = Counter()
    for pool, *sides in made:
        a, b = sorted(sides, key=lambda candidate: (candidate.generator or "", digest(seed, candidate.id)))
        generators = (a.generator or "", b.generator or "")
        met[generators] += 1
        yield (pool, a, b) if met[generators] % 2 == coin(seed, generators) else (pool, b, a)


def _from_grades(
    con: Connection, found: Sequence[Pool], existing: set[frozenset[str]], raters: int, seed: int
) -> list[dict[str, Any]]:
    """A right answer that all found sound, against one in which all found major errors, or a reasoned wrong one."""
    dataset = found[0].dataset
    query = (
        "select response_id, list(upper(grade)) from lake.human_ratings where dataset = ? and grade is not null "
        "and criterion = 'overall' group by all"
    )
    grades = dict(con.execute(query, [dataset]).fetchall())
    contents = response_contents(con, dataset, "candidate")
    reasoned = {response_id for response_id, content in contents if len(content.text.split()) >= WORDS_OF_REASONING}
    used = {response_id for sides in existing for response_id in sides}

    def all_gave(candidate: Candidate, allowed: set[str]) -> bool:
        given = grades.get(candidate.id, [])
        return candidate.correct is not False and len(given) >= raters and set(given) <= allowed

    rows: list[dict[str, Any]] = []
    for pool in found:
        free = sorted(
            (c for c in pool.candidates if c.id not in used), key=lambda candidate: digest(seed, candidate.id)
        )
        flawed = [(c, "flawed reasoning") for c in free if all_gave(c, {"C"})]
        wrong = [(c, "wrong answer") for c in free if c.correct is False and c.id in reasoned]
        for chosen, (rejected, why) in zip((c for c in free if all_gave(c, {"A", "B"})), flawed + wrong, strict=False):
            label = "AB"[len(rows) % 2 == coin(seed)]
            sides = (chosen, rejected) if label == "A" else (rejected, chosen)
            rows.append(
                pool.pair(
                    *sides, "benchmark", label=label, label_origin="human", metadata=canonical({"rejected_for": why})
                )
            )
    return rows
