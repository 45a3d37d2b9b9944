"""Packs a run's arguments in the form that native/launch.c takes, with room for the arrays' addresses."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import NamedTuple

_THE_FRAME = -1
_SCRATCH_OFFSET = 24
_ARG_SIZE = 16
_PATCH = struct.Struct("=2i")


class Buffer(NamedTuple):
    """Memory at an offset from the address of one of the call's arrays."""

    array: int
    offset: int
    size: int


class Value(NamedTuple):
    data: bytes
    addresses: tuple[tuple[int, int], ...] = ()  # (offset in the data, array)


def words(*numbers: int) -> Value:
    try:
        return Value(struct.pack(f"={len(numbers)}q", *numbers))
    except struct.error:
        raise ValueError("a length or a stride overflows 63 bits") from None


def pack(
    plan: int, count: int, slots: Sequence[Buffer | Value], scratch: Buffer | None
) -> tuple[bytes, bytes]:
    """The frame and its patches."""
    frame = bytearray(words(plan, count, len(slots), 0, scratch.size if scratch else 0).data)
    patches = [(_SCRATCH_OFFSET, scratch.array)] if scratch else []
    values, values_start = bytearray(), len(frame) + len(slots) * _ARG_SIZE
    for slot in slots:
        if isinstance(slot, Buffer):
            patches.append((len(frame), slot.array))
            frame += words(slot.offset, slot.size).data
            continue
        start = values_start + len(values)
        patches += [(len(frame), _THE_FRAME), *((start + offset, array) for offset, array in slot.addresses)]
        frame += words(start, len(slot.data)).data
        values += slot.data
    return bytes(frame + values), b"".join(_PATCH.pack(*patch) for patch in patches)
