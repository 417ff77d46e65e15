"""Formats that are told apart by their columns."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from judgelake.ingest.batch import Batch, Format
from judgelake.ingest.options import Options
from judgelake.ingest.reading.blocks import Block
from judgelake.ingest.reading.columns import Columns, resolve, without
from judgelake.ingest.reading.row import Row
from judgelake.ingest.reading.source import Source


@dataclass(frozen=True)
class TableFormat:
    name: str
    columns: Columns
    # Any one of these sets of columns is enough. "a|b" is either column.
    needs: Sequence[str]
    load_row: Callable[[Row, Batch], object]
    dataset: str | None = None
    holds_results: bool = False
    load_block: Callable[[Block, Batch], bool] | None = None

    def present(self, names: Sequence[str], options: Options) -> Collection[str]:
        """The name "criteria" stands for any of the columns that --criteria or --scores names."""
        rest = without(names, options.named_columns)
        present = list(resolve(rest, self.columns, options.map, strict=False))
        return [*present, "criteria"] if len(rest) < len(names) else present

    def missing(self, names: Sequence[str], options: Options) -> list[str]:
        present = self.present(names, options)
        gaps = [_unmet(needs, set(present)) for needs in self.needs]
        return gaps[0] if all(gaps) else []

    def as_format(self) -> Format:
        def load(source: Source, batch: Batch) -> None:
            batch.each_row(
                source, self.columns, lambda row: self.load_row(row, batch), bool(self.dataset), self.load_block
            )

        def detect(source: Source, options: Options) -> bool:
            return not self.missing(source.columns, options)

        return Format(self.name, detect, load, self.dataset, self.holds_results)


def exactly(*names: str) -> Columns:
    return dict.fromkeys(names, ())


def _unmet(needs: str, present: set[str]) -> list[str]:
    return [need for need in needs.split() if present.isdisjoint(need.split("|"))]
