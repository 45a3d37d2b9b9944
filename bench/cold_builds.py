"""The build suite: seconds to build a plan for sm_90 in a fresh process, beside NVIDIA's cuda.compute."""

from __future__ import annotations

import argparse
import importlib
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np

import upsweep_ctypes as ups
from ltoir import compile_ltoir
from report import Report, Target

_TRIALS = 3

# The C type that an operator sees for each scalar.
_C_TYPES = {
    "bool": "bool", "int8": "signed char", "int16": "short", "int32": "int", "int64": "long",
    "uint8": "unsigned char", "uint16": "unsigned short", "uint32": "unsigned", "uint64": "unsigned long",
    "float16": "float", "bfloat16": "float", "float32": "float", "float64": "double",
    "complex64": "struct { float re, im; }", "complex128": "struct { double re, im; }",
}  # fmt: skip


@dataclass(frozen=True)
class Job:
    """An algorithm, with the fields of its description beyond `input`."""

    algorithm: str
    fields: str
    flags: int = 0


_JOBS = {
    "scan": Job("scan", "op output"),
    "reduce": Job("reduce", "op output"),
    "3-way": Job("partition", "predicate second_predicate selected second_selected rest counts"),
    "partition": Job("partition", "predicate selected rest counts"),
    "by flags": Job("partition", "mask selected rest counts"),
    "select": Job("partition", "predicate selected counts"),
    "unique": Job("partition", "keys selected counts"),
    "difference": Job("difference", "op output"),
    "transform": Job("transform", "op output"),
    "scan heads": Job("scan", "op output heads"),
    "scan keys": Job("scan", "op output keys"),
    "reduce offsets": Job("reduce", "op output init begins ends"),
    "axis scan": Job("scan", "op output", ups.AXIS),
    "axis reduce": Job("reduce", "op output", ups.AXIS),
}
_TIMES_PEER = {"scan": 10, "reduce": 10, "3-way": 6}
_FIXED_TYPES = {"counts": "int64", "begins": "int64", "ends": "int64", "mask": "uint8", "heads": "uint8"}

# The code of each operator field, whose function has the field's name: C source, or LTO-IR as bytes.
Operators = dict[str, str | bytes]


def _function(job: Job, field: str, scalar: str) -> tuple[str, str, str]:
    """An operator's result type, its parameters' names and its body."""
    if field != "op":
        return "bool", "a", f"return a % {2 if field == 'predicate' else 3} == 0;"
    if job.algorithm == "transform":
        return "T", "a", "return a + a;"
    if scalar.startswith("complex"):
        return "T", "ab", "T sum = {a.re + b.re, a.im + b.im}; return sum;"
    return "T", "ab", "return a + b;"


def _c_source(job: Job, field: str, scalar: str, name: str, prefix: str = "") -> str:
    result, parameters, body = _function(job, field, scalar)
    declared = ", ".join(f"T {parameter}" for parameter in parameters)
    return f"typedef {_C_TYPES[scalar]} T;\n{prefix}{result} {name}({declared}) {{ {body} }}\n"


def _pointer_source(job: Job, field: str, scalar: str) -> str:
    """The same operator in CUDA C++, in the all-pointer convention that both libraries accept."""
    result, parameters, _ = _function(job, field, scalar)
    declared = ", ".join(f"void *{parameter}" for parameter in parameters)
    values = ", ".join(f"*(T *){parameter}" for parameter in parameters)
    return _c_source(job, field, scalar, f"{field}_by_value", "static __device__ ") + (
        f'extern "C" __device__ void {field}({declared}, void *result) '
        f"{{ *({result} *)result = {field}_by_value({values}); }}\n"
    )


def _time_ours(job: Job, scalar: str, operators: Operators) -> float:
    start = time.perf_counter()
    fields: dict[str, ups.Handle | list[ups.Iter]] = {}
    for field in job.fields.split():
        if (code := operators.get(field)) is None:
            fields[field] = ups.pointer(_FIXED_TYPES.get(field, scalar))
        elif isinstance(code, str):
            fields[field] = ups.source_op(code, field)
        else:
            fields[field] = ups.ltoir_op(code, field, by_pointer=True)
    source = ups.pointer(scalar)
    fields |= {"inputs": [source]} if job.algorithm == "transform" else {"input": source}
    ups.Context("sm_90").plan(job.algorithm, flags=job.flags | ups.NO_CACHE, **fields)
    return time.perf_counter() - start


