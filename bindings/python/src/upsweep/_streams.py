"""CUDA streams, as other libraries name them."""

from __future__ import annotations

from typing import Any

LEGACY_STREAM = 1  # to the core, 0 is this stream too


def stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or isinstance(handle, bool):
        raise TypeError(f"stream must be a CUDA stream or its handle, not {type(stream).__name__}")
    if not 0 <= handle < 2**64:
        raise ValueError(f"{handle} is not the handle of a stream")
    return handle
