"""A rubric, criterion by criterion."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from judgelake.advice.case import Case
from judgelake.wording.figures import is_known, listed
from judgelake.wording.tables import Table

MOST_JUDGES = 8


def has_several(case: Case) -> bool:
    return not case.is_of_pairs and case.where["criterion"] is None


def _rows(case: Case) -> pd.DataFrame:
    found = case.marts.mart("mart_grader_standings", "criterion, judge", scope=case.scope, is_current=True)
    return found.dropna(subset="criterion")


def unproven(case: Case, judge: str) -> list[str]:
    """The criteria on which it is not shown to agree with the labels beyond chance."""
    rows = _rows(case)
    working = rows[(rows["judge"] == judge) & rows["is_above_chance"] & rows["rank"].notna()]
    return [name for name in case.marts.criteria if name not in set(working["criterion"])]


def unlabelled(case: Case, judge: str) -> list[str]:
    """The criteria that it grades, and that have no labels to measure it by."""
    query = "select distinct criterion from fct_scores where dataset = $dataset and judge = $judge and is_current"
    return sorted(set(case.marts.sql(query, judge=judge)["criterion"]) - {"overall", *case.marts.criteria})


def picks(case: Case) -> dict[str, list[str]]:
    """For each judge that is the pick on some criteria, those criteria."""
    rows = _rows(case)
    return {str(judge): list(own["criterion"]) for judge, own in rows[rows["is_pick"]].groupby("judge")}


def split_headline(case: Case) -> str | None:
    """Where no one judge is the pick for all the criteria together."""
    if not (by_judge := picks(case)):
        return None
    lacking = [name for name in case.marts.criteria if not any(name in own for own in by_judge.values())]
    advice = "; ".join(f"{listed(own, 30)} with {judge}" for judge, own in by_judge.items())
    return f"Grade {advice}." + f" No judge is shown to work on {listed(lacking, 30)}." * bool(lacking)


def sentences(case: Case) -> Iterator[str]:
    rows, pick = _rows(case), case.pick
    worse = rows[(rows["judge"] == pick.judge) & ~rows["is_pick"] & ~rows["is_tied"] & rows["no_pick_reason"].isna()]
    for judge, own in picks(case).items():
        if better := [name for name in own if name in set(worse["criterion"])]:
            yield f"On {listed(better, 30)}, {judge} is measurably better than {pick.judge}."


def table(case: Case) -> Table:
    rows, judges = _rows(case), [row.judge for row in case.standings][:MOST_JUDGES]
    cells = {(row.criterion, row.judge): _cell(row) for row in rows.itertuples()}
    lines = tuple((name, *(cells.get((name, judge), "") for judge in judges)) for name in case.marts.criteria)
    note = (
        "Each cell is kappa, with its 95% interval: guessing gets 0, and full agreement 1. "
        "A * marks the pick, and a ? what is not shown to beat guessing."
    )
    return Table(("Criterion", *judges), lines, note)


def _cell(row: Any) -> str:
    bounds = f" ({row.kappa_low:.2f} to {row.kappa_high:.2f})" if is_known(row.kappa_low) else ""
    mark = " *" if row.is_pick else "" if row.is_above_chance else " ?"
    return f"{row.kappa:.2f}{bounds}{mark}" if is_known(row.kappa) else "?"
