"""The python suite: the binding's calls beside the C calls that they make, and beside the array libraries."""

from __future__ import annotations

import argparse
import functools
import importlib
import itertools
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import upsweep_ctypes as ups
from device import Buffer, Device, Repeat, WrongResultError
from items import FLOAT32, INT32, INT64
from report import Report, Target

SMALL, LARGE = 1 << 10, 1 << 28
_ROUND_SECONDS = 0.02

_SOURCE = """#include <stdint.h>
int32_t larger(int32_t a, int32_t b) { return a > b ? a : b; }
int32_t gap(int32_t a, int32_t b) { return a - b; }
bool is_odd(int32_t x) { return x & 1; }"""

_IMPORT = "import numpy, time; t = time.perf_counter(); import upsweep; print(time.perf_counter() - t)"
_FIRST_RESULT = """import time, upsweep, {library}
x = {library}.ones(1024); float(x[0])
t = time.perf_counter(); last = float(upsweep.scan(x)[-1]); print(time.perf_counter() - t)
assert last == 1024"""

Call = Callable[[], Any]
Measure = Callable[[], dict[str, float]]
Rows = Iterator[tuple[str, Measure, list[Target]]]


def _repeated(call: Call) -> Repeat:
    def repeat(calls: int) -> None:
        for _ in itertools.repeat(None, calls):
            call()

    return repeat


def _milliseconds(code: str) -> dict[str, float]:
    """In new processes, after one that warms the caches."""
    seconds = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3)]
    return {"ms": 1e3 * statistics.mean(seconds[1:])}


