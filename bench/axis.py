"""The axis suite: scan and reduce along one axis of an array, beside PyTorch, CuPy, JAX and a device copy."""

from __future__ import annotations

import argparse
import functools
import math
import random
from collections.abc import Iterator, Sequence
from functools import partial

import upsweep_ctypes as ups
from cases import CASE_SECONDS, Case, Recipe, run_cases, share_of_copy, size_name, times_peer
from device import ROUND_SECONDS, Buffer, Device
from flat_folds import recurrence_recipe
from items import FACTOR, FLOAT32, FLOAT64, Item
from peers import Peers, Problem, tensor
from report import Report, Target

MATRICES = [(1 << 24, 4), (1 << 21, 31), (1 << 18, 256), (8192, 8192), (256, 1 << 18), (4, 1 << 24)]
RECURRENCES = [((1 << 26,), 0, 4), ((8, 4096, 2048), 1, 3)]  # shape, axis, target against JAX
RANDOM_SHAPE_ITEMS = 1 << 24  # at least, and up to 8 times that

# Long enough to hide the time that JAX takes to start and to report back.
_JAX_ROUND_SECONDS = 0.01
_PEER_CASE_SECONDS = 60


def _next_prime(number: int) -> int:
    while any(number % divisor == 0 for divisor in range(2, math.isqrt(number) + 1)):
        number += 1
    return number


def random_shapes() -> Iterator[tuple[tuple[int, ...], int]]:
    """100 shapes, each with an axis. A third have odd extents and a third prime ones."""
    generator = random.Random(1)
    roundings = (lambda extent: extent, lambda extent: extent | 1, _next_prime)
    for index in range(100):
        rank, rounding = 2 + index % 2, roundings[index % 3]
        items = RANDOM_SHAPE_ITEMS * 8 ** generator.random()
        # The exponents split 1 uniformly, and the largest extent makes up for the others' rounding.
        cuts = [0, *sorted(generator.random() for _ in range(rank - 1)), 1]
        exponents = sorted(cuts[i + 1] - cuts[i] for i in range(rank))
        shape = [rounding(max(2, round(items**exponent))) for exponent in exponents[:-1]]
        shape.append(rounding(math.ceil(items / math.prod(shape))))
        generator.shuffle(shape)
        yield tuple(shape), generator.randrange(rank)


@functools.cache
def _recipe(algorithm: str, item: Item) -> Recipe:
    return lambda context: context.plan(
        algorithm, input=item.pointer(), op=context.op("add"), output=item.pointer(), flags=ups.AXIS
    )


def _race(
    device: Device, ours: ups.Run, peers: Peers, inputs: Sequence[Buffer], result: Buffer
) -> dict[str, float]:
    contenders = peers.contenders(*inputs)
    moved = sum(buffer.nbytes for buffer in (*inputs, result))
    values = device.race(
        ours, contenders, moved, _JAX_ROUND_SECONDS if "jax" in contenders else ROUND_SECONDS
    )
    if len(contenders) < len(peers.names):
        values.pop("xpeer", None)  # the best peer is unknown
    return values


def _scan(peers: Peers, device: Device, plan: ups.Plan) -> dict[str, float]:
    problem = peers.problem
    outer, length, inner = problem.lanes
    count = outer * length * inner
    a = device.random(FACTOR, count) if problem.operation == "recurrence" else None
    b, h = device.random(problem.item, count), device.empty(problem.item, count)
    inputs = [a, b] if a else [b]
    shape = [ups.shape(outer, inner)] if len(problem.shape) > 1 else []
    ours = plan.bind(length, *inputs, h, *shape)
    ours()
    device.check_recurrence(h, a, b, length, inner)
    return _race(device, ours, peers, inputs, h)


def _reduce(peers: Peers, device: Device, plan: ups.Plan) -> dict[str, float]:
    problem = peers.problem
    outer, length, inner = problem.lanes
    source = device.random(problem.item, outer * length * inner)
    result = device.empty(problem.item, outer * inner)
    ours = plan.bind(length, source, result, ups.shape(outer, inner))
    ours()
    expected = tensor(source, problem).sum(problem.axis).contiguous()
    device.check_equal("the output", result, Buffer(expected.data_ptr(), result.count, problem.item))
    values = _race(device, ours, peers, [source], result)
    values.pop("xpeer", None)
    return values | {"xtorch": values["torch"] / values["ours"]}


def _case(table: str, problem: Problem, peer_names: Sequence[str], *targets: Target) -> Case:
    peers = Peers(problem, peer_names)
    if problem.operation == "recurrence":
        recipe = recurrence_recipe(ups.AXIS if len(problem.shape) > 1 else 0)
    else:
        recipe = _recipe("reduce" if problem.operation == "sum" else "scan", problem.item)
    name = f"f{8 * problem.item.size} axis {problem.axis} of {'x'.join(map(size_name, problem.shape))}"
    measure = partial(_reduce if problem.operation == "sum" else _scan, peers)
    seconds = _PEER_CASE_SECONDS if peer_names else CASE_SECONDS
    return Case(table, name, recipe, measure, targets, peers.prepare, seconds)


def cases(with_peers: bool) -> Iterator[Case]:
    everyone = ("torch", "cupy", "jax") if with_peers else ()
    near_torch = Target("xtorch", at_least=1 / 1.05)
    matrices = [(item, shape, axis) for item in (FLOAT32, FLOAT64) for axis in (0, 1) for shape in MATRICES]
    for matrix in matrices:
        targets = [times_peer(1)] if with_peers else []
        yield _case("axis-scan", Problem("cumsum", *matrix), everyone, share_of_copy(75), *targets)
    for shape, axis, factor in RECURRENCES:
        names, targets = (["jax"], [times_peer(factor)]) if with_peers else ([], [])
        yield _case("recurrence", Problem("recurrence", FLOAT32, shape, axis), names, *targets)
    for matrix in matrices:
        yield _case("axis-reduce", Problem("sum", *matrix), everyone or ["torch"], near_torch)
    randoms = [(item, shape, axis) for item in (FLOAT32, FLOAT64) for shape, axis in random_shapes()]
    for array in randoms:
        yield _case("shapes-scan", Problem("cumsum", *array), [], share_of_copy(65))
    for array in randoms:
        yield _case("shapes-reduce", Problem("sum", *array), ["torch"], near_torch)


def run(report: Report, options: argparse.Namespace) -> None:
    run_cases(report, list(cases(with_peers=not options.no_peers)))
    for width in ("f32", "f64"):
        report.add_geometric_mean("axis-scan", width, ("%copy", "xpeer"), times_peer(2))
    for table, column in (("shapes-scan", "%copy"), ("shapes-reduce", "xtorch")):
        for width in ("f32", "f64"):
            report.add_geometric_mean(table, width, [column])
        report.show_only_lowest(table, column, 10)
