"""Turns the arguments of each public function, which these mirror, into a job."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _spec, _types, iterators
from ._job import Job
from ._lanes import find_lanes, follow_memory
from ._layout import Shape
from ._library import Library
from ._nodes import Node, Pattern, array_node, check_shape, transform_type, zip_node
from ._op import Op
from ._types import Type

_IDENTITIES = {"add": 0, "mul": 1}
_COMMUTATIVE = ("add", "mul", "min", "max", "bit_and", "bit_or", "bit_xor", "logical_and", "logical_or")
_ONE_ITEM = ((), (1,))


def _shape_of(source: Node) -> Shape:
    if source.shape is None:
        raise ValueError("x has no length: give shape= to one of its iterators")
    return source.shape


def _flat_shapes(source: Node) -> tuple[Shape, Shape]:
    """The shapes that a sequence beside a flattened input may have."""
    return (math.prod(_shape_of(source)),), _shape_of(source)


def _map_parts(item: Type, function: Callable[[Type], Type]) -> Type:
    if item.kind == "tuple":
        return _types.tuple_of(_map_parts(part, function) for part in item.parts)
    return function(item)


def _mirrored(dtype: Any, source: Type) -> Type:
    """One scalar dtype stands for each part of a tuple."""
    item = _types.from_dtype(dtype)
    return _map_parts(source, lambda _: item) if item.is_scalar else item


def identity(op: Any) -> int | None:
    code = Op(op).code
    return _IDENTITIES.get(code) if isinstance(code, str) else None


def _commutes(op: Any) -> bool:
    code = Op(op).code
    return isinstance(code, str) and code in _COMMUTATIVE


def result_type(library: Library, algorithm: str, source: Type, op: Any, dtype: Any) -> Type:
    """The type of a result that is allocated."""

    def widen(item: Type) -> Type:
        return library.sum_type(item, algorithm) if item.kind == "bool" or "int" in item.kind else item

    if dtype is not None:
        return _mirrored(dtype, source)
    return source if algorithm == "difference" or identity(op) is None else _map_parts(source, widen)


def _result(
    job: Job, algorithm: str, source: Node, op: Any, dtype: Any, accumulator: Any, out: Any, *shapes: Shape
) -> tuple[Node, Pattern, Type]:
    """The output, what to return, and the type that the operator works in."""
    wanted = job.planned_type or result_type(job.operands.library, algorithm, source.type, op, dtype)
    order = job.orders.get(len(shapes[0]), ())
    output, pattern = job.output(out, wanted, "out", *shapes, order=order)
    job.dtype = output.type if dtype is None else wanted
    if accumulator is not None:
        return output, pattern, _mirrored(accumulator, source.type)
    if dtype is not None:
        return output, pattern, wanted
    # The operator goes on seeing records if they are stored field by field, and tuples if as records.
    is_regrouped = {source.type.kind, output.type.kind} == {"struct", "tuple"}
    return output, pattern, source.type if is_regrouped else _types.wider(source.type, output.type)


def _init_type(job: Job, working_type: Type, accumulator: Any) -> Type:
    return job.dtype if job.dtype and accumulator is None else working_type


def _flags(**settings: bool) -> int:
    for name, setting in settings.items():
        if not isinstance(setting, int | np.bool_):
            raise TypeError(f"{name} must be a bool, not {type(setting).__name__}")
    return sum(getattr(_spec, name.upper()) for name, is_set in settings.items() if is_set)


def _key_roles(job: Job, keys: Node | None, same_key: Any) -> dict[str, Any]:
    if keys is None and same_key is not None:
        raise TypeError("same_key needs keys")
    test = None if keys is None or same_key is None else job.operator(same_key, [keys.type] * 2, _types.BOOL)
    return {"keys": keys, "same_key": test}


def scan(
    job: Job, x: Any, op: Any, axis: Any, exclusive: bool, reverse: bool, init: Any, keys: Any, dtype: Any,
    out: Any, heads: Any, same_key: Any, total: Any, accumulator: Any, length: Any, fast_math: bool,
) -> None:  # fmt: skip
    source = job.sequence(x, "x")
    lanes = find_lanes(job, source, _shape_of(source), axis, x, init, out, total)
    shapes = _flat_shapes(source)[bool(lanes.flag) :]
    output, result, item = _result(job, "scan", source, op, dtype, accumulator, out, *shapes)
    if exclusive and init is None:
        init = identity(op)
    lane_shapes = (lanes.shape,) if lanes.flag else _ONE_ITEM
    roles = {
        "input": source,
        "op": job.operator(op, [item, item], item),
        "output": output,
        "init": None if init is None else job.initial(init, _init_type(job, item, accumulator), lanes.shape),
        "total": None if total is None else job.output(total, item, "total", *lane_shapes)[0],
        "heads": job.optional(heads, "heads", *shapes),
        **_key_roles(job, job.optional(keys, "keys", *shapes), same_key),
        "count": job.optional(length, "length", *_ONE_ITEM),
    }
    flags = lanes.flag | _flags(exclusive=exclusive, reverse=reverse, fast_math=fast_math)
    job.finish("scan", roles, lanes.length, result, flags, item, lanes.outer_and_inner)


def _segments(job: Job, offsets: Any) -> tuple[Node, Node, int]:
    """Where segments begin and end, and how many there are."""
    bounds = job.sequence(offsets, "offsets")
    if bounds.shape is None or len(bounds.shape) != 1:
        raise ValueError(f"offsets must have one dimension, and has shape {bounds.shape}")
    if isinstance(offsets, tuple) and len(offsets) == 2:
        return bounds.parts[0], bounds.parts[1], bounds.shape[0]
    count = bounds.shape[0] - 1
    if count < 0:
        raise ValueError("offsets must have one entry more than there are segments")
    if view := bounds.view:
        view = view._replace(shape=(count,))
        return array_node(view), array_node(view._replace(offset=view.strides[0])), count
    return bounds, job.sequence(iterators.permutation(offsets, iterators.counting(1)), "offsets"), count


def reduce(
    job: Job, x: Any, op: Any, axis: Any, init: Any, offsets: Any, dtype: Any, out: Any, accumulator: Any,
    length: Any, fast_math: bool,
) -> None:  # fmt: skip
    source = job.sequence(x, "x")
    lanes = find_lanes(job, source, _shape_of(source), axis, x, init, out)
    if axis is None and offsets is None and length is None and _commutes(op):
        follow_memory(job, source, x, init, out)
    begins, ends, shape = None, None, lanes.outer_and_inner
    shapes = (lanes.shape,) if lanes.flag else _ONE_ITEM
    if offsets is not None:
        begins, ends, segments = _segments(job, offsets)
        shape, shapes = (segments,), ((segments,),)
    output, result, item = _result(job, "reduce", source, op, dtype, accumulator, out, *shapes)
    roles = {
        "input": source,
        "op": job.operator(op, [item, item], item),
        "output": output,
        "init": None if init is None else job.initial(init, _init_type(job, item, accumulator), lanes.shape),
        "begins": begins,
        "ends": ends,
        "count": job.optional(length, "length", *_ONE_ITEM),
    }
    job.finish("reduce", roles, lanes.length, result, lanes.flag | _flags(fast_math=fast_math), item, shape)


def adjacent_difference(
    job: Job, x: Any, op: Any, side: str, dtype: Any, out: Any, accumulator: Any, length: Any, fast_math: bool
) -> None:
    if side not in ("left", "right"):
        raise ValueError(f'side must be "left" or "right", not {side!r}')
    source = job.sequence(x, "x")
    shapes = _flat_shapes(source)
    output, result, item = _result(job, "difference", source, op, dtype, accumulator, out, *shapes)
    roles = {
        "input": source,
        "op": job.operator(op, [item, item], item),
        "output": output,
        "count": job.optional(length, "length", *_ONE_ITEM),
    }
    # Left to itself, the core keeps a built-in difference of integers exact, whatever it is stored as.
    is_cores_choice = dtype is None and accumulator is None and Op(op).code == "sub"
    flags = _flags(right=side == "right", fast_math=fast_math)
    job.finish("difference", roles, shapes[0][0], result, flags, None if is_cores_choice else item)


def transform(
    job: Job, x: Any, op: Any, dtype: Any, out: Any, length: Any, fast_math: bool, has_output: bool = True
) -> None:
    inputs, op = job.transform_inputs(x, op, "x")
    shapes = _flat_shapes(inputs)
    output, result = None, None
    if has_output:
        wanted = transform_type(inputs) if dtype is None else _types.from_dtype(dtype)
        output, result = job.output(out, job.planned_type or wanted, "out", *shapes)
        if dtype is not None and output.type != wanted:
            output = job.converting(output, wanted)
        job.dtype = output.type
    roles: dict[str, Any] = {
        "inputs": inputs,
        "op": job.operator(op, inputs.type.parts, job.dtype),
        "output": output,
        "count": job.optional(length, "length", *_ONE_ITEM),
    }
    job.finish("transform", roles, shapes[0][0], result, _flags(fast_math=fast_math))


def for_each(job: Job, x: Any, op: Any, out: Any, length: Any, fast_math: bool) -> None:
    if out is not None:
        raise TypeError("for_each has no output: its operator writes to arrays in its state")
    transform(job, x, op, None, None, length, fast_math, has_output=False)


# ---- Partitions ----


def is_predicate(condition: Any) -> bool:
    return isinstance(condition, str | Op) or callable(condition)


def _cut(result: Any, rows: slice) -> Any:
    if isinstance(result, tuple):
        return tuple(_cut(part, rows) for part in result)
    return None if result is None else result[rows]


def _trim_first(result: Any, counts: list[int], size: int) -> Any:
    return _cut(result, slice(counts[0]))


def _trim_each(results: Any, counts: list[int], size: int) -> Any:
    lengths = counts[: len(results) - 1]
    return tuple(map(_cut, results, map(slice, [*lengths, size - sum(lengths)])))


def _split_one(result: Any, counts: list[int], size: int) -> Any:
    return _cut(result, slice(counts[0])), _cut(result, slice(counts[0], None))


def _split(
    job: Job, source: Node, roles: dict[str, Any], names: tuple[str, ...], out: Any, count: Any, length: Any,
    flags: int,
) -> None:  # fmt: skip
    """Adds the outputs `names` and the counts to `roles`, which say how to choose."""
    shape, is_single = _flat_shapes(source)[0], len(names) == 1
    outs = (out,) if is_single else (None,) * len(names) if out is None else out
    if not isinstance(outs, tuple) or len(outs) != len(names):
        raise TypeError(f"out must be a tuple of {len(names)} outputs")
    results = []
    for name, given in zip(names, outs, strict=True):
        roles[name], result = job.output(given, source.type, "out", shape)
        results.append(result)
    if count is not None:
        shapes = ((2,),) if len(names) == 3 else _ONE_ITEM
        roles["counts"] = job.output(count, _types.INT64, "count", *shapes)[0]
    elif length is not None and (not is_single or flags & _spec.REST_BACKWARD):
        raise TypeError(
            "a partition with length= needs count=, since only the device knows how long the rest is"
        )
    else:
        # Every library has int32, and aligns it for int64.
        counts = job.operands.allocate(_types.scalar("int32"), (4,))
        roles["counts"] = array_node(counts._replace(type=_types.INT64, shape=(2,), strides=(8,)))
        trim = _trim_first if is_single else _trim_each
        job.trim = counts.array, _split_one if flags & _spec.REST_BACKWARD else trim
    roles |= {"input": source, "count": job.optional(length, "length", *_ONE_ITEM)}
    job.finish("partition", roles, shape[0], results[0] if is_single else tuple(results), flags)


def _condition(job: Job, x: Any, condition: Any) -> tuple[Node, dict[str, Any]]:
    """The input, and the roles that say how to choose from it."""
    source = job.sequence(x, "x")
    if is_predicate(condition):
        return source, {"predicate": job.operator(condition, [source.type], _types.BOOL)}
    mask = job.sequence(condition, "condition")
    source = source._replace(shape=mask.shape) if source.shape is None else source
    check_shape(mask, "condition", *_flat_shapes(source))
    return source, {"mask": mask}


def partition(
    job: Job, x: Any, condition: Any, second: Any, out: Any, count: Any, rest_backward: bool, length: Any,
    fast_math: bool,
) -> None:  # fmt: skip
    source, roles = _condition(job, x, condition)
    names: tuple[str, ...] = ("selected",) if rest_backward else ("selected", "rest")
    if second is not None:
        if not (is_predicate(condition) and is_predicate(second)):
            raise TypeError("a three-way partition takes two predicates, not masks")
        roles["second_predicate"] = job.operator(second, [source.type], _types.BOOL)
        names = ("selected", "second_selected", "rest")
    _split(
        job,
        source,
        roles,
        names,
        out,
        count,
        length,
        _flags(rest_backward=rest_backward, fast_math=fast_math),
    )


def select(job: Job, x: Any, condition: Any, out: Any, count: Any, length: Any, fast_math: bool) -> None:
    source, roles = _condition(job, x, condition)
    _split(job, source, roles, ("selected",), out, count, length, _flags(fast_math=fast_math))


def unique_by_key(
    job: Job, keys: Any, values: Any, same_key: Any, out: Any, count: Any, length: Any, fast_math: bool
) -> None:
    key_node = job.sequence(keys, "keys")
    source = (
        key_node
        if values is None
        else zip_node([key_node, job.sequence(values, "values")], "keys and values")
    )
    roles = _key_roles(job, key_node, same_key)
    _split(job, source, roles, ("selected",), out, count, length, _flags(fast_math=fast_math))
