"""How a scan or a reduce sees its input: as lanes, which it takes in the order of memory where it may."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import _spec, iterators
from ._job import Job
from ._layout import Order, Shape, axis_index, reordered, without_axis
from ._nodes import Node
from ._operands import View

_ORDER_FREE_KINDS = ("constant", "discard", "zip", "transform", "output_transform")


class Lanes(NamedTuple):
    length: int
    shape: Shape = ()  # the input's, without the axis
    outer_and_inner: Shape = ()  # empty for a flat job

    @property
    def flag(self) -> int:
        return _spec.AXIS if self.outer_and_inner else 0


def _is_order_free(value: Any) -> bool:
    """Whether a sequence means the same with the axes of its arrays in another order."""
    if isinstance(value, iterators.Iterator):
        return value.kind in _ORDER_FREE_KINDS and _is_order_free(value.parts)
    return not isinstance(value, tuple) or all(map(_is_order_free, value))


def _views(node: Node) -> Iterator[View]:
    if node.view:
        yield node.view
    for part in node.parts:
        yield from _views(part)


def _order_in_memory(view: View) -> Order:
    """A broadcast axis goes first, so that the items which it repeats are read in runs."""
    return tuple(sorted(range(len(view.shape)), key=lambda axis: -(abs(view.strides[axis]) or math.inf)))


def _cost(views: list[View], order: Order) -> tuple[int, int]:
    """How many arrays skip memory from one item to the next, and how many strides they all need."""
    layouts = [(view.type.size, view.axes(order)) for view in views]
    skipping = sum(abs(axes[-1][1]) > size for size, axes in layouts if axes)
    return skipping, sum(len(axes) for _, axes in layouts)


def follow_memory(job: Job, source: Node, *sequences: Any) -> Order:
    """Has the job take the input's axes in the cheapest order, if none of `sequences` minds."""
    if not _is_order_free(sequences) or (job.fixed and not job.fixed.is_reordered):
        return ()
    views = list(_views(source))
    order = min([(), *map(_order_in_memory, views)], key=lambda order: _cost(views, order))
    # A plan for strided arrays has to take outputs in C order.
    if not order or (job.is_example and any(_cost(views, order))):
        return ()
    job.orders[len(order)] = order
    return order


def find_lanes(job: Job, source: Node, shape: Shape, axis: Any, *sequences: Any) -> Lanes:
    if axis is None:
        return Lanes(math.prod(shape))
    axis = axis_index(axis, shape)
    if len(shape) == 1:
        return Lanes(shape[0])
    if order := follow_memory(job, source, *sequences):
        job.orders[len(shape) - 1] = without_axis(order, axis)
    seen, place = reordered(shape, order), order.index(axis) if order else axis
    extents = math.prod(seen[:place]), math.prod(seen[place + 1 :])
    return Lanes(shape[axis], shape[:axis] + shape[axis + 1 :], extents)
