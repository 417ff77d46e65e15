"""How judges rank within prompts, and what a policy took to doing over a run."""

from collections.abc import Sequence

import numpy as np

from judgelake.advice.decisions.audit import Ranked
from judgelake.advice.decisions.habits import Habit, Member, Miss
from judgelake.advice.decisions.rewards import Credits, Entrant
from judgelake.advice.evidence.dataset import has_grades
from judgelake.advice.evidence.generators import Focus
from judgelake.advice.evidence.judges import Where
from judgelake.advice.evidence.watching import read_unusable
from judgelake.warehouse.arrays import matrix, numbers_of
from judgelake.warehouse.marts import IN_SIGHT, Marts

# Without a criterion, a prompt's credit is its mean over all of them.
_CREDITS = """
    select judge, md5(cluster_id) as prompt, avg(credit) as credit, sum(pairs)::bigint as pairs
    from fct_prompt_rankings
    where dataset = $dataset and generator is null and coalesce(criterion = $criterion, true)
        and coalesce(task = $task, true) and coalesce(is_held_out = $is_held_out, true)
    group by judge, cluster_id"""
_ENTRANTS = """(
    select dataset, judge, is_baseline, max(cost_per_1000_responses) as cost from mart_grader_standings
    where is_current group by all)"""
_BY_WINDOW = """
    select judge, criterion, list(list_position($windows, generator) - 1) as windows,
        list(hash(cluster_id) >> 1) as prompts, list(credit) as credits
    from fct_prompt_rankings
    where dataset = $dataset and list_contains($windows, generator) and coalesce(criterion = $criterion, true)
        and coalesce(task = $task, true) and coalesce(judge = $judge, true)
    group by all order by judge, criterion"""
_MISSES = f"""(
    select dataset, judge, question, count(*) as marks,
        count(*) filter (not human_passes and judge_passes is not false) as wrongly_passed,
        count(*) filter (human_passes and judge_passes is not true) as wrongly_failed
    from fct_marks where is_current and question is not null and {IN_SIGHT}
    group by all having wrongly_passed + wrongly_failed > 0)"""


def read_credits(marts: Marts, where: Where) -> Credits:
    kind, _, task = where.scope.partition(":")
    is_held_out = {"held_out": True, "working": False}.get(kind)
    about = {"criterion": where.criterion, "task": task or None}
    rows = marts.arrow(_CREDITS, **about, is_held_out=is_held_out)
    names, judge = numbers_of(rows["judge"].to_numpy(zero_copy_only=False))
    prompts, prompt = numbers_of(rows["prompt"].to_numpy(zero_copy_only=False))
    shape = (len(names), len(prompts))
    credit, pairs = (matrix(judge, prompt, rows[name].to_numpy(), shape) for name in ("credit", "pairs"))
    known, failing = {each.judge: each for each in marts.records(Entrant, _ENTRANTS)}, read_unusable(marts)
    entrants = tuple(Entrant(name, known[name].cost, known[name].is_baseline, name not in failing) for name in names)
    return Credits(entrants, credit, pairs, has_grades(marts, where.criterion), bool(is_held_out))


def read_rankings(marts: Marts, focus: Focus, windows: Sequence[str]) -> list[Ranked]:
    about = {"criterion": focus.criterion, "task": focus.task, "judge": focus.judge}
    return [
        Ranked(
            row["judge"], row["criterion"], np.array(row["windows"]), np.array(row["prompts"]), np.array(row["credits"])
        )
        for row in marts.arrow(_BY_WINDOW, windows=list(windows), **about).to_pylist()
    ]


def read_habits(marts: Marts) -> tuple[Habit, ...]:
    return marts.records(Habit, "mart_habits", "judge, rank", is_shown=True)


def read_members(marts: Marts) -> tuple[Member, ...]:
    return marts.records(Member, "mart_sum_members", "judge, influence desc, member")


def read_misses(marts: Marts, judge: str) -> tuple[Miss, ...]:
    return marts.records(Miss, _MISSES, "wrongly_passed + wrongly_failed desc, marks, question", judge=judge)
