"""What the answer rests on, and what to hold it against."""

from collections.abc import Iterator
from itertools import groupby

from judgelake.advice.decisions.choice import Choice, PairScope, Ranking
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.decisions.details import Details, Mistakes
from judgelake.advice.sentences.choice import names
from judgelake.advice.sentences.measures import bounds, figure, gap, item_of, on_task
from judgelake.warehouse.marts import BASIS_MEANINGS
from judgelake.wording.claims import Claim
from judgelake.wording.figures import counted, dollars, in_a_sentence, listed, percent, points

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
_CUTS = {
    "chosen": "That score was chosen on one half of the prompts, and the figures are from the other.",
    "given": "That score is from the settings.",
    "middle": "That is the middle of its scale, since there are too few labels to choose a better one.",
}


def sentences(choice: Choice, details: Details, dataset: Dataset) -> Iterator[str]:
    ranking = choice.ranking
    if ranking.pairs:
        yield from _of_pairs(choice, ranking.pairs, details, dataset)
    elif details.mistakes:
        yield from _of_responses(ranking, details.mistakes, details, dataset)
    if details.has_held_out and not ranking.scope.startswith("held_out"):
        yield "This is not on the held-out prompts alone, so edits to a judge's prompt may have raised its figure."
    for reason, sentence in _SET_ASIDE.items():
        if judges := ranking.set_aside(reason):
            yield f"{sentence}: {listed(names(judges))}."


def _of_responses(ranking: Ranking, counts: Mistakes, details: Details, dataset: Dataset) -> Iterator[str]:
    if ranking.criterion and ranking.criterion != "overall":
        yield f"This is on the criterion {in_a_sentence(ranking.criterion)}."
    if lacking := details.unlabelled_criteria:
        yield f"{counts.judge} also grades {listed(lacking, 30)}. Without labels there, it is not known how well."
    if counts.cut is not None and counts.cut_origin:
        yield f"{counts.judge} passes a response that scores {counts.cut:.6g} or more. {_CUTS[counts.cut_origin]}"
    if dataset.rating_cut is not None:
        yield (
            "For kappa, each rating is cut to pass or fail. It passes if it is at least "
            f"{dataset.rating_cut:.0%} of the way up its scale."
        )
    passes, fails = counts.true_pass + counts.false_fail, counts.true_fail + counts.false_pass
    sentence = f"{passes:,} labels say pass, and {fails:,} fail{_WHICH.get(ranking.scope, '')}."
    yield f"{sentence} With under ten of one kind, the figures are rough." if counts.has_rare_class else sentence
    if counts.label_coverage < 1:
        share = percent(counts.label_coverage)
        yield f"{counts.judge} has graded {share} of the labelled responses, and the rest are left out."
    if dataset.has_model_labelled_responses:
        yield "Some or all of them are model-labelled, so kappa on those is agreement with that model."
    if not dataset.draws:
        yield "If they were chosen to balance pass and fail, the two rates carry over to other data, but not kappa."


def _of_pairs(choice: Choice, pairs: PairScope, details: Details, dataset: Dataset) -> Iterator[str]:
    ranking = choice.ranking
    yield _how_many(ranking, pairs, dataset)
    yield _origins(ranking, dataset)
    yield from _left_out(ranking, pairs)
    yield BASIS_MEANINGS[pairs.basis]
    if choice.pick and details.suspect_labels:
        sentence = f"The judges doubt {counted(details.suspect_labels, 'label')}. {RELABELLING}"
        yield Claim(sentence, "pairs", show="suspect label")
    if pairs.tie_share:
        sentence, leader = f"{percent(pairs.tie_share)} of the labels are ties.", ranking.leader
        if leader and leader.ties_found is not None:
            sentence += f" {leader.judge} says tie on {percent(leader.ties_found)} of those."
        yield sentence


def _how_many(ranking: Ranking, pairs: PairScope, dataset: Dataset) -> str:
    noun = "pair" if pairs.all_pairs == 1 else "pairs"
    kind = f"{noun} with a winner" if pairs.basis == "decisive" and pairs.tie_share else f"labelled {noun}"
    count = f"{pairs.pairs:,} of {pairs.all_pairs:,}" if pairs.pairs < pairs.all_pairs else f"{pairs.pairs:,}"
    source, which = counted(pairs.prompts, "prompt"), _WHICH.get(ranking.scope, "")
    if len(ranking.tasks) > 1:
        return (
            f"{count} {kind}, from {source} in the tasks {listed(ranking.tasks, 10)}{which}. Each task counts equally."
        )
    if len(dataset.tasks) > 1:
        return f"{count} {kind}, from {source} in the task {ranking.tasks[0]}{which}."
    return f"{count} {kind}, from {source}{which}."


