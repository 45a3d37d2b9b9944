"""Misuse raises with its cause in the first line, and writes nothing."""

import functools
import pickle

import numpy as np
import pytest
import support

import upsweep as us
from upsweep import iterators as it

X = np.arange(6, dtype=np.int8)
READ_ONLY = np.broadcast_to(X.copy(), 6)


def nested(depth):
    value = X
    for _ in range(depth):
        value = (value,)
    return value


@pytest.mark.parametrize(
    ("call", "exception", "cause"),
    [
        (lambda out: us.scan([1, 2], out=out), TypeError, "x must be an array.* not list"),
        (lambda out: us.scan(X, init=[1], out=out), TypeError, "init: "),
        (lambda out: us.scan(range(6), out=out), TypeError, "range is not an array"),
        (
            lambda out: us.scan(X, functools.partial(max, 0), out=out),
            TypeError,
            "plain function, not partial",
        ),
        (lambda out: us.plan(us.scan, X, np.max), TypeError, "plain function"),
        (lambda out: us.scan(None, out=out), TypeError, "x must be an array"),
        (lambda out: us.scan((), out=out), ValueError, "at least one part"),
        (lambda out: us.scan((X,) * 9999, out=out), ValueError, "too many"),
        (lambda out: us.scan(nested(40)), ValueError, "nested"),
        (lambda out: us.scan(X.astype(object), out=out), TypeError, "dtype object"),
        (lambda out: us.scan(X.astype("M8[s]"), out=out), TypeError, "dtype datetime64"),
        (lambda out: us.scan(X.astype("U1"), out=out), TypeError, "dtype str"),
        (lambda out: us.scan(np.ma.array(X), out=out), TypeError, "masked"),
        (lambda out: us.scan(X + 1j, out=out), TypeError, "complex128"),
        (lambda out: us.scan(X[1:], out=out), ValueError, r"out has shape \(6,\)"),
        (lambda out: us.scan(X, out=READ_ONLY), ValueError, "out is read-only"),
        (lambda out: us.scan(out[1:], out=out[:-1]), ValueError, "overlaps"),
        (lambda out: us.scan(X, out=(out, out)), TypeError, "out has 2 parts"),
        (lambda out: us.scan((X, X[1:])), ValueError, "different shapes"),
        (lambda out: us.scan(X, axis=1, out=out), ValueError, "axis 1"),
        (lambda out: us.scan(X, axis=0.0, out=out), TypeError, "integer"),
        (lambda out: us.scan(X, axis=np.array(0), out=out), TypeError, "integer"),
        (lambda out: us.scan(X, reverse=np.array(True), out=out), TypeError, "reverse must be a bool"),
        (lambda out: pickle.dumps(us.Op.from_address(8)), TypeError, "native function"),
        (lambda out: us.scan(X, "plus", out=out), ValueError, "plus"),
        (lambda out: us.scan(X, 3, out=out), TypeError, "an operator is"),
        (lambda out: us.scan(X, us.Op("add", state=1), out=out), TypeError, "no state"),
        (lambda out: us.scan(X, us.ops.logaddexp, out=out), TypeError, "does not take int8"),
        (lambda out: us.scan(X, "max", exclusive=True, out=out), ValueError, "needs init"),
        (lambda out: us.scan(X, init=128, out=out), ValueError, "init: 128 does not fit in int8"),
        (lambda out: us.scan(X, init=0.5, out=out), ValueError, "does not fit"),
        (lambda out: us.scan(X, init=1e6, dtype="f2"), ValueError, "does not fit"),
        (lambda out: us.scan(X, init=1j, out=out), TypeError, "cannot be converted"),
        (lambda out: us.scan(X, init=X, out=out), ValueError, "init has shape"),
        (lambda out: us.scan(X.reshape(2, 1, 3), axis=1, init=X), ValueError, r"init .* needs \(2, 3\)"),
        (lambda out: us.scan(X, keys=X[1:], out=out), ValueError, "keys has shape"),
        (lambda out: us.scan(X, same_key="equal", out=out), TypeError, "needs keys"),
        (lambda out: us.scan(X, stream="main", out=out), TypeError, "stream"),
        (lambda out: us.scan(X, device="sm_90", out=out), ValueError, "device"),
        (lambda out: us.scan(X, device="tpu", out=out), ValueError, "tpu"),
        (lambda out: us.scan(it.counting(), out=out), ValueError, "no length"),
        (lambda out: us.reduce(it.counting(shape=(2**40, 2**40)), out=out[:1]), ValueError, "63 bits"),
        (lambda out: us.scan(nested(9999)), ValueError, "nested"),
        (lambda out: us.scan(it.discard, out=out), TypeError, "output-only"),
        (lambda out: us.scan(X, out=it.counting()), TypeError, "input-only"),
        (lambda out: us.reduce(X[:0], "max", out=out[:1]), ValueError, "empty"),
        (lambda out: us.reduce(X, offsets=X[:0]), ValueError, "one entry more"),
        (lambda out: us.reduce(X, offsets=X / 2), TypeError, "integer"),
        (lambda out: us.select(X, X[1:], out=out), ValueError, "condition has shape"),
        (lambda out: us.partition(X, X, out=out), TypeError, "tuple of 2"),
        (lambda out: us.partition(X, X, X), TypeError, "two predicates"),
        (lambda out: us.partition(X, X, length=X[:1]), TypeError, "needs count"),
        (lambda out: us.adjacent_difference(X, side="up", out=out), ValueError, "side"),
        (lambda out: us.for_each(X, "negate", out=out), TypeError, "no output"),
        (
            lambda out: us.scan(X, us.Op.from_source("char f(char a, char b) { return c; }", "f"), out=out),
            us.Error,
            "operator.c",
        ),
        (lambda out: us.scan(X, us.Op.from_source("\0", "f"), out=out), ValueError, "NUL"),
        (lambda out: us.Op.from_source("", "f", "reference"), ValueError, "convention"),
        (lambda out: us.Op.from_source("", "f", flags="-DK=1"), TypeError, "flags takes a list"),
        (lambda out: us.Op.from_source("", "f", include_dirs="lib"), TypeError, "include_dirs takes a list"),
        (lambda out: us.Op.from_ptx("", "f", extra="ret;"), TypeError, "extra takes a list"),
        (lambda out: us.scan(X, us.Op.from_source("", max), out=out), TypeError, "a name .* is a str"),
        (lambda out: us.reduce(X / 2, us.ops.argmax), TypeError, r"argmax takes items of \(index, value\)"),
        (lambda out: us.plan(us.scan, X, target=90), ValueError, 'target "90"'),
        (lambda out: us.plan(np.cumsum, X), TypeError, "algorithms"),
        (lambda out: us.DeviceArray((-2, -3), "f4"), ValueError, "not a shape"),
        (lambda out: us.DeviceArray((2**32, 2**32), "f4"), ValueError, "63 bits"),
        (lambda out: us.DeviceArray.from_numpy(X.astype(object)), TypeError, "Python objects"),
        (lambda out: it.counting(shape=-1), ValueError, "shape"),
    ],
)
def test_refusal(call, exception, cause):
    out = np.full(6, 77, np.int8)
    with pytest.raises(exception, match=f"^.*{cause}"):
        call(out)
    assert (out == 77).all()


def test_an_array_that_has_become_read_only():
    out = X.copy()
    us.scan(X, out=out)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        us.scan(X, out=out)


def test_only_python_functions_need_numba():
    code = """
import sys
sys.modules["numba"] = None
import numpy as np, upsweep as us
x = np.ones(3)
first = us.Op.from_source("double first(double a, double b) { return a; }", "first")
us.scan(x), us.scan(x, us.ops.logaddexp), us.plan(us.scan, x, first).to_bytes()
assert not {"torch", "cupy", "jax", "dask"} & set(sys.modules)
try:
    us.scan(x, lambda a, b: a)
except us.Error as error:
    print(error)
"""
    assert "needs upsweep[numba]" in support.run_python(code)
