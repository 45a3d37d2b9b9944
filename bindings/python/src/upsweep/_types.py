"""Item types, and their counterparts in NumPy and in the core."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Iterable
from ctypes import c_char_p, c_size_t, c_void_p
from typing import Any, NamedTuple

import numpy as np

from . import _core

# In the order of the core's kinds, which start at 1.
_SCALARS = (
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16", "bfloat16",
    "float32", "float64", "complex64", "complex128",
)  # fmt: skip
_FAMILIES = {"bo": 0, "in": 1, "ui": 1, "fl": 2, "bf": 2, "co": 3}  # by the first letters of the name


class Type(NamedTuple):
    """`kind` is a scalar's name, "tuple", "struct", "array", "opaque", "view" or "read-only view".

    A view is an array in a Python operator's state: an address, the extents and the strides.
    """

    kind: str
    storage: np.dtype[Any]
    parts: tuple[Type, ...] = ()
    offsets: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        return self.storage.itemsize

    @property
    def is_scalar(self) -> bool:
        return self.kind in _SCALARS

    @property
    def is_view(self) -> bool:
        return self.kind.endswith("view")

    @property
    def has_gaps(self) -> bool:
        return (
            bool(self.offsets) and sum(0 if part.has_gaps else part.size for part in self.parts) < self.size
        )

    @property
    def rank(self) -> int:
        """Of a view."""
        return self.size // 16

    def __repr__(self) -> str:
        if self.kind == "tuple":
            return repr(self.parts)
        if self.is_view:
            return f"{self.rank}-d {self.kind} of {self.parts[0]}"
        return (
            self.kind
            if self.is_scalar
            else str(np.dtype(self.storage.descr) if self.offsets else self.storage)
        )


@functools.cache
def scalar(name: str) -> Type:
    if name not in _SCALARS:
        raise TypeError(f"the dtype {name} is not supported")
    return Type(name, np.dtype("uint16" if name == "bfloat16" else name))


BOOL, INT64, UINT64 = scalar("bool"), scalar("int64"), scalar("uint64")
POINTER = Type("opaque", np.dtype(np.uintp))  # which C source may declare as it likes


@functools.lru_cache(256)
def from_numpy(dtype: np.dtype[Any]) -> Type:
    """The type of items that have this dtype, in the machine's byte order."""
    if dtype.name == "bfloat16" or dtype.kind not in "VS":
        return scalar(dtype.name)
    dtype = dtype.newbyteorder("=")
    if dtype.names and dtype.fields:
        fields = [dtype.fields[name] for name in dtype.names]
        return Type("struct", dtype, tuple(from_numpy(f[0]) for f in fields), tuple(f[1] for f in fields))
    if dtype.shape:
        element = from_numpy(np.dtype((dtype.base, dtype.shape[1:])))
        offsets = tuple(index * element.size for index in range(dtype.shape[0]))
        return Type("array", dtype, (element,) * len(offsets), offsets)
    return Type("opaque", dtype) if dtype.type in (np.void, np.bytes_) else scalar(dtype.name)


def from_device_dtype(dtype: np.dtype[Any]) -> Type:
    """For an array on a GPU, which nothing here can copy into the machine's byte order."""
    item = from_numpy(dtype)
    if dtype != to_numpy(item):
        raise TypeError(f"the dtype {dtype} is byte-swapped, which works only for NumPy's arrays")
    return item


def from_dtype(dtype: Any) -> Type:
    """Takes any library's dtype, a name, or a tuple of them."""
    if isinstance(dtype, Type):
        return dtype
    if isinstance(dtype, tuple):
        return tuple_of(map(from_dtype, dtype))
    if type(dtype).__module__ == "torch" or (isinstance(dtype, str) and dtype in _SCALARS):
        return scalar(str(dtype).removeprefix("torch."))
    return from_numpy(np.dtype(dtype))


def to_numpy(item: Type) -> np.dtype[Any]:
    if item.kind != "bfloat16":
        return item.storage
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def tuple_of(parts: Iterable[Type]) -> Type:
    """The type of a zip, which is laid out as C would."""
    return _tuple_of(tuple(parts))


@functools.lru_cache(256)
def _tuple_of(parts: tuple[Type, ...]) -> Type:
    if not parts:
        raise ValueError("a tuple must have at least one part")
    offsets, end = [], 0
    for part in parts:
        offsets.append(end + -end % alignment(part))
        end = offsets[-1] + part.size
    return Type("tuple", np.dtype((np.void, end + -end % max(map(alignment, parts)))), parts, tuple(offsets))


def view_of(element: Type, rank: int, read_only: bool) -> Type:
    return Type("read-only view" if read_only else "view", np.dtype((np.int64, (1 + 2 * rank,))), (element,))


def wider(source: Type, result: Type) -> Type:
    """The core's default accumulator, which a Python operator has to be compiled for beforehand."""
    if source.is_scalar and result.is_scalar:
        if {source.kind, result.kind} == {"float64", "complex64"}:
            return scalar("complex128")
        return max(result, source, key=lambda item: (_FAMILIES[item.kind[:2]], item.size))
    if source.kind == result.kind == "tuple" and len(source.parts) == len(result.parts):
        return tuple_of(map(wider, source.parts, result.parts))
    return result


def widened(item: Type) -> Type:
    """The type as an operator sees it."""
    if item.kind == "tuple":
        return tuple_of(map(widened, item.parts))
    return scalar("float32") if item.kind in ("float16", "bfloat16") else item


@functools.lru_cache(256)
def alignment(item: Type) -> int:
    return int(_core.library.ups_type_alignment(handle(item)))


class _Field(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("type", c_void_p), ("offset", c_size_t))


@functools.lru_cache(256)
def handle(item: Type) -> _core.Handle:
    if item.is_scalar:
        return _core.Handle(_core.library.ups_type_scalar(1 + _SCALARS.index(item.kind)))
    if item.is_view:
        return handle(from_numpy(item.storage))
    if not item.parts:
        return _core.new("type", "ups_type_new_opaque", c_size_t(item.size), c_size_t(item.storage.alignment))
    parts, count = [handle(part) for part in item.parts], c_size_t(len(item.parts))
    if item.kind == "array":
        return _core.new("type", "ups_type_new_array", parts[0], count)
    names = map(_core.c_text, item.storage.names) if item.storage.names else [None] * len(parts)
    fields = (_Field * len(parts))(*map(_Field, names, (part.address for part in parts), item.offsets))
    return _core.new("type", "ups_type_new_struct", fields, count, c_size_t(item.size), c_size_t(0))
