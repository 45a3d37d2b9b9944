"""What the package needs to know of an array library, and the answers for NumPy."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _core, _types
from ._layout import Order, Shape, dense_strides
from ._types import Type

# How the extension reads an object. These match native/signature.c.
BY_IDENTITY, BY_SUBSTITUTE, NUMPY_ARRAY, EXCHANGED_ARRAY, DESCRIBED_ARRAY = range(5)

Allocator = Callable[[Shape], Any]


class Reader(NamedTuple):
    """The helper is, by `how`:

    BY_SUBSTITUTE    a function that returns what to read in the object's place
    EXCHANGED_ARRAY  the capsule of DLPack's C exchange API
    DESCRIBED_ARRAY  a function that returns the address, the shape, then what else `inspect` depends on

    Each of `extras` returns one more thing that the library's answers about an array depend on.
    For an EXCHANGED_ARRAY the first is asked only of complex arrays.
    """

    how: int
    helper: Any = None
    extras: tuple[Callable[[Any], object], ...] = ()
    library: Library | None = None


class Facts(NamedTuple):
    """An array, but for its address."""

    type: Type
    shape: Shape
    strides: Shape
    device: str | None  # None for a GPU that is not named
    read_only: bool = False
    stream: int | None = None  # that the array itself asks to be ordered with
    needs_copy: bool = False  # its items are byte-swapped or not aligned
    shares_gaps: bool = False  # the bytes between its fields may be another array's


class Library:
    """The defaults suit a library whose arrays follow NumPy's ways."""

    allocates_any_order = True
    is_synchronous = False  # it cannot be told of work in flight, so a call has to wait
    exchange: object = None  # a capsule that tells the current stream faster than `current_stream`

    def reader(self) -> Reader:
        raise NotImplementedError

    def inspect(self, array: Any) -> Facts:
        raise NotImplementedError

    def allocator(self, item: Type, shape: Shape, order: Order, device: str) -> Allocator:
        """It will be called with this shape or, if that has one dimension, with any other that does."""
        raise NotImplementedError

    def current_stream(self, device: str) -> Callable[[], int] | None:
        return None

    def allocate_for(self, stream: int, device: str, allocate: Callable[[], Any]) -> Any:
        """An array that is first used on `stream`."""
        return allocate()

    def sum_type(self, item: Type, algorithm: str) -> Type:
        """What the library's own sums and products of a bool or integer type give."""
        return _types.UINT64 if item.storage.kind == "u" else _types.INT64


def device_index(device: str) -> int:
    return int(device.partition(":")[2] or 0)


def _dtypes(array: Any) -> object:
    """Its own. For records, also their names, which can be assigned to, and the dtype of what they view."""
    dtype = array.dtype
    return dtype if dtype.names is None else (dtype, dtype.names, getattr(array.base, "dtype", None))


class NumPy(Library):
    def reader(self) -> Reader:
        return Reader(NUMPY_ARRAY, None, (_dtypes,), self)

    def inspect(self, array: Any) -> Facts:
        item = _types.from_numpy(array.dtype)
        steps = [stride for extent, stride in zip(array.shape, array.strides, strict=True) if extent > 1]
        alignment = _types.alignment(item)
        # `flags.writeable` would warn of an array from np.broadcast_arrays.
        address, read_only = array.__array_interface__["data"]
        needs_copy = any(number % alignment for number in (address, *steps))
        needs_copy |= array.dtype != _types.to_numpy(item)
        is_whole = array.base is None or getattr(array.base, "dtype", None) == array.dtype
        facts = Facts(item, array.shape, array.strides, _core.HOST, read_only)
        return facts._replace(needs_copy=needs_copy, shares_gaps=item.has_gaps and not is_whole)

    def allocator(self, item: Type, shape: Shape, order: Order, device: str) -> Allocator:
        dtype = _types.to_numpy(item)
        if not order:
            return functools.partial(np.empty, dtype=dtype)
        strides = dense_strides(shape, item.size, order)
        return lambda shape: np.ndarray(shape, dtype, strides=strides)


NUMPY = NumPy()
