"""Describes a spec to the core, which builds the plan."""

from __future__ import annotations

import ctypes
import functools
import importlib
from ctypes import c_char_p, c_int32, c_size_t, c_void_p
from typing import Any

from . import _callbacks, _core, _types
from ._core import Handle, c_text
from ._errors import Error
from ._op import Code
from ._snapshot import Snapshot
from ._spec import IterSpec, OpSpec, PlanSpec
from ._types import Type

_FORMATS = {"ltoir": 1, "ptx": 2}


class _Bytes(ctypes.Structure):
    _fields_ = (("data", c_char_p), ("size", c_size_t))


class _OpOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("state", c_void_p),
        ("convention", c_int32),
        ("calling_thread_only", c_int32),
        ("file_name", c_char_p),
        ("include_dirs", ctypes.POINTER(c_char_p)),
        ("compile_flags", ctypes.POINTER(c_char_p)),
        ("extra_code", ctypes.POINTER(_Bytes)),
        ("extra_code_count", c_size_t),
    )


def _texts(texts: tuple[str, ...]) -> Any:
    return (c_char_p * (len(texts) + 1))(*map(c_text, texts)) if texts else None


def new_op(code: Code, state: Type | None) -> Handle:
    state_handle = None if state is None else _types.handle(state)
    extra = [_Bytes(blob, len(blob)) for blob in code.extra]
    options = ctypes.byref(
        _OpOptions(
            size=ctypes.sizeof(_OpOptions),
            state=state_handle and state_handle.address,
            convention=code.by_pointer,
            calling_thread_only=not code.thread_safe,
            file_name=None if code.file_name is None else c_text(code.file_name),
            include_dirs=_texts(code.include_dirs),
            compile_flags=_texts(code.flags),
            extra_code=(_Bytes * len(extra))(*extra) if extra else None,
            extra_code_count=len(extra),
        )
    )
    name = c_text(code.name)
    if code.form == "source":
        return _core.new("op", "ups_op_new_source", c_text(code.content), name, options)
    if code.form == "declared":
        return _core.new("op", "ups_op_new_declared", name, options)
    if code.form == "pointer":
        return _core.new("op", "ups_op_new_function", c_void_p(code.content), options)
    size = c_size_t(len(code.content))
    return _core.new("op", "ups_op_new_code", _FORMATS[code.form], code.content, size, name, options)


class _Builder:
    def __init__(self, context: _core.Context) -> None:
        self._context = context
        self.host_functions: list[object] = []

    def op(self, spec: OpSpec) -> Handle:
        if isinstance(spec.code, str):
            return _core.new("op", "ups_context_lookup", self._context.handle, c_text(spec.code))
        return new_op(self._compile(spec) if isinstance(spec.code, Snapshot) else spec.code, spec.state)

    def _compile(self, spec: OpSpec) -> Code:
        on_gpu = self._context.target != _core.HOST
        try:
            importlib.import_module("numba.cuda" if on_gpu else "numba")
        except Exception as error:  # numba-cuda has its own exceptions for a missing toolkit
            extras = "numba,cu12] or upsweep[numba,cu13" if on_gpu else "numba"
            raise Error(f"a Python function as an operator needs upsweep[{extras}]: {error}") from error
        from . import _jit

        if on_gpu:
            return _jit.for_gpu(spec)
        code, owner = _jit.for_host(spec)
        self.host_functions.append(owner)
        return code

    def iterator(self, spec: IterSpec) -> Handle:
        item, parts = _types.handle(spec.type), [self.iterator(part) for part in spec.parts]
        ops = [op and self.op(op) for op in spec.ops]
        listed = [_core.words(parts), c_size_t(len(parts))]
        arguments: list[Any]
        match spec.kind, spec.detail:
            case "strided", int(rank):
                arguments = [item, c_size_t(rank)]
            case "reverse" | "permutation", _:
                arguments = parts
            case "zip", _:
                arguments = listed
            case "transform", _:
                arguments = [*listed, *ops, item]
            case "output_transform", _:
                arguments = [*parts, *ops, item]
            case "custom", Type() as state:
                parts.append(_types.handle(state))
                arguments = [_core.sized(item, parts[0], *ops)]
            case "callback", (has_get, has_put):
                get, put = _callbacks.trampolines(spec.type)
                arguments = [item, get if has_get else None, put if has_put else None]
            case _:
                arguments = [item]
        return _core.new("iter", f"ups_iter_new_{spec.kind}", *arguments)

    def plan(self, spec: PlanSpec) -> Handle:
        fields: list[Handle | int | None] = []
        for role in spec.roles:
            if isinstance(role, IterSpec) and role.kind == "inputs":
                inputs = [self.iterator(part) for part in role.parts]
                listed = _core.words(inputs)
                fields += [ctypes.addressof(listed), len(inputs)]
            else:
                fields.append(role and (self.op(role) if isinstance(role, OpSpec) else self.iterator(role)))
        if spec.algorithm in ("scan", "reduce", "difference"):
            fields.append(spec.accumulator and _types.handle(spec.accumulator))
        desc = _core.sized(*fields, spec.flags)
        return _core.new("plan", f"ups_plan_new_{spec.algorithm}", self._context.handle, desc)


def build(spec: PlanSpec, target: str) -> Handle:
    builder = _Builder(_core.context(target))
    plan = builder.plan(spec)
    plan.needs = builder.host_functions
    return plan


build_or_reuse = functools.lru_cache(256)(build)
