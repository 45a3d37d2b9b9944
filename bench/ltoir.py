"""Compiles operators to LTO-IR with NVRTC, as a language binding would hand them over."""

from __future__ import annotations

import importlib
from typing import Any

_HEADERS = {
    b"stdbool.h": b"",
    b"stdint.h": b"""
        typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef short int16_t;
        typedef unsigned uint32_t; typedef int int32_t; typedef unsigned long uint64_t; typedef long int64_t;
    """,
}


def compile_ltoir(source: str) -> bytes:
    nvrtc = importlib.import_module("cuda.bindings.nvrtc")

    def call(function: str, *args: object) -> Any:
        status, *results = getattr(nvrtc, function)(*args)
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            raise RuntimeError(f"{function} gave {status!r}")
        return results[0] if results else None

    headers, names = list(_HEADERS.values()), list(_HEADERS)
    program = call("nvrtcCreateProgram", source.encode(), b"operator.cu", len(headers), headers, names)
    try:
        options = [b"-arch=compute_75", b"-dlto", b"-rdc=true"]
        call("nvrtcCompileProgram", program, len(options), options)
        code = bytearray(call("nvrtcGetLTOIRSize", program))
        call("nvrtcGetLTOIR", program, code)
        return bytes(code)
    finally:
        call("nvrtcDestroyProgram", program)
