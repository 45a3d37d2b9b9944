"""The arrays of one call: where they live, which are written, and which are still to be allocated."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from . import _core
from ._layout import Order, Shape, collapse, dense_strides, reordered
from ._library import NUMPY, Allocator, Facts, Library
from ._protocols import CUDA_INTERFACE
from ._readers import library_of
from ._types import Type


class View(NamedTuple):
    """Items of the call's array number `array`, from `offset` bytes past its address."""

    array: int
    type: Type
    shape: Shape
    strides: Shape
    offset: int = 0

    def axes(self, order: Order = ()) -> list[tuple[int, int]]:
        """As `collapse`, going through the axes in that order."""
        return collapse(reordered(self.shape, order), reordered(self.strides, order), self.type.size)


class Operands:
    """Numbers the arrays as the extension does: the caller's, then the new ones.

    1-D arrays of the length `stretched` are taken to have one item more.
    """

    def __init__(self, arrays: list[Any], device: object, stretched: int | None) -> None:
        self._numbers = {id(array): number for number, array in enumerate(arrays)}
        self._libraries = [library_of(array) for array in arrays]
        self._facts = {
            number: library.inspect(array)
            for number, (library, array) in enumerate(zip(self._libraries, arrays, strict=True))
            if library
        }
        for number, facts in self._facts.items():
            if stretched and facts.shape == (stretched,):
                self._facts[number] = facts._replace(shape=(stretched + 1,))
        self.device = self._choose_device(device)
        self.used: dict[int, tuple[Library, Facts]] = {}
        self.written: set[int] = set()
        self.allocations: list[tuple[Allocator, Shape]] = []
        self.has_callbacks = len(self._facts) < len(arrays)

    def _choose_device(self, requested: object) -> str:
        if requested is not None:
            return _core.context(requested).target
        devices = [facts.device for facts in self._facts.values()]
        if named := [device for device in devices if device not in (None, _core.HOST)]:
            return str(named[0])
        return _core.context("cuda" if None in devices else _core.HOST if devices else None).target

    def _is_here(self, facts: Facts) -> bool:
        return facts.device == self.device if facts.device else self.device != _core.HOST

    @functools.cached_property
    def library(self) -> Library:
        """It makes the results: that of the input's first array, or else of the first on the job's device."""
        for number in (*self.used, *self._facts):
            if (library := self._libraries[number]) and self._is_here(self._facts[number]):
                return library
        return NUMPY if self.device == _core.HOST else CUDA_INTERFACE

    def number(self, array: object) -> int:
        return self._numbers[id(array)]

    def facts(self, array: object) -> Facts:
        return self._facts[self.number(array)]

    def is_read_only(self, view: View) -> bool:
        return view.array in self._facts and self._facts[view.array].read_only

    def must_keep_gaps(self, view: View) -> bool:
        return view.array in self.written and self._facts[view.array].shares_gaps

    def view(self, array: object, name: str) -> View:
        library = library_of(array)
        if not library:
            raise TypeError(
                f"{name} must be an array, an iterator or a tuple of them, not {type(array).__name__}"
            )
        number, facts = self.number(array), self.facts(array)
        if not self._is_here(facts):
            raise ValueError(
                f"{name} is on the device {facts.device or 'cuda'}, and the job on {self.device}"
            )
        self.used[number] = library, facts
        strides = dense_strides(facts.shape, facts.type.size) if facts.needs_copy else facts.strides
        return View(number, facts.type, facts.shape, strides)

    def write(self, view: View, name: str) -> None:
        if self.is_read_only(view):
            raise ValueError(f"{name} is read-only")
        self.written.add(view.array)

    def allocate(self, item: Type, shape: Shape, preferred: Order = ()) -> View:
        order = preferred if self.library.allocates_any_order else ()
        self.allocations.append((self.library.allocator(item, shape, order, self.device), shape))
        number = len(self._libraries) + len(self.allocations) - 1
        return View(number, item, shape, dense_strides(shape, item.size, order))
