"""PyTorch, CuPy, numba and JAX. None of them is imported until one of its arrays is seen."""

from __future__ import annotations

import functools
import operator
import types
from collections.abc import Callable
from typing import Any

from . import _core, _native, _types
from ._layout import Order, Shape, dense_strides, inverse, reordered
from ._library import DESCRIBED_ARRAY, EXCHANGED_ARRAY, Allocator, Facts, Library, Reader, device_index
from ._protocols import CudaInterface, DLPack
from ._streams import LEGACY_STREAM
from ._types import Type


class Torch(Library):
    def __init__(self) -> None:
        import torch

        self._torch = torch
        capsule = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)  # since 2.10
        self.exchange = capsule if _native.can_exchange(capsule) else None

    def reader(self) -> Reader:
        tensor = self._torch.Tensor
        extras = (tensor.is_conj, tensor.is_neg, operator.attrgetter("requires_grad"))
        if self.exchange:
            return Reader(EXCHANGED_ARRAY, self.exchange, extras, self)
        return Reader(DESCRIBED_ARRAY, self._traits, extras, self)

    @staticmethod
    def _traits(tensor: Any) -> tuple[object, ...]:
        return tensor.data_ptr(), tuple(tensor.shape), tensor.stride(), tensor.dtype, tensor.device

    def inspect(self, array: Any) -> Facts:
        if array.requires_grad:
            raise ValueError("the tensor requires grad, and this call has no gradient: pass tensor.detach()")
        if array.is_conj() or array.is_neg():
            raise ValueError(
                "the tensor is a lazy conjugate or negation: use resolve_conj() or resolve_neg()"
            )
        if not (array.is_cuda or array.is_cpu):
            raise ValueError(f"the tensor is on {array.device}, not the CPU or an NVIDIA GPU")
        item = _types.from_dtype(array.dtype)
        strides = tuple(stride * item.size for stride in array.stride())
        return Facts(item, tuple(array.shape), strides, str(array.device) if array.is_cuda else _core.HOST)

    def allocator(self, item: Type, shape: Shape, order: Order, device: str) -> Allocator:
        if not item.is_scalar:
            raise TypeError(f"a tensor cannot hold {item}: use a tuple of dtypes, or give out=")
        torch = self._torch
        place = torch.device("cpu" if device == _core.HOST else device)
        strides = dense_strides(shape, 1, order)
        return functools.partial(
            torch.empty_strided, stride=strides, dtype=getattr(torch, item.kind), device=place
        )

    def current_stream(self, device: str) -> Callable[[], int]:
        return lambda: int(self._torch.cuda.current_stream(device).cuda_stream)

    def allocate_for(self, stream: int, device: str, allocate: Callable[[], Any]) -> Any:
        cuda = self._torch.cuda
        is_default = stream <= LEGACY_STREAM
        with cuda.stream(cuda.default_stream(device) if is_default else cuda.ExternalStream(stream, device)):
            return allocate()

    def sum_type(self, item: Type, algorithm: str) -> Type:
        return _types.INT64


class CuPy(Library):
    def __init__(self) -> None:
        import cupy

        self._cupy = cupy
        self._has_one_gpu = cupy.cuda.runtime.getDeviceCount() == 1

    def reader(self) -> Reader:
        traits = operator.attrgetter("data.ptr", "shape", "dtype", "strides")
        extras = () if self._has_one_gpu else (operator.attrgetter("data.device_id"),)
        return Reader(DESCRIBED_ARRAY, traits, extras, self)

    def inspect(self, array: Any) -> Facts:
        item = _types.from_device_dtype(array.dtype)
        return Facts(
            item, array.shape, array.strides, f"cuda:{array.data.device_id}", shares_gaps=item.has_gaps
        )

    def allocator(self, item: Type, shape: Shape, order: Order, device: str) -> Allocator:
        cuda, index = self._cupy.cuda, device_index(device)
        empty = functools.partial(self._cupy.ndarray, dtype=_types.to_numpy(item))
        if self._has_one_gpu and not order:
            return empty

        def empty_on_device(shape: Shape) -> Any:
            with cuda.Device(index):
                array = empty(reordered(shape, order))
            return array.transpose(inverse(order)) if order else array

        return empty_on_device

    def current_stream(self, device: str) -> Callable[[], int]:
        current, index = self._cupy.cuda.get_current_stream, device_index(device)
        return lambda: current(index).ptr

    def allocate_for(self, stream: int, device: str, allocate: Callable[[], Any]) -> Any:
        cuda = self._cupy.cuda
        if stream == self.current_stream(device)():
            return allocate()
        external = types.SimpleNamespace(__cuda_stream__=lambda: (0, stream))
        with cuda.Device(device_index(device)), cuda.Stream.from_external(external):
            return allocate()


