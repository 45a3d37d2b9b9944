"""The programs of examples/, each against a serial reference that shares no logic with it."""

import csv
import importlib
import io
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import support
from numpy.testing import assert_allclose, assert_array_equal

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
PRINTED = {
    "csv_records": "[10, 16, 22]\n",
    "log_cumsum": "[[-inf, -inf, 0.0, 0.693], [1000.0, 1000.693, 1000.693, 1000.693]]\n",
    "moving_average": "[nan, 1.0, 1.0, 1.0, 1.0, 3.0]\n[5.0, 2.0]\n",
    "returns": "gamma 0.5: [[1.75, 1.5], [1.5, 1.0], [1.0, 1.0]]\n"
    "gamma 1: [[3.0, 2.0], [2.0, 1.0], [1.0, 1.0]]\n",
    "state_space": "h: [6.0, 4.0, 3.0, 2.5]\ngradient: [1.875, 1.75, 1.5, 1.0]\n",
    "variance": "columns: [4.0, 1.0]\nsegments: [1.0, nan, 9.0]\n",
}


@pytest.fixture
def example(monkeypatch):
    if not EXAMPLES.exists():
        pytest.skip("examples/ is not in this tree")
    pytest.importorskip("numba")
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module


def uniform(shape, seed):
    return np.random.default_rng(seed).random(shape, np.float32)


@pytest.mark.parametrize("name", PRINTED)
def test_example_prints(name, example, backend, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name] if backend.name == "numpy" else [name, "cuda"])
    runpy.run_path(EXAMPLES / f"{name}.py", run_name="__main__")
    assert capsys.readouterr().out == PRINTED[name]


def layer(dtype):
    """Inputs that forget slowly, so that a narrow accumulator would show, and their h and g in float64."""
    a, b = ((1 - uniform((3, 700, 40), 1) / 50).astype(dtype), uniform((3, 700, 40), 2).astype(dtype))
    start, wide = uniform((3, 40), 3), a.astype(float)
    h, g = b.astype(float), b.astype(float)
    for t in range(700):
        h[:, t] += wide[:, t] * (h[:, t - 1] if t else start)
    for t in reversed(range(699)):
        g[:, t] += wide[:, t + 1] * g[:, t + 1]
    return a, b, start, h, g


def test_state_space(example, backend):
    state_space = example("state_space")
    # The CUDA array interface has no bfloat16.
    dtype = pytest.importorskip("ml_dtypes").bfloat16 if backend.name == "numpy" else np.float16
    *inputs, h, g = layer(dtype)
    a, b, start = map(backend.put, inputs)
    for result, expected in (state_space.forward(a, b, start), h), (state_space.backward(a, b), g):
        assert result.dtype == dtype
        assert_allclose(backend.get(result).astype(float), expected, rtol=0.004)


@pytest.mark.gpu
def test_state_space_in_a_graph(example):
    torch = support.gpu_library("torch")
    *inputs, expected, _ = layer(pytest.importorskip("ml_dtypes").bfloat16)
    a, b, start = (torch.tensor(x.astype(np.float32), device="cuda") for x in inputs)
    later_b = torch.zeros_like(b, dtype=torch.bfloat16)
    graph, h = example("state_space").capture(a := a.bfloat16(), later_b, start)
    later_b.copy_(b)
    graph.replay()
    assert h.dtype == torch.bfloat16
    assert_allclose(h.double().cpu(), expected, rtol=0.004)


@pytest.mark.parametrize("gamma", [0.99, 0.5])
def test_returns(example, backend, gamma):
    reward, done = uniform((900, 70), 1), uniform((900, 70), 2) < 0.01
    expected = reward.astype(float)
    for t in reversed(range(899)):
        expected[t] += gamma * (1 - done[t]) * expected[t + 1]
    result = example("returns").returns(backend.put(reward), backend.put(done), gamma)
    assert_allclose(backend.get(result), expected, rtol=1e-4)


def test_moving_average(example, backend):
    x, keys = uniform(30000, 1), np.cumsum(uniform(30000, 2) < 0.005, dtype=np.int32) % 2
    x[uniform(30000, 3) < 0.3] = x[5000:7000] = np.nan
    expected, seen = [], []
    for i, value in enumerate(x):
        seen = [] if keys[i] != keys[i - 1] else seen
        seen = seen if np.isnan(value) else [value, *seen]
        weights = 0.9 ** np.arange(len(seen))
        expected.append(weights @ seen / weights.sum() if weights.sum() >= 2 else np.nan)

    average, put, results = example("moving_average").moving_average, backend.put, []
    carry = put(np.int32([0])), put(np.float32([1, 0, 0]))
    boundary = np.flatnonzero(np.diff(keys))[0] + 1
    for chunk in np.split(np.arange(30000), [boundary, 6000, 6001, 9000]):
        total = put(np.zeros(3, np.float32))
        means, carry = average(put(x[chunk]), put(keys[chunk]), 0.9, carry, total, least_weight=2)
        results.append(backend.get(means))
    assert_allclose(np.concatenate(results), expected, rtol=1e-4)


def test_log_cumsum(example, backend):
    x = 20 * uniform((5, 20000), 1)
    x[0], x[1, :9000], x[2, ::2], x[3, 100::7000], x[4, 15000] = -np.inf, -np.inf, 500, np.inf, np.nan
    with np.errstate(invalid="ignore"):
        expected = np.logaddexp.accumulate(x.astype(float), axis=1)
    assert_allclose(backend.get(example("log_cumsum").log_cumsum(backend.put(x))), expected, rtol=1e-4)


def test_variance(example, backend):
    """The mean is so large that a float32 sum of squares would lose every digit."""
    variance, put, x = example("variance").variance, backend.put, 1000 + uniform((3000, 33), 1)
    columns = variance(put(x), axis=0)
    assert_allclose(backend.get(columns), x.var(0, float), rtol=2e-3)
    offsets = np.array([0, 1, 1, 50, 70000, x.size])
    expected = [part.var(dtype=float) if part.size else np.nan for part in np.split(x.ravel(), offsets[1:-1])]
    segments = variance(put(x.ravel()), offsets=put(offsets))
    assert_allclose(backend.get(segments), expected, rtol=2e-3)


def test_csv_records(example, backend):
    text = "".join(np.random.default_rng(1).choice(list('aaab,,""\n'), 100000)) + 'a"\n"unfinished\n'
    lines = io.StringIO(text)
    ends = [lines.tell() for _ in csv.reader(lines)]
    module, put = example("csv_records"), backend.put
    data, count = np.frombuffer(text.encode(), np.uint8), put(np.int64([0]))
    lengths = module.record_lengths(put(data), put(module.TABLE), count)
    # The csv module also gives the record that the text ends inside.
    assert_array_equal(backend.get(lengths)[: backend.get(count)[0]], np.diff(ends[:-1], prepend=0))
