"""Plans: one function with its types, operators, layout and flags fixed."""

from __future__ import annotations

import ctypes
import inspect
import pickle
import zlib
from collections.abc import Callable
from ctypes import byref, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple

from . import _build, _core, _describe, _frame, _functions, _native, _op, _spec
from ._call import Memo
from ._errors import ArgumentError
from ._job import Choices, Job
from ._op import Code, Op
from ._operands import Operands
from ._snapshot import Snapshot
from ._types import Type
from .iterators import Iterator

_MAGIC = b"upsweep python plan 1\n"
_PLAN_SOURCE, _PLAN_ORIGIN = 1, 2
_OPERATORS = ("op", "condition", "second", "same_key")
_POSITIONAL_DATA = {
    "unique_by_key": ("keys", "values"),
    "partition": ("x", "condition"),
    "select": ("x", "condition"),
}
_OPTIONAL_DATA = ("out", "init", "count", "scratch", "device")


class _Recipe(NamedTuple):
    """All of a plan but its code. It holds no arrays."""

    function: str
    settings: dict[str, Any]  # the arguments that are not data
    data: tuple[str, ...]  # the names of the others
    stateful: tuple[str, ...]  # the settings that are operators with state
    choices: Choices
    summary: dict[str, str]
    target: str
    has_python_operator: bool
    state_types: dict[str, Type | None]  # of the operators that have names


def _is_data(value: object) -> bool:
    if isinstance(value, tuple):
        return any(map(_is_data, value))
    return not isinstance(value, Op) and (isinstance(value, Iterator) or bool(_native.arrays_in(value)))


def _describe_job(
    function: str,
    arguments: dict[str, Any],
    arrays: list[Any],
    stretched: int | None = None,
    fixed: Choices | None = None,
) -> Job:
    job = Job(Operands(arrays, arguments.pop("device"), stretched), fixed, is_example=fixed is None)
    scratch = arguments.pop("scratch")
    getattr(_describe, function)(job, **arguments)
    job.use_scratch(scratch)
    return job


def _serialize(plan: _core.Handle) -> bytes:
    blob, size = c_void_p(), c_size_t()
    _core.call("ups_plan_serialize", plan, byref(blob), byref(size))
    try:
        return ctypes.string_at(blob, size.value)
    finally:
        _core.library.ups_blob_free(blob)


def plan(
    function: Callable[..., Any], /, *args: Any, target: str | None = None, cache: bool = True, **kwargs: Any
) -> Plan:
    """Builds `function(*args, **kwargs)` without running it. The arrays serve only as examples.

    `target` is "host", "cuda", "cuda:1", or architectures such as "sm_80,sm_90", which need no GPU. By
    default it is where the arrays live. `cache=False` builds afresh and stores nothing.
    """
    name = getattr(function, "__name__", "")
    if getattr(_functions, name, None) is not function or not hasattr(_describe, name):
        raise TypeError(f"a plan is made of one of upsweep's algorithms, not {function!r}")
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    arguments = dict(bound.arguments)
    del arguments["stream"]
    operators = {
        key: _op.frozen(arguments[key]) for key in _OPERATORS if _describe.is_predicate(arguments.get(key))
    }
    arguments |= operators
    job = _describe_job(name, dict(arguments), _native.arrays_in(tuple(arguments.values())))
    target = _core.context(target or job.operands.device).target
    handle = _build.build(job.spec._replace(flags=job.spec.flags | (0 if cache else _spec.NO_CACHE)), target)

    data = tuple(key for key, value in arguments.items() if _is_data(value))
    states = {key: op.state for key, op in operators.items() if op.state is not None}
    settings = arguments | dict.fromkeys(data) | {key: Op(op.code) for key, op in operators.items()}
    if settings["device"] is not None:
        settings["device"] = str(settings["device"])
    recipe = _Recipe(
        name,
        settings,
        data,
        tuple(states),
        job.choices,
        job.spec.summary(),
        target,
        any(isinstance(op.code, Snapshot) for op in job.spec.operators()),
        {op.code.name: op.state for op in job.spec.operators() if isinstance(op.code, Code)},
    )
    state = tuple(states.values())
    return Plan(recipe, state[0] if len(state) == 1 else state or None, handle)


