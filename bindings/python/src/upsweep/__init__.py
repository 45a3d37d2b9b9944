"""Scan, reduce, partition and difference with your own operators, on NVIDIA GPUs and on the CPU."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from . import _core, iterators, ops
from ._device_array import DeviceArray
from ._errors import Error
from ._functions import (
    adjacent_difference,
    for_each,
    partition,
    reduce,
    scan,
    select,
    transform,
    unique_by_key,
)
from ._op import Op
from ._plan import Plan, plan

__all__ = [
    "DeviceArray", "Error", "Op", "Plan", "adjacent_difference", "for_each", "info", "iterators", "ops",
    "partition", "plan", "reduce", "scan", "select", "transform", "unique_by_key",
]  # fmt: skip

_number: int = _core.library.ups_version()
__version__ = f"{_number // 10000}.{_number // 100 % 100}.{_number % 100}"


def info(device: str | None = None) -> dict[str, str]:
    """The core's version, and the target and name of a device: by default the first GPU, or else the CPU."""
    context = _core.context(device)
    return {"version": __version__, "target": context.target, "device": context.device_name}


if TYPE_CHECKING:
    import upsweep.dask  # noqa: F401
else:

    def __getattr__(name: str) -> Any:
        if name == "dask":
            return importlib.import_module(".dask", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
