"""Lets the core call the Python functions of a callback iterator."""

from __future__ import annotations

import ctypes
import functools
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from ._types import Type
from ._values import pack


class _Failure(threading.local):
    """An exception cannot pass through the core, so it waits here for the run to return."""

    exception: BaseException | None = None


_failure = _Failure()


def raise_failure() -> None:
    exception, _failure.exception = _failure.exception, None
    if exception is not None:
        raise exception


class Callbacks:
    """The core's `user` pointer is the address of one of these."""

    def __init__(
        self, item: Type, get: Callable[[int], Any] | None, put: Callable[[int, Any], object] | None
    ) -> None:
        if item.storage.kind not in "biuf" or item.kind in ("float16", "bfloat16"):
            raise TypeError(
                f"a callback's dtype is bool, an integer, float32 or float64, not {item}: zip several"
            )
        self.get, self.put = get, put


@functools.cache
def trampolines(item: Type) -> tuple[Any, Any]:
    """The `get` and `put` that every callback iterator of a type shares, so that they share plans."""
    c_type = np.ctypeslib.as_ctypes_type(item.storage)

    def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            try:
                return function(*arguments) if _failure.exception is None else 0
            except BaseException as exception:
                _failure.exception = exception
                return 0

        return run

    def get(user: Any, index: int) -> Any:
        return c_type.from_buffer_copy(pack(user.get(index), item)).value

    def put(user: Any, index: int, value: Any) -> None:
        user.put(index, value)

    return (
        ctypes.CFUNCTYPE(c_type, ctypes.py_object, ctypes.c_uint64)(guarded(get)),
        ctypes.CFUNCTYPE(None, ctypes.py_object, ctypes.c_uint64, c_type)(guarded(put)),
    )
