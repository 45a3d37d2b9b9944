"""The sweep suite: every algorithm on cases that nothing was tuned on, with the widest gap first."""

from __future__ import annotations

import argparse
import itertools
import random
from collections.abc import Iterator
from functools import partial

import upsweep_ctypes as ups
from cases import Case, run_cases, share_of_copy, size_name, times_peer
from device import GIB, Device
from items import FLOAT32, INT16, INT32, INT64, UINT8, Item, words
from report import Report, Target
from sweep_jobs import INPUT_NESTINGS, OUTPUT_NESTINGS, Job, measure, measure_axis, recipe

_ALGORITHMS = ("scan", "reduce", "predicate", "difference", "transform")
_WORDS3, _WORDS6 = words("uint8", 3), words("uint16", 3)
_WIDTHS = [UINT8, INT16, _WORDS3, INT32, _WORDS6, INT64, words("uint32", 5), words("uint64", 3)]
_WIDTHS += [
    words("uint32", 12),
    words("uint64", 8),
    words("uint32", 25),
    words("uint64", 32),
    words("uint64", 128),
]
_SIZE_POWERS = 30
_GROWTH = 10

_NEAR_CUB = times_peer(1 / 1.1)
# Where CUB lacks the job: what the axis suite asks of its random shapes.
_NEAR_COPY = share_of_copy(65)


def _case(job: Job, count: int, skips: tuple[int, int] = (0, 0)) -> Case:
    offsets = f"in+{skips[0] * job.item.size} out+{skips[1] * job.item.size}" if any(skips) else ""
    width = f"{job.item.size}{f'+{job.second.size}' if job.second else ''}B"
    algorithm = "partition" if job.algorithm == "predicate" else job.algorithm
    name = " ".join(filter(None, (algorithm, job.variant, width, offsets, size_name(count))))
    target = _NEAR_CUB if job.fits_cub else _NEAR_COPY
    return Case("sweep", name, recipe(job), partial(measure, job, count, skips), [target])


def _large(generator: random.Random, job: Job, skips: tuple[int, int] = (0, 0)) -> Case:
    """An odd count of items that take from 1/8 to 1/2 GiB, which is well past the cache."""
    size = GIB / 8 * 4 ** generator.random()
    return _case(job, int(size / (job.item.size + (job.second.size if job.second else 0))) | 1, skips)


def _sizes(generator: random.Random) -> Iterator[Case]:
    """Both ends, and one count between each two powers of 2."""
    between = [round(2 ** (power + generator.random())) for power in range(1, _SIZE_POWERS)]
    for count, algorithm in zip([1, *between], itertools.cycle(_ALGORITHMS)):
        item = generator.choice([item for item in _WIDTHS[:8] if count * item.size <= GIB])
        yield _case(Job(algorithm, item), count)
    yield _case(Job("scan", INT16), 1 << _SIZE_POWERS)


def _alignments(generator: random.Random) -> Iterator[Case]:
    for algorithm, item in itertools.product(_ALGORITHMS, (UINT8, INT16, INT32)):
        skips = generator.sample(range(1, 16 // item.size, 2), 2)
        yield _large(generator, Job(algorithm, item), (skips[0], skips[1]))
    yield _large(generator, Job("scan", _WORDS3), (1, 2))


def _variants() -> Iterator[Job]:
    for variant in ("backward", "exclusive"):
        yield from (Job("scan", item, variant) for item in (UINT8, INT16, INT32, _WORDS6))
    for algorithm in ("scan", "reduce"):
        yield from (Job(algorithm, item, "widening") for item in (INT64, FLOAT32))
        yield Job(algorithm, UINT8, "zip", INT64)
    yield from (Job("select", key, "unique", value) for key, value in ((UINT8, INT64), (INT32, INT32)))
    for variant in INPUT_NESTINGS:
        yield from (Job(name, INT32, variant) for name in ("scan", "reduce", "select", "difference"))
    for variant in OUTPUT_NESTINGS:
        yield from (Job(name, INT32, variant) for name in ("scan", "transform"))


def _axis_case(item: Item, shape: tuple[int, int, int]) -> Case:
    name = f"scan axis {item.size}B {'x'.join(map(str, shape))}"
    target = _NEAR_CUB if shape[2] == 1 else _NEAR_COPY
    return Case(
        "sweep", name, recipe(Job("scan", item, "axis")), partial(measure_axis, item, shape), [target]
    )


def _axes(generator: random.Random) -> Iterator[Case]:
    # Short rows, long rows, a few long columns, and a middle axis: the most that length and inner can be.
    for item, (longest, widest) in itertools.product(
        (UINT8, INT16), ((64, 1), (1 << 16, 1), (0, 64), (1024, 1024))
    ):
        count = GIB // 4 // item.size
        inner = generator.randint(widest // 4, widest) | 1
        length = generator.randint(longest // 4, longest) | 1 if longest else count // inner
        yield _axis_case(item, (max(1, count // (length * inner)), length, inner))
    yield _axis_case(_WIDTHS[-1], (1, 40009, 3))


def _growth_recipe(context: ups.Context) -> ups.Plan:
    return context.plan("scan", input=FLOAT32.pointer(), op=context.op("add"), output=FLOAT32.pointer())


def _growth(device: Device, plan: ups.Plan) -> dict[str, float]:
    device.reserve((2 * _GROWTH + 1) * GIB)
    counts, times = (GIB // FLOAT32.size, _GROWTH * GIB // FLOAT32.size), []
    for count in counts:
        device.release_buffers()
        source, result = device.random(FLOAT32, count), device.empty(FLOAT32, count)
        ours = plan.bind(count, source, result)
        ours()
        device.check_recurrence(result, None, source, count, 1)
        times.append(device.race(ours, {})["ours"])
    usual, large = map(plan.scratch_size, counts)
    return {"1GiB": times[0], "10GiB": times[1], "xtime": times[1] / times[0], "xscratch": large / usual}


def cases() -> Iterator[Case]:
    generator = random.Random(1)
    yield from _sizes(generator)
    yield from (_large(generator, Job(algorithm, item)) for algorithm in _ALGORITHMS for item in _WIDTHS)
    yield from _alignments(generator)
    yield from (_large(generator, job) for job in _variants())
    yield from _axes(generator)
    in_step = [Target(column, at_most=1.1 * _GROWTH) for column in ("xtime", "xscratch")]
    yield Case("growth", "scan float32", _growth_recipe, _growth, in_step)


def run(report: Report, options: argparse.Namespace) -> None:
    sweep = list(cases())
    report.show_only_lowest("sweep", "pace", len(sweep))
    run_cases(report, sweep)
