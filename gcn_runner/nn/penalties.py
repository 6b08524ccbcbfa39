"""Lets a training pass hand the loop a further term of the loss, whatever stands between the two."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from torch import Tensor

_collection: ContextVar[list[Tensor]] = ContextVar("penalties")


@contextmanager
def collected() -> Iterator[list[Tensor]]:
    """Yield a list that gathers the penalties of the passes in this block, and none of another thread's."""
    penalties: list[Tensor] = []
    token = _collection.set(penalties)
    try:
        yield penalties
    finally:
        _collection.reset(token)


def add(penalty: Tensor) -> None:
    """`penalty` is `[seeds]`."""
    _collection.get([]).append(penalty)
