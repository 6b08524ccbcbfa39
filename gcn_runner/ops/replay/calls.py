"""A recorded kernel call, as a row of integers that `player.py` can make without the interpreter.

The row holds the kernel's address, its number of parts, and then its arguments as numba's compiled code takes them.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core.datamodel import default_manager

# The columns before the arguments
ADDRESS = 0
PARTS = 1
ROW_LENGTH = 140  # every call passes a whole row, and a kernel reads as much of it as it has arguments

# A row of no parts stands for some torch operations, which the interpreter runs.
TORCH_ROW = [0] * ROW_LENGTH
NULL = 0


class ArrayStruct(NamedTuple):
    """An array as numba passes it. These are the names and the order of the fields of its `ArrayModel`."""

    meminfo: int  # the two owners of the memory, which kernels never touch
    parent: int
    nitems: int
    itemsize: int
    data: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def _words(array: np.ndarray) -> tuple[int, ...]:
    """The fields of its `ArrayStruct`, one after another."""
    data = array.ctypes.data if array.size else NULL
    return NULL, NULL, array.size, array.itemsize, data, *array.shape, *array.strides


def require_known_array_struct() -> None:
    """numba does not promise its layout, and a replay with the wrong one would write to wild addresses."""
    fields = tuple(default_manager[types.float32[:, ::1]]._fields)
    if fields != ArrayStruct._fields:
        raise TypeError(f"numba passes an array as {fields}, and not as {ArrayStruct._fields}")


def flattened(args: Sequence[Any]) -> Iterator[np.ndarray | int]:
    """numba passes a tuple's fields one after another."""
    for arg in args:
        if isinstance(arg, tuple):
            yield from flattened(arg)
        else:
            yield arg


def row_of(kernel: Any, parts: int, args: Sequence[np.ndarray | int]) -> list[int]:
    """The row for one call, from its flattened arguments. The arrays have to outlive it."""
    row = [_address(kernel), parts]
    for arg in args:
        if isinstance(arg, np.ndarray):
            row.extend(_words(arg))
        else:
            row.append(int(arg))
    assert len(row) <= ROW_LENGTH, f"{kernel.__name__} has too many arguments"
    padding = [0] * (ROW_LENGTH - len(row))
    return row + padding


@cache
def _address(kernel: Any) -> int:
    (compiled,) = kernel.overloads.values()
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
