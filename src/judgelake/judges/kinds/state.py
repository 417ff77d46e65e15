"""A hash of all that a Python callable holds: its code, and every value, helper and object that it can reach.

Pickle does the walking, since objects already tell it their state. Here it is only taught to look inside the user's own
functions, classes and modules, to leave out where things stand in a file, and to note what it cannot see.
"""

import dis
import hashlib
import importlib.util
import inspect
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle

# Code that uses one of these gets values from outside Python's objects.
_OUTSIDE_NAMES = {"open": "a file", "eval": "eval", "exec": "exec", "globals": "globals()", "__import__": "__import__"}
_OUTSIDE_ATTRIBUTES = {
    **dict.fromkeys(("read_text", "read_bytes"), "a file"),
    **dict.fromkeys(("environ", "getenv"), "the environment"),
    "import_module": "import_module",
}
# They cannot be pickled, and decide nothing.
_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_IS_HEAP_TYPE = 1 << 9
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__module__", "__firstlineno__", "__slotnames__", "_abc_impl", "__annotations__"),
    *("__dataclass_fields__", "__dataclass_params__", "__orig_bases__", "__parameters__"),
}


@dataclass(frozen=True)
class State:
    """`unseen` names what the callable uses that is not in the hash."""

    digest: str
    unseen: tuple[str, ...]


def state_of(value: Any) -> State:
    whole = _hashed(value, skips_clients=False)
    # What else a client holds, such as its pool of connections, differs from one run to the next.
    return _hashed(value, skips_clients=True) if whole.unseen else whole


def _hashed(value: Any, skips_clients: bool) -> State:
    found = hashlib.sha256()
    pickler = _Pickler(SimpleNamespace(write=found.update), skips_clients)
    try:
        pickler.dump(value)
    except Exception as error:  # An object's own way to pickle itself may raise anything.
        return State("", (f"an object that cannot be read ({type(error).__name__})",))
    return State(found.hexdigest()[:32], tuple(sorted(pickler.unseen)))


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: Any, skips_clients: bool) -> None:
        super().__init__(file, protocol=5)
        self.unseen: set[str] = set()
        self._skips_clients = skips_clients

    def persistent_id(self, value: Any) -> bytes | None:
        """For what pickles differently from one process to the next: a set's order, and which strings are shared."""
        if type(value) is str:
            return value.encode(errors="surrogatepass")
        if type(value) in (set, frozenset):
            members = [repr(item) if isinstance(item, str | int) else self._apart(item) for item in value]
            return repr(sorted(members)).encode()
        return None

    def reducer_override(self, value: Any) -> Any:
        if (parts := self._parts(value)) is not None:
            # Nothing is ever loaded. The parts go as the state, which pickle lets refer back to the value.
            return dict, (), parts
        if isinstance(value, type | FunctionType | ModuleType):
            return super().reducer_override(value)
        if self._skips_clients and _is_installed(type(value)) and _hashed(value, False).unseen and _has_fields(value):
            self.unseen.add(f"a {type(value).__qualname__} object")
            return dict, (), [type(value).__qualname__, _public_text(value)]
        try:
            own_way = self.dispatch_table.get(type(value))
            return own_way(value) if own_way else value.__reduce_ex__(5)
        except Exception:
            self.unseen.add(f"a {type(value).__qualname__} object")
            return dict, (), [type(value).__qualname__]

    def _parts(self, value: Any) -> list[Any] | None:
        """None for what pickle can be left to describe."""
        if isinstance(value, CodeType):
            return [[(step.opname, step.argval) for step in dis.get_instructions(value)], value.co_exceptiontable]
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, _LOCKS):
            return []
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, ModuleType):
            members = {} if _is_installed(value) else vars(value)
            return [value.__name__, {name: member for name, member in members.items() if not name.startswith("__")}]
        if isinstance(value, type):
            return None if _is_installed(value) else [value.__name__, value.__bases__, _members(value)]
        if inspect.isroutine(value) and hasattr(value, "__wrapped__"):
            return [type(value).__qualname__, value.__wrapped__]
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            # PyTorch's own way includes the tensor's address.
            return [str(value.dtype), list(value.shape), self._numbers(value, torch)]
        if not _is_installed(type(value)) and _has_own_way(type(value)):
            return [type(value), object.__getstate__(value)]
        return None

    def _function(self, function: FunctionType) -> list[Any]:
        held = [
            function.__defaults__,
            function.__kwdefaults__,
            [_contents(cell) for cell in function.__closure__ or ()],
        ]
        if _is_installed(function):
            is_plain = "<" not in function.__code__.co_qualname
            name: list[Any] = [function.__module__, function.__code__.co_qualname]
            return name if is_plain else [*name, function.__code__, *held]
        steps = list(_steps(function.__code__))
        names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        attributes = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")}
        self.unseen |= {what for name, what in _OUTSIDE_NAMES.items() if name in names}
        self.unseen |= {what for name, what in _OUTSIDE_ATTRIBUTES.items() if name in attributes}
        used = {name: function.__globals__[name] for name in sorted(names) if name in function.__globals__}
        return [function.__code__, *held, vars(function), used, list(_own_imports(function, steps))]

    def _numbers(self, tensor: Any, torch: Any) -> bytes:
        try:
            return hashlib.sha256(tensor.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy()).digest()
        except (RuntimeError, TypeError):
            self.unseen.add("a tensor whose numbers are elsewhere")
            return b""

    def _apart(self, value: Any) -> str:
        state = _hashed(value, self._skips_clients)
        self.unseen.update(state.unseen)
        return state.digest


