"""Compiles Python functions into operators of the pointer convention. Only this module imports numba."""

from __future__ import annotations

import functools
import inspect
import itertools
import re
import types
from collections.abc import Callable
from typing import Any

import numba

from . import _marshal, _snapshot
from ._errors import OperatorError
from ._op import Code
from ._snapshot import Function, Snapshot
from ._spec import OpSpec

# LTO-IR for the oldest supported GPU links into code for any other.
_COMPUTE_CAPABILITY = (7, 5)
_serial_numbers = itertools.count()


def _cause(error: Exception) -> str:
    """numba opens its messages with the names of its passes."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("Failed in ")]
    if lines[1:] and lines[1].startswith(">>>"):
        return f"no implementation of {lines[1].removeprefix('>>> ')}"
    return lines[0] if lines else type(error).__name__


def _jit_with_defaults(jit: Callable[[Function], Any], function: Any) -> Any:
    """Hands numba a function's defaults as globals, and its keyword-only parameters as ordinary ones.

    It confuses defaults that compare equal, such as 0.0 and -0.0, and fails on keyword-only parameters.
    """
    code = function.__code__
    if not (function.__defaults__ or code.co_kwonlyargcount):
        return jit(function)
    if code.co_flags & inspect.CO_VARARGS:
        raise TypeError(f"{function.__name__} has *args beside defaults or keyword-only parameters")
    scope: dict[str, Any] = {"__name__": __name__}
    parameters, arguments = [], []
    for name, parameter in inspect.signature(function).parameters.items():
        has_default = parameter.default is not parameter.empty
        scope[f"upsweep_{name}"] = parameter.default
        parameters.append(f"{name}=None" if has_default or parameter.kind is parameter.KEYWORD_ONLY else name)
        arguments.append(f"upsweep_{name} if {name} is None else {name}" if has_default else name)
    code = code.replace(co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0)
    scope["upsweep"] = jit(types.FunctionType(code, function.__globals__, closure=function.__closure__))
    exec(f"def call({', '.join(parameters)}): return upsweep({', '.join(arguments)})", scope)
    return jit(scope["call"])


def _compile(spec: OpSpec, jit: Callable[[Function], Any], intrinsic: Any, finish: Callable[..., Any]) -> Any:
    """Calls `finish` on a function that takes pointers to the state, the arguments and the result."""
    assert isinstance(spec.code, Snapshot)
    function = spec.code.function
    inputs = [spec.state, *spec.arguments] if spec.state else spec.arguments
    title = f"cannot compile {function.__name__}({', '.join(map(repr, inputs))})"
    pointers = [f"p{i}" for i in range(len(inputs) + bool(spec.result))]
    applied = f"function({', '.join(f'load{i}(p{i})' for i in range(len(inputs)))})"
    body = f"store({pointers[-1]}, {applied})" if spec.result else applied
    try:
        if isinstance(function, types.FunctionType):
            inspect.signature(function).bind(*inputs)
        names = {f"load{i}": intrinsic(_marshal.loader(item)) for i, item in enumerate(inputs)}
        names |= {
            "__name__": __name__,
            "function": _snapshot.clone(function, functools.partial(_jit_with_defaults, jit)),
        }
        if spec.result:
            names["store"] = intrinsic(_marshal.storer(spec.result))
        exec(f"def operator({', '.join(pointers)}): {body}", names)
        return finish(names["operator"], numba.types.void(*[numba.types.voidptr] * len(pointers)))
    except Exception as error:  # numba's failures have no common base
        raise OperatorError(f"{title}: {_cause(error)}") from error


@functools.lru_cache(256)
def for_host(spec: OpSpec) -> tuple[Code, object]:
    """The operator, and the object that keeps its code loaded."""

    def finish(operator: Function, signature: Any) -> Any:
        return numba.cfunc(signature, error_model="numpy")(operator)

    compiled = _compile(spec, numba.njit(error_model="numpy"), numba.extending.intrinsic, finish)
    return Code("pointer", "function", compiled.address, True, len(spec.arguments)), compiled


@functools.cache
def _device_function_type() -> Any:
    from numba.cuda import compiler, dispatcher

    class DeviceFunction(dispatcher.CUDADispatcher):  # type: ignore[misc]
        """numba-cuda's own asks the driver which GPU to compile for, and there may be none."""

        def compile_device(self, args: Any, return_type: Any = None) -> Any:
            if args not in self.overloads:
                made = compiler.compile_cuda(
                    self.py_func, return_type, args, nvvm_options={"opt": 3}, cc=_COMPUTE_CAPABILITY
                )
                made.target_context.insert_user_function(made.entry_point, made.fndesc, [made.library])
                self.overloads[args] = made
            return self.overloads[args]

    return DeviceFunction


@functools.lru_cache(256)
def for_gpu(spec: OpSpec) -> Code:
    from numba.cuda import compile as compile_for_gpu
    from numba.cuda.extending import intrinsic

    name = f"upsweep_python_{next(_serial_numbers)}"

    def finish(operator: Function, signature: Any) -> Any:
        options = {"abi": "c", "abi_info": {"abi_name": name}, "output": "ltoir", "cc": _COMPUTE_CAPABILITY}
        return compile_for_gpu(operator, signature, device=True, **options)[0]

    jit = functools.partial(_device_function_type(), targetoptions={"device": True})
    return Code("ltoir", name, bytes(_compile(spec, jit, intrinsic, finish)), True, len(spec.arguments))
