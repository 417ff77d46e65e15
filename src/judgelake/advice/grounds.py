"""What the answer rests on, and what to hold it against."""

from collections.abc import Iterator

from judgelake.advice import criteria
from judgelake.advice.case import Case, Lead, names
from judgelake.warehouse.marts import BASIS_MEANINGS
from judgelake.wording.claims import Claim
from judgelake.wording.figures import counted, dollars, in_a_sentence, interval, is_known, listed, percent, points

_ORIGINS = {
    "human": "made by people",
    "construction": "true by construction",
    "model": "model-labelled, so accuracy on them is agreement with that model",
    "unspecified": "of unstated origin",
}
_WHICH = {
    "common": ": those that all the judges attempted",
    "held_out": ": the held-out ones, which no page shows, so that they stay a fair test",
    "working": ": all but the held-out ones",
}
_SET_ASIDE = {
    "too_few_pairs": "Not ranked, for covering under 95% of a task here",
    "missing_order": "Not ranked, for having under 95% of one of the two orders",
    "fails_check": "Not recommended, for too many unusable replies or errors",
    "one_order": "Not recommended, for being judged in one order on labels that are mostly on one side",
    "too_few_responses": "Not ranked, for having graded under 95% of the labelled responses",
    "one_class": "Not ranked, since it and the labels have only passes, or only fails",
}
RELABELLING = (
    "Correct labels are doubted too, so that is no error rate. Correcting or dropping only the doubted labels flatters "
    "the judges: if many are wrong, have a random sample rated again."
)
CUTS = {
    "chosen": "That score was chosen on one half of the prompts, and the figures are from the other.",
    "given": "That score is from the settings.",
    "middle": "That is the middle of its scale, since there are too few labels to choose a better one.",
}


def sentences(case: Case) -> Iterator[str]:
    yield from _of_pairs(case) if case.is_of_pairs else _of_responses(case)
    if case.scope != "held_out" and case.on(scope="held_out").standings:
        yield "This is not on the held-out prompts alone, so edits to a judge's prompt may have raised its figure."
    for reason, sentence in _SET_ASIDE.items():
        if judges := case.set_aside(reason):
            yield f"{sentence}: {listed(names(judges))}."


def _of_responses(case: Case) -> Iterator[str]:
    row = case.leader or case.standings[0]
    if case.where["criterion"] not in (None, "overall"):
        yield f"This is on the criterion {in_a_sentence(case.where['criterion'])}."
    if lacking := criteria.unlabelled(case, row.judge):
        yield f"{row.judge} also grades {listed(lacking, 30)}. Without labels there, it is not known how well."
    if is_known(row.cut):
        yield f"{row.judge} passes a response that scores {row.cut:.6g} or more. {CUTS[row.cut_origin]}"
    yield (
        f"{row.true_pass + row.false_fail:,} labels say pass, and {row.true_fail + row.false_pass:,} fail"
        f"{_WHICH.get(case.scope, '')}.{' With under ten of one kind, the figures are rough.' * row.has_rare_class}"
    )
    if case.marts.mart("mart_draws").empty:
        yield "If they were chosen to balance pass and fail, the two rates carry over to other data, but not kappa."


def _of_pairs(case: Case) -> Iterator[str]:
    yield from _pairs(case)
    yield from _left_out(case)
    yield BASIS_MEANINGS[case.decision.basis]
    if case.pick and (doubted := len(case.marts.mart("mart_suspect_labels"))):
        yield Claim(f"The judges doubt {counted(doubted, 'label')}. {RELABELLING}", "pairs", show="suspect label")
    if share := case.decision.tie_share:
        leader = case.leader
        is_measured = leader is not None and is_known(leader.ties_found)
        found = f" {leader.judge} says tie on {percent(leader.ties_found)} of those." if is_measured else ""
        yield f"{percent(share)} of the labels are ties.{found}"


def _pairs(case: Case) -> Iterator[str]:
    decision, tasks = case.decision, case.tasks
    kind = "pair with a winner" if decision.basis == "decisive" and decision.tie_share else "labelled pair"
    kind = kind if decision.all_pairs == 1 else kind.replace("pair", "pairs")
    of_all = f" of {decision.all_pairs:,}" if decision.pairs < decision.all_pairs else ""
    which = _WHICH.get(decision.scope, "")
    averaged = " Each task counts equally." if len(tasks) > 1 else ""
    named = f"the task{'s' * (len(tasks) > 1)} {listed(tasks, 10)}"
    source = counted(decision.prompts, "prompt") + f" in {named}" * bool(case.marts.on_task(tasks[0]))
    yield f"{decision.pairs:,}{of_all} {kind}, from {source}{which}.{averaged}"

    counts = case.in_tasks("mart_datasets")
    origins = {text: count for origin, text in _ORIGINS.items() if (count := int(counts[f"{origin}_labels"].sum()))}
    if len(origins) == 1:
        yield f"The labels are {min(origins)}."
    else:
        yield f"Of these tasks' labels, {listed([f'{count:,} are {text}' for text, count in origins.items()])}."


