"""What a graph says of a pair of nodes before anything is learned. Â is its adjacency matrix as a GCN normalizes it."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_runner.data import pairs
from gcn_runner.ops.autograd import Ops, Product
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.operands import Sparse
from gcn_runner.spectral.laplacian import normalized_adjacency
from gcn_runner.spectral.subspace import leading_subspace

SIGNATURE = 128  # channels
HOPS = (0, 1, 2, 4)
HUB = 64  # neighbours. A walk through a node with more says little, and there are too many to count
WALK_SCALE = 300  # a walk through nodes with a few neighbours each weighs about 1/300
LEAST_LENGTH = 1e-12  # so that a row of zeros stays one
STRUCTURAL = 5  # columns
COLUMNS = STRUCTURAL + len(HOPS) ** 2


def signatures_of(features: np.ndarray | sp.csr_array) -> np.ndarray:
    """`[nodes, channels]`: short rows whose cosines say how alike the nodes' features are.

    A feature that n of the N nodes have counts 1 + ln((1 + N) / (1 + n)) times. The rows are then brought to length 1,
    projected on their leading directions, and centred. Identity features become random rows.
    """
    nodes, width = features.shape
    rarities = 1 + np.log((1 + nodes) / (1 + (features != 0).sum(axis=0)))
    rows = features @ sp.diags_array(rarities.astype(np.float32))
    lengths = np.sqrt((rows * rows).sum(axis=1))
    rows = sp.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ rows
    directions = leading_subspace(rows, SIGNATURE) if width > SIGNATURE else np.eye(width, dtype=np.float32)
    signatures = rows @ directions
    return signatures - signatures.mean(axis=0)


class Evidence:
    """Of one set of edges. No column depends on which end of a pair comes first."""

    def __init__(self, adjacency: sp.csr_array, signatures: Tensor, backend: Backend) -> None:
        self.neighbours = pairs.neighbourhoods(adjacency)
        self._signatures = signatures
        self._backend = backend
        self._degrees = np.diff(self.neighbours.indptr)
        self._step = normalized_adjacency(adjacency, self_loops=1.0).astype(f"f{backend.dtype.itemsize}")
        past_no_hub = sp.diags_array((self._degrees <= HUB).astype(np.float32))
        self._middle_step = sp.csr_array(past_no_hub @ self._step @ past_no_hub)
        self._profiles: Tensor | None = None

    def of(self, ops: Ops, sources: np.ndarray, targets: np.ndarray, common: sp.csr_array) -> Tensor:
        """`[pairs, COLUMNS]`, given the pairs' `common_neighbours`."""
        structure = self._backend.tensor(self._structure(sources, targets, common))
        return torch.cat([structure, self._likeness(ops, sources, targets)], dim=1)

    def _structure(self, sources: np.ndarray, targets: np.ndarray, common: sp.csr_array) -> np.ndarray:
        """ln(1 + ·) of the common neighbours, Adamic-Adar, the lower and the higher degree, and (Â³)_uv past no hub."""
        degrees = np.sort([self._degrees[sources], self._degrees[targets]], axis=0)
        adamic_adar = common @ pairs.rarities(self.neighbours)
        walks = ((self._step[sources] @ self._middle_step) * self._step[targets]).sum(axis=1)
        return np.log1p(np.column_stack([np.diff(common.indptr), adamic_adar, *degrees, WALK_SCALE * walks]))

    def _likeness(self, ops: Ops, sources: np.ndarray, targets: np.ndarray) -> Tensor:
        """C_jk = cos((Â^j S)_u, (Â^k S)_v) for the signatures S. The greater of C_jk and C_kj is above the diagonal."""
        profiles = self.profiles(ops)
        of_sources = profiles.index_select(0, self._backend.tensor(sources))
        of_targets = profiles.index_select(0, self._backend.tensor(targets))
        cosines = of_sources @ of_targets.mT
        ordered = torch.maximum(cosines, cosines.mT).triu() + torch.minimum(cosines, cosines.mT).tril(-1)
        return ordered.flatten(1)

    def profiles(self, ops: Ops) -> Tensor:
        """`[nodes, hops, channels]`: the rows of Â^k S for each k of `HOPS`, at length 1."""
        if self._profiles is None:
            step = Sparse(self._step, np.arange(len(self._degrees)))
            smoothed = [self._signatures[None]]
            for _ in range(HOPS[-1]):
                smoothed.append(ops.multiply(Product(step, smoothed[-1])))
            self._profiles = torch.stack([smoothed[hops][0] for hops in HOPS], dim=1)
            self._profiles /= self._profiles.norm(dim=2, keepdim=True).clamp(min=LEAST_LENGTH)
        return self._profiles
