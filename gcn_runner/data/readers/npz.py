"""Graphs in NumPy archives. Nothing is unpickled."""

import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from gcn_runner import mapped
from gcn_runner.data.disk import NO_DISK, Disk
from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.data.readers.array_file import ArrayFile
from gcn_runner.data.readers.arrays import REAL_KINDS, RawGraph
from gcn_runner.data.readers.named_arrays import AUTO, raw_graph
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

COPIES = 4  # of an array are in memory at once, while it is checked and converted
# zipfile raises RuntimeError for a password or an unknown compression, and NumPy lets TokenError out of a header.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, tokenize.TokenError)


def raw_npz(
    path: Path, file: IO[bytes], disk: Disk = NO_DISK, label: str | None = AUTO, adjacency: str = AUTO
) -> RawGraph:
    with arrays_in(path, file, disk) as arrays:
        return raw_graph(arrays, label, adjacency)


@contextmanager
def arrays_in(path: Path, file: IO[bytes], disk: Disk = NO_DISK) -> Iterator[ArrayFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            yield _NpzFile(path, archive, disk)
    except UserError:
        raise
    except DAMAGE as error:
        raise UserError(
            f"{path} is damaged, or is not an .npz file ({error}).\nSave it again with numpy.savez."
        ) from error


class _Header(NamedTuple):
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype


class _NpzFile(ArrayFile):
    """Loads each array after a look at its header."""

    def __init__(self, path: Path, archive: zipfile.ZipFile, disk: Disk) -> None:
        keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        super().__init__(path, keys, disk)
        self._archive = archive

    def shape(self, key: str) -> tuple[int, ...] | None:
        header = self._header(key)
        return None if header.dtype.hasobject else header.shape

    def load(self, key: str) -> np.ndarray:
        header = self._header(key)
        if header.dtype.hasobject:
            raise UserError(
                f"{key} in {self.path} is a pickled object, which could run code if it were loaded.\n"
                "Save it as a plain array of numbers or text."
            )
        size = math.prod(header.shape) * header.dtype.itemsize
        if header.dtype.kind in REAL_KINDS and self.disk.takes(size):
            require_within(size, "bytes", f"{key} in {self.path}")
            values = self.disk.stacked(self._blocks(key))
            return values.reshape(header.shape, order="F" if header.fortran_order else "C")
        require_memory(COPIES * size, f"{key} in {self.path}", SMALLER)
        with self._archive.open(f"{key}.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    def _blocks(self, key: str) -> Iterator[np.ndarray]:
        """An array's values in the order in which they are stored."""
        with self._archive.open(f"{key}.npy") as file:
            shape, _, dtype = _read_header(file)
            for span in mapped.spans(math.prod(shape), dtype.itemsize):
                count = span.stop - span.start
                yield np.frombuffer(file.read(count * dtype.itemsize), dtype, count)

    def _header(self, key: str) -> _Header:
        with self._archive.open(f"{key}.npy") as file:
            return _read_header(file)


def _read_header(file: IO[bytes]) -> _Header:
    version = np.lib.format.read_magic(file)
    if version == (1, 0):
        return _Header(*np.lib.format.read_array_header_1_0(file))
    return _Header(*np.lib.format.read_array_header_2_0(file))
