"""The user's own callable, by import path."""

import asyncio
import importlib
import importlib.machinery
import importlib.util
import inspect
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from judgelake.errors import InputError
from judgelake.judges.config import JudgeConfig, Site
from judgelake.judges.kinds.code_hash import CodeHash, hash_of_source
from judgelake.judges.protocol import Backend, JudgeInput, Reply, Verdict
from judgelake.judges.replying import score_text, verdict_text
from judgelake.judges.secrets import texts_in, with_texts_hidden

_IMPORTING = threading.Lock()
_STARTED = time.time()
_IMPORTED_AT: dict[Path, float] = {}


class CodeConfig(JudgeConfig):
    """What the two kinds of Python judge share. runner/code_versions.py fills in the first three fields."""

    NOT_IN_FINGERPRINT = JudgeConfig.NOT_IN_FINGERPRINT | {"code_hash", "is_one_off"}

    # It stands for the code in the fingerprint. It is `code_hash`, unless the judge took over an older lake's results.
    code: str = ""
    code_hash: str = ""
    # Its `version` was made up, since nothing says whether it is the code that ran before.
    is_one_off: bool = False
    mode: Literal["pairwise", "pointwise"] = "pairwise"
    # The callable may not be safe in threads.
    concurrency: int = Field(1, ge=1, le=10_000)

    @property
    def code_without_a_hash(self) -> str:
        """What stands for the code where a `version` vouches for it."""
        return ""

    def with_code(self, code: str, code_hash: str) -> Self:
        return self.model_copy(update={"code": code, "code_hash": code_hash})

    def read_code(self, folders: Sequence[str]) -> CodeHash:
        raise NotImplementedError

    def is_same_callable(self, has_its_name: bool, settings: Mapping[str, Any]) -> bool:
        """Whether settings in the lake are of this callable, as it is now or as it was."""
        raise NotImplementedError

    def with_version(self, version: str) -> str:
        """How the user gives it that version."""
        return f'it version = "{version}" in judgelake.toml'


class Config(CodeConfig):
    NOT_IN_FINGERPRINT = CodeConfig.NOT_IN_FINGERPRINT | {"gpus"}

    callable: str = Field(pattern=r"^[\w.]+:[\w.]+$")
    options: dict[str, Any] = Field(default_factory=dict)
    gpus: float = Field(0, ge=0)

    @property
    def needs_own_process(self) -> bool:
        return self.gpus > 0

    def read_code(self, folders: Sequence[str]) -> CodeHash:
        importlib.invalidate_caches()
        module, _, name = self.callable.partition(":")
        return hash_of_source(module, name, folders)

    def is_same_callable(self, has_its_name: bool, settings: Mapping[str, Any]) -> bool:
        return bool(settings["callable"] == self.callable)

    def recorded(self) -> dict[str, Any]:
        """Any text among the options may be a key, so the lake gets none of them."""
        settings = super().recorded()
        return {**settings, "options": with_texts_hidden(settings["options"])}

    def secrets(self) -> list[str]:
        return list(texts_in(self.options))

    def open(self, site: Site) -> Backend:
        module, _, name = self.callable.partition(":")
        try:
            imported = _imported(module, list(site.folders), self.read_code(site.folders).files)
            found: Any = reduce(getattr, name.split("."), imported)
        except (ImportError, AttributeError) as error:
            raise InputError(
                f'cannot import "{self.callable}": {error}. Install the module, or put it in the workspace '
                "or the current folder."
            ) from None
        judge = found(**self.options) if inspect.isclass(found) else partial(found, **self.options)
        return CallableBackend(judge, self.concurrency)


def _imported(module: str, folders: list[str], files: Sequence[Path]) -> Any:
    """Import the code that is on disk now, which is what the judge's version stands for."""
    top = module.partition(".")[0]
    with _IMPORTING:
        own = importlib.machinery.PathFinder.find_spec(top, folders)
        # One process may serve two workspaces, each with a module of this name.
        if own and own.origin and getattr(sys.modules.get(top), "__file__", own.origin) != own.origin:
            for name in [name for name in sys.modules if name.partition(".")[0] == top]:
                del sys.modules[name]
        if any(file.stat().st_mtime > _IMPORTED_AT.get(file, _STARTED) for file in files):
            _forget(files)
        _IMPORTED_AT.update(dict.fromkeys(files, time.time()))
        before = list(sys.path)
        sys.path[:0] = folders
        try:
            return importlib.import_module(module)
        finally:
            # The folders stay within reach of its later imports, but shadow nothing.
            sys.path[:] = dict.fromkeys([*before, *sys.path])


def _forget(files: Sequence[Path]) -> None:
    paths = set(map(str, files))
    for name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") in paths:
            del sys.modules[name]
    # Python trusts its bytecode through an edit of the same length in the same second.
    for path in paths:
        with suppress(OSError):
            Path(importlib.util.cache_from_source(path)).unlink()


class CallableBackend:
    def __init__(self, judge: Any, threads: int) -> None:
        self._judge = judge
        self._threads = ThreadPoolExecutor(threads)

    async def call(self, request: JudgeInput) -> Reply:
        loop = asyncio.get_running_loop()
        result = await loop.run_in_executor(self._threads, self._judge, request.prompt, *request.responses)
        if inspect.isawaitable(result):
            result = await result
        if request.mode == "pointwise":
            return Reply(score_text(result))
        return Reply(verdict_text(result) if isinstance(result, Verdict) else str(result))

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