class Numba(CudaInterface):
    allocates_any_order = True

    def __init__(self) -> None:
        from numba import cuda

        self._cuda = cuda

    def device(self, array: Any) -> str:
        return f"cuda:{int(self._cuda.get_current_device().id)}"

    def allocator(self, item: Type, shape: Shape, order: Order, device: str) -> Allocator:
        strides = dense_strides(shape, item.size, order) if order else None
        return functools.partial(self._cuda.device_array, dtype=_types.to_numpy(item), strides=strides)

    def allocate_for(self, stream: int, device: str, allocate: Callable[[], Any]) -> Any:
        array = allocate()
        return array if stream <= LEGACY_STREAM else array.bind(self._cuda.external_stream(stream))


class Jax(DLPack):
    """JAX shows no stream, so a call waits for its arrays and then for its own work."""

    def __init__(self) -> None:
        import jax

        self._jax = jax

    def reader(self) -> Reader:
        # The setting decides the types of results, and what `_zeros` gives for a 64-bit one.
        config = self._jax.config
        return super().reader()._replace(extras=(lambda _: config.jax_enable_x64,))

    def export(self, array: Any) -> tuple[int, Facts]:
        if isinstance(array, self._jax.core.Tracer):
            raise TypeError("the array is being traced by JAX: make the call outside jit, grad and vmap")
        address, facts = super().export(array.block_until_ready())
        return address, facts._replace(read_only=True, stream=None)

    def allocator(self, item: Type, shape: Shape, order: Order, device: str) -> Allocator:
        jax, dtype = self._jax, _types.to_numpy(item)
        if not item.is_scalar or jax.dtypes.canonicalize_dtype(dtype) != dtype:
            raise TypeError(f"JAX cannot hold {item} as it is configured: give dtype=")
        if device == _core.HOST:
            place = jax.local_devices(backend="cpu")[0]
        else:
            gpus = jax.local_devices(backend="gpu")
            (place,) = (gpu for gpu in gpus if gpu.local_hardware_id == device_index(device))
        return lambda shape: self._zeros(shape, dtype, place)()

    @functools.lru_cache(256)  # noqa: B019 (there is one instance)
    def _zeros(self, shape: Shape, dtype: Any, place: Any) -> Any:
        # Each call of a compiled function gives a buffer of its own, which nothing has read yet.
        jax = self._jax
        return jax.jit(
            lambda: jax.numpy.zeros(shape, dtype), out_shardings=jax.sharding.SingleDeviceSharding(place)
        )

    def sum_type(self, item: Type, algorithm: str) -> Type:
        if algorithm == "scan" and item != _types.BOOL:
            return item
        return _types.from_numpy(
            self._jax.dtypes.canonicalize_dtype(super().sum_type(item, algorithm).storage)
        )


@functools.cache
def _instance(library: type[Library]) -> Library:
    return library()


def library_of(kind: type) -> Library | None:
    """The library whose array type this is, or derives from."""
    known = {
        ("torch", "Tensor"): Torch,
        ("cupy", "ndarray"): CuPy,
        ("numba", "DeviceNDArrayBase"): Numba,
        ("jax", "Array"): Jax,
        ("jax", "Tracer"): Jax,
        ("jaxlib", "ArrayImpl"): Jax,
    }
    for base in kind.__mro__:
        if library := known.get((base.__module__.partition(".")[0], base.__name__)):
            return _instance(library)
    return None
