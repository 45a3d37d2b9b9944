"""All that shapes a plan's code, as hashable values whose repr is for people."""

from __future__ import annotations

from typing import NamedTuple

from ._op import Code
from ._snapshot import Snapshot
from ._types import Type

EXCLUSIVE, REVERSE, AXIS, RIGHT, REST_BACKWARD, FAST_MATH, NO_CACHE = (1 << bit for bit in range(7))

# The fields of each ups_*_desc between `size` and `flags`, but for `accumulator` and `input_count`.
ROLES = {
    "scan": ("input", "op", "output", "init", "total", "heads", "keys", "same_key", "count"),
    "reduce": ("input", "op", "output", "init", "begins", "ends", "count"),
    "partition": (
        "input", "predicate", "second_predicate", "selected", "second_selected", "rest", "counts", "mask",
        "keys", "same_key", "count",
    ),
    "difference": ("input", "op", "output", "count"),
    "transform": ("inputs", "op", "output", "count"),
}  # fmt: skip


class OpSpec(NamedTuple):
    code: str | Code | Snapshot
    state: Type | None
    arguments: tuple[Type, ...]
    result: Type | None

    def __repr__(self) -> str:
        return str(self.code) + ("" if self.state is None else f" with state {self.state}")


class IterSpec(NamedTuple):
    """`kind` is the end of a ups_iter_new_* name, or "inputs" for the list that a transform takes."""

    kind: str
    type: Type
    parts: tuple[IterSpec, ...] = ()
    ops: tuple[OpSpec | None, ...] = ()
    detail: int | Type | tuple[bool, bool] | None = (
        None  # a rank, a custom state, or which callbacks there are
    )

    def __repr__(self) -> str:
        if self.kind in ("pointer", "strided"):
            return f"{self.type} array" + (f" with {self.detail} strides" if self.detail else "")
        inside = ", ".join(str(part) for part in (*self.parts, *self.ops, self.detail) if part is not None)
        return f"({inside})" if self.kind in ("zip", "inputs") else f"{self.type} {self.kind}({inside})"


class PlanSpec(NamedTuple):
    algorithm: str
    roles: tuple[IterSpec | OpSpec | None, ...]
    accumulator: Type | None
    flags: int

    def summary(self) -> dict[str, str]:
        roles = dict(zip(ROLES[self.algorithm], map(repr, self.roles), strict=True))
        return roles | {"accumulator": repr(self.accumulator), "axis flag": str(bool(self.flags & AXIS))}

    def operators(self) -> list[OpSpec]:
        parts = list(self.roles)
        for part in parts:
            if isinstance(part, IterSpec):
                parts += [*part.parts, *part.ops]
        return [part for part in parts if isinstance(part, OpSpec)]
