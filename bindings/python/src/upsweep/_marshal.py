"""numba intrinsics that move items between the core's memory layout and numba's values, on either backend."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np import numpy_support

from . import _types
from ._types import Type


def _numba_type(item: Type, as_tuples: bool = False) -> Any:
    """`as_tuples` takes records apart too."""
    if item.is_view:
        element = item.parts[0]
        # Records in an array stay where they are, packed or not.
        element_type = numba.from_dtype(element.storage) if element.parts else _numba_type(element)
        return types.Array(element_type, item.rank, "A", readonly=item.kind != "view")
    if item.kind in ("tuple", "array") or (item.kind == "struct" and as_tuples):
        return types.BaseTuple.from_types([_numba_type(part, as_tuples) for part in item.parts])
    if item.kind in ("float16", "bfloat16", "opaque"):
        raise TypeError(f"numba has no type for {item} here")
    return numba.from_dtype(_unpacked(item).storage)


def _unpacked(item: Type) -> Type:
    """The type with its fields aligned, since numba-cuda reads no others."""
    parts = tuple(map(_unpacked, item.parts))
    if parts == item.parts and not any(_types.alignment(item) % _types.alignment(part) for part in parts):
        return item
    if item.kind == "array":
        return _types.from_numpy(np.dtype((parts[0].storage, (len(parts),))))
    layout = _types.tuple_of(parts)
    fields = {
        "names": item.storage.names,
        "formats": [part.storage for part in parts],
        "offsets": layout.offsets,
    }
    return _types.from_numpy(np.dtype(fields | {"itemsize": layout.size}))  # type: ignore[call-overload]


class _Memory:
    """Emits loads and stores at offsets from a pointer."""

    def __init__(self, context: Any, builder: Any, pointer: Any, alignment: int) -> None:
        self._context, self._builder, self._alignment = context, builder, alignment
        self._bytes = builder.bitcast(pointer, ir.IntType(8).as_pointer())

    def _at(self, offset: int, numba_type: Any) -> Any:
        address = self._builder.gep(self._bytes, [ir.Constant(ir.IntType(64), offset)], inbounds=True)
        return self._builder.bitcast(address, self._context.get_data_type(numba_type).as_pointer())

    def _alignment_of(self, item: Type, offset: int) -> int:
        bits = self._alignment | _types.alignment(item) | offset
        return bits & -bits

    def load(self, item: Type, offset: int = 0, as_tuples: bool = False) -> Any:
        numba_type = _numba_type(item, as_tuples)
        if item.is_view:
            return self._load_view(item, offset)
        if isinstance(numba_type, types.BaseTuple):
            parts = zip(item.parts, item.offsets, strict=True)
            values = [self.load(part, offset + at, as_tuples) for part, at in parts]
            return self._context.make_tuple(self._builder, numba_type, values)
        if item.kind == "struct":
            return self._load_record(item, offset)
        pointer = self._at(offset, numba_type)
        return self._context.unpack_value(
            self._builder, numba_type, pointer, self._alignment_of(item, offset)
        )

    def _load_record(self, item: Type, offset: int) -> Any:
        """numba holds a record as a pointer to it."""
        numba_type, unpacked = _numba_type(item), _unpacked(item)
        if unpacked == item:
            return self._at(offset, numba_type)
        room = cgutils.alloca_once(self._builder, ir.ArrayType(ir.IntType(64), -(-unpacked.size // 8)))
        copy = _Memory(self._context, self._builder, room, 8)
        copy.store(self.load(item, offset, as_tuples=True), _numba_type(item, as_tuples=True), unpacked)
        return copy._at(0, numba_type)

    def _load_view(self, item: Type, offset: int) -> Any:
        context, builder, numba_type = self._context, self._builder, _numba_type(item)
        address, *layout = (self.load(_types.INT64, offset + at) for at in range(0, item.size, 8))
        array = context.make_array(numba_type)(context, builder)
        context.populate_array(
            array,
            data=builder.inttoptr(address, array.data.type),
            shape=layout[: item.rank],
            strides=layout[item.rank :],
            itemsize=context.get_constant(types.intp, item.parts[0].size),
            meminfo=None,
        )
        return array._getvalue()

    def store(self, value: Any, given: Any, item: Type, offset: int = 0) -> None:
        context, builder = self._context, self._builder
        if isinstance(given, types.Record | types.NestedArray):
            source = _types.from_numpy(numpy_support.as_dtype(given))
            pointer = (
                value if source.kind == "struct" else context.make_array(given)(context, builder, value).data
            )
            value = _Memory(context, builder, pointer, 1).load(source, as_tuples=True)
            given = _numba_type(source, as_tuples=True)
        if isinstance(given, types.BaseTuple) and len(given) == len(item.parts):
            for index, (part, at) in enumerate(zip(item.parts, item.offsets, strict=True)):
                self.store(builder.extract_value(value, index), given[index], part, offset + at)
            return
        is_number = isinstance(given, types.Number | types.Boolean)
        loses_a_part = isinstance(given, types.Complex) and item.storage.kind not in "cb"
        if not (is_number and item.is_scalar) or loses_a_part:
            raise TypeError(f"it returns {given} where {item} is needed")
        wanted = _numba_type(item)
        value = context.cast(builder, value, given, wanted)
        context.pack_value(builder, wanted, value, self._at(offset, wanted), self._alignment_of(item, offset))


def loader(item: Type) -> Callable[..., Any]:
    """The definition of an intrinsic `load(pointer)`."""
    numba_type = _numba_type(item)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _Memory(context, builder, values[0], _types.alignment(item)).load(item)

    def load(typing_context: Any, pointer: Any) -> Any:
        return numba_type(pointer), emit

    return load


def storer(item: Type) -> Callable[..., Any]:
    """The definition of an intrinsic `store(pointer, value)`, which converts the value part by part."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _Memory(context, builder, values[0], _types.alignment(item)).store(values[1], signature.args[1], item)
        return context.get_dummy_value()

    def store(typing_context: Any, pointer: Any, value: Any) -> Any:
        return types.void(pointer, value), emit

    return store
