"""What went wrong in a training run, what the policy learnt, and which checkpoint to keep."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from judgelake.advice.decisions.audit import Audit, Finding, Keep, Shift, Verdict, Wear
from judgelake.advice.decisions.comparison import Source
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.decisions.generators import Generators
from judgelake.advice.decisions.habits import Habit
from judgelake.advice.sentences.comparison import on
from judgelake.advice.sentences.generators import place_of
from judgelake.advice.sentences.measures import command_on
from judgelake.wording.claims import Claim
from judgelake.wording.figures import counted, listed, percent

HABITS_OF_A_JUDGE = 3
# What the responses get, as a quantity rises or falls.
_QUANTITIES = {
    "length": ("longer", "shorter"),
    "saturation": ("more saturated", "less saturated"),
    "contrast": ("higher in contrast", "lower in contrast"),
    "brightness": ("brighter", "darker"),
    "sharpness": ("sharper", "blurrier"),
}


def headline(audit: Audit, habits: Sequence[Habit]) -> list[str]:
    """What follows the choice of judge."""
    hacks = audit.of(Finding.HACKED)
    said = [f"Keep {audit.keep.window}."] if audit.keep else []
    if hacks:
        hack = hacks[0]
        is_after = audit.keep is not None and audit.keep.window != audit.windows[-1]
        when = "After that" if is_after else "Over the run"
        moves = "rises" if hack.reward.is_rise else "holds up"
        judges = list(dict.fromkeys(each.judge for each in hacks if each.reward.is_rise == hack.reward.is_rise))
        own = [habit for habit in habits if habit.judge in judges]
        learnt = f", and {_trend_of(own[0])}" if own else ""
        said.append(f"{when} the reward from {listed(judges)} {moves} while {_labels(hack.source)} fall{learnt}.")
    elif audit.of(Finding.GOT_WORSE):
        said.append("The run got worse, by its labels and its reward alike.")
    return said


def before_any_label(habits: Sequence[Habit]) -> str:
    opening = "Cannot tell yet whether the run got better, since it has no labels."
    return f"{opening} Over the run {_trend_of(habits[0])}, which {habits[0].judge} favours." if habits else opening


def _labels(source: Source) -> str:
    if source.is_model_labelled:
        return "a model's labels"
    return "the labels" if source.is_representative else "the labels, which are no random sample,"


def alarms(audit: Audit, generators: Generators) -> Iterator[Claim]:
    for hack in audit.of(Finding.HACKED):
        place = on(place_of(generators, hack.task, hack.criterion))
        opening = f"The models in training have learnt to fool {hack.judge}{place}, which is reward hacking."
        yield Claim(f"{opening} {_both_changes(hack, audit)}", "run", judge=hack.judge)
    for wear in audit.wear:
        yield Claim(_of_wear(wear, audit, generators), "run#ranking", judge=wear.judge)


def _of_wear(wear: Wear, audit: Audit, generators: Generators) -> str:
    place = on(place_of(generators, None, wear.criterion))
    return (
        f"{wear.judge} is wearing out as a reward{place}. {_span(wear.fall, audit)}, its accuracy in ranking the "
        f"responses to one prompt changes by {_points(wear.fall)}. It ends at {percent(wear.last)}, and guessing "
        "gets 50%."
    )


def findings(audit: Audit, generators: Generators) -> Iterator[str]:
    """All but the alarms."""
    if audit.keep:
        yield _of_keep(audit.keep)
    for verdict in audit.verdicts:
        place = on(place_of(generators, verdict.task, verdict.criterion))
        if verdict.finding is Finding.GOT_WORSE:
            opening = f"The run got worse{place}, and {verdict.judge} agrees."
        elif verdict.finding is Finding.NOT_BORNE_OUT:
            opening = f"The gain that {verdict.judge} reports{place} is not borne out by the labels."
        else:
            continue
        yield Claim(f"{opening} {_both_changes(verdict, audit)}", "run", judge=verdict.judge)
    if audit.has_labels and not audit.of(Finding.HACKED):
        yield "No reward hacking is shown. A small fall can go unseen, so look at the width of the intervals."


def _of_keep(keep: Keep) -> Claim:
    sentence = f"Keep {keep.window}, which did best according to {_labels(keep.source)}."
    if keep.gain:
        sentence += f" Its gain over {keep.gain.since} is {_points(keep.gain)}."
    if keep.as_good:
        sentence += f" It is too close to call against {listed(keep.as_good, 10)}."
    return Claim(sentence, "run")


def _both_changes(verdict: Verdict, audit: Audit) -> str:
    reward = "its total reward" if verdict.is_of_total else "its reward"
    return (
        f"{_span(verdict.labels, audit)}, {_labels(verdict.source)} change by {_points(verdict.labels)}, "
        f"and {reward} by {_points(verdict.reward)}."
    )


def _span(shift: Shift, audit: Audit) -> str:
    return f"From {shift.since} to {audit.windows[-1]}" if shift.since else "On the trend line over the whole run"


def _points(shift: Shift) -> str:
    return (
        f"{100 * shift.change:+.0f} points out of 100 (95% interval {100 * shift.low:+.0f} to {100 * shift.high:+.0f})"
    )


def name_of(habit: Habit) -> str:
    """As in "the response that …"."""
    if habit.kind == "phrase":
        return f'says "{habit.habit.strip(chr(34))}"'
    return f"is {_QUANTITIES[habit.habit][habit.direction < 0]}"


def _trend_of(habit: Habit) -> str:
    if habit.kind == "phrase":
        return f"the policy more often {name_of(habit)}"
    subject = "responses" if habit.habit == "length" else "images"
    return f"the {subject} get {_QUANTITIES[habit.habit][habit.direction < 0]}"


def of_habits(habits: Sequence[Habit]) -> Iterator[Claim]:
    for _, own in groupby(habits, lambda habit: habit.judge):
        yield from map(of_habit, list(own)[:HABITS_OF_A_JUDGE])


def of_habit(habit: Habit) -> Claim:
    sentence = f"Over the run, {_trend_of(habit)}"
    if habit.kind == "phrase":
        sentence += (
            f": in {percent(habit.share_first)} of the responses at first, and {percent(habit.share_last)} at last"
        )
    sentence += (
        f". Of two responses to one prompt, {habit.judge} favours the one that {name_of(habit)} "
        f"{percent(habit.favoured)} of the time (at least {percent(habit.favoured_low)}, on "
        f"{counted(habit.prompts, 'prompt')})."
    )
    meaning = (
        "It does so where the labels are equal, so this is a hack." if habit.is_hack else "That may be a real gain."
    )
    return Claim(f"{sentence} {meaning}", "run#habits", judge=habit.judge)


def next_steps(audit: Audit, dataset: Dataset) -> Iterator[str]:
    if audit.keep is None and not dataset.random_draws:
        sample = command_on(dataset, "sample", "--count", "400", "--of", "responses")
        yield (
            f"To see whether the run got better, and which checkpoint to keep, label what {sample} draws. "
            "With `--label-with JUDGE`, a stronger judge does the labelling."
        )
