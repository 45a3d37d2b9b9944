"""Scan, reduce and select on Dask arrays, whose blocks may be NumPy's or CuPy's.

Each function takes a Dask array or a tuple of them, and only builds a graph.
"""

from __future__ import annotations

import functools
import itertools
import operator
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.graph_manipulation import bind
from dask.highlevelgraph import HighLevelGraph

from . import _describe, _functions, _op, _types
from ._layout import axis_index
from ._library import NUMPY
from ._nodes import constant_node
from ._op import Operator
from ._types import Type

__all__ = ["reduce", "scan", "select"]

_FAN_IN = 16

Index = tuple[int, ...]


def _each(function: Callable[..., Any], *operands: Any) -> Any:
    """Applies a function to arrays, or part by part to tuples of them."""
    return tuple(map(function, *operands)) if isinstance(operands[0], tuple) else function(*operands)


def _parts(operand: Any) -> tuple[Any, ...]:
    return operand if isinstance(operand, tuple) else (operand,)


def _zip(*blocks: Any) -> tuple[Any, ...]:
    return blocks


def _nothing(*awaited: Any) -> None:
    pass


def _aligned(arrays: Sequence[Any], flatten: bool) -> list[Any]:
    """The arrays, cut into the same blocks."""
    for array in arrays:
        if not isinstance(array, da.Array):
            raise TypeError(f"x and a mask must be Dask arrays, not {type(array).__name__}")
        if str(array.shape) != str(arrays[0].shape):  # an unknown extent is NaN
            raise ValueError(f"the arrays have different shapes, {arrays[0].shape} and {array.shape}")
    arrays = [array.ravel() if flatten and array.ndim != 1 else array for array in arrays]
    axes = tuple(range(arrays[0].ndim))
    return list(da.core.unify_chunks(*itertools.chain(*((array, axes) for array in arrays)))[1])


class _Graph:
    """Tasks over the blocks of `arrays`, the first of which make up the operand `x`."""

    def __init__(self, x: Any, axis: int | None, *others: Any) -> None:
        if not _parts(x):
            raise ValueError("a tuple must have at least one part")
        self.arrays = _aligned([*_parts(x), *others], flatten=axis is None)
        self.x = tuple(self.arrays[: len(x)]) if isinstance(x, tuple) else self.arrays[0]
        self.type = _types.from_dtype(_each(operator.attrgetter("dtype"), self.x))
        self.chunks = self.arrays[0].chunks
        self.axis = axis_index(0 if axis is None else axis, self.arrays[0].shape)
        self._token = uuid.uuid4().hex
        self._tasks: dict[Any, Any] = {}

    def without_axis(self, values: tuple[Any, ...]) -> tuple[Any, ...]:
        return values[: self.axis] + values[self.axis + 1 :]

    def lanes(self) -> list[list[Index]]:
        """The blocks' indices, grouped into runs along the axis."""
        steps = range(len(self.chunks[self.axis]))
        others = np.ndindex(*map(len, self.without_axis(self.chunks)))
        return [[(*rest[: self.axis], step, *rest[self.axis :]) for step in steps] for rest in others]

    def block(self, index: Index) -> Any:
        """What stands for one block of `x` among a task's arguments."""
        keys = [(array.name, *index) for array in _parts(self.x)]
        return (_zip, *keys) if isinstance(self.x, tuple) else keys[0]

    def add(self, step: str, index: Index, *task: Any) -> Any:
        key = (f"upsweep-{step}-{self._token}", *index)
        self._tasks[key] = task
        return key

    def recompute_after(self, keys: list[Any]) -> None:
        """From here on, `block` names a copy of `x` whose computation waits for these tasks."""
        name = f"upsweep-barrier-{self._token}"
        self._tasks[name] = (_nothing, keys)
        barrier = Delayed(name, HighLevelGraph.from_collections(name, self._tasks, self.arrays))
        self.x = bind(self.x, barrier, seed=self._token)
        self.arrays, self._tasks = list(_parts(self.x)), {}

    def collect(self, step: str, item: Type, chunks: tuple[Any, ...]) -> Any:
        """The Dask array, or the tuple of them, whose blocks are the results of `step`."""
        name = f"upsweep-{step}-{self._token}"
        graph = HighLevelGraph.from_collections(name, self._tasks, self.arrays)

        def array(graph: Any, name: str, item: Type) -> Any:
            meta = np.empty_like(self.arrays[0]._meta, dtype=_types.to_numpy(item), shape=(0,) * len(chunks))
            return da.Array(graph, name, chunks, meta=meta)

        def part(number: int) -> Any:
            part_name = f"upsweep-part{number}-{self._token}"
            indices = np.ndindex(*map(len, chunks))
            layer = {(part_name, *index): (operator.itemgetter(number), (name, *index)) for index in indices}
            layers, needs = {**graph.layers, part_name: layer}, {**graph.dependencies, part_name: {name}}
            return array(HighLevelGraph(layers, needs), part_name, item.parts[number])

        return tuple(map(part, range(len(item.parts)))) if item.kind == "tuple" else array(graph, name, item)


