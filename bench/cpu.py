"""The cpu suite: the CPU backend beside NumPy, and beside plain C loops for operators that NumPy lacks.

Outputs are allocated beforehand, except NumPy's for select and flat reduce, and its masks for partition. The
axis shapes have a quarter of the GPU suite's items; BENCH_CPU_SHRINK=1 restores them.
"""

from __future__ import annotations

import argparse
import ctypes
import functools
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt

import upsweep_ctypes as ups
from axis import MATRICES
from cases import size_name, times_peer
from items import FLOAT32, FLOAT64, FOLDED, INT32, INT64, UINT8, Item
from native import SOURCES
from report import Report, Target

Array = npt.NDArray[Any]

ITEMS = 1 << 24
MANY_CORES = 16
_SECONDS_PER_SIDE = 0.06
_LEAST_RUNS = 5  # of ours; a slow peer runs once

_memory: list[Array] = []


@dataclass(frozen=True)
class Race:
    """Two ways to one result. Ours leaves it at the start of `result`, and the peer returns it."""

    ours: ups.Run
    result: Array
    peer: Callable[[], Array]
    tolerance: float = 0


@dataclass(frozen=True)
class Case:
    table: str
    name: str
    prepare: Callable[[], Race]
    targets: tuple[Target, ...]


@functools.cache
def _context() -> ups.Context:
    return ups.Context("host")


@functools.lru_cache(maxsize=1)
def _data(item: Item, count: int) -> Array:
    generator = np.random.default_rng(1)
    if not item.floats:
        return np.frombuffer(generator.bytes(count * item.size), item.dtype).copy()
    fields = np.empty((count, len(item.floats)), f"float{8 * item.size // len(item.floats)}")
    for column, values in zip(fields.T, item.floats, strict=True):
        column[:] = generator.integers(len(values), size=count, dtype=np.int8) * values.step + values.start
    return fields.view(item.dtype).ravel()


def _outputs(item: Item, *shape: int) -> Array:
    """Two zeroed arrays, in memory that cases share because fresh pages are slow to get."""
    size = 2 * math.prod(shape) * item.size
    if not _memory or len(_memory[0]) < size:
        _memory[:] = [np.empty(size, np.uint8)]
    _memory[0][:size] = 0
    return _memory[0][:size].view(item.dtype).reshape(2, *shape)


@functools.cache
def _plan(algorithm: str, item: Item, op: str, flags: int = 0) -> ups.Plan:
    both = item.pointer()
    return _context().plan(algorithm, input=both, op=_context().op(op), output=both, flags=flags)


@functools.cache
def _plain_loops() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        flags = [
            "-O3",
            "-march=native",
            "-ffp-contract=off",
            "-fno-semantic-interposition",
            "-shared",
            "-fPIC",
        ]
        subprocess.run(
            ["cc", *flags, SOURCES / "cpu_loops.c", "-o", f"{folder}/loops.so"],
            check=True,
        )
        return ctypes.CDLL(f"{folder}/loops.so")


def _cumsum(item: Item) -> Race:
    x, (ours, theirs) = _data(item, ITEMS), _outputs(item, ITEMS)
    run = _plan("scan", item, "add").bind(ITEMS, x, ours)
    return Race(run, ours, lambda: np.cumsum(x, dtype=item.dtype, out=theirs))


def _custom_scan(item: Item) -> Race:
    x, (ours, theirs) = _data(item, ITEMS), _outputs(item, ITEMS)
    plan = _context().plan("scan", input=item.pointer(), op=item.op("combine"), output=item.pointer())
    loop = _plain_loops()[f"scan_{item.name}"]

    def peer() -> Array:
        loop(
            ctypes.c_void_p(x.ctypes.data),
            ctypes.c_void_p(theirs.ctypes.data),
            ctypes.c_size_t(ITEMS),
        )
        return np.asarray(theirs)

    # The plain loop's float32 sums drift over this many items.
    return Race(plan.bind(ITEMS, x, ours), ours, peer, tolerance=100 * item.tolerance)


def _reduce(op: str, ufunc: np.ufunc, item: Item) -> Race:
    x, ours = _data(item, ITEMS), np.empty(1, item.dtype)
    run = _plan("reduce", item, op).bind(ITEMS, x, ours)
    return Race(run, ours, lambda: ufunc.reduce(x, dtype=item.dtype, keepdims=True))


def _difference(item: Item) -> Race:
    x, (ours, theirs) = _data(item, ITEMS), _outputs(item, ITEMS)
    run = _plan("difference", item, "sub").bind(ITEMS, x, ours)
    return Race(run, ours[1:], lambda: np.subtract(x[1:], x[:-1], out=theirs[:-1]))


def _transform(item: Item) -> Race:
    x, (ours, theirs) = _data(item, ITEMS), _outputs(item, ITEMS)
    plan = _context().plan(
        "transform",
        inputs=[item.pointer()],
        op=_context().op("negate"),
        output=item.pointer(),
    )
    return Race(plan.bind(ITEMS, x, ours), ours, lambda: np.negative(x, out=theirs))


