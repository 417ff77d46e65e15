"""What one judge or version fixed and broke against another. Held-out prompts are left out."""

import difflib
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from judgelake.advice.decisions.comparison import Comparison, Measure
from judgelake.advice.evidence.floors import gated_scope
from judgelake.advice.evidence.judges import Where, read_comparison, read_standings, where_of
from judgelake.advice.sentences import comparison as comparing
from judgelake.advice.sentences.comparison import Places
from judgelake.advice.sentences.measures import item_of
from judgelake.errors import InputError
from judgelake.warehouse.marts import Marts
from judgelake.wording.commands import command
from judgelake.wording.figures import counted, in_a_sentence, listed
from judgelake.wording.tables import printable

SHOWN = 20
# These are shown as part of the prompt.
_NOT_COMPARED = ("rubric", "worked_examples", "system")
_CHANGES = """
    with credits as (
        select pair_id, display_name as name,
            (correct + if($basis = 'decisive', for_tie / 2, 0)) / slots as credit
        from fct_pair_results as results join dim_dataset_judges using (dataset, judge, judge_version)
        semi join (from fct_pairs where not is_held_out) using (dataset, pair_id)
        where dataset = $dataset and is_scored and slots > 0 and ($basis = 'strict' or label != 'tie')
            and list_contains($tasks, task) and display_name in ($before, $after)
    )
    select pair_id as id, null::text as criterion, after.credit - before.credit as change
    from (from credits where name = $before) as before join (from credits where name = $after) as after using (pair_id)
    where abs(change) > 1e-9 order by abs(change) desc, pair_id"""
_GRADE_CHANGES = """
    with credits as (
        select response_id, criterion, display_name as name, starts_with(cell, 'true')::int as credit
        from fct_grade_versions join dim_dataset_judges using (dataset, judge, judge_version)
        where dataset = $dataset and cell is not null and not is_held_out and coalesce(criterion = $criterion, true)
    )
    select response_id as id, criterion, after.credit - before.credit as change
    from (from credits where name = $before) as before
    join (from credits where name = $after) as after using (response_id, criterion)
    where change != 0 order by id, criterion"""


@dataclass(frozen=True)
class Diff:
    """`difference` is the accuracy of `after` less that of `before`. `settings` has each changed one's two values.

    For graders the `measure` is kappa, which then stands in the place of accuracy, and the pairs are responses. One
    that was fixed on one criterion and broken on another is in both lists.
    """

    dataset: str
    before: str
    after: str
    settings: Mapping[str, tuple[Any, Any]]
    prompt: tuple[str, ...]
    basis: str | None
    has_held_out: bool
    pairs: int
    accuracy_before: float
    accuracy_after: float
    difference: float
    ci_low: float | None
    ci_high: float | None
    p_value: float | None
    is_significant: bool
    fixed: tuple[str, ...]
    broken: tuple[str, ...]
    measure: str
    comparison: Comparison
    # For each of several criteria, how many responses were fixed and how many broken.
    by_criterion: Mapping[str, tuple[int, int]]
    # Whether the answer, which allows for the number of judges, finds the two too close to call.
    is_tied_in_answer: bool = False

    @property
    def _places(self) -> Places:
        return Places(has_criteria=len({change.criterion for change in self.comparison.changes}) > 1)

    @property
    def headline(self) -> str:
        if self.comparison.better or self.comparison.worse:
            return comparing.verdict(self.comparison, self._places)
        return f"{self.after} is not shown to differ from {self.before}."

    def figures(self) -> Iterator[str]:
        comparison, item = self.comparison, item_of(Measure(self.measure))
        parts = [change for change in (*comparison.better, *comparison.worse) if change not in comparison.widest]
        for change in (*comparison.widest, *parts[: comparing.MOST_CHANGES]):
            clause, place = comparing.figures(change, comparison, self._places), self._places.of(change)
            yield f"On {place}, {clause}." if place else f"{clause[0].upper()}{clause[1:]}."
        yield from (comparing.lacking(lack, comparison, self._places) for lack in comparison.lacks)
        if self.is_significant and self.is_tied_in_answer:
            yield "That is for these two alone. The answer, which compares all the judges, finds it too close to call."
        yield f"It fixed {counted(len(self.fixed), item)}, and broke {len(self.broken):,}."
        for criterion, (fixed, broken) in self.by_criterion.items():
            yield f"On {in_a_sentence(criterion)}, it fixed {fixed:,} and broke {broken:,}."
        if self.has_held_out:
            yield f"The held-out prompts are left out. {command('answer', '--dataset', self.dataset)} reports on those."
        else:
            yield (
                "Edits made after reading these will flatter the figure. To keep some prompts out of sight as a fair "
                "test, ingest the data again with `--held-out 30%`."
            )

    def changed_settings(self) -> list[str]:
        return [f"{name}: {_as_written(old)} → {_as_written(new)}" for name, (old, new) in self.settings.items()]

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "headline": self.headline}

    def __str__(self) -> str:
        sections = {
            self.headline: list(self.figures()),
            "Settings": self.changed_settings(),
            "Prompt": list(self.prompt),
            "Fixed": [listed(self.fixed, SHOWN)] if self.fixed else [],
            "Broken": [listed(self.broken, SHOWN)] if self.broken else [],
        }
        return "\n\n".join("\n".join(map(printable, [title, *lines])) for title, lines in sections.items() if lines)


