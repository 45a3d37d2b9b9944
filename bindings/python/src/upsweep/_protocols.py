"""Arrays that are known only through the CUDA array interface or DLPack."""

from __future__ import annotations

import functools
from collections.abc import Callable
from ctypes import c_int64
from typing import Any

import numpy as np

from . import _core, _native, _types
from ._device_array import DeviceArray
from ._layout import Order, Shape, dense_strides
from ._library import DESCRIBED_ARRAY, NUMPY, Allocator, Facts, Library, Reader
from ._streams import LEGACY_STREAM
from ._types import Type

_DLPACK_FAMILIES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_DLPACK_BOOL = (6, 8, 1)
_DLPACK_HOSTS, _DLPACK_GPUS = (1, 3), (2, 13)  # plain and pinned; plain and managed


class Protocol(Library):
    """Results are NumPy arrays on the CPU, and DeviceArray on a GPU."""

    allocates_any_order = False

    def export(self, array: Any) -> tuple[int, Facts]:
        raise NotImplementedError

    def traits(self, array: Any) -> tuple[object, ...]:
        address, facts = self.export(array)
        return address, facts.shape, *facts._replace(shape=())

    def reader(self) -> Reader:
        return Reader(DESCRIBED_ARRAY, self.traits, (), self)

    def inspect(self, array: Any) -> Facts:
        return self.export(array)[1]

    def allocator(self, item: Type, shape: Shape, order: Order, device: str) -> Allocator:
        if device == _core.HOST:
            return NUMPY.allocator(item, shape, order, device)
        return functools.partial(DeviceArray, dtype=_types.to_numpy(item), device=device)

    def allocate_for(self, stream: int, device: str, allocate: Callable[[], Any]) -> Any:
        array = allocate()
        if isinstance(array, DeviceArray):
            array.stream = stream or LEGACY_STREAM
        return array


class CudaInterface(Protocol):
    def export(self, array: Any) -> tuple[int, Facts]:
        interface = getattr(array, "__cuda_array_interface__", None)
        if interface is None:
            name = f"{type(array).__module__}.{type(array).__name__}".removeprefix("builtins.")
            raise TypeError(f"{name} is not an array in memory, an iterator, an operator or a value")
        if interface.get("mask") is not None:
            raise TypeError("masked arrays are not supported")
        if interface.get("stream") == 0:
            raise ValueError("the CUDA array interface forbids a stream of 0")
        item = _types.from_device_dtype(self._dtype(array, interface))
        shape = tuple(map(int, interface["shape"]))
        strides = tuple(map(int, interface.get("strides") or dense_strides(shape, item.size)))
        address, read_only = interface["data"]
        facts = Facts(item, shape, strides, self.device(array), bool(read_only), interface.get("stream"))
        return address, facts._replace(shares_gaps=item.has_gaps and not isinstance(array, DeviceArray))

    def device(self, array: Any) -> str | None:
        return array.device if isinstance(array, DeviceArray) else None

    @staticmethod
    def _dtype(array: Any, interface: dict[str, Any]) -> np.dtype[Any]:
        # The interface has no name for bfloat16, and some libraries leave a struct's fields out of it.
        if isinstance(dtype := getattr(array, "dtype", None), np.dtype):
            return dtype
        fields = interface.get("descr") or [("", "")]
        has_fields = any(field[0] for field in fields)
        return np.lib.format.descr_to_dtype(fields if has_fields else interface["typestr"])


class DLPack(Protocol):
    """With no stream named, an export is ready on the legacy default stream."""

    is_synchronous = True

    def export(self, array: Any) -> tuple[int, Facts]:
        try:
            capsule = self._capsule(array)
        except BufferError as error:
            raise ValueError(f"the array cannot be exported through DLPack: {error}") from error
        address, (kind, index), dtype, shape, steps, read_only = _native.read_capsule(capsule)
        if kind not in _DLPACK_HOSTS + _DLPACK_GPUS:
            raise ValueError(f"the array is on DLPack device type {kind}, not the CPU or an NVIDIA GPU")
        code, bits, lanes = dtype
        name = (
            f"{_DLPACK_FAMILIES[code]}{bits}"
            if code in _DLPACK_FAMILIES and lanes == 1
            else f"DLPack {dtype}"
        )
        item = _types.BOOL if dtype == _DLPACK_BOOL else _types.scalar(name)
        # CuPy divides a negative stride by the item's size as if it were unsigned, which wrapping undoes.
        strides = (
            tuple(c_int64(s * item.size).value for s in steps) if steps else dense_strides(shape, item.size)
        )
        if kind in _DLPACK_HOSTS:
            return address, Facts(item, shape, strides, _core.HOST, read_only)
        return address, Facts(item, shape, strides, f"cuda:{index}", read_only, LEGACY_STREAM)

    @staticmethod
    def _capsule(array: Any) -> object:
        try:
            return array.__dlpack__(max_version=(1, 0), copy=False)
        except TypeError:  # a producer from before DLPack 1.0
            return array.__dlpack__()


CUDA_INTERFACE, DLPACK = CudaInterface(), DLPack()
