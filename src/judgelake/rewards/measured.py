"""How a judge was measured, so that it can be served in the same way."""

from dataclasses import dataclass
from functools import cached_property

from judgelake.errors import InputError, suggest
from judgelake.judges import extras
from judgelake.judges.judge import Judge
from judgelake.lake.current import Connection, scalar
from judgelake.lake.datasets import RECORDED_RUNS
from judgelake.runner.stored_items import extras_of

_TASKS = """
    select dataset, list(distinct task) from lake.prompts
    semi join (from lake.dataset_judges where judge = ? and judge_version = ?) using (dataset) group by all"""
# The number that most responses got, so that a trial of more samples on a few of them changes nothing.
_SAMPLES = f"""
    select mode(samples order by samples desc) from (
        select count(distinct sample) as samples from lake.scores
        where judge = ? and judge_version = ? and dataset not in ({RECORDED_RUNS}) group by dataset, response_id
    )"""
_SEEN = """
    select criterion, min(score), max(score) from lake.scores
    where judge = ? and judge_version = ? and status = 'ok' and score is not null group by all"""
_IS_LACKED = """
    select bool_or(if($2 = 'reference', len(reference) > 0, list_contains(json_keys(metadata), $2[10:])) is not true)
    from lake.prompts where list_contains($1::text[], dataset)"""


@dataclass(frozen=True)
class MeasuredJudge:
    judge: Judge
    tasks: list[str]
    # How many samples each score was the mean of.
    samples: int
    # The extras that only some of the prompts had.
    optional: set[str]
    # For each criterion, the least and the greatest score that it has given.
    seen: dict[str, tuple[float, float]]

    @cached_property
    def usual_task(self) -> str:
        """The task decides the prompt. It need not be named if all that the judge was measured on share one."""
        if len({str(self.judge.questions(task)) for task in self.tasks}) > 1:
            raise InputError(
                f'"{self.judge.name}" was measured with a prompt for each task. Give task=, or a column "task". '
                f"{suggest('', self.tasks)}"
            )
        return next(iter(self.tasks or self.judge.config.tasks or ()), "general")


def measured(con: Connection, judge: Judge) -> MeasuredJudge:
    version = [judge.name, judge.version]
    tasks_by_dataset = dict(con.execute(_TASKS, version).fetchall())
    datasets = list(tasks_by_dataset)
    tasks = {task for own in tasks_by_dataset.values() for task in own if task in (judge.config.tasks or own)}
    used = extras.used_by(judge)
    had = used.intersection(extras_of(con, datasets)) if used else set()
    return MeasuredJudge(
        judge=judge,
        tasks=sorted(tasks),
        samples=scalar(con, _SAMPLES, version) or judge.config.samples,
        optional={name for name in had if scalar(con, _IS_LACKED, [datasets, name])},
        seen={name: (low, high) for name, low, high in con.execute(_SEEN, version).fetchall()},
    )