class _Suite:
    def __init__(self) -> None:
        self.us: Any = importlib.import_module("upsweep")
        self.torch: Any = importlib.import_module("torch")
        self.device, self.context = Device(), ups.Context("cuda")

    def random(self, count: int, dtype: Any, low: int = -8, high: int = 9) -> Any:
        return self.torch.randint(low, high, (count,), device="cuda", dtype=dtype)

    def c_call(self, algorithm: str, count: int, tensors: list[Any], **fields: Any) -> ups.Run:
        items = {self.torch.float32: FLOAT32, self.torch.int32: INT32, self.torch.int64: INT64}
        buffers = [Buffer(tensor.data_ptr(), tensor.numel(), items[tensor.dtype]) for tensor in tensors]
        return self.context.plan(algorithm, **fields).bind(count, *buffers)

    def race(self, c_call: ups.Run, expected: Any, ours: Call, **peers: Call) -> dict[str, float]:
        """`expected` is the tensor that the C call writes."""
        c_call()
        if not self.torch.equal(self.torch.from_dlpack(ours()).flatten(), expected.flatten()):
            raise WrongResultError("the result differs from the C call's")
        contenders = {name: _repeated(call) for name, call in {"python": ours, **peers}.items()}
        times = self.device.race(c_call, contenders, round_seconds=_ROUND_SECONDS)
        values = {"C": times["ours"], "python": times["python"], **{name: times[name] for name in peers}}
        if peers:
            return values | {"xpeer": min(times[name] for name in peers) / times["python"]}
        return values | {"over": times["python"] - times["ours"], "%C": 100 * times["ours"] / times["python"]}

    def small(self) -> Rows:
        us, torch, item = self.us, self.torch, FLOAT32.pointer()
        x = self.random(SMALL, torch.float32)
        out, sums, gaps, total = (torch.empty(size, device="cuda") for size in (SMALL, SMALL, SMALL, ()))
        scan, reduce, difference = (
            self.c_call(algorithm, SMALL, [x, result], input=item, op=self.context.op(op), output=item)
            for algorithm, op, result in (
                ("scan", "add", sums),
                ("reduce", "add", total),
                ("difference", "sub", gaps),
            )
        )
        plan, cupy = us.plan(us.scan, x), importlib.import_module("cupy")
        y, y_out = cupy.from_dlpack(x), cupy.from_dlpack(out)

        def race(c_call: ups.Run, expected: Any, ours: Call, **peers: Call) -> Measure:
            def measure() -> dict[str, float]:
                out.zero_()  # an earlier row has left the right answer there
                return self.race(c_call, expected, ours, **peers)

            return measure

        def with_jax() -> dict[str, float]:
            z = importlib.import_module("jax.numpy").asarray(x.cpu().numpy())
            return self.race(scan, sums, lambda: us.scan(z), peer=lambda: z.cumsum().block_until_ready())

        def with_new_signatures() -> dict[str, float]:
            views = itertools.cycle([torch.as_strided(x, (1, SMALL), (i, 1)) for i in range(5000)])
            return self.race(scan, sums, lambda: us.scan(next(views)))

        def with_new_lengths() -> dict[str, float]:
            views = itertools.cycle([x[: SMALL - i] for i in range(SMALL // 2)])
            return self.race(scan, sums, lambda: us.scan(next(views)))

        overhead, as_fast = [Target("over", at_most=2)], [Target("xpeer", at_least=1)]
        yield "plan with out=, torch", race(scan, sums, lambda: plan(x, out=out)), overhead
        yield "plan with out=, cupy", race(scan, sums, lambda: plan(y, out=y_out)), overhead
        yield "scan with out=, torch", race(scan, sums, lambda: us.scan(x, out=out)), []
        yield (
            "scan, torch",
            race(scan, sums, lambda: us.scan(x), peer=lambda: torch.cumsum(x, 0)),
            [Target("xpeer", at_least=1.6)],
        )
        yield "reduce, torch", race(reduce, total, lambda: us.reduce(x), peer=x.sum), as_fast
        yield (
            "difference, torch",
            race(difference, gaps, lambda: us.adjacent_difference(x), peer=x.diff),
            as_fast,
        )
        yield "scan of a lambda, torch", race(scan, sums, lambda: us.scan(x, lambda a, b: a + b)), []
        yield "scan, cupy", race(scan, sums, lambda: us.scan(y), peer=y.cumsum), []
        yield "scan, jax", with_jax, []
        yield "scan of a new length, torch", with_new_lengths, []
        yield "scan of a new signature, torch", with_new_signatures, []

    def large(self) -> Rows:
        us, torch, item = self.us, self.torch, INT32.pointer()
        x = self.random(LARGE, torch.int32, 0, 1 << 30)
        expected = torch.empty_like(x)

        def fold(algorithm: str, c_op: ups.Op, ours: Call) -> Measure:
            result = expected[:1] if algorithm == "reduce" else expected
            return lambda: self.race(
                self.c_call(algorithm, LARGE, [x, result], input=item, op=c_op, output=item), result, ours
            )

        def select() -> dict[str, float]:
            out, count = torch.zeros_like(x), torch.zeros(1, dtype=torch.int64, device="cuda")
            roles = {"input": item, "predicate": ups.source_op(_SOURCE, "is_odd"), "selected": item}
            c_call = self.c_call(
                "partition", LARGE, [x, expected.zero_(), count], counts=INT64.pointer(), **roles
            )
            return self.race(c_call, expected, lambda: us.select(x, lambda v: v & 1, out=out, count=count))

        def recurrence() -> dict[str, float]:
            a, b = self.random(LARGE // 2, torch.float32, 0, 2), self.random(LARGE // 2, torch.float32)
            h, real = torch.empty_like(b), FLOAT32.pointer()
            roles = {"input": ups.zipped(real, real), "output": ups.zipped(ups.discard(np.float32), real)}
            c_call = self.c_call("scan", LARGE // 2, [a, b, h], op=self.context.op("affine_f32"), **roles)

            def compose(left: Any, right: Any) -> Any:
                return left[0] * right[0], left[1] * right[0] + right[1]

            return self.race(c_call, h, lambda: us.scan((a, b), compose, out=(us.iterators.discard, None))[1])

        larger, gap = ups.source_op(_SOURCE, "larger"), ups.source_op(_SOURCE, "gap")
        measures = {
            "scan by name": fold("scan", self.context.op("max"), lambda: us.scan(x, "max")),
            "scan of a lambda": fold("scan", larger, lambda: us.scan(x, lambda a, b: max(a, b))),
            "reduce of a lambda": fold("reduce", larger, lambda: us.reduce(x, lambda a, b: max(a, b))),
            "difference of a lambda": fold(
                "difference", gap, lambda: us.adjacent_difference(x, lambda a, b: a - b)
            ),
            "select by a lambda": select,
            "recurrence of a function": recurrence,
        }
        return ((name, measure, [Target("%C", at_least=97)]) for name, measure in measures.items())


def _starts() -> Rows:
    yield "import", lambda: _milliseconds(_IMPORT), [Target("ms", at_most=30)]
    for library in ("numpy", "cupy"):
        code = _FIRST_RESULT.format(library=library)
        yield f"first result, {library}", functools.partial(_milliseconds, code), [Target("ms", at_most=20)]


def run(report: Report, options: argparse.Namespace) -> None:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    suite = functools.cache(_Suite)
    tables: dict[str, Callable[[], Rows]] = {
        "python-start": _starts,
        "python-small": lambda: suite().small(),
        "python-large": lambda: suite().large(),
    }
    for table, rows in tables.items():
        with report.attempt(table, "set-up"):
            for name, measure, targets in rows():
                if report.wants(table, name):
                    with report.attempt(table, name):
                        report.add(table, name, measure(), *targets)