def _origins(ranking: Ranking, dataset: Dataset) -> str:
    tasks = [task for task in dataset.tasks if task.task in ranking.tasks]
    parts = {}
    for origin, text in _ORIGINS.items():
        if count := sum(getattr(task, f"{origin}_labels") for task in tasks):
            parts[text] = count
    if len(parts) == 1:
        return f"The labels are {min(parts)}."
    shares = [f"{count:,} are {text}" for text, count in parts.items()]
    return f"Of these tasks' labels, {listed(shares)}."


def _left_out(ranking: Ranking, pairs: PairScope) -> Iterator[str]:
    if ":" in ranking.scope:
        return
    if included := [task for task in ranking.tasks if task in pairs.small_tasks]:
        yield f"This includes {listed(included)}, with under 10 prompts, which can swing the mean."
    if small := [task for task in ranking.left_out if task in pairs.small_tasks]:
        yield f"Left out, for having under 10 prompts beside a far larger task: {listed(small)}."
    others = listed([task for task in ranking.left_out if task not in pairs.small_tasks], 10)
    if others and ranking.scope == "shared":
        yield f"Left out, since not every judge covers it: {others}."
    elif others and ranking.scope == "widest":
        yield f"No judge covers every task, so these are the most that one does. Left out: {others}."
    elif others:
        yield f"Left out, for having too few such pairs: {others}."


def versions(choice: Choice, details: Details, dataset: Dataset) -> Iterator[str]:
    measure = choice.ranking.measure
    for each in choice.better_versions:
        items = counted(each.change.items, item_of(measure))
        yield (
            f"An earlier version was better: {each.version.name} is {gap(measure, each.change.lead)} ahead of "
            f"{each.version.judge}, on the {items} that both attempted. Its calls are saved, so going back "
            "to its settings costs nothing."
        )
    for shrunk in details.shrunk_versions:
        yield (
            f"The current version of {shrunk.judge} has covered less than the one before it: "
            f"{counted(shrunk.pairs_now, 'labelled pair')}, against {shrunk.pairs_before:,} for "
            f"{shrunk.earlier_version}."
        )
    for version in dataset.broken_versions:
        yield (
            f"The version of {version.judge} that was run last, {version.display_name}, has no usable reply, "
            "so these figures are for the version before it."
        )


def before_and_after(choice: Choice) -> Iterator[str]:
    """Of the judges that were measured again after they changed."""
    measure = choice.ranking.measure
    for each in choice.changed_versions:
        judge, change = each.version.judge, each.change
        sentence = (
            f"{judge} was found to have changed on {each.version.changed_on}. It got {figure(measure, change.before)} "
            f"before that, and gets {figure(measure, change.after)} now, on the same "
            f"{counted(change.items, item_of(measure))}. The settings cannot bring back what it was."
        )
        yield Claim(sentence, "diff", before=each.version.name, after=judge)


def race(details: Details) -> Iterator[str]:
    stops = details.stops
    for after, group in groupby(stops, lambda stop: stop.stopped_after):
        own = list(group)
        judges, verb = listed([stop.judge for stop in own], 20), "was" if len(own) == 1 else "were"
        yield f"{judges} {verb} stopped after {after:,} of {max(stop.prompts for stop in own):,} prompts."
    if not stops:
        return
    saved = counted(sum(stop.calls_saved for stop in stops), "call")
    if all(stop.saved_usd is not None for stop in stops) and (money := sum(stop.saved_usd or 0 for stop in stops)):
        saved += f", or about {dollars(money)}"
    yield (
        f"That saved {saved}. Each was shown to be more than {100 * min(stop.margin for stop in stops):g} points "
        "behind another judge, with every prompt counting equally, whatever its task. A run without --race "
        "finishes them."
    )


def yardsticks(ranking: Ranking, details: Details, dataset: Dataset) -> Iterator[str]:
    if baselines := ranking.set_aside("baseline"):
        figures = listed([f"{each.judge} gets {percent(each.value)}" for each in baselines])
        yield f"A baseline is a rule that needs no understanding, such as picking the longer response. Here {figures}."
    if ranking.leader is None:
        return
    for each in details.yardsticks[:4]:
        yield (
            f"Ties aside, a rater agrees with the other raters {percent(each.rater_agreement)} of the time"
            f"{on_task(dataset, each.task)}. In a rater's place {ranking.leader.judge} does so "
            f"{percent(each.judge_agreement)} of the time: "
            f"{points(each.difference)} points{bounds(ranking.measure, each.ci_low, each.ci_high)}."
        )