def diff_for(
    marts: Marts, before: str, after: str, basis: str | None, criterion: str | None, recorded: Mapping[str, str]
) -> Diff:
    """The names are display names, and `recorded` has the settings of each, as the lake holds them."""
    if before == after:
        raise InputError(f'both name "{before}". For its earlier version, give {before}@previous.')
    if not (where := where_of(marts, None, basis, criterion)):
        raise InputError(f'"{marts.dataset}" has nothing labelled that has been judged, to compare on.')
    where = replace(where, scope="working" if marts.has_held_out else gated_scope(marts, None, where.basis))
    comparison = read_comparison(marts, where, after, before)
    if not comparison.widest:
        item = item_of(where.measure)
        raise InputError(f'"{before}" and "{after}" share no labelled {item}s, held-out ones aside. Run both first.')
    change, items = comparison.widest[0], _changed_items(marts, where, before, after)
    old, new = (json.loads(recorded[name] or "{}") for name in (before, after))
    names = sorted((old.keys() | new.keys()) - set(_NOT_COMPARED))
    prompt = difflib.unified_diff(_prompt_lines(old), _prompt_lines(new), before, after, n=1, lineterm="")
    return Diff(
        dataset=marts.dataset,
        before=before,
        after=after,
        settings={name: (old.get(name), new.get(name)) for name in names if _differ(old.get(name), new.get(name))},
        prompt=tuple(prompt),
        basis=where.basis,
        has_held_out=marts.has_held_out,
        pairs=change.items,
        accuracy_before=change.before,
        accuracy_after=change.after,
        difference=change.lead,
        ci_low=change.low,
        ci_high=change.high,
        p_value=change.p_value,
        is_significant=change.is_shown,
        fixed=tuple(dict.fromkeys(item["id"] for item in items if item["change"] > 0)),
        broken=tuple(dict.fromkeys(item["id"] for item in items if item["change"] < 0)),
        measure=where.measure.value,
        comparison=comparison,
        by_criterion=_counts_by_criterion(items) if where.criterion is None else {},
        is_tied_in_answer=_is_tied(marts, where, {before, after}),
    )


def _as_written(setting: Any) -> str:
    return "unset" if setting is None else json.dumps(setting, ensure_ascii=False)


def _changed_items(marts: Marts, where: Where, before: str, after: str) -> list[dict[str, Any]]:
    if where.basis:
        tasks = list(marts.decision(where.scope, where.basis).tasks)
        rows = marts.arrow(_CHANGES, before=before, after=after, basis=where.basis, tasks=tasks)
    else:
        rows = marts.arrow(_GRADE_CHANGES, before=before, after=after, criterion=where.criterion)
    return list(rows.to_pylist())


def _counts_by_criterion(items: list[dict[str, Any]]) -> dict[str, tuple[int, int]]:
    counts = Counter((item["criterion"], item["change"] > 0) for item in items if item["criterion"])
    return {criterion: (counts[criterion, True], counts[criterion, False]) for criterion, _ in sorted(counts)}


def _is_tied(marts: Marts, where: Where, judges: set[str]) -> bool:
    close = [each for each in read_standings(marts, where, scope=where.scope) if each.is_pick or each.is_tied]
    own = [each for each in close if each.judge in judges]
    return len(own) == 2 and any(each.is_pick for each in own)


def _differ(old: Any, new: Any) -> bool:
    """A version recorded before a setting existed lacks it, where a later one has it switched off."""
    return bool(old != new and (None not in (old, new) or any(isinstance(v, float) or v for v in (old, new))))


def _prompt_lines(settings: Mapping[str, Any]) -> list[str]:
    """Every text that is sent, each once, under the names of the criteria and tasks that use it."""
    users: dict[str, list[str]] = {}
    for criterion, question in settings.get("rubric", {}).get("criteria", {}).items():
        for task, variant in {"": question, **question.get("tasks", {})}.items():
            if text := variant.get("text", "") + variant.get("closing", ""):
                users.setdefault(text, []).append(f"{criterion} {task}".strip())
    lines = ["[system]", *settings["system"].splitlines()] if settings.get("system") else []
    lines += [f"[worked example: {example['pair_id']}]" for example in settings.get("worked_examples", ())]
    return lines + [line for text, names in users.items() for line in (f"[{', '.join(names)}]", *text.splitlines())]
