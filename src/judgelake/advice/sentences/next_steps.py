"""What to do next."""

from collections.abc import Iterator, Sequence

from judgelake.advice.decisions import next_steps
from judgelake.advice.decisions.choice import Choice, PairScope, Reservation, Standing
from judgelake.advice.decisions.dataset import Dataset, Draw
from judgelake.advice.decisions.details import Details
from judgelake.advice.decisions.next_steps import CiGate, MoreCalls
from judgelake.advice.decisions.unlabelled import Unlabelled
from judgelake.advice.decisions.watching import Probe
from judgelake.advice.sentences import running
from judgelake.advice.sentences.choice import names
from judgelake.advice.sentences.measures import command_on, item_of
from judgelake.wording.claims import Claim
from judgelake.wording.commands import command
from judgelake.wording.figures import counted, dollars, in_a_sentence, listed

USUAL_DISPUTED, MOST_GATES = 60, 3
_NO_PICK = {
    "only_baselines": "Describe a judge in judgelake.toml, and run {judge}.",
    "too_few_prompts": "Add {item}s from other prompts: 30 prompts are a start. If these really are unrelated, "
    "give each its own `prompt_id`.",
    "chance": "Label more {item}s, or try a stronger judge. If a judge is far below chance, check that the labels "
    "are not the wrong way round.",
    "weak": "Try a stronger judge, or tell this one more exactly what passes.",
    "baseline": "Label more {item}s on which the baseline is wrong, or try a stronger judge.",
}


def before_any_result(
    dataset: Dataset, unlabelled: Unlabelled, probes: Sequence[Probe], has_leads: bool
) -> Iterator[str]:
    judge = command_on(dataset, "judge")
    if dataset.labelled_pairs:
        yield f"No judge has been run on the labelled pairs. Describe one in judgelake.toml, and run {judge}."
    elif dataset.labelled_responses and not dataset.judges:
        yield (
            "No judge has graded the labelled responses. Describe one in judgelake.toml, with a `criterion` in your "
            f"own words, and run {judge}."
        )
    elif dataset.judges and not dataset.has_other_results:
        yield from _before_any_label(dataset, unlabelled, probes, has_leads)
    elif dataset.pairs:
        annotate = command_on(dataset, "annotate")
        yield f"No pair has a label. Ingest some with a `label` column, or rate them with {annotate}."
    elif dataset.has_other_results:
        yield "There are no pairs. Scores of candidates are under Best of N and Benchmarks, in the dashboard."
    elif dataset.responses:
        yield f"No judge has been run. Describe one in judgelake.toml, and run {judge}."
    else:
        yield f"The prompts have no responses yet. Add some with {command_on(dataset, 'ingest', 'FILE')}."


def progress_of(draw: Draw) -> str:
    counts = draw.by_criterion
    if len(counts) > 1:
        each = listed([f"{count:,} on {in_a_sentence(criterion)}" for criterion, count in counts.items()], 30)
        return f"Of the {draw.drawn:,} responses drawn for rating, these have a label: {each}."
    return f"{draw.labelled:,} of the {draw.drawn:,} {draw.subject} drawn have a label."


def label_the_rest(draw: Draw, dataset: Dataset) -> str:
    return f"{progress_of(draw)} They count once 95% do. Label the rest: {command_on(dataset, 'annotate')}."


def _before_any_label(
    dataset: Dataset, unlabelled: Unlabelled, probes: Sequence[Probe], has_leads: bool
) -> Iterator[str]:
    """The last is the command that would settle the choice."""
    judges, probed = dataset.judges, {probe.judge for probe in probes}
    if steps := running.with_command(dataset, "probe", [judge for judge in judges if judge not in probed]):
        yield f"To try to fool them, which needs no labels, {', and '.join(steps)}."
    if unfinished := [draw for draw in dataset.draws if draw.is_latest and not draw.is_complete]:
        yield from (label_the_rest(draw, dataset) for draw in unfinished)
    elif 2 <= len(judges) <= 4 and any(each.disputed for each in unlabelled.agreements) and not has_leads:
        flags = ["--count", str(USUAL_DISPUTED), "--where-disagree", *judges]
        yield f"To settle the choice, label where they disagree: {command_on(dataset, 'sample', *flags)}."
    elif not dataset.random_draws:
        yield f"To measure accuracy, label a random sample: {command_on(dataset, 'sample', '--count', '100')}."


