"""Generators' figures, and the outcomes behind a comparison of two of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgelake.advice.decisions.checkpoints import EACH_OTHER, Judged, Outcomes
from judgelake.advice.decisions.comparison import Change, Measure, Source
from judgelake.advice.decisions.details import UnevenErrors, Unranked
from judgelake.advice.decisions.generators import Figure, Generator, Generators
from judgelake.advice.evidence.watching import read_unusable
from judgelake.stats import strengths
from judgelake.stats.basics import Array
from judgelake.stats.ranking import COVERAGE
from judgelake.warehouse.marts import Marts

# The judges whose `overall` is only the weighted total of their criteria.
_TOTALS = """
    select judge from fct_scores where dataset = $dataset and is_current
    group by all having not bool_or(criterion = 'overall')"""
# A score of 0 or 1 only repeats the pass rate.
_FIGURES = f"""(
    with figures as (
        select dataset, task, 'pass' as measure, criterion, method, judge, generator, rate as value, ci_low, ci_high,
            rate as share, labels, labels_saved, stretch
        from mart_generator_rate where measure = 'pass'
        union all by name
        select *, 'score' as measure, mean as value, (mean - scale_low) / (scale_high - scale_low) as share
        from mart_generator_scores
        union all by name
        select *, 'strength' as measure, 'overall' as criterion, strength as value,
            1 / (1 + pow(10, (1000 - strength) / 400)) as share
        from mart_generator_strength where strength is not null
    ),
    sides as (
        select task, criterion, measure = 'win' as is_of_pairs, unnest([generator, opponent]) as generator, outcome
        from fct_generator_outcomes where dataset = $dataset and judge is null
    ),
    labelled as (select * exclude (outcome), count(outcome) / count(*) as labelled_share from sides group by all),
    compared as (
        select *, measure = 'strength' as is_of_pairs,
            max(share) over own - min(share) over own > 1e-9 or count(*) over own = 1 as stands_apart
        from figures where dataset = $dataset and share is not null
        window own as (partition by task, criterion, method, judge, generator)
    )
    select *, criterion = 'overall' and method = 'judge' and judge in ({_TOTALS}) as is_total
    from compared join labelled using (task, criterion, is_of_pairs, generator)
    qualify measure != 'score' or bool_or(stands_apart) over (partition by task, criterion, method, judge))"""
# A pair is turned so that each generator has a row of its own side.
_OUTCOMES = """
    with own as (
        from fct_generator_outcomes
        where dataset = $dataset and criterion = $criterion and measure = $measure and coalesce(task = $task, true)
            and {}
    ),
    sides as (
        select *, false as is_turned from own where list_contains($names, generator)
        union all
        select * replace (opponent as generator, generator as opponent, 1 - outcome as outcome), true from own
        where list_contains($names, opponent)
    )
    select hash(item_id, is_turned) as item, hash(cluster_id) as prompt, task, judge,
        list_position($names, generator) - 1 as place, generator = $names[-1] as is_new,
        if(list_contains($names, opponent), $each_other, (hash(opponent) >> 1)::bigint) as opponent,
        outcome, coalesce(grade, if(measure = 'win', outcome, null)) as value, unusable, is_drawn::double as is_drawn,
        has_clear_scale, is_model_labelled
    from sides order by item"""
_STRENGTHS = """
    with strengths as (from mart_generator_strength where dataset = $dataset)
    select gaps.task, gaps.method, gaps.judge, p_value, old.strength as before, new.strength as after,
        least(old.labels, new.labels) as labels, if(generator_a = $new, 1, -1) as sign, gap, gaps.ci_low, gaps.ci_high
    from mart_generator_gaps as gaps
    join strengths as old on (old.task, old.method, old.generator) = (gaps.task, gaps.method, $old)
        and old.judge is not distinct from gaps.judge
    join strengths as new on (new.task, new.method, new.generator) = (gaps.task, gaps.method, $new)
        and new.judge is not distinct from gaps.judge
    where gaps.dataset = $dataset and measure = 'strength' and gaps.ci_low is not null
        and $new in (generator_a, generator_b) and $old in (generator_a, generator_b)"""
_UNRATED = """
    select generator, avg(rate) as share from mart_generator_rate
    semi join (from mart_generator_strength where strength is null) using (dataset, task, method, generator)
    where dataset = $dataset and measure = 'win' and coalesce(task = $task, true) group by all"""
_UNRANKED = """(
    select distinct dataset, task, method, judge, problem from mart_generator_strength where problem is not null
    union all
    select dataset, task, method, judge, null from mart_generator_strength
    group by all having count(distinct group_name) > 1)"""


@dataclass(frozen=True)
class Focus:
    """One criterion, task or judge, or else all. With `method`, only the figures of that one source."""

    criterion: str | None = None
    task: str | None = None
    judge: str | None = None
    method: str | None = None

    def has(self, each: Figure) -> bool:
        is_on_it = self.criterion in (None, each.criterion) and self.task in (None, each.task)
        is_by_it = self.method in (None, each.method) and (each.judge is None or self.judge in (None, each.judge))
        return is_on_it and is_by_it


def read_generators(marts: Marts, focus: Focus, with_totals: bool = False) -> Generators:
    order = marts.records(Generator, "dim_generators", "place, generator")
    if not order:
        return Generators((), ())
    figures = [figure for figure in marts.records(Figure, _FIGURES) if focus.has(figure)]
    kept = tuple(figure for figure in figures if with_totals or focus.criterion or not figure.is_total)
    return Generators(order, kept, _unrated(marts, focus))


def _unrated(marts: Marts, focus: Focus) -> dict[str, float]:
    rates = marts.arrow(_UNRATED, task=focus.task).to_pylist() if focus.criterion in (None, "overall") else []
    return {row["generator"]: row["share"] for row in rates}


def read_prompts_of_each(marts: Marts, focus: Focus) -> Counter[str]:
    query = """
        select generator, count(distinct prompt_id) as prompts from fct_responses
        where dataset = $dataset and generator is not null and coalesce(task = $task, true) group by all"""
    return Counter({row["generator"]: row["prompts"] for row in marts.arrow(query, task=focus.task).to_pylist()})


def read_uneven_errors(marts: Marts, focus: Focus) -> tuple[UnevenErrors, ...]:
    rows = marts.records(UnevenErrors, "mart_grader_errors", "judge, criterion, task, generator", differs=True)
    return tuple(row for row in rows if focus.criterion in (None, row.criterion) and focus.task in (None, row.task))


def read_unranked(marts: Marts, focus: Focus) -> tuple[Unranked, ...]:
    rows = marts.records(Unranked, _UNRANKED, "task, method desc, judge, problem")
    return tuple(row for row in rows if focus.criterion in (None, "overall") and focus.task in (None, row.task))


def read_outcomes(marts: Marts, focus: Focus, names: Sequence[str], with_totals: bool = False) -> list[Outcomes]:
    """The last of the `names` is the new one. `with_totals` adds the judges' overall scores to any one criterion."""
    kinds = marts.arrow(
        """select distinct criterion, measure from fct_generator_outcomes
        where dataset = $dataset and judge is null
            and (coalesce(criterion = $criterion, true) or (criterion = 'overall' and $with_totals))
        order by all""",
        criterion=focus.criterion,
        with_totals=with_totals,
    )
    totals, failing = set(marts.values(_TOTALS)), set(read_unusable(marts))
    found = []
    for kind in kinds.to_pylist():
        about = {**kind, "task": focus.task, "names": list(names), "each_other": EACH_OTHER}
        labels = marts.arrow(_OUTCOMES.format("judge is null"), **about)
        if not labels.num_rows:
            continue
        outcomes = _of_labels(kind["criterion"], labels, is_of_pairs=kind["measure"] == "win")
        is_total = kind == {"criterion": "overall", "measure": "pass"} and not focus.criterion and not with_totals
        left_out = totals if is_total and np.isnan(outcomes.label).all() else set()
        if _needs_judges(outcomes, focus):
            judged = marts.arrow(_OUTCOMES.format("coalesce(judge = $by, judge is not null)"), **about, by=focus.judge)
            judges = _of_judges(labels, judged, failing, is_of_pairs=kind["measure"] == "win")
            outcomes = replace(outcomes, judges=tuple(each for each in judges if each.judge not in left_out))
        if kind["measure"] == "win":
            outcomes = replace(outcomes, strengths=tuple(_strengths(marts, names[-1], names[0])))
        if focus.criterion not in (None, kind["criterion"]):
            outcomes = replace(outcomes, label=np.full(len(outcomes.label), np.nan))
        found.append(_according_to(outcomes, focus.method))
    return found


