"""Every option of every algorithm, on both backends."""

import ctypes
import ctypes.util

import numpy as np
import pytest
from support import COMPOSE, IS_ABOVE, IS_EVEN, IS_SMALL, composed, random

import upsweep as us
from upsweep import iterators as it

X = random(20_000)
GRID = random((5, 7, 3))


def test_scan_keeps_operand_order(backend):
    a, b = random(9000, np.uint32) | 1, random(9000, np.uint32, seed=1)
    backend.check(us.scan((backend.put(a), backend.put(b)), COMPOSE), composed(a, b))
    backend.check(us.reduce((backend.put(a), backend.put(b)), COMPOSE), tuple(p[-1] for p in composed(a, b)))


def test_exclusive_starts_from_the_identity(backend):
    x = backend.put(np.array([2, 3, 4], np.int32))
    backend.check(us.scan(x, exclusive=True), [0, 2, 5])
    backend.check(us.scan(x, "mul", exclusive=True), [1, 2, 6])
    backend.check(us.scan(x, exclusive=True, init=10), [10, 12, 15])
    backend.check(us.scan(x, exclusive=True, reverse=True), [7, 4, 0])


def test_scan_in_chunks_with_a_carry(backend):
    carry = backend.put(np.zeros(1, np.int64))
    for start in range(0, 3000, 1000):
        part = us.scan(backend.put(X[start : start + 1000]), init=carry, total=carry)
        backend.check(part, np.cumsum(X)[start : start + 1000])


def test_init_broadcasts_to_the_lanes(backend):
    init = random(3, np.int64)
    backend.check(us.scan(backend.put(GRID), axis=1, init=backend.put(init)), np.cumsum(GRID, 1) + init)
    backend.check(us.reduce(backend.put(GRID), axis=-2, init=5), GRID.sum(1) + 5)


def test_a_host_array_as_init_is_read_on_each_call(backend):
    x, init = backend.put(X), np.array(1)
    for init[...] in (1, 2):
        backend.check(us.reduce(x, init=init), X.sum() + init)


def test_segmented_scans(backend):
    x, keys = backend.put(np.arange(1, 7)), np.array([4, 4, 5, 5, 5, 4], np.int32)
    backend.check(us.scan(x, keys=backend.put(keys)), [1, 3, 3, 7, 12, 6])
    backend.check(us.scan(x, keys=backend.put(keys), same_key="less_equal"), [1, 3, 6, 10, 15, 6])
    backend.check(us.scan(x, heads=backend.put(keys == 5)), [1, 3, 3, 4, 5, 11])


def test_segmented_reduce(backend):
    x, offsets = backend.put(np.arange(6)), np.array([0, 2, 2, 6])
    backend.check(us.reduce(x, offsets=backend.put(offsets)), [1, 0, 14])
    backend.check(us.reduce(x, offsets=(backend.put(offsets[:2]), backend.put(offsets[2:]))), [1, 14])
    backend.check(us.reduce(x, offsets=it.counting(1, shape=4)), [1, 2, 3])
    backend.check(us.reduce(x, offsets=backend.put(offsets[:1])), np.zeros(0))


def test_dtype_is_what_the_work_is_done_in(backend):
    halves = np.full(4, 1.5)
    backend.check(us.scan(backend.put(halves), dtype=np.int32), np.cumsum(halves, dtype=np.int32))
    backend.check(us.scan(backend.put(halves), dtype=np.int32, accumulator=np.float64), [1, 3, 4, 6])
    backend.check(us.reduce(backend.put(np.ones(5000, np.float16))), np.float16(5000))


def test_a_dtype_given_as_a_list_of_fields():
    x, fields = np.ones(2, "i1,i1"), [("n", "i4"), None]
    for fields[1] in (("x", "f4"), ("x", "f8")):
        np.testing.assert_array_equal(us.reduce(x, dtype=fields), np.array((2, 2), fields), strict=True)


def test_a_narrow_out_does_not_narrow_the_work(backend):
    times, out = backend.put(np.array([0, 2**40, 2**40 + 5])), backend.put(np.zeros(3, np.float32))
    backend.check(us.adjacent_difference(times, out=out), [0, 2**40, 5])
    backend.check(us.scan(backend.put(np.array([2.0**40, 1, -(2.0**40)])), out=out), [2**40, 2**40, 1])


def test_partitions(backend):
    x, even = backend.put(X), X % 2 == 0
    backend.check(us.partition(x, IS_EVEN), (X[even], X[~even]))
    backend.check(us.partition(x, backend.put(even)), (X[even], X[~even]))
    backend.check(us.partition(x, IS_EVEN, IS_SMALL), (X[even], X[~even & (X < 10)], X[~even & (X >= 10)]))


def test_doubles_into_complex64_are_summed_as_doubles():
    sums = us.scan(np.array([2.0**40 + 1, -(2.0**40)]), out=np.zeros(2, np.complex64))
    assert sums[1] == 1


def test_partition_in_cubs_layout(backend):
    even = X % 2 == 0
    backend.check(us.partition(backend.put(X), IS_EVEN, rest_backward=True), (X[even], X[~even][::-1]))


def test_counts_stay_on_the_device(backend):
    x, count = backend.put(X), backend.put(np.zeros((), np.int64))
    assert us.select(x, IS_EVEN, out=x, count=count) is x
    backend.check(count, np.sum(X % 2 == 0))
    backend.check(us.reduce(x, length=count), X[X % 2 == 0].sum())


def test_state_changes_between_calls(backend):
    for limit in (10, 90):
        backend.check(us.select(backend.put(X), us.Op(IS_ABOVE, state=limit)), X[limit < X])


