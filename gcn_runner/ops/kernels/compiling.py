"""How kernels are declared, and the little arithmetic that all of them share.

A kernel's signature is read from its annotations: `int`, an array type, or a named tuple of those. The number that ends
an array type's name is its count of axes.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias, get_origin, get_type_hints

import numba
import numpy as np
from numba import types

Floats1: TypeAlias = Annotated[np.ndarray, types.float32[::1]]
Floats2: TypeAlias = Annotated[np.ndarray, types.float32[:, ::1]]
Floats3: TypeAlias = Annotated[np.ndarray, types.float32[:, :, ::1]]
Floats4: TypeAlias = Annotated[np.ndarray, types.float32[:, :, :, ::1]]
Strided3: TypeAlias = Annotated[np.ndarray, types.float32[:, :, :]]  # in any order, such as a transpose
Words1: TypeAlias = Annotated[np.ndarray, types.uint32[::1]]
Words2: TypeAlias = Annotated[np.ndarray, types.uint32[:, ::1]]
Integers1: TypeAlias = Annotated[np.ndarray, types.int64[::1]]
Integers2: TypeAlias = Annotated[np.ndarray, types.int64[:, ::1]]
# A replay can pass only arrays and integers, so a real number comes as an array of one item.
Real: TypeAlias = Annotated[np.ndarray, types.float64[::1]]

# Kernels allocate nothing, so they go without numba's reference counting.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

helper = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
subroutine = numba.njit(no_cpython_wrapper=True, **_OPTIONS)  # too long to copy into each of its callers


class Csr(NamedTuple):
    """A sparse matrix."""

    indptr: Words1
    indices: Words1
    values: Floats1


class CsrBatch(NamedTuple):
    """A sparse matrix for each seed, or one for all. Each array has a row for each matrix."""

    indptr: Words2
    indices: Words2
    values: Floats2


def kernel(function: Callable[..., None]) -> Any:
    """Compile a function at once, so the helpers that it calls have to stand above it."""
    signature = types.void(*_numba_types(function))
    return numba.njit(signature, nogil=True, cache=True, **_OPTIONS)(function)


def _numba_types(annotated: Any) -> list[Any]:
    """Those of a function's parameters, or of a named tuple's fields."""
    hints = get_type_hints(annotated, include_extras=True)
    return [_numba_type(hint) for name, hint in hints.items() if name != "return"]


def _numba_type(hint: Any) -> Any:
    if hint is int:
        return types.int64
    if get_origin(hint) is Annotated:
        (array_type,) = hint.__metadata__
        return array_type
    return types.BaseTuple.from_types(_numba_types(hint), hint)


@helper
def share(part: int, parts: int, total: int) -> tuple[int, int]:
    """The start and the stop of one part's share of `range(total)`."""
    return total * part // parts, total * (part + 1) // parts


@helper
def blocks_in(total: int, block: int) -> int:
    """⌈total / block⌉."""
    return (total + block - 1) // block


@helper
def entries_of(matrix: Csr, row: int) -> range:
    """The positions of a row's stored entries."""
    return range(np.uint64(matrix.indptr[np.uint64(row)]), np.uint64(matrix.indptr[np.uint64(row + 1)]))


@numba.njit(inline="always")  # a `helper` may not return a part of an array
def of_seed(array: np.ndarray, seed: int) -> Any:
    """A seed's part of an `[S|1, ...]` array. Of an array that stands for none, it must not be read."""
    return array[seed % max(1, len(array))]


@numba.njit(inline="always")
def matrix_of_seed(batch: CsrBatch, seed: int) -> Csr:
    which = seed % len(batch.indptr)
    return Csr(batch.indptr[which], batch.indices[which], batch.values[which])
