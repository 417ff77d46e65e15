"""A weighted sum of other pointwise judges, as teams train on. runner/sums.py works it out from their scores."""

from typing import Literal

from pydantic import Field

from judgelake.judges.config import JudgeConfig


class Config(JudgeConfig):
    FREE = True

    mode: Literal["pointwise"] = "pointwise"
    # Each member's name, with its weight.
    members: dict[str, float] = Field(min_length=1)
    # Filled in when the members are found, so that the sum's version follows theirs.
    member_versions: dict[str, str] = Field(default_factory=dict)
