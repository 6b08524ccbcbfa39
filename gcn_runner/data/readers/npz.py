"""Graphs in NumPy archives. Nothing is unpickled."""

import math
import zipfile
import zlib
from pathlib import Path
from typing import IO

import numpy as np

from gcn_runner.data.limits import SMALLER
from gcn_runner.data.readers.arrays import RawGraph
from gcn_runner.data.readers.named_arrays import Arrays, raw_graph
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory


def raw_npz(path: Path, file: IO[bytes], label: str | None = "auto") -> RawGraph:
    try:
        with zipfile.ZipFile(file) as archive:
            return raw_graph(_Archive(path, archive), label)
    except UserError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise UserError(
            f"{path} is damaged, or is not an .npz file ({error}).\nSave it again with numpy.savez."
        ) from error


class _Archive(Arrays):
    """Loads each array after a look at its header."""

    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        super().__init__(path, [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")])
        self.archive = archive

    def _header(self, key: str) -> tuple[tuple[int, ...], np.dtype]:
        with self.archive.open(f"{key}.npy") as file:
            old = np.lib.format.read_magic(file) == (1, 0)
            read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            shape, _, dtype = read(file)
        return shape, dtype

    def shape(self, key: str) -> tuple[int, ...] | None:
        shape, dtype = self._header(key)
        return None if dtype.hasobject else shape

    def load(self, key: str) -> np.ndarray:
        shape, dtype = self._header(key)
        if dtype.hasobject:
            raise UserError(
                f"{key} in {self.path} is a pickled object, which could run code if it were loaded.\n"
                "Save it as a plain array of numbers or text."
            )
        require_memory(4 * math.prod(shape) * dtype.itemsize, f"{key} in {self.path}", SMALLER)
        with self.archive.open(f"{key}.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
