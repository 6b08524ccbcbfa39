"""The eigenvectors of a normalized Laplacian, in a compact form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from gcn_runner.errors import UserError
from gcn_runner.files import Arrays

# In float64, copies of an eigenvalue differ by about 1e-15. Distinct ones on Cora differ by over 1e-6.
SAME = 1e-9


class TooLarge(UserError):
    """A graph's exact eigenbasis is past what this machine can find."""


@dataclass(frozen=True, eq=False)
class Eigenbasis:
    """U = gather @ block_diag(*blocks), with the eigenvalue of each column in `values`.

    An exact basis leaves out the eigenvalue 1, often the largest eigenspace by far, because
    g(L) = g(1) I + U (g(Λ) - g(1)) Uᵀ. One that is not exact has the lowest frequencies only, and
    stands for g(L) = U g(Λ) Uᵀ.
    """

    gather: sp.csr_array
    blocks: tuple[np.ndarray, ...]
    values: np.ndarray
    exact: bool

    @property
    def ones(self) -> int:
        """The dimension of the eigenspace that is left out."""
        return self.gather.shape[0] - len(self.values) if self.exact else 0

    @cached_property
    def spectrum(self) -> np.ndarray:
        """The eigenvalues in ascending order, with repeats."""
        return np.sort(np.concatenate([self.values, np.ones(self.ones)]))

    @cached_property
    def frequencies(self) -> np.ndarray:
        """The distinct eigenvalues, in ascending order."""
        is_new = np.diff(self.spectrum, prepend=-1) > SAME
        return self.spectrum[is_new]

    def eigenspace(self, values: np.ndarray | float) -> np.ndarray:
        """The position in `frequencies` of each eigenvalue."""
        return np.searchsorted(self.frequencies, np.add(values, SAME / 2), side="right") - 1

    def analyse(self, signal: np.ndarray) -> np.ndarray:
        """Uᵀ f, from `[nodes, channels]` to `[len(values), channels]`."""
        pieces = _split(self.gather.T @ signal, [block.shape[0] for block in self.blocks])
        return np.concatenate([block.T @ piece for block, piece in zip(self.blocks, pieces, strict=True)])

    def synthesise(self, amplitudes: np.ndarray) -> np.ndarray:
        """U f̂, from `[len(values), channels]` to `[nodes, channels]`."""
        pieces = _split(amplitudes, [block.shape[1] for block in self.blocks])
        products = [block @ piece for block, piece in zip(self.blocks, pieces, strict=True)]
        return self.gather @ np.concatenate(products)

    def apply(self, gains: np.ndarray, signal: np.ndarray) -> np.ndarray:
        """g(L) f, for a `[nodes, channels]` signal and the value of g at each of `frequencies`."""
        gain_at_one = gains[self.eigenspace(1.0)] if self.ones else 0.0
        differences = gains[self.eigenspace(self.values), None] - gain_at_one
        return gain_at_one * signal + self.synthesise(differences * self.analyse(signal))

    def to_arrays(self) -> Arrays:
        arrays = {
            "data": self.gather.data,
            "indices": self.gather.indices,
            "indptr": self.gather.indptr,
            "shape": np.array(self.gather.shape),
            "values": self.values,
        }
        for i, block in enumerate(self.blocks):
            arrays[f"block{i}"] = block
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, exact: bool) -> "Eigenbasis":
        gather = sp.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), tuple(arrays["shape"]))
        block_count = sum(name.startswith("block") for name in arrays)
        blocks = tuple(arrays[f"block{i}"] for i in range(block_count))
        return cls(gather, blocks, arrays["values"], exact)


def _split(rows: np.ndarray, sizes: list[int]) -> list[np.ndarray]:
    return np.split(rows, np.cumsum(sizes)[:-1])
