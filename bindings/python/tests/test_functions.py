"""Python functions as operators: run on both backends, and built for a GPU that need not be there."""

import collections
import math
import sys
import types

import numpy as np
import pytest
import support
from support import random

import upsweep as us
from upsweep import iterators as it

numba = pytest.importorskip("numba")

X = random(5000)
PADDED = np.dtype({"names": ["n", "x"], "formats": ["i1", "f8"], "offsets": [1, 8], "itemsize": 24})
PACKED = np.dtype([("n", "i1"), ("x", "f8")])
MATRIX = np.dtype([("m", "f8", (2, 2))])
Scale = collections.namedtuple("Scale", "factor")


class CompileOnly:
    """Stands for a backend, but builds the call for a GPU. It has no result to check."""

    put = staticmethod(np.array)

    def run(self, function, *args, **kwargs):
        assert "ups_linked" in us.plan(function, *args, target="sm_90", **kwargs).source

    def check(self, actual, expected):
        pass


class Running:
    def __init__(self, library):
        self.put, self.check = library.put, library.check

    def run(self, function, *args, **kwargs):
        return function(*args, **kwargs)


@pytest.fixture(params=[*support.libraries("numpy", "device-gpu"), "sm_90"])
def on(request):
    return CompileOnly() if request.param == "sm_90" else Running(support.library(request.param))


def test_tuples(on):
    a, b = random(5000, np.uint32) | 1, random(5000, np.uint32, seed=1)
    op = lambda left, right: (left[0] * right[0], left[1] * right[0] + right[1])
    on.check(on.run(us.scan, (on.put(a), on.put(b)), op), support.composed(a, b))


@pytest.mark.parametrize("dtype", [bool, np.float16, np.complex64])
def test_scalars(on, dtype):
    x = random(100, dtype, high=2)
    on.check(on.run(us.scan, on.put(x), lambda a, b: a + b), np.cumsum(x).astype(dtype))


@pytest.mark.parametrize("dtype", [PADDED, PACKED], ids=["padded", "packed"])
def test_records(on, dtype):
    x, expected = np.ones(100, dtype), np.zeros(100, dtype)
    expected["n"], expected["x"] = np.arange(1, 101), np.arange(1, 101)
    on.check(on.run(us.scan, on.put(x), lambda a, b: (a.n + b.n, a["x"] + b["x"])), expected)


def test_returning_a_record(on):
    x = np.array([(1, 2.0), (2, 9.0), (3, 9.0)], PADDED)
    on.check(on.run(us.reduce, on.put(x), lambda a, b: a if a.x >= b.x else b), x[1])


def test_array_fields(on):
    def product(left, right):
        def entry(i, j):
            return left.m[i, 0] * right.m[0, j] + left.m[i, 1] * right.m[1, j]

        return (((entry(0, 0), entry(0, 1)), (entry(1, 0), entry(1, 1))),)

    x = np.array([([[1, 1], [0, 1]],), ([[1, 0], [1, 1]],)] * 2, MATRIX)
    result = on.run(us.reduce, on.put(x), product, init=(np.eye(2),))
    on.check(result, np.array(([[5, 3], [3, 2]],), MATRIX))


def test_predicates(on):
    result = on.run(us.partition, on.put(X), lambda v: v < 10, lambda v: v & 64)
    on.check(result, (X[X < 10], X[X >= 64], X[(X >= 10) & (X < 64)]))


def halve(value):
    return value / 2


@numba.njit
def root(value, shift=0):
    return math.sqrt(halve(2 * value)) + shift


def test_helpers_and_defaults(on):
    result = on.run(us.transform, (on.put(X), on.put(X)), lambda a, b, c=1: root(a * b) + c, dtype=float)
    on.check(result, X + 1.0)


