"""Python functions as they are at one moment.

numba compiles globals, closure values and defaults into the code, so they are part of a function's identity.
"""

from __future__ import annotations

import dis
import enum
import functools
import inspect
import pickle
import sys
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ._errors import OperatorError

Function = Callable[..., Any]

_PLAIN = {type(None), bool, int, float, complex, str, bytes}
_KNOWN_TO_NUMBA = {*sys.stdlib_module_names, "numpy", "numba"}


class _Facts(NamedTuple):
    digest: str
    globals: tuple[str, ...]
    attributes: tuple[str, ...]


def digest(data: bytes) -> str:
    import hashlib  # loading OpenSSL takes milliseconds

    return hashlib.blake2b(data, digest_size=16).hexdigest()


@functools.lru_cache(1024)
def _facts(code: types.CodeType) -> _Facts:
    instructions = list(dis.get_instructions(code))
    if any(instruction.opname == "RAISE_VARARGS" for instruction in instructions):
        raise OperatorError(f"{code.co_name} has a raise or an assert, which a kernel has no way to report")
    inner = [_facts(constant) for constant in code.co_consts if isinstance(constant, types.CodeType)]
    names = {i.argval for i in instructions if i.opname == "LOAD_GLOBAL"}.union(*(f.globals for f in inner))
    constants = [_facts(c).digest if isinstance(c, types.CodeType) else c for c in code.co_consts]
    parts = (
        code.co_code,
        constants,
        code.co_names,
        code.co_varnames,
        code.co_argcount,
        code.co_kwonlyargcount,
    )
    attributes = set(code.co_names).union(*(facts.attributes for facts in inner))
    return _Facts(digest(repr(parts).encode()), tuple(sorted(names)), tuple(sorted(attributes)))


def _is_jitted(kind: type) -> bool:
    """Whether this is the type of a function that has a numba decorator."""
    return kind.__module__.startswith("numba.") and kind.__name__.endswith("Dispatcher")


def is_function(kind: type) -> bool:
    """Whether numba can call objects of this type. It calls classes such as `bool` too."""
    kinds = types.FunctionType | types.BuiltinFunctionType | np.ufunc | type
    return issubclass(kind, kinds) or _is_jitted(kind)


def _undecorated(value: Any) -> Any:
    return value.py_func if _is_jitted(type(value)) else value


def _is_users(value: object, kind: type) -> bool:
    """Whether this is a function or a module that numba has no implementation of."""
    if not isinstance(value, kind):
        return False
    name = getattr(value, "__name__" if kind is types.ModuleType else "__module__") or ""
    return name.partition(".")[0] not in _KNOWN_TO_NUMBA


def _named(namespace: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: namespace[name] for name in names if name in namespace}


def _describe(value: Any, attributes: tuple[str, ...], inside: tuple[object, ...]) -> object:
    """Something whose repr differs whenever numba would compile `value` differently."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, np.generic) and value.dtype.kind in "biufc":
        return value.dtype.char, value.tobytes()
    value = _undecorated(value)
    if _is_users(value, types.FunctionType):
        return _describe_function(value, inside)
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.dtype, value.shape, digest(value.tobytes())
    if isinstance(value, tuple):
        return getattr(value, "_fields", None), [_describe(part, attributes, inside) for part in value]
    if _is_users(value, types.ModuleType) and value not in inside:
        members = _named(vars(value), attributes).items()
        return {name: _describe(member, attributes, (*inside, value)) for name, member in members}
    if isinstance(value, type):
        return value, getattr(value, "_fields", None), list(value) if issubclass(value, enum.Enum) else None
    if isinstance(value, types.FunctionType | types.BuiltinFunctionType):
        return value.__module__, value.__qualname__
    if isinstance(value, types.ModuleType | np.ufunc | np.dtype | enum.Enum):
        return value
    if hasattr(type(value), "__dlpack__") or hasattr(value, "__cuda_array_interface__"):
        raise OperatorError(f"the operator refers to a {type(value).__name__}: pass that array with state=")
    return id(value)


def _describe_function(function: Any, inside: tuple[object, ...]) -> object:
    if function in inside:
        raise OperatorError(f"{function.__name__} calls itself, which an operator cannot do")
    facts = _facts(function.__code__)
    if not (facts.globals or function.__closure__ or function.__defaults__ or function.__kwdefaults__):
        return facts.digest
    captured = [
        *_named(function.__globals__, facts.globals).items(),
        *((None, cell.cell_contents) for cell in function.__closure__ or ()),
        *enumerate(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).items(),
    ]
    inside = (*inside, function)
    return facts.digest, [(name, _describe(value, facts.attributes, inside)) for name, value in captured]


def fingerprint(function: Function) -> str:
    text = repr(_describe(function, (), ()))
    return text if len(text) < 200 else digest(text.encode())


def clone(function: Function, wrap: Callable[[Function], Any]) -> Any:
    """A copy that shares nothing mutable with `function`, with `wrap` applied to it and to its helpers."""

    def copy(value: Any, attributes: tuple[str, ...], inside: tuple[object, ...] = ()) -> Any:
        value = _undecorated(value)
        if _is_users(value, types.FunctionType):
            return wrap(copy_function(value))
        if isinstance(value, np.ndarray | np.void):
            return value.copy()
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(copy(part, attributes, inside) for part in value)
        if _is_users(value, types.ModuleType) and value not in inside:
            module = types.ModuleType(f"copy of {value.__name__}")
            for name, member in _named(vars(value), attributes).items():
                setattr(module, name, copy(member, attributes, (*inside, value)))
            return module
        return value

    def copy_function(original: Any) -> Function:
        facts = _facts(original.__code__)

        def copy_all(values: dict[str, Any]) -> dict[str, Any]:
            return {name: copy(value, facts.attributes) for name, value in values.items()}

        namespace = {"__name__": "__main__", **copy_all(_named(original.__globals__, facts.globals))}
        cells = [types.CellType(copy(c.cell_contents, facts.attributes)) for c in original.__closure__ or ()]
        defaults = copy(original.__defaults__, facts.attributes)
        made = types.FunctionType(original.__code__, namespace, original.__name__, defaults, tuple(cells))
        made.__kwdefaults__ = copy_all(original.__kwdefaults__ or {}) or None
        return made

    return copy(function, ())


class Snapshot:
    """Equal to another if both would compile alike. Unpickling one does not need numba."""

    def __init__(self, key: str, arity: int | None, content: Function | bytes) -> None:
        self.key = key
        self.arity = arity
        self._content = content

    @staticmethod
    def of(function: Function) -> Snapshot:
        frozen = clone(function, lambda helper: helper)
        arity = getattr(frozen, "nin", None)  # a ufunc's
        if isinstance(frozen, types.FunctionType):
            code = frozen.__code__
            arity = (
                None
                if code.co_flags & inspect.CO_VARARGS
                else code.co_argcount - len(frozen.__defaults__ or ())
            )
        return Snapshot(fingerprint(function), arity, frozen)

    @property
    def function(self) -> Function:
        if isinstance(self._content, bytes):
            self._content = pickle.loads(self._content)
        assert callable(self._content)
        return self._content

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snapshot) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"function {digest(self.key.encode())}"

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._content, bytes):
            return Snapshot, (self.key, self.arity, self._content)
        from numba import cloudpickle

        return Snapshot, (self.key, self.arity, cloudpickle.dumps(self._content))
