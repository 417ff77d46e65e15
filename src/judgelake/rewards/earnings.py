"""From scores and verdicts to what each completion of a batch earns."""

import itertools
from collections import defaultdict
from collections.abc import Awaitable, Collection, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from judgelake.content import identity
from judgelake.errors import InputError, JudgelakeError
from judgelake.judges import template
from judgelake.judges.protocol import Verdict
from judgelake.rewards.ranks import Ranks
from judgelake.rewards.source import Grades, JudgeSource, Rollout, Score
from judgelake.system.hashing import digest
from judgelake.wording.notes import warn

Meeting = tuple[int, int]
# All of a larger group against each other is over 16,000 calls for one prompt.
LARGEST_FULL_GROUP = 128


@dataclass(frozen=True)
class RewardRules:
    on_failure: str | float = "least"
    opponents: int | None = None
    across_ranks: bool = True

    def need_groups(self, source: JudgeSource) -> bool:
        return not source.info.gives_scores or self.on_failure in ("least", "group_mean", "raise")


@dataclass(frozen=True)
class Earning:
    """`reward` stands in for a judgment if `has_failed`. A weighted sum also has each of its members' scores."""

    reward: float | None
    has_failed: bool
    members: Grades = field(default_factory=dict)


async def in_groups(
    source: JudgeSource, ranks: Ranks, reading: Awaitable[list[Rollout]], rules: RewardRules
) -> list[Earning]:
    """This rank's earnings, which are those that one process would give if it held the whole batch."""
    extras = source.info.extras

    async def scored() -> list[tuple[str, Score]]:
        rollouts = await reading
        groups = [_group_of(rollout, extras) for rollout in rollouts]
        return list(zip(groups, await source.scores(rollouts), strict=True))

    if source.info.gives_scores:
        by_rank = await ranks.each(scored())
        sizes, batch = list(map(len, by_rank)), list(itertools.chain(*by_rank))
        groups, scores = [group for group, _ in batch], [score for _, score in batch]
    else:
        slices = await ranks.each(reading)
        sizes, rollouts = list(map(len, slices)), list(itertools.chain(*slices))
        groups = [_group_of(rollout, extras) for rollout in rollouts]
        scores = list(map(Score, await _win_rates(source, ranks, rollouts, groups, rules.opponents)))
    start = sum(sizes[: ranks.rank])
    return _settled(source, scores, groups, rules.on_failure)[start : start + sizes[ranks.rank]]


async def one_by_one(source: JudgeSource, rollouts: Sequence[Rollout], on_failure: str | float) -> list[Earning]:
    """For trainers that never show a group: a score, or else the share of a meeting with the reference."""
    if source.info.gives_scores:
        scores = await source.scores(rollouts)
    elif all(rollout.subject.reference for rollout in rollouts):
        meetings = [rollout.showing(*rollout.subject.responses, rollout.subject.reference) for rollout in rollouts]
        scores = [Score(_share_of_a(verdict)) for verdict in await source.verdicts(meetings)]
    else:
        raise InputError(
            f'"{source.info.name}" compares responses, and this trainer sends one at a time. Give each a reference '
            "to meet, or use a pointwise judge."
        )
    return _settled(source, scores, [str(number) for number in range(len(scores))], on_failure)


def _settled(
    source: JudgeSource, scores: Sequence[Score], groups: Sequence[str], on_failure: str | float
) -> list[Earning]:
    failures = sum(score.value is None for score in scores)
    if failures and on_failure == "raise":
        raise JudgelakeError(f'"{source.info.name}" gave {failures} of {len(scores)} completions no reward.')
    judged = defaultdict(list)
    for group, score in zip(groups, scores, strict=True):
        if score.value is not None:
            judged[group].append(score.value)
    earnings = []
    for group, score in zip(groups, scores, strict=True):
        reward = _stand_in(source, judged[group], on_failure) if score.value is None else score.value
        earnings.append(Earning(reward, score.value is None, score.members))
    return earnings


