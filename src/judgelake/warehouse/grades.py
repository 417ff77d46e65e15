"""Labelled grades as matrices of grader versions by responses, for the Python models."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from judgelake.stats.basics import Array, ratio
from judgelake.stats.clusters import Clusters
from judgelake.stats.ranking import COVERAGE
from judgelake.warehouse.arrays import Columns, Relation, Rows, by_keys, matrix, numbers_of, taken

# An item is one response on one criterion, or one question of its checklist.
_ITEM = "hash(response_id, criterion, step) as item"
_LABEL_OF_A_MARK = """* exclude (says_yes) replace (
    coalesce(says_yes::double, human) as human, coalesce(says_yes, human_passes) as human_passes)"""
_MARKS = """dataset, response_id, criterion, judge, judge_version, step, mark,
    human_passes as is_yes, judge_passes as says_yes"""
_GRADE_OF_A_MARK = """* replace (
    coalesce(mark, score) as score,
    coalesce(mark, scaled_score) as scaled_score,
    if(mark is null, cut, null) as cut,
    if(mark is null, cut_origin, 'none') as cut_origin,
    case
        when step is null or (cell is null and mark is null and score is not null) then cell
        when is_yes then if(says_yes, 'true_pass', 'false_fail')
        else if(not says_yes, 'true_fail', 'false_pass')
    end as cell)"""
_LABELS = f"""{_ITEM}, hash(criterion) as criterion_key, hash(cluster_id) as prompt, hash(task) as task_key, human,
    human_passes as passes, is_held_out, cast(md5_number_lower(response_id) % 1000003 as double) as lot,
    md5_number_upper(response_id) as response"""
CUT_ORIGINS = (None, "given", "none", "chosen", "middle")
_OF_A_GRADE = {
    "is_graded": ("true", False),
    # A cut is chosen on one half of the prompts, and only the other half counts.
    "counts": ("cell is not null", False),
    # An unusable reply counts as the wrong class.
    "passes": ("coalesce(cell in ('true_pass', 'false_pass'), false)", False),
    "cut_origin": (f"cast(list_position({list(CUT_ORIGINS[1:])}, cut_origin) as tinyint)", 0),
    **{name: (name, np.nan) for name in ("score", "scaled_score", "price_usd", "cut")},
}


@dataclass(frozen=True)
class Grades:
    """One scope of one criterion, or of all of them."""

    about: dict[str, Any]
    versions: Rows
    responses: Rows
    cells: Rows

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.responses.prompt, self.responses.criterion_key)

    @cached_property
    def coverage(self) -> Array:
        """Of the labelled responses that any current grader graded, on the criterion where that is least."""
        wanted = self.cells.is_graded[self.versions.is_current].any(axis=0)
        own, of_all = (
            self.clusters.per_task(self.clusters.per_cell(v)) for v in (self.cells.is_graded & wanted, wanted)
        )
        return np.asarray(np.fmin.reduce(ratio(own, of_all), axis=1))

    @cached_property
    def set_aside(self) -> Array:
        counts = self.cells.counts
        classes = sum(
            ((self.responses.passes == side) | (self.cells.passes == side)).any(axis=1, where=counts) for side in (0, 1)
        )
        reasons = {
            "earlier_version": ~self.versions.is_current,
            "too_few_responses": ~(self.coverage >= COVERAGE),
            "fails_check": ~self.versions.may_contend,
            "one_class": np.asarray(classes) < 2,
        }
        return np.select(list(reasons.values()), [np.array(name, object) for name in reasons], np.array(None))

    @property
    def contenders(self) -> int:
        return list(self.set_aside).count(None)

    def among(self, which: Array, **about: Any) -> "Grades":
        which = np.flatnonzero(which)
        asked = self.cells.is_graded[:, which].any(axis=1)
        cells = Rows(**{name: values.take(which, axis=1)[asked] for name, values in vars(self.cells).items()})
        return Grades({**self.about, **about}, taken(self.versions, asked), taken(self.responses, which), cells)

    def in_scopes(self, tasks: dict[str, int]) -> list["Grades"]:
        """The widest first. A scope that nobody has graded is left out."""
        by_task = {task: self.responses.task_key == key for task, key in sorted(tasks.items())}
        scopes = {f"task:{task}": is_in for task, is_in in by_task.items()}
        if (is_held_out := self.responses.is_held_out).any():
            scopes |= {"held_out": is_held_out, "working": ~is_held_out}
            scopes |= {f"held_out:{task}": is_in & is_held_out for task, is_in in by_task.items()}
        is_graded = self.cells.is_graded.any(axis=0)
        narrower = ((scope, which) for scope, which in scopes.items() if is_graded[which].any())
        return [self, *(self._named(scope) if own.all() else self.among(own, scope=scope) for scope, own in narrower)]

    def _named(self, scope: str) -> "Grades":
        return replace(self, about={**self.about, "scope": scope})


def for_each(scopes: list[Grades], measure: Callable[[Grades], Columns]) -> Iterator[Columns]:
    """A scope that holds every response, as a dataset's only task does, is not measured again."""
    widest = measure(scopes[0])
    for grades in scopes:
        yield {**(widest if grades.cells is scopes[0].cells else measure(grades)), **grades.about}


