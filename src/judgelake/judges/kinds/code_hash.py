"""Hashes that change whenever a Python judge could answer otherwise. Comments and line numbers are no part of them.

A judge in the settings is imported afresh, so it is its source. A callable that is handed over is its pickle.
"""

import ast
import dis
import hashlib
import importlib.machinery
import sys
import sysconfig
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle

from judgelake.system.hashing import digest

# Code that uses one of these names gets values that no pickle holds.
_OUTSIDE = {
    **dict.fromkeys(("open", "read_text", "read_bytes"), "a file"),
    **dict.fromkeys(("environ", "getenv"), "the environment"),
    **{name: name for name in ("eval", "exec", "globals", "__import__", "import_module")},
}
_METHODS_TOO = ("open", "eval", "exec")
_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__module__", "__firstlineno__", "__slotnames__", "_abc_impl", "__annotations__"),
    *("__dataclass_fields__", "__dataclass_params__", "__orig_bases__", "__parameters__"),
}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class CodeHash:
    """`unseen` names what the judge uses that is not in the hash. `files` are the sources that were read."""

    digest: str
    unseen: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()


def hash_of_source(module: str, name: str, folders: Sequence[str]) -> CodeHash:
    """Hash the module that holds `name`, and the modules that it imports, libraries aside."""
    own_package, search = module.partition(".")[0], [*folders, *sys.path]
    if own_package == "judgelake":
        return CodeHash(digest(module, name))
    if not _source_of(module, search):
        return CodeHash("", ("code whose source is not on this machine",))
    trees: dict[str, tuple[Path, ast.Module]] = {}
    waiting = list(_with_parents(module))
    while waiting:
        current = waiting.pop()
        path = None if current in trees else _source_of(current, search)
        top = current.partition(".")[0]
        if path and top != "judgelake" and (top == own_package or not _is_library_file(str(path))):
            try:
                trees[current] = path, ast.parse(path.read_bytes())
            except (SyntaxError, ValueError):
                return CodeHash("", (f"{path}, which is not valid Python",))
            waiting += _imports(trees[current][1], current if path.stem == "__init__" else current.rpartition(".")[0])
    needed = _needed_statements({each: tree for each, (_, tree) in trees.items()}, set(name.split(".")))
    return CodeHash(digest(needed), files=tuple(path for path, _ in trees.values()))


def _source_of(module: str, search: Sequence[str]) -> Path | None:
    """Find a module's file without importing anything."""
    spec = None
    for part in module.split("."):
        if (spec := importlib.machinery.PathFinder.find_spec(part, list(search))) is None:
            file = getattr(sys.modules.get(module), "__file__", None) or ""
            return Path(file) if file.endswith(".py") else None
        search = list(spec.submodule_search_locations or ())
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


def _with_parents(module: str) -> Iterator[str]:
    parts = module.split(".")
    return (".".join(parts[:end]) for end in range(1, len(parts) + 1))


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each for alias in node.names for each in _with_parents(alias.name))
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            base = ".".join(filter(None, [above, node.module]))
            yield from (each for alias in node.names for each in _with_parents(f"{base}.{alias.name}"))


def _needed_statements(trees: dict[str, ast.Module], wanted: set[str]) -> dict[str, list[str]]:
    """All but the plain functions that nothing kept mentions, so that editing another judge in the file is free."""
    waiting = [statement for tree in trees.values() for statement in tree.body]
    while kept := [each for each in waiting if not _is_spare(each, wanted)]:
        waiting = [each for each in waiting if each not in kept]
        for node in (node for statement in kept for node in ast.walk(statement)):
            wanted |= {getattr(node, field, None) for field in ("id", "attr", "name")} - {None}  # type: ignore[arg-type]
    return {name: [ast.unparse(each) for each in tree.body if each not in waiting] for name, tree in trees.items()}


def _is_spare(statement: ast.stmt, wanted: set[str]) -> bool:
    may_be_looked_up = not wanted.isdisjoint(("getattr", "globals", "vars", "eval", "exec", "__dict__"))
    is_plain = isinstance(statement, _DEFINITIONS) and not statement.decorator_list
    return is_plain and getattr(statement, "name", "") not in wanted and not may_be_looked_up


