"""Resolves the caller's arrays, iterators, operators and values into typed trees."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core, _op, _types, _values
from ._frame import Buffer, Value, words
from ._layout import Order, Shape, broadcast_strides
from ._op import Op
from ._operands import Operands, View
from ._readers import library_of
from ._snapshot import Snapshot
from ._spec import OpSpec
from ._types import Type
from .iterators import Iterator

# Which arrays a call returns: the number of one, None, or a tuple of these.
Pattern: TypeAlias = "int | tuple[Pattern, ...] | None"

_STOCK_PARTS = {
    "affine": ("a", "b"), "argmax": ("index", "value"), "argmin": ("index", "value"),
    "compensated_sum": ("sum", "error"), "logaddexp": (), "welford": ("count", "mean", "m2"),
}  # fmt: skip
_STOCK_SUFFIXES = {"float32": "_f32", "float64": "_f64", "int32": "_i32", "int64": "_i64"}


class OpNode(NamedTuple):
    spec: OpSpec
    state: Value | None


class Node(NamedTuple):
    """An iterator, or an array if it has a view. A shape of None fits any other."""

    kind: str
    type: Type
    shape: Shape | None
    parts: tuple[Node, ...] = ()
    ops: tuple[OpNode | None, ...] = ()
    slot: Buffer | Value | None = None
    detail: Type | tuple[bool, bool] | None = None
    view: View | None = None


def array_node(view: View) -> Node:
    return Node("array", view.type, view.shape, view=view)


def zip_node(parts: Sequence[Node], name: str, kind: str = "zip") -> Node:
    shapes = list(dict.fromkeys(part.shape for part in parts if part.shape is not None))
    if len(shapes) > 1:
        raise ValueError(f"the parts of {name} have different shapes, {shapes[0]} and {shapes[1]}")
    return Node(
        kind, _types.tuple_of(part.type for part in parts), shapes[0] if shapes else None, tuple(parts)
    )


def constant_node(value: object, item: Type, name: str, kind: str = "constant") -> Node:
    try:
        return Node(kind, item, None, slot=Value(_values.pack(value, item)))
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name}: {error}") from None


def check_shape(node: Node, name: str, *allowed: Shape) -> None:
    if node.shape is not None and node.shape not in allowed:
        raise ValueError(f"{name} has shape {node.shape}, and the job needs {allowed[0]}")


def transform_type(inputs: Node) -> Type:
    """The default result type of a transform."""
    items = inputs.type.parts
    if len(set(items)) > 1 and all(item.is_scalar for item in items):
        # NumPy does not know bfloat16.
        dtypes = ("float32" if item.kind == "bfloat16" else item.storage for item in items)
        return _types.from_numpy(np.result_type(*dtypes))
    return items[0]


def _part_types(item: Type, count: int, name: str) -> Sequence[Type]:
    if len(item.parts) != count:
        raise TypeError(f"{name} has {count} parts, and the items have type {item}")
    return item.parts


def _stock_name(name: str, item: Type) -> str:
    if len(item.parts) != len(parts := _STOCK_PARTS[name]):
        wanted = f"({', '.join(parts)})" if parts else "one number"
        raise TypeError(f"{name} takes items of {wanted}, not {item}")
    while item.parts:
        item = item.parts[-1]
    if item.kind not in _STOCK_SUFFIXES:
        raise TypeError(f"{name} does not take {item}: give dtype=")
    return name + _STOCK_SUFFIXES[item.kind]


class Resolver:
    """In each method, `name` is the parameter to cite in an error."""

    def __init__(self, operands: Operands) -> None:
        self.operands = operands
        self.has_read_an_array = False  # so its contents, which no signature covers, are in a slot

    def sequence(self, value: Any, name: str, written_as: Type | None = None) -> Node:
        """An input, or an output that the job would give the type `written_as`."""
        if isinstance(value, tuple):
            value = Iterator("zip", value)
        if isinstance(value, Iterator):
            return self._iterator(value, name, written_as)
        view = self.operands.view(value, name)
        if written_as:
            self.operands.write(view, name)
        return array_node(view)

    def _iterator(self, iterator: Iterator, name: str, written_as: Type | None) -> Node:
        kind, parts, item = iterator.kind, iterator.parts, iterator.type or written_as
        if kind == "zip":
            # Behind an output transform, the job's type says nothing of the parts.
            matches = written_as and len(written_as.parts) == len(parts)
            part_types = written_as.parts if written_as and matches else (written_as,) * len(parts)
            pairs = zip(parts, part_types, strict=True)
            return zip_node([self.sequence(part, name, part_type) for part, part_type in pairs], name)
        if kind in ("reverse", "permutation"):
            base = self.sequence(parts[0], name, written_as)
            if kind == "permutation":
                indices = self.sequence(parts[1], name)
                return Node(kind, base.type, indices.shape, (base, indices))
            if base.shape is None:
                raise ValueError(f"{name} reverses an iterator that has no shape")
            return Node(kind, base.type, base.shape, (base,), slot=words(math.prod(base.shape)))
        if kind == "transform":
            inputs, op = self.transform_inputs(parts[0], iterator.ops[0], name)
            item = iterator.type or transform_type(inputs)
            return Node(kind, item, inputs.shape, inputs.parts, (self.operator(op, inputs.type.parts, item),))
        if item is None or (kind == "output_transform" and not written_as):
            raise TypeError(f"{name} is an output-only iterator")
        if kind == "output_transform":
            base = self.sequence(parts[0], name, iterator.value or item)
            return self.converting(base, item, iterator.ops[0])
        return self._leaf(iterator, item, name)._replace(shape=iterator.shape)

    def converting(self, base: Node, item: Type, op: Any = "identity") -> Node:
        """An output that takes `item` and stores what `op` makes of it in `base`."""
        return Node("output_transform", item, base.shape, (base,), (self.operator(op, [item], base.type),))

    def _leaf(self, iterator: Iterator, item: Type, name: str) -> Node:
        kind, value = iterator.kind, iterator.value
        if kind == "discard":
            return Node(kind, item, None)
        if kind == "callback":
            user = Buffer(self.operands.number(value), 0, math.prod(iterator.shape or ()))
            return Node(kind, item, None, slot=user, detail=(value.get is not None, value.put is not None))
        if kind == "custom":
            if any(op and callable(op.code) for op in iterator.ops):
                raise TypeError(
                    "a custom iterator takes compiled operators; for Python, transform a counting one"
                )
            state_type, state = self._state(value, for_python=False)
            operators = tuple(self.operator(op, [item], None) if op else None for op in iterator.ops)
            return Node(kind, item, None, (), operators, state, state_type)
        self.has_read_an_array |= _has_sequence(value)
        return constant_node(value, item, name, kind)

    def transform_inputs(self, value: Any, op: Any, name: str) -> tuple[Node, Op]:
        """A tuple is spread over the parameters of an operator, unless it needs just one."""
        frozen = _op.frozen(op)
        spreads = isinstance(value, tuple) and len(value) > 1 and _op.arity(frozen) != 1
        parts = [self.sequence(part, name) for part in (value if spreads else [value])]
        return zip_node(parts, name, "inputs"), frozen

    def output(
        self, out: Any, item: Type, name: str, *shapes: Shape, order: Order = ()
    ) -> tuple[Node, Pattern]:
        """Allocates, with the first of the shapes, the parts of `out` that are None."""
        if isinstance(out, Iterator) and out.kind == "output_transform":
            item = out.type or item
            base, pattern = self.output(out.parts[0], out.value or item, name, *shapes, order=order)
            return self.converting(base, item, out.ops[0]), pattern
        if out is None and item.kind == "tuple":
            out = (None,) * len(item.parts)
        if isinstance(out, tuple):
            pairs = zip(out, _part_types(item, len(out), name), strict=True)
            parts = [self.output(part, t, name, *shapes, order=order) for part, t in pairs]
            zipped = zip_node([node._replace(shape=None) for node, _ in parts], name)
            return zipped, tuple(pattern for _, pattern in parts)
        if out is None:
            node = array_node(self.operands.allocate(item, shapes[0], order))
        else:
            node = self.sequence(out, name, item)
            check_shape(node, name, *shapes)
        return node, node.view.array if node.view else None

    def initial(self, value: Any, item: Type, lanes: Shape) -> Node:
        """A value for all lanes, or a sequence that broadcasts to one for each."""
        if isinstance(value, tuple) and _has_sequence(value):
            pairs = zip(value, _part_types(item, len(value), "init"), strict=True)
            return zip_node([self.initial(part, t, lanes) for part, t in pairs], "init")
        if isinstance(value, np.ndarray) and (
            item.kind == "array" or (not value.ndim and self.operands.device != _core.HOST)
        ):
            self.has_read_an_array = True
        elif _has_sequence(value):
            return self._broadcast(self.sequence(value, "init"), lanes)
        return constant_node(value, item, "init")

    @staticmethod
    def _broadcast(node: Node, lanes: Shape) -> Node:
        view = node.view
        if view and math.prod(view.shape) == 1:
            view = view._replace(shape=(), strides=())
        if view and (strides := broadcast_strides(view.shape, view.strides, lanes)) is not None:
            return array_node(view._replace(shape=lanes, strides=strides))
        # A flat sequence will not do for a grid of lanes, whose order depends on the input's layout.
        check_shape(node, "init", lanes, (1,) if math.prod(lanes) == 1 else lanes)
        return node._replace(shape=None)

    def operator(self, op: Any, arguments: Sequence[Type], result: Type | None) -> OpNode:
        frozen = Op(op)
        code, seen = _op.frozen_code(frozen), tuple(map(_types.widened, arguments))
        if isinstance(code, str) and code in _STOCK_PARTS:
            code = _stock_name(code, seen[0])
        state_type, state = None, None
        if frozen.state is not None:
            if isinstance(code, str):
                raise TypeError(f"the operator {code} takes no state")
            state_type, state = self._state(frozen.state, for_python=isinstance(code, Snapshot))
            if library_of(frozen.state) and not state_type.is_view:
                state_type = _types.POINTER
        return OpNode(OpSpec(code, state_type, seen, result and _types.widened(result)), state)

    def _state(self, value: Any, for_python: bool) -> tuple[Type, Value]:
        if isinstance(value, tuple):
            parts = [self._state(part, for_python) for part in value]
            item = _types.tuple_of(part_type for part_type, _ in parts)
            data, addresses = bytearray(item.size), []
            for (_, part), offset in zip(parts, item.offsets, strict=True):
                data[offset : offset + len(part.data)] = part.data
                addresses += [(offset + at, array) for at, array in part.addresses]
            return item, Value(bytes(data), tuple(addresses))
        if not library_of(value):
            item = _values.type_of(value)
            item = _types.widened(item) if for_python else item
            return item, Value(_values.pack(value, item))
        view = self.operands.view(value, "state")
        read_only = self.operands.is_read_only(view)
        if not read_only:
            self.operands.write(view, "state")
        if for_python:
            item, layout = _types.view_of(view.type, len(view.shape), read_only), view.shape + view.strides
        elif view.axes():
            raise ValueError("an array in the state of a compiled operator must be C-contiguous")
        else:
            item, layout = _types.UINT64, ()
        return item, Value(words(0, *layout).data, ((0, view.array),))


def _has_sequence(value: object) -> bool:
    if isinstance(value, tuple):
        return any(map(_has_sequence, value))
    return isinstance(value, Iterator) or library_of(value) is not None
