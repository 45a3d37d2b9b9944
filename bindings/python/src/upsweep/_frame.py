"""Packs a run's arguments in the form that native/launch.c takes, with room for the arrays' addresses."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import NamedTuple

_THE_FRAME, _THE_LENGTH = -1, -2
_SCRATCH_OFFSET = 24
_ARG_SIZE = 16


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
        values += slot.data + bytes(-len(slot.data) % 8)
    return bytes(frame + values), b"".join(words(*patch, 1).data for patch in patches)


def for_any_length(frame: bytes, next_frame: bytes, length: int) -> tuple[bytes, bytes]:
    """From the frames for `length` and `length + 1`: one for every length, and the patches to add for it."""
    now, then = memoryview(frame).cast("q"), memoryview(next_frame).cast("q")
    steps = [later - word for word, later in zip(now, then, strict=True)]
    patches = (words(8 * index, _THE_LENGTH, step).data for index, step in enumerate(steps) if step)
    return words(*(word - step * length for word, step in zip(now, steps, strict=True))).data, b"".join(
        patches
    )
