"""A gate's rulings in words. Each "cannot tell" says what would settle it."""

import math
from dataclasses import dataclass

from judgelake.advice.decisions.comparison import Change, Comparison, Measure
from judgelake.advice.decisions.dataset import Dataset, Version
from judgelake.advice.decisions.gate import FEWEST_PROMPTS, Doubt, Floor, Outcome, Rules, Ruling
from judgelake.advice.decisions.judges import Coverage
from judgelake.advice.sentences import comparison as comparing
from judgelake.advice.sentences import running
from judgelake.advice.sentences.comparison import Places
from judgelake.advice.sentences.measures import command_on, gap, item_of
from judgelake.warehouse.findings import Finding
from judgelake.wording.figures import counted, listed, percent

_FIGURES = {"true_pass_rate": "true-pass rate", "true_fail_rate": "true-fail rate"}


@dataclass(frozen=True)
class Setting:
    """`prompts_to_draw_from` counts those that a draw could label on each side, or else all the dataset's."""

    dataset: Dataset
    places: Places
    rules: Rules
    prompts_to_draw_from: int


def _opening(place: str) -> str:
    return f"on {place}, " if place else ""


def of_ruling(ruling: Ruling, comparison: Comparison, setting: Setting) -> str:
    change = ruling.change
    if change is None:
        return comparing.lacking(ruling.lack, comparison, setting.places) if ruling.lack else ""
    figures = comparing.figures(change, comparison, setting.places)
    sentence = f"{_opening(setting.places.of(change))}{_finding(ruling, change, comparison, setting.rules)}: {figures}."
    return f"{sentence} {_cure(ruling, change, comparison, setting)}" if ruling.doubt else sentence


def _finding(ruling: Ruling, change: Change, comparison: Comparison, rules: Rules) -> str:
    new, old = comparison.new, comparison.old
    size = gap(change.measure, rules.margin) if change.measure is Measure.KAPPA else f"{100 * rules.margin:g} points"
    if ruling.outcome is Outcome.FAIL:
        return f"{new} is worse than {old} by over {size}" if rules.max_drop else f"{new} is worse than {old}"
    if ruling.outcome is Outcome.PASS:
        return f"a loss of over {size} against {old} is ruled out for {new}"
    return f"a loss of over {size} against {old} is not ruled out for {new}"


def _cure(ruling: Ruling, change: Change, comparison: Comparison, setting: Setting) -> str:
    judge, item = change.source.judge, item_of(change.measure)
    if ruling.doubt is Doubt.OTHER_PROMPTS:
        of_what = f"the {item}s" if change.measure in (Measure.ACCURACY, Measure.KAPPA) else "the old one's prompts"
        return (
            f"{comparison.new} and {comparison.old} share {percent(change.shared)} of {of_what}, and must share 95%. "
            "Run and label both on the rest."
        )
    if ruling.doubt is Doubt.UNCLEAR_SCALE and change.source.is_judge_alone:
        return f"{judge} states no scale. Give it one, or give its least passing score under [graders] cuts."
    if ruling.doubt is Doubt.UNCLEAR_SCALE:
        return "The ratings' scale is unclear, and so is the size of a point. Ingest them again with --scale LOW-HIGH."
    if ruling.doubt is Doubt.UNUSABLE:
        return f"{comparing.unusable(change)} Mend the judge, and {running.finish(setting.dataset, [str(judge)])}."
    reasons = {
        Doubt.JUDGE_ALONE: "A judge alone can be fooled, so it passes a checkpoint only with --trust-judge. ",
        Doubt.MODEL_LABELS: "A model's labels pass a checkpoint only with --trust-judge. ",
        Doubt.NOT_DRAWN: "These labels are not known to be a random sample. ",
        Doubt.JUDGE_DISAGREES: "The labels do not show that loss, but they are not known to be a random sample. ",
        Doubt.FEW_PROMPTS: f"Nothing passes on under {FEWEST_PROMPTS} prompts. ",
    }
    has_no_draw_yet = ruling.doubt not in (Doubt.FEW_PROMPTS, Doubt.WIDE_INTERVAL) or change.source.is_judge_alone
    labelled = 0 if has_no_draw_yet else change.prompts
    reason = reasons.get(ruling.doubt, "") if ruling.doubt else ""
    if change.source.is_judge_alone and ruling.doubt in (Doubt.FEW_PROMPTS, Doubt.WIDE_INTERVAL):
        return reason + _more_prompts(ruling.prompts_needed, change.prompts, setting.dataset)
    return reason + _more_labels(ruling.prompts_needed, labelled, item, setting)


