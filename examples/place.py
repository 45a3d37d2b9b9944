"""Puts the examples' arrays on the CPU, or on the GPU if the program's argument is "cuda"."""

import sys
from typing import Any

import numpy as np
import upsweep as us


def put(values: Any, dtype: Any = np.float32) -> Any:
    array = np.array(values, dtype)
    return us.DeviceArray.from_numpy(array) if sys.argv[1:] == ["cuda"] else array


def get(array: Any) -> Any:
    return array.to_numpy() if isinstance(array, us.DeviceArray) else array