class _Fold:
    """The steps that workers run. A total keeps the axis, with a length of 1, or of 0 for no items."""

    def __init__(self, graph: _Graph, algorithm: str, op: Operator, init: Any, dtype: Any) -> None:
        self.type = _describe.result_type(NUMPY, algorithm, graph.type, op, dtype)
        self._op, self._axis, self._init = _op.frozen(op), graph.axis, init
        if init is not None:
            constant_node(init, self.type, "init")  # fails now, and not on a worker

    def _apply(self, function: Callable[..., Any], x: Any, **options: Any) -> Any:
        working_type = _types.widened(self.type)
        return function(
            x, self._op, axis=self._axis, accumulator=working_type, **{"dtype": working_type} | options
        )

    def _is_empty(self, x: Any) -> bool:
        return not _parts(x)[0].shape[self._axis]

    def total(self, x: Any) -> Any:
        if self._is_empty(x):
            return self._apply(_functions.scan, x)
        return _each(lambda part: np.expand_dims(part, self._axis), self._apply(_functions.reduce, x))

    def reversed_total(self, x: Any) -> Any:
        return self.total(_each(lambda part: np.flip(part, self._axis), x))

    def join(self, *totals: Any) -> Any:
        return self.total(_each(lambda *parts: np.concatenate(parts, self._axis), *totals))

    def reduce(self, total: Any) -> Any:
        return self._apply(_functions.reduce, total, init=self._init, dtype=self.type)

    def scan(self, x: Any, carry: Any, **options: bool) -> Any:
        init = self._init
        if carry is not None and not self._is_empty(carry):
            init = self._apply(_functions.reduce, carry, init=init)
        return self._apply(_functions.scan, x, init=init, dtype=self.type, **options)


def scan(
    x: Any, op: Operator = "add", *, axis: int | None = None, exclusive: bool = False, reverse: bool = False,
    init: Any = None, dtype: Any = None, recompute: bool = True,
) -> Any:  # fmt: skip
    """As `upsweep.scan`. Only the blocks' totals pass from one worker to another.

    Each block of `x` is computed once for its total and again for its scan. With `recompute=False` it is kept
    in between, which can take as much memory as the whole array.
    """
    if exclusive and init is None and (init := _describe.identity(op)) is None:
        raise ValueError("an exclusive scan needs init, an initial value")
    graph = _Graph(x, axis)
    fold = _Fold(graph, "scan", op, init, dtype)
    total_of = fold.reversed_total if reverse else fold.total
    carries, last_carries = {}, []
    for lane in graph.lanes():
        carry = None
        for index, following in itertools.pairwise(lane[::-1] if reverse else lane):
            total = graph.add("total", index, total_of, graph.block(index))
            carry = carries[following] = (
                graph.add("carry", index, fold.join, carry, total) if carry else total
            )
        last_carries.append(carry)
    if recompute and carries:
        graph.recompute_after(last_carries)
    scan_block = functools.partial(fold.scan, exclusive=exclusive, reverse=reverse)
    for index in itertools.chain(*graph.lanes()):
        graph.add("scan", index, scan_block, graph.block(index), carries.get(index))
    return graph.collect("scan", fold.type, graph.chunks)


def reduce(
    x: Any, op: Operator = "add", *, axis: int | None = None, init: Any = None, dtype: Any = None
) -> Any:
    """As `upsweep.reduce`. The blocks' totals are joined in order, in a tree."""
    graph = _Graph(x, axis)
    fold = _Fold(graph, "reduce", op, init, dtype)
    for lane in graph.lanes():
        totals = [graph.add("total", index, fold.total, graph.block(index)) for index in lane]
        while len(totals) > 1:
            groups = [totals[start : start + _FAN_IN] for start in range(0, len(totals), _FAN_IN)]
            step = f"join{len(groups)}"
            totals = [graph.add(step, lane[i], fold.join, *group) for i, group in enumerate(groups)]
        graph.add("reduce", graph.without_axis(lane[0]), fold.reduce, totals[0])
    return graph.collect("reduce", fold.type, graph.without_axis(graph.chunks))


def _select_block(x: Any, condition: Any) -> Any:
    # The copy lets go of the room that select needs for every item.
    return _each(lambda part: part.copy(), _functions.select(x, condition))


def select(x: Any, condition: Any) -> Any:
    """As `upsweep.select`, with a predicate or a Dask array as the mask. Its chunk sizes are unknown."""
    step: Callable[..., Any] = _select_block
    if _describe.is_predicate(condition):
        graph, step = _Graph(x, None), functools.partial(_select_block, condition=_op.frozen(condition))
    else:
        graph = _Graph(x, None, condition)
    masks = graph.arrays[len(_parts(x)) :]
    for index in graph.lanes()[0]:
        graph.add("select", index, step, graph.block(index), *((mask.name, *index) for mask in masks))
    return graph.collect("select", graph.type, ((np.nan,) * len(graph.chunks[0]),))
