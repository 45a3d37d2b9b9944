"""Runs GPU cases in a child process, so that a crash, a hang or a broken CUDA context loses one plan only."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import native
import upsweep_ctypes as ups
from device import Device
from report import Report, Row, Target, describe_error

TARGET = "cuda"
_SET_UP_SECONDS = 180
CASE_SECONDS = 10
_CHILDREN = 5

# Cases that hold the same recipe object share one plan.
Recipe = Callable[[ups.Context], ups.Plan]


@dataclass(frozen=True, eq=False)
class Case:
    table: str
    name: str
    recipe: Recipe
    measure: Callable[[Device, ups.Plan], dict[str, float]]  # checks the result, then times
    targets: Sequence[Target] = ()
    prepare: Callable[[], object] | None = None  # runs beside the plan builds
    seconds: int = CASE_SECONDS  # after which it counts as hung

    def failure(self, error: str) -> Row:
        return Row(self.table, self.name, error=error)


def share_of_copy(percent: float) -> Target:
    return Target("%copy", at_least=percent)


def times_peer(factor: float) -> Target:
    return Target("xpeer", at_least=factor)


def size_name(count: int) -> str:
    return f"2^{count.bit_length() - 1}" if count.bit_count() == 1 and count >= 1024 else str(count)


def _measure_all(cases: Sequence[Case], parent: Connection) -> None:
    """Sends the GPU's name, then a row for each case. An error that ends the child is sent as a string."""
    try:
        context = ups.Context(TARGET)
        with ThreadPoolExecutor() as pool:
            recipes = dict.fromkeys(case.recipe for case in cases)
            plans = {recipe: pool.submit(recipe, context) for recipe in recipes}
            prepared = {case: pool.submit(case.prepare) for case in cases if case.prepare}
            device = Device()
        device.warm_up()
        parent.send({"gpu": context.device})
        for case in cases:
            device.release_buffers()
            try:
                if case in prepared:
                    prepared[case].result()
                row = Row(
                    case.table, case.name, case.measure(device, plans[case.recipe].result()), case.targets
                )
            except Exception as error:  # noqa: BLE001
                row = case.failure(describe_error(error))
            device.call("finish")
            parent.send(row)
    except Exception as error:  # noqa: BLE001
        parent.send(describe_error(error))


class _ChildLostError(Exception):
    pass


def _receive(child: Connection, seconds: int) -> Any:
    if not child.poll(seconds):
        raise _ChildLostError(f"no answer in {seconds} s")
    try:
        message = child.recv()
    except EOFError:
        raise _ChildLostError("the process crashed") from None
    if isinstance(message, str):
        raise _ChildLostError(message)
    return message


def _run_child(report: Report, cases: Sequence[Case]) -> list[Case]:
    """Returns the cases that are left for another child."""
    fork = multiprocessing.get_context("fork")
    receiver, sender = fork.Pipe(duplex=False)
    child = fork.Process(target=_measure_all, args=(cases, sender))
    child.start()
    sender.close()
    left, suspects = list(cases), {case.recipe for case in cases}
    try:
        report.machine.update(_receive(receiver, _SET_UP_SECONDS))
        while left:
            suspects = {left[0].recipe}
            report.rows.append(_receive(receiver, left[0].seconds))
            left.pop(0)
        child.join(CASE_SECONDS)
    except _ChildLostError as error:
        report.rows += [case.failure(str(error)) for case in left if case.recipe in suspects]
    finally:
        child.kill()
        child.join()
    return [case for case in left if case.recipe not in suspects]


def run_cases(report: Report, cases: Sequence[Case]) -> None:
    """The calling process must not have used CUDA."""
    left = [case for case in cases if report.wants(case.table, case.name)]
    for _ in range(_CHILDREN):
        if not left:
            return
        native.build(refresh=False)
        left = _run_child(report, left)
    report.rows += [case.failure(f"not run, after {_CHILDREN} lost processes") for case in left]
