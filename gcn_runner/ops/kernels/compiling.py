"""How kernels are declared, and the little arithmetic that all of them share.

A kernel's signature is read from its annotations. The number that ends a type's name is its count of axes.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias, get_type_hints

import numba
import numpy as np

Floats1: TypeAlias = Annotated[np.ndarray, "float32[::1]"]
Floats2: TypeAlias = Annotated[np.ndarray, "float32[:, ::1]"]
Floats3: TypeAlias = Annotated[np.ndarray, "float32[:, :, ::1]"]
Floats4: TypeAlias = Annotated[np.ndarray, "float32[:, :, :, ::1]"]
Strided3: TypeAlias = Annotated[np.ndarray, "float32[:, :, :]"]  # in any order, such as a transpose
Words1: TypeAlias = Annotated[np.ndarray, "uint32[::1]"]
Words2: TypeAlias = Annotated[np.ndarray, "uint32[:, ::1]"]
Integers1: TypeAlias = Annotated[np.ndarray, "int64[::1]"]
Integers2: TypeAlias = Annotated[np.ndarray, "int64[:, ::1]"]
# A replay can pass only arrays and integers, so a real number comes as an array of one item.
Real: TypeAlias = Annotated[np.ndarray, "float64[::1]"]

# Kernels allocate nothing, so they go without numba's reference counting.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

helper = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


class Csr(NamedTuple):
    """A sparse matrix. In a batch of them, each array has a row for each seed, or one row for all."""

    indptr: np.ndarray
    indices: np.ndarray
    values: np.ndarray


def kernel(function: Callable[..., None]) -> Any:
    """Compile a function at once, so the helpers that it calls have to stand above it."""
    hints = get_type_hints(function, include_extras=True)
    del hints["return"]
    arguments = ", ".join(_numba_type(hint) for hint in hints.values())
    return numba.njit(f"void({arguments})", nogil=True, cache=True, **_OPTIONS)(function)


def _numba_type(hint: Any) -> str:
    if hint is int:
        return "int64"
    (name,) = hint.__metadata__
    return name


@helper
def share(part: int, parts: int, total: int) -> tuple[int, int]:
    """The start and the stop of one part's share of `range(total)`."""
    return total * part // parts, total * (part + 1) // parts


@helper
def blocks_in(total: int, block: int) -> int:
    """⌈total / block⌉."""
    return (total + block - 1) // block


@numba.njit(inline="always")  # a `helper` may not return a part of an array
def of_seed(array: np.ndarray, seed: int) -> Any:
    """A seed's part of an `[S|1, ...]` array. Of an array that stands for none, it must not be read."""
    return array[seed % max(1, len(array))]
