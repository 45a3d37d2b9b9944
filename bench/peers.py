"""PyTorch, CuPy and JAX on the axis suite's problems, working on the same device memory as Upsweep."""

from __future__ import annotations

import importlib
import math
import os
import sys
import threading
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from device import Buffer, Repeat
from items import Item
from report import describe_error

_import_lock = threading.Lock()


@dataclass(frozen=True)
class Problem:
    operation: str  # "cumsum", "sum" or "recurrence"
    item: Item
    shape: tuple[int, ...]
    axis: int

    @property
    def lanes(self) -> tuple[int, int, int]:
        """The shape as outer x length x inner."""
        return (
            math.prod(self.shape[: self.axis]),
            self.shape[self.axis],
            math.prod(self.shape[self.axis + 1 :]),
        )


# Makes a contender from the problem's inputs.
Binder = Callable[[Sequence[Buffer]], Repeat]


def _import(name: str) -> Any:
    # These packages have import cycles, which only one thread at a time gets through safely.
    with _import_lock:
        return importlib.import_module(name)


def _shared(buffer: Buffer, problem: Problem) -> object:
    interface = {
        "shape": problem.shape,
        "typestr": buffer.item.dtype.str,
        "data": (buffer.address, False),
        "strides": None,
        "version": 2,
    }
    return types.SimpleNamespace(__cuda_array_interface__=interface)


def tensor(buffer: Buffer, problem: Problem) -> Any:
    return _import("torch").as_tensor(_shared(buffer, problem), device="cuda")


def _repeated(function: Callable[..., object], *args: object) -> Repeat:
    def repeat(calls: int) -> None:
        for _ in range(calls):
            function(*args)

    return repeat


def _torch(problem: Problem) -> Binder:
    torch = _import("torch")
    function = getattr(torch, problem.operation)

    def bind(inputs: Sequence[Buffer]) -> Repeat:
        x = tensor(inputs[0], problem)
        # A corner of the input loads the kernels, as the whole may take too long to run twice.
        function(x[(slice(2),) * x.ndim], problem.axis)
        return _repeated(function, x, problem.axis)

    return bind


def _cupy(problem: Problem) -> Binder:
    cupy = _import("cupy")

    def bind(inputs: Sequence[Buffer]) -> Repeat:
        x = cupy.asarray(_shared(inputs[0], problem))
        repeat = _repeated(getattr(cupy, problem.operation), x, problem.axis)
        repeat(1)  # compiles
        return repeat

    return bind


def _jax(problem: Problem) -> Binder:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["JAX_ENABLE_X64"] = "true"
    jax = _import("jax")

    def compose(left: Any, right: Any) -> Any:
        return left[0] * right[0], left[1] * right[0] + right[1]

    def function(*inputs: Any) -> Any:
        if problem.operation == "recurrence":
            return jax.lax.associative_scan(compose, inputs, axis=problem.axis)[1]
        return getattr(jax.numpy, problem.operation)(inputs[0], axis=problem.axis)

    examples = [jax.ShapeDtypeStruct(problem.shape, problem.item.dtype)]
    compiled = jax.jit(function).lower(*examples * (2 if problem.operation == "recurrence" else 1)).compile()

    def bind(inputs: Sequence[Buffer]) -> Repeat:
        arrays = [jax.numpy.from_dlpack(tensor(buffer, problem)) for buffer in inputs]

        def repeat(calls: int) -> None:
            _repeated(compiled, *arrays)(calls - 1)
            compiled(*arrays).block_until_ready()

        repeat(1)  # loads the kernels
        return repeat

    return bind


_PEERS = {"torch": _torch, "cupy": _cupy, "jax": _jax}


class Peers:
    """The named peers on one problem. One that fails says so and is left out."""

    def __init__(self, problem: Problem, names: Sequence[str]) -> None:
        self.problem, self.names = problem, names
        self._binders: dict[str, Binder] = {}

    def prepare(self) -> None:
        """Imports and compiles."""
        for name in self.names:
            try:
                self._binders[name] = _PEERS[name](self.problem)
            except Exception as error:  # noqa: BLE001
                _warn(name, error)

    def contenders(self, *inputs: Buffer) -> dict[str, Repeat]:
        contenders = {}
        for name, bind in self._binders.items():
            try:
                contenders[name] = bind(inputs)
            except Exception as error:  # noqa: BLE001
                _warn(name, error)
        return contenders


_warned: set[str] = set()


def _warn(peer: str, error: Exception) -> None:
    if peer not in _warned:
        _warned.add(peer)
        print(f"{peer} failed: {describe_error(error)}", file=sys.stderr, flush=True)
