"""Graphs in MATLAB's .mat files, which SciPy reads."""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.io.matlab import MatReadError, loadmat, matfile_version, whosmat

from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.data.readers.array_file import ArrayFile
from gcn_runner.data.readers.arrays import RawGraph
from gcn_runner.data.readers.named_arrays import EDGE_LISTS, raw_graph
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

SAVE_AGAIN = "Save it again in MATLAB with save(..., '-v7')."
BYTES_PER_NUMBER = 32  # a float64, and the copies that are made of it
COPIES = 4  # of a variable's stored bytes are in memory at once

# In formats 5 to 7, a header of 128 bytes is followed by the variables, each behind a tag of its type and size.
BYTE_ORDER_AT = 126
TAG_BYTES = 8
COMPRESSED = 15
ENOUGH_FOR_A_TAG = 1024  # compressed bytes


def raw_mat(path: Path, file: IO[bytes], label: str | None, adjacency: str) -> RawGraph:
    try:
        return raw_graph(_MatFile(path, file), label, adjacency)
    except UserError:
        raise
    except NotImplementedError as error:
        raise UserError(f"{path} is in MATLAB's format 7.3.\n{SAVE_AGAIN}") from error
    except (MatReadError, zlib.error, struct.error, OSError, ValueError, TypeError, IndexError) as error:
        raise UserError(f"{path} is damaged ({error}).\n{SAVE_AGAIN}") from error


def as_vector(key: str, values: np.ndarray) -> np.ndarray:
    """MATLAB has no vectors, only matrices of one row or column. A list of one edge stays a matrix."""
    if values.ndim == 2 and 1 in values.shape and key.lower() not in EDGE_LISTS:
        return values.ravel()
    return values


class _Header(NamedTuple):
    shape: tuple[int, ...]
    kind: str  # MATLAB's class, or "sparse"


class _MatFile(ArrayFile):
    counts_from_one = True

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        variables = whosmat(file)
        keys = [key for key, _, _ in variables]
        super().__init__(path, keys)
        self._file = file
        self._headers = {key: _Header(shape, kind) for key, shape, kind in variables}
        self._unpacked_sizes = dict(zip(keys, _unpacked_sizes(file), strict=False))

    def shape(self, key: str) -> tuple[int, ...]:
        return self._headers[key].shape

    def load(self, key: str) -> Any:
        header = self._headers[key]
        needed = COPIES * self._unpacked_sizes.get(key, 0)
        if header.kind in ("sparse", "logical"):  # a logical matrix may be sparse
            require_within(header.shape[-1], "nodes", self.path)
        else:
            needed = max(needed, BYTES_PER_NUMBER * math.prod(header.shape))
        require_memory(needed, f"{key} in {self.path}", SMALLER)
        values = loadmat(self._file, variable_names=[key])[key]
        if sp.issparse(values):
            matrix = sp.csc_array(values)
            matrix.check_format(full_check=True)
            return matrix
        if header.kind == "cell":
            return np.array([_text_of(cell) for cell in values.ravel()])
        return as_vector(key, values)


def _text_of(cell: np.ndarray) -> str:
    return "".join(str(part) for part in np.ravel(cell))


def _unpacked_sizes(file: IO[bytes]) -> Iterator[int]:
    """Each variable's size in bytes, which a shape does not tell of a sparse matrix or of cells."""
    major_version, _ = matfile_version(file)
    if major_version == 0:  # format 4 compresses nothing, so the file's own size has bounded them
        return
    file.seek(BYTE_ORDER_AT)
    tag_layout = "<II" if file.read(2) == b"IM" else ">II"
    while tag := file.read(TAG_BYTES):
        kind, size = struct.unpack(tag_layout, tag)
        next_variable = file.tell() + size
        if kind == COMPRESSED:
            inner_tag = zlib.decompressobj().decompress(file.read(ENOUGH_FOR_A_TAG), TAG_BYTES)
            _, size = struct.unpack(tag_layout, inner_tag)
        yield size
        file.seek(next_variable)
