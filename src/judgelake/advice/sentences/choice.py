"""Which judge, and how sure."""

from collections.abc import Iterator, Sequence
from typing import Any

from judgelake.advice.decisions.choice import Choice, Ranking, Reservation, Standing, works
from judgelake.advice.sentences.measures import bounds, figure, gap, item_of, written
from judgelake.wording.claims import Claim
from judgelake.wording.figures import counted, listed, percent
from judgelake.wording.tables import Table

_NO_PICK = {
    "only_baselines": "Cannot tell yet: only baselines have been run.",
    "none_ranked": "Cannot tell yet: no judge has covered enough of the {item}s.",
    "fails_check": "Cannot tell: no judge that is ranked passes the checks.",
    "one_order": "Cannot tell: the pairs were judged in one order only.",
    "too_few_prompts": "Cannot tell: there are too few prompts for an interval.",
    "chance": "Cannot tell: no judge is shown to beat chance.",
    "weak": "Cannot tell: no grader is shown to work, which takes a kappa of 0.2 or more.",
    "baseline": "Cannot tell: no judge is shown to beat the baselines.",
}
_SET_ASIDE = {
    "too_few_pairs": "has not judged enough pairs",
    "too_few_responses": "has not judged enough responses",
    "missing_order": "lacks one of the two orders",
    "one_order": "judged in one order only",
    "one_class": "only passes, or only fails",
    "fails_check": "too many unusable replies",
    "baseline": "baseline",
    "earlier_version": "earlier version",
    "stopped": "stopped in a race",
    "unreliable": "fooled, worn out or changed",
}
SHOWN_TIES, MOST_TASKS, MOST_JUDGES = 5, 10, 8


def names(standings: Sequence[Standing]) -> list[str]:
    return [each.judge for each in standings]


def headline(choice: Choice) -> str:
    sentences = [_advice(choice, choice.pick) if choice.pick else _no_advice(choice)]
    if choice.short_criteria:
        sentences.append(f"It is not shown to work on {listed(choice.short_criteria, 30)}.")
    if choice.pick or choice.ranking.left_out:
        sentences += tasks_covered(choice.ranking)
    return " ".join(sentences)


def _advice(choice: Choice, pick: Standing) -> str:
    judge = pick.judge
    use = f"Use {judge}" if choice.ranking.pairs else f"Grade with {judge}"
    if choice.reservation is Reservation.IS_FOOLED:
        return f"Do not rely on {judge} alone: the models in training have learnt to fool it."
    if choice.reservation is Reservation.WEARS_OUT:
        return f"Do not rely on {judge} alone: over the run, it gets worse at ranking the responses to one prompt."
    if choice.reservation is Reservation.HAS_CHANGED:
        return f"Do not rely on {judge} yet: measure it again first, since it has changed."
    if choice.reservation is Reservation.WAS_BETTER:
        return f"{use}, but restore its earlier version, which was better."
    if choice.bargain:
        return f"{use}, or {choice.bargain.judge}, which costs less and is not shown to be worse."
    return f"{use}, or a judge too close to it to call." if choice.as_good else f"{use}."


def _no_advice(choice: Choice) -> str:
    """No one judge may do for all the criteria, while each has one that does."""
    ranking, picks = choice.ranking, choice.picks_by_criterion
    if not (ranking.has_several_criteria and picks):
        return _NO_PICK[ranking.no_pick_reason].format(item=item_of(ranking.measure))
    advice = "; ".join(f"{listed(criteria, 30)} with {judge}" for judge, criteria in picks.items())
    with_a_pick = {name for criteria in picks.values() for name in criteria}
    if lacking := [name for name in ranking.criteria if name not in with_a_pick]:
        return f"Grade {advice}. No judge is shown to work on {listed(lacking, 30)}."
    return f"Grade {advice}."


def tasks_covered(ranking: Ranking) -> list[str]:
    if len(ranking.tasks) + len(ranking.left_out) < 2:
        return []
    if ranking.left_out:
        return [f"That covers {_the_tasks(ranking.tasks)}, and leaves out {listed(ranking.left_out, MOST_TASKS)}."]
    if len(ranking.tasks) > MOST_TASKS:
        return [f"That covers all {len(ranking.tasks)} tasks."]
    return [f"That covers {_the_tasks(ranking.tasks)}."]


