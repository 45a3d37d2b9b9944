"""Compiles the benchmarks' CUDA code into build/bench."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
BUILT = SOURCES.parent / "build" / "bench"
HARNESS = BUILT / "harness.so"
CUB_TOOLKIT = BUILT / "cub_toolkit.so"
CUB_NEWEST = BUILT / "cub_newest.so"


def _compile(source: str, library: Path, *flags: str) -> None:
    print(f"compiling {library}", file=sys.stderr)
    command = [os.environ.get("NVCC", "nvcc"), f"-arch={os.environ.get('BENCH_ARCH', 'sm_90')}"]
    command += ["-std=c++17", "-O3", "--extended-lambda", "-shared", "-Xcompiler=-fPIC,-fvisibility=hidden"]
    command += ["-Xfatbin=-compress-all", "-Xlinker=--exclude-libs=ALL,--strip-all"]
    command += [*flags, str(SOURCES / source), "-o", str(library)]
    subprocess.run(command, check=True)


def _newest_cub_headers(download: Path) -> str:
    if "CCCL_INCLUDE" in os.environ:
        return os.environ["CCCL_INCLUDE"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(download)]
    subprocess.run([*pip, "cuda-cccl"], check=True)
    return str(download / "cuda/cccl/headers/include")


def build(*, refresh: bool) -> None:
    """Compiles what is missing and, with `refresh`, what is older than its sources."""

    def is_due(library: Path, *sources: str) -> bool:
        if not library.exists():
            return True
        return refresh and any((SOURCES / name).stat().st_mtime > library.stat().st_mtime for name in sources)

    BUILT.mkdir(parents=True, exist_ok=True)
    if is_due(HARNESS, "harness.cu", "job.h"):
        _compile("harness.cu", HARNESS, f"-I{SOURCES.parent / 'include'}")
    cub_sources = ("cub.cu", "sweep.cuh", "job.h", "operators.h")
    if is_due(CUB_TOOLKIT, *cub_sources):
        _compile("cub.cu", CUB_TOOLKIT)
    if is_due(CUB_NEWEST, *cub_sources):
        with tempfile.TemporaryDirectory() as download:
            _compile("cub.cu", CUB_NEWEST, f"-I{_newest_cub_headers(Path(download))}")
