"""From scores and verdicts to what each completion of a batch earns."""

import itertools
from collections import defaultdict
from collections.abc import Awaitable, Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

from judgelake.content import identity
from judgelake.errors import InputError, JudgelakeError
from judgelake.judges import template
from judgelake.judges.protocol import Verdict
from judgelake.serving.bench import Bench, Given
from judgelake.serving.ranks import Ranks
from judgelake.system.hashing import digest
from judgelake.wording.notes import warn

Rewards = list[float | None]
Meeting = tuple[int, int]


@dataclass(frozen=True)
class Rules:
    on_failure: str | float = "none"
    opponents: int | None = None
    across_ranks: bool = True

    def need_groups(self, bench: Bench) -> bool:
        return not bench.profile.gives_scores or self.on_failure in ("group_mean", "raise")


async def in_groups(bench: Bench, ranks: Ranks, reading: Awaitable[list[Given]], rules: Rules) -> Rewards:
    """This rank's rewards, which are those that one process would give if it held the whole batch."""
    extras = bench.profile.extras

    async def scored() -> list[tuple[str, float | None]]:
        items = await reading
        return [(_group_of(item, extras), score) for item, score in zip(items, await bench.scores(items), strict=True)]

    if bench.profile.gives_scores:
        scores = await ranks.each(scored())
        sizes, batch = list(map(len, scores)), list(itertools.chain(*scores))
        groups, rewards = [group for group, _ in batch], [score for _, score in batch]
    else:
        slices = await ranks.each(reading)
        sizes, items = list(map(len, slices)), list(itertools.chain(*slices))
        groups = [_group_of(item, extras) for item in items]
        rewards = await _win_rates(bench, ranks, items, groups, rules.opponents)
    start = sum(sizes[: ranks.rank])
    return settled(bench, rewards, groups, rules.on_failure)[start : start + sizes[ranks.rank]]


async def one_by_one(bench: Bench, items: Sequence[Given]) -> Rewards:
    """For trainers that never show a group: a score, or else the share of a meeting with the reference."""
    if bench.profile.gives_scores:
        return await bench.scores(items)
    if not all(item.subject.reference for item in items):
        raise InputError(
            f'"{bench.profile.name}" compares responses, and this trainer sends one at a time. Give each a reference '
            "to meet, or use a pointwise judge."
        )
    meetings = [item.showing(*item.subject.responses, item.subject.reference) for item in items]
    return list(map(_share_of_a, await bench.verdicts(meetings)))


def settled(bench: Bench, rewards: Rewards, groups: Sequence[str], on_failure: str | float) -> Rewards:
    if on_failure == "none" or None not in rewards:
        return rewards
    if on_failure == "raise":
        raise JudgelakeError(
            f'"{bench.profile.name}" gave {rewards.count(None)} of {len(rewards)} completions no reward.'
        )
    if not isinstance(on_failure, str):
        return [on_failure if reward is None else reward for reward in rewards]
    usable: dict[str, list[float]] = defaultdict(list)
    for group, reward in zip(groups, rewards, strict=True):
        usable[group] += [] if reward is None else [reward]
    means = {group: fmean(own) for group, own in usable.items() if own}
    return [means.get(group) if reward is None else reward for group, reward in zip(groups, rewards, strict=True)]


def _group_of(item: Given, extras: Collection[str]) -> str:
    """Completions are rivals if the judge is shown the same beside them."""
    subject = item.subject
    beside = [identity(template.value_of(extra, subject, {})) for extra in extras]
    return digest(subject.task, identity(subject.prompt), beside)


async def _win_rates(
    bench: Bench, ranks: Ranks, items: list[Given], groups: list[str], opponents: int | None
) -> Rewards:
    """Equal completions tie without a call, and earn the same. The ranks share the other meetings out."""
    twins = [digest(group, identity(item.subject.responses[0])) for group, item in zip(groups, items, strict=True)]
    members = defaultdict(list)
    for number in sorted(range(len(items)), key=twins.__getitem__):
        members[groups[number]].append(number)
    if (alone := sum(len(own) == 1 for own in members.values())) and ranks.rank == 0:
        warn(
            f"{bench.profile.name}: {alone:,} of {len(items):,} completions have no rival with the same prompt in "
            "their batch, and so get no reward. Send a prompt's completions together, or use a pointwise judge."
        )
    meetings = [(own[a], own[b]) for own in members.values() for a, b in design(len(own), opponents)]
    contests = [(a, b) for a, b in meetings if twins[a] != twins[b]]
    # Meetings of the same two texts go to one rank, which pays for them once.
    owners = dict(
        zip({(twins[a], twins[b]): 0 for a, b in contests}, itertools.cycle(range(ranks.count)), strict=False)
    )
    shares = [[(a, b) for a, b in contests if owners[twins[a], twins[b]] == rank] for rank in range(ranks.count)]
    pairs = [_pair(items[a], items[b]) for a, b in shares[ranks.rank]]
    decided = zip(itertools.chain(*shares), itertools.chain(*await ranks.each(bench.verdicts(pairs))), strict=True)
    of_first = {(twins[a], twins[b]): _share_of_a(verdict) for (a, b), verdict in decided}

    earned = defaultdict(list)
    for a, b in meetings:
        if (share := of_first.get((twins[a], twins[b]), 0.5)) is not None:
            earned[twins[a]].append(share)
            earned[twins[b]].append(1 - share)
    return [fmean(earned[twin]) if twin in earned else None for twin in twins]


def _share_of_a(verdict: Verdict | None) -> float | None:
    return {"A": 1.0, "tie": 0.5, "B": 0.0}[verdict.choice] if verdict else None


def _pair(first: Given, second: Given) -> Given:
    return first.showing(*first.subject.responses, *second.subject.responses, others=second.images)


def design(count: int, opponents: int | None) -> list[Meeting]:
    """Who meets whom, among players in a ring. Each meets `opponents`; if both numbers are odd, one meets one more."""
    if opponents is None or opponents >= count - 1:
        return list(itertools.combinations(range(count), 2))
    neighbours = [(a, (a + step) % count) for step in range(1, opponents // 2 + 1) for a in range(count)]
    across = [(a, a + count // 2) for a in range((count + 1) // 2)] if opponents % 2 else []
    return [(min(meeting), max(meeting)) for meeting in (*neighbours, *across)]
