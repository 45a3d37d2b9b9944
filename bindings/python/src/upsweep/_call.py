"""Remembers how to launch each signature of call, and runs those that need more than the extension does."""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _build, _callbacks, _core, _frame, _native, _types
from ._job import Job
from ._layout import Shape
from ._library import Allocator, device_index
from ._nodes import Pattern
from ._operands import Operands
from ._streams import LEGACY_STREAM, stream_handle

_MAX_ENTRIES = 1024


class Entry(NamedTuple):
    """native/call.c reads these fields by position, and calls `run` unless the entry is direct."""

    frame: bytes
    patches: bytes
    allocations: tuple[tuple[Allocator, Shape | int], ...]  # an int is added to the free length
    result: Pattern
    stream_source: object
    device_index: int
    is_direct: bool
    run: Callable[[list[Any], int, Any], Any]
    pinned: list[object]


def _fill(pattern: Pattern, arrays: list[Any]) -> Any:
    if isinstance(pattern, tuple):
        return tuple(_fill(part, arrays) for part in pattern)
    return None if pattern is None else arrays[pattern]


class _Launch:
    """Holds no array of the caller's."""

    def __init__(self, job: Job, plan: _core.Handle) -> None:
        operands = job.operands
        self._job, self._plan, self._context = job, plan, _core.context(operands.device)
        self._frame, self._patches = _frame.pack(plan.address, job.count, job.slots, job.scratch)
        self._allocations: list[tuple[Allocator, Shape | int]] = list(operands.allocations)
        self._count_at_zero, self._count_step = job.count, 0
        self._on_gpu = operands.device != _core.HOST
        libraries = dict.fromkeys(library for library, _ in operands.used.values() if self._on_gpu)
        self._current_streams = {
            library: source for library in libraries if (source := library.current_stream(operands.device))
        }
        self._named_streams = [facts.stream for _, facts in operands.used.values() if facts.stream]
        self._must_wait = any(library.is_synchronous for library in libraries)
        self._copies = {n: _types.to_numpy(f.type) for n, (_, f) in operands.used.items() if f.needs_copy}

    def serve_any_length(self, length: int, longer: Job) -> None:
        """`longer` is the same job with one item more. Every size in a job is linear in the length."""
        frame, _ = _frame.pack(self._plan.address, longer.count, longer.slots, longer.scratch)
        self._frame, patches = _frame.for_any_length(self._frame, frame, length)
        self._patches += patches
        self._count_step = longer.count - self._job.count
        self._count_at_zero -= self._count_step * length
        pairs = zip(self._job.operands.allocations, longer.operands.allocations, strict=True)
        self._allocations = [
            (allocator, shape if shape == later else shape[0] - length)
            for (allocator, shape), (_, later) in pairs
        ]

    def entry(self, pinned: list[object]) -> Entry:
        job, operands = self._job, self._job.operands
        sources = [library.exchange or source for library, source in self._current_streams.items()]
        is_foreign_stream = bool(sources) and operands.library not in self._current_streams
        needs_python = (
            self._named_streams or self._must_wait or self._copies or job.trim or operands.has_callbacks
        )
        return Entry(
            self._frame,
            self._patches,
            tuple(self._allocations),
            job.result,
            sources[0] if sources else None,
            device_index(operands.device),
            len(sources) < 2 and not is_foreign_stream and not needs_python,
            self.run,
            pinned,
        )

    def _order_streams(self, given: Any) -> tuple[int, bool]:
        """Picks the stream and waits for the others that the arrays use. Also says if there were any."""
        first = (
            [source() for source in self._current_streams.values()]
            if given is None
            else [stream_handle(given)]
        )
        if not self._on_gpu:
            return 0, False
        stream, *rest = [*first, *self._named_streams] or [0]
        others = {other or LEGACY_STREAM for other in rest} - {stream or LEGACY_STREAM}
        for other in others:
            self._context.wait(other)
        return stream, bool(others)

    def run(self, arrays: list[Any], length: int, given_stream: Any) -> Any:
        job, operands = self._job, self._job.operands
        stream, is_shared = self._order_streams(given_stream)
        for allocator, shape in self._allocations:
            allocate = functools.partial(allocator, (length + shape,) if isinstance(shape, int) else shape)
            arrays.append(
                operands.library.allocate_for(stream, operands.device, allocate)
                if self._on_gpu
                else allocate()
            )
        memory = arrays.copy()
        for number, dtype in self._copies.items():
            memory[number] = arrays[number].astype(dtype, order="C")
        try:
            _native.launch(self._frame, self._patches, memory, length, stream)
        finally:
            _callbacks.raise_failure()
        if is_shared or self._must_wait:
            self._context.wait(stream)
        for number in operands.written.intersection(self._copies):
            arrays[number][...] = memory[number]
        result = _fill(job.result, arrays)
        if not job.trim:
            return result
        number, trim = job.trim
        counts = (ctypes.c_int64 * 2)()
        self._context.copy(
            ctypes.addressof(counts), _native.address(arrays[number]), ctypes.sizeof(counts), stream
        )
        return trim(result, counts[:], self._count_at_zero + self._count_step * length)


class Memo(dict[bytes, Entry]):
    """`describe(arrays, stretched, *arguments)` gives the job of a call, and `build` gives its plan."""

    def __init__(self, describe: Callable[..., Job], build: Callable[[Job], _core.Handle]) -> None:
        self._describe, self._build = describe, build

    def add(
        self, key: bytes, length: int, pinned: list[object], arrays: list[Any], arguments: tuple[Any, ...]
    ) -> Entry:
        """The key leaves out `length`, which some of the 1-D arrays have unless it is 0."""
        job = self._describe(arrays, None, *arguments)
        launch = _Launch(job, self._build(job))
        if job.has_read_an_array:
            return launch.entry(pinned)
        try:
            if length:
                launch.serve_any_length(length, self._describe(arrays, length, *arguments))
        except ValueError:  # another argument has to match the length
            key += b"#" + length.to_bytes(8, sys.byteorder)
        if len(self) >= _MAX_ENTRIES:
            self.clear()
        return self.setdefault(key, launch.entry(pinned))


def memo_for(describe: Callable[..., None]) -> Memo:
    """For calls whose arguments are those of `describe`, then scratch and device."""

    def describe_job(arrays: list[Any], stretched: int | None, *arguments: Any) -> Job:
        *described, scratch, device = arguments
        job = Job(Operands(arrays, device, stretched))
        describe(job, *described)
        job.use_scratch(scratch)
        return job

    return Memo(describe_job, lambda job: _build.build_or_reuse(job.spec, job.operands.device))