def _time_peer(job: Job, scalar: str, operators: Operators) -> float:
    compute = importlib.import_module("cuda.compute")
    device_code = importlib.import_module("cuda.compute._device_code").DeviceCode
    raw_op = importlib.import_module("cuda.compute.op").RawOp
    start = time.perf_counter()
    ops = [
        raw_op(name=name, ltoir=device_code(code.encode(), "cpp_source") if isinstance(code, str) else code)
        for name, code in operators.items()
    ]
    array = compute.ProxyArray(np.dtype(scalar))
    common = {"d_in": array, "compute_capability": 90}
    if job.algorithm == "scan":
        compute.make_inclusive_scan(d_out=array, op=ops[0], **common)
    elif job.algorithm == "reduce":
        compute.make_reduce_into(d_out=array, op=ops[0], h_init=np.zeros(1, scalar), **common)
    else:
        compute.make_three_way_partition(
            d_first_part_out=array,
            d_second_part_out=array,
            d_unselected_out=array,
            d_num_selected_out=compute.ProxyArray(np.dtype("int64")),
            select_first_part_op=ops[0],
            select_second_part_op=ops[1],
            **common,
        )
    return time.perf_counter() - start


def _move_caches(folder: str) -> None:
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    for variable in ("CUDA_CACHE_PATH", "XDG_CACHE_HOME", "CCCL_PCH_CACHE_DIR", "UPSWEEP_CACHE_DIR"):
        os.environ[variable] = folder


def _cold_seconds(
    build: Callable[[Job, str, Operators], float], job: Job, scalar: str, operators: Operators
) -> float:
    def trial() -> float:
        spawn = multiprocessing.get_context("spawn")
        with (
            tempfile.TemporaryDirectory() as caches,
            ProcessPoolExecutor(1, spawn, _move_caches, (caches,)) as process,
        ):
            return process.submit(build, job, scalar, operators).result()

    return statistics.median(trial() for _ in range(_TRIALS))


def _operator_fields(job: Job) -> list[str]:
    return [field for field in job.fields.split() if field == "op" or field.endswith("predicate")]


def _measure(job: Job, scalar: str, form: str, with_peer: bool) -> dict[str, float]:
    cuda_sources = {field: _pointer_source(job, field, scalar) for field in _operator_fields(job)}
    ours: Operators = {field: _c_source(job, field, scalar, field) for field in cuda_sources}
    theirs: Operators = dict(cuda_sources)
    if form == "ltoir":
        ours = theirs = {field: compile_ltoir(source) for field, source in cuda_sources.items()}
    values = {"seconds": _cold_seconds(_time_ours, job, scalar, ours)}
    if with_peer:
        values["cuda.compute"] = _cold_seconds(_time_peer, job, scalar, theirs)
        values["xpeer"] = values["cuda.compute"] / values["seconds"]
    return values


def _cases() -> Iterator[tuple[str, str, str]]:
    for name, job in _JOBS.items():
        for scalar in _C_TYPES if name == "scan" else ("int32",):
            for form in ("source", "ltoir") if _operator_fields(job) else ("built-in",):
                yield name, scalar, form


def run(report: Report, options: argparse.Namespace) -> None:
    for job, scalar, form in _cases():
        name = f"{job} {scalar} {form}"
        if not report.wants("build", name):
            continue
        targets = [Target("seconds", at_most=0.3 if job == "scan" else 1)]
        with_peer = job in _TIMES_PEER and scalar == "int32" and not options.no_peers
        if with_peer:
            targets.append(Target("xpeer", at_least=_TIMES_PEER[job]))
        with report.attempt("build", name):
            report.add("build", name, _measure(_JOBS[job], scalar, form, with_peer), *targets)
