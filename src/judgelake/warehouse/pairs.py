"""The narrow table as matrices of judge versions by labelled pairs, for the Python models."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from judgelake.stats.basics import Array
from judgelake.stats.clusters import Clusters
from judgelake.warehouse.arrays import Relation, Rows, by_keys, matrix, numbers_of, taken

# A verdict's code. 0 is none.
A, B, TIE = 1, 2, 3


@dataclass(frozen=True)
class Outcomes:
    """`cells` has a matrix for each column that was asked for, and for `slots`, `correct` and `ties`."""

    basis: str
    versions: Rows
    pairs: Rows
    cells: Rows

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.pairs.cluster_key, self.pairs.task_key)

    @property
    def n(self) -> Array:
        """The orders in which each version attempted each pair."""
        return np.asarray(self.cells.slots)

    @cached_property
    def y(self) -> Array:
        """What it earned of those. On the decisive basis, saying tie earns half."""
        return np.asarray(self.cells.correct + self.cells.ties / 2 if self.basis == "decisive" else self.cells.correct)

    @property
    def draw(self) -> Array:
        return -np.round(self.y @ self.pairs.lot, 3)

    def of_versions(self, which: Array) -> "Outcomes":
        return Outcomes(self.basis, taken(self.versions, which), self.pairs, taken(self.cells, which))

    def on_pairs(self, which: Array, basis: str | None = None) -> "Outcomes":
        if which.dtype == bool and which.all():
            return Outcomes(basis or self.basis, self.versions, self.pairs, self.cells)
        cells = Rows(**{name: np.ascontiguousarray(values[:, which]) for name, values in vars(self.cells).items()})
        return Outcomes(basis or self.basis, self.versions, taken(self.pairs, which), cells)

    def on_basis(self, basis: str, among: Array | bool = True) -> "Outcomes":
        return self.on_pairs(among & (~self.pairs.is_tie | (basis == "strict")), basis)


def code_of(column: str) -> str:
    return f"cast(case {column} when 'A' then {A} when 'B' then {B} when 'tie' then {TIE} else 0 end as tinyint)"


def datasets_of(items: Relation, versions: Relation, outcomes: Relation, **more: str) -> Iterator[tuple[str, Outcomes]]:
    """From int_items, int_versions and int_outcomes. `more` gives SQL for any other matrices."""
    wanted = {"slots": "cast(slots as tinyint)", "correct": "correct", "ties": "for_tie", **more}
    columns = ", ".join(f"{sql} as {name}" for name, sql in wanted.items())
    scored = outcomes.filter("is_scored and slots > 0").select(f"version_key, pair_key, {columns}")
    cells = by_keys(
        scored.join(versions.select("version_key, dataset"), "version_key"), "dataset", columns="* exclude (dataset)"
    )
    labelled, judges = (by_keys(table, "dataset", columns="* exclude (dataset)") for table in (items, versions))
    for key in labelled.keys() & judges.keys():
        pairs, own = (
            taken(labelled[key], labelled[key].pair_key.argsort()),
            taken(judges[key], judges[key].version_key.argsort()),
        )
        pairs.task_key = numbers_of(pairs.task)[1]
        found = cells.pop(key, None) or Rows(
            **{name: np.empty(0, int) for name in ("version_key", "pair_key", *wanted)}
        )
        at = (found.version_key - own.version_key[0], np.searchsorted(pairs.pair_key, found.pair_key))
        shape = (len(own.version_key), len(pairs.pair_key))
        matrices = Rows(**{name: matrix(*at, getattr(found, name), shape) for name in wanted})
        yield key[0], Outcomes("strict", own, pairs, matrices)


def scopes_of(
    datasets: Iterator[tuple[str, Outcomes]], scopes: Relation
) -> Iterator[tuple[list[dict[str, Any]], Outcomes]]:
    """Rows of int_scopes, with their outcomes. Scopes that hold the very same pairs come together."""
    by_dataset: dict[str, list[dict[str, Any]]] = {}
    for scope in scopes.to_arrow_table().to_pylist():
        by_dataset.setdefault(scope["dataset"], []).append(scope)
    for dataset, outcomes in datasets:
        alike: dict[tuple[str, bytes], list[dict[str, Any]]] = {}
        keys = dict(zip(outcomes.pairs.task, outcomes.pairs.task_key, strict=True))
        for scope in by_dataset.get(dataset, ()):
            held = np.packbits(_is_in(outcomes.pairs, scope, [keys[task] for task in scope["tasks"]]))
            alike.setdefault((scope["measured_as"], held.tobytes()), []).append(scope)
        for (basis, packed), same in alike.items():
            is_in = np.unpackbits(np.frombuffer(packed, np.uint8), count=len(outcomes.pairs.pair_key)).astype(bool)
            yield same, outcomes.on_basis(basis, is_in)


def _is_in(pairs: Rows, scope: dict[str, Any], task_keys: list[int]) -> Array:
    subsets = {"whole": True, "common": pairs.is_common, "held_out": pairs.is_held_out, "working": ~pairs.is_held_out}
    return np.asarray(np.isin(pairs.task_key, task_keys) & subsets[scope["subset"]])


def key_of(scope: dict[str, Any]) -> dict[str, str]:
    return {name: scope[name] for name in ("dataset", "scope", "basis")}
