import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import support
from hypothesis import given, settings
from hypothesis import strategies as st
from support import COMPOSE, IS_EVEN, random

import upsweep as us

da = pytest.importorskip("dask.array")

MIB = 1 << 20


@st.composite
def chunked(draw):
    """An array, and a Dask array of it that may have empty blocks."""
    axis_chunks = st.lists(st.integers(0, 3), min_size=1, max_size=3).map(tuple)
    chunks = tuple(draw(st.lists(axis_chunks, min_size=1, max_size=2)))
    x = random(tuple(map(sum, chunks)))
    return x, da.from_array(x, chunks)


def computed(result):
    return da.compute(result, scheduler="synchronous")[0]


@settings(max_examples=40)
@given(chunked(), st.data())
def test_results_do_not_depend_on_the_chunks(arrays, data):
    x, lazy = arrays
    axis, init = data.draw(st.integers(-x.ndim, x.ndim - 1)), data.draw(st.sampled_from([None, 5]))
    flags = {"exclusive": data.draw(st.booleans()), "reverse": data.draw(st.booleans())}
    for name, options in (("scan", flags), ("reduce", {})):
        result = getattr(us.dask, name)(lazy, axis=axis, init=init, **options)
        expected = getattr(us, name)(x, axis=axis, init=init, **options)
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_array_equal(computed(result), expected, strict=True)


@pytest.mark.parametrize("order", [1, -1])
def test_operand_order(order):
    a, b = random((40, 25), np.uint32) | 1, random((40, 25), np.uint32, seed=1)
    lazy = da.from_array(a, (1, 10)), da.from_array(b, (7, 25))
    expected = support.composed(a.ravel()[::order], b.ravel()[::order])
    scanned = computed(us.dask.scan(lazy, COMPOSE, reverse=order < 0))
    np.testing.assert_array_equal(np.array(scanned)[:, ::order], expected)
    assert computed(us.dask.reduce(lazy, COMPOSE)) == us.reduce((a, b), COMPOSE)


def test_carries_keep_float32_precision():
    assert computed(us.dask.scan(da.ones(3000, dtype="f2", chunks=3)))[-1] == 3000


def test_records_with_padding():
    x = np.ones(
        9, np.dtype({"names": ["n", "x"], "formats": ["i1", "f8"], "offsets": [1, 8], "itemsize": 24})
    )
    np.testing.assert_array_equal(computed(us.dask.scan(da.from_array(x, 2))), us.scan(x))


def test_select_then_scan():
    x = random((10, 30))
    lazy = da.from_array(x, (3, 30))
    np.testing.assert_array_equal(computed(us.dask.select((lazy, -lazy), lazy > 90))[1], -x[x > 90])
    np.testing.assert_array_equal(
        computed(us.dask.scan(us.dask.select(lazy, IS_EVEN))), x[x % 2 == 0].cumsum()
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x: us.dask.scan(np.ones(3)), "Dask arrays"),
        (lambda x: us.dask.scan((x, x[1:])), "different shapes"),
        (lambda x: us.dask.scan(x, axis=1), "axis 1"),
        (lambda x: us.dask.scan(x, "max", exclusive=True), "needs init"),
        (lambda x: us.dask.reduce(x, "max", init=300), "does not fit"),
    ],
)
def test_misuse_is_refused_at_once(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call(da.ones(4, dtype="i1"))


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 3,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


@pytest.mark.slow
def test_memory_follows_the_chunk_size(client):
    def peak():
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024

    def stall(block):
        if block[0] == MIB:
            time.sleep(2)  # the other workers must not run ahead and keep their blocks
        return block % 2

    def largest_sum(blocks):
        x = da.arange(blocks * MIB // 2, chunks=MIB // 2).map_blocks(stall, meta=np.zeros(0, int))
        return us.dask.reduce(us.dask.scan(x), "max").compute()

    # Imports and the first builds take memory too, and a small job may not reach every worker.
    client.run(lambda: us.dask.reduce(us.dask.scan(da.arange(4, chunks=2)), "max").compute(scheduler="sync"))
    assert largest_sum(2) == MIB // 2
    before, at_client = client.run(peak), peak()
    assert largest_sum(256) == 64 * MIB  # 1 GiB, in blocks of 4 MiB
    assert max(after - before[worker] for worker, after in client.run(peak).items()) < 128 * MIB
    assert peak() - at_client < 128 * MIB


@pytest.mark.slow
@pytest.mark.parametrize("recompute", [True, False])
def test_persisted_input(client, recompute):
    x = da.arange(100, chunks=7).persist()
    np.testing.assert_array_equal(us.dask.scan(x, recompute=recompute).compute(), np.arange(100).cumsum())


@pytest.mark.slow
def test_a_worker_is_killed_part_way(client, tmp_path):
    pytest.importorskip("numba")
    marker = tmp_path / "killed"

    def die_once(block):
        if block[0] == 25_000 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    x = da.arange(40_000, chunks=1000).map_blocks(die_once, meta=np.zeros(0, int))
    result = us.dask.scan(x, us.Op(lambda modulus, a, b: (a + b) % modulus, state=99_991)).compute()
    assert marker.exists()
    np.testing.assert_array_equal(result, np.arange(40_000).cumsum() % 99_991)
