"""The GPU as a case sees it, through harness.cu and cub.cu: memory, data, checks and timing."""

from __future__ import annotations

import ctypes
import itertools
import math
import statistics
import time
from collections.abc import Callable, Mapping
from ctypes import byref, c_double, c_int64, c_void_p
from dataclasses import dataclass

import native
import upsweep_ctypes as ups
from items import INT64, UINT8, Item

GIB = 1 << 30
_ARENA_SIZE = 7 * GIB + (GIB >> 3)
_ALIGNMENT = 2 << 20
_CUB_SCRATCH_SIZE = 256 << 20

_ROUNDS = 5
ROUND_SECONDS = 0.003
_NO_ROUNDS_SECONDS = 0.01
_NO_WARM_UP_SECONDS = 0.5

# Queues that many calls of one contender.
Repeat = Callable[[int], None]


class WrongResultError(Exception):
    pass


@dataclass(frozen=True)
class Buffer:
    address: int
    count: int
    item: Item

    @property
    def nbytes(self) -> int:
        return self.count * self.item.size

    @property
    def _as_parameter_(self) -> c_void_p:
        return c_void_p(self.address)

    def __getitem__(self, items: slice) -> Buffer:
        start, stop, _ = items.indices(self.count)
        return Buffer(self.address + start * self.item.size, stop - start, self.item)


class _Job(ctypes.Structure):
    _fields_ = (
        ("count", c_int64),
        *((name, c_void_p) for name in ("input", "output", "second_output", "rest", "counts", "guide")),
        ("scratch", c_void_p),
        ("scratch_size", ctypes.c_size_t),
        ("length", c_int64),
        ("inner", c_int64),
    )


