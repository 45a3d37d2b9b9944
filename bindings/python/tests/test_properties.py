"""Random arrays, in every layout, against NumPy and itertools."""

import contextlib
import itertools
import platform

import numpy as np
import pytest
import support
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import upsweep as us


@st.composite
def views(draw, shape=None, dtype="i4", writable=False):
    """Sliced, reversed, transposed, broadcast, byte-swapped, unaligned and empty arrays."""
    shape = draw(hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=5)) if shape is None else shape
    dtype = np.dtype(dtype).newbyteorder(draw(st.sampled_from("===S")))
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2] + [0] * (not writable))) for _ in shape]
    stored = [shape[axis] * abs(steps[axis]) if steps[axis] else 1 for axis in order]
    values = support.random(stored, dtype, seed=draw(st.integers(0, 9)))
    shift = draw(st.sampled_from([0, 0, 0, 1]))
    base = np.frombuffer(bytearray(shift) + values.tobytes(), dtype, offset=shift).reshape(stored)
    view = base.transpose(np.argsort(order))[(*(slice(None, None, step or 1) for step in steps), ...)]
    return view if writable else np.broadcast_to(view, shape)


def axes(x):
    return st.sampled_from([None, *range(-x.ndim, x.ndim)])


@given(views(), st.data())
def test_scan(x, data):
    axis = data.draw(axes(x))
    np.testing.assert_array_equal(us.scan(x, axis=axis), np.cumsum(x, axis), strict=True)


@given(views(), st.data())
def test_reduce(x, data):
    axis = data.draw(axes(x))
    result = us.reduce(x, axis=axis)
    assert isinstance(result, np.ndarray)
    np.testing.assert_array_equal(result, np.sum(x, axis), strict=True)


@given(st.data())
def test_outputs_and_initial_values_in_any_layout(data):
    x = data.draw(views(data.draw(hnp.array_shapes(min_dims=2, max_dims=4, max_side=4))))
    axis = data.draw(st.integers(0, x.ndim - 1))
    lanes = x.shape[:axis] + x.shape[axis + 1 :]
    out, total = (data.draw(views(shape, writable=True)) for shape in (x.shape, lanes))
    init = data.draw(views(lanes))
    assert us.scan(x, axis=axis, init=init, out=out, total=total) is out
    np.testing.assert_array_equal(out, np.cumsum(x, axis) + np.expand_dims(init, axis))
    np.testing.assert_array_equal(total, x.sum(axis) + init)
    np.testing.assert_array_equal(us.reduce(x, axis=axis, init=init), total)


@given(views(writable=True))
def test_in_place(x):
    expected = np.diff(x.ravel(), prepend=0).reshape(x.shape)
    us.adjacent_difference(x, out=x)
    np.testing.assert_array_equal(x, expected)


@given(views())
def test_partition(x):
    selected, rest = us.partition(x, support.IS_EVEN)
    assert (selected.tolist(), rest.tolist()) == (x[x % 2 == 0].tolist(), x[x % 2 == 1].tolist())


@given(st.sampled_from(["?", "i1", "u2", "u8", "f2", "f4", "c16"]), st.integers(0, 40))
def test_result_types_are_numpys(dtype, size):
    x = support.random(size, dtype, high=4)
    np.testing.assert_array_equal(us.scan(x), np.cumsum(x), strict=True)


@given(st.lists(st.tuples(st.integers(0, 2), *[st.integers(0, 2**32 - 1)] * 2)), st.booleans())
def test_keyed_scan_of_a_noncommutative_operator(rows, reverse):
    keys, a, b = np.array(rows, np.uint32).reshape(-1, 3).T.copy()
    order = -1 if reverse else 1
    runs = (run for _, run in itertools.groupby(rows[::order], lambda row: row[0]))
    expected = [
        step for run in runs for step in itertools.accumulate((row[1:] for row in run), support.compose)
    ]
    result = us.scan((a, b), support.COMPOSE, keys=keys, reverse=reverse)
    assert list(zip(*result, strict=True)) == expected[::order]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_transposed_arrays_are_worked_on_where_they_lie(order):
    x = support.random((47, 5, 3), np.int64).transpose(order)
    result = us.scan(x, axis=1)
    assert result.strides == x.strides
    np.testing.assert_array_equal(result, np.cumsum(x, 1))
    assert "layout" not in us.plan(us.reduce, x, axis=1).source + us.plan(us.reduce, x).source


