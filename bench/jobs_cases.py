"""The data of each job in examples/, our call, and the fastest ways known to us in the array libraries."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))
torch, jax, jnp = map(importlib.import_module, ("torch", "jax", "jax.numpy"))
csv_records, log_cumsum, moving_average, returns, state_space, variance = map(
    importlib.import_module,
    ("csv_records", "log_cumsum", "moving_average", "returns", "state_space", "variance"),
)

ITEMS = 1 << 26
GAMMA, DECAY = 0.99, 0.9


class Job(NamedTuple):
    """A peer's name starts with its library's, and it takes the inputs as that library's arrays."""

    inputs: list[Any]
    ours: Callable[..., Any]
    peers: dict[str, Callable[..., Any]]
    tolerance: float = 1e-4


def _uniform(shape: int | tuple[int, ...], seed: int) -> Any:
    return np.random.default_rng(seed).random(shape, np.float32)


def _affine_scan(a: Any, *terms: Any, axis: int = 0, reverse: bool = False) -> Any:
    """Solves h = a h + b for each b of `terms`, and returns the products of a first."""

    def compose(left: Any, right: Any) -> Any:
        return left[0] * right[0], *(x * right[0] + y for x, y in zip(left[1:], right[1:], strict=True))

    return jax.lax.associative_scan(compose, (a, *terms), reverse, axis)


def _layer(seed: int) -> Any:
    return _uniform((8, ITEMS // 8 // 2048, 2048), seed).astype(jnp.bfloat16)


def state_space_forward() -> Job:
    def in_jax(a: Any, b: Any, start: Any) -> Any:
        gain, h = _affine_scan(a.astype("float32"), b.astype("float32"), axis=1)
        return (gain * start[:, None] + h).astype(b.dtype)

    return Job([_layer(1), _layer(2), _uniform((8, 2048), 3)], state_space.forward, {"jax": in_jax}, 0.01)


def state_space_backward() -> Job:
    def in_jax(a: Any, dh: Any) -> Any:
        following = jnp.roll(a, -1, axis=1).astype("float32")
        return _affine_scan(following, dh.astype("float32"), axis=1, reverse=True)[1].astype(dh.dtype)

    return Job([_layer(1), _layer(2)], state_space.backward, {"jax": in_jax}, 0.01)


def discounted_returns() -> Job:
    def in_jax(reward: Any, done: Any) -> Any:
        return _affine_scan(jnp.where(done, 0, np.float32(GAMMA)), reward, reverse=True)[1]

    def in_a_loop(reward: Any, done: Any) -> Any:
        def step(later: Any, now: Any) -> Any:
            return (now[0] + jnp.where(now[1], 0, GAMMA * later),) * 2

        return jax.lax.scan(step, jnp.zeros_like(reward[0]), (reward, done), reverse=True, unroll=16)[1]

    shape = (1024, ITEMS // 1024)
    inputs = [_uniform(shape, 1), _uniform(shape, 2) < 0.01]
    return Job(
        inputs, functools.partial(returns.returns, gamma=GAMMA), {"jax": in_jax, "jax-loop": in_a_loop}
    )


def average_by_group() -> Job:
    def ours(x: Any, keys: Any, *carry: Any) -> Any:
        return moving_average.moving_average(x, keys, DECAY, carry, x.new_empty(3))[0]

    def in_jax(x: Any, keys: Any, last_key: Any, last: Any) -> Any:
        is_gap, continues = jnp.isnan(x), keys == jnp.concatenate([last_key, keys[:-1]])
        left = jnp.where(is_gap, 1, np.float32(DECAY)) * continues
        left, total, weight = _affine_scan(left, jnp.where(is_gap, 0, x), (~is_gap).astype(x.dtype))
        return (left * last[1] + total) / (left * last[2] + weight)

    x, keys = _uniform(ITEMS, 1), np.cumsum(_uniform(ITEMS, 2) < 0.001, dtype=np.int32)
    x[x < 0.1] = np.nan
    return Job([x, keys, keys[:1], np.array([1, 3, 2], np.float32)], ours, {"jax": in_jax})


def log_domain_sum() -> Job:
    x = 20 * _uniform((ITEMS // 8192, 8192), 1) - 10
    x[:, :3] = -np.inf
    peers = {"torch": lambda x: x.logcumsumexp(1), "jax": lambda x: jax.lax.cumlogsumexp(x, 1)}
    return Job([x], log_cumsum.log_cumsum, peers)


def column_variance() -> Job:
    peers = {"torch": lambda x: x.var(0, correction=0), "jax": lambda x: x.var(0), "cupy": lambda x: x.var(0)}
    return Job(
        [100 + _uniform((ITEMS // 1024, 1024), 1)], functools.partial(variance.variance, axis=0), peers
    )


def segment_variance() -> Job:
    def ours(x: Any, offsets: Any) -> Any:
        return variance.variance(x, offsets=offsets)

    def in_torch(x: Any, offsets: Any) -> Any:
        mean = functools.partial(torch.segment_reduce, reduce="mean", offsets=offsets, unsafe=True)
        return mean((x - mean(x).repeat_interleave(offsets.diff(), output_size=len(x))).square_())

    def in_jax(x: Any, offsets: Any) -> Any:
        counts = jnp.diff(offsets).astype("int32")
        ids = jnp.zeros(len(x), "int32").at[offsets[1:-1]].add(1).cumsum(dtype="int32")

        def mean(values: Any) -> Any:
            return jax.ops.segment_sum(values, ids, len(counts), indices_are_sorted=True) / counts

        return mean((x - mean(x)[ids]) ** 2)

    offsets = np.r_[0, 1 + np.flatnonzero(_uniform(ITEMS - 1, 2) < 0.001), ITEMS]
    return Job([100 + _uniform(ITEMS, 1), offsets], ours, {"torch": in_torch, "jax": in_jax})


def record_lengths() -> Job:
    """The peers only count quotes, which is less work, and right if no plain field holds one."""

    def ours(text: Any, table: Any) -> Any:
        return csv_records.record_lengths(text, table, text.new_empty(1, dtype=torch.int64))

    def in_torch(text: Any, table: Any) -> Any:
        quotes = (text == ord('"')).view(torch.uint8).cumsum(0, dtype=torch.uint8)
        ends = (text == ord("\n")).logical_and_(quotes.bitwise_and_(1) == 0).nonzero().flatten()
        return ends.diff(prepend=ends.new_full((1,), -1))

    def in_jax(text: Any, table: Any) -> Any:
        quotes = (text == ord('"')).cumsum(dtype="uint8")
        ends = jnp.flatnonzero((text == ord("\n")) & (quotes & 1 == 0), size=records)
        return jnp.diff(ends, prepend=-1)

    fields = np.random.default_rng(1).choice(
        ["", "31415926", "plain words", '"two\nlines, ""quoted"""'], (4096, 8)
    )
    sample = np.frombuffer("".join(",".join(row) + "\n" for row in fields).encode(), np.uint8)
    repeats = 4 * ITEMS // len(sample)
    records = repeats * len(fields)
    return Job([np.tile(sample, repeats), csv_records.TABLE], ours, {"torch": in_torch, "jax": in_jax}, 0)


JOBS = {
    "state space": state_space_forward,
    "state space, gradient": state_space_backward,
    "discounted returns": discounted_returns,
    "moving average": average_by_group,
    "log cumsum": log_domain_sum,
    "variance of columns": column_variance,
    "variance of segments": segment_variance,
    "CSV records": record_lengths,
}
