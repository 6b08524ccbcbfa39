"""A file of named arrays, such as .npz or .mat, which remembers the arrays that were taken from it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import scipy.sparse as sp

from gcn_runner.data.disk import NO_DISK, Disk
from gcn_runner.data.labels import texts
from gcn_runner.data.readers.arrays import Named
from gcn_runner.data.wording import some
from gcn_runner.errors import UserError

CSR_PARTS = ("data", "indices", "indptr", "shape")
MOST_SHOWN = 20  # names of arrays in a message


class ArrayFile(ABC):
    """Loads an array only when it is asked for, so one that the graph does not need cannot stand in the way."""

    counts_from_one = False  # whether the language that writes such files calls the first node 1

    def __init__(self, path: Path, keys: Iterable[str], disk: Disk = NO_DISK) -> None:
        self.path = path
        self.disk = disk
        self.keys = list(keys)
        self._taken: set[str] = set()

    @abstractmethod
    def shape(self, key: str) -> tuple[int, ...] | None:
        """An array's shape, or None if it holds objects that cannot be read."""

    @abstractmethod
    def load(self, key: str) -> Any:
        """A NumPy or SciPy array. A large one may be mapped from the `disk`."""

    @property
    def unused_keys(self) -> list[str]:
        return [key for key in self.keys if key not in self._taken]

    def find(self, names: Iterable[str]) -> str | None:
        """The key of the first of these lower-case names that an unused array has, in any letter case."""
        keys = sorted(self.unused_keys, reverse=True)  # so that x comes before X
        for name in names:
            for key in keys:
                if key.lower() == name:
                    return key
        return None

    def take(self, key: str) -> Named:
        if key not in self.keys:
            raise UserError(f"{self.path} has no array {key!r}.\nIt has {some(self.keys, MOST_SHOWN)}.")
        self._taken.add(key)
        return Named(f"{self.path}: {key}", self.load(key))

    def take_first(self, names: Iterable[str]) -> Named | None:
        key = self.find(names)
        if key is None:
            return None
        return self.take(key)

    def take_texts(self, key: str) -> list[str]:
        """Optional names. Many published files pickle them, and are read without."""
        if key not in self.keys or self.shape(key) is None:
            return []
        return texts(self.take(key).dense().values.ravel())

    def find_csr(self, prefixes: Iterable[str]) -> str | None:
        """The first of these prefixes under which a CSR matrix is stored in parts, such as adj_data."""
        for prefix in prefixes:
            if any(prefix + part in self.keys for part in CSR_PARTS):
                return prefix
        return None

    def take_csr(self, prefix: str) -> Named:
        data, indices, indptr, shape = (self.take(prefix + part).values for part in CSR_PARTS)
        try:
            matrix = sp.csr_array((data, indices, indptr), shape=tuple(shape))
            matrix.check_format(full_check=True)
        except (ValueError, TypeError) as error:
            raise UserError(
                f"{prefix}* in {self.path} is not a CSR matrix: {error}.\n"
                "Save the data, indices, indptr and shape of one scipy.sparse.csr_array."
            ) from error
        return Named(f"{self.path}: {prefix}*", matrix)
