"""The part of upsweep.h that the benchmarks use. UPSWEEP_LIBRARY names the library to load."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint64, c_void_p
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt

EXCLUSIVE, REVERSE, AXIS, REST_BACKWARD, NO_CACHE = 1, 2, 4, 16, 64

_SCALAR_KINDS = {
    "bool": 1, "int8": 2, "int16": 3, "int32": 4, "int64": 5, "uint8": 6, "uint16": 7, "uint32": 8,
    "uint64": 9, "float16": 10, "bfloat16": 11, "float32": 12, "float64": 13, "complex64": 14,
    "complex128": 15,
}  # fmt: skip
_LTO_IR = 1
_CONTEXT_DEVICE = 2

# The fields of each ups_*_desc between `size` and `flags`. Each is one word.
_DESC_FIELDS = {
    "scan": "input op output init total heads keys same_key count accumulator",
    "reduce": "input op output init begins ends count accumulator",
    "partition": "input predicate second_predicate selected second_selected rest counts mask keys same_key count",
    "difference": "input op output count accumulator",
    "transform": "inputs input_count op output count",
}


class Error(Exception):
    """A call into the library failed."""


@functools.cache
def library() -> ctypes.CDLL:
    lib = ctypes.CDLL(os.environ.get("UPSWEEP_LIBRARY", "libupsweep.so.0"))
    lib.ups_type_scalar.restype = c_void_p
    for getter in (lib.ups_error_message, lib.ups_error_log, lib.ups_context_info):
        getter.restype = c_char_p
    return lib


def call(function: Callable[..., int], *args: object) -> None:
    """Calls a function that returns a ups_status and whose last argument is for its error."""
    error = c_void_p()
    if function(*args, byref(error)):
        message, log = library().ups_error_message(error), library().ups_error_log(error)
        library().ups_error_free(error)
        raise Error(b"\n".join((message, log)).decode(errors="replace").strip())


class Handle:
    """An object of the library, which ctypes passes as its pointer."""

    _as_parameter_: c_void_p
    _free: Callable[[c_void_p], object] | None = None

    def __init__(self, constructor: str, *args: object) -> None:
        self._as_parameter_ = c_void_p()
        call(library()[constructor], *args, byref(self._as_parameter_))
        self._free = library()[f"ups_{type(self).__name__.lower()}_free"]

    def __del__(self) -> None:
        if self._free:
            self._free(self._as_parameter_)


class Type(Handle):
    pass


class Op(Handle):
    pass


class Iter(Handle):
    pass


def _pointers(handles: Sequence[Handle]) -> ctypes.Array[c_void_p]:
    return (c_void_p * len(handles))(*(handle._as_parameter_ for handle in handles))


class _Field(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("type", c_void_p), ("offset", c_size_t))


def type_of(item: npt.DTypeLike) -> Type:
    """The type of a scalar's name, such as "bfloat16", or of a NumPy dtype, structured ones included."""
    name = item if isinstance(item, str) else np.dtype(item).name
    if name in _SCALAR_KINDS:
        scalar = Type.__new__(Type)
        scalar._as_parameter_ = c_void_p(library().ups_type_scalar(_SCALAR_KINDS[name]))
        return scalar
    dtype = np.dtype(item)
    if dtype.subdtype:
        return Type("ups_type_new_array", type_of(dtype.base), c_size_t(dtype.shape[0]))
    if dtype.fields is None:
        raise ValueError(f"{dtype} is neither a scalar nor a struct")
    parts = [(name.encode(), type_of(field[0]), field[1]) for name, field in dtype.fields.items()]
    fields = (_Field * len(parts))(*(_Field(name, part._as_parameter_, at) for name, part, at in parts))
    return Type("ups_type_new_struct", fields, c_size_t(len(parts)), c_size_t(dtype.itemsize), c_size_t(0))


def source_op(source: str, name: str) -> Op:
    return Op("ups_op_new_source", source.encode(), name.encode(), None)


class _OpOptions(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("state", c_void_p), ("convention", c_int32), ("one_thread", c_int32))


def ltoir_op(code: bytes, name: str, *, by_pointer: bool) -> Op:
    options = _OpOptions(size=ctypes.sizeof(_OpOptions), convention=by_pointer)
    return Op("ups_op_new_code", c_int32(_LTO_IR), code, c_size_t(len(code)), name.encode(), byref(options))


def pointer(item: npt.DTypeLike) -> Iter:
    return Iter("ups_iter_new_pointer", type_of(item))


def constant(item: npt.DTypeLike) -> Iter:
    return Iter("ups_iter_new_constant", type_of(item))


def discard(item: npt.DTypeLike) -> Iter:
    return Iter("ups_iter_new_discard", type_of(item))


def zipped(*parts: Iter) -> Iter:
    return Iter("ups_iter_new_zip", _pointers(parts), c_size_t(len(parts)))


class Context(Handle):
    def __init__(self, target: str) -> None:
        super().__init__("ups_context_new", target.encode(), None)

    @property
    def device(self) -> str:
        return str(library().ups_context_info(self, c_int32(_CONTEXT_DEVICE)).decode())

    def op(self, name: str) -> Op:
        """A built-in or stock operator."""
        return Op("ups_context_lookup", self, name.encode())

    def plan(self, algorithm: str, *, flags: int = 0, **fields: Handle | Sequence[Iter]) -> Plan:
        """Builds a plan from the fields of ups_<algorithm>_desc. A transform's `inputs` is a sequence."""
        words: dict[str, int | None] = dict.fromkeys(_DESC_FIELDS[algorithm].split())
        for name, field in fields.items():
            if name not in words:
                raise TypeError(f"{algorithm} has no field {name}")
            if isinstance(field, Handle):
                words[name] = field._as_parameter_.value
            else:
                inputs = _pointers(field)
                words[name], words["input_count"] = ctypes.addressof(inputs), len(inputs)
        desc = (c_void_p * (len(words) + 2))(0, *words.values(), flags)
        desc[0] = ctypes.sizeof(desc)
        return Plan(f"ups_plan_new_{algorithm}", self, desc)


class DeviceArray(Protocol):
    @property
    def address(self) -> int: ...

    @property
    def nbytes(self) -> int: ...


# A NumPy array is a buffer on the CPU, or a value on any target.
Argument = npt.NDArray[Any] | DeviceArray


class _Arg(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t))


def _arg(argument: Argument) -> _Arg:
    address = argument.ctypes.data if isinstance(argument, np.ndarray) else argument.address
    return _Arg(address, argument.nbytes)


def shape(*extents: int) -> npt.NDArray[np.uint64]:
    """The value of a slot of 64-bit words: outer and inner, a number of segments, or an iterator's state."""
    return np.array(extents, np.uint64)


class Plan(Handle):
    def bind(self, count: int, *arguments: Argument) -> Run:
        """A run on `count` items, with one contiguous array per slot."""
        return Run(self, count, arguments)

    def scratch_size(self, count: int) -> int:
        """For a plan that has no shape."""
        size = c_size_t()
        call(library().ups_plan_scratch_size, self, c_uint64(count), None, c_size_t(0), byref(size))
        return size.value


class Run:
    """A plan and its arguments, which it keeps alive. Each call runs it, on the default stream."""

    def __init__(self, plan: Plan, count: int, arguments: Sequence[Argument]) -> None:
        self._arguments = arguments
        args = (_Arg * len(arguments))(*map(_arg, arguments))
        self.c_arguments = (plan, c_uint64(count), args, c_size_t(len(args)))

    def __call__(self) -> None:
        call(library().ups_plan_run, *self.c_arguments, None)
