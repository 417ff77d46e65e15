"""Is the new generator better?"""

from collections.abc import Iterator, Sequence

from judgelake.advice.decisions.comparison import Comparison, Measure, Source, Trust
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.decisions.details import UnevenErrors, Unranked
from judgelake.advice.decisions.generators import Contest, Figure, Generators, Series
from judgelake.advice.sentences import comparison as comparing
from judgelake.advice.sentences.comparison import MEASURES, Places, source_of
from judgelake.advice.sentences.measures import command_on, written
from judgelake.advice.sentences.next_steps import label_the_rest
from judgelake.wording.figures import counted, percent
from judgelake.wording.tables import Table

SHOWN, MOST_IN_A_TABLE = 6, 12


def places_of(generators: Generators) -> Places:
    scales = {
        (figure.criterion, figure.judge): (figure.scale_low, figure.scale_high)
        for figure in generators.figures
        if figure.scale_low is not None and figure.scale_high is not None
    }
    return Places(any(figure.criterion != "overall" for figure in generators.figures), scales)  # type: ignore[arg-type]


def place_of(generators: Generators, task: str | None, criterion: str | None) -> str:
    has_tasks = len({figure.task for figure in generators.figures}) > 1
    return places_of(generators).name(task if has_tasks else None, criterion)


def versus(comparison: Comparison, generators: Generators) -> list[str]:
    """The verdict, and then the figures behind it."""
    places = places_of(generators)
    return [comparing.verdict(comparison, places), *comparing.evidence(comparison, places)]


def of_contest(contest: Contest, generators: Generators) -> Iterator[str]:
    for comparison in contest.comparisons:
        yield from versus(comparison, generators)
    if contest.best_earlier and (earlier := len(generators.best_first) - 1) > 1:
        newest, best = generators.newest, contest.best_earlier
        yield f"{newest} is the newest generator, and {best} the best of the {earlier} before it."
    if contest.near_things:
        yield (
            f"Among {len(generators.best_first)} generators, some gaps come by luck. That could explain "
            f"{counted(contest.near_things, 'more gap')}, which the Generators page shows."
        )


def uneven_errors(rows: Sequence[UnevenErrors], generators: Generators) -> list[str]:
    said = []
    for row in rows:
        place = place_of(generators, row.task, row.criterion)
        opening = f"{row.judge} errs more on {row.generator} than on the others"
        if place:
            opening += f", on {place}"
        mistakes = [
            (row.fail_differs, row.true_fail_rate, row.true_fail_rate_of_others, "passes", "bad"),
            (row.pass_differs, row.true_pass_rate, row.true_pass_rate_of_others, "fails", "good"),
        ]
        for differs, own, others, wrongly, kind in mistakes:
            if differs and own is not None and others is not None and own < others:
                shares = f"{percent(1 - own)} of its {kind} responses, and {percent(1 - others)} of theirs"
                said.append(f"{opening}: it {wrongly} {shares}.")
    return said[:SHOWN]


def cautions(generators: Generators, unranked: Sequence[Unranked], dataset: Dataset) -> Iterator[str]:
    compared = [series for series in generators.shown if len(series.figures) > 1]
    trusts, draws = {series.source.trust for series in compared}, dataset.random_draws
    if Trust.JUDGE_ALONE in trusts:
        labelled = {figure.generator for figure in generators.figures if figure.method != "judge"}
        is_drawn_from = set(generators.names) <= labelled
        sentence = "A judge alone may be biased, and can crown the wrong generator. Its intervals leave that out."
        if not draws or (all(draw.is_complete for draw in draws) and not is_drawn_from):
            sentence += f" To correct it, label what {command_on(dataset, 'sample', '--count', '100')} draws."
        yield sentence
    if trusts & {Trust.FEW_LABELS, Trust.SOME_LABELS} and not draws:
        yield (
            "Only some of the prompts have labels, and these figures are for those. If they are a random sample, "
            f"{command_on(dataset, 'sample', '--existing')} lets a judge add to it."
        )
    if corrected := [series for series in compared if series.source.trust is Trust.CORRECTED]:
        yield _labels_saved(sorted(corrected, key=lambda series: series.stretch)[(len(corrected) - 1) // 2])
    yield from _unranked(unranked, dataset)
    yield from (label_the_rest(draw, dataset) for draw in draws if draw.lacks_labels)


def _labels_saved(series: Series) -> str:
    # A label on a pair counts for both its generators.
    sides = 2 if series.measure is Measure.STRENGTH else 1
    made = sum(figure.labels or 0 for figure in series.figures) / sides
    saved = max(sum(figure.labels_saved or 0 for figure in series.figures) / sides, 0)
    sentence = (
        f"{series.source.judge} saved about {counted(round(saved), 'label')}, beside the {made:,.0f} that were made."
    )
    return f"{sentence} That is almost none: the labels alone would do as well." if saved < 0.05 * made else sentence


def _unranked(rows: Sequence[Unranked], dataset: Dataset) -> list[str]:
    said: dict[tuple[str, str | None], str] = {}
    for row in rows:
        where = f'On the task "{row.task}", ' if len(dataset.tasks) > 1 else "In the pairs, "
        if row.problem:
            source = source_of(Source.of_method(row.method, row.judge))
            sentence = f"{where}{row.problem} according to {source}, and so cannot be rated."
        else:
            sentence = f"{where}no pairs link some of the generators to the rest, so each group is ranked apart."
        said.setdefault((row.task, row.problem), sentence)
    return list(said.values())[:SHOWN]


def table(generators: Generators) -> Table | None:
    """A row for each criterion and measure, and a column for each generator."""
    every = generators.names
    names = every[-MOST_IN_A_TABLE:] if generators.are_in_order else generators.best_first[:MOST_IN_A_TABLE]
    rows = []
    for series in generators.shown:
        measure = "strength (the mean is 1000)" if series.measure is Measure.STRENGTH else MEASURES[series.measure]
        place = place_of(generators, series.task, series.criterion) or "overall"
        cells = [_cell(series.of(name)) for name in names]
        if any(cells):
            rows.append((place, measure, source_of(series.source), *cells))
    note = "With 95% intervals."
    if len(names) < len(every):
        note += f" It has {len(names)} of the {len(every)} generators."
    return Table(("On", "Measure", "According to", *names), tuple(rows), note) if rows else None


def _cell(figure: Figure | None) -> str:
    if figure is None:
        return ""
    value, low, high = (written(Measure(figure.measure), end) for end in (figure.value, figure.ci_low, figure.ci_high))
    return value if figure.ci_low is None else f"{value} ({low.rstrip('%')} to {high})"