def _members(kind: type) -> dict[str, Any]:
    return {name: member for name, member in vars(kind).items() if name not in _BOOKKEEPING}


def _has_own_way(kind: type) -> bool:
    """A class that says how to pickle it may leave out the very thing that decides."""
    own_classes = (base for base in kind.__mro__ if not _is_installed(base))
    return any(vars(base).keys() & {"__getstate__", "__reduce__", "__reduce_ex__"} for base in own_classes)


def _has_fields(value: Any) -> bool:
    return not callable(value) and bool(getattr(value, "__dict__", None))


def _public_text(value: Any) -> dict[str, str]:
    fields = ((name, item) for name, item in vars(value).items() if isinstance(item, str))
    return {
        name: item for name, item in fields if not name.startswith("_") and "key" not in name and "token" not in name
    }


def _contents(cell: Any) -> Any:
    with suppress(ValueError):  # It has not been given a value yet.
        return cell.cell_contents
    return None


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _steps(inner)


def _own_imports(function: FunctionType, steps: list[dis.Instruction]) -> Iterator[ModuleType]:
    """The user's modules that it imports when it is called. They are imported now."""
    for index in (index for index, step in enumerate(steps) if step.opname == "IMPORT_NAME"):
        level, members, name = (step.argval for step in steps[index - 2 : index + 1])
        with suppress(ImportError):
            spec = None if level else importlib.util.find_spec(name.partition(".")[0])
            if level or (spec and not _is_installed_at(spec.origin or str(spec.submodule_search_locations))):
                yield __import__(name, function.__globals__, None, members, level)


def _is_installed(value: Any) -> bool:
    """Libraries count by their names, so that upgrading one makes nobody pay again."""
    if isinstance(value, FunctionType):
        name, file = str(value.__globals__.get("__name__")), value.__code__.co_filename
    else:
        name = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
        module = value if isinstance(value, ModuleType) else sys.modules.get(name)
        file = getattr(module, "__file__", None) or str(getattr(module, "__path__", ""))
    top = name.partition(".")[0]
    is_compiled = isinstance(value, type) and not value.__flags__ & _IS_HEAP_TYPE
    return is_compiled or top == "judgelake" or _is_installed_at(file) or (not file and _is_library(top))


def _is_library(top: str) -> bool:
    return top in sys.stdlib_module_names or _is_installed_at(getattr(sys.modules.get(top), "__file__", None) or "")


@cache
def _is_installed_at(file: str) -> bool:
    return "-packages" in file or file.startswith(("<frozen", "frozen", "built-in", sysconfig.get_path("stdlib")))
