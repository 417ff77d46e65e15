"""Labelled grades as matrices of grader versions by responses, for the Python models."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from judgelake.stats.basics import Array, ratio
from judgelake.stats.clusters import Clusters
from judgelake.stats.ranking import COVERAGE
from judgelake.warehouse.arrays import Relation, Rows, grouped, matrix, numbers_of, taken

_OF_A_RESPONSE = {
    "prompt": "hash(cluster_id)",
    "task": "task",
    "human": "human",
    "passes": "human_passes",
    "is_held_out": "is_held_out",
    "lot": "cast(md5_number_lower(response_id) % 1000003 as double)",
}
_OF_A_GRADE = {
    "is_graded": ("true", False),
    # A cut is chosen on one half of the prompts, and only the other half counts.
    "counts": ("cell is not null", False),
    # An unusable reply counts as the wrong class.
    "passes": ("coalesce(cell in ('true_pass', 'false_pass'), false)", False),
    **{name: (name, np.nan) for name in ("score", "scaled_score", "price_usd")},
}


@dataclass(frozen=True)
class Grades:
    """One criterion on one scope."""

    about: dict[str, Any]
    versions: Rows
    responses: Rows
    cells: Rows

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.responses.prompt)

    @cached_property
    def coverage(self) -> Array:
        """Of the labelled responses that any current grader graded."""
        wanted = self.cells.is_graded[self.versions.is_current].any(axis=0)
        return ratio((self.cells.is_graded & wanted).sum(axis=1), np.array(wanted.sum()))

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
        return np.select(list(reasons.values()), [np.array(name, object) for name in reasons], None)

    @property
    def contenders(self) -> int:
        return list(self.set_aside).count(None)

    def among(self, scope: str, which: Array) -> "Grades":
        asked = self.cells.is_graded[:, which].any(axis=1)
        cells = Rows(**{name: values[asked][:, which] for name, values in vars(self.cells).items()})
        return Grades({**self.about, "scope": scope}, taken(self.versions, asked), taken(self.responses, which), cells)


def criteria_of(grades: Relation, versions: Relation) -> Iterator[list[Grades]]:
    """From int_grades and int_versions. Each criterion comes with all its scopes, the widest first."""
    labelled = grades.filter("is_labelled")
    own = labelled.aggregate("criterion, version_key, any_value(cut) as cut, any_value(cut_origin) as cut_origin")
    graders = {
        tuple(about.values()): rows
        for about, rows in grouped(own.join(versions, "version_key"), "dataset", "criterion")
    }
    columns = [f"{sql} as response_{name}" for name, sql in _OF_A_RESPONSE.items()]
    columns += [f"{sql} as {name}" for name, (sql, _) in _OF_A_GRADE.items()]
    wanted = ", ".join(["version_key", "md5_number_upper(response_id) as response", *columns])
    for about, rows in grouped(labelled, "dataset", "criterion", columns=wanted):
        judges = graders[tuple(about.values())]
        _, first, response = np.unique(rows.response, return_index=True, return_inverse=True)
        at, shape = (numbers_of(rows.version_key)[1], response), (len(judges.version_key), len(first))
        responses = Rows(**{name: getattr(rows, f"response_{name}")[first] for name in _OF_A_RESPONSE})
        cells = Rows(
            **{name: matrix(*at, getattr(rows, name), shape, empty) for name, (_, empty) in _OF_A_GRADE.items()}
        )
        whole = Grades({**about, "scope": "all"}, taken(judges, judges.version_key.argsort()), responses, cells)
        scopes = {f"task:{task}": responses.task == task for task in sorted(set(responses.task))}
        if responses.is_held_out.any():
            scopes |= {"held_out": responses.is_held_out, "working": ~responses.is_held_out}
        yield [whole, *(whole.among(scope, which) for scope, which in scopes.items() if which.any())]
