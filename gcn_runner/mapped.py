"""Arrays that lie in files, and how to go through one without holding it in memory.

A *mapped* array is a read-only NumPy array like any other, whose pages the system reads as they are touched. The
functions here give each block's pages back once it is done with. They take an array in memory too.
"""

import mmap
from collections.abc import Iterator
from itertools import pairwise
from typing import IO, Any

import numpy as np

LARGE = 2**28  # bytes from which an array belongs on disk. No more of a mapped one is resident at a time
BLOCKS_IN_LARGE = 8
BYTES_PER_ENTRY = 8  # of a sparse matrix


class _Mapping(mmap.mmap):
    """One of ours. A user's own may hold changes, which would be lost if its pages were given back."""


def array_in(file: IO[bytes], shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """The array at the start of a file. It outlives the file's closing."""
    return np.ndarray(shape, dtype, _Mapping(file.fileno(), 0, access=mmap.ACCESS_READ))


def _mapping_of(array: Any) -> _Mapping | None:
    while isinstance(array, np.ndarray):
        array = array.base
    return array if isinstance(array, _Mapping) else None


def is_mapped(array: Any) -> bool:
    return _mapping_of(array) is not None


def release(*arrays: Any) -> None:
    """Give back the pages that have been read. Windows has no call for that, and takes them back when it needs them."""
    for array in arrays:
        mapping = _mapping_of(array)
        if mapping is not None and hasattr(mmap, "MADV_DONTNEED"):
            mapping.madvise(mmap.MADV_DONTNEED)


def items_in_block(item_bytes: int) -> int:
    return max(1, LARGE // BLOCKS_IN_LARGE // max(1, item_bytes))


def spans(count: int, item_bytes: int) -> Iterator[slice]:
    """`range(count)`, cut into blocks. There is always one, if only an empty one."""
    step = items_in_block(item_bytes)
    for start in range(0, max(1, count), step):
        yield slice(start, min(start + step, count))


def uneven_spans(sizes: np.ndarray, most: int) -> Iterator[slice]:
    """Items of these sizes, cut into blocks. Without its first item, no block is larger than `most`.

    >>> [(span.start, span.stop) for span in uneven_spans(np.array([1, 1, 9, 1, 1, 1, 1]), most=4)]
    [(0, 2), (2, 3), (3, 7)]
    """
    block_of_item = np.cumsum(sizes, dtype=np.int64) // most
    starts = np.flatnonzero(np.diff(block_of_item, prepend=-1)).tolist()
    for start, stop in pairwise([*starts, len(sizes)]):
        yield slice(start, stop)


def sparse_row_blocks(matrix: Any) -> Iterator[tuple[slice, Any]]:
    """As `row_blocks`, for a CSR matrix. Each block is a copy."""
    for rows in uneven_spans(1 + np.diff(matrix.indptr), items_in_block(BYTES_PER_ENTRY)):
        yield rows, matrix[rows]
        release(matrix.indices, matrix.data)


def row_blocks(array: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Each block of rows, after the span of their numbers."""
    for rows in spans(len(array), array[:1].nbytes):
        yield rows, array[rows]
        release(array)


def columns(matrix: np.ndarray, span: slice) -> np.ndarray:
    """`matrix[:, span]`, as a copy in memory."""
    copy = np.empty(matrix[:, span].shape, matrix.dtype)
    for rows, block in row_blocks(matrix):
        copy[rows] = block[:, span]
    return copy


def column_blocks(matrix: Any) -> Iterator[Any]:
    """A mapped matrix a few whole columns at a time, and any other at once. Each block takes a pass over the file."""
    if not is_mapped(matrix):
        yield matrix
        return
    step = max(1, LARGE // 2 // matrix[:, 0].nbytes)
    for start in range(0, matrix.shape[1], step):
        yield columns(matrix, slice(start, start + step))


def take(array: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """out ← `array[rows]`, for row numbers from 0 in any order. A file is read from its start to its end."""
    order = np.argsort(rows, kind="stable")
    resident_rows = BLOCKS_IN_LARGE * items_in_block(array[:1].nbytes)
    borders = np.searchsorted(rows[order], np.arange(resident_rows, len(array), resident_rows))
    for places in np.split(order, borders):
        out[places] = array[rows[places]]
        release(array)
