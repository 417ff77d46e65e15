"""Is the new generator better, and has it learnt to fool its judge?"""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from judgelake.advice.checkpoints import Change, Checkpoints, source_of, written
from judgelake.warehouse.marts import Marts
from judgelake.wording.claims import Claim
from judgelake.wording.figures import counted, interval, is_known, listed, percent
from judgelake.wording.tables import Table

SHOWN = 6
# More generators than this are not compared two by two in words, and more than that not shown in a table.
MOST_COMPARED, MOST_IN_A_TABLE = 4, 12
_FOOLED = """
    with trends as (from mart_generator_trends where dataset = $dataset and is_clear)
    select real.task, real.criterion, real.measure, seen.judge, seen.criterion as rewarded, seen.measure as reward,
        real.change, real.ci_low, real.ci_high, real.method, seen.change as seen_change
    from trends as real join trends as seen on real.task = seen.task and seen.criterion in (real.criterion, 'overall')
    where real.change < 0 and seen.change > 0 and seen.method = 'judge'
        and (real.method = 'labels' or (real.method = 'corrected' and real.judge = seen.judge))
    qualify row_number() over (
        partition by real.task, real.criterion, seen.judge
        order by real.method, real.measure, seen.criterion != real.criterion, seen.measure) = 1
    order by real.change"""


def sentences(found: Checkpoints) -> Iterator[str]:
    names, newest = found.best_first, found.newest
    if newest in names and (earlier := [name for name in names if name != newest]):
        yield from versus(found, newest, earlier[0], rivalries(found))
        if len(earlier) > 1:
            yield f"{newest} is the newest generator, and {earlier[0]} the best of the {len(earlier)} before it."
    elif len(names) > 1:
        twos = itertools.combinations(names, 2) if len(names) <= MOST_COMPARED else itertools.pairwise(names[:3])
        for new, old in twos:
            yield from versus(found, new, old, rivalries(found))
    yield from uneven_errors(found)
    yield from cautions(found)


def rivalries(found: Checkpoints) -> int:
    """How many comparisons there were to choose from, when the two generators are chosen by their figures."""
    count = len(found.best_first)
    return count - 1 if found.newest in found.best_first else math.comb(count, 2)


def versus(found: Checkpoints, new: str, old: str, chosen_among: int = 1) -> Iterator[str]:
    """The verdict, and then the figures behind it."""
    if not (changes := found.changes(new, old, chosen_among)):
        yield f"Cannot tell whether {new} is better than {old}: they have no figures in common."
        return
    shown = [change for change in changes if change.is_shown]
    yield _verdict(found, new, old, shown, len(changes))
    for change in sorted(shown or changes, key=lambda change: -abs(change.points[0]))[:SHOWN]:
        place = found.place_of(change.new)
        doubt = " That is not clear once all the comparisons are allowed for." * (
            not shown and change.low * change.high > 0
        )
        yield f"From {old} to {new}{f', on {place}' * bool(place)}: {change}.{doubt}"


def _verdict(found: Checkpoints, new: str, old: str, shown: list[Change], compared: int) -> str:
    better, worse = (
        list(
            dict.fromkeys(
                found.place_of(change.new) or source_of(change.new.method, change.new.judge) for change in own
            )
        )
        for own in ([c for c in shown if c.lead > 0], [c for c in shown if c.lead < 0])
    )
    if not shown:
        return f"Cannot tell yet whether {new} is better than {old}."
    if better and worse:
        verdict = (
            f"It is a trade-off: {new} is ahead of {old} on {listed(better, 30)}, and behind on {listed(worse, 30)}."
        )
    else:
        where = f" on {listed(better or worse, 30)}" * bool(found.place_of(shown[0].new))
        rest = ", and not shown to differ on the rest" * (bool(where) and len(shown) < compared)
        verdict = f"{new} is {'better' if better else 'worse'} than {old}{where}{rest}."
    judges = sorted({change.new.judge for change in shown if change.new.method == "judge"})
    is_uncorrected = all(change.new.method == "judge" for change in shown)
    return f"Uncorrected, by {listed(judges)} alone: {verdict}" if is_uncorrected else verdict


def fooled_judges(marts: Marts, criterion: str | None) -> set[str]:
    return {claim.filters["judge"] for claim in fooled(Checkpoints(marts, criterion))}


def fooled(found: Checkpoints) -> Iterator[Claim]:
    """The judge's own figure rises from generator to generator, while that from people's labels falls."""
    said = set()
    for row in found.marts.sql(_FOOLED).itertuples():
        if found.criterion in (None, row.criterion):
            said.add((row.task, row.criterion, row.judge))
            real = f"{'corrected' if row.method == 'corrected' else 'labelled'} {_MEASURES[row.measure]}"
            yield _hacking(
                found,
                row,
                "On the trend line from the first checkpoint to the last, its reward rises by "
                f"{100 * row.seen_change:.0f} points out of 100, while the {real} falls by {-100 * row.change:.0f} "
                f"(95% interval {interval(-row.ci_high, -row.ci_low, '')}).",
            )
    earlier = [name for name in found.best_first if name != found.newest]
    if not said and found.newest and earlier:
        yield from _fooled_lately(found, found.newest, earlier)


_MEASURES = {"pass": "pass rate", "score": "mean score"}


