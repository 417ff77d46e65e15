"""A reward function for verl. docs/training.md has its settings."""

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from judgelake.api import load_judge
from judgelake.errors import InputError

if TYPE_CHECKING:
    from judgelake.serving.loaded import LoadedJudge

_SETTINGS = ("workspace", "task", "max_cost", "on_failure")
_LOADED: dict[str, "LoadedJudge"] = {}
_LOADING = threading.Lock()


async def compute_score(
    data_source: Any = None,
    solution_str: str = "",
    ground_truth: Any = None,
    extra_info: Mapping[str, Any] | None = None,
    judge: str | None = None,
    **reward_kwargs: Any,
) -> dict[str, float]:
    """`extra_info` is read as a row, and must hold the prompt, which verl does not pass."""
    from judgelake.ingest.formats.prompted import COLUMNS
    from judgelake.ingest.reading.columns import resolve

    if judge is None:
        raise InputError("name a judge, or the address that `judgelake serve` printed, as reward_kwargs.judge.")
    columns = {
        str(name): [value] for name, value in (extra_info or {}).items() if name not in ("prompts", "completions")
    }
    asked = resolve(columns, {"prompt": COLUMNS["prompt"]}, {}, strict=False)
    if not asked or (asked["prompt"] != "prompt" and len(columns.keys() & COLUMNS["prompt"]) > 1):
        raise InputError('verl does not pass the prompt. Put it in each row\'s extra_info, under "prompt".')
    if ground_truth is not None:
        columns["reference"] = [ground_truth]
    loaded = _loaded(judge, {name: reward_kwargs[name] for name in _SETTINGS if name in reward_kwargs})
    [(score, has_failed)] = await loaded.reward_alone(columns.pop(asked["prompt"]), [solution_str], **columns)
    return {"score": score, "unusable": float(has_failed)}


def _loaded(judge: str, settings: dict[str, Any]) -> "LoadedJudge":
    with _LOADING:
        if (key := repr((judge, settings))) not in _LOADED:
            _LOADED[key] = load_judge(judge, **settings)
        return _LOADED[key]
