"""The item types of operators.h, and the random data that each is filled with.

Floats hold small whole numbers and multiply by 1 or -1 only. Every partial result is then exact in any
grouping and still depends on each item and on their order, so checks need no tolerance (Welford's aside).
"""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

import upsweep_ctypes as ups
from native import SOURCES

SMALL = range(-8, 9)
SIGN = range(-1, 2, 2)
ZERO = range(1)
ONE = range(1, 2)


@dataclass(frozen=True)
class Item:
    name: str
    dtype: np.dtype[Any]
    floats: tuple[range, ...] = ()  # the values of each float in it; integers get random bits
    tolerance: float = 0

    @property
    def size(self) -> int:
        return self.dtype.itemsize

    def pointer(self) -> ups.Iter:
        return ups.pointer(self.dtype if self.dtype.names else self.name)

    def op(self, verb: str) -> ups.Op:
        """The function <verb>_<name> of operators.h."""
        name = f"{verb}_{self.name}"
        # The library needs a prototype for a function that a macro defines.
        result = "bool" if verb.startswith("bit") else self.name
        parameters = ", ".join([self.name] * (2 if verb in ("combine", "subtract") else 1))
        return ups.source_op(f"{operators_source()}{result} {name}({parameters});\n", name)


@functools.cache
def operators_source() -> str:
    return (SOURCES / "operators.h").read_text()


def _float_struct(name: str, scalar: str, tolerance: float = 0, **fields: range) -> Item:
    return Item(name, np.dtype([(field, scalar) for field in fields]), tuple(fields.values()), tolerance)


def words(scalar: str, length: int) -> Item:
    dtype = np.dtype([("word", scalar, (length,))])
    return Item(f"words{dtype.itemsize}", dtype)


UINT8, INT16, INT32, INT64 = (Item(name, np.dtype(name)) for name in ("uint8", "int16", "int32", "int64"))
FLOAT32, FLOAT64 = (Item(name, np.dtype(name), (SMALL,)) for name in ("float32", "float64"))
BFLOAT16 = Item("bfloat16", np.dtype("uint16"), (SMALL,))
FACTOR = Item("float32", np.dtype("float32"), (SIGN,))
AFFINE8 = _float_struct("affine8", "float32", a=SIGN, b=SMALL)
WELFORD12 = _float_struct("welford12", "float32", 1e-3, count=ONE, mean=SMALL, m2=ZERO)
AFFINE16 = _float_struct("affine16", "float64", a=SIGN, b=SMALL)
MATRIX32 = _float_struct("matrix32", "float64", a=SIGN, b=SMALL, c=ZERO, d=SIGN)
WORDS12, WORDS16, WORDS32 = words("uint32", 3), words("uint64", 2), words("uint64", 4)

FOLDED = (UINT8, INT16, INT32, INT64, AFFINE8, WELFORD12, AFFINE16, MATRIX32)
PARTITIONED = (UINT8, INT32, INT64, WORDS16)
MAPPED = (UINT8, INT16, INT32, INT64, WORDS12, WORDS16, WORDS32)