def _the_tasks(tasks: Sequence[str]) -> str:
    return f"the task {tasks[0]}" if len(tasks) == 1 else f"the tasks {listed(tasks, MOST_TASKS)}"


def standing(row: Any) -> str:
    """A judge's place in a word or two, for tables. `row` is a `Standing`, or a row of mart_standings."""
    if row.is_pick or row.is_tied:
        return "pick" if row.is_pick else "too close to call"
    if str(row.set_aside) in ("too_few_pairs", "missing_order") and (row.errors or row.unsupported):
        return "too many failed calls" if row.errors > row.unsupported else "cannot take every pair"
    return _SET_ASIDE.get(str(row.set_aside), "")


def reasons(choice: Choice) -> Iterator[str]:
    ranking = choice.ranking
    if ranking.leader is None:
        yield from _why_no_leader(ranking)
    else:
        yield _of_the_leader(choice, ranking.leader)
        yield from _against_rivals(ranking, choice.pick) if choice.pick else _why_not(ranking, ranking.leader)
    for judge, tasks in choice.picks_by_task.items():
        if len(tasks) == 1:
            yield f"On the task {tasks[0]} alone, {judge} is the best judge."
        else:
            yield f"On each of the tasks {listed(tasks, MOST_TASKS)} alone, {judge} is the best judge."


def _of_the_leader(choice: Choice, leader: Standing) -> Claim:
    ranking, measure = choice.ranking, choice.ranking.measure
    who = leader.judge if choice.pick or len(ranking.contenders) == 1 else f"The leader, {leader.judge},"
    interval, items = bounds(measure, leader.low, leader.high, "%"), counted(leader.items, item_of(measure))
    if pairs := ranking.pairs:
        rule = "a coin" if pairs.chance_is_a_coin else "always saying tie"
        sentence = (
            f"{who} agrees with the labels {percent(leader.value)} of the time{interval}, on {items}; "
            f"{rule} gets {percent(pairs.chance)}."
        )
        return Claim(sentence, "pairs", judge=leader.judge, show="wrong")
    averaged = f", as a mean over {len(ranking.criteria)} criteria" if ranking.has_several_criteria else ""
    sentence = (
        f"{who} agrees with the labels with {figure(measure, leader.value)}{interval}{averaged}, on {items}; "
        "guessing gets 0, and full agreement 1."
    )
    return Claim(sentence, "graders#responses", judge=leader.judge, show="wrong")


def _why_no_leader(ranking: Ranking) -> Iterator[str]:
    if ranking.no_pick_reason == "one_order":
        yield (
            "The better response was nearly always shown in the same place, so a judge that merely likes that place "
            "scores as well as a good one."
        )
    elif ranking.no_pick_reason == "none_ranked" and ranking.pairs:
        yield "To be ranked, a judge must cover 95% of each task."
    elif ranking.no_pick_reason == "none_ranked":
        yield "To be ranked, a judge must cover 95% of the labelled responses, which need both passes and fails."


def _why_not(ranking: Ranking, leader: Standing) -> Iterator[str]:
    if ranking.no_pick_reason == "too_few_prompts":
        yield (
            f"These {item_of(ranking.measure)}s all come from one prompt. One prompt gives no interval, and says "
            "nothing of how a judge does on the next."
        )
    elif ranking.no_pick_reason == "baseline":
        rule = next(each for each in ranking.standings if each.is_unbeaten_baseline)
        yield (
            f'That is not measurably better than the baseline "{rule.judge}", a rule that reads nothing and gets '
            f"{figure(ranking.measure, rule.value)}."
        )
    elif ranking.no_pick_reason == "weak":
        yield "That beats guessing, but by too little to grade with."
    elif leader.is_above_chance:
        yield f"The best of {len(ranking.contenders)} judges often looks this good by luck alone."


