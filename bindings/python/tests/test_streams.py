"""Work is ordered with the array library's, and captures into its graphs."""

import numpy as np
import pytest
from support import gpu_library

import upsweep as us

pytestmark = pytest.mark.gpu

SIZE = 1 << 16
SUMS = np.arange(1, SIZE + 1, dtype=np.float32)
DELAY_CYCLES = 100_000_000


@pytest.fixture
def torch():
    return gpu_library("torch")


def late_ones(torch, stream):
    """A tensor that holds zeros until `stream` has been through a long delay."""
    x = torch.zeros(SIZE, device="cuda")
    us.scan(x)  # so that no build hides the delay
    x.fill_(0)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(DELAY_CYCLES)
        x.fill_(1)
    return x


def test_torch_current_stream(torch):
    stream = torch.cuda.Stream()
    x = late_ones(torch, stream)
    with torch.cuda.stream(stream):
        np.testing.assert_array_equal(us.scan(x).cpu(), SUMS)


@pytest.mark.parametrize("as_handle", [False, True])
def test_torch_given_stream(torch, as_handle):
    stream, out = torch.cuda.Stream(), torch.empty(SIZE, device="cuda")
    x, given = late_ones(torch, stream), stream.cuda_stream if as_handle else stream
    results = us.scan(x, out=out, stream=given), us.scan(x, stream=given)
    stream.synchronize()
    for result in results:
        np.testing.assert_array_equal(result.cpu(), SUMS)


def test_torch_graph(torch):
    x = torch.zeros(SIZE, device="cuda")
    kept, count = torch.empty_like(x), torch.zeros((), dtype=torch.int64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        sums = us.scan(x)
        us.select(sums, sums > 10, out=kept, count=count)
        total = us.reduce(kept, "max", init=0, length=count)
    for value in (1, 2):
        x.fill_(value)
        graph.replay()
        np.testing.assert_array_equal(sums.cpu(), value * SUMS)
        assert (count.item(), total.item()) == (SIZE - 10 // value, value * SIZE)


@pytest.mark.parametrize("given", [False, True])
def test_cupy_streams(torch, given):
    cupy, stream = gpu_library("cupy"), torch.cuda.Stream()
    x = late_ones(torch, stream)
    memory = cupy.cuda.UnownedMemory(x.data_ptr(), 4 * SIZE, x, 0)
    x = cupy.ndarray(SIZE, np.float32, cupy.cuda.MemoryPointer(memory, 0))
    if given:
        result = us.scan(x, stream=stream)
    else:
        with cupy.cuda.Stream.from_external(stream):
            result = us.scan(x)
    stream.synchronize()
    np.testing.assert_array_equal(result.get(), SUMS)


def test_cupy_graph():
    cupy = gpu_library("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, out = cupy.zeros(SIZE, np.float32), cupy.empty(SIZE, np.float32)
        stream.begin_capture()
        us.scan(x, out=out)
        graph = stream.end_capture()
        for value in (1, 2):
            x.fill(value)
            graph.launch(stream)
            np.testing.assert_array_equal(out.get(), value * SUMS)


def test_numba_array_bound_to_a_stream(torch):
    cuda, stream = gpu_library("numba.cuda"), torch.cuda.Stream()
    bound_to = cuda.external_stream(stream.cuda_stream)
    tensor = late_ones(torch, stream)
    result = us.scan(cuda.as_cuda_array(tensor, sync=False).bind(bound_to))
    assert int(result.stream) == stream.cuda_stream
    on_host = result.copy_to_host()
    stream.synchronize()
    np.testing.assert_array_equal(on_host, SUMS)


def test_libraries_on_different_streams(torch):
    cupy, stream = gpu_library("cupy"), torch.cuda.Stream()
    with cupy.cuda.Stream(non_blocking=True):
        out = cupy.zeros(SIZE, np.float32)
        x = late_ones(torch, stream)
        with torch.cuda.stream(stream):
            us.scan(x, out=out)
        np.testing.assert_array_equal(out.get(), SUMS)
