"""Which judge to train with, and what a reward is made of."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby

from judgelake.advice.decisions.choice import Choice, Standing
from judgelake.advice.decisions.comparison import Measure
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.decisions.habits import Member, Miss
from judgelake.advice.decisions.rewards import Rewards
from judgelake.advice.sentences import choice as choosing
from judgelake.advice.sentences.measures import bounds
from judgelake.wording.claims import Claim
from judgelake.wording.figures import counted, dollars, interval, listed, percent
from judgelake.wording.tables import Table

MOST_ROWS, MOST_QUESTIONS = 12, 5
_NO_PICK = {
    "chance": "No judge is shown to rank the responses to one prompt better than chance, which training needs.",
    "baseline": "No judge is shown to rank the responses to one prompt better than the baselines do.",
    "none_ranked": "No judge is fit to train with.",
}


def headline(rewards: Rewards, graders: Choice) -> str:
    """Where the best reward is not the best grader, both are given, each with its use."""
    pick, grader = rewards.pick, graders.pick
    is_another = pick is None or grader is None or pick.judge != grader.judge
    if not rewards.makes_the_headline:
        said = [choosing.headline(graders)]
        if pick and is_another:
            said.append(f"To train, or to pick the best of several responses, use {pick.judge}.")
        elif grader and rewards.obstacle == "chance":
            said.append(_NO_PICK["chance"])
        return " ".join(said)
    if pick is None and graders.reservation:
        return choosing.headline(graders)
    if pick is None:
        said = [f"Cannot tell which judge to train with. {_NO_PICK[rewards.obstacle or 'none_ranked']}"]
    else:
        said = [f"Train with {pick.judge}{', or a judge too close to it to call' * bool(rewards.tied)}."]
    if grader and is_another and not graders.reservation:
        said.append(f"To pass or fail single responses, grade with {grader.judge}.")
    return " ".join([*said, *choosing.tasks_covered(graders.ranking)])


def reasons(rewards: Rewards) -> Iterator[str]:
    best = rewards.standings[0]
    which = "held-out prompt" if rewards.is_held_out else "prompt"
    yield Claim(
        f"Of two responses to one prompt, {best.judge} scores the better one higher {percent(best.value)} of the time"
        f"{bounds(Measure.ACCURACY, best.low, best.high, '%')}, on {counted(best.prompts, which)}; guessing gets 50%.",
        "graders#ranking",
    )
    if tied := choosing.names(rewards.tied):
        verb = "is" if len(tied) == 1 else "are"
        yield f"{listed(tied)} {verb} not shown to be worse."
    if rewards.pick and rewards.beaten:
        yield f"Measurably worse: {listed(choosing.names(rewards.beaten))}."


def costs(rewards: Rewards, pick: Standing) -> Iterator[str]:
    if pick.cost is None:
        yield f"The price of {pick.judge} is not known."
    else:
        yield f"{pick.judge} costs {dollars(pick.cost)} for 1,000 responses."
    if (cheapest := rewards.cheapest) and cheapest != pick:
        yield f"{cheapest.judge} costs {dollars(cheapest.cost)}, and is not shown to be worse."


def next_step(pick: Standing, dataset: Dataset) -> str:
    if dataset.kind_of(pick.judge) == "imported":
        return f"Train with {pick.judge}. To audit that run, ingest the trainer's log."
    return (
        f"Train with `judgelake.load_judge({json.dumps(pick.judge)}, record=NAME)`, which keeps the run for an audit."
    )


def table(rewards: Rewards) -> Table:
    rows = tuple(
        (each.judge, percent(each.value), interval(each.low, each.high), f"{each.prompts:,}", choosing.standing(each))
        for each in rewards.standings[:MOST_ROWS]
    )
    note = "How often a judge gives the higher score to the response with the better label. A tie counts as half."
    return Table(("Judge", "Right within a prompt", "95% interval", "Prompts", "Standing"), rows, note)


def of_sums(members: Sequence[Member]) -> Iterator[str]:
    for judge, group in groupby(members, lambda each: each.judge):
        own = list(group)
        shares = listed([f"{each.member} for {each.influence:.0%}" for each in own], 10)
        sentence = f"In how {judge} ranks the responses to one prompt, {shares.replace(' for ', ' counts for ', 1)}."
        if own[0].drowns_the_rest and len(own) > 1:
            sentence += f" So {own[0].member} drowns the rest. If you did not mean that, lower its weight."
        yield sentence


def of_misses(judge: str, misses: Sequence[Miss]) -> Iterator[str]:
    for miss in misses[:MOST_QUESTIONS]:
        errors = {"says yes where the label is no": miss.wrongly_passed, "says no where it is yes": miss.wrongly_failed}
        if not miss.wrongly_passed:
            errors = {"says no where the label is yes": miss.wrongly_failed}
        how = listed([f"{what} on {count:,}" for what, count in errors.items() if count])
        question = miss.question.replace("`", "'")
        yield f'"{question}" Of {counted(miss.marks, "response")}, {judge} {how}.'
    if len(misses) > MOST_QUESTIONS:
        yield f"It errs on {counted(len(misses), 'question')} in all. The table fct_marks has every mark."
