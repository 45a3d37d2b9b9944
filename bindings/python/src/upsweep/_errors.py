"""The package's exceptions."""


class Error(Exception):
    """Compiling, linking or the device failed. The first line names the cause, and any log follows it."""

    __module__ = "upsweep"
    vendor_code = 0
    """The result code of the driver, NVRTC or nvJitLink, or the C compiler's exit status."""


class ArgumentError(TypeError, ValueError):
    """The core refused a call. It does not tell wrong types from wrong values, so this is both."""


class OperatorError(Error, TypeError):
    """A Python function cannot be compiled for the types that it is given."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out."""
