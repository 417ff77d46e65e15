"""Which judge, and how sure."""

from collections.abc import Iterator
from typing import Any

from judgelake.advice import criteria, generators, grounds, watching
from judgelake.advice.case import Case, names
from judgelake.wording.claims import Claim
from judgelake.wording.figures import counted, is_known, listed, percent

_NO_PICK = {
    "only_baselines": "Cannot tell yet: only baselines have been run.",
    "none_ranked": "Cannot tell yet: no judge has covered enough of the {item}s.",
    "fails_check": "Cannot tell: no judge that is ranked passes the checks.",
    "one_order": "Cannot tell: the pairs were judged in one order only.",
    "too_few_prompts": "Cannot tell: there are too few prompts for an interval.",
    "chance": "Cannot tell: no judge is shown to beat chance.",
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
}
SHOWN_TIES = 5


def headline(case: Case) -> str:
    pick = case.pick
    if pick is None:
        split = criteria.has_several(case) and criteria.split_headline(case)
        return split or _NO_PICK[case.no_pick_reason].format(item=case.measure.item)
    if not case.is_of_pairs and pick.judge in generators.fooled_judges(case.marts, case.where["criterion"]):
        return f"Do not rely on {pick.judge} alone: the models in training have learnt to fool it."
    advice = f"{case.measure.advice} {pick.judge}"
    if pick.judge in watching.changes(case.marts):
        advice += ", but measure it again first, since it has changed"
    elif any(grounds.better_before(case, pick.judge)):
        advice += ", but restore its earlier version, which was better"
    elif cheaper := bargain(case):
        advice += f", or {cheaper.judge}, which costs less and is not shown to be worse"
    elif _as_good(case):
        advice += ", or a judge too close to it to call"
    if criteria.has_several(case) and (lacking := criteria.unproven(case, pick.judge)):
        return f"{advice}. It is not shown to work on {listed(lacking, 30)}."
    return f"{advice}."


def _as_good(case: Case) -> list[Any]:
    """Those too close to call that are within the margin, and can take every task that the pick can."""
    near = [row for row in case.tied if row.behind <= case.margin + 1e-9]
    return [row for row in near if case.tasks_beyond(row.judge) <= case.tasks_beyond(case.pick.judge)]


def bargain(case: Case) -> Any:
    return min((row for row in _as_good(case) if row.cost < case.pick.cost), key=lambda row: row.cost, default=None)


def standing(row: Any) -> str:
    """A judge's place in a word or two, for tables."""
    if row.is_pick or row.is_tied:
        return "pick" if row.is_pick else "too close to call"
    if str(row.set_aside) in ("too_few_pairs", "missing_order") and (row.errors or row.unsupported):
        return "too many failed calls" if row.errors > row.unsupported else "cannot take every pair"
    return _SET_ASIDE.get(str(row.set_aside), "")


def reasons(case: Case) -> Iterator[str]:
    leader, measure = case.leader, case.measure
    if leader is None:
        yield from _why_no_leader(case)
        return
    who = leader.judge if case.pick or len(case.contenders) == 1 else f"The leader, {leader.judge},"
    figure = f"{measure.figure(leader)} of the time" if case.is_of_pairs else f"with {measure.figure(leader)}"
    averaged = f", as a mean over {len(case.marts.criteria)} criteria" * criteria.has_several(case)
    yield Claim(
        f"{who} agrees with the labels {figure}{measure.interval(leader.low, leader.high, '%')}{averaged}, "
        f"on {counted(leader.items, measure.item)}; {_chance(case)}.",
        "pairs" if case.is_of_pairs else "graders#responses",
        judge=leader.judge,
        show="wrong",
    )
    yield from _against_rivals(case) if case.pick else _why_not_the_leader(case)


def _chance(case: Case) -> str:
    if not case.is_of_pairs:
        return "guessing gets 0, and full agreement 1"
    rule = "a coin" if case.decision.chance_is_a_coin else "always saying tie"
    return f"{rule} gets {percent(case.decision.chance)}"


def _why_no_leader(case: Case) -> Iterator[str]:
    if case.no_pick_reason == "one_order":
        yield (
            "The better response was nearly always shown in the same place, so a judge that merely likes that place "
            "scores as well as a good one."
        )
    elif case.no_pick_reason == "none_ranked":
        needs = "each task" if case.is_of_pairs else "the labelled responses, which need both passes and fails"
        yield f"To be ranked, a judge must cover 95% of {needs}."


def _why_not_the_leader(case: Case) -> Iterator[str]:
    if case.no_pick_reason == "too_few_prompts":
        yield (
            f"These {case.measure.item}s all come from one prompt. One prompt gives no interval, and says nothing of "
            "how a judge does on the next."
        )
    elif case.no_pick_reason == "baseline":
        rule = case.flagged("is_unbeaten_baseline")
        yield (
            f'That is not measurably better than the baseline "{rule.judge}", a rule that reads nothing and gets '
            f"{case.measure.figure(rule)}."
        )
    elif case.leader.is_above_chance:
        yield f"The best of {len(case.contenders)} judges often looks this good by luck alone."


def _against_rivals(case: Case) -> Iterator[str]:
    pick, measure = case.pick, case.measure
    beaten = [row for row in case.contenders if not row.is_pick and not row.is_tied]
    if len(case.contenders) == 1:
        others = [row for row in case.standings if not row.is_baseline and not row.is_pick]
        if others and names(others) == names(case.set_aside("stopped")):
            yield "Every other judge lost the race."
        else:
            yield "No other judge can be compared with it yet." if others else "It is the only judge that was tried."
    elif not case.tied:
        loss = f"{measure.gap(beaten[0].behind)} on the same {measure.item}s"
        yield _against(case, beaten[0], f"The next judge, {beaten[0].judge}, is measurably worse, by {loss}.")
    else:
        close = f"{listed(names(case.tied), 3)} {'is' if len(case.tied) == 1 else 'are'}"
        yield _against(case, case.tied[0], f"{close} not shown to be worse.")
        if beaten:
            yield _against(case, beaten[0], f"Measurably worse: {listed(names(beaten))}.")
    for row in [row for row in case.contenders if row.value > pick.value and not row.is_pick][:1]:
        yield (
            f"{row.judge} shows {measure.figure(row)}, but not on the same {measure.item}s: it attempted "
            f"{percent(row.coverage)} of them, and {pick.judge} {percent(pick.coverage)}."
        )
    if len(case.tied) > 1:
        yield f"It is the best of {len(case.tied) + 1} close judges, so expect a little less on new {measure.item}s."


def _against(case: Case, rival: Any, sentence: str) -> Claim:
    return Claim(sentence, "diff", before=rival.judge, after=case.pick.judge, changed="fixed")


def possible_loss(case: Case, row: Any) -> str:
    at_most = row.behind_at_most
    return f" It could really be up to {case.measure.gap(at_most)} worse." if is_known(at_most) else ""


def ties(case: Case) -> Iterator[str]:
    for row in case.tied[:SHOWN_TIES]:
        sentence = f"{row.judge} gets {case.measure.figure(row)}.{possible_loss(case, row)}"
        if beyond := case.tasks_beyond(row.judge):
            sentence += f" It cannot judge {listed(sorted(beyond))}."
        if is_known(row.more_needed):
            more = counted(float(f"{row.more_needed:.2g}"), f"more labelled {case.measure.item}")
            sentence += f" If the gap is real, about {more} would show it."
        yield _against(case, row, sentence)
    if rest := case.tied[SHOWN_TIES:]:
        yield f"Also {listed(names(rest))}."
