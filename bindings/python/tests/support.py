"""Moves test data to and from each array library, and holds the serial references."""

from __future__ import annotations

import functools
import importlib
import itertools
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

import upsweep as us

AFFINE_SOURCE = """
#include <stdint.h>
typedef struct { uint32_t a, b; } step;
step compose(step l, step r) { return (step){l.a * r.a, l.b * r.a + r.b}; }
bool is_even(int32_t x) { return x % 2 == 0; }
bool is_small(int32_t x) { return x < 10; }
bool is_above(const int64_t *limit, int32_t x) { return x > *limit; }
"""
COMPOSE, IS_EVEN, IS_SMALL, IS_ABOVE = (
    us.Op.from_source(AFFINE_SOURCE, name) for name in ("compose", "is_even", "is_small", "is_above")
)


def compose(left, right):
    """COMPOSE in Python: associative, and not commutative."""
    return left[0] * right[0] % 2**32, (left[1] * right[0] + right[1]) % 2**32


def composed(a, b):
    steps = list(itertools.accumulate(zip(a.tolist(), b.tolist(), strict=True), compose))
    return tuple(np.array(steps, np.uint32).reshape(-1, 2).T)


def random(shape, dtype=np.int32, high=100, seed=0):
    return np.random.default_rng(seed).integers(0, high, shape).astype(dtype)


def skip_gpu(reason):
    (pytest.fail if os.environ.get("UPSWEEP_TEST_REQUIRE_GPU") == "1" else pytest.skip)(reason)


def gpu_library(name="upsweep"):
    """Imports a library for a test that needs a GPU."""
    if us.info()["target"] == "host":
        skip_gpu("there is no GPU")
    try:
        return importlib.import_module(name)
    except ImportError:
        return skip_gpu(f"{name} is not installed")


def run_python(code, **environment):
    """The output of a new process."""
    done = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@dataclass(frozen=True)
class Library:
    name: str
    put: Callable[[np.ndarray], Any]
    get: Callable[[Any], np.ndarray]

    def check(self, actual, expected):
        """Compares values and shapes, and checks that the result is this library's kind of array."""
        if isinstance(expected, tuple):
            for part, expected_part in zip(actual, expected, strict=True):
                self.check(part, expected_part)
            return
        assert type(actual) is type(self.put(np.zeros(1, np.int32)))
        assert tuple(actual.shape) == np.shape(expected)
        np.testing.assert_array_equal(self.get(actual), expected)


@functools.cache
def library(name):
    kind, _, place = name.partition("-")
    load = gpu_library if place == "gpu" else pytest.importorskip
    if kind == "numpy":
        return Library(name, np.array, np.asarray)
    if kind == "torch":
        torch, device = load("torch"), "cuda" if place == "gpu" else "cpu"
        return Library(name, lambda a: torch.tensor(np.array(a), device=device), lambda t: t.cpu().numpy())
    if kind == "jax":
        jax = load("jax")
        return Library(name, lambda a: jax.device_put(a, jax.devices(place)[0]), np.asarray)
    if kind == "cupy":
        cupy = load("cupy")
        return Library(name, cupy.array, cupy.asnumpy)
    if kind == "numba":
        return Library(name, load("numba.cuda").to_device, lambda a: a.copy_to_host())
    return Library(name, load("upsweep").DeviceArray.from_numpy, us.DeviceArray.to_numpy)


def libraries(*names):
    return [pytest.param(name, marks=[pytest.mark.gpu] * name.endswith("-gpu")) for name in names]
