"""Labelled items, and what a judge's judgments of them earn. A race and a search for a prompt both count this way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from judgelake.judges.judge import Judge
from judgelake.runner.items import Item
from judgelake.runner.judgment import Judgment
from judgelake.runner.stored_items import StoredItems
from judgelake.warehouse.marts import Marts

_NO_ATTEMPT = ("error", "unsupported")
_PAIRS = """
    select pair_id as id, label, cluster_id as prompt, task, is_held_out, response_a_id, response_b_id
    from fct_pairs where dataset = $dataset and label in ('A', 'B')
        and not list_has_any(coalesce(labelled_by, []), $judges)
    order by pair_id"""


@dataclass(frozen=True, slots=True)
class Labelled:
    """A pair labelled A or B, or a response labelled pass or fail. Items that share a `prompt` are one draw."""

    id: str
    label: str
    prompt: str
    task: str
    is_held_out: bool
    response_ids: tuple[str, ...]


def of_row(row: Any, *response_ids: str) -> Labelled:
    return Labelled(row.id, row.label, row.prompt, row.task, row.is_held_out, response_ids)


def labelled_pairs(marts: Marts, stored: StoredItems, judges: Sequence[Judge]) -> list[Labelled]:
    """Those of the selection that have a winner, less any that these judges labelled or are shown as examples."""
    examples = {example.pair_id for judge in judges for example in judge.examples}
    rows = marts.sql(_PAIRS, judges=[judge.name for judge in judges]).itertuples(index=False)
    chosen = stored.numbers("pairwise")
    return [
        of_row(row, row.response_a_id, row.response_b_id) for row in rows if row.id in chosen and row.id not in examples
    ]


def items_for(stored: StoredItems, judge: Judge, labelled: Labelled, samples: int | None = None) -> list[Item]:
    """The pair itself, or each response by itself."""
    mode, taken = judge.rubric.mode, range(samples or judge.config.samples)
    ids = [labelled.id] if mode == "pairwise" else labelled.response_ids
    return [stored.item(mode, stored.numbers(mode)[each], taken) for each in ids]


def unrecorded(items: Sequence[Item]) -> list[Item]:
    return [replace(item, subject_id=None) for item in items]


def is_right(label: str, judgment: Judgment, cut: float = 0.5) -> float:
    """Of a verdict in one order, or of a score that passes from `cut` up. A tie earns half."""
    if judgment.value is None:
        return 0
    if label in ("pass", "fail"):
        return float((judgment.value >= cut) == (label == "pass"))
    return 0.5 if judgment.value == "tie" else float((judgment.value == label) == (judgment.order == "forward"))


def credit(label: str, judgments: Sequence[Sequence[Judgment]], cut: float = 0.5) -> float:
    """For the items of `items_for`. An unusable reply is wrong. NaN if nothing was attempted."""
    if len(judgments) == 1:
        earned = [is_right(label, each, cut) for each in judgments[0] if each.status not in _NO_ATTEMPT]
    else:
        better, worse = judgments if label == "A" else judgments[::-1]
        both = zip(better, worse, strict=True)
        earned = [_outscores(a, b) for a, b in both if a.status not in _NO_ATTEMPT and b.status not in _NO_ATTEMPT]
    return fmean(earned) if earned else float("nan")


def _outscores(better: Judgment, worse: Judgment) -> float:
    if better.value is None or worse.value is None:
        return 0
    return 0.5 if better.value == worse.value else float(better.value > worse.value)