def _needs_judges(outcomes: Outcomes, focus: Focus) -> bool:
    """A lake may hold millions of verdicts, which add nothing where every pair has a label."""
    sides = [np.isfinite(outcomes.label[outcomes.is_new == is_new]) for is_new in (False, True)]
    is_all_labelled = all(labelled.sum() >= COVERAGE * max(len(labelled), 1) for labelled in sides)
    return outcomes.opponent is None or not is_all_labelled or outcomes.is_model_labelled or focus.judge is not None


def _according_to(outcomes: Outcomes, method: str | None) -> Outcomes:
    nothing = np.full(len(outcomes.label), np.nan)
    if method == "labels":
        return replace(outcomes, judges=(), is_drawn=nothing)
    if method == "corrected":
        return replace(outcomes, label=np.where(outcomes.is_drawn == 1, outcomes.label, np.nan))
    return replace(outcomes, label=nothing) if method == "judge" else outcomes


def _column(rows: pa.Table, name: str) -> Array:
    return np.asarray(rows[name].to_numpy(zero_copy_only=False))


def _of_labels(criterion: str, rows: pa.Table, is_of_pairs: bool) -> Outcomes:
    return Outcomes(
        criterion=criterion,
        task=_column(rows, "task").astype(str),
        prompt=np.unique(_column(rows, "prompt"), return_inverse=True)[1],
        is_new=_column(rows, "is_new"),
        window=_column(rows, "place"),
        label=_column(rows, "value"),
        is_drawn=_column(rows, "is_drawn"),
        opponent=_column(rows, "opponent") if is_of_pairs else None,
        has_clear_scale=bool(_column(rows, "has_clear_scale").all()),
        is_model_labelled=bool(_column(rows, "is_model_labelled").any()),
    )


