"""A judge version made again from what the lake recorded of it, and written out as files."""

import json
from collections.abc import Mapping
from typing import Any

from judgelake.errors import InputError
from judgelake.judges.examples import Example
from judgelake.judges.judge import Judge
from judgelake.judges.registry import KINDS
from judgelake.judges.rubric import Question, Rubric
from judgelake.judges.secrets import HIDDEN, texts_in
from judgelake.wording.notes import warn

# The recorded rubric has all of these worked into it.
_IN_THE_RUBRIC = ("preset", "prompt", "prompts", "criterion", "allow_ties", "criteria")
_WORKED_OUT = ("code", "code_hash", "is_one_off", "member_versions")


def can_restore(row: Mapping[str, Any]) -> bool:
    return row["kind"] in KINDS


def lacks_options(row: Mapping[str, Any]) -> bool:
    """Whether some of its settings were kept out of the lake, so that it can be read again but not called."""
    settings = json.loads(row["settings"])
    return HIDDEN in texts_in([settings.get("options"), settings.get("extra_body")])


def restored(row: Mapping[str, Any]) -> Judge:
    """`row` is from the lake's `judges`."""
    if not can_restore(row):
        origin = "was imported" if row["kind"] == "imported" else "was a function in a Python process"
        raise InputError(f'"{row["judge"]}" {origin}, so the lake cannot make it again.')
    settings = json.loads(row["settings"])
    sorted_rubric = settings.pop("rubric")
    rubric = Rubric.model_validate(json.loads(row["ordered_rubric"]) if row["ordered_rubric"] else sorted_rubric)
    examples = tuple(map(Example.from_json, settings.pop("worked_examples", ())))
    config = KINDS[row["kind"]].model_validate({name: value for name, value in settings.items() if value is not None})
    judge = Judge(row["judge"], config, rubric, examples)
    if lacks_options(row):
        # What is hidden cannot be hashed again, and its saved calls must still be found.
        vars(judge).update(fingerprint=row["fingerprint"], version=row["judge_version"])
    return judge


def restored_for_use(row: Mapping[str, Any]) -> Judge:
    judge = restored(row)
    if lacks_options(row):
        raise InputError(
            f'the lake does not keep the options of "{judge.name}", since they may hold a secret. Put its settings in '
            "judgelake.toml as they were, or hand them over with judges=."
        )
    if judge.rubric.has_an_order and not row["ordered_rubric"]:
        warn(
            f'Warning: the lake does not say in which order "{judge.name}" was shown its inputs, so they are sorted by '
            "name. Run it once more with its settings, which costs nothing and records the order."
        )
    return judge


def settings_table(judge: Judge) -> dict[str, Any]:
    """For judgelake.toml, less the prompt."""
    table = judge.config.model_dump(mode="json", exclude_defaults=True, exclude={*_IN_THE_RUBRIC, *_WORKED_OUT})
    if judge.examples:
        table["examples"] = [example.pair_id for example in judge.examples]
    return {"kind": judge.config.kind, **table}


def preset_table(judge: Judge) -> dict[str, Any] | None:
    """A preset that asks exactly what this judge asked. None for a judge without a prompt."""
    criteria = judge.rubric.criteria
    if all(question.text is None for question in criteria.values()):
        return None
    written = {name: _question_table(question) for name, question in criteria.items()}
    return {"mode": judge.rubric.mode, "images_first": judge.rubric.images_first, "criteria": written}


def _question_table(question: Question) -> dict[str, Any]:
    table = question.model_dump(mode="json", exclude_defaults=True, exclude={"tasks"})
    shared = question.model_dump(mode="json")
    for task, variant in question.tasks.items():
        own = variant.model_dump(mode="json", exclude={"tasks"}, exclude_none=True)
        table.setdefault("tasks", {})[task] = {name: value for name, value in own.items() if value != shared[name]}
    return table
