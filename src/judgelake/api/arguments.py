"""The arguments that several commands share, and how they become what the stages take."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from judgelake import flags
from judgelake.errors import InputError
from judgelake.flags import Flag, switch
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    from judgelake.judges.config import JudgeConfig
    from judgelake.judges.judge import Judge
    from judgelake.runner.executor import Executor
    from judgelake.runner.runner import RunOptions

EXECUTORS = ("auto", "ray", "inline")
# Above this, the seconds that Ray takes to start no longer matter.
MOST_INLINE_CALLS = 20_000

Where = str | os.PathLike[str] | None
Names = str | Sequence[str] | None
# Names; or, by name, each judge's settings or a callable.
Judges = Annotated[
    Names | Mapping[str, Any],
    Flag("NAME", "default: all in judgelake.toml", name="--judge", repeats=True, takes_many=True),
]
Data = Annotated[Any, Flag("PATH", "a file, a folder or hf://OWNER/NAME", name="data", takes_many=True)]
Dataset = Annotated[str | None, Flag("NAME", "needed if the lake has several")]
Datasets = Annotated[Names, Flag("NAME", "only this dataset", repeats=True)]
Tasks = Annotated[Names, Flag("NAME", "only this task", repeats=True)]
Criterion = Annotated[str | None, Flag("NAME", "only this one (default: all of them)")]
Basis = Annotated[str | None, Flag(None, "how ties count (default decisive)", choices=flags.BASES)]
Samples = Annotated[int | None, Flag("K", "samples per order (default 1)", flags.positive)]
Limit = Annotated[int | None, Flag("N", "only a fixed random N pairs or prompts", flags.positive)]
MaxCost = Annotated[float | None, Flag("USD", "never spend more than this", flags.dollars)]
ExecutorName = Annotated[str, Flag(None, "where calls are made; auto keeps a small run off Ray", choices=EXECUTORS)]
DryRun = Annotated[bool, switch("print the missing calls and their cost; call nothing")]
Race = Annotated[bool, switch("stop paying for judges that have lost")]
RaceMargin = Annotated[float | None, Flag("POINTS", "how far behind a loser must be (default 2)", flags.points)]
Batch = Annotated[bool, switch("use the provider's batch API: half the price, within a day")]
NoWait = Annotated[bool, switch("send the batches and return; the next run collects")]
Seed = Annotated[int, Flag("N", "for what is drawn at random", flags.whole)]
Host = Annotated[str, Flag("HOST", "another address lets other machines in")]
Port = Annotated[int | None, Flag("PORT", "default: the first free one from 8501, or from 8600 for serve", flags.whole)]
Token = Annotated[
    str | None,
    Flag("SECRET", "let in only those with this secret, or with a new one (default: JUDGELAKE_TOKEN)", bare=""),
]


def names_of(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(given or ()))


def judges_of(workspace: Workspace, given: Judges) -> list["Judge"]:
    """Without any, all those in the settings."""
    from judgelake.runner.names import judges_to_run

    return judges_to_run(workspace, *names_and_settings(workspace, given))


def names_and_settings(workspace: Workspace, given: Judges) -> tuple[list[str], dict[str, "JudgeConfig"]]:
    """The names that are given, and the settings that are handed over with them."""
    configs = {}
    if isinstance(given, Mapping):
        configs = {name: _config_of(workspace, name, value) for name, value in given.items()}
    elif callable(given) or not all(isinstance(name, str) for name in given or ()):
        raise InputError('a judge needs a name. Give a dictionary, such as {"mine": my_function}.')
    names = list(configs) if isinstance(given, Mapping) else names_of(given) or list(workspace.settings.judges)
    if not names:
        raise InputError(
            f"no judge to run. Give --judge NAME, such as longer, or add one to {workspace.settings_file}."
        )
    return names, configs


def _config_of(workspace: Workspace, name: str, given: Any) -> "JudgeConfig":
    from judgelake.judges.kinds import function
    from judgelake.settings import judge_config

    if isinstance(given, str):
        return workspace.settings.judge(given)
    if isinstance(given, Mapping) and not callable(given.get("function")):
        return judge_config(name, dict(given), workspace.settings_file)
    settings = dict(given) if isinstance(given, Mapping) else {"function": given}
    if not callable(settings["function"]):
        raise InputError(f'the judge "{name}" must be a dictionary of settings, or a callable.')
    return function.config_of(name, settings)


def run_options(executor: str, max_cost: float | None) -> "RunOptions":
    from judgelake.runner.runner import RunOptions

    return RunOptions(partial(_open_executor, executor), max_cost)


def judging_options(
    executor: str, max_cost: float | None, race: bool, margin: float | None, batch: bool, no_wait: bool
) -> "RunOptions":
    if race and batch:
        raise InputError(
            "--race cannot go with --batch. A race decides after every 20 prompts, and each batch may take a day."
        )
    if margin is not None and not race:
        raise InputError("--margin is for --race here. Add that, or give the margin to `judgelake answer`.")
    if no_wait and not batch:
        raise InputError("--no-wait is for --batch. Add that.")
    points = 2 if margin is None else margin
    race_margin = points / 100 if race else None
    return replace(run_options(executor, max_cost), in_batches=batch, waits=not no_wait, race_margin=race_margin)


def _open_executor(name: str, work: Sequence[tuple["JudgeConfig", int]]) -> AbstractContextManager["Executor"]:
    from judgelake.runner.executor import InlineExecutor

    if name == "inline" or (name == "auto" and _suits_inline(work)):
        return nullcontext(InlineExecutor())
    from judgelake.ray_jobs.executor import on_ray

    return on_ray()


def _suits_inline(work: Sequence[tuple["JudgeConfig", int]]) -> bool:
    # A function may close over things that cannot be sent to another process.
    if any(config.kind == "function" for config, _ in work):
        return True
    is_small = sum(calls for _, calls in work) <= MOST_INLINE_CALLS
    return is_small and not any(_needs_ray(config) for config, _ in work) and not os.environ.get("RAY_ADDRESS")


def _needs_ray(config: "JudgeConfig") -> bool:
    from judgelake.ray_jobs.executor import CALLS_PER_WORKER

    needs_several_workers = (config.workers or 1) > 1 or (config.concurrency > CALLS_PER_WORKER and not config.FREE)
    return config.needs_own_process or needs_several_workers


def dataset_in(workspace: Workspace, wanted: str | None) -> str:
    """The named dataset of the lake, or its only one."""
    from judgelake.lake.current import snapshot
    from judgelake.lake.datasets import the_dataset
    from judgelake.lake.schema import PROMPTS

    with snapshot(workspace.lake, tables=[PROMPTS]) as con:
        return the_dataset(con, wanted)
