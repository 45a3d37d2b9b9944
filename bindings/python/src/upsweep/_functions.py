"""The algorithms. Each hands its arguments to the extension, in the order of its twin in _describe."""

from __future__ import annotations

from typing import Any, Literal

from . import _describe
from ._call import memo_for
from ._native import call
from ._op import Operator

_SCAN = memo_for(_describe.scan)
_REDUCE = memo_for(_describe.reduce)
_PARTITION = memo_for(_describe.partition)
_SELECT = memo_for(_describe.select)
_UNIQUE_BY_KEY = memo_for(_describe.unique_by_key)
_DIFFERENCE = memo_for(_describe.adjacent_difference)
_TRANSFORM = memo_for(_describe.transform)
_FOR_EACH = memo_for(_describe.for_each)


def scan(
    x: Any, op: Operator = "add", *, axis: int | None = None, exclusive: bool = False, reverse: bool = False,
    init: Any = None, keys: Any = None, dtype: Any = None, out: Any = None, stream: Any = None,
    heads: Any = None, same_key: Operator | None = None, total: Any = None, accumulator: Any = None,
    length: Any = None, fast_math: bool = False, scratch: Any = None, device: Any = None,
) -> Any:  # fmt: skip
    """The running fold `init op x[0] op ... op x[i]`, along `axis` or over the flattened `x`.

    `op(earlier, later)` must be associative. A run of equal `keys`, or a nonzero item of `heads`, starts a
    segment. `total` receives the fold of each lane.
    """
    return call(
        _SCAN, stream, x, op, axis, exclusive, reverse, init, keys, dtype, out, heads, same_key, total,
        accumulator, length, fast_math, scratch, device,
    )  # fmt: skip


def reduce(
    x: Any, op: Operator = "add", *, axis: int | None = None, init: Any = None, offsets: Any = None,
    dtype: Any = None, out: Any = None, stream: Any = None, accumulator: Any = None, length: Any = None,
    fast_math: bool = False, scratch: Any = None, device: Any = None,
) -> Any:  # fmt: skip
    """The fold of all of `x` as a 0-d array, of each lane along `axis`, or of each segment.

    `op(earlier, later)` must be associative. `offsets` has one entry more than there are segments, or is a
    tuple of their beginnings and their ends.
    """
    return call(
        _REDUCE, stream, x, op, axis, init, offsets, dtype, out, accumulator, length, fast_math,
        scratch, device,
    )  # fmt: skip


def partition(
    x: Any, condition: Any, second: Operator | None = None, *, out: Any = None, count: Any = None,
    stream: Any = None, rest_backward: bool = False, length: Any = None, fast_math: bool = False,
    scratch: Any = None, device: Any = None,
) -> Any:  # fmt: skip
    """Splits `x` into (selected, rest) by a predicate or a mask, or in three by two predicates.

    Items keep their order. Waits for the counts and trims the results, unless `count` receives them.
    """
    return call(
        _PARTITION, stream, x, condition, second, out, count, rest_backward, length, fast_math,
        scratch, device,
    )  # fmt: skip


def select(
    x: Any, condition: Any, *, out: Any = None, count: Any = None, stream: Any = None, length: Any = None,
    fast_math: bool = False, scratch: Any = None, device: Any = None,
) -> Any:  # fmt: skip
    """The items for which a predicate or a mask holds. `count` is as in `partition`."""
    return call(_SELECT, stream, x, condition, out, count, length, fast_math, scratch, device)


def unique_by_key(
    keys: Any, values: Any = None, *, same_key: Operator | None = None, out: Any = None, count: Any = None,
    stream: Any = None, length: Any = None, fast_math: bool = False, scratch: Any = None, device: Any = None,
) -> Any:  # fmt: skip
    """(keys, values) at the start of each run of equal keys, or the keys alone."""
    return call(
        _UNIQUE_BY_KEY, stream, keys, values, same_key, out, count, length, fast_math, scratch, device
    )


def adjacent_difference(
    x: Any, op: Operator = "sub", *, side: Literal["left", "right"] = "left", out: Any = None,
    stream: Any = None, dtype: Any = None, accumulator: Any = None, length: Any = None,
    fast_math: bool = False, scratch: Any = None, device: Any = None,
) -> Any:  # fmt: skip
    """`op(x[i], x[i - 1])` with the first item copied; on the right, `op(x[i], x[i + 1])` with the last."""
    return call(_DIFFERENCE, stream, x, op, side, dtype, out, accumulator, length, fast_math, scratch, device)


def transform(
    x: Any, op: Operator, *, dtype: Any = None, out: Any = None, stream: Any = None, length: Any = None,
    fast_math: bool = False, scratch: Any = None, device: Any = None,
) -> Any:  # fmt: skip
    """`op(x[i])`. A tuple is spread over the parameters of an operator that has one for each of its parts."""
    return call(_TRANSFORM, stream, x, op, dtype, out, length, fast_math, scratch, device)


def for_each(
    x: Any, op: Operator, *, out: None = None, stream: Any = None, length: Any = None,
    fast_math: bool = False, scratch: Any = None, device: Any = None,
) -> None:  # fmt: skip
    """Calls `op(state, x[i])` for every item, in no set order. It acts through the arrays in its state."""
    call(_FOR_EACH, stream, x, op, out, length, fast_math, scratch, device)
