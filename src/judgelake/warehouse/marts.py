"""One dataset of one build: all that the answer, a page or the report may read."""

import weakref
from contextlib import ExitStack
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd
import pyarrow as pa

from judgelake.errors import InputError, suggest
from judgelake.lake.current import Connection, scratch_database
from judgelake.warehouse.findings import Finding, findings_of
from judgelake.warehouse.reader import Warehouse, create_views
from judgelake.wording.commands import command

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Record = TypeVar("Record", bound="DataclassInstance")
_SCOPE_NAMES = {
    "all": "All tasks",
    "main": "All but the small tasks",
    "widest": "The most tasks that one judge covers",
    "shared": "Tasks that all judges share",
    "common": "Pairs that all judges attempted",
    "held_out": "Held-out prompts",
    "working": "All but the held-out prompts",
}
# Every query for items to show has this condition, so that nobody reads a held-out prompt while editing a judge.
IN_SIGHT = "prompt_id not in (select prompt_id from fct_prompts where dataset = $dataset and is_held_out)"
BASIS_MEANINGS = {
    "decisive": "Pairs labelled as a tie are left out. Saying tie earns half, and an unusable reply nothing.",
    "strict": "A judge's tie is right only on a pair labelled tie, and an unusable reply is wrong.",
}


def scope_name(scope: str) -> str:
    kind, _, task = scope.partition(":")
    if kind == "held_out" and task:
        return f"Held-out prompts of the task: {task}"
    return f"Task: {task}" if kind == "task" else _SCOPE_NAMES[scope]


def datasets_of(warehouse: Warehouse) -> list[str]:
    """Those with labels come first. One that holds only published scores has no prompts, but counts."""
    query = """
        select dataset from (
            select dataset, labelled_pairs as labels from mart_datasets
            union all select dataset, responses from mart_grader_standings
            union all select dataset, 0 from mart_benchmark_scores
        ) group by all order by sum(labels) > 0 desc, dataset"""
    return list(warehouse.sql(query)["dataset"])


def _selection(name: str, order: str, equal: dict[str, Any]) -> str:
    conditions = "".join(f" and {column} is not distinct from ${column}" for column in equal)
    return f"select * exclude (dataset) from {name} where dataset = $dataset{conditions} order by {order}"


def _frozen(row: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in row.items()}


@dataclass(frozen=True)
class Marts:
    warehouse: Warehouse
    dataset: str

    def mart(self, name: str, order: str = "all", **equal: Any) -> pd.DataFrame:
        return self.sql(_selection(name, order, equal), **equal)

    def records(self, kind: type[Record], name: str, order: str = "all", **equal: Any) -> tuple[Record, ...]:
        """The same rows as frozen records, with None for null. A field with a default needs no column."""
        rows = self.arrow(_selection(name, order, equal), **equal)
        wanted = [field.name for field in fields(kind) if field.name in rows.column_names]
        return tuple(kind(**_frozen(row)) for row in rows.select(wanted).to_pylist())

    def values(self, query: str, **parameters: Any) -> tuple[Any, ...]:
        """A query's first column."""
        return tuple(self.arrow(query, **parameters)[0].to_pylist())

    def sql(self, query: str, **parameters: Any) -> pd.DataFrame:
        """`$dataset` is this dataset."""
        create_views(self._con, self.warehouse, query)
        return self._con.execute(query, {"dataset": self.dataset, **parameters}).df()

    def arrow(self, query: str, **parameters: Any) -> pa.Table:
        create_views(self._con, self.warehouse, query)
        return self._con.sql(query, params={"dataset": self.dataset, **parameters}).to_arrow_table()

    @cached_property
    def _con(self) -> Connection:
        """An answer takes some sixty queries, and opening a database takes longer than most of them."""
        stack = ExitStack()
        weakref.finalize(self, stack.close)
        return stack.enter_context(scratch_database())

    def command(self, name: str, *words: str) -> str:
        return command(name, "--dataset", self.dataset, *words)

    def standings(self, scope: str, basis: str) -> pd.DataFrame:
        order = "rank nulls last, is_pick desc, accuracy desc nulls last, judge"
        return self.mart("mart_standings", order, scope=scope, basis=basis)

    def by_task(self, basis: str) -> pd.DataFrame:
        """The standings of each single task."""
        query = """
            select substr(scope, len('task:') + 1) as task, * exclude (dataset, scope) from mart_standings
            where dataset = $dataset and basis = $basis and starts_with(scope, 'task:')
            order by task, rank nulls last, judge"""
        return self.sql(query, basis=basis)

    @cached_property
    def findings(self) -> list[Finding] | None:
        return findings_of(self.warehouse, self.dataset)

    @cached_property
    def has_held_out(self) -> bool:
        return len(self.sql("select 1 from fct_prompts where dataset = $dataset and is_held_out limit 1")) > 0

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """The default first, and single tasks last."""
        return self.mart("mart_decisions", "basis, is_default_scope desc, contains(scope, ':'), scope")

    @property
    def bases(self) -> list[str]:
        return list(self.decisions["basis"].unique())

    def scopes(self, basis: str) -> list[str]:
        return list(self.decisions[self.decisions["basis"] == basis]["scope"])

    def decision(self, scope: str | None = None, basis: str | None = None) -> Any:
        """A row of mart_decisions. None while no judge has been run on a labelled pair."""
        if self.decisions.empty:
            return None
        basis = basis or self.bases[0]
        if basis not in self.bases:
            raise InputError(f'"{self.dataset}" has no results on the basis "{basis}". {suggest("", self.bases)}')
        scope = self.one_scope(scope, self.scopes(basis))
        return next(row for row in self.decisions.itertuples() if (row.scope, row.basis) == (scope, basis))

    def one_scope(self, wanted: str | None, scopes: list[str]) -> str:
        """The first is the default. A task may be given by its bare name."""
        if wanted and wanted not in scopes and f"task:{wanted}" not in scopes:
            raise InputError(f'"{self.dataset}" has no scope "{wanted}". {suggest(wanted, scopes)}')
        if not wanted:
            return scopes[0]
        return wanted if wanted in scopes else f"task:{wanted}"

    @cached_property
    def _graded(self) -> pd.DataFrame:
        return self.sql("""
            select distinct criterion, scope, is_default from mart_grader_standings
            where dataset = $dataset and is_current
            order by criterion, is_default desc, contains(scope, ':'), scope""")

    @property
    def criteria(self) -> list[str]:
        """Those on which a judge has graded labelled responses."""
        return list(self._graded["criterion"].dropna().unique())

    @cached_property
    def all_criteria(self) -> list[str]:
        """Those on which single responses have been graded or rated."""
        found = self.sql("""
            select criterion from fct_grades where dataset = $dataset
            union select criterion from fct_human_ratings where dataset = $dataset and response_id is not null
            order by all""")
        return list(found["criterion"])

    def graded_scopes(self, criterion: str | None) -> list[str]:
        names = self._graded["criterion"]
        return list(self._graded[names.isna() if criterion is None else names == criterion]["scope"])
