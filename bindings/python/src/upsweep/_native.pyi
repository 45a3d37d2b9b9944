from collections.abc import Callable
from typing import Any, NoReturn

def configure(
    readers: dict[type, Any],
    raise_error: Callable[[int, int], NoReturn],
    stream_handle: Callable[[Any], int],
    /,
) -> None: ...
def call(memo: dict[bytes, Any], stream: object, /, *arguments: object) -> Any:
    """Replays the memo's entry for the arguments' signature. `memo.add` makes one that is missing."""

class PlanCall:
    """Hands a call's arguments to `call`, with the attributes `_memo` and, as the default state, `_state`."""

    def __call__(
        self,
        *data: Any,
        init: Any = None,
        state: Any = None,
        out: Any = None,
        stream: Any = None,
        **more: Any,
    ) -> Any: ...

def launch(frame: bytes, patches: bytes, arrays: list[Any], length: int, stream: int, /) -> None: ...
def address(array: object, /) -> int: ...
def arrays_in(argument: object, /) -> list[Any]:
    """The arrays in tuples, iterators and operators' state, each once."""

def can_exchange(capsule: object, /) -> bool:
    """Whether this is a table of DLPack's C exchange API that can lend tensors."""

def read_capsule(
    capsule: object, /
) -> tuple[int, tuple[int, int], tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None, bool]:
    """A DLPack export's address, device, type, shape, strides in items, and whether it is read-only."""
