"""Turning what a caller gives into what the stages take."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from judgelake.errors import InputError, suggest
from judgelake.workspace import Workspace

if TYPE_CHECKING:
    from judgelake.calls.executor import Executor
    from judgelake.calls.run import Terms
    from judgelake.judges.config import JudgeConfig
    from judgelake.judges.judge import Judge

Where = str | os.PathLike[str] | None
Names = str | Sequence[str] | None
# Names from the settings; or, by name, each judge's settings or a callable.
Judges = Names | Mapping[str, Any]
EXECUTORS = ("auto", "ray", "inline")
# Above this, the seconds that Ray takes to start no longer matter.
MOST_INLINE_CALLS = 20_000


def names_of(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(given or ()))


def judges_of(workspace: Workspace, given: Judges) -> list[Judge]:
    """Without any, all those in the settings."""
    from judgelake.calls import roster

    if given and isinstance(given, str | list | tuple) and all(isinstance(name, str) for name in given):
        return roster.configured(workspace, names_of(given))
    return roster.from_configs(workspace, configs_of(workspace, given))


def configs_of(workspace: Workspace, given: Judges) -> dict[str, JudgeConfig]:
    if isinstance(given, Mapping):
        configs = {name: _config_of(workspace, name, value) for name, value in given.items()}
    elif callable(given) or not all(isinstance(name, str) for name in given or ()):
        raise InputError('a judge needs a name. Give a dictionary, such as {"mine": my_function}.')
    else:
        configs = {name: workspace.settings.judge(name) for name in names_of(given) or workspace.settings.judges}
    if not configs:
        raise InputError(
            f"no judge to run. Give --judge NAME, such as longer, or add one to {workspace.settings_file}."
        )
    return configs


def _config_of(workspace: Workspace, name: str, given: Any) -> JudgeConfig:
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


def terms_of(executor: str, max_cost: float | None) -> Terms:
    from judgelake.calls.run import Terms

    if executor not in EXECUTORS:
        raise InputError(f'there is no executor "{executor}". {suggest(executor, EXECUTORS)}')
    return Terms(partial(_open_executor, executor), max_cost)


def judging_terms(
    executor: str, max_cost: float | None, race: bool, margin: float | None, batch: bool, no_wait: bool
) -> Terms:
    if race and batch:
        raise InputError(
            "--race cannot go with --batch. A race decides after every 20 prompts, and each batch may take a day."
        )
    if margin is not None and not race:
        raise InputError("--margin is for --race here. Add that, or give the margin to `judgelake answer`.")
    if no_wait and not batch:
        raise InputError("--no-wait is for --batch. Add that.")
    race_margin = (2 if margin is None else margin) / 100 if race else None
    return replace(terms_of(executor, max_cost), in_batches=batch, waits=not no_wait, race_margin=race_margin)


def _open_executor(name: str, work: Sequence[tuple[JudgeConfig, int]]) -> AbstractContextManager[Executor]:
    from judgelake.calls.inline import Inline

    if name == "inline" or (name == "auto" and _suits_inline(work)):
        return nullcontext(Inline())
    from judgelake.ray_jobs.executor import on_ray

    return on_ray()


def _suits_inline(work: Sequence[tuple[JudgeConfig, int]]) -> bool:
    from judgelake.ray_jobs.executor import CALLS_PER_WORKER

    # A function may close over things that cannot be sent to another process.
    if any(config.kind == "function" for config, _ in work):
        return True
    needs_ray = (
        config.IN_PROCESS
        or getattr(config, "gpus", 0)
        or (config.workers or 1) > 1
        or (config.concurrency > CALLS_PER_WORKER and not config.FREE)
        for config, _ in work
    )
    is_small = sum(calls for _, calls in work) <= MOST_INLINE_CALLS
    return is_small and not any(needs_ray) and not os.environ.get("RAY_ADDRESS")


def dataset_in(workspace: Workspace, wanted: str | None) -> str:
    """The named dataset of the lake, or its only one."""
    from judgelake.lake.current import snapshot
    from judgelake.lake.datasets import the_dataset
    from judgelake.lake.schema import PROMPTS

    with snapshot(workspace.lake, tables=[PROMPTS]) as con:
        return the_dataset(con, wanted)
