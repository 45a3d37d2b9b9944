import gc
import os

import hypothesis
import pytest
import support

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_old_graphs(request):
    """Collecting an earlier test's PyTorch, CuPy or numba objects in the middle of a capture spoils it."""
    if request.node.get_closest_marker("gpu"):
        gc.collect()


@pytest.fixture(params=support.libraries("numpy", "device-gpu"))
def backend(request):
    """One kind of array for the CPU, and one for a GPU."""
    return support.library(request.param)


@pytest.fixture(
    params=support.libraries(
        "numpy", "torch-cpu", "jax-cpu", "device-gpu", "torch-gpu", "cupy-gpu", "numba-gpu", "jax-gpu"
    )
)
def library(request):
    return support.library(request.param)
