"""Tells the extension how to read each type of argument."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _frameworks, _native, _snapshot
from ._callbacks import Callbacks
from ._library import BY_IDENTITY, BY_SUBSTITUTE, DESCRIBED_ARRAY, NUMPY, Library, Reader
from ._op import Code, Op
from ._protocols import CUDA_INTERFACE, DLPACK
from ._streams import stream_handle
from ._types import Type
from .iterators import Iterator


def _as_dtype(fields: Any) -> str | None:
    """A list or a dict can only be a dtype. As any other argument it is refused later, by name."""
    try:
        return repr(np.dtype(fields))
    except (TypeError, ValueError):
        return None


_SUBSTITUTES: list[tuple[Any, Callable[[Any], object]]] = [
    (Op, operator.attrgetter(*Op.__slots__)),
    (Iterator, operator.attrgetter(*Iterator.__slots__)),
    (np.generic, lambda value: (value.dtype, value.tobytes())),
    (tuple, tuple),
    (list | dict, _as_dtype),
    (int | float | complex | str, repr),
]


def _choose(kind: type) -> Reader:
    if issubclass(kind, np.ndarray):
        if hasattr(kind, "mask"):
            raise TypeError("masked arrays are not supported")
        return NUMPY.reader()
    if library := _frameworks.library_of(kind):
        return library.reader()
    is_from_torch = kind.__module__ == "torch"
    if issubclass(kind, type | np.dtype | Type | Code | _snapshot.Snapshot) or (
        is_from_torch and kind.__name__ == "dtype"
    ):
        return Reader(BY_IDENTITY)
    if is_from_torch and kind.__name__ == "device":
        return Reader(BY_SUBSTITUTE, str)
    if _snapshot.is_function(kind):
        return Reader(BY_SUBSTITUTE, _snapshot.fingerprint)
    for bases, substitute in _SUBSTITUTES:
        if issubclass(kind, bases):
            return Reader(BY_SUBSTITUTE, substitute)
    if kind is Callbacks:
        return Reader(DESCRIBED_ARRAY, lambda user: (id(user), (), user.get is None, user.put is None))
    if issubclass(kind, Callable):  # type: ignore[arg-type]
        return Reader(BY_IDENTITY)  # for Op to refuse
    # The CUDA array interface may be an attribute of the instance alone.
    return (DLPACK if hasattr(kind, "__dlpack__") else CUDA_INTERFACE).reader()


class _Readers(dict[type, Reader]):
    def __missing__(self, kind: type) -> Reader:
        return self.setdefault(kind, _choose(kind))


_readers = _Readers()
_native.configure(_readers, _core.raise_error, stream_handle)


def library_of(value: object) -> Library | None:
    """None unless the value is an array."""
    return None if value is None or isinstance(value, bytes) else _readers[type(value)].library
