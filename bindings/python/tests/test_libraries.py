"""Each array library's arrays go in, and come back as the same kind."""

import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import support
from support import IS_EVEN, random

import upsweep as us
from upsweep import iterators as it

X = random((30, 70))
STRIDED = support.libraries("torch-cpu", "torch-gpu", "cupy-gpu")


def test_algorithms(library):
    for _ in range(2):  # the second round replays the first
        x = library.put(X)
        library.check(us.scan(x, dtype="int32"), np.cumsum(X))
        library.check(us.scan(x, axis=0, dtype="int32"), np.cumsum(X, 0))
        library.check(us.reduce(x, "max"), X.max())
        library.check(us.partition(x, IS_EVEN), (X[X % 2 == 0], X[X % 2 == 1]))
        library.check(x, X)


def test_any_array_of_a_job_decides_the_kind_of_its_result(library):
    ones, keys = it.constant(1, "int32", shape=3), library.put(np.array([4, 4, 5], np.int32))
    for _ in range(2):
        library.check(us.scan(ones, keys=keys, dtype="int32"), [1, 2, 1])
        library.check(us.reduce(ones, "max", init=keys[2:]), 5)


def test_lengths_vary_from_call_to_call(library):
    for row in (X[0, :5], X[1], X[2, :3], X[3, :2]):
        x = library.put(row)
        library.check(us.scan(x, dtype="int32"), np.cumsum(row))
        library.check(us.partition(x, IS_EVEN), (row[row % 2 == 0], row[row % 2 == 1]))


def test_empty_arrays(library):
    x = library.put(np.zeros(0, np.int32))
    library.check(us.scan(x, dtype="int32"), np.zeros(0))
    library.check(us.reduce(x, "max", init=4), 4)
    library.check(us.partition(library.put(np.array([1], np.int32)), IS_EVEN), (np.zeros(0), [1]))


def test_results_do_not_share_memory(library):
    results = [us.reduce(library.put(X + i), "max") for i in range(3)]
    library.check(tuple(results), tuple(X.max() + i for i in range(3)))


@pytest.mark.parametrize("dtype", [bool, np.uint8])
def test_sums_widen_as_the_librarys_do(library, dtype):
    x = library.put(np.ones(3, dtype))
    own = x if hasattr(x, "cumsum") else library.get(x)
    assert us.scan(x).dtype == own.cumsum(0).dtype
    assert us.reduce(x).dtype == own.sum().dtype


@pytest.mark.parametrize("name", STRIDED)
def test_views(name):
    library = support.library(name)
    x = library.put(X)
    for view in (lambda a: a.T, lambda a: a[1::2, 3:60:5]):
        library.check(us.scan(view(x), axis=0, dtype="int32"), np.cumsum(view(X), 0))
    cube = X.reshape(5, 6, 70)
    rotated = x.reshape(cube.shape).swapaxes(0, 1).swapaxes(1, 2)
    library.check(us.scan(rotated, axis=1, dtype="int32"), np.cumsum(cube.transpose(1, 2, 0), 1))
    us.scan(x[:, 0], out=x[:, 1])
    library.check(x[:, 1], np.cumsum(X[:, 0]))


@pytest.mark.parametrize("name", STRIDED[:2])
def test_torch(name):
    device = support.library(name).put(X).device
    torch = pytest.importorskip("torch")
    ones = torch.ones((), dtype=torch.bfloat16, device=device).expand(512)
    assert torch.equal(us.reduce(ones), ones.sum())
    x = torch.ones(3, device=device)
    assert us.scan(x).tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="requires grad"):
        us.scan(x.requires_grad_())
    z = torch.ones(3, dtype=torch.complex64, device=device)
    for eager, lazy in ((z, z.conj()), (z.imag, z.conj().imag)):
        us.scan(eager)  # whose launch must not be replayed for the other
        with pytest.raises(ValueError, match="resolve"):
            us.scan(lazy)
    with pytest.raises(TypeError, match="dense"):
        us.scan(x.detach().to_sparse())


