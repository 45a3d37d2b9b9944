"""Operators as the caller writes them."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ._snapshot import Function, Snapshot, digest, is_function

Convention = Literal["value", "pointer"]
Path: TypeAlias = "str | os.PathLike[str]"

_UNARY_NAMES = ("identity", "negate", "bit_not", "logical_not")
# NumPy's functions that the core has too. numba-cuda lacks most of them.
_UFUNC_NAMES: dict[object, str] = {
    np.add: "add", np.subtract: "sub", np.multiply: "mul", np.minimum: "min", np.maximum: "max",
    np.bitwise_and: "bit_and", np.bitwise_or: "bit_or", np.bitwise_xor: "bit_xor",
    np.logical_and: "logical_and", np.logical_or: "logical_or", np.negative: "negate",
    np.logaddexp: "logaddexp",
}  # fmt: skip


class Code(NamedTuple):
    """An operator that is not a Python function."""

    form: Literal["source", "ltoir", "ptx", "declared", "pointer"]
    name: str
    content: Any
    by_pointer: bool
    arity: int
    extra: tuple[bytes, ...] = ()
    file_name: str | None = None
    include_dirs: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    thread_safe: bool = True
    stamp: bytes = b""  # tells apart equal texts whose included files may differ

    def __reduce__(self) -> tuple[Any, ...]:
        if self.form == "pointer":
            raise TypeError("a native function's address means nothing to another process")
        return Code, tuple(self)

    def __repr__(self) -> str:
        fields = repr(tuple(self._replace(stamp=b"")))
        return f"{self.form} {self.name} {digest(fields.encode())}"


def _is_by_pointer(convention: str) -> bool:
    if convention not in ("value", "pointer"):
        raise ValueError(f'convention must be "value" or "pointer", not {convention!r}')
    return convention == "pointer"


def _as_bytes(code: str | bytes) -> bytes:
    return code.encode() if isinstance(code, str) else bytes(memoryview(code))


def _several(values: Iterable[Any], name: str) -> Iterable[Any]:
    if isinstance(values, str | bytes | os.PathLike):
        raise TypeError(f"{name} takes a list, not one {type(values).__name__}")
    return values


class Op:
    """An operator, and the state that each call gives it.

    `Op(function, state=value)` calls `function(state, a, b)`. State is a number, a NumPy record, an array on
    the job's device, or a tuple of these. Changing its value compiles nothing.

    In the other constructors, `arity` is the number of items that a transform passes: with 1, a tuple of
    inputs arrives as one struct.
    """

    __module__ = "upsweep"
    __slots__ = ("code", "state")
    code: str | Code | Snapshot | Function
    state: Any

    def __init__(self, function: Operator | Code | Snapshot, state: Any = None) -> None:
        if isinstance(function, np.ufunc):
            function = _UFUNC_NAMES.get(function, function)
        if isinstance(function, Op):
            self.code, self.state = function.code, function.state if state is None else state
        elif isinstance(function, str | Code | Snapshot) or is_function(type(function)):
            self.code, self.state = function, state
        elif callable(function):
            raise TypeError(
                f"an operator must be a plain function, not {type(function).__name__}: "
                "write a def or a lambda, and give it values with Op(function, state=...)"
            )
        else:
            raise TypeError(f"an operator is a name, an Op or a function, not {type(function).__name__}")

    @classmethod
    def from_source(
        cls,
        text: str,
        name: str,
        convention: Convention = "value",
        *,
        state: Any = None,
        arity: int = 1,
        file_name: Path | None = None,
        include_dirs: Iterable[Path] = (),
        flags: Iterable[str] = (),
    ) -> Op:
        """The function `name` of a C source text, for any target."""
        if not isinstance(text, str):
            raise TypeError(f"source is a str, not {type(text).__name__}")
        code = Code("source", name, text, _is_by_pointer(convention), arity)._replace(
            file_name=None if file_name is None else os.fspath(file_name),
            include_dirs=tuple(os.path.abspath(folder) for folder in _several(include_dirs, "include_dirs")),
            flags=tuple(_several(flags, "flags")),
        )
        reads_files = code.file_name or code.include_dirs or code.flags or '"' in text
        return cls(code._replace(stamp=os.urandom(16)) if reads_files else code, state)

    @classmethod
    def from_ltoir(
        cls,
        blob: bytes,
        name: str,
        convention: Convention = "pointer",
        *,
        state: Any = None,
        arity: int = 1,
        extra: Iterable[bytes] = (),
    ) -> Op:
        """The `extern "C"` device function `name`, which may call into the `extra` blobs. GPU only."""
        blobs = tuple(map(_as_bytes, _several(extra, "extra")))
        return cls(Code("ltoir", name, _as_bytes(blob), _is_by_pointer(convention), arity, blobs), state)

    @classmethod
    def from_ptx(
        cls,
        text: str | bytes,
        name: str,
        convention: Convention = "pointer",
        *,
        state: Any = None,
        arity: int = 1,
        extra: Iterable[str | bytes] = (),
    ) -> Op:
        """As `from_ltoir`, but the function is not inlined."""
        texts = tuple(map(_as_bytes, _several(extra, "extra")))
        return cls(Code("ptx", name, _as_bytes(text), _is_by_pointer(convention), arity, texts), state)

    @classmethod
    def declared(
        cls, name: str, convention: Convention = "pointer", *, state: Any = None, arity: int = 1
    ) -> Op:
        """A device function whose code comes later, through `Plan.link`."""
        return cls(Code("declared", name, None, _is_by_pointer(convention), arity), state)

    @classmethod
    def from_address(
        cls,
        address: int,
        convention: Convention = "value",
        *,
        state: Any = None,
        arity: int = 1,
        thread_safe: bool = True,
    ) -> Op:
        """A native function, which the caller keeps loaded. CPU only."""
        code = Code("pointer", "function", ctypes.c_void_p(address).value, _is_by_pointer(convention), arity)
        return cls(code._replace(thread_safe=thread_safe), state)

    def __repr__(self) -> str:
        return f"Op({self.code!r})" if self.state is None else f"Op({self.code!r}, state={self.state!r})"


Operator: TypeAlias = "str | Op | Function"


def frozen_code(op: Op) -> str | Code | Snapshot:
    return Snapshot.of(op.code) if callable(op.code) else op.code


def frozen(op: Operator) -> Op:
    """The operator with what its function refers to fixed at this moment."""
    op = Op(op)
    return Op(frozen_code(op), op.state)


def arity(op: Op) -> int | None:
    """The fewest items that the operator takes, where that is known."""
    code = frozen_code(op)
    if isinstance(code, str):
        return 1 if code in _UNARY_NAMES else 2
    if isinstance(code, Code) or code.arity is None:
        return code.arity
    return code.arity - (op.state is not None)