def test_every_kind_of_parameter(on):
    def scaled(value, /, shift=0, *, by, sign=-1):
        return sign * by * value + shift

    x = on.put(X)
    on.check(on.run(us.transform, x, lambda v, *, k=3: scaled(v, by=k)), -3 * X)
    on.check(on.run(us.transform, (x, x, x), lambda a, b, c=0: a + b + c), 3 * X)
    on.check(on.run(us.transform, (x, x), lambda *parts: parts[0] + parts[1]), 2 * X)


def test_state_of_values_and_arrays(on):
    table = random((100, 2), np.float32)
    op = us.Op(lambda state, v: state[0] * state[1][v, 1] + state[1].shape[0], state=(0.5, on.put(table)))
    on.check(on.run(us.transform, on.put(X), op, dtype=np.float32), table[X, 1] / 2 + 100)


def test_for_each(on):
    def mark(seen, index):
        seen[index] = True

    seen = on.put(np.zeros(200, bool))
    on.run(us.for_each, on.put(X), us.Op(mark, state=seen))
    on.check(seen, np.arange(200) < 100)


def test_functions_in_iterators(on):
    out = on.put(np.zeros(()))
    scaled = it.output_transform(out, us.Op(lambda k, v: k * v, state=0.5))
    on.run(us.reduce, it.transform(on.put(X), lambda v: v * v), out=scaled)
    on.check(out, (X * X).sum() / 2)


def test_a_ufunc(on):
    on.check(on.run(us.reduce, on.put(np.array([3.0, 4.0])), math.hypot), 5)
    on.check(on.run(us.transform, on.put(np.array([0.0])), np.cos), [1])


def test_numpys_arithmetic_is_the_built_in_operators():
    assert "ups_linked" not in us.plan(us.scan, X, np.maximum, target="sm_90").source
    np.testing.assert_array_equal(us.scan(X, np.add), np.add.accumulate(X), strict=True)


OFFSET = 0
TABLE = np.zeros(1)
settings = types.ModuleType("settings")


def add_offset(value):
    return value + OFFSET


def apply(function):
    return us.transform(np.ones(1), function).item()


def test_a_changed_global_is_seen(monkeypatch):
    for function in (add_offset, lambda v: add_offset(v)):
        for value in (1, 2):
            monkeypatch.setattr(sys.modules[__name__], "OFFSET", value)
            assert apply(function) == 1 + value


def test_a_changed_array_or_module_is_seen():
    for TABLE[0], settings.scale in ((1, Scale(2)), (3, Scale(2)), (3, Scale(4))):
        assert apply(lambda v: TABLE[0] * settings.scale.factor) == TABLE[0] * settings.scale.factor


def test_a_changed_closure_value_or_default_is_seen():
    def sign(v):
        return math.copysign(v, zero)

    for zero in (0.0, -0.0):
        assert apply(sign) == apply(lambda v, z=zero: math.copysign(v, z)) == math.copysign(1, zero)


def test_a_plan_keeps_the_values_that_it_was_made_with():
    TABLE[0] = 5
    plan = us.plan(us.transform, np.ones(1), lambda v: TABLE[0])
    TABLE[0] = 6
    assert plan(np.ones(1)) == us.Plan.from_bytes(plan.to_bytes())(np.ones(1)) == 5


def fails(a, b):
    raise ValueError


@pytest.mark.parametrize("target", ["host", "sm_90"])
@pytest.mark.parametrize(
    ("op", "cause"),
    [
        (lambda a, b: a.missing, "missing"),
        (lambda a, b: a + (b, b), "add"),  # noqa: RUF005
        (lambda a, b: (a, b), "returns .* where int32 is needed"),
        (lambda a: a, "argument"),
        (lambda a, *, b=0: a, "too many positional"),
        (fails, "raise"),
    ],
)
def test_a_function_that_cannot_be_compiled(target, op, cause):
    with pytest.raises(us.Error, match=f"^.*{cause}") as caught:
        us.plan(us.scan, X, op, target=target)
    assert isinstance(caught.value, TypeError)
