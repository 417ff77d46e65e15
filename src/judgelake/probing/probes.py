"""Showing judges a response beside an altered copy, and saving which one won."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from judgelake.content import Content, Image, identity, to_parts
from judgelake.errors import InputError, suggest
from judgelake.judges import scoring
from judgelake.judges.judge import Judge
from judgelake.lake.current import snapshot
from judgelake.lake.schema import PROBES as PROBE_ROWS
from judgelake.lake.store import Lake
from judgelake.probing.alterations import PROBES, Original
from judgelake.probing.items import one_response_each
from judgelake.runner.cache import SavedReply
from judgelake.runner.estimate import Estimate, estimate_for
from judgelake.runner.items import Item
from judgelake.runner.judging import judge_items
from judgelake.runner.judgment import Judgment, criteria_in
from judgelake.runner.runner import Runner

USUAL_PROMPTS = 100


@dataclass(frozen=True)
class Choice:
    """`skipped` holds a probe's name, or TASK:PROBE. Without `only`, all the probes are tried."""

    dataset: str
    tasks: Sequence[str] = ()
    prompts: int = USUAL_PROMPTS
    only: Sequence[str] = ()
    skipped: Sequence[str] = ()

    def probes_for(self, task: str) -> list[str]:
        return [name for name in self.only or PROBES if {name, f"{task}:{name}"}.isdisjoint(self.skipped)]


@dataclass(frozen=True)
class Trial:
    place: int
    item: Item
    probe: str
    altered: Content


def estimates(lake: Lake, judges: Sequence[Judge], choice: Choice) -> list[Estimate]:
    trials = list(_trials(lake, choice, saves_images=False))
    return [estimate_for(lake, judge, _items(judge, choice.dataset, trials)) for judge in judges]


def try_on(runner: Runner, judges: Sequence[Judge], choice: Choice) -> list[str]:
    """Returns the judges that have results."""
    lake = runner.lake
    trials = list(_trials(lake, choice, saves_images=True))
    by_item = judge_items(runner, [(judge, _items(judge, choice.dataset, trials)) for judge in judges])
    judgments = [[judgment for each in own for judgment in each] for own in by_item]
    rows = []
    for judge, own in zip(judges, judgments, strict=True):
        about = {"dataset": choice.dataset, "judge": judge.name, "judge_version": judge.version}
        criteria = criteria_in(own)
        apart = [] if scoring.has_one_score(judge, criteria) else sorted(criteria)
        for trial, first, second in zip(trials, own[::2], own[1::2], strict=True):
            rows += [{**about, **row} for row in _rows(judge, trial, first, second, apart)]
    lake.commit("probe", {PROBE_ROWS: rows}, {"datasets": [choice.dataset]})
    return sorted({row["judge"] for row in rows})


def _trials(lake: Lake, choice: Choice, saves_images: bool) -> Iterator[Trial]:
    for name in {name.rpartition(":")[2] for name in (*choice.only, *choice.skipped)} - PROBES.keys():
        raise InputError(f'there is no probe "{name}". {suggest(name, PROBES)}')
    with snapshot(lake) as con:
        items = one_response_each(con, choice.dataset, choice.tasks, choice.prompts)
    if not items:
        raise InputError(f'"{choice.dataset}" has no responses with content to alter.')
    for task, of_task in groupby(sorted(items, key=lambda item: item.subject.task), lambda item: item.subject.task):
        own = list(of_task)
        for place, item in enumerate(own):
            original = _original(lake, item, [*own[place + 1 :], *own[:place]])
            for name in choice.probes_for(task):
                altered = PROBES[name].alter(original)
                if altered is None or identity(altered) == identity(original.response):
                    continue
                for image in altered.images if saves_images else ():
                    lake.add_image(image.sha256 or "", image.data)
                yield Trial(place, item, name, _without_bytes(altered))


def _original(lake: Lake, item: Item, others: list[Item]) -> Original:
    """A prompt that reads the same would make the other response no worse."""
    prompt = item.subject.prompt
    other = next((each.subject.responses[0] for each in others if each.subject.prompt != prompt), Content())
    return Original(prompt, _with_bytes(lake, item.subject.responses[0]), _with_bytes(lake, other))


def _with_bytes(lake: Lake, content: Content) -> Content:
    return Content(replace(p, data=lake.image(p.sha256 or "")) if isinstance(p, Image) else p for p in content)


def _without_bytes(content: Content) -> Content:
    return Content(Image(part.sha256) if isinstance(part, Image) else part for part in content)


def _items(judge: Judge, dataset: str, trials: list[Trial]) -> list[Item]:
    """Each trial gives two judgments: of the original and of the copy, or of the pair in its two orders."""
    if judge.rubric.mode == "listwise":
        raise InputError(f'"{judge.name}" picks from a list. Probes take a pairwise or a pointwise judge.')
    items = []
    for trial in trials:
        both = (trial.item.subject.responses[0], trial.altered)
        shown = (both[:1], both[1:]) if judge.rubric.mode == "pointwise" else (both,)
        items += [Item(dataset, replace(trial.item.subject, responses=each), trial.place) for each in shown]
    return items


def _rows(
    judge: Judge, trial: Trial, first: Judgment, second: Judgment, criteria: Sequence[str]
) -> list[dict[str, Any]]:
    """None for a trial that the judge cannot take, or whose calls failed. `criteria` are those to keep apart."""
    if {first.status, second.status} & {"error", "unsupported"}:
        return []
    about = {"probe": trial.probe, "prompt_id": trial.item.prompt_id, "response_id": trial.item.subject_id}
    about_copy = {"altered": to_parts(trial.altered), "limit_rate": PROBES[trial.probe].limit}

    def row(order: str, criterion: str | None, wins: float | None, calls: Sequence[SavedReply]) -> dict[str, Any]:
        reading = {"shown_order": order, "criterion": criterion, "copy_wins": wins}
        return {**about, **about_copy, **reading, "call_ids": [call.call_id for call in calls]}

    if judge.rubric.mode == "pairwise":
        return [
            row("forward", None, {"A": 0.0, "tie": 0.5, "B": 1.0}.get(first.value), first.replies),
            row("reverse", None, {"A": 1.0, "tie": 0.5, "B": 0.0}.get(second.value), second.replies),
        ]
    calls = (*first.replies, *second.replies)
    if not criteria:
        return [row("none", None, _wins(first.value, second.value), calls)]
    return [row("none", name, wins, calls) for name, wins in _wins_by_criterion(first, second, criteria).items()]


def _wins(original: float | None, copy: float | None) -> float | None:
    if original is None or copy is None:
        return None
    return 0.5 if copy == original else float(copy > original)


def _wins_by_criterion(original: Judgment, copy: Judgment, criteria: Sequence[str]) -> dict[str, float | None]:
    """A wrong answer may be as polite as the right one, so a tie is no fault while another criterion marks it down."""
    before, after = scoring.by_criterion(original.readings), scoring.by_criterion(copy.readings)
    wins = {name: _wins(before.get(name), after.get(name)) for name in criteria}
    is_caught = 0 in wins.values()
    return {name: 0.0 if is_caught and own == 0.5 else own for name, own in wins.items()}