class Plan(_native.PlanCall):
    """Made by `upsweep.plan`. It runs where the data lives, and can be shared between threads.

    `plan(*data, init=None, state=None, out=None, stream=None)` takes the sequences that the example had,
    in the same places and with any length. `init` and `state` default to the example's. With several
    stateful operators, `state` is a tuple.
    """

    __module__ = "upsweep"

    def __init__(self, recipe: _Recipe, state: Any, code: _core.Handle | bytes | None) -> None:
        self._recipe, self._state = recipe, state
        self._blob = code if isinstance(code, bytes) else None
        self._handles = {recipe.target: code} if isinstance(code, _core.Handle) else {}
        self._memo = Memo(self._job, self._handle_for)

    def _arguments(self, data: tuple[Any, ...], state: Any, given: dict[str, Any]) -> dict[str, Any]:
        recipe = self._recipe
        positional = [name for name in _POSITIONAL_DATA.get(recipe.function, ("x",)) if name in recipe.data]
        if len(data) > len(positional):
            raise TypeError(
                f"the plan takes {' and '.join(positional)} by position, and got {len(data)} arguments"
            )
        given = dict(zip(positional, data, strict=False)) | {k: v for k, v in given.items() if v is not None}
        for name in given:
            if name not in recipe.settings:
                raise TypeError(f"{recipe.function} has no parameter {name}")
            if name not in recipe.data + _OPTIONAL_DATA:
                raise TypeError(f"the plan does not take {name}: its example fixed that")
        for name in recipe.data:
            if name not in given and name not in ("out", "count", "scratch"):
                raise TypeError(f"the plan needs {name}")
        states = () if state is None else (state,) if len(recipe.stateful) < 2 else state
        if not isinstance(states, tuple) or len(states) != len(recipe.stateful):
            raise TypeError(f"the plan needs state for {len(recipe.stateful)} of its operators")
        operators = {
            name: Op(recipe.settings[name], s) for name, s in zip(recipe.stateful, states, strict=True)
        }
        return recipe.settings | given | operators

    def _job(
        self,
        arrays: list[Any],
        stretched: int | None,
        data: tuple[Any, ...],
        init: Any,
        state: Any,
        out: Any,
        more: Any,
    ) -> Job:
        arguments = self._arguments(data, state, dict(more, init=init, out=out))
        job = _describe_job(self._recipe.function, arguments, arrays, stretched, self._recipe.choices)
        for role, found in job.spec.summary().items():
            if found != (planned := self._recipe.summary[role]):
                raise ArgumentError(f"the plan's {role} is {planned}, and the call's is {found}")
        return job

    def _handle_for(self, job: Job) -> _core.Handle:
        return self._handle(job.operands.device, job)

    def _is_portable_to(self, target: str) -> bool:
        """numba's code for the CPU is tied to its process, and that for GPUs to GPUs."""
        return not (self._recipe.has_python_operator and _core.HOST in (target, self._recipe.target))

    def _handle(self, target: str, job: Job | None = None) -> _core.Handle:
        if target not in self._handles:
            if self._is_portable_to(target):
                blob, context = self._core_blob(), _core.context(target).handle
                opened = _core.new("plan", "ups_plan_deserialize", context, blob, c_size_t(len(blob)))
            elif job:
                opened = _build.build_or_reuse(job.spec, target)
            else:
                raise ValueError("the plan has no code until its first call compiles its Python operators")
            self._handles.setdefault(target, opened)
        return self._handles[target]

    def _core_blob(self) -> bytes:
        if self._blob is None:
            self._blob = _serialize(self._handles[self._recipe.target])
        return self._blob

    @property
    def target(self) -> str:
        return self._recipe.target

    @property
    def source(self) -> str:
        """The source that the core generated."""
        return str(_core.library.ups_plan_info(self._handle(self.target), _PLAN_SOURCE).decode())

    @property
    def origin(self) -> str:
        """Where the code came from: "compiler", "memory", "disk" or "blob"."""
        return str(_core.library.ups_plan_info(self._handle(self.target), _PLAN_ORIGIN).decode())

    def scratch_size(
        self, *data: Any, init: Any = None, state: Any = None, out: Any = None, **more: Any
    ) -> int:
        """The bytes that `scratch=` needs in a call with these arguments."""
        arguments = (data, init, self._state if state is None else state, out, tuple(more.items()))
        job = self._job(_native.arrays_in(arguments), None, *arguments)
        handle = self._handle_for(job)
        shape = job.slots[-1].data if job.slots and isinstance(job.slots[-1], _frame.Value) else b""
        held = ctypes.create_string_buffer(shape)
        slots = _core.words([0, 0] * (len(job.slots) - 1) + [ctypes.addressof(held), len(shape)])
        size = c_size_t()
        _core.call(
            "ups_plan_scratch_size", handle, c_uint64(job.count), slots, c_size_t(len(job.slots)), byref(size)
        )
        return size.value

    def link(self, op: Op) -> Plan:
        """A new plan in which `op`, of LTO-IR or PTX, stands for the declared operators of its name."""
        if not isinstance(op, Op) or not isinstance(op.code, Code):
            raise TypeError("link takes an operator made by Op.from_ltoir or Op.from_ptx")
        code = _build.new_op(op.code, self._recipe.state_types.get(op.code.name))
        linked = _core.new("plan", "ups_plan_link", self._handle(self.target), code)
        return Plan(self._recipe, self._state, linked)

    def to_bytes(self) -> bytes:
        """State that holds arrays is left out, so a call of the loaded plan has to give it."""
        blob = self._core_blob() if self._is_portable_to(self.target) else None
        payload = pickle.dumps(
            (self._recipe, None if _native.arrays_in(self._state) else self._state, blob), 5
        )
        return _MAGIC + zlib.crc32(payload).to_bytes(4, "little") + payload

    @classmethod
    def from_bytes(cls, data: bytes) -> Plan:
        """A saved plan is code: load only those that you trust."""
        data = bytes(memoryview(data))
        if not data.startswith(_MAGIC):
            raise ValueError("the bytes are not a plan that this release of upsweep can read")
        checksum, payload = data[len(_MAGIC) :][:4], data[len(_MAGIC) + 4 :]
        if not payload or zlib.crc32(payload).to_bytes(4, "little") != checksum:
            raise ValueError("the saved plan is damaged")
        return cls(*pickle.loads(payload))

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<upsweep plan of {self._recipe.function} for {self.target}>"
