"""Judging the labelled prompts in rounds, and stopping the judges that have lost."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import isnan
from statistics import fmean

import numpy as np

from judgelake.calls import asking, batching, judging
from judgelake.calls import plan as planning
from judgelake.calls.asking import Opinion
from judgelake.calls.dispatch import OutOfBudget, Tally
from judgelake.calls.labelled import Labelled, credit, items_for, labelled_pairs
from judgelake.calls.run import Run, Terms, started
from judgelake.calls.selection import Selection
from judgelake.calls.subjects import Subjects, chosen
from judgelake.errors import InputError
from judgelake.judges import scoring
from judgelake.judges.judge import Judge
from judgelake.judges.kinds.baselines import RULES
from judgelake.lake import compaction, stops
from judgelake.lake.current import fetch, snapshot
from judgelake.lake.schema import STOPS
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
    workspace: Workspace, warehouse: Warehouse, judges: Sequence[Judge], selection: Selection, terms: Terms
) -> dict[str, Tally]:
    with started(workspace, judges, "judge", terms) as run:
        with batching.office(run, judges, sends=False) as office:
            office.collect()
            office.report()
        _races(run, warehouse, judges, selection, terms.race_margin or 0)
    compaction.tidy(workspace.lake)
    return run.tallies


def _races(run: Run, warehouse: Warehouse, judges: Sequence[Judge], selection: Selection, margin: float) -> None:
    """Each dataset has a race of its own. Those that are left in it then finish all its items."""
    racers = [judge for judge in judges if judge.config.kind not in RULES and judge.rubric.mode != "listwise"]
    if len(racers) < 2:
        raise InputError(
            "a race needs two pairwise or pointwise judges, baselines aside. Add one, or leave out --race."
        )
    with snapshot(run.lake) as con, chosen(con, selection) as subjects:
        datasets = subjects.datasets
    heats = {name: _heats(run, Marts(warehouse, name), racers, _on(selection, name)) for name in datasets}
    for dataset in (name for name in datasets if not heats[name]):
        raise InputError(
            f'a race needs pairs that are labelled A or B, and "{dataset}" has none here. '
            "Name another --dataset, or leave out --race."
        )
    for dataset in datasets:
        own = _on(selection, dataset)
        stopped = _rounds(run, racers, own, heats[dataset], margin)
        _record(run, [judge for judge in racers if judge.name in stopped], own, stopped, len(heats[dataset]), margin)
        for wave in judging.waves([judge for judge in judges if judge.name not in stopped]):
            judging.fill(run, wave, own)


def _on(selection: Selection, dataset: str) -> Selection:
    return replace(selection, datasets=[dataset])


def _heats(run: Run, marts: Marts, judges: Sequence[Judge], selection: Selection) -> list[Heat]:
    """In the seeded order of the prompts, which is also the order of every other run."""
    with snapshot(run.lake, planning.MEMORY) as con, chosen(con, selection) as subjects:
        numbers, by_prompt = subjects.numbers("pairwise"), defaultdict(list)
        for pair in sorted(labelled_pairs(marts, subjects, judges), key=lambda pair: numbers[pair.id]):
            by_prompt[pair.prompt].append(pair)
    return list(by_prompt.values())


def _rounds(
    run: Run, judges: Sequence[Judge], selection: Selection, heats: list[Heat], margin: float
) -> dict[str, int]:
    """Returns the prompts after which each loser was stopped."""
    bets, stopped = Race(len(judges), margin), dict[str, int]()
    with snapshot(run.lake, planning.MEMORY) as con, chosen(con, selection) as subjects:
        for judge in judges:
            subjects.check_for(judge)
            for task in {pair.task for heat in heats for pair in heat}:
                scoring.check(judge, task)
        run.register(con, judges, subjects.datasets)
        with run.in_rounds("Racing", len(heats), "prompt") as advance:
            for start in range(0, len(heats), ROUND):
                some, running = heats[start : start + ROUND], np.flatnonzero(bets.is_running).tolist()
                accuracy = np.full((len(judges), len(some)), np.nan)
                accuracy[running] = _accuracies(run, subjects, [judges[n] for n in running], some, selection.samples)
                if any(isinstance(tally.stopped, OutOfBudget) for tally in run.tallies.values()):
                    break
                # One that broke down has not lost, and is reported as any failed judge is.
                bets.is_running &= [not run.has_stopped(judge) for judge in judges]
                stopped |= {judges[n].name: start + len(some) for n in bets.close_round(accuracy)}
                advance(len(some))
                if bets.is_running.sum() < 2:
                    break
    return {name: prompts for name, prompts in stopped.items() if prompts < len(heats)}


def _accuracies(
    run: Run, subjects: Subjects, judges: Sequence[Judge], heats: list[Heat], samples: int | None
) -> list[list[float]]:
    pairs = [pair for heat in heats for pair in heat]
    items = [{pair.id: items_for(subjects, judge, pair, samples) for pair in pairs} for judge in judges]
    questions = [(judge, [i for both in own.values() for i in both]) for judge, own in zip(judges, items, strict=True)]
    found = []
    for own, answers in zip(items, asking.opinions_from(run, questions), strict=True):
        remaining = iter(answers)
        opinions = {pair_id: [next(remaining) for _ in both] for pair_id, both in own.items()}
        found.append([_mean_credit(heat, opinions) for heat in heats])
    return found


def _mean_credit(heat: Heat, opinions: dict[str, list[list[Opinion]]]) -> float:
    attempted = [earned for pair in heat if not isnan(earned := credit(pair.label, opinions[pair.id]))]
    return fmean(attempted) if attempted else np.nan


def _record(
    run: Run, losers: Sequence[Judge], selection: Selection, stopped: dict[str, int], prompts: int, margin: float
) -> None:
    """A judge whose calls were all saved already has nothing to be stopped from."""
    rows = []
    for judge, rest in zip(losers, judging.read_saved(run, losers, selection), strict=True):
        if rest.missing_calls:
            about = {"dataset": selection.datasets[0], "judge": judge.name, "judge_version": judge.version}
            saved = {"calls_saved": rest.missing_calls, "saved_usd": rest.cost}
            rows.append({**about, **saved, "stopped_after": stopped[judge.name], "prompts": prompts, "margin": margin})
            after, calls = counted(stopped[judge.name], "prompt"), counted(rest.missing_calls, "call")
            say(printable(f"{judge.name} has lost. It was stopped after {after}, which saves {calls}."))
    with snapshot(run.lake) as con:
        query = f"with stopped({', '.join(STOPS.grain)}) as (values (?, ?, ?)) {stops.ATTEMPTED}"
        for row in rows:
            attempted = fetch(con, query, [row[name] for name in STOPS.grain])
            row["subjects"] = sum(each["subjects"] for each in attempted)
        known = fetch(con, f"select {', '.join(STOPS.columns)} from lake.stops")
    run.lake.commit("race", {STOPS: [row for row in rows if row not in known]})
