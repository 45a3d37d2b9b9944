"""Arithmetic on shapes and strides, which are in bytes."""

from __future__ import annotations

import numbers
from typing import Any, TypeAlias

Shape: TypeAlias = tuple[int, ...]
# Axes, from the slowest in memory to the fastest. Empty for C order.
Order: TypeAlias = tuple[int, ...]


def checked_shape(shape: Any) -> Shape:
    extents = shape if isinstance(shape, tuple | list) else (shape,)
    if not all(hasattr(extent, "__index__") for extent in extents):
        raise TypeError(f"a shape is made of integers, and {shape!r} is not")
    if not all(0 <= extent < 2**63 for extent in extents):
        raise ValueError(f"{shape} is not a shape")
    return tuple(map(int, extents))


def axis_index(axis: object, shape: Shape) -> int:
    # A 0-d array will not do, because a call's signature leaves out what its arrays hold.
    if not isinstance(axis, numbers.Integral):
        raise TypeError(f"axis must be an integer, not {type(axis).__name__}")
    if not -len(shape) <= int(axis) < len(shape):
        raise ValueError(f"axis {axis} is out of range for shape {shape}")
    return int(axis) % len(shape)


def reordered(values: Shape, order: Order) -> Shape:
    return tuple(values[axis] for axis in order) if order else values


def inverse(order: Order) -> Order:
    return tuple(map(order.index, range(len(order))))


def without_axis(order: Order, gone: int) -> Order:
    rest = tuple(axis - (axis > gone) for axis in order if axis != gone)
    return () if list(rest) == sorted(rest) else rest


def dense_strides(shape: Shape, item_size: int, order: Order = ()) -> Shape:
    strides = [0] * len(shape)
    for axis in reversed(order or range(len(shape))):
        strides[axis] = item_size
        item_size *= max(shape[axis], 1)
    return tuple(strides)


def collapse(shape: Shape, strides: Shape, item_size: int) -> list[tuple[int, int]]:
    """The fewest (extent, stride) that visit the same items in the same order; none if they are adjacent."""
    if 0 in shape:
        return []
    axes: list[tuple[int, int]] = []
    for extent, stride in zip(shape, strides, strict=True):
        if extent == 1:
            continue
        if axes and axes[-1][1] == extent * stride:
            extent *= axes.pop()[0]
        axes.append((extent, stride))
    return [] if len(axes) == 1 and axes[0][1] == item_size else axes


def broadcast_strides(shape: Shape, strides: Shape, wanted: Shape) -> Shape | None:
    """The strides that give an array the wanted shape by NumPy's rules, if any do."""
    added = len(wanted) - len(shape)
    if added < 0 or any(extent not in (1, goal) for extent, goal in zip(shape, wanted[added:], strict=True)):
        return None
    return (0,) * added + tuple(0 if e == 1 else stride for e, stride in zip(shape, strides, strict=True))
