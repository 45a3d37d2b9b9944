"""The jobs suite: the programs of examples/ on PyTorch tensors, beside PyTorch, CuPy and JAX."""

from __future__ import annotations

import argparse
import importlib
import os
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from device import Device, Repeat, WrongResultError
from report import Report, Target

_ROUND_SECONDS = 0.02
_TIMES_PEER, _SHARE_OF_COPY = 2, 85


class _Device(Device):
    def race_calls(self, ours: Repeat, peers: dict[str, Repeat], moved: int) -> dict[str, float]:
        """As `race`, for a contender that is not a single plan."""
        copy = self.copy(self._copy_from[: moved // 2], self._copy_to)
        values = self._microseconds({"ours": ours, **peers, "copy": copy}, _ROUND_SECONDS)
        values["%copy"] = 100 * values.pop("copy") / values["ours"]
        return values | {"xpeer": min(values[name] for name in peers) / values["ours"]}


def _repeated(function: Any, inputs: list[Any]) -> Repeat:
    def repeat(calls: int) -> None:
        for _ in range(calls):
            result = function(*inputs)
        if hasattr(result, "block_until_ready"):
            result.block_until_ready()

    return repeat


def _prepare(make_job: Any) -> tuple[Any, list[Any], dict[str, Any]]:
    """The job, its inputs on the device, and its peers, with JAX's compiled."""
    jax, job = importlib.import_module("jax"), make_job()
    inputs = jax.block_until_ready(jax.device_put(job.inputs))
    peers = {
        name: jax.jit(peer).lower(*inputs).compile() if name.startswith("jax") else peer
        for name, peer in job.peers.items()
    }
    return job, inputs, peers


def _measure(device: _Device, job: Any, inputs: list[Any], peers: dict[str, Any]) -> dict[str, float]:
    torch, cupy = importlib.import_module("torch"), importlib.import_module("cupy")
    tensors = [torch.from_dlpack(array) for array in inputs]
    result, contenders = job.ours(*tensors), {}
    for name, peer in peers.items():
        arrays = {"jax": inputs, "torch": tensors}.get(name.partition("-")[0])
        arrays = arrays or [cupy.from_dlpack(tensor) for tensor in tensors]
        expected = torch.from_dlpack(peer(*arrays))
        result = result[: len(expected)]
        close = result.isclose(expected.to(result.dtype), job.tolerance, job.tolerance, equal_nan=True)
        if not close.all():
            raise WrongResultError(f"{int((~close).sum())} items differ from those of {name}")
        contenders[name] = _repeated(peer, arrays)
    moved = sum(tensor.nbytes for tensor in tensors) + result.nbytes
    return device.race_calls(_repeated(job.ours, tensors), contenders, moved)


def _target(values: dict[str, float]) -> Target:
    """A job has to meet one of the two."""
    near_copy = Target("%copy", at_least=_SHARE_OF_COPY)
    return near_copy if near_copy.is_met(values["%copy"]) else Target("xpeer", at_least=_TIMES_PEER)


def run(report: Report, options: argparse.Namespace) -> None:
    os.environ |= {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "JAX_ENABLE_X64": "true"}
    jobs = importlib.import_module("jobs_cases").JOBS
    # JAX takes seconds to compile each peer. All are done before any timing starts.
    with ThreadPoolExecutor() as pool:
        prepared: dict[str, Future[Any]] = {
            name: pool.submit(_prepare, job) for name, job in jobs.items() if report.wants("jobs", name)
        }
    device = _Device()
    for name, future in prepared.items():
        with report.attempt("jobs", name):
            values = _measure(device, *future.result())
            report.add("jobs", name, values, _target(values))