def sentences(choice: Choice, details: Details, dataset: Dataset, gates: Sequence[CiGate]) -> Iterator[str]:
    ranking = choice.ranking
    if choice.pick is None and not next_steps.unjudged_pairs(choice) and ranking.no_pick_reason in _NO_PICK:
        yield _NO_PICK[ranking.no_pick_reason].format(item=item_of(ranking.measure), judge=command_on(dataset, "judge"))
    yield from _on_pairs(choice, ranking.pairs, dataset) if ranking.pairs else _on_responses(choice, details, dataset)
    if choice.pick:
        yield from _keep_the_best(choice, choice.pick, dataset, gates)


def _on_responses(choice: Choice, details: Details, dataset: Dataset) -> Iterator[str]:
    is_rough = bool(details.mistakes and details.mistakes.has_rare_class)
    is_unsettled = choice.pick is None or bool(choice.ranking.tied) or is_rough
    has_draw = any(draw.subject == "responses" for draw in dataset.draws)
    if is_unsettled and dataset.has_unlabelled_grades and not has_draw:
        sample = command_on(dataset, "sample", "--count", "200", "--of", "responses")
        yield f"Label more responses: {sample} draws them."
    if choice.pick:
        grader = choice.pick.judge
        yield Claim(f"Read the mistakes of {grader} on the dashboard's Pass or fail page.", "graders", judge=grader)
    if dataset.has_best_of_n:
        yield "To pick the best of several responses instead of grading each, see the dashboard's Best of N page."


def _on_pairs(choice: Choice, pairs: PairScope, dataset: Dataset) -> Iterator[str]:
    ranking = choice.ranking
    if calls := next_steps.calls_to_settle(choice):
        yield _more_calls(calls, dataset)
    elif ranking.tied:
        yield "To tell the close judges apart, label more pairs. If the possible gap does not matter, choose by cost."
    if one_order := ranking.set_aside("one_order"):
        yield f"Run the other order for {listed(names(one_order))}, and import it with `order` set to `reverse`."
    # What a judge cannot take is not missing.
    if partial := [each.judge for each in ranking.set_aside("too_few_pairs", "missing_order") if not each.unsupported]:
        yield f"To rank every judge that can take these tasks, {running.finish(dataset, partial)}."
    if failing := ranking.set_aside("fails_check"):
        yield f"Read the failed replies of {listed(names(failing))} on the dashboard's Pairs page."
    if pairs.small_tasks:
        yield f"Check {listed(pairs.small_tasks)} for a mistyped task name, or add pairs there."
    if next_steps.misses_ties(choice, dataset):
        yield (
            "Many labels are ties, and the built-in prompts forbid one. To have ties found, set `allow_ties = true` "
            "for the judge, which makes new calls, and compare with `--basis strict`."
        )
    if choice.pick and not any(each.is_baseline for each in ranking.standings):
        longer = command_on(dataset, "judge", "--judge", "longer")
        yield f"See what a rule that reads nothing gets, at no cost: {longer}."


def _more_calls(calls: MoreCalls, dataset: Dataset) -> str:
    limit = ["--max-cost", f"{calls.cost:g}"] if calls.cost and calls.needs_only_some else []
    price = f" for about {dollars(calls.cost)}" if calls.cost else ""
    return (
        f"{counted(calls.unjudged, 'labelled pair')} have not been judged yet, so no new label is needed. "
        f"To settle the choice{price}, {running.finish(dataset, calls.judges, *limit)}."
    )


def _keep_the_best(choice: Choice, pick: Standing, dataset: Dataset, gates: Sequence[CiGate]) -> Iterator[str]:
    if choice.reservation is Reservation.WAS_BETTER and dataset.kind_of(pick.judge) == "function":
        yield "Go back to the earlier version, by undoing the change to its function."
    elif choice.reservation is Reservation.WAS_BETTER:
        best = min(
            (gap for gap in choice.better_versions if gap.version.judge == pick.judge), key=lambda gap: gap.change.lead
        )
        yield f"Go back to the earlier version, with {command('restore', best.version.name)}."
    for gate in gates[:MOST_GATES]:
        flags = ["--basis", choice.ranking.pairs.basis] if choice.ranking.pairs else []
        flags += ["--criterion", gate.criterion] if gate.criterion else []
        in_ci = command_on(dataset, "gate", "--judge", pick.judge, *flags, f"--min-{gate.name}", f"{gate.least:g}")
        yield f"Hold later versions to this one, in CI: {in_ci}."