def _by_question(labels: Relation, grades: Relation, marks: Relation) -> tuple[Relation, Relation]:
    """A response with a checklist gets a row for each question."""
    of_people = marks.select("dataset, response_id, criterion, step, human_passes as says_yes").distinct()
    labels = labels.join(of_people.set_alias("people"), "dataset, response_id, criterion", "left")
    of_judges = marks.select(_MARKS).set_alias("marks")
    grades = grades.join(of_judges, "dataset, response_id, criterion, judge, judge_version", "left")
    return labels.select(_LABEL_OF_A_MARK), grades.select(_GRADE_OF_A_MARK)


def criteria_of(labels: Relation, grades: Relation, marks: Relation, versions: Relation) -> Iterator[list[Grades]]:
    """From int_human_grades, int_grades, fct_marks and int_versions: each criterion's scopes, and those of all."""
    labels, grades = _by_question(labels, grades.filter("is_labelled"), marks)
    labels = labels.filter("not is_withheld").join(grades.select("dataset, criterion").distinct(), "dataset, criterion")
    of_grades = ", ".join(["version_key", _ITEM, *(f"{sql} as {name}" for name, (sql, _) in _OF_A_GRADE.items())])
    graded, judges = by_keys(grades, "dataset", columns=of_grades), by_keys(versions, "dataset")
    names = by_keys(
        labels.select("dataset, criterion, task, hash(criterion) as key, hash(task) as task_key").distinct(), "dataset"
    )
    for key, items in by_keys(labels, "dataset", columns=_LABELS).items():
        # In this order, a criterion's items lie together, and a prompt's within those.
        items = taken(items, np.lexsort((items.item, items.prompt, items.criterion_key)))
        rows, named = graded[key], names[key]
        keys, version = numbers_of(rows.version_key)
        own = taken(judges[key], judges[key].version_key.argsort())
        at, shape = (version, pd.Index(items.item).get_indexer(rows.item)), (len(keys), len(items.item))
        cells = Rows(
            **{name: matrix(*at, getattr(rows, name), shape, empty) for name, (_, empty) in _OF_A_GRADE.items()}
        )
        about = {"dataset": key[0], "criterion": None, "scope": "all"}
        whole = Grades(about, taken(own, np.isin(own.version_key, keys)), items, cells)
        criteria, tasks = (
            dict(zip(named.criterion, named.key, strict=True)),
            dict(zip(named.task, named.task_key, strict=True)),
        )
        for criterion, criterion_key in criteria.items():
            yield whole.among(items.criterion_key == criterion_key, criterion=criterion).in_scopes(tasks)
        if len(criteria) > 1:
            yield whole.in_scopes(tasks)
