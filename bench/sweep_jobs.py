"""How a job of the sweep suite is planned, checked and timed."""

from __future__ import annotations

import ctypes
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

import upsweep_ctypes as ups
from cases import Recipe
from device import Buffer, Device, Repeat, run_once
from items import BFLOAT16, FLOAT32, INT32, INT64, UINT8, Item

# Below this, a copy measures its launch and the cache.
_LEAST_COPIED = 32 << 20
_STRIDE = 3
_VERBS = {"scan": "combine", "reduce": "combine", "difference": "subtract", "transform": "invert"}
_FLAGS = {"backward": ups.REVERSE, "exclusive": ups.EXCLUSIVE, "axis": ups.AXIS}
_NARROW = {INT64: UINT8, FLOAT32: BFLOAT16}
_CURSOR = b"""#include <stdint.h>
void advance(uint64_t *address, const uint64_t *offset) { *address += *offset * sizeof(int32_t); }
void fetch(uint64_t *address, int32_t *item) { *item = *(const int32_t *)*address; }"""


@dataclass(frozen=True)
class Job:
    """cub.cu has it as <algorithm>_<variant>_<item>. "predicate" is a partition into one buffer."""

    algorithm: str
    item: Item
    variant: str = ""
    second: Item | None = None  # zipped with `item` on both sides

    @property
    def source(self) -> Item:
        return _NARROW[self.item] if self.variant == "widening" else self.item

    @property
    def is_partition(self) -> bool:
        return self.algorithm not in _VERBS

    @property
    def fits_cub(self) -> bool:
        widest = {"difference": 100, "transform": 1024}.get(self.algorithm, 256)
        return self.item.size <= widest

    def nesting(self, side: str) -> str:
        """The iterator of the side "in" or "out", or "" for a pointer."""
        return self.variant.removesuffix(f"_{side}") if self.variant.endswith(f"_{side}") else ""


# ---- Iterators over int32 ----


def _strided() -> ups.Iter:
    return ups.Iter("ups_iter_new_strided", ups.type_of("int32"), ctypes.c_size_t(1))


def _reverse(base: ups.Iter) -> ups.Iter:
    return ups.Iter("ups_iter_new_reverse", base)


def _inverted(base: ups.Iter) -> ups.Iter:
    inputs, op = ctypes.byref(base._as_parameter_), INT32.op("invert")
    return ups.Iter("ups_iter_new_transform", inputs, ctypes.c_size_t(1), op, ups.type_of("int32"))


def _sized(*words: int | ctypes.c_void_p | None) -> ctypes.Array[ctypes.c_void_p]:
    """A struct of upsweep.h, from the words that follow its size."""
    struct = ctypes.c_void_p * (1 + len(words))
    return struct(ctypes.sizeof(struct), *words)


def _custom() -> ups.Iter:
    by_pointer = _sized(None, 1)
    ops = [ups.Op("ups_op_new_source", _CURSOR, name, by_pointer) for name in (b"advance", b"fetch")]
    fields = (ups.type_of("int32"), ups.type_of("uint64"), *ops)
    return ups.Iter("ups_iter_new_custom", _sized(*(field._as_parameter_ for field in fields)))


_ITERATORS: dict[str, Callable[[], ups.Iter]] = {
    "strided_in": _strided,
    "reverse_in": lambda: _reverse(INT32.pointer()),
    "permutation_in": lambda: ups.Iter("ups_iter_new_permutation", INT32.pointer(), INT32.pointer()),
    "transform_in": lambda: _inverted(INT32.pointer()),
    "counting_in": lambda: ups.Iter("ups_iter_new_counting", ups.type_of("int32")),
    "custom_in": _custom,
    "nested_in": lambda: _inverted(_reverse(_strided())),
    "transform_out": lambda: ups.Iter(
        "ups_iter_new_output_transform", INT32.pointer(), INT32.op("invert"), ups.type_of("int32")
    ),
}
_ITERATORS |= {f"{name}_out": _ITERATORS[f"{name}_in"] for name in ("strided", "reverse", "permutation")}
INPUT_NESTINGS = [name for name in _ITERATORS if name.endswith("_in")]
OUTPUT_NESTINGS = [name for name in _ITERATORS if name.endswith("_out")]


def _spread(nesting: str) -> int:
    """Items of memory for each item of the sequence."""
    return _STRIDE if nesting in ("strided", "nested") else 1


def _slots(nesting: str, buffer: Buffer, count: int, guides: Sequence[Buffer]) -> list[ups.Argument]:
    layout = ups.shape(0, count, _STRIDE * buffer.item.size)
    slots: dict[str, list[ups.Argument]] = {
        "strided": [buffer, layout],
        "reverse": [buffer, ups.shape(count)],
        "permutation": [buffer, *guides],
        "counting": [np.zeros(1, np.int32)],
        "custom": [ups.shape(buffer.address)],
        "nested": [buffer, layout, ups.shape(count)],
    }
    return slots.get(nesting, [buffer])


# ---- Plans ----


