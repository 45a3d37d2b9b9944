"""Sequences that a kernel computes or consumes as it goes, in place of arrays.

Wherever these take a sequence, it is an array, an iterator, or a tuple of them, which zips. An iterator with
no `shape` takes that of the sequences zipped with it, or of a partition's mask.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from ._callbacks import Callbacks
from ._layout import checked_shape
from ._op import Op, Operator
from ._types import Type, from_dtype
from ._values import type_of

__all__ = [
    "Iterator", "callback", "constant", "counting", "custom", "discard", "output_transform", "permutation",
    "reverse", "transform", "zip",
]  # fmt: skip

_Shape: TypeAlias = "int | tuple[int, ...] | None"


class Iterator:
    """Made by the functions of this module."""

    __slots__ = ("kind", "ops", "parts", "shape", "type", "value")

    def __init__(
        self,
        kind: str,
        parts: tuple[Any, ...] = (),
        ops: tuple[Op | None, ...] = (),
        value: Any = None,
        dtype: Any = None,
        shape: _Shape = None,
    ) -> None:
        self.kind, self.parts, self.ops, self.value = kind, parts, ops, value
        self.type: Type | None = None if dtype is None else from_dtype(dtype)
        self.shape = None if shape is None else checked_shape(shape)

    def __repr__(self) -> str:
        return f"<upsweep {self.kind} iterator>"


def counting(start: Any = 0, dtype: Any = None, *, shape: _Shape = None) -> Iterator:
    """start, start + 1, ..."""
    return Iterator("counting", value=start, dtype=type_of(start) if dtype is None else dtype, shape=shape)


def constant(value: Any, dtype: Any = None, *, shape: _Shape = None) -> Iterator:
    """One value at every index."""
    return Iterator("constant", value=value, dtype=type_of(value) if dtype is None else dtype, shape=shape)


discard = Iterator("discard")
"""An output that drops what it is given."""


def reverse(sequence: Any) -> Iterator:
    """The flattened sequence backwards, as an input or an output."""
    return Iterator("reverse", (sequence,))


def zip(*sequences: Any) -> Iterator:
    """Tuples of one item from each sequence."""
    return Iterator("zip", sequences)


def permutation(values: Any, indices: Any) -> Iterator:
    """The flattened `values` at `indices`. An index outside them reads zeros and writes nothing."""
    return Iterator("permutation", (values, indices))


def transform(sequence: Any, op: Operator, dtype: Any = None) -> Iterator:
    """An input of `op(item)`, with arguments and dtype as in `upsweep.transform`."""
    return Iterator("transform", (sequence,), (Op(op),), dtype=dtype)


def output_transform(sequence: Any, op: Operator, dtype: Any = None, *, result: Any = None) -> Iterator:
    """An output that stores `op(item)`. `dtype` is what `op` takes, by default what the job produces.

    As `out`, it makes the call return `sequence`. If that is None it is allocated, with the dtype `result`.
    """
    stored = None if result is None else from_dtype(result)
    return Iterator("output_transform", (sequence,), (Op(op),), stored, dtype)


def custom(
    dtype: Any,
    state: Any,
    advance: Op,
    read: Op | None = None,
    write: Op | None = None,
    *,
    shape: _Shape = None,
) -> Iterator:
    """Finds item i by copying `state`, calling `advance(&state, &i)`, then `read` or `write(&state, &item)`.

    The operators are C source or compiled code in the "pointer" convention.
    """
    ops = tuple(None if op is None else Op(op) for op in (advance, read, write))
    return Iterator("custom", ops=ops, value=state, dtype=dtype, shape=shape)


def callback(
    dtype: Any,
    shape: int | tuple[int, ...],
    *,
    get: Callable[[int], Any] | None = None,
    put: Callable[[int, Any], object] | None = None,
) -> Iterator:
    """Calls `get(i)` before the work and `put(i, value)` after it, in order, on the calling thread."""
    item = from_dtype(dtype)
    return Iterator("callback", value=Callbacks(item, get, put), dtype=item, shape=shape)
