"""One call, from its resolved arguments to a spec and the slots that go with it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from . import _spec
from ._frame import Buffer, Value, words
from ._layout import Order, Shape
from ._nodes import Node, OpNode, Pattern, Resolver, check_shape
from ._operands import Operands, View
from ._spec import IterSpec, OpSpec, PlanSpec
from ._types import Type

# Takes a call's result, its counts and its number of items, and gives what the caller gets.
Trim = Callable[[Any, list[int], int], Any]


class Choices(NamedTuple):
    """What a job decided from its arrays, and a plan then holds its calls to."""

    dtype: Type | None
    is_reordered: bool
    ranks: tuple[int, ...]  # of each array's strided iterator, or 0 for a pointer


class Job(Resolver):
    spec: PlanSpec
    count: int
    result: Pattern

    def __init__(self, operands: Operands, fixed: Choices | None = None, is_example: bool = False) -> None:
        super().__init__(operands)
        self.fixed, self.is_example = fixed, is_example
        self.planned_type = fixed.dtype if fixed else None
        self.dtype: Type | None = None
        # By number of axes, the order in which the job goes through its arrays, where that is not C order.
        self.orders: dict[int, Order] = {}
        self.slots: list[Buffer | Value] = []
        self.scratch: Buffer | None = None
        self.trim: tuple[int, Trim] | None = None  # with the number of the array that receives the counts
        self._ranks: list[int] = []

    @property
    def choices(self) -> Choices:
        return Choices(self.dtype, bool(self.orders), tuple(self._ranks))

    def optional(self, value: Any, name: str, *shapes: Shape) -> Node | None:
        if value is None:
            return None
        node = self.sequence(value, name)
        check_shape(node, name, *shapes)
        return node

    def use_scratch(self, scratch: Any) -> None:
        if scratch is None:
            return
        view = self.operands.view(scratch, "scratch")
        self.operands.write(view, "scratch")
        if view.axes():
            raise ValueError("scratch must be C-contiguous")
        self.scratch = Buffer(view.array, 0, math.prod(view.shape) * view.type.size)

    def finish(
        self,
        algorithm: str,
        roles: Mapping[str, Node | OpNode | None],
        count: int,
        result: Pattern,
        flags: int = 0,
        accumulator: Type | None = None,
        shape: Shape = (),
    ) -> None:
        nodes = (roles.get(role) for role in _spec.ROLES[algorithm])
        specs = tuple(
            self._add_op(node) if isinstance(node, OpNode) else node and self._add(node) for node in nodes
        )
        if shape:
            self.slots.append(words(*shape))
        self.spec, self.count, self.result = PlanSpec(algorithm, specs, accumulator, flags), count, result

    def _add_op(self, node: OpNode) -> OpSpec:
        if node.state:
            self.slots.append(node.state)
        return node.spec

    def _add(self, node: Node) -> IterSpec:
        if node.view:
            return self._add_array(node.view)
        parts = tuple(map(self._add, node.parts))
        ops = tuple(op and self._add_op(op) for op in node.ops)
        if node.slot:
            self.slots.append(node.slot)
        return IterSpec(node.kind, node.type, parts, ops, node.detail)

    def _add_array(self, view: View) -> IterSpec:
        item, axes = view.type, view.axes(self.orders.get(len(view.shape), ()))
        # A plan for strided arrays also takes those that need fewer strides.
        planned = self.fixed.ranks[len(self._ranks) :] if self.fixed else ()
        # Only a strided output is sure to leave the bytes between fields alone.
        rank = max(len(axes), planned[0] if planned else 0, int(self.operands.must_keep_gaps(view)))
        self._ranks.append(rank)
        if not rank:
            self.slots.append(Buffer(view.array, view.offset, math.prod(view.shape) * item.size))
            return IterSpec("pointer", item)
        axes = axes or [(math.prod(view.shape), item.size)]
        extents, strides = zip(*[(1, 0)] * (rank - len(axes)), *axes, strict=True)
        reaches = [max(extent - 1, 0) * stride for extent, stride in axes]
        low = sum(reach for reach in reaches if reach < 0)
        size = sum(map(abs, reaches)) + item.size
        self.slots += [Buffer(view.array, view.offset + low, size), words(-low, *extents, *strides)]
        return IterSpec("strided", item, detail=rank)
