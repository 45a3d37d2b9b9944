"""Segmented scan and reduce of int32 items. Segment lengths follow a geometric distribution."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

import upsweep_ctypes as ups
from cases import Case, Recipe, share_of_copy
from device import GIB, Buffer, Device, run_once
from items import INT32, INT64, UINT8, Item

# A mean length, and whether the middle half of the items is one segment.
Layout = tuple[int, bool]
_LAYOUTS = {"4": (4, False), "100": (100, False), "10^6": (10**6, False), "one huge": (4, True)}


@dataclass(frozen=True)
class _Segments:
    """The same segments in three forms."""

    keys: Buffer
    heads: Buffer
    offsets: Buffer


def _random_segments(device: Device, count: int, layout: Layout) -> _Segments:
    mean_length, has_huge = layout
    starts, keys = device.flags(INT32, count, 1 / mean_length), device.empty(INT32, count)
    if has_huge:
        middle = starts[count // 4 : count - count // 4]
        device.call("set_bytes", middle, 0, middle.nbytes)
    run_once(device.cub("sum", count, input=starts, output=keys))
    segment_count = device.first_integer(keys[-1:]) - device.first_integer(keys) + 1
    heads, offsets = device.empty(UINT8, count), device.empty(INT64, segment_count + 1)
    device.call("describe_segments", keys, count, heads, offsets)
    return _Segments(keys, heads, offsets)


def _scan_recipe(guide: str, item: Item) -> Recipe:
    return lambda context: context.plan(
        "scan",
        flags=0,
        input=INT32.pointer(),
        op=INT32.op("combine"),
        output=INT32.pointer(),
        **{guide: item.pointer()},
    )


def _reduce_recipe(context: ups.Context) -> ups.Plan:
    return context.plan(
        "reduce",
        input=INT32.pointer(),
        op=INT32.op("combine"),
        output=INT32.pointer(),
        init=ups.constant("int32"),
        begins=INT64.pointer(),
        ends=INT64.pointer(),
    )


def _scan(guide: str, layout: Layout, device: Device, plan: ups.Plan) -> dict[str, float]:
    count = GIB // INT32.size
    segments = _random_segments(device, count, layout)
    marks = segments.keys if guide == "keys" else segments.heads
    source, result, expected = (
        device.random(INT32, count),
        device.empty(INT32, count),
        device.empty(INT32, count),
    )
    ours = plan.bind(count, source, result, marks)
    cub = device.cub("scan_by_key", count, input=source, output=expected, guide=segments.keys)
    ours()
    run_once(cub)
    device.check_equal("the output", result, expected)
    # CUB has no scan by head flags.
    return device.race(ours, cub if guide == "keys" else {}, 2 * source.nbytes + marks.nbytes)


def _reduce(layout: Layout, device: Device, plan: ups.Plan) -> dict[str, float]:
    count = GIB // INT32.size
    offsets = _random_segments(device, count, layout).offsets
    begins, ends = offsets[:-1], offsets[1:]
    source = device.random(INT32, count)
    result, expected = (device.empty(INT32, begins.count) for _ in range(2))
    ours = plan.bind(count, source, result, np.zeros(1, np.int32), begins, ends, ups.shape(begins.count))
    cub = device.cub("reduce_by_offsets", begins.count, input=source, output=expected, guide=offsets)
    ours()
    run_once(cub)
    device.check_equal("the output", result, expected)
    return device.race(ours, cub, source.nbytes + offsets.nbytes + result.nbytes)


def cases() -> Iterator[Case]:
    targets = [share_of_copy(75)]
    for guide, item in (("keys", INT32), ("heads", UINT8)):
        recipe = _scan_recipe(guide, item)
        for name, layout in _LAYOUTS.items():
            yield Case("segmented", f"scan {guide} {name}", recipe, partial(_scan, guide, layout), targets)
    for name, layout in _LAYOUTS.items():
        yield Case("segmented", f"reduce {name}", _reduce_recipe, partial(_reduce, layout), targets)