def test_torchs_bfloat16_needs_no_ml_dtypes(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    sums = us.transform((torch.ones(2, dtype=torch.bfloat16), torch.ones(2)), "add")
    assert (sums.dtype, sums.tolist()) == (torch.float32, [2, 2])


def test_torch_from_before_the_exchange_api():
    pytest.importorskip("torch")
    code = """import torch, upsweep
torch.Tensor.__dlpack_c_exchange_api__ = None
print([upsweep.scan(torch.arange(size)[::2]).tolist() for size in (5, 7)])"""
    assert support.run_python(code) == "[[0, 2, 6], [0, 2, 6, 12]]"


@pytest.mark.parametrize("name", support.libraries("jax-cpu", "jax-gpu"))
def test_jax_arrays_are_never_written_or_traced(name):
    x = support.library(name).put(X)
    with pytest.raises(ValueError, match="read-only"):
        us.scan(x, out=x)
    with pytest.raises(TypeError, match="traced"):
        pytest.importorskip("jax").jit(us.scan)(x)


@pytest.mark.parametrize("name", support.libraries("jax-cpu", "jax-gpu"))
def test_jax_switches_its_64_bit_types_between_calls(name):
    library = support.library(name)
    x = library.put(X)
    for dtype in (np.int64, np.int32, np.int64):
        with pytest.importorskip("jax").enable_x64(dtype is np.int64):
            sums = us.reduce(x, axis=0)
        np.testing.assert_array_equal(library.get(sums), X.sum(0, dtype), strict=True)


class DLPackOnly:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldDLPack(DLPackOnly):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("wrapper", [DLPackOnly, OldDLPack])
def test_dlpack_alone(wrapper):
    np.testing.assert_array_equal(us.scan(wrapper(X[::-2].T), axis=1), np.cumsum(X[::-2].T, 1))


@pytest.mark.gpu
def test_dlpack_alone_on_a_gpu():
    x = support.library("cupy-gpu").put(X)[::-1]
    np.testing.assert_array_equal(us.scan(DLPackOnly(x)).to_numpy(), np.cumsum(X[::-1]))


class Interface:
    """Has the CUDA array interface alone, with the given entries changed."""

    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


@pytest.mark.gpu
def test_cuda_array_interface_alone():
    library = support.library("device-gpu")
    x = library.put(X)
    library.check(us.scan(Interface(x, shape=(70, 30), strides=(4, 280)), axis=1), np.cumsum(X.T, 1))
    records = np.zeros(3, np.dtype([("a", "i1"), ("b", "i4")], align=True))
    records["b"] = 2
    assert us.scan(Interface(library.put(records))).to_numpy().tolist() == [(0, 2), (0, 4), (0, 6)]
    whole = library.put(np.full(3, 7, "i1,i1,i2,i4"))
    us.scan(library.put(records), out=Interface(whole, descr=records.dtype.descr))
    assert whole.to_numpy().tolist() == [(0, 7, 7, 2), (0, 7, 7, 4), (0, 7, 7, 6)]
    with pytest.raises(ValueError, match="read-only"):
        us.scan(x, out=Interface(x, data=(x.__cuda_array_interface__["data"][0], True)))
    with pytest.raises(TypeError, match="byte-swapped"):
        us.scan(Interface(x, typestr=">i4", descr=None))
    with pytest.raises(TypeError, match="masked"):
        us.scan(Interface(x, mask=x))
    with pytest.raises(ValueError, match="out is on the device host"):
        us.scan(x, out=X.copy())


@pytest.mark.parametrize("shift", [0, 1], ids=["aligned", "unaligned"])
@pytest.mark.parametrize("formats", ["i4,i4,i4", "i4,i4,i8", ">i4,>i4,>i8"])
def test_a_view_of_some_fields_leaves_the_others_alone(formats, shift):
    records = np.frombuffer(bytearray(shift + 4 * np.dtype(formats).itemsize), formats, offset=shift)
    records["f1"] = 77
    view = records[["f0", "f2"]]
    x = np.ones(4, view.dtype)
    us.scan(x, out=np.zeros(4, view.dtype))  # the same but for whose the gaps are
    us.scan(x, out=view)
    assert records.tolist() == [(i, 77, i) for i in range(1, 5)]


def test_renamed_fields():
    x = np.ones(2, "i4,i4")
    for x.dtype.names in (("a", "b"), ("b", "a")):
        assert us.scan(x).dtype == x.dtype


@pytest.mark.filterwarnings("error")
def test_arrays_that_numpy_broadcast_together():
    np.testing.assert_array_equal(us.reduce(np.broadcast_arrays(X[0], X)[0], axis=0), 30 * X[0])


def test_no_array_is_kept_alive():
    x = X.copy()
    references = [weakref.ref(x), weakref.ref(us.scan(x, "min")), weakref.ref(us.select(x, IS_EVEN).base)]
    plan = us.plan(us.scan, x, out=x)
    plan(x, out=x)
    del x
    gc.collect()
    assert [reference() for reference in references] == [None] * 3


def test_one_array_twice_is_not_two_arrays():
    a, b = np.array([1, 2]), np.array([10, 20])
    assert us.transform((a, a), "add").tolist() == [2, 4]
    assert us.transform((a, b), "add").tolist() == [11, 22]


def test_threads_with_more_shapes_than_are_remembered():
    with ThreadPoolExecutor(4) as pool:
        sums = list(pool.map(lambda size: int(us.reduce(X.reshape(1, -1)[:, :size])), [*range(1500)] * 2))
    assert sums == [0, *np.cumsum(X)[:1499]] * 2
