"""The cpu-sweep suite: the Python package on the CPU beside NumPy, on seeded cases, widest gap first."""

from __future__ import annotations

import argparse
import importlib
import itertools
import math
import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from cases import times_peer
from cpu import Array, best_seconds
from report import Report, Target

us: Any = importlib.import_module("upsweep")

# Our call and NumPy's. Each returns its result.
Race = tuple[Callable[[], Any], Callable[[], Any]]
Case = tuple[str, Callable[[], Race]]

_ALGORITHMS = ("scan", "reduce", "select", "difference", "transform")
_SCALARS = ("uint8", "int16", "int32", "int64", "float16", "float32", "float64", "complex64", "complex128")
_WORDS = (
    ("uint8", 3),
    ("uint16", 3),
    ("uint32", 5),
    ("uint64", 8),
    ("uint8", 100),
    ("uint64", 128),
    ("uint8", 1024),
)
_LAYOUTS: dict[str, Callable[[Array], Array]] = {
    "skewed": lambda x: x[1:],
    "strided": lambda x: x[::3],
    "backward": lambda x: x[::-1],
    "sliced": lambda x: x[: len(x) // 1001 * 1001].reshape(-1, 1001)[:, 1:],
    "narrow sliced": lambda x: x[: len(x) // 5 * 5].reshape(-1, 5)[:, :3],
    "transposed": lambda x: x[: len(x) // 1001 * 1001].reshape(-1, 1001).T,
    "broadcast": lambda x: np.broadcast_to(x[:1001], (len(x) // 1001, 1001)),
}
_MIB = 1 << 20
_GROWTH = 10


def _data(dtype: str, *shape: int) -> Array:
    """Floats are 0 but for a few of 1 and -1, so that their sums are exact in any grouping."""
    generator, count = np.random.default_rng(1), math.prod(shape)
    if np.dtype(dtype).kind in "iu":
        return np.frombuffer(generator.bytes(count * np.dtype(dtype).itemsize), dtype).reshape(shape).copy()
    values = np.full(count, 0, dtype)
    values[generator.integers(count, size=1000)] = generator.choice((-1, 1), 1000)
    return values.reshape(shape)


def _mask(count: int, share: float) -> Array:
    return np.random.default_rng(2).random(count, np.float32) < share


def _into(ours: Callable[..., Any], peer: Callable[..., Any], shape: Any, dtype: Any) -> Race:
    return partial(ours, out=np.empty(shape, dtype)), partial(peer, out=np.empty(shape, dtype))


def _subtract_neighbours(x: Array, out: Array) -> Array:
    out[:1] = x[:1]
    np.subtract(x[1:], x[:-1], out=out[1:])
    return out


def _flat(algorithm: str, x: Array) -> Race:
    if algorithm == "scan":
        return _into(partial(us.scan, x), partial(np.cumsum, x, dtype=x.dtype), x.size, x.dtype)
    if algorithm == "reduce":
        return partial(us.reduce, x, dtype=x.dtype), partial(np.sum, x, dtype=x.dtype)
    if algorithm == "select":
        mask = _mask(x.size, 0.5).reshape(x.shape)
        return partial(us.select, x, mask), lambda: x[mask]
    if algorithm == "transform":
        return _into(partial(us.transform, x, "negate"), partial(np.negative, x), x.shape, x.dtype)
    ours = partial(us.adjacent_difference, x)
    return _into(ours, lambda out: _subtract_neighbours(x.reshape(-1), out), x.size, x.dtype)


def _plain(algorithm: str, dtype: str, count: int, layout: str = "") -> Race:
    x = _data(dtype, count)
    return _flat(algorithm, _LAYOUTS[layout](x) if layout else x)


def _wide(algorithm: str, word: str, width: int, count: int) -> Race:
    """Our items are records of words, and NumPy's are the rows of a matrix."""
    rows, ours, theirs = _data(word, count, width), *np.empty((2, count, width), word)
    record = np.dtype([("word", word, (width,))])
    x, out, mask = rows.view(record)[:, 0], ours.view(record)[:, 0], _mask(count, 0.5)
    races: dict[str, Race] = {
        "scan": (partial(us.scan, x, out=out), partial(np.cumsum, rows, 0, word, theirs)),
        "reduce": (partial(us.reduce, x), partial(np.sum, rows, 0, word)),
        "select": (partial(us.select, x, mask), partial(np.compress, mask, rows, 0)),
        "difference": (
            partial(us.adjacent_difference, x, out=out),
            partial(_subtract_neighbours, rows, theirs),
        ),
        "transform": (partial(us.transform, x, "negate", out=out), partial(np.negative, rows, theirs)),
    }
    call, peer = races[algorithm]
    return lambda: call()["word"], peer


def _along_axis(algorithm: str, dtype: str, shape: tuple[int, int, int], layout: str) -> Race:
    outer, length, inner = shape
    x = _data(dtype, outer, length, inner + 1)[..., 1:] if layout == "sliced" else _data(dtype, *shape)
    if layout == "transposed":
        x = x.reshape(length, outer, inner).transpose(1, 0, 2)
    if algorithm == "scan":
        return _into(partial(us.scan, x, axis=1), partial(np.cumsum, x, 1, dtype), shape, dtype)
    return _into(partial(us.reduce, x, axis=1), partial(np.sum, x, 1, dtype), (outer, inner), dtype)


def _reals(x: Array) -> Array:
    return x.astype(np.float32)


def _scattered(x: Array) -> Race:
    indices = np.random.default_rng(3).integers(len(x), size=len(x))
    return partial(us.reduce, us.iterators.permutation(x, indices)), lambda: x[indices].sum()


def _running_sums(x: Array) -> Race:
    return _into(partial(us.scan, x), partial(np.cumsum, x), len(x), "int64")


def _argmax(x: Array) -> Race:
    return lambda: us.reduce((us.iterators.counting(), x), us.ops.argmax)[0], x.argmax


# Each takes random int32.
_VARIANTS: dict[str, Callable[[Array], Race]] = {
    "scan widening": _running_sums,
    "scan of bool": lambda x: _running_sums(x > 0),
    "scan max": lambda x: (partial(us.scan, _reals(x), "max"), partial(np.maximum.accumulate, _reals(x))),
    "scan reverse": lambda x: (partial(us.scan, x, reverse=True), lambda: np.cumsum(x[::-1])[::-1]),
    "scan lambda": lambda x: (partial(us.scan, x, lambda a, b: a ^ b), partial(np.bitwise_xor.accumulate, x)),
    "reduce widening": lambda x: (partial(us.reduce, x), x.sum),
    "reduce of bool": lambda x: (partial(us.reduce, x > 0), (x > 0).sum),
    "reduce min": lambda x: (partial(us.reduce, _reals(x), "min"), _reals(x).min),
    "reduce argmax": lambda x: _argmax(_reals(x)),
    "reduce permuted": _scattered,
    "reduce lambda": lambda x: (partial(us.reduce, x, lambda a, b: a ^ b), partial(np.bitwise_xor.reduce, x)),
    "select lambda": lambda x: (partial(us.select, x, lambda v: v > 0), lambda: x[x > 0]),
    "transform lambda": lambda x: (partial(us.transform, x, lambda v: v * 3 + 1), lambda: x * 3 + 1),
    "transform zip": lambda x: (partial(us.transform, (x, x[::-1]), "add"), lambda: x + x[::-1]),
}


def _variant(name: str, count: int) -> Race:
    return _VARIANTS[name](_data("int32", count))


def _segmented(algorithm: str, mean: int, count: int) -> Race:
    x, heads = _data("int64", count), _mask(count, 1 / mean)
    heads[0] = True
    starts, keys = np.flatnonzero(heads), np.cumsum(heads) - 1

    def scan_each() -> Array:
        sums = np.cumsum(x)
        return np.asarray(sums - (sums[starts] - x[starts])[keys])

    races: dict[str, Race] = {
        "scan": (partial(us.scan, x, keys=keys), scan_each),
        "reduce": (
            partial(us.reduce, x, offsets=np.append(starts, count)),
            partial(np.add.reduceat, x, starts),
        ),
        "unique": (lambda: us.unique_by_key(keys, x)[1], lambda: x[np.append(True, keys[1:] != keys[:-1])]),
        "select": (partial(us.select, x, heads), lambda: x[heads]),
    }
    return races[algorithm]


def _cases() -> Iterator[Case]:
    generator = random.Random(1)

    def large(item_size: int) -> int:
        """An odd count of items that take from 16 to 64 MiB."""
        return int(16 * _MIB * 4 ** generator.random() / item_size) | 1

    for power, algorithm in zip(range(30), itertools.cycle(_ALGORITHMS)):
        count = int(2 ** (power + generator.random()))
        dtype = generator.choice(_SCALARS[: 1 if power > 24 else None])
        yield f"{algorithm} {dtype} {count}", partial(_plain, algorithm, dtype, count)
    for algorithm in _ALGORITHMS:
        for dtype, layout in (
            *((dtype, "") for dtype in _SCALARS),
            *(("int32", layout) for layout in _LAYOUTS),
        ):
            count = large(np.dtype(dtype).itemsize)
            yield (
                f"{algorithm} {layout or 'plain'} {dtype} {count}",
                partial(_plain, algorithm, dtype, count, layout),
            )
        for word, width in _WORDS:
            count = large(np.dtype(word).itemsize * width)
            yield f"{algorithm} {width} x {word} {count}", partial(_wide, algorithm, word, width, count)
    for algorithm, layout in itertools.product(
        ("scan", "reduce"), ("plain",) * 20 + ("sliced", "transposed") * 4
    ):
        dtype, weights = (
            generator.choice(_SCALARS[:4] + _SCALARS[5:7]),
            [generator.random() ** 3 for _ in range(3)],
        )
        count = large(np.dtype(dtype).itemsize)
        outer, length, inner = (round(count ** (weight / sum(weights))) for weight in weights)
        name = f"{algorithm} axis {layout} {dtype} {outer}x{length}x{inner}"
        yield name, partial(_along_axis, algorithm, dtype, (outer, length, inner), layout)
    for name in _VARIANTS:
        count = large(4)
        yield f"{name} {count}", partial(_variant, name, count)
    for algorithm, mean in itertools.product(("scan", "reduce", "unique", "select"), (3, 70, 50000)):
        count = large(8)
        yield f"{algorithm} by segments of {mean} {count}", partial(_segmented, algorithm, mean, count)


def _measure(ours: Callable[[], Any], peer: Callable[[], Any]) -> dict[str, float]:
    start = time.perf_counter()
    found = ours()
    first = time.perf_counter() - start
    if not np.array_equal(np.ravel(found), np.ravel(peer())):
        raise AssertionError("the result differs from NumPy's")
    seconds, peer_seconds = best_seconds(ours, 5), best_seconds(peer, 2)
    return {
        "ours": 1e6 * seconds,
        "numpy": 1e6 * peer_seconds,
        "xpeer": peer_seconds / seconds,
        "first s": first,
    }


def _growth(algorithm: str) -> dict[str, float]:
    """Both sizes are past the cache."""
    usual = 32 * _MIB
    times = [best_seconds(_plain(algorithm, "int32", count)[0], 3) for count in (usual, _GROWTH * usual)]
    return {"128MiB": 1e6 * times[0], "1280MiB": 1e6 * times[1], "xtime": times[1] / times[0]}


def run(report: Report, options: argparse.Namespace) -> None:
    cases = [case for case in _cases() if report.wants("cpu sweep", case[0])]
    report.show_only_lowest("cpu sweep", "xpeer", len(cases))
    for name, prepare in cases:
        with report.attempt("cpu sweep", name):
            report.add("cpu sweep", name, _measure(*prepare()), times_peer(1 / 1.1))
    for algorithm in filter(partial(report.wants, "cpu growth"), _ALGORITHMS):
        with report.attempt("cpu growth", algorithm):
            report.add("cpu growth", algorithm, _growth(algorithm), Target("xtime", at_most=1.25 * _GROWTH))