class Device:
    def __init__(self) -> None:
        self._harness = ctypes.CDLL(str(native.HARNESS))
        self._harness.error_text.restype = ctypes.c_char_p
        self._cubs = [ctypes.CDLL(str(path)) for path in (native.CUB_TOOLKIT, native.CUB_NEWEST)]
        self._seeds = itertools.count(1)
        self._arena = self._allocate(_ARENA_SIZE)
        self._used = 0
        self._cub_scratch = self._allocate(_CUB_SCRATCH_SIZE)
        self._copy_from, self._copy_to = self._allocate(GIB), self._allocate(GIB)
        self.call("fill_bytes", self._copy_from, GIB, 0, 0.5)

    def call(self, function: str, *args: object) -> None:
        """Calls harness.cu, whose integers are all int64_t and whose floats are all double."""
        typed = [
            c_int64(a) if isinstance(a, int) else c_double(a) if isinstance(a, float) else a for a in args
        ]
        if error := getattr(self._harness, function)(*typed):
            raise RuntimeError(f"{function}: {self._harness.error_text(error).decode()}")

    # ---- Memory and data ----

    def _allocate(self, size: int) -> Buffer:
        address = c_void_p()
        self.call("allocate", byref(address), size)
        return Buffer(address.value or 0, size, UINT8)

    def reserve(self, size: int) -> None:
        """Makes room for `size` bytes of buffers. An arena that is too small stays until the process ends."""
        if size > self._arena.nbytes:
            self._arena = self._allocate(size)

    def release_buffers(self) -> None:
        self._used = 0

    def empty(self, item: Item, count: int) -> Buffer:
        """Memory with every bit set, which is NaN to a float, so that an item never written is noticed."""
        buffer = Buffer(self._arena.address + self._used, count, item)
        self._used += math.ceil(buffer.nbytes / _ALIGNMENT) * _ALIGNMENT
        if self._used > self._arena.nbytes:
            raise MemoryError("the case's buffers do not fit in the arena")
        self.call("set_bytes", buffer, 0xFF, buffer.nbytes)
        return buffer

    def random(self, item: Item, count: int, odd: float = 0.5) -> Buffer:
        """Random items; `odd` is the chance of an integer's lowest bit being set."""
        buffer = self.empty(item, count)
        if not item.floats:
            self.call("fill_bytes", buffer, buffer.nbytes, next(self._seeds), odd)
        for index, values in enumerate(item.floats):
            width = item.size // len(item.floats)
            where = (c_void_p(buffer.address + index * width), count, width, len(item.floats))
            self.call("fill_floats", *where, next(self._seeds), values.start, values.step, len(values))
        return buffer

    def flags(self, item: Item, count: int, chance: float) -> Buffer:
        buffer = self.empty(item, count)
        self.call("fill_flags", buffer, count, item.size, next(self._seeds), chance)
        return buffer

    def first_integer(self, buffer: Buffer) -> int:
        value = ctypes.create_string_buffer(buffer.item.size)
        self.call("download", value, buffer, buffer.item.size)
        return int.from_bytes(value.raw, "little", signed=True)

    # ---- Checks ----

    def _check(self, what: str, function: str, *args: object) -> None:
        first_wrong = self.empty(INT64, 1)
        self.call(function, first_wrong, *args)
        if (index := self.first_integer(first_wrong)) != -1:
            raise WrongResultError(f"{what} is wrong from index {index}")

    def check_equal(self, what: str, actual: Buffer, expected: Buffer, *, backwards: bool = False) -> None:
        """Compares `actual` with as many items from the start of `expected`, or backwards from its end."""
        item = actual.item
        if fields := len(item.floats):
            floats = (actual.count * fields, item.size // fields, float(item.tolerance))
            self._check(what, "check_floats", actual, expected, *floats)
        else:
            start, direction = (expected[-1:], -1) if backwards else (expected, 1)
            self._check(what, "check_bytes", actual, start, actual.count, item.size, direction)

    def check_recurrence(self, h: Buffer, a: Buffer | None, b: Buffer, length: int, inner: int) -> None:
        self._check("the output", "check_recurrence", h, a, b, h.count, h.item.size, length, inner)

    # ---- Contenders ----

    def _repeat_job(self, function: object, count: int, *axis: int, **buffers: Buffer) -> Repeat:
        job = _Job(count, scratch=self._cub_scratch.address, scratch_size=self._cub_scratch.nbytes)
        if axis:
            job.length, job.inner = axis
        for name, buffer in buffers.items():
            setattr(job, name, buffer.address)
        return lambda calls: self.call("repeat_job", function, byref(job), calls)

    def cub(self, job: str, count: int, *axis: int, **buffers: Buffer) -> dict[str, Repeat]:
        """A job of cub.cu in each release of CUB. `axis` and `buffers` are fields of its struct Job."""
        symbol = f"{job}_{buffers['output'].item.name}"
        return {
            f"cub{cub.version() // 100000}.{cub.version() // 100 % 1000}": self._repeat_job(
                getattr(cub, symbol), count, *axis, **buffers
            )
            for cub in self._cubs
        }

    def copy(self, source: Buffer, target: Buffer) -> Repeat:
        return self._repeat_job(self._harness.copy_bytes, source.nbytes, input=source, output=target)

    def warm_up(self) -> None:
        """Brings the clocks up from idle."""
        self._seconds_per_call(self.copy(self._copy_from, self._copy_to), 200)

    # ---- Timing ----

    def _seconds_per_call(self, repeat: Repeat, calls: int) -> float:
        self.call("finish")
        start = time.perf_counter()
        repeat(calls)
        self.call("finish")
        return (time.perf_counter() - start) / calls

    def _microseconds(self, contenders: Mapping[str, Repeat], round_seconds: float) -> dict[str, float]:
        estimates = {}
        for name, repeat in contenders.items():
            estimates[name] = self._seconds_per_call(repeat, 1)
            if estimates[name] < _NO_WARM_UP_SECONDS:
                estimates[name] = self._seconds_per_call(repeat, 1)
        rounds: dict[str, list[float]] = {n: [] for n in contenders if estimates[n] < _NO_ROUNDS_SECONDS}
        for _ in range(_ROUNDS):
            for name, seconds in rounds.items():
                calls = math.ceil(round_seconds / estimates[name])
                seconds.append(self._seconds_per_call(contenders[name], calls))
                estimates[name] = statistics.median(seconds)
        return {name: seconds * 1e6 for name, seconds in estimates.items()}

    def race(
        self, ours: ups.Run, peers: Mapping[str, Repeat], moved: int = 0, round_seconds: float = ROUND_SECONDS
    ) -> dict[str, float]:
        """A row's values. `moved` is the bytes that must be read and written, for the share of copy."""

        def repeat(calls: int) -> None:
            run = ups.library().ups_plan_run
            ups.call(self._harness.repeat_plan, run, *ours.c_arguments, c_int64(calls))

        source = self._copy_from[: moved // 2 // 4096 * 4096]
        copy = {"copy": self.copy(source, self._copy_to)} if moved else {}
        values = self._microseconds({"ours": repeat, **peers, **copy}, round_seconds)
        if moved:
            values["%copy"] = 100 * values.pop("copy") * moved / (2 * source.nbytes) / values["ours"]
        if peers:
            values["xpeer"] = min(values[name] for name in peers) / values["ours"]
        return values


def run_once(contenders: Mapping[str, Repeat]) -> None:
    """Lets the first of the contenders write the result that ours is checked against."""
    next(iter(contenders.values()))(1)
