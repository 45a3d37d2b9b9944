"""The variance of each column or segment of float32 data, in one pass, by Welford's method."""

from typing import Any

import numpy as np
import upsweep as us
from upsweep.iterators import constant, output_transform

from place import get, put

MOMENTS = (np.int64, np.float32, np.float32)  # count, mean, sum of squared deviations


def finish(moments: tuple[int, float, float]) -> Any:
    return moments[2] / np.float32(moments[0])


def variance(x: Any, *, axis: int | None = None, offsets: Any = None) -> Any:
    """An empty segment gives NaN."""
    samples = (constant(1), x, constant(np.float32(0)))
    finished = output_transform(None, finish, MOMENTS, result=np.float32)
    # Each step divides, and an approximate quotient is close enough for a weight.
    return us.reduce(
        samples, us.ops.welford, axis=axis, offsets=offsets, init=(0, 0, 0), out=finished, fast_math=True
    )


if __name__ == "__main__":
    matrix = put([[1, 1e6 + 1], [5, 1e6 + 3]])
    print("columns:", get(variance(matrix, axis=0)).tolist())
    series, offsets = put([1, 3, 2, 8]), put([0, 2, 2, 4], np.int64)
    print("segments:", get(variance(series, offsets=offsets)).tolist())
