"""Scan and reduce of one sequence."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from functools import partial

import upsweep_ctypes as ups
from cases import Case, Recipe, share_of_copy, size_name, times_peer
from device import GIB, Device, run_once
from items import AFFINE8, FACTOR, FLOAT32, FLOAT64, FOLDED, INT32, MATRIX32, UINT8, Item, operators_source
from ltoir import compile_ltoir
from report import Target

_EXPORTS = {
    "ltoir": "void op(const {T} *l, const {T} *r, {T} *result) {{ *result = combine_{T}(*l, *r); }}",
    "ltoir by value": "{T} op({T} l, {T} r) {{ return combine_{T}(l, r); }}",
}
_POWERS_OF_4 = [1 << power for power in range(10, 29, 2)]
_ODD_SIZES = [3001, 50021, 300007, 3000017]
_SPARSE_SIZES = [1 << power for power in (10, 14, 18, 21, 24)]


def _operator(context: ups.Context, item: Item, form: str) -> ups.Op:
    if form == "built-in":
        return context.op("add")
    if form == "source":
        return item.op("combine")
    export = _EXPORTS[form].format(T=item.name)
    source = f'#define OPERATOR static __device__\n{operators_source()}\nextern "C" __device__ {export}'
    return ups.ltoir_op(compile_ltoir(source), "op", by_pointer=form == "ltoir")


@functools.cache
def _recipe(algorithm: str, item: Item, form: str) -> Recipe:
    return lambda context: context.plan(
        algorithm, input=item.pointer(), op=_operator(context, item, form), output=item.pointer()
    )


@functools.cache
def recurrence_recipe(flags: int) -> Recipe:
    """h = a h + b over two float32 arrays, storing only h."""
    return lambda context: context.plan(
        "scan",
        input=ups.zipped(FLOAT32.pointer(), FLOAT32.pointer()),
        op=AFFINE8.op("combine"),
        output=ups.zipped(ups.discard("float32"), FLOAT32.pointer()),
        flags=flags,
    )


def _is_large(item: Item, count: int) -> bool:
    return count == GIB // item.size


def _scan(
    item: Item, form: str, count: int, skips: tuple[int, int], device: Device, plan: ups.Plan
) -> dict[str, float]:
    source = device.random(item, skips[0] + count)[skips[0] :]
    result, expected = (device.empty(item, skips[1] + count)[skips[1] :] for _ in range(2))
    ours = plan.bind(count, source, result)
    cub = device.cub("sum" if form == "built-in" else "scan", count, input=source, output=expected)
    ours()
    run_once(cub)
    device.check_equal("the output", result, expected)
    return device.race(ours, cub, 2 * source.nbytes if _is_large(item, count) else 0)


def _reduce(item: Item, count: int, device: Device, plan: ups.Plan) -> dict[str, float]:
    source, result, scanned = device.random(item, count), device.empty(item, 1), device.empty(item, count)
    ours = plan.bind(count, source, result)
    ours()
    # CUB's reduce reorders its operands, so its scan is the reference.
    run_once(device.cub("scan", count, input=source, output=scanned))
    device.check_equal("the result", result, scanned[-1:])
    cub = device.cub("reduce", count, input=source, output=scanned)
    return device.race(ours, cub, source.nbytes if _is_large(item, count) else 0)


def _recurrence(device: Device, plan: ups.Plan) -> dict[str, float]:
    count = GIB // AFFINE8.size
    a, b, h = device.random(FACTOR, count), device.random(FLOAT32, count), device.empty(FLOAT32, count)
    ours = plan.bind(count, a, b, h)
    ours()
    device.check_recurrence(h, a, b, count, 1)
    return device.race(ours, {}, 3 * h.nbytes)


def _scratch(item: Item, _: Device, plan: ups.Plan) -> dict[str, float]:
    counts = {"%16MiB": (16 << 20) // item.size + 1, "%1GiB": GIB // item.size}
    return {column: 100 * plan.scratch_size(n) / (n * item.size) for column, n in counts.items()}


def _large_scans() -> Iterator[Case]:
    def case(item: Item, form: str, share: int, label: str = "", skips: tuple[int, int] = (0, 0)) -> Case:
        measure = partial(_scan, item, form, GIB // item.size, skips)
        targets = (share_of_copy(share), times_peer(1 / 1.05))
        return Case("scan", f"{item.name} {label or form}", _recipe("scan", item, form), measure, targets)

    forms = {
        "source": FOLDED,
        "ltoir": FOLDED,
        "ltoir by value": (INT32, MATRIX32),
        "built-in": (INT32, FLOAT32, FLOAT64),
    }
    for form, items in forms.items():
        yield from (case(item, form, 92 if item.size <= 8 else 85) for item in items)
    for skips in ((1, 1), (1, 0), (3, 2)):
        yield case(INT32, "source", 85, f"in+{4 * skips[0]} out+{4 * skips[1]}", skips)
    yield Case("scan", "zip, one field out", recurrence_recipe(0), _recurrence, (share_of_copy(85),))


def _scan_sizes() -> Iterator[Case]:
    sweeps = [(INT32, "source", sorted(_POWERS_OF_4 + _ODD_SIZES)), (INT32, "built-in", _SPARSE_SIZES)]
    sweeps += [(item, "source", _SPARSE_SIZES) for item in (UINT8, AFFINE8, MATRIX32)]
    for item, form, counts in sweeps:
        for count in counts:
            name = f"{item.name if form == 'source' else form} {size_name(count)}"
            target = times_peer(1.6 if item.size == 4 and count <= 1 << 16 else 1 / 1.05)
            measure = partial(_scan, item, form, count, (0, 0))
            yield Case("scan-size", name, _recipe("scan", item, form), measure, (target,))


def cases() -> Iterator[Case]:
    yield from _large_scans()
    yield from _scan_sizes()
    for item in FOLDED:
        limits = (Target("%16MiB", at_most=1), Target("%1GiB", at_most=1))
        yield Case("scratch", item.name, _recipe("scan", item, "source"), partial(_scratch, item), limits)
    for item in FOLDED:
        measure = partial(_reduce, item, GIB // item.size)
        yield Case("reduce", item.name, _recipe("reduce", item, "source"), measure, (times_peer(0.98),))
    for count in (count for count in _POWERS_OF_4 if count <= 1 << 24):
        targets = (times_peer(1.5),) if 1 << 16 <= count <= 1 << 20 else ()
        name, measure = f"int32 {size_name(count)}", partial(_reduce, INT32, count)
        yield Case("reduce-size", name, _recipe("reduce", INT32, "source"), measure, targets)