def _about(count: int) -> str:
    two_digits = float(f"{count:.2g}")
    return f"{two_digits:,.0f}"


def _more_prompts(needed: int | None, has: int, dataset: Dataset) -> str:
    if needed is None:
        return "The change is so near to the limit that no likely number of prompts would settle it."
    ingest = command_on(dataset, "ingest", "FILE")
    return f"About {_about(needed - has)} more prompts would settle it. Add them with {ingest}, and judge them."


def _more_labels(needed: int | None, labelled: int, item: str, setting: Setting) -> str:
    dataset = setting.dataset
    if needed is None:
        return _more_prompts(None, labelled, dataset)
    prompts = "prompt" if needed - labelled == 1 else "prompts"
    opening = f"About {_about(needed - labelled)} more labelled {prompts} would settle it."
    available = setting.prompts_to_draw_from
    if labelled >= available:
        return f"{opening} Add them with {command_on(dataset, 'ingest', 'FILE')}."
    items = dataset.pairs if item == "pair" else dataset.responses
    count = math.ceil(items * min(needed / available, 1))
    sample = command_on(dataset, "sample", "--count", str(count), "--of", f"{item}s")
    if needed > available:
        return f"{opening} Label all {available:,} that there are, which {sample} draws, and add more if need be."
    return f"{opening} Label what {sample} draws."


def of_floor(ruling: Ruling, floor: Floor, judge: str, setting: Setting) -> str:
    about = (
        f"{_opening(setting.places.name(None, floor.criterion))}the {_FIGURES.get(floor.name, floor.name)} of {judge}"
    )
    if floor.value is None:
        return f"{about} cannot be measured: the labels need both pass and fail."
    written = "{:.3f}".format if floor.name == "kappa" else percent
    bounds = "" if floor.low is None else f" ({written(floor.low)} to {written(floor.high)})"
    sentence = f"{about} is {written(floor.value)}{bounds}; the least allowed is {written(floor.least)}."
    if ruling.doubt is Doubt.RARE_CLASS:
        return f"{sentence} That rests on under ten labels of one kind. Label more, until ten pass and ten fail."
    if ruling.doubt is Doubt.FEW_PROMPTS:
        more = _more_labels(
            ruling.prompts_needed, floor.prompts, "pair" if floor.name == "accuracy" else "response", setting
        )
        prompts = counted(floor.prompts, "prompt")
        return f"{sentence} That is on {prompts}, and nothing passes on under {FEWEST_PROMPTS}. {more}"
    return sentence


def of_coverage(doubt: Doubt, coverage: Coverage, judge: str, item: str, places: Places) -> str:
    opening = _opening(places.name(None, coverage.criterion))
    if doubt is Doubt.ONE_ORDER:
        return (
            f"{judge} was judged in one order, on labels that are mostly on one side, so liking that side would pass "
            "for skill. Run the other order, or import it."
        )
    short = f" It falls short on {listed(coverage.thin_tasks)}." if coverage.thin_tasks else ""
    orders = ", in each order that it was asked" if item == "pair" else ""
    return (
        f"{opening}{judge} covers {percent(coverage.share)} of the labelled {item}s, and needs 95% of each task"
        f"{orders}.{short} Judge the rest, or give --task."
    )


def of_unlabelled_criteria(judge: str, criteria: tuple[str, ...]) -> str:
    return (
        f"{judge} also grades {listed(criteria, 30)}, with no labels to check it by. Label that, or give --criterion."
    )


def of_broken_version(version: Version) -> str:
    return (
        f"the version run last, {version.display_name}, has no usable reply. "
        "Mend its settings or go back to the old ones, and run it again."
    )


def of_unusable_replies(judge: str, share: float) -> str:
    return (
        f"the check unusable_verdicts failed: {percent(share)} of the replies of {judge} are errors or cannot be used. "
        "`judgelake check` says what to do."
    )


def of_failed_check(finding: Finding) -> str:
    return f"the check {finding.check} failed. {finding.summary} {finding.advice}"


def of_drift(judge: str, day: str, dataset: Dataset) -> str:
    return (
        f"{judge} was found to have changed on {day}, and its figures are from before that. "
        f'Give it a new "version" in its settings, and {running.finish(dataset, [judge])}.'
    )