def test_unique_by_key(backend):
    keys = backend.put(np.array([1, 1, 2, 2, 1], np.int8))
    backend.check(us.unique_by_key(keys, backend.put(np.arange(5.0))), ([1, 2, 1], [0, 2, 4]))
    backend.check(us.unique_by_key(keys, same_key="less_equal"), [1, 1])


def test_adjacent_difference(backend):
    backend.check(us.adjacent_difference(backend.put(X)), np.diff(X, prepend=0))
    x = backend.put(X)
    us.adjacent_difference(x, side="right", out=x)
    backend.check(x, -np.diff(X, append=0))


def test_transform(backend):
    backend.check(us.transform(backend.put(GRID), "negate"), -GRID.ravel())
    backend.check(us.transform((backend.put(X), backend.put(X / 2)), "add"), X * 1.5)


def test_a_transform_works_in_its_dtype_whatever_out_has(backend):
    x = backend.put(np.array([1.5, 2.5]))
    backend.check(us.transform(x, "negate", dtype=np.int32, out=x), [-1, -2])


def test_source_writes_through_its_state(backend):
    source = (
        "typedef struct { int32_t *to; int64_t k; } s; void put(const s *s, int64_t i) { s->to[i] = s->k; }"
    )
    target = backend.put(np.zeros(4, np.int32))
    assert us.for_each(it.counting(1, shape=2), us.Op.from_source(source, "put", state=(target, 7))) is None
    backend.check(target, [0, 7, 7, 0])


def test_an_included_file_is_read_for_each_operator(tmp_path):
    for sign in "+*":
        (tmp_path / "op.h").write_text(f"long f(long a, long b) {{ return a {sign} b; }}")
        op = us.Op.from_source("#include <op.h>", "f", include_dirs=[tmp_path])
        assert us.reduce(np.array([3, 4]), op) == eval(f"3 {sign} 4")


def test_native_function():
    hypot = ctypes.CDLL(ctypes.util.find_library("m")).hypot
    op = us.Op.from_address(ctypes.cast(hypot, ctypes.c_void_p).value, thread_safe=False)
    assert us.reduce(np.array([3.0, 4.0, 12.0]), op) == 13


def test_stock_operators(backend):
    values = random(1000, np.float32)
    x = backend.put(values)
    backend.check(us.reduce((it.counting(), x), us.ops.argmax), (values.argmax(), values.max()))
    count, mean, m2 = us.reduce(
        (it.constant(1), x, it.constant(0.0)), us.ops.welford, dtype=("i8", "f8", "f8")
    )
    assert backend.get(m2) / backend.get(count) == pytest.approx(values.astype(float).var())
    assert backend.get(mean) == pytest.approx(values.mean())


def test_only_part_of_a_result_is_stored(backend):
    a, b = backend.put(np.full((2, 3), 2, np.float32)), backend.put(np.ones((2, 3), np.float32))
    nothing, h = us.scan((a, b), us.ops.affine, axis=1, init=(1, 1), out=(it.discard, None))
    assert nothing is None
    backend.check(h, [[3, 7, 15]] * 2)


def test_a_job_with_no_array(backend):
    device = "host" if backend.name == "numpy" else "cuda"
    backend.check(us.reduce(it.counting(shape=1000), device=device), 499500)


def test_reverse_and_permutation(backend):
    order = np.random.default_rng(0).permutation(X.size)
    x, indices, out = backend.put(X), backend.put(order), backend.put(np.zeros(X.size, np.int64))
    us.scan(it.permutation(x, indices), out=it.reverse(out))
    backend.check(out, np.cumsum(X[order])[::-1])
    us.transform(x, "identity", out=it.permutation(out, indices))
    backend.check(out, X[np.argsort(order)])


def test_transform_iterators(backend):
    out = backend.put(np.zeros((), np.int64))
    us.reduce(it.transform((backend.put(X), it.constant(3)), "mul"), out=it.output_transform(out, "negate"))
    backend.check(out, -3 * X.sum())


def test_an_output_transform_allocates(backend):
    is_zero = it.output_transform(None, "logical_not", result=bool)
    backend.check(us.scan(backend.put(np.array([1, -1, 2])), out=is_zero), [False, True, False])


def test_positions_of_a_mask(backend):
    backend.check(us.select(it.counting(), backend.put(X > 90)), np.flatnonzero(X > 90))


def test_an_array_as_the_whole_state(backend):
    source = "long at(const long *const *table, int i) { return (*table)[i]; }"
    op = us.Op.from_source(source, "at", state=backend.put(np.arange(100) * 2))
    backend.check(us.transform(backend.put(X), op, dtype=int), 2 * X)


def test_custom_iterator(backend):
    source = """#include <stdint.h>
        void step(int64_t *at, const uint64_t *n) { *at += 2 * *n; }
        void get(int64_t *at, int64_t *item) { *item = *at; }"""
    step, get = (us.Op.from_source(source, name, "pointer") for name in ("step", "get"))
    out = backend.put(np.zeros(4, np.int64))
    backend.check(us.scan(it.custom(np.int64, 1, step, get, shape=4), out=out), [1, 4, 9, 16])


def test_callbacks(backend):
    device, seen = "host" if backend.name == "numpy" else "cuda", {}
    us.scan(
        it.callback("f4", 3, get=lambda i: i + 0.5),
        out=it.callback("f4", 3, put=seen.__setitem__),
        device=device,
    )
    assert seen == {0: 0.5, 1: 2, 2: 4.5}
    with pytest.raises(ZeroDivisionError):
        us.scan(it.callback("f4", 3, get=lambda i: 1 / i), out=it.callback("f4", 3, put=print), device=device)