def hash_of_object(value: Any) -> CodeHash:
    """Hash a callable with all that it can reach. What cannot be pickled puts it in doubt."""
    found = hashlib.sha256()
    pickler = _Pickler(SimpleNamespace(write=found.update), protocol=5)
    pickler.unseen = set()
    try:
        pickler.dump(value)
    except Exception as error:  # An object's own way to pickle itself may raise anything.
        return CodeHash("", (f"an object that cannot be read ({error})",))
    return CodeHash(found.hexdigest()[:32], tuple(sorted(pickler.unseen)))


class _Pickler(cloudpickle.Pickler):
    """Pickle saves code by its name. This one saves the user's own code by its content, and libraries by name."""

    unseen: set[str]

    def persistent_id(self, value: Any) -> bytes | None:
        """For what pickles differently from one process to the next: a set's order, and which strings are shared."""
        if type(value) is str:
            return value.encode(errors="surrogatepass")
        if type(value) in (set, frozenset):
            members = [CodeHash(repr(each)) if isinstance(each, str | int) else hash_of_object(each) for each in value]
            self.unseen.update(*(each.unseen for each in members))
            return repr(sorted(each.digest for each in members)).encode()
        return None

    def reducer_override(self, value: Any) -> Any:
        content = self._content(value)
        # Nothing is ever loaded. The content goes as the state, which pickle lets refer back to the value.
        return super().reducer_override(value) if content is None else (dict, (), content)

    def _content(self, value: Any) -> list[Any] | None:
        if isinstance(value, CodeType):
            return [[(step.opname, step.argval) for step in dis.get_instructions(value)], value.co_exceptiontable]
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, _LOCKS):
            return []
        if isinstance(value, ModuleType):
            members = {} if _is_library(value) else vars(value)
            return [value.__name__, {name: each for name, each in members.items() if not name.startswith("__")}]
        if isinstance(value, type):
            members = {name: each for name, each in vars(value).items() if name not in _BOOKKEEPING}
            return None if _is_library(value) else [value.__name__, value.__bases__, members]
        if callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):
            return [type(value), value.__wrapped__, None if _is_library(type(value)) else vars(value)]
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            # PyTorch's own way includes the tensor's address.
            numbers = value.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy()
            return [str(value.dtype), list(value.shape), hashlib.sha256(numbers).digest()]
        own_classes = (base for base in type(value).__mro__ if not _is_library(base))
        if any(vars(base).keys() & {"__getstate__", "__reduce__", "__reduce_ex__"} for base in own_classes):
            # A class that says how to pickle it may leave out the very thing that decides.
            return [type(value), object.__getstate__(value)]
        return None

    def _function(self, function: FunctionType) -> list[Any]:
        code = function.__code__
        held = [function.__defaults__, function.__kwdefaults__, function.__closure__]
        if _is_library(function):
            return [function.__module__, code.co_qualname, *([code, *held] if "<" in code.co_qualname else [])]
        used = {}
        for step in _steps(code):
            is_global = step.opname in ("LOAD_GLOBAL", "LOAD_NAME")
            is_attribute = (
                step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM") and step.argval not in _METHODS_TOO
            )
            if (is_global or is_attribute) and step.argval in _OUTSIDE:
                self.unseen.add(_OUTSIDE[step.argval])
            if is_global and step.argval in function.__globals__:
                used[step.argval] = function.__globals__[step.argval]
            if step.opname == "IMPORT_NAME" and not _is_library_name(step.argval):
                self.unseen.add(f"an import of {step.argval or 'your own code'} inside a function")
        return [code, *held, vars(function), used]


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _steps(inner)


def _is_library(value: FunctionType | ModuleType | type) -> bool:
    """Libraries count by their names, so that upgrading one makes nobody pay again."""
    if isinstance(value, FunctionType):
        is_ours = str(value.__globals__.get("__name__")).startswith("judgelake.")
        return is_ours or _is_library_file(value.__code__.co_filename)
    is_compiled = isinstance(value, type) and not value.__flags__ & (1 << 9)
    return is_compiled or _is_library_name(value.__name__ if isinstance(value, ModuleType) else str(value.__module__))


def _is_library_name(module: str) -> bool:
    top = module.partition(".")[0]
    if top == "judgelake" or top in sys.stdlib_module_names:
        return True
    found = sys.modules.get(top) or (importlib.machinery.PathFinder.find_spec(top) if top else None)
    places = (getattr(found, name, None) for name in ("__file__", "origin", "__path__"))
    return _is_library_file(str(next(filter(None, places), "")))


def _is_library_file(file: str) -> bool:
    return "-packages" in file or file.startswith(("<frozen", sysconfig.get_path("stdlib")))