def _against_rivals(ranking: Ranking, pick: Standing) -> Iterator[str]:
    measure, item, tied = ranking.measure, item_of(ranking.measure), ranking.tied
    beaten = [each for each in ranking.contenders if not each.is_pick and not each.is_tied]
    if len(ranking.contenders) == 1:
        yield _without_a_rival(ranking)
    elif not tied:
        loss = f"{gap(measure, beaten[0].behind or 0)} on the same {item}s"
        yield _against(pick, beaten[0], f"The next judge, {beaten[0].judge}, is measurably worse, by {loss}.")
    else:
        verb = "is" if len(tied) == 1 else "are"
        yield _against(pick, tied[0], f"{listed(names(tied), 3)} {verb} not shown to be worse.")
        if beaten:
            yield _against(pick, beaten[0], f"Measurably worse: {listed(names(beaten))}.")
    if flattered := next((each for each in ranking.contenders if (each.value or 0) > (pick.value or 0)), None):
        yield (
            f"{flattered.judge} shows {figure(measure, flattered.value)}, but not on the same {item}s: it attempted "
            f"{percent(flattered.coverage)} of them, and {pick.judge} {percent(pick.coverage)}."
        )
    if len(tied) > 1:
        yield f"It is the best of {len(tied) + 1} close judges, so expect a little less on new {item}s."


def _without_a_rival(ranking: Ranking) -> str:
    others = [each for each in ranking.standings if not each.is_baseline and not each.is_pick]
    if not others:
        return "It is the only judge that was tried."
    if others == ranking.set_aside("stopped"):
        return "Every other judge lost the race."
    if all(ranking.tasks_beyond(each.judge) for each in others):
        return "No other judge can take all these tasks."
    return "No other judge can be compared with it yet."


def _against(pick: Standing, rival: Standing, sentence: str) -> Claim:
    return Claim(sentence, "diff", before=rival.judge, after=pick.judge, changed="fixed")


def possible_loss(ranking: Ranking, rival: Standing) -> str:
    if rival.behind_at_most is None:
        return ""
    return f" It could really be up to {gap(ranking.measure, rival.behind_at_most)} worse."


def ties(ranking: Ranking, pick: Standing) -> Iterator[str]:
    for rival in ranking.tied[:SHOWN_TIES]:
        sentence = f"{rival.judge} gets {figure(ranking.measure, rival.value)}.{possible_loss(ranking, rival)}"
        if beyond := ranking.tasks_beyond(rival.judge):
            sentence += f" It cannot judge {listed(beyond)}."
        if rival.more_needed is not None:
            more = counted(float(f"{rival.more_needed:.2g}"), f"more labelled {item_of(ranking.measure)}")
            sentence += f" If the gap is real, about {more} would show it."
        yield _against(pick, rival, sentence)
    if rest := ranking.tied[SHOWN_TIES:]:
        yield f"Also {listed(names(rest))}."


def by_criterion(choice: Choice, pick: Standing) -> Iterator[str]:
    for judge, criteria in choice.better_on_criteria.items():
        yield f"On {listed(criteria, 30)}, {judge} is measurably better than {pick.judge}."


def criteria_table(ranking: Ranking) -> Table:
    judges = names(ranking.standings)[:MOST_JUDGES]
    cells = {(each.criterion, each.judge): _cell(ranking, each) for each in ranking.by_criterion}

    def row_of(criterion: str) -> tuple[str, ...]:
        return criterion, *(cells.get((criterion, judge), "") for judge in judges)

    rows = tuple(map(row_of, ranking.criteria))
    note = (
        "Each cell is kappa, with its 95% interval: guessing gets 0, and full agreement 1. "
        "A * marks the pick, and a ? what is not shown to work."
    )
    return Table(("Criterion", *judges), rows, note)


def _cell(ranking: Ranking, standing: Standing) -> str:
    if standing.value is None:
        return "?"
    cell = written(ranking.measure, standing.value)
    if standing.low is not None:
        cell += f" ({standing.low:.2f} to {standing.high:.2f})"
    if standing.is_pick:
        return f"{cell} *"
    return cell if works(standing) else f"{cell} ?"