def _of_judges(labels: pa.Table, judged: pa.Table, failing: set[str], is_of_pairs: bool) -> Iterator[Judged]:
    items = _column(labels, "item")
    for judge in sorted(judged["judge"].unique().to_pylist()):
        own = judged.filter(pc.field("judge") == judge)
        value, passes, unusable = np.full((3, len(items)), np.nan)
        places = np.searchsorted(items, _column(own, "item"))
        value[places], passes[places] = _column(own, "value"), _column(own, "outcome")
        unusable[places] = _column(own, "unusable")
        has_clear_scale = bool(_column(own, "has_clear_scale").all())
        is_binary = np.isin(value[np.isfinite(value)], (0, 1)).all()
        goes_by_passes = not is_of_pairs and np.isfinite(passes).any() and (is_binary or not has_clear_scale)
        yield Judged(judge, value, unusable, passes if goes_by_passes else None, has_clear_scale, judge in failing)


def _strengths(marts: Marts, new: str, old: str) -> Iterator[Change]:
    """Each gap is put as the chance to win a meeting, less a half."""
    for row in marts.arrow(_STRENGTHS, new=new, old=old).to_pylist():
        lead, low, high = _as_chances(row)
        yield Change(
            measure=Measure.STRENGTH,
            before=row["before"],
            after=row["after"],
            lead=lead,
            low=low,
            high=high,
            standard_error=(high - low) / 4,
            p_value=row["p_value"],
            prompts=row["labels"] or strengths.FEWEST_PROMPTS,
            items=row["labels"] or 0,
            task=row["task"],
            source=Source.of_method(row["method"], row["judge"]),
            is_paired=False,
        )


def _as_chances(row: dict[str, Any]) -> list[float]:
    ends = sorted(row["sign"] * row[name] for name in ("ci_low", "ci_high"))
    return [1 / (1 + 10 ** (-points / 400)) - 0.5 for points in (row["sign"] * row["gap"], *ends)]
