"""Calls upsweep.h, for all but running a plan. ctypes releases the GIL during each call."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import weakref
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from typing import Any, NoReturn

from . import _native
from ._errors import ArgumentError, Error, OutOfMemoryError

HOST = "host"

library = ctypes.CDLL(_native.__file__)
library.ups_type_scalar.restype = c_void_p
library.ups_type_alignment.restype = c_size_t
for _getter in ("ups_error_message", "ups_error_log", "ups_context_info", "ups_plan_info"):
    getattr(library, _getter).restype = c_char_p

_EXCEPTIONS: dict[int, type[Exception]] = {1: ArgumentError, 2: OutOfMemoryError}
_CONTEXT_TARGET, _CONTEXT_DEVICE = 1, 2


def raise_error(status: int, address: int) -> NoReturn:
    """Raises a ups_error as an exception, and frees it."""
    error = c_void_p(address)
    text = b"\n".join((library.ups_error_message(error), library.ups_error_log(error)))
    exception = _EXCEPTIONS.get(status, Error)(text.decode(errors="replace").strip())
    if isinstance(exception, Error):
        exception.vendor_code = library.ups_error_vendor_code(error)
    library.ups_error_free(error)
    raise exception


def call(function: str, *arguments: object) -> None:
    """Calls a function that returns a ups_status. A plain int is passed as an int32_t."""
    error = c_void_p()
    if status := getattr(library, function)(*arguments, byref(error)):
        raise_error(status, error.value or 0)


class Handle:
    """An object of the core, which ctypes passes as its pointer."""

    def __init__(self, address: int) -> None:
        self.address = address
        self._as_parameter_ = c_void_p(address)
        self.needs: list[object] = []  # what must outlive it, such as the host functions that a plan calls


def new(noun: str, constructor: str, *arguments: object) -> Handle:
    made = c_void_p()
    call(constructor, *arguments, byref(made))
    handle = Handle(made.value or 0)
    # The driver may be gone by the time that the process exits.
    weakref.finalize(handle, getattr(library, f"ups_{noun}_free"), made).atexit = False
    return handle


def words(values: Sequence[Handle | int | None]) -> ctypes.Array[Any]:
    """An array of pointers, or a struct whose fields are each one word."""
    return (c_void_p * len(values))(*(v.address if isinstance(v, Handle) else v for v in values))


def sized(*fields: Handle | int | None) -> ctypes.Array[Any]:
    """A struct of words that starts with its own size."""
    return words([ctypes.sizeof(c_void_p) * (1 + len(fields)), *fields])


def c_text(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"a name or a flag is a str, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError("the text has a NUL character")
    return text.encode(errors="surrogateescape")


def _toolkit_path() -> str:
    """The folders of NVIDIA's wheels, after any that the user has named."""
    roots = filter(os.path.isdir, (os.path.join(entry, "nvidia") for entry in sys.path))
    wheels = [f"{root}/{name}/lib" for root in roots for name in ("cu13", "cuda_nvrtc", "nvjitlink")]
    return ":".join([os.environ.get("UPSWEEP_CUDA_PATH", ""), *wheels])


class Context:
    def __init__(self, target: str | None) -> None:
        path = ctypes.create_string_buffer(c_text("" if target == HOST else _toolkit_path()))
        name = None if target is None else c_text(target)
        self.handle = new("context", "ups_context_new", name, sized(ctypes.addressof(path)))
        self.target: str = library.ups_context_info(self.handle, _CONTEXT_TARGET).decode()
        self.device_name: str = library.ups_context_info(self.handle, _CONTEXT_DEVICE).decode()

    def copy(self, to: int, source: int, size: int, stream: int) -> None:
        call(
            "ups_context_copy", self.handle, c_void_p(to), c_void_p(source), c_size_t(size), c_void_p(stream)
        )

    def wait(self, stream: int) -> None:
        call("ups_context_wait", self.handle, c_void_p(stream))


@functools.cache
def context(target: object) -> Context:
    """The one context of a target, or of a library's device. None is the first GPU, or else the CPU."""
    opened = Context(None if target is None else HOST if str(target) == "cpu" else str(target))
    return opened if opened.target == target else context(opened.target)