def _left_out(case: Case) -> Iterator[str]:
    decision = case.decision
    small = list(decision.small_tasks)
    if small and decision.scope == "all":
        yield f"This includes {listed(small)}, with under 10 prompts, which can swing the mean."
    elif (small := [task for task in small if task not in case.tasks]) and not decision.scope.startswith("task:"):
        yield f"Left out, for having under 10 prompts beside a far larger task: {listed(small)}."
    if decision.scope != "shared":
        return
    wider = case.marts.decision("main" if len(decision.small_tasks) else "all", decision.basis)
    others = [task for task in wider.tasks if task not in case.tasks]
    verb, pronoun = ("is", "it") if len(others) == 1 else ("are", "them")
    yield f"{listed(others, 10)} {verb} left out, since not every judge covers {pronoun}."
    if case.pick and is_known(wider.pick) and wider.pick != decision.pick:
        yield f"If you need {pronoun} too, the best of the judges that cover every task is {wider.pick}."


def better_before(case: Case, judge: str) -> Iterator[tuple[str, Lead]]:
    """The version before is held to the test that `diff` makes. Older ones are many, so they need a clearer lead."""
    for row in case.marts.mart("dim_dataset_judges", "versions_ago", judge=judge, is_current=False).itertuples():
        for scope in dict.fromkeys([case.scope, "working"]):
            lead = case.on(scope=scope).lead(row.display_name, judge)
            if lead and lead.value > 0 and lead.is_significant and (row.versions_ago == 1 or lead.is_clear):
                yield row.display_name, lead
                break


def versions(case: Case) -> Iterator[str]:
    for judge in case.marts.mart("dim_dataset_judges", "judge", versions_ago=1)["judge"]:
        for earlier, lead in better_before(case, judge):
            yield (
                f"An earlier version was better: {earlier} is {case.measure.gap(lead.value)} ahead of {judge}, on the "
                f"{counted(lead.items, case.measure.item)} that both attempted. Its calls are saved, so going back "
                "to its settings costs nothing."
            )
    changes = (
        case.on_scope("mart_version_changes", "judge", versions_ago=1, covers_less=True) if case.is_of_pairs else None
    )
    for row in () if changes is None else changes.itertuples():
        yield (
            f"The current version of {row.judge} has covered less than the one before it: "
            f"{counted(row.pairs_now, 'labelled pair')}, against {row.pairs_before:,} for {row.earlier_version}."
        )
    for row in case.marts.mart("dim_dataset_judges", is_latest=True, is_current=False).itertuples():
        yield (
            f"The version of {row.judge} that was run last, {row.display_name}, has no usable reply, "
            "so these figures are for the version before it."
        )


def race(case: Case) -> Iterator[str]:
    rows = case.marts.mart("mart_races", "stopped_after, judge")
    for prompts, own in rows.groupby("stopped_after"):
        verb = "was" if len(own) == 1 else "were"
        yield f"{listed(list(own['judge']), 20)} {verb} stopped after {prompts:,} of {own['prompts'].max():,} prompts."
    if len(rows):
        money = f", or about {dollars(rows['saved_usd'].sum())}" * bool(
            rows["saved_usd"].notna().all() and rows["saved_usd"].any()
        )
        yield (
            f"That saved {counted(rows['calls_saved'].sum(), 'call')}{money}. Each was shown to be more than "
            f"{100 * rows['margin'].min():g} points behind another judge, with every prompt counting equally, whatever "
            "its task. A run without --race finishes them."
        )


def yardsticks(case: Case) -> Iterator[str]:
    if baselines := case.set_aside("baseline"):
        figures = listed([f"{row.judge} gets {percent(row.value)}" for row in baselines])
        yield f"A baseline is a rule that needs no understanding, such as picking the longer response. Here {figures}."
    if case.leader is None or not case.is_of_pairs:
        return
    for row in case.in_tasks("mart_judge_rater_agreement", "task", judge=case.leader.judge).head(4).itertuples():
        bounds = f" (95% interval {interval(row.ci_low, row.ci_high, '')})" if is_known(row.ci_low) else ""
        yield (
            f"Ties aside, a rater agrees with the other raters {percent(row.rater_agreement)} of the time"
            f"{case.marts.on_task(row.task)}. In a rater's place {row.judge} does so "
            f"{percent(row.judge_agreement)} of the time: "
            f"{points(row.difference)} points{bounds}."
        )
