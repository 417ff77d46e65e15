"""A function or other callable that is handed over in Python, rather than named in the settings."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

from judgelake.content import Content
from judgelake.errors import InputError
from judgelake.judges.config import JudgeConfig, Site
from judgelake.judges.kinds.code_hash import CodeHash, hash_of_object
from judgelake.judges.kinds.python import CallableBackend, CodeConfig
from judgelake.judges.protocol import Backend
from judgelake.system.hashing import digest
from judgelake.system.strict import validated

_MODES = {2: "pointwise", 3: "pairwise"}
# The latest settings under each name. The lake cannot hold a function, so `load_judge` finds it here.
HANDED_OVER: dict[str, dict[str, Any]] = {}
# What a callable changes by being called, such as a cache or a count, makes it no other judge. This gives its hash
# before a run, by its name and the one after.
_BEFORE_RUNNING: dict[tuple[str, str], str] = {}


class Config(CodeConfig):
    function: Callable[..., Any] = Field(exclude=True)
    name: str = Field(exclude=True)

    @property
    def code_without_a_hash(self) -> str:
        return digest(self.name)

    def read_code(self, folders: Sequence[str] = ()) -> CodeHash:
        """The name counts too, so that two judges never share results."""
        now = hash_of_object(self.function)
        return replace(now, digest=_BEFORE_RUNNING.get((self.name, now.digest)) or digest(self.name, now.digest))

    def is_same_callable(self, has_its_name: bool, settings: Mapping[str, Any]) -> bool:
        return has_its_name

    def with_version(self, version: str) -> str:
        return f'{{"{self.name}": {{"function": …, "version": "{version}"}}}}'

    def after_run(self) -> None:
        if self.code_hash and not (now := hash_of_object(self.function)).unseen:
            _BEFORE_RUNNING[self.name, now.digest] = self.code_hash

    def open(self, site: Site) -> Backend:
        wants_text = [parameter.annotation in (str, "str") for parameter in _inputs(self.function)]

        def call(*contents: Content) -> Any:
            given = zip(contents, [*wants_text, *[False] * len(contents)], strict=False)
            return self.function(*(content.text if is_text else content for content, is_text in given))

        return CallableBackend(call, self.concurrency)


def config_of(name: str, settings: dict[str, Any]) -> JudgeConfig:
    function = settings["function"]
    if inspect.isclass(function):
        raise InputError(f'the judge "{name}" is a class. Give an instance of it.')
    mode = _MODES.get(len(_inputs(function)))
    if mode is None:
        raise InputError(f'the judge "{name}" must take (prompt, response) or (prompt, a, b), and nothing else.')
    config = validated(Config, {**settings, "kind": "function", "mode": mode, "name": name}, Path("judges"), (name,))
    HANDED_OVER[name] = settings
    return config


def _inputs(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Its positional parameters that have no default."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD) and p.default is p.empty]