def test_a_whole_reduce_keeps_c_order_where_order_shows():
    a, b = (support.random((3, 4), np.uint32, seed=seed).T for seed in (1, 2))
    expected = [part[-1] for part in support.composed(a.ravel(), b.ravel())]
    assert list(us.reduce((a, b), support.COMPOSE)) == expected
    assert us.reduce(a, length=np.array([5])) == a.ravel()[:5].sum()
    assert us.reduce(a, offsets=np.array([0, 5])) == a.ravel()[:5].sum()
    weighted = us.iterators.transform((a, us.iterators.counting()), "mul")
    assert us.reduce(weighted) == a.ravel() @ np.arange(12)
    second = np.array([1])
    assert us.reduce(a, init=us.iterators.permutation(b.copy(), second)) == a.sum() + b[0, 1]
    out = np.zeros(a.shape, np.uint64)
    us.reduce(a, out=us.iterators.permutation(out, second))
    assert out[0, 1] == out.sum() == a.sum()


def test_a_plan_for_a_sliced_and_transposed_array_takes_an_output_in_c_order():
    x = support.random((4, 5, 6), np.int64).T[:, ::2]
    out = us.plan(us.scan, x, axis=1)(x, out=np.zeros(x.shape, np.int64))
    np.testing.assert_array_equal(out, np.cumsum(x, 1))


def test_wide_strided_items_need_little_stack():
    code = """
import threading, numpy as np, upsweep as us
x = np.ones((40, 30), [("words", "i8", (128,))])[::2, ::3]
us.scan(x, axis=1)
threading.stack_size(128 << 10)
threading.Thread(target=lambda: print(us.scan(x, axis=1)["words"].max())).start()"""
    assert support.run_python(code) == "10"


def test_the_loops_build_with_an_operators_strict_flags():
    flags = ["-std=c11", "-pedantic-errors", *["-masm=intel"] * (platform.machine() == "x86_64")]
    same = us.Op.from_source("long same(long x) { return x; }", "same", flags=flags)
    x = support.random((50, 40), np.int64)[:, 1:]
    np.testing.assert_array_equal(us.scan(us.iterators.transform(x, same)), x.cumsum())
    np.testing.assert_array_equal(us.transform(x, same), x.ravel())


def test_fortran_order_leaves_positions_alone():
    x = np.asfortranarray(support.random((3, 4)))
    _, positions = us.scan((x, us.iterators.counting()), "max", axis=0)
    np.testing.assert_array_equal(positions, np.arange(12).reshape(3, 4))


def test_bfloat16_init_rounds_as_ml_dtypes_does():
    import ml_dtypes

    empty = np.zeros(0, ml_dtypes.bfloat16)
    for value in (0.1, 1 + 2**-8, 1 + 3 * 2**-8, -3e38, float("inf")):
        assert us.reduce(empty, init=value) == ml_dtypes.bfloat16(value)


@given(st.lists(st.tuples(st.integers(1, 7), st.integers(1, 7)), min_size=2), st.sampled_from([1, -2]))
def test_a_remembered_call_serves_other_lengths(lengths, step):
    for n, m in lengths:
        x, indices = support.random(n * abs(step))[::step], np.arange(m) % n
        offsets = np.minimum(np.arange(m), n)
        sums = [x[begin:end].sum() for begin, end in itertools.pairwise(offsets)]
        assert us.reduce(x, offsets=offsets).tolist() == sums
        assert us.scan(us.iterators.reverse(x)).tolist() == x[::-1].cumsum().tolist()
        assert us.transform(us.iterators.permutation(x, indices), "identity").tolist() == x[indices].tolist()
        for other in (np.zeros(m, int), us.iterators.constant(0, shape=m)):
            with contextlib.nullcontext() if n == m else pytest.raises(ValueError, match="shape"):
                assert us.scan(x, keys=other).tolist() == x.cumsum().tolist()