def _stand_in(source: JudgeSource, rivals: Sequence[float], on_failure: str | float) -> float | None:
    """What a completion earns whose judging failed. `rivals` are the rewards of the rest of its group."""
    if not isinstance(on_failure, str):
        return on_failure
    if on_failure == "none":
        return None
    if rivals:
        return fmean(rivals) if on_failure == "group_mean" else min(rivals)
    if source.reward_range is None:
        raise JudgelakeError(
            f'"{source.info.name}" failed on a completion before it had given any score, and it has no scale. So no '
            "reward is known to be low enough. Give on_failure a number below all its scores."
        )
    return source.reward_range[0]


def _group_of(rollout: Rollout, extras: Collection[str]) -> str:
    """Completions are rivals if the judge is shown the same beside them."""
    subject = rollout.subject
    beside = [identity(template.value_of(extra, subject, {})) for extra in extras]
    return digest(subject.task, identity(subject.prompt), beside)


async def _win_rates(
    source: JudgeSource, ranks: Ranks, rollouts: list[Rollout], groups: list[str], opponents: int | None
) -> list[float | None]:
    """Equal completions tie without a call, and earn the same. The ranks share the other meetings out."""
    twins = [digest(group, identity(each.subject.responses[0])) for group, each in zip(groups, rollouts, strict=True)]
    members = defaultdict(list)
    for number in sorted(range(len(rollouts)), key=twins.__getitem__):
        members[groups[number]].append(number)
    _check_sizes(source.info.name, [len(own) for own in members.values()], opponents, is_heard=ranks.rank == 0)
    meetings = [(own[a], own[b]) for own in members.values() for a, b in design(len(own), opponents)]
    # Meetings of the same two texts are one contest, which one rank pays for.
    contests = list({(twins[a], twins[b]): (a, b) for a, b in meetings if twins[a] != twins[b]}.values())
    shares = [contests[rank :: ranks.count] for rank in range(ranks.count)]
    verdicts = await ranks.each(source.verdicts([_pair(rollouts[a], rollouts[b]) for a, b in shares[ranks.rank]]))
    decided = zip(itertools.chain(*shares), itertools.chain(*verdicts), strict=True)
    of_first = {(twins[a], twins[b]): _share_of_a(verdict) for (a, b), verdict in decided}

    earned = defaultdict(list)
    for a, b in meetings:
        if (share := of_first.get((twins[a], twins[b]), 0.5)) is not None:
            earned[twins[a]].append(share)
            earned[twins[b]].append(1 - share)
    return [fmean(earned[twin]) if twin in earned else None for twin in twins]


def _check_sizes(name: str, sizes: list[int], opponents: int | None, is_heard: bool) -> None:
    largest = max(sizes, default=0)
    if opponents is None and largest > LARGEST_FULL_GROUP:
        raise InputError(
            f'{largest:,} completions share one prompt, and "{name}" would need {largest * (largest - 1):,} calls to '
            "compare them all. Give opponents, such as 8, or use a pointwise judge. No call was made."
        )
    if 1 in sizes and is_heard:
        warn(
            f"{name}: {sizes.count(1):,} of {sum(sizes):,} completions have no rival with the same prompt in their "
            "batch, and so count as failed. Send a prompt's completions together, or use a pointwise judge."
        )


def _share_of_a(verdict: Verdict | None) -> float | None:
    return {"A": 1.0, "tie": 0.5, "B": 0.0}[verdict.choice] if verdict else None


def _pair(first: Rollout, second: Rollout) -> Rollout:
    return first.showing(*first.subject.responses, *second.subject.responses, others=second.images)


def design(count: int, opponents: int | None) -> list[Meeting]:
    """Who meets whom, among players in a ring. Each meets `opponents`; if both numbers are odd, one meets one more."""
    if opponents is None or opponents >= count - 1:
        return list(itertools.combinations(range(count), 2))
    neighbours = [(a, (a + step) % count) for step in range(1, opponents // 2 + 1) for a in range(count)]
    across = [(a, a + count // 2) for a in range((count + 1) // 2)] if opponents % 2 else []
    return [(min(meeting), max(meeting)) for meeting in (*neighbours, *across)]
