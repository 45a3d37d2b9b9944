"""Holds a result on a GPU when no array library is there to do so."""

from __future__ import annotations

import math
import weakref
from ctypes import byref, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._layout import Shape, checked_shape, dense_strides
from ._streams import LEGACY_STREAM

if TYPE_CHECKING:
    import numpy.typing as npt


class _Memory:
    def __init__(self, context: _core.Context, size: int) -> None:
        memory = c_void_p()
        _core.call("ups_context_alloc", context.handle, c_size_t(size), byref(memory))
        self.address = memory.value or 0
        weakref.finalize(self, _core.library.ups_context_release, context.handle, memory).atexit = False


class DeviceArray:
    """A C-ordered array on a GPU. Other libraries take it through the CUDA array interface."""

    __module__ = "upsweep"

    def __init__(self, shape: int | Shape, dtype: npt.DTypeLike, device: str = "cuda") -> None:
        self.shape, self.dtype = checked_shape(shape), np.dtype(dtype)
        if self.dtype.hasobject:
            raise TypeError("a DeviceArray cannot hold Python objects")
        if (size := math.prod(self.shape) * self.dtype.itemsize) >= 2**63:
            raise ValueError(f"the size of an array of shape {shape} overflows 63 bits")
        self._context = _core.context(device)
        if self._context.target == _core.HOST:
            raise ValueError("a DeviceArray lives on a GPU")
        self.device, self.stream = self._context.target, LEGACY_STREAM
        self._memory = _Memory(self._context, size)
        self._address = self._memory.address

    @classmethod
    def from_numpy(cls, array: npt.NDArray[Any], device: str = "cuda") -> DeviceArray:
        source = np.asarray(array, order="C")
        made = cls(source.shape, source.dtype, device)
        made._context.copy(made._address, source.ctypes.data, source.nbytes, made.stream)
        return made

    def to_numpy(self) -> npt.NDArray[Any]:
        """Waits for the work that produces the array, and copies it to the host."""
        result = np.empty(self.shape, self.dtype)
        self._context.copy(result.ctypes.data, self._address, result.nbytes, self.stream)
        return result

    def __getitem__(self, rows: slice) -> DeviceArray:
        """A view of consecutive rows."""
        if not isinstance(rows, slice) or rows.step not in (None, 1) or not self.shape:
            raise TypeError("a DeviceArray takes only a slice of consecutive rows")
        chosen = range(self.shape[0])[rows]
        view = object.__new__(DeviceArray)
        vars(view).update(vars(self))
        view.shape = (len(chosen), *self.shape[1:])
        view._address += chosen.start * dense_strides(self.shape, self.dtype.itemsize)[0]
        return view

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "data": (self._address if math.prod(self.shape) else 0, False),
            "shape": self.shape,
            "strides": None,
            "typestr": self.dtype.str,
            "descr": self.dtype.descr,
            "stream": self.stream,
        }

    def __repr__(self) -> str:
        return f"DeviceArray({self.shape}, {self.dtype}, {self.device!r})"
