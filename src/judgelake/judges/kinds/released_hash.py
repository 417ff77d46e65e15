"""The hash under which lakes of format 2 hold a Python function's results. It serves only to find those again.

It misses some differences between callables, which state.py sees. It must never change.
"""

import dis
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import PurePath
from re import Pattern
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_PLAIN = (str, bytes, int, float, complex, type(None), range, PurePath, Pattern)
_CHANGING = {"append", "appendleft", "extend", "add", "update", "insert", "setdefault", "pop", "clear", "put", "write"}
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
_DEEPEST = 40


def code_hash(function: Any) -> str:
    found = hashlib.sha256()
    for piece in _pieces(function, ()):
        found.update(piece if isinstance(piece, bytes) else piece.encode(errors="replace"))
        found.update(b"\0")
    return found.hexdigest()[:32]


def _pieces(value: Any, within: tuple[int, ...]) -> Iterator[str | bytes]:
    if isinstance(value, _PLAIN):
        yield value.pattern if isinstance(value, Pattern) else repr(value)
    elif id(value) not in within and len(within) < _DEEPEST:
        yield type(value).__qualname__
        for part in _parts(value):
            yield from [part] if isinstance(part, bytes) else _pieces(part, (*within, id(value)))


def _parts(value: Any) -> list[Any]:
    if isinstance(value, CodeType):
        return [(step.opname, step.argval) for step in dis.get_instructions(value)]
    if isinstance(value, FunctionType) and not _is_installed(value):
        return [value.__code__, value.__defaults__, value.__kwdefaults__, _used_by(value)]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(map(code_hash, value))
    if isinstance(value, ModuleType):
        functions = [] if _is_installed(value) else inspect.getmembers(value, inspect.isfunction)
        return [value.__name__, *functions]
    if inspect.isclass(value) and not _is_installed(value):
        own = {name: member for name, member in vars(value).items() if callable(member) or not name.startswith("_")}
        return [value.__bases__, own]
    if inspect.isclass(value) or inspect.isroutine(value):
        return [getattr(value, "__module__", ""), getattr(value, "__qualname__", ""), _wrapped_by(value)]
    return _state(value)


def _wrapped_by(value: Any) -> Any:
    return getattr(value, "__wrapped__", None)


def _state(value: Any) -> list[Any]:
    """Of an object: a model's weights, an array's numbers, or its attributes."""
    if hasattr(value, "detach") and hasattr(value, "cpu"):
        return [value.detach().cpu().double().numpy().tobytes()]
    if hasattr(value, "tolist") and hasattr(value, "dtype"):
        return [value.tolist()]
    if hasattr(value, "to_dict") and hasattr(value, "columns"):
        return [value.to_dict("list")]
    weights = value.state_dict() if hasattr(value, "state_dict") else None
    attributes = getattr(value, "__dict__", {})
    if _is_installed(type(value)):
        # Clients and the like hold connections and counters, which say nothing of the judge.
        names = {name: item for name, item in attributes.items() if isinstance(item, str) and not _is_private(name)}
        return [type(value), names, weights, _wrapped_by(value)]
    methods = (member for kind in type(value).__mro__ for member in vars(kind).values() if inspect.isfunction(member))
    written = {name for method in methods if method.__name__ != "__init__" for name in _written(method.__code__)}
    return [type(value), weights or {name: item for name, item in attributes.items() if name not in written}]


def _is_private(name: str) -> bool:
    return name.startswith("_") or "key" in name or "token" in name


def _used_by(function: FunctionType) -> dict[str, Any]:
    code = function.__code__
    names = {step.argval for step in _steps(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            used[name] = cell.cell_contents
        except ValueError:
            continue  # It has not been given a value yet.
    return {name: used[name] for name in sorted(used.keys() - _written(code))}


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _steps(inner)


def _written(code: CodeType) -> set[str]:
    """The names that the code assigns to or changes. In `seen[x] += 1`, the change starts where `seen` does."""

    def start(step: dis.Instruction) -> Any:
        return step.positions and (step.positions.lineno, step.positions.col_offset)

    steps = list(_steps(code))
    changes = {
        start(step)
        for step in steps
        if step.opname in ("STORE_SUBSCR", "STORE_ATTR") or (step.opname in _ATTRIBUTE and step.argval in _CHANGING)
    }
    loads = {
        step.argval
        for step in steps
        if step.opname in (*_ATTRIBUTE, "LOAD_GLOBAL", "LOAD_DEREF") and start(step) in changes
    }
    return loads | {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")}


def _is_installed(value: Any) -> bool:
    if isinstance(value, FunctionType):
        file = value.__code__.co_filename
    else:
        name = value.__name__ if isinstance(value, ModuleType) else value.__module__
        file = getattr(sys.modules.get(name), "__file__", None) or ("" if name == "__main__" else "<frozen")
    is_ours = str(getattr(value, "__module__", getattr(value, "__name__", ""))).partition(".")[0] == "judgelake"
    return is_ours or "-packages" in file or file.startswith(("<frozen", sysconfig.get_path("stdlib")))
