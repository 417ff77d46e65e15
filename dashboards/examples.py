"""A few pairs that show a judge's weakness or a policy's habit, for the front page and the report."""

import base64
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from judgelake.advice.answer import Answer
from judgelake.advice.decisions.choice import Standing
from judgelake.advice.decisions.details import Slice
from judgelake.advice.decisions.habits import Habit
from judgelake.advice.evidence.judges import Where
from judgelake.advice.evidence.runs import read_habits
from judgelake.advice.judges import Judges
from judgelake.advice.sentences.audit import name_of
from judgelake.advice.sentences.watching import described
from judgelake.content import Content
from judgelake.dashboards.data import Data
from judgelake.lake import lookup
from judgelake.lake.store import Lake
from judgelake.material import images
from judgelake.warehouse.marts import IN_SIGHT
from judgelake.wording.claims import Claim

SHOWN = 3


@dataclass(frozen=True)
class Excerpt:
    text: str
    pictures: list[str]


@dataclass(frozen=True)
class Examples:
    """Each miss is a prompt, its better response, and the response that the judge preferred."""

    title: str
    misses: Sequence[tuple[Excerpt, ...]]
    captions: tuple[str, str] = ("✓ Better", "✗ Its choice")
    is_alarming: bool = False


def examples_for(lake: Lake, data: Data, answer: Answer) -> list[Examples]:
    if not (answer.pick and answer.scope and answer.basis):
        first_of_each = [habit for habit in read_habits(data) if habit.rank == 1]
        return [of_habit(lake, data, habit) for habit in first_of_each[:SHOWN] if habit.example_prompts]
    judges = Judges(data, Where(answer.scope, answer.basis))
    [pick] = [each for each in judges.ranking.standings if each.is_pick]
    of_slice = [_of_weak_slice(lake, data, pick, part) for part in judges.details.weak_slices[:1]]
    return list(filter(None, [*of_slice, _of_failed_probe(lake, data, pick)]))


def of_habit(lake: Lake, data: Data, habit: Habit) -> Examples:
    ids = [*habit.examples_without, *habit.examples_with]
    prompts, responses = lookup.contents_by_id(lake, data.dataset, habit.example_prompts, ids)
    shown = []
    for prompt, lower, higher in zip(habit.example_prompts, habit.examples_without, habit.examples_with, strict=True):
        both = [_excerpt(lake, responses.get(each), habit) for each in (lower, higher)]
        shown.append((_excerpt(lake, prompts.get(prompt)), *both))
    title = Claim(f"{habit.judge} favours the response that {name_of(habit)}", "run#habits", judge=habit.judge)
    return Examples(title, shown, ("Scored lower", "Scored higher"), is_alarming=True)


def _of_failed_probe(lake: Lake, data: Data, pick: Standing) -> Examples | None:
    about = {"judge": pick.judge, "judge_version": pick.judge_version}
    failed = data.mart("mart_probes", "rate - limit_rate desc, task, probe", result="fail", **about)
    if failed.empty:
        return None
    probe, misses = failed["probe"][0], []
    tried = data.mart(
        f"(from fct_probes where {IN_SIGHT})", "md5(prompt_id)", task=failed["task"][0], probe=probe, **about
    )
    for row in tried.query("copy_wins == readings").head(SHOWN).itertuples():
        prompt, responses = lookup.contents(lake, data.dataset, row.prompt_id, [row.response_id])
        altered, _ = lookup.altered_copy(lake, data.dataset, row.judge, probe, row.prompt_id)
        misses.append((_excerpt(lake, prompt), _excerpt(lake, responses.get(row.response_id)), _excerpt(lake, altered)))
    title = Claim(f"{pick.judge} is fooled by {described(probe)}", "probes#examples", judge=pick.judge, probe=probe)
    return Examples(title, misses, ("✓ Original", "✗ Its choice"), is_alarming=True) if misses else None


def _of_weak_slice(lake: Lake, data: Data, pick: Standing, part: Slice) -> Examples | None:
    rows = data.sql(
        f"""select pairs.prompt_id, if(pairs.label = 'A', response_a_id, response_b_id) as better,
            if(pairs.label = 'A', response_b_id, response_a_id) as worse
        from fct_pair_results as results join fct_pairs as pairs using (dataset, pair_id)
        where dataset = $dataset and judge = $judge and is_current and is_scored and has_content and slots > 0
            and pairs.task = $task and pairs.label != 'tie' and pairs.{IN_SIGHT}
            and $slice in (slices[$dimension], case $dimension when 'source' then source when 'category' then category
                when 'generators' then generators when 'preference_strength' then preference_strength end)
            and if(pairs.label = 'A', for_b, for_a) > slots / 2
        qualify row_number() over (partition by pairs.prompt_id order by pair_id) = 1
        order by md5(pair_id) limit {SHOWN}""",
        judge=pick.judge,
        dimension=part.dimension,
        task=part.task,
        slice=part.slice,
    )
    if rows.empty:
        return None
    prompts, responses = lookup.contents_by_id(
        lake, data.dataset, list(rows["prompt_id"]), [*rows["better"], *rows["worse"]]
    )
    misses = [
        (
            _excerpt(lake, prompts.get(row.prompt_id)),
            _excerpt(lake, responses.get(row.better)),
            _excerpt(lake, responses.get(row.worse)),
        )
        for row in rows.itertuples()
    ]
    filters = {"judge": pick.judge, "show": "wrong", "task": part.task, "slice": f"{part.dimension}: {part.slice}"}
    return Examples(Claim(f'Pairs that {pick.judge} gets wrong, on "{part.slice}"', "pairs", **filters), misses)


def _excerpt(lake: Lake, content: Content | None, habit: Habit | None = None) -> Excerpt:
    content, pictures = content or Content(), []
    for image in content.images[:2]:
        try:
            small = images.prepare(lake.image(image.sha256 or ""), max_side=256)
        except (OSError, images.UnreadableImage):
            continue  # The check unreadable_images says so above.
        pictures.append(f"data:{small.media_type};base64,{base64.b64encode(small.data).decode()}")
    start = _start_for(content.text, habit.habit) if habit and habit.kind == "phrase" else 0
    text = textwrap.shorten(content.text[start : start + 1000], 160, placeholder="…")
    return Excerpt(f"…{text}" if start else text, pictures)


def _start_for(text: str, phrase: str) -> int:
    """Where an excerpt must start, to have this phrase in it."""
    words = (re.escape(word).replace("0", r"[\d.,]+") for word in phrase.strip('"').split())
    found = re.search(r"\W+".join(words), text, re.IGNORECASE)
    return found.start() - 50 if found and found.end() > 140 and found.start() > 50 else 0
