"""A function or other callable that is handed over in Python, rather than named in the settings."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from judgelake.content import Content
from judgelake.errors import InputError
from judgelake.judges.config import JudgeConfig, Site
from judgelake.judges.kinds.python import Wrapped
from judgelake.judges.kinds.state import State, state_of
from judgelake.judges.protocol import Backend
from judgelake.system.hashing import digest
from judgelake.system.strict import validated

_MODES = {2: "pointwise", 3: "pairwise"}
# The latest settings under each name. The lake cannot hold a function, so `load_judge` finds it here.
HANDED_OVER: dict[str, dict[str, Any]] = {}
# What a callable changes by being called, such as a cache or a count, makes it no other judge. This gives the state
# before a run, by the one after.
_BEFORE_RUNNING: dict[tuple[str, str], State] = {}


class Config(JudgeConfig):
    NOT_IN_FINGERPRINT = JudgeConfig.NOT_IN_FINGERPRINT | {"state", "is_one_off"}

    function: Callable[..., Any] = Field(exclude=True)
    name: str = Field(exclude=True)
    # It stands for the function in the fingerprint. It is the `state`, unless format 2 saved it under another hash.
    code: str
    state: str
    unseen: tuple[str, ...] = Field(exclude=True)
    # Its `version` was made up, since nothing says whether it is the function that ran before.
    is_one_off: bool = False
    mode: Literal["pairwise", "pointwise"] = "pairwise"
    # The function may not be safe in threads.
    concurrency: int = Field(1, ge=1, le=10_000)

    def after_run(self) -> None:
        self.adopt(state_of(self.function))

    def adopt(self, now: State) -> None:
        """Take this for what the function has made of itself."""
        if now.unseen == self.unseen:
            _BEFORE_RUNNING[self.name, now.digest] = State(self.state, self.unseen)

    def open(self, site: Site) -> Backend:
        wants_text = [parameter.annotation in (str, "str") for parameter in _inputs(self.function)]

        def call(*contents: Content) -> Any:
            given = zip(contents, [*wants_text, *[False] * len(contents)], strict=False)
            return self.function(*(content.text if is_text else content for content, is_text in given))

        return Wrapped(call, self.concurrency)


def config_of(name: str, settings: dict[str, Any]) -> JudgeConfig:
    function = settings["function"]
    if inspect.isclass(function):
        raise InputError(f'the judge "{name}" is a class. Give an instance of it.')
    mode = _MODES.get(len(_inputs(function)))
    if mode is None:
        raise InputError(f'the judge "{name}" must take (prompt, response) or (prompt, a, b), and nothing else.')
    state = _as_before(name, state_of(function))
    derived = {"kind": "function", "mode": mode, "name": name, "unseen": state.unseen}
    hashes = dict.fromkeys(("code", "state"), state.digest)
    config = validated(Config, {**settings, **derived, **hashes}, Path("judges"), (name,))
    HANDED_OVER[name] = settings
    return config


def _as_before(name: str, now: State) -> State:
    """The name counts too, so that two judges never share results, whatever the hash has missed."""
    return _BEFORE_RUNNING.get((name, now.digest)) or State(digest(name, now.digest), now.unseen)


def _inputs(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Its positional parameters that have no default."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD) and p.default is p.empty]
