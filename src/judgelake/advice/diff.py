"""What one judge or version fixed and broke against another. Held-out prompts are left out."""

import difflib
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from judgelake.advice.case import ACCURACY, KAPPA, case_of
from judgelake.errors import InputError
from judgelake.warehouse.marts import Marts
from judgelake.wording.commands import command
from judgelake.wording.figures import counted, listed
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
    select pair_id as id, after.credit - before.credit as change
    from (from credits where name = $before) as before join (from credits where name = $after) as after using (pair_id)
    where abs(change) > 1e-9 order by abs(change) desc, pair_id"""
_GRADE_CHANGES = """
    with credits as (
        select response_id, criterion, display_name as name, starts_with(cell, 'true')::int as credit
        from fct_grade_versions join dim_dataset_judges using (dataset, judge, judge_version)
        where dataset = $dataset and cell is not null and not is_held_out and coalesce(criterion = $criterion, true)
    )
    select response_id as id, sum(after.credit - before.credit) as change
    from (from credits where name = $before) as before
    join (from credits where name = $after) as after using (response_id, criterion)
    group by all having change != 0 order by abs(change) desc, id"""


@dataclass(frozen=True)
class Diff:
    """`difference` is the accuracy of `after` less that of `before`. `settings` has each changed one's two values.

    For graders the `measure` is kappa, which then stands in the place of accuracy, and the pairs are responses.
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
    measure: str = ACCURACY.name
    # Whether the gap passes the answer's test, which is one-sided and allows for the number of judges.
    is_clear: bool = False

    @property
    def headline(self) -> str:
        if not self.is_significant:
            return f"{self.after} is not shown to differ from {self.before}."
        return f"{self.after} is {'better' if self.difference > 0 else 'worse'} than {self.before}."

    def figures(self) -> Iterator[str]:
        measure = ACCURACY if self.measure == ACCURACY.name else KAPPA
        before, after = map(measure.written, (self.accuracy_before, self.accuracy_after))
        change = f"{measure.number(self.difference, '+')}{' points' * (measure is ACCURACY)}"
        yield (
            f"{measure.name.capitalize()} goes from {before} to {after}: {change}"
            f"{measure.interval(self.ci_low, self.ci_high)}, on {counted(self.pairs, measure.item)}."
        )
        if self.is_significant and not self.is_clear:
            yield "That is for these two alone. The answer, which compares all the judges, finds it too close to call."
        elif self.is_clear and not self.is_significant:
            yield "It is a near thing: the answer, which asks only whether the leader is ahead, counts such a gap."
        yield f"It fixed {counted(len(self.fixed), measure.item)}, and broke {len(self.broken):,}."
        yield (
            f"The held-out prompts are left out. {command('answer', '--dataset', self.dataset)} reports on those."
            if self.has_held_out
            else "Edits made after reading these will flatter the figure. To keep some prompts out of sight as a fair "
            "test, ingest the data again with `--held-out 30%`."
        )

    def changed_settings(self) -> list[str]:
        shown = {name: [json.dumps(v, ensure_ascii=False) for v in values] for name, values in self.settings.items()}
        return [f"{name}: {old} → {new}".replace("null", "unset") for name, (old, new) in shown.items()]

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
    if not (case := case_of(marts, None, basis, criterion=criterion)):
        raise InputError(f'"{marts.dataset}" has nothing labelled that has been judged, to compare on.')
    scope = next((name for name in ("working", "held_out", "main") if case.on(scope=name).standings), "all")
    case = case.on(scope=scope)
    if not (lead := case.lead(after, before)) or scope == "held_out":
        raise InputError(
            f'"{before}" and "{after}" share no labelled {case.measure.item}s, held-out ones aside. Run both first.'
        )
    if case.is_of_pairs:
        changes = marts.sql(_CHANGES, before=before, after=after, basis=case.where["basis"], tasks=case.tasks)
    else:
        changes = marts.sql(_GRADE_CHANGES, before=before, after=after, criterion=case.where["criterion"])
    old, new = (json.loads(recorded[name] or "{}") for name in (before, after))
    names = sorted((old.keys() | new.keys()) - set(_NOT_COMPARED))
    prompt = difflib.unified_diff(_prompt_lines(old), _prompt_lines(new), before, after, n=1, lineterm="")
    return Diff(
        dataset=marts.dataset,
        before=before,
        after=after,
        settings={n: (old.get(n), new.get(n)) for n in names if _differ(old.get(n), new.get(n))},
        prompt=tuple(prompt),
        basis=case.where.get("basis"),
        has_held_out=scope == "working",
        pairs=lead.items,
        accuracy_before=lead.other,
        accuracy_after=lead.own,
        difference=lead.value,
        ci_low=lead.low,
        ci_high=lead.high,
        p_value=lead.p_value,
        is_significant=lead.is_significant,
        fixed=tuple(changes[changes["change"] > 0]["id"].tolist()),
        broken=tuple(changes[changes["change"] < 0]["id"].tolist()),
        measure=case.measure.name,
        is_clear=lead.is_clear,
    )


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