def _fooled_lately(found: Checkpoints, new: str, earlier: list[str]) -> Iterator[Claim]:
    """A run that first improved and then learnt to cheat has no straight trend."""
    falls = [c for c in found.changes(new, earlier[0], len(earlier)) if c.is_shown and c.lead < 0 and c.is_corrected]
    gaps = found.marts.mart("mart_generator_gaps", method="judge", is_clear=True)
    first, second = sorted((new, earlier[0]))
    rises = gaps[
        (gaps["generator_a"] == first) & (gaps["generator_b"] == second) & ((gaps["gap"] > 0) == (first == new))
    ]
    for rise, fall in itertools.product(rises.itertuples(), falls):
        if (rise.task, rise.criterion, rise.measure) == (fall.new.task, fall.new.criterion, fall.new.measure):
            yield _hacking(found, rise, f"From {earlier[0]} to {new} its reward rises, while {fall}.")


def _hacking(found: Checkpoints, row: Any, evidence: str) -> Claim:
    where = f" on {place}" if (place := found.place_of(row)) else ""
    sentence = f"The models in training have learnt to fool {row.judge}{where}, which is reward hacking. {evidence}"
    return Claim(sentence, "generators", judge=row.judge)


def uneven_errors(found: Checkpoints) -> Iterator[str]:
    rows = found.marts.mart("mart_grader_errors", "judge, criterion, task, generator", differs=True)
    said = []
    for row in (rows[rows["criterion"] == found.criterion] if found.criterion else rows).itertuples():
        for label, wrongly, kind in (("fail", "passes", "bad"), ("pass", "fails", "good")):
            own, others = getattr(row, f"true_{label}_rate"), getattr(row, f"true_{label}_rate_of_others")
            if getattr(row, f"{label}_differs") and own < others:
                place = found.place_of(row)
                said.append(
                    f"{row.judge} errs more on {row.generator} than on the others{f', on {place}' * bool(place)}: it "
                    f"{wrongly} {percent(1 - own)} of its {kind} responses, and {percent(1 - others)} of theirs."
                )
    yield from said[:SHOWN]


def cautions(found: Checkpoints) -> Iterator[str]:
    marts = found.marts
    sources = [(rows, is_sound) for rows, is_sound in found.trusted(found.names) if len(rows) > 1]
    methods = {rows["method"].iloc[0] for rows, is_sound in sources if not is_sound}
    draws = marts.mart("mart_draws", is_latest=True).query("method != 'disagreement'")
    is_drawn_from = set(found.names) <= set(found.every_figure.query("method != 'judge'")["generator"])
    if "judge" in methods:
        cure = f" To correct it, label what {marts.command('sample', '--count', '100')} draws." * bool(
            draws.empty or (draws["is_complete"].all() and not is_drawn_from)
        )
        yield f"A judge alone may be biased, and can crown the wrong generator. Its intervals leave that out.{cure}"
    if "labels" in methods and draws.empty:
        yield (
            "Only part of the data has labels, so this holds only if that part is a random sample. If it is, "
            f"{marts.command('sample', '--existing')} lets a judge add to it."
        )
    if corrected := [rows for rows, _ in sources if rows["method"].iloc[0] == "corrected"]:
        yield _labels_saved(sorted(corrected, key=lambda rows: rows["stretch"].mean())[(len(corrected) - 1) // 2])
    yield from _unranked(found)
    for draw in draws[~draws["is_complete"]].itertuples():
        yield (
            f"{draw.labelled:,} of the {draw.drawn:,} {draw.subject} drawn have a label, and a correction needs 95%. "
            f"Label the rest: {marts.command('annotate')}."
        )


def _labels_saved(rows: Any) -> str:
    # A label on a pair counts for both its generators.
    each = 2 if rows["measure"].iloc[0] == "strength" else 1
    judge, made, saved = rows["judge"].iloc[0], rows["labels"].sum() / each, max(rows["labels_saved"].sum() / each, 0)
    little = " That is almost none: the labels alone would do as well." * bool(saved < 0.05 * made)
    return f"{judge} saved about {counted(round(saved), 'label')}, beside the {made:,.0f} that were made.{little}"


def _unranked(found: Checkpoints) -> Iterator[str]:
    strengths = found.marts.mart("mart_generator_strength", "task, method desc, judge")
    for task, rows in strengths.groupby("task") if found.criterion in (None, "overall") else ():
        where = f'On the task "{task}", ' if strengths["task"].nunique() > 1 else ""
        for row in rows.dropna(subset="problem").drop_duplicates("problem").head(SHOWN).itertuples():
            source = source_of(row.method, row.judge)
            yield f"{where or 'In the pairs, '}{row.problem} according to {source}, and so cannot be rated."
        if rows.groupby(["method", "judge"], dropna=False)["group_name"].nunique().max() > 1:
            opening = f"{where}no" if where else "No"
            yield f"{opening} pairs link some of the generators to the rest, so each group is ranked apart."


def table(found: Checkpoints) -> Table | None:
    """A row for each criterion and measure, and a column for each generator."""
    is_ordered = found.order["place"].is_unique
    names = found.names[-MOST_IN_A_TABLE:] if is_ordered else found.best_first[:MOST_IN_A_TABLE]
    rows = []
    for figures in found.shown:
        first = figures.iloc[0]
        measure = {**_MEASURES, "strength": "strength (the mean is 1000)"}[first.measure]
        cells = [_cell(figures.loc[name]) if name in figures.index else "" for name in names]
        rows.append((found.place_of(first) or "overall", measure, source_of(first.method, first.judge), *cells))
    note = (
        f"With 95% intervals. It has {len(names)} of the {len(found.names)} generators."
        if len(names) < len(found.names)
        else ""
    )
    return (
        Table(("On", "Measure", "According to", *names), tuple(rows), note or "With 95% intervals.") if rows else None
    )


def _cell(row: Any) -> str:
    bounds = f" ({written(row.measure, row.ci_low).rstrip('%')} to {written(row.measure, row.ci_high)})"
    return written(row.measure, row.value) + bounds * is_known(row.ci_low)
