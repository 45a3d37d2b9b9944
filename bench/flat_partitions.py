"""Partition and select. Items are kept by their lowest bit, whose chance the data sets."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from functools import partial

import upsweep_ctypes as ups
from cases import Case, Recipe, share_of_copy, size_name, times_peer
from device import GIB, Device, run_once
from items import INT32, INT64, PARTITIONED, UINT8, Item

# For each kind of job: the outputs of our plan, and the job of cub.cu.
_KINDS = {
    "predicate": (("selected", "rest"), "predicate"),
    "flags": (("selected", "rest"), "flags"),
    "3-way": (("selected", "second_selected", "rest"), "three_way"),
    "one buffer": (("selected",), "predicate"),
    "select": (("selected",), "select"),
}


@functools.cache
def _recipe(kind: str, item: Item) -> Recipe:
    def build(context: ups.Context) -> ups.Plan:
        fields: dict[str, ups.Handle] = {name: item.pointer() for name in ("input", *_KINDS[kind][0])}
        fields |= {"mask": UINT8.pointer()} if kind == "flags" else {"predicate": item.op("bit0")}
        if kind == "3-way":
            fields["second_predicate"] = item.op("bit1")
        flags = ups.REST_BACKWARD if kind == "one buffer" else 0
        return context.plan("partition", flags=flags, counts=INT64.pointer(), **fields)

    return build


def _measure(
    kind: str, item: Item, count: int, kept: float, device: Device, plan: ups.Plan
) -> dict[str, float]:
    output_names, cub_job = _KINDS[kind]
    source = device.random(item, count, odd=kept)
    mask = {"guide": device.flags(UINT8, count, kept)} if kind == "flags" else {}
    outputs = [device.empty(item, count) for _ in output_names]
    cub_names = ("output", "second_output", "rest") if kind == "3-way" else ("output",)
    cub_outputs = {name: device.empty(item, count) for name in cub_names}
    counts, cub_counts = (device.empty(INT64, 2 if kind == "3-way" else 1) for _ in range(2))
    ours = plan.bind(count, source, *outputs, counts, *mask.values())
    cub = device.cub(cub_job, count, input=source, counts=cub_counts, **cub_outputs, **mask)
    ours()
    run_once(cub)

    device.check_equal("counts", counts, cub_counts)
    lengths = [device.first_integer(counts[index:]) for index in range(counts.count)]
    lengths = [count] if kind == "one buffer" else [*lengths, count - sum(lengths)]
    for index, (name, output) in enumerate(zip(output_names, outputs, strict=True)):
        # With one output, CUB writes the rest backwards from its end.
        is_own = index < len(cub_names)
        expected = cub_outputs[cub_names[index if is_own else 0]]
        device.check_equal(name, output[: lengths[index]], expected, backwards=not is_own)

    written = sum(lengths[: len(outputs)]) * item.size
    moved = source.nbytes + written + sum(buffer.nbytes for buffer in mask.values())
    return device.race(ours, cub, moved if count == GIB // item.size else 0)


def _large(kind: str, item: Item, percent: int) -> Case:
    if item is UINT8:
        targets = [times_peer(2)] if kind == "predicate" else []
    else:
        targets = [] if kind == "select" else [share_of_copy(88)]
    measure = partial(_measure, kind, item, GIB // item.size, percent / 100)
    return Case("partition", f"{kind} {item.size}B {percent}%", _recipe(kind, item), measure, targets)


def cases() -> Iterator[Case]:
    for kind in ("predicate", "flags", "3-way"):
        for item in PARTITIONED:
            percents = (50,) if item is UINT8 and kind != "predicate" else (1, 50, 99)
            yield from (_large(kind, item, percent) for percent in percents)
    yield _large("one buffer", INT32, 50)
    yield from (_large("select", item, 50) for item in PARTITIONED)
    for count in (1 << 10, 1 << 13, 1 << 16, 1 << 20):
        targets = [times_peer(1.5)] if count <= 1 << 16 else []
        name, measure = f"int32 {size_name(count)}", partial(_measure, "predicate", INT32, count, 0.5)
        yield Case("partition-size", name, _recipe("predicate", INT32), measure, targets)