def _select(percent: int, item: Item) -> Race:
    x, (ours, _) = _data(item, ITEMS), _outputs(item, ITEMS)
    mask = np.random.default_rng(2).integers(100, size=ITEMS, dtype=np.int8) < percent
    plan = _context().plan(
        "partition",
        input=item.pointer(),
        selected=item.pointer(),
        mask=ups.pointer("bool"),
    )
    return Race(plan.bind(ITEMS, x, ours, mask), ours, lambda: x[mask])


def _partition(item: Item) -> Race:
    x, (ours, theirs) = _data(item, ITEMS), _outputs(item, ITEMS)
    both = item.pointer()
    plan = _context().plan(
        "partition",
        input=both,
        predicate=item.op("bit0"),
        selected=both,
        flags=ups.REST_BACKWARD,
    )

    def peer() -> Array:
        mask = (x & 1).astype(bool)
        kept = np.count_nonzero(mask)
        np.compress(mask, x, out=theirs[:kept])
        np.compress(~mask, x, out=theirs[kept:][::-1])
        return np.asarray(theirs)

    return Race(plan.bind(ITEMS, x, ours), ours, peer)


def _along_axis(algorithm: str, shape: tuple[int, int], axis: int, item: Item) -> Race:
    x = _data(item, math.prod(shape)).reshape(shape)
    ours, theirs = np.empty((2, *shape) if algorithm == "scan" else (2, shape[1 - axis]), item.dtype)
    extents = ups.shape(1, shape[1]) if axis == 0 else ups.shape(shape[0], 1)
    run = _plan(algorithm, item, "add", ups.AXIS).bind(shape[axis], x, ours, extents)
    if algorithm == "scan":
        return Race(run, ours, lambda: np.cumsum(x, axis, out=theirs))
    return Race(run, ours, lambda: np.sum(x, axis, out=theirs))


def _axis_cases() -> Iterator[Case]:
    shrink = int(os.environ.get("BENCH_CPU_SHRINK", "4"))
    for item in (FLOAT32, FLOAT64):
        for rows, columns in MATRICES:
            shape = (rows // shrink, columns) if rows >= columns else (rows, columns // shrink)
            for algorithm in ("scan", "reduce"):
                for axis in (0, 1):
                    name = f"{item.name} {'x'.join(map(size_name, shape))} axis {axis}"
                    prepare = partial(_along_axis, algorithm, shape, axis, item)
                    yield Case(f"cpu axis {algorithm}", name, prepare, (times_peer(1),))


def _cases() -> Iterator[Case]:
    level, twice = (times_peer(1),), (times_peer(2),)
    for item in (UINT8, INT32, INT64, FLOAT32, FLOAT64):
        yield Case("cpu cumsum", item.name, partial(_cumsum, item), twice)
        yield Case(
            "cpu reduce",
            f"{item.name} add",
            partial(_reduce, "add", np.add, item),
            level,
        )
        yield Case(
            "cpu reduce",
            f"{item.name} max",
            partial(_reduce, "max", np.maximum, item),
            level,
        )
        yield Case("cpu difference", item.name, partial(_difference, item), level)
        yield Case("cpu transform", item.name, partial(_transform, item), level)
        if not item.floats:
            yield Case("cpu partition", item.name, partial(_partition, item), level)
            for percent in (1, 50, 99):
                yield Case(
                    "cpu select",
                    f"{item.name} {percent}%",
                    partial(_select, percent, item),
                    twice,
                )
    has_many_cores = len(os.sched_getaffinity(0)) >= MANY_CORES
    for item in FOLDED:
        yield Case(
            "cpu custom scan",
            item.name,
            partial(_custom_scan, item),
            twice if has_many_cores else (),
        )
    yield from _axis_cases()


def _check(race: Race) -> None:
    race.ours()
    expected = race.peer().ravel()
    found = race.result.ravel()[: len(expected)]
    if not race.tolerance:
        parts = f"float{8 * expected.dtype[0].itemsize}" if expected.dtype.names else expected.dtype
        is_right = np.array_equal(found.view(parts), expected.view(parts))
    else:
        is_right = all(
            np.allclose(found[name], expected[name], race.tolerance, race.tolerance)
            for name in expected.dtype.names or ()
        )
    if not is_right:
        raise AssertionError("the result differs from the peer's")


def best_seconds(function: Callable[[], object], least_runs: int) -> float:
    times: list[float] = []
    while len(times) < least_runs or sum(times) < _SECONDS_PER_SIDE:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def _measure(race: Race) -> dict[str, float]:
    _check(race)
    ours, peer = best_seconds(race.ours, _LEAST_RUNS), best_seconds(race.peer, 1)
    return {"ms": 1e3 * ours, "peer ms": 1e3 * peer, "xpeer": peer / ours}


def run(report: Report, options: argparse.Namespace) -> None:
    for case in _cases():
        if report.wants(case.table, case.name):
            with report.attempt(case.table, case.name):
                report.add(case.table, case.name, _measure(case.prepare()), *case.targets)
    for dtype in ("float32", "float64"):
        report.add_geometric_mean("cpu axis scan", dtype, ["xpeer"], times_peer(2))
