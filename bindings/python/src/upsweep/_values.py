"""Turns Python values into the bytes of an item."""

from __future__ import annotations

import cmath
import numbers
import struct
import sys
from typing import Any

import numpy as np

from ._types import Type, from_numpy, scalar, tuple_of


def type_of(value: object) -> Type:
    """Python's numbers count as bool, int64, float64 and complex128."""
    if isinstance(value, np.generic):
        return from_numpy(value.dtype)
    if isinstance(value, tuple):
        return tuple_of(map(type_of, value))
    for kind, name in ((bool, "bool"), (int, "int64"), (float, "float64"), (complex, "complex128")):
        if isinstance(value, kind):
            return scalar(name)
    raise TypeError(
        f"a value must be a number, a NumPy record or a tuple of them, not {type(value).__name__}"
    )


def pack(value: Any, item: Type) -> bytes:
    """A number given for a type with parts fills them all. Raises unless the value fits."""
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if item.is_scalar:
        return _pack_scalar(value, item)
    if item.kind == "opaque":
        raw = value.tobytes() if isinstance(value, np.void) else value
        if not isinstance(raw, bytes) or len(raw) > item.size:
            raise TypeError(f"{value!r} is not a value of {item.size} bytes")
        return raw.ljust(item.size, b"\0")
    parts: Any = value if isinstance(value, tuple | np.void | np.ndarray) else (value,) * len(item.parts)
    if len(parts) != len(item.parts):
        raise ValueError(f"{value!r} does not have the {len(item.parts)} parts of {item}")
    data = bytearray(item.size)
    for part, part_type, offset in zip(parts, item.parts, item.offsets, strict=True):
        data[offset : offset + part_type.size] = pack(part, part_type)
    return bytes(data)


def _pack_scalar(value: Any, item: Type) -> bytes:
    number = value.item() if isinstance(value, np.generic) else value
    if not isinstance(number, numbers.Complex) or (number.imag and item.storage.kind != "c"):
        raise TypeError(f"{value!r} cannot be converted to {item}")
    try:
        if item.storage.kind == "c" or "float" in item.kind:
            return _pack_inexact(complex(number), item)
        return _pack_integer(number.real, item)
    except (OverflowError, ValueError):
        raise ValueError(f"{value!r} does not fit in {item}") from None


def _pack_integer(number: Any, item: Type) -> bytes:
    if int(number) != number or (item.kind == "bool" and number not in (0, 1)):
        raise ValueError
    return int(number).to_bytes(item.size, sys.byteorder, signed=item.storage.kind == "i")


def _pack_inexact(number: complex, item: Type) -> bytes:
    if item.storage.kind == "c":
        return struct.pack("=2f" if item.size == 8 else "=2d", number.real, number.imag)
    if item.kind != "bfloat16":
        return struct.pack("=" + item.storage.char, number.real)
    (bits,) = struct.unpack("=I", struct.pack("=f", number.real))
    if not cmath.isfinite(number):
        return struct.pack("=H", bits >> 16)
    rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16  # to nearest, ties to even
    if rounded & 0x7FFF == 0x7F80:
        raise OverflowError
    return struct.pack("=H", rounded)
