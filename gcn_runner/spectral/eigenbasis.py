"""The eigenvectors of a normalized Laplacian, in a compact form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from gcn_runner.files import Arrays

# In float64, copies of an eigenvalue differ by about 1e-15. Distinct ones on Cora differ by over 1e-6.
SAME = 1e-9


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
        return self.spectrum[np.diff(self.spectrum, prepend=-1) > SAME]

    def eigenspace(self, values: np.ndarray | float) -> np.ndarray:
        """The position in `frequencies` of each eigenvalue."""
        return np.searchsorted(self.frequencies, np.add(values, SAME / 2), side="right") - 1

    def analyse(self, signal: np.ndarray) -> np.ndarray:
        """Uᵀ signal."""
        pieces = np.split(self.gather.T @ signal, np.cumsum([len(block) for block in self.blocks])[:-1])
        return np.concatenate([block.T @ piece for block, piece in zip(self.blocks, pieces, strict=True)])

    def synthesise(self, amplitudes: np.ndarray) -> np.ndarray:
        """U amplitudes."""
        pieces = np.split(amplitudes, np.cumsum([block.shape[1] for block in self.blocks])[:-1])
        return self.gather @ np.concatenate([b @ piece for b, piece in zip(self.blocks, pieces, strict=True)])

    def apply(self, gains: np.ndarray, signal: np.ndarray) -> np.ndarray:
        """g(L) signal, for a `[nodes, channels]` signal and the value of g at each of `frequencies`."""
        rest = gains[self.eigenspace(1.0)] if self.ones else 0.0
        own = gains[self.eigenspace(self.values), None] - rest
        return rest * signal + self.synthesise(own * self.analyse(signal))

    def to_arrays(self) -> Arrays:
        q = self.gather
        parts = {"data": q.data, "indices": q.indices, "indptr": q.indptr, "shape": np.array(q.shape)}
        return parts | {"values": self.values} | {f"block{i}": block for i, block in enumerate(self.blocks)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, exact: bool) -> "Eigenbasis":
        gather = sp.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), tuple(arrays["shape"]))
        blocks = tuple(arrays[f"block{i}"] for i in range(sum(name.startswith("block") for name in arrays)))
        return cls(gather, blocks, arrays["values"], exact)
