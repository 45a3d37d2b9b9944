"""Adjacent difference and transform."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from functools import partial

import upsweep_ctypes as ups
from cases import Case, Recipe, share_of_copy, size_name, times_peer
from device import GIB, Device, run_once
from items import INT32, MAPPED, Item


@functools.cache
def _difference(item: Item) -> Recipe:
    return lambda context: context.plan(
        "difference", input=item.pointer(), op=item.op("subtract"), output=item.pointer()
    )


def _transform(item: Item) -> Recipe:
    return lambda context: context.plan(
        "transform", inputs=[item.pointer()], op=item.op("invert"), output=item.pointer()
    )


def _measure(
    job: str, item: Item, count: int, device: Device, plan: ups.Plan, *, in_place: bool = False
) -> dict[str, float]:
    source, expected = device.random(item, count), device.empty(item, count)
    result = source if in_place else device.empty(item, count)
    ours = plan.bind(count, source, result)
    cub = device.cub(job, count, input=source, output=expected)
    run_once(cub)
    ours()
    device.check_equal("the output", result, expected)
    if in_place:
        cub = device.cub("difference_in_place", count, output=expected)
    return device.race(ours, cub, 2 * source.nbytes if count == GIB // item.size else 0)


def cases() -> Iterator[Case]:
    for label, in_place, share in (("copying", False, 95), ("in place", True, 90)):
        for item in MAPPED:
            measure = partial(_measure, "difference", item, GIB // item.size, in_place=in_place)
            yield Case(
                "difference", f"{label} {item.size}B", _difference(item), measure, [share_of_copy(share)]
            )
    for count in (1 << 10, 1 << 13, 1 << 16, 1 << 20):
        targets = [times_peer(1.5)] if count <= 1 << 16 else []
        measure = partial(_measure, "difference", INT32, count, in_place=True)
        yield Case("difference-size", f"in place {size_name(count)}", _difference(INT32), measure, targets)
    for item in MAPPED:
        measure = partial(_measure, "transform", item, GIB // item.size)
        yield Case("transform", f"{item.size}B", _transform(item), measure, [share_of_copy(95)])
