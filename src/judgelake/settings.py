"""judgelake.toml. docs/commands.md and docs/judges.md list its keys."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field

from judgelake.errors import InputError, suggest
from judgelake.judges.config import JudgeConfig
from judgelake.judges.registry import BUILT_IN, KINDS
from judgelake.judges.rubric import load_rubric, rubric_file
from judgelake.system.strict import Strict, validated
from judgelake.system.text_files import read_text


class Checks(Strict):
    max_unusable: float = Field(default=0.2, ge=0, le=1)
    max_label_share: float = Field(default=0.8, ge=0.5, le=1)


class Labels(Strict):
    """MMRB2's rules for turning six-point ratings into a label."""

    min_raters: int = Field(default=3, ge=1)
    # How many people the rating page asks about each single response.
    response_raters: int = Field(default=1, ge=1)
    a_from: float = Field(default=5, gt=3.5, le=6)
    b_up_to: float = Field(default=2, ge=1, lt=3.5)
    max_spread: float = Field(default=4, ge=0)
    midpoint_low: float = Field(default=3, ge=1, le=6)
    midpoint_high: float = Field(default=4, ge=1, le=6)
    easy_share: float = Field(default=0.9, gt=0.5, le=1)


class Graders(Strict):
    """`human_cut` is the least passing rating, from 0 to 1. `cuts` gives a judge's, by name, on its own scale."""

    human_cut: float = Field(default=0.5, gt=0, le=1)
    cuts: dict[str, float] = Field(default_factory=dict)


class Settings(Strict):
    lake: str = Field(default="lake", min_length=1)
    checks: Checks = Checks()
    labels: Labels = Labels()
    graders: Graders = Graders()
    judges: dict[str, Any] = Field(default_factory=dict)

    def numbers(self) -> dict[str, Any]:
        """The settings that change numbers, by dotted name."""
        sections = self.model_dump(include={"checks", "labels", "graders"})
        return {f"{section}.{key}": value for section, keys in sections.items() for key, value in keys.items()}

    def judge(self, name: str) -> JudgeConfig:
        if name in self.judges:
            config: JudgeConfig = self.judges[name]
            return config
        if name in BUILT_IN:
            return judge_config(name, BUILT_IN[name], Path("judgelake.toml"))
        raise InputError(
            f'there is no judge "{name}". {suggest(name, {*self.judges, *BUILT_IN})} '
            "Judges of your own go in the workspace's judgelake.toml."
        )


def load_settings(path: Path) -> Settings:
    if not path.exists():
        return Settings()
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    settings = validated(Settings, values, path)
    judges, problems = {}, []
    for name, table in settings.judges.items():
        try:
            judges[name] = judge_config(name, table, path)
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return settings.model_copy(update={"judges": judges})


def judge_config(name: str, table: Any, path: Path) -> JudgeConfig:
    if not isinstance(table, dict):
        raise InputError(f'{path}: "judges.{name}" must be a table. Put it under a line such as [judges.my-judge].')
    if "kind" not in table:
        table = {**BUILT_IN.get(name, {}), **table}
    if isinstance(preset := table.get("preset"), str):
        try:
            table = _with_defaults(table, load_rubric(rubric_file(preset, path.parent)).defaults)
        except InputError as error:
            raise InputError(f'{path}: "judges.{name}.preset": {error}') from None
    kind = table.get("kind")
    if kind is None:
        if near := [key for key in table if suggest(key, ["kind"]).startswith("Did")]:
            raise InputError(f'{path}: unknown key "judges.{name}.{near[0]}". Did you mean "kind"?')
        dotted = ' A name with a dot needs quotes, as in [judges."gpt-4.1"].' if _has_table(table) else ""
        raise InputError(f'{path}: "judges.{name}.kind" is missing. {suggest("", KINDS)}{dotted}')
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(f'{path}: "judges.{name}.kind": there is no kind "{kind}". {suggest(str(kind), KINDS)}')
    return validated(KINDS[kind], table, path, ("judges", name))


def _with_defaults(table: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """A preset suggests only settings that the kind has, and a server and its model only to its own kind."""
    kind = table.get("kind", defaults.get("kind"))
    known = KINDS[kind].model_fields if isinstance(kind, str) and kind in KINDS else defaults
    elsewhere = ("base_url", "model") if defaults.get("kind", kind) != kind else ()
    return {**{name: value for name, value in defaults.items() if name in known and name not in elsewhere}, **table}


def _has_table(table: dict[str, Any]) -> bool:
    return any(isinstance(value, dict) and "kind" in value for value in table.values())
