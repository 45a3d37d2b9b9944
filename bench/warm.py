"""The warm suite: microseconds to get a plan that was built before, in the same process and in a second one."""

from __future__ import annotations

import argparse
import ctypes
import multiprocessing
import os
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import upsweep_ctypes as ups
from ltoir import compile_ltoir
from report import Report, Target

_PROCESSES = 5
_REPEATS = 2000
_PLAN_ORIGIN = 2
_SOURCE = "int plus(int a, int b) { return a + b; }"
_CASES = ("host built-in", "host source", "cuda built-in", "cuda source", "cuda ltoir")


class _Scan:
    """An int32 scan, described once, so that a request is one call into the library."""

    def __init__(self, target: str, code: str | bytes | None) -> None:
        self._context = ups.Context(target)
        self._items = ups.pointer("int32")
        if isinstance(code, bytes):
            self._op = ups.ltoir_op(code, "plus", by_pointer=False)
        else:
            self._op = ups.source_op(code, "plus") if code else self._context.op("add")
        fields = [handle._as_parameter_ for handle in (self._items, self._op, self._items)]
        self._desc = (ctypes.c_void_p * 4)(ctypes.sizeof(ctypes.c_void_p * 4), *fields)
        self._new = ups.library().ups_plan_new_scan
        ups.library().ups_plan_info.restype = ctypes.c_char_p

    def microseconds(self, origin: str) -> float:
        plan = ctypes.c_void_p()
        start = time.perf_counter()
        ups.call(self._new, self._context, self._desc, ctypes.byref(plan))
        elapsed = time.perf_counter() - start
        actual = ups.library().ups_plan_info(plan, _PLAN_ORIGIN).decode()
        ups.library().ups_plan_free(plan)
        if actual != origin:
            raise RuntimeError(f"the plan came from {actual}, not from {origin}")
        return elapsed * 1e6


def _visit(cache: str, target: str, code: str | bytes | None, origin: str) -> tuple[float, float]:
    """The time of a process's first request, once its context is open, and that of a repeat."""
    os.environ["UPSWEEP_CACHE_DIR"] = cache
    scan = _Scan(target, code)
    first = scan.microseconds(origin)
    if origin == "disk" and "libnvrtc" in Path("/proc/self/maps").read_text():
        raise RuntimeError("NVRTC was opened for a cached plan")
    return first, statistics.median(scan.microseconds("memory") for _ in range(_REPEATS))


def _measure(target: str, form: str) -> dict[str, float]:
    code: str | bytes | None = _SOURCE if form == "source" else None
    if form == "ltoir":
        code = compile_ltoir(f'extern "C" __device__ {_SOURCE}')
    visits = []
    with tempfile.TemporaryDirectory() as cache:
        for origin in ["compiler"] + ["disk"] * _PROCESSES:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                visits.append(process.submit(_visit, cache, target, code, origin).result())
    return {
        "cold": visits[0][0],
        "second": statistics.median(first for first, _ in visits[1:]),
        "repeat": statistics.median(repeat for _, repeat in visits),
    }


def run(report: Report, options: argparse.Namespace) -> None:
    for name in _CASES:
        if report.wants("warm", name):
            with report.attempt("warm", name):
                targets = Target("second", at_most=2000), Target("repeat", at_most=20)
                report.add("warm", name, _measure(*name.split()), *targets)
