"""Judging the labelled prompts in rounds, and stopping the judges that have lost."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from math import isnan
from statistics import fmean

import numpy as np

from judgelake.errors import InputError
from judgelake.judges import scoring
from judgelake.judges.judge import Judge
from judgelake.judges.kinds.baselines import RULES
from judgelake.lake import compaction, stops
from judgelake.lake.current import fetch, snapshot
from judgelake.lake.schema import STOPS
from judgelake.runner import judging
from judgelake.runner.batches import open_batches
from judgelake.runner.budget import OutOfBudget
from judgelake.runner.items import Item
from judgelake.runner.judgment import Judgment
from judgelake.runner.labelled import Labelled, credit, items_for, labelled_pairs
from judgelake.runner.progress import Tally
from judgelake.runner.runner import Runner, RunOptions, open_runner, waves
from judgelake.runner.selection import Selection
from judgelake.runner.stored_items import StoredItems, selected
from judgelake.stats.racing import ROUND, Race
from judgelake.warehouse.marts import Marts
from judgelake.warehouse.reader import Warehouse
from judgelake.wording.figures import counted
from judgelake.wording.notes import say
from judgelake.wording.tables import printable
from judgelake.workspace import Workspace

# The labelled pairs of one prompt.
Heat = list[Labelled]


def race(
    workspace: Workspace, warehouse: Warehouse, judges: Sequence[Judge], selection: Selection, options: RunOptions
) -> dict[str, Tally]:
    with open_runner(workspace, judges, "judge", options) as runner:
        with open_batches(runner, judges, sends=False) as batches:
            batches.collect()
            batches.report()
        _races(runner, warehouse, judges, selection, options.race_margin or 0)
    compaction.tidy(workspace.lake)
    return runner.tallies


def _races(runner: Runner, warehouse: Warehouse, judges: Sequence[Judge], selection: Selection, margin: float) -> None:
    """Each dataset has a race of its own. Those that are left in it then finish all its items."""
    called = [judge for judge in judges if not judge.members]
    racers = [judge for judge in called if judge.config.kind not in RULES and judge.rubric.mode != "listwise"]
    if len(racers) < 2:
        raise InputError(
            "a race needs two pairwise or pointwise judges, baselines aside. Add one, or leave out --race."
        )
    with selected(runner.lake, selection) as stored:
        datasets = stored.datasets
    heats = {name: _heats(runner, Marts(warehouse, name), racers, _on(selection, name)) for name in datasets}
    for dataset in (name for name in datasets if not heats[name]):
        raise InputError(
            f'a race needs pairs that are labelled A or B, and "{dataset}" has none here. '
            "Name another --dataset, or leave out --race."
        )
    for dataset in datasets:
        own = _on(selection, dataset)
        stopped = _rounds(runner, racers, own, heats[dataset], margin)
        _record(runner, [judge for judge in racers if judge.name in stopped], own, stopped, len(heats[dataset]), margin)
        for wave in waves([judge for judge in called if judge.name not in stopped]):
            judging.fill(runner, wave, own)
        judging.add_up(runner, judges, own)


def _on(selection: Selection, dataset: str) -> Selection:
    return replace(selection, datasets=[dataset])


def _heats(runner: Runner, marts: Marts, judges: Sequence[Judge], selection: Selection) -> list[Heat]:
    """In the seeded order of the prompts, which is also the order of every other run."""
    with selected(runner.lake, selection) as stored:
        numbers, by_prompt = stored.numbers("pairwise"), defaultdict(list)
        for pair in sorted(labelled_pairs(marts, stored, judges), key=lambda pair: numbers[pair.id]):
            by_prompt[pair.prompt].append(pair)
    return list(by_prompt.values())


def _rounds(
    runner: Runner, judges: Sequence[Judge], selection: Selection, heats: list[Heat], margin: float
) -> dict[str, int]:
    """Returns the prompts after which each loser was stopped."""
    bets, stopped = Race(len(judges), margin), dict[str, int]()
    with selected(runner.lake, selection) as stored:
        for judge in judges:
            stored.check_for(judge)
            for task in {pair.task for heat in heats for pair in heat}:
                scoring.check(judge, task)
        runner.register(stored.con, judges, stored.datasets)
        with runner.in_rounds("Racing", len(heats), "prompt") as advance:
            for start in range(0, len(heats), ROUND):
                some, running = heats[start : start + ROUND], np.flatnonzero(bets.is_running).tolist()
                accuracy = np.full((len(judges), len(some)), np.nan)
                accuracy[running] = _accuracies(runner, stored, [judges[n] for n in running], some, selection.samples)
                if any(isinstance(tally.stopped, OutOfBudget) for tally in runner.tallies.values()):
                    break
                # One that broke down has not lost, and is reported as any failed judge is.
                bets.is_running &= [not runner.has_stopped(judge) for judge in judges]
                stopped |= {judges[n].name: start + len(some) for n in bets.close_round(accuracy)}
                advance(len(some))
                if bets.is_running.sum() < 2:
                    break
    return {name: prompts for name, prompts in stopped.items() if prompts < len(heats)}


def _accuracies(
    runner: Runner, stored: StoredItems, judges: Sequence[Judge], heats: list[Heat], samples: int | None
) -> list[list[float]]:
    pairs = [pair for heat in heats for pair in heat]
    items = [_items_by_pair(stored, judge, pairs, samples) for judge in judges]
    questions = [(judge, list(chain(*own.values()))) for judge, own in zip(judges, items, strict=True)]
    found = []
    for own, answers in zip(items, runner.judge(questions), strict=True):
        remaining = iter(answers)
        judgments = {pair_id: list(islice(remaining, len(of_pair))) for pair_id, of_pair in own.items()}
        found.append([_mean_credit(heat, judgments) for heat in heats])
    return found


def _items_by_pair(stored: StoredItems, judge: Judge, pairs: Heat, samples: int | None) -> dict[str, list[Item]]:
    return {pair.id: items_for(stored, judge, pair, samples) for pair in pairs}


def _mean_credit(heat: Heat, judgments: dict[str, list[list[Judgment]]]) -> float:
    credits = [credit(pair.label, judgments[pair.id]) for pair in heat]
    attempted = [earned for earned in credits if not isnan(earned)]
    return fmean(attempted) if attempted else np.nan


def _record(
    runner: Runner, losers: Sequence[Judge], selection: Selection, stopped: dict[str, int], prompts: int, margin: float
) -> None:
    """A judge whose calls were all saved already has nothing to be stopped from."""
    rows = []
    for judge, rest in zip(losers, judging.read_saved(runner, losers, selection), strict=True):
        if rest.missing_calls:
            about = {"dataset": selection.datasets[0], "judge": judge.name, "judge_version": judge.version}
            saved = {"calls_saved": rest.missing_calls, "saved_usd": rest.cost}
            rows.append({**about, **saved, "stopped_after": stopped[judge.name], "prompts": prompts, "margin": margin})
            after, calls = counted(stopped[judge.name], "prompt"), counted(rest.missing_calls, "call")
            say(printable(f"{judge.name} has lost. It was stopped after {after}, which saves {calls}."))
    with snapshot(runner.lake) as con:
        query = f"with stopped({', '.join(STOPS.grain)}) as (values (?, ?, ?)) {stops.ATTEMPTED}"
        for row in rows:
            attempted = fetch(con, query, [row[name] for name in STOPS.grain])
            row["subjects"] = sum(each["subjects"] for each in attempted)
        known = fetch(con, f"select {', '.join(STOPS.columns)} from lake.stops")
    runner.lake.commit("race", {STOPS: [row for row in rows if row not in known]})