def _side(job: Job, side: str, item: Item) -> ups.Iter:
    if job.second:
        return ups.zipped(item.pointer(), job.second.pointer())
    return _ITERATORS[job.variant]() if job.nesting(side) else item.pointer()


def _plan(job: Job, context: ups.Context) -> ups.Plan:
    item, source, result = job.item, _side(job, "in", job.source), _side(job, "out", job.item)
    if job.is_partition:
        test = {"keys": item.pointer()} if job.variant == "unique" else {"predicate": item.op("bit0")}
        flags = ups.REST_BACKWARD if job.algorithm == "predicate" else 0
        return context.plan(
            "partition", flags=flags, input=source, selected=result, counts=INT64.pointer(), **test
        )
    op = context.op("add") if job.variant in ("widening", "zip") else item.op(_VERBS[job.algorithm])
    if job.algorithm == "transform":
        return context.plan("transform", inputs=[source], op=op, output=result)
    init = {"init": ups.constant(item.dtype)} if job.variant == "exclusive" else {}
    return context.plan(
        job.algorithm, flags=_FLAGS.get(job.variant, 0), input=source, op=op, output=result, **init
    )


@functools.cache
def recipe(job: Job) -> Recipe:
    return functools.partial(_plan, job)


# ---- Measures ----


def _race(device: Device, ours: ups.Run, peers: Mapping[str, Repeat], moved: int) -> dict[str, float]:
    values = device.race(ours, peers, moved if moved >= _LEAST_COPIED or not peers else 0)
    return {"pace": values["xpeer"] if peers else values["%copy"] / 100, **values}


def _inputs(job: Job, count: int, skip: int, device: Device) -> dict[str, Buffer]:
    """By their names in struct Job."""
    room = skip + count * _spread(job.nesting("in"))
    source = device.flags(job.item, room, 0.2) if job.variant == "unique" else device.random(job.source, room)
    inputs = {"input": source[skip:]}
    if job.second:
        inputs["guide"] = device.random(job.second, count)
    if job.variant.startswith("permutation"):
        inputs["guide"] = device.empty(INT32, count)
        run_once(device.cub("scatter", count, output=inputs["guide"]))
    return inputs


def _outputs(job: Job, count: int, skip: int, device: Device) -> dict[str, Buffer]:
    room = 1 if job.algorithm == "reduce" else count * _spread(job.nesting("out"))
    outputs = {"output": device.empty(job.item, skip + room)[skip:]}
    if job.second:
        outputs["second_output"] = device.empty(job.second, room)
    if job.is_partition:
        outputs["counts"] = device.empty(INT64, 1)
    return outputs


def _bind(
    job: Job, count: int, plan: ups.Plan, inputs: dict[str, Buffer], outputs: dict[str, Buffer]
) -> ups.Run:
    (source, *guides), (result, *more_results) = inputs.values(), outputs.values()
    arguments = _slots(job.nesting("in"), source, count, guides)
    arguments += guides if job.second else []
    arguments += [*_slots(job.nesting("out"), result, count, guides), *more_results]
    if job.variant == "exclusive":
        arguments.append(np.full(job.item.size, 7, np.uint8))
    if job.variant == "unique":
        arguments.append(source)
    return plan.bind(count, *arguments)


def measure(job: Job, count: int, skips: tuple[int, int], device: Device, plan: ups.Plan) -> dict[str, float]:
    """`skips` are the items between an aligned address and the start of the input and of the output."""
    inputs = _inputs(job, count, skips[0], device)
    outputs, expected = (_outputs(job, count, skips[1], device) for _ in range(2))
    ours = _bind(job, count, plan, inputs, outputs)
    name = "_".join(filter(None, ("" if job.fits_cub else "reference", job.algorithm, job.variant)))
    cub = device.cub(name, count, **inputs, **expected)
    ours()
    run_once(cub)
    for role, output in outputs.items():
        device.check_equal(role, output, expected[role])

    read = [buffer for role, buffer in inputs.items() if role != "input" or job.variant != "counting_in"]
    written = 1 if job.algorithm == "reduce" else count
    if job.algorithm == "select":
        written = device.first_integer(outputs["counts"])
    moved = count * sum(buffer.item.size for buffer in read)
    moved += written * sum(buffer.item.size for role, buffer in outputs.items() if role != "counts")
    return _race(device, ours, cub if job.fits_cub else {}, moved)


def measure_axis(item: Item, shape: tuple[int, int, int], device: Device, plan: ups.Plan) -> dict[str, float]:
    (outer, length, inner), count = shape, math.prod(shape)
    source, result, expected = (
        device.random(item, count),
        device.empty(item, count),
        device.empty(item, count),
    )
    ours = plan.bind(length, source, result, ups.shape(outer, inner))
    # CUB has the job only where a lane's items lie side by side.
    name = "scan_rows" if inner == 1 else "reference_scan_axis"
    cub = device.cub(name, count, length, inner, input=source, output=expected)
    ours()
    run_once(cub)
    device.check_equal("the output", result, expected)
    return _race(device, ours, cub if inner == 1 else {}, 2 * source.nbytes)
