"""log(cumsum(exp(x))) along rows, with no overflow. `us.ops.logaddexp` is this operator, ready-made."""

import math
from typing import Any

import upsweep as us

from place import get, put


def log_add_exp(a: float, b: float) -> float:
    if a == b and math.isinf(a):  # their difference would be NaN
        return a
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


def log_cumsum(x: Any) -> Any:
    return us.scan(x, log_add_exp, axis=-1)


if __name__ == "__main__":
    x = put([[-math.inf, -math.inf, 0, 0], [1000, 1000, -math.inf, 0]], float)
    print(get(log_cumsum(x)).round(3).tolist())
