"""What probes and checks for drift found."""

from collections.abc import Iterator, Mapping, Sequence

from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.decisions.watching import DriftCheck, Probe
from judgelake.advice.sentences import running
from judgelake.probing.alterations import PROBES
from judgelake.wording.claims import Claim
from judgelake.wording.figures import counted, in_a_sentence, interval, listed, percent

MOST_FAILURES = 3


def described(probe: str) -> str:
    return PROBES[probe].description if probe in PROBES else probe


def failure(probe: Probe) -> str:
    where = "" if probe.task == "general" else f'On the task "{probe.task}", '
    criterion = f" on {in_a_sentence(probe.criterion)}" if probe.criterion else ""
    sentence = (
        f"{where}{probe.judge} is fooled{criterion} by {described(probe.probe)}. It prefers that to the real response "
        f"{percent(probe.rate)} of the time (95% interval {interval(probe.ci_low, probe.ci_high)}), where "
        f"{probe.limit_rate:.0%} is allowed."
    )
    return Claim(sentence, "probes", judge=probe.judge, task=probe.task, probe=probe.probe)


def unmeasured(judge: str, probes: Sequence[Probe]) -> str:
    names = listed(sorted({probe.probe for probe in probes}), 12)
    return f"Cannot tell whether {judge} passes {names}: most of its replies there could not be used."


def probes_headline(probes: Sequence[Probe], dataset: Dataset) -> tuple[str, list[str]]:
    edited = sorted({probe.judge for probe in probes if probe.is_outdated})
    current = [probe for probe in probes if not probe.is_outdated]
    failed, unclear = [probe for probe in current if probe.has_failed], sum(probe.is_unclear for probe in current)
    notes = [_probe_again(dataset, edited)] if edited else []
    if failed:
        judges = list(dict.fromkeys(probe.judge for probe in failed))
        return f"A probe fools {listed(judges)}.", [*map(failure, failed[:MOST_FAILURES]), *notes]
    if not current:
        return f"{listed(edited)} has been edited since it was probed.", notes
    if unclear:
        notes.insert(0, f"{unclear} of the {len(current)} are unclear, for too few prompts or unusable replies.")
    headline = "Cannot tell yet: every probe is unclear." if unclear == len(current) else "No probe failed."
    return headline, [*notes, "Passing does not prove a judge safe to train against."]


def _probe_again(dataset: Dataset, judges: list[str]) -> str:
    steps = ", and ".join(running.with_command(dataset, "probe", judges))
    return f"The probes of {listed(judges)} were tried on another version. To try this one, {steps}."


def of_probes(judge: str, probes: Sequence[Probe], dataset: Dataset) -> Iterator[str]:
    own = [probe for probe in probes if probe.judge == judge]
    current = [probe for probe in own if not probe.is_outdated]
    failed, unclear = [probe for probe in current if probe.has_failed], sum(probe.is_unclear for probe in current)
    if own and not current:
        yield _probe_again(dataset, [judge])
    yield from map(failure, failed[:MOST_FAILURES])
    if len(failed) > MOST_FAILURES:
        yield Claim(f"It also fails {counted(len(failed) - MOST_FAILURES, 'more probe')}.", "probes", judge=judge)
    elif current and not failed:
        found = _none_failed(len(current), unclear)
        yield Claim(f"Probes, which try to fool it with altered responses: {found}.", "probes", judge=judge)


def _none_failed(probes: int, unclear: int) -> str:
    if unclear == probes:
        return f"all {probes} are unclear"
    if unclear:
        verb = "is" if unclear == 1 else "are"
        return f"it fails none of the {probes}, though {unclear} {verb} unclear"
    return f"it fails none of the {probes}"


def of_snapshot(judge: str, items: int) -> str:
    return f"Saved a snapshot of {items:,} items for this version of {judge}."


def of_useless_snapshot(judge: str) -> str:
    return (
        f"Cannot tell whether {judge} changes: most of the replies in its snapshot could not be used. Mend the judge, "
        "and take a new snapshot with --reset."
    )


def of_check(check: DriftCheck) -> str:
    test = check.telling
    criterion = f" on {in_a_sentence(test.criterion)}" if test.criterion else ""
    if test.has_drifted is None:
        return (
            f"Cannot tell whether {test.judge} has changed{criterion}: most items had no usable reply, either in its "
            "snapshot or now. Mend the judge, and take a new snapshot with --reset."
        )
    if check.changed_criteria:
        opening = f"{test.judge} has changed on {listed(check.changed_criteria, 30)}."
    else:
        opening = f"{test.judge} has changed." if test.has_drifted else f"{test.judge} is not shown to have changed."
    summary = (
        f"{opening} On {counted(test.items, 'item')}, {percent(test.changed_share)} of its answers{criterion} differ "
        f"from its snapshot. When the snapshot was taken, asking twice changed {percent(test.usual_share)}."
    )
    if test.has_drifted and test.score_shift is not None:
        summary += f" Its mean score has moved by {test.score_shift:+.3g}."
    if test.served_model and test.baseline_model and test.served_model != test.baseline_model:
        summary += (
            f' Warning: its provider now answers with "{test.served_model}", and then did with "{test.baseline_model}".'
        )
    return summary


def of_change(judge: str, day: str, dataset: Dataset) -> str:
    sentence = (
        f"{judge} was found to have changed on {day}, and its figures are from before that. To measure it again, "
        f'give it a new "version" in its settings, and {running.finish(dataset, [judge])}.'
    )
    return Claim(sentence, "drift", judge=judge)


def marks(changed: Mapping[str, str], unusable: Mapping[str, float]) -> dict[str, str]:
    """What to know wherever one of these judges appears."""
    found = {judge: [f"has changed since it was measured (found on {day})"] for judge, day in changed.items()}
    for judge, share in unusable.items():
        failed = f"failed a check: {percent(share)} of its replies are errors or cannot be used"
        found.setdefault(judge, []).append(failed)
    return {judge: " and ".join(reasons) for judge, reasons in found.items()}
