"""Runs the Python examples of the README and the manual. Those of one page share their names."""

import re
from pathlib import Path

import pytest
import support

ROOT = Path(__file__).resolve().parents[3]


def examples(page):
    if not (ROOT / page).exists():
        pytest.skip(f"{page} is not in this tree")
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_examples(page):
    pytest.importorskip("numba")
    names = {"__name__": "example"}
    blocks = [block for block in examples(page) if "cuda" not in block and "dask" not in block]
    assert blocks
    for block in blocks:
        exec(block, names)


def test_dask_examples():
    pytest.importorskip("dask.array")
    (block,) = (block for block in examples("docs/python.md") if "dask" in block)
    exec(block, {})


@pytest.mark.gpu
def test_gpu_examples():
    support.gpu_library("torch")
    blocks = [
        block for page in ("docs/python.md", "README.md") for block in examples(page) if "cuda" in block
    ]
    assert blocks
    for block in blocks:
        exec(block, {})
