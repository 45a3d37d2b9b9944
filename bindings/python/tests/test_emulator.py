"""With no GPU, runs some of the GPU tests on the emulator that scripts/check builds."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
EMULATOR = TESTS.parents[2] / "build/tests/emulator"
CHOSEN = "interface or device-gpu and (empty_arrays or host_array)"


@pytest.mark.slow
def test_on_the_emulator():
    if not (EMULATOR / "libcuda.so.1").exists():
        pytest.skip("the emulator is not built")
    # Its kernels are sanitized, and Python is not.
    runtimes = [
        subprocess.check_output(["c++", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    environment = os.environ | {
        "LD_PRELOAD": " ".join(runtimes),
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:detect_stack_use_after_return=0",
        "UPSWEEP_CUDA_DRIVER": str(EMULATOR / "libcuda.so.1"),
        "UPSWEEP_CUDA_PATH": str(EMULATOR),
        "UPSWEEP_TEST_REQUIRE_GPU": "1",
    }
    files = [TESTS / f"test_{name}.py" for name in ("algorithms", "libraries")]
    subprocess.run([sys.executable, "-m", "pytest", "-qs", "-k", CHOSEN, *files], check=True, env=environment)
