"""An exponentially weighted mean of each run of equal keys, which skips NaN and takes its data in chunks."""

import math
from typing import Any

import numpy as np
import upsweep as us
from upsweep.iterators import counting, output_transform, transform

from place import get, put

Window = tuple[Any, Any, Any]  # what is left of earlier weights, the weighted sum, the sum of weights
WINDOW = (np.float32,) * 3


def join(earlier: Window, later: Window) -> Window:
    left = later[0]
    return earlier[0] * left, earlier[1] * left + later[1], earlier[2] * left + later[2]


def enter(state: Any, index: int, x: float) -> Window:
    decay, keys, last_key, last = state
    zero, one = np.float32(0), np.float32(1)
    window = (one, zero, zero) if math.isnan(x) else (decay, x, one)
    # The carry is joined here because the scan's `init` would start every group.
    if index == 0 and keys[0] == last_key[0]:
        return join((last[0], last[1], last[2]), window)
    return window


def mean(least_weight: float, window: Window) -> Any:
    return window[1] / window[2] if window[2] >= least_weight else np.float32(math.nan)


def moving_average(x: Any, keys: Any, decay: float, carry: Any, total: Any, least_weight: float = 1) -> Any:
    """One chunk's means, and the next carry: its last key, and its last window, stored in `total`."""
    windows = transform((counting(), x), us.Op(enter, state=(np.float32(decay), keys, *carry)), WINDOW)
    finish = output_transform(None, us.Op(mean, state=np.float32(least_weight)), result=np.float32)
    means = us.scan(windows, join, keys=keys, out=finish, total=(total[:1], total[1:2], total[2:]))
    return means, (keys[-1:], total)


if __name__ == "__main__":
    carry = put([0], np.int32), put([1, 0, 0])
    for x, keys in ([math.nan, 1, math.nan, 1, 1, 3], [7, 7, 7, 7, 7, 8]), ([6, 2], [8, 9]):
        means, carry = moving_average(put(x), put(keys, np.int32), 0.5, carry, put(np.zeros(3)))
        print(get(means).tolist())
