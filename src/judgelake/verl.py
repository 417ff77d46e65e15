"""A reward function for verl and verl-omni. docs/training.md has its settings."""

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from judgelake.api import load_judge
from judgelake.errors import InputError, suggest

if TYPE_CHECKING:
    from judgelake.rewards.judge import LoadedJudge

_SETTINGS = ("workspace", "task", "max_cost", "on_failure", "record", "image_root")
# verl adds these to whatever `reward_kwargs` the user gave.
_VERLS_OWN = (
    *("reward_router_address", "reward_model_tokenizer", "model_name"),
    *("sandbox_fusion_url", "concurrent_semaphore", "memory_limit_mb"),
)
_LOADED: dict[str, "LoadedJudge"] = {}
_LOADING = threading.Lock()


async def compute_score(
    data_source: Any = None,
    solution_str: str = "",
    ground_truth: Any = None,
    extra_info: Mapping[str, Any] | None = None,
    solution_image: Any = None,
    judge: str | None = None,
    prompt_in: str = "extra_info",
    **reward_kwargs: Any,
) -> dict[str, float]:
    """Score one response. verl does not pass its prompt, so `prompt_in` says where that is."""
    from judgelake.rewards.judge import earned_alone

    if judge is None:
        raise InputError("name a judge, or the address that `judgelake serve` printed, as reward_kwargs.judge.")
    for name in reward_kwargs.keys() - {*_SETTINGS, *_VERLS_OWN}:
        raise InputError(f'reward_kwargs has no "{name}". {suggest(name, [*_SETTINGS, "judge", "prompt_in"])}')
    prompt, columns = _row_of(extra_info or {}, ground_truth, prompt_in)
    loaded = _loaded(judge, {name: reward_kwargs[name] for name in _SETTINGS if name in reward_kwargs})
    response = solution_str if solution_image is None else _frames_of(solution_image)
    [earning] = await earned_alone(loaded, [prompt], [response], columns)
    # verl needs a number under the same names for every response.
    members = {name: float("nan") if score is None else score for name, score in earning.members.items()}
    return {**members, "score": earning.reward or 0.0, "unusable": float(earning.has_failed)}


def _row_of(extra_info: Mapping[str, Any], ground_truth: Any, prompt_in: str) -> tuple[Any, dict[str, list[Any]]]:
    """The prompt, and the other columns of a row of one."""
    from judgelake.ingest.formats.prompted import COLUMNS
    from judgelake.ingest.reading.columns import resolve
    from judgelake.rewards.openrlhf import has_placeholder

    # The response is never one of them, so a picture there is the prompt's.
    renamed = {"image": "prompt_image", "images": "prompt_image"}
    columns = {renamed.get(name, str(name)): [value] for name, value in extra_info.items() if name != "prompts"}
    if prompt_in == "ground_truth":
        prompt = ground_truth
    elif prompt_in == "extra_info":
        asked = resolve(columns, {"prompt": COLUMNS["prompt"]}, {}, strict=False)
        if not asked or (asked["prompt"] != "prompt" and len(columns.keys() & COLUMNS["prompt"]) > 1):
            raise InputError(
                'verl does not pass the prompt. Put it in each row\'s extra_info, under "prompt"; or, if it is the '
                "ground truth, give reward_kwargs.prompt_in=ground_truth."
            )
        [prompt] = columns.pop(asked["prompt"])
        columns |= {} if ground_truth is None else {"reference": [_reference(ground_truth)]}
    else:
        raise InputError(f'reward_kwargs.prompt_in must be extra_info or ground_truth, and not "{prompt_in}".')
    has_image = resolve(columns, {"prompt_image": COLUMNS["prompt_image"]}, {}, strict=False)
    if has_placeholder(str(prompt)) and not has_image:
        raise InputError(
            "the prompt has a place for an image, which verl does not pass. Put the image, or its path, in each row's "
            'extra_info, under "prompt_image".'
        )
    return prompt, columns


def _reference(ground_truth: Any) -> Any:
    """Search recipes give a list of right answers, bare or under "target". Each goes on a line of its own."""
    if isinstance(ground_truth, Mapping) and "target" in ground_truth:
        ground_truth = ground_truth["target"]
    answers = ground_truth.tolist() if hasattr(ground_truth, "tolist") else ground_truth
    if isinstance(answers, list | tuple) and all(isinstance(each, str | int | float) for each in answers):
        return "\n".join(map(str, answers))
    return answers


def _frames_of(solution_image: Any) -> Any:
    from judgelake.material.arrays import frames_of

    return frames_of(solution_image) if getattr(solution_image, "ndim", 0) == 4 else [solution_image]


def _loaded(judge: str, settings: dict[str, Any]) -> "LoadedJudge":
    with _LOADING:
        if (key := repr((judge, settings))) not in _LOADED:
            _LOADED[key] = load_judge(judge, **settings)
        return _LOADED[key]
