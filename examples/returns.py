"""Discounted returns, G[t] = reward[t] + gamma (1 - done[t]) G[t+1], over time x environments."""

from typing import Any

import numpy as np
import upsweep as us
from upsweep.iterators import discard, transform

from place import get, put


def step(gamma: float, reward: float, done: bool) -> tuple[Any, float]:
    return np.float32(0) if done else gamma, reward


def returns(reward: Any, done: Any, gamma: float) -> Any:
    """gamma is state, so a new value compiles nothing."""
    steps = transform((reward, done), us.Op(step, state=np.float32(gamma)), (np.float32, np.float32))
    _, discounted = us.scan(steps, us.ops.affine, axis=0, reverse=True, out=(discard, None))
    return discounted


if __name__ == "__main__":
    reward, done = put(np.ones((3, 2))), put([[0, 0], [0, 1], [0, 0]], bool)
    for gamma in (0.5, 1):
        print(f"gamma {gamma}:", get(returns(reward, done, gamma)).tolist())
