"""Whether the kernels agree with their twins, as compiled for this processor. Compilers have faults too."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_runner.ops.dropout import Draw, Dropout
from gcn_runner.ops.kernels.host import Kernels
from gcn_runner.ops.kernels.workspace import Workspace
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import Affine, Gate, Primitives, Rates
from gcn_runner.ops.twins import Twins

SEEDS, NODES, WIDTHS = 2, 70, (7, 24, 83)


@torch.no_grad()
def agree() -> bool:
    with Workspace(1) as workspace:
        for width in WIDTHS:
            ours, theirs = (
                _outputs(run, width) for run in (Kernels(workspace), Twins(torch.device("cpu"), torch.float32))
            )
            if not all(torch.allclose(a, b, rtol=1e-3, atol=1e-3) for a, b in zip(ours, theirs, strict=True)):
                return False
    return True


def _outputs(run: Primitives, width: int) -> list[Tensor]:
    """Of every primitive, from a replay."""
    rng, nodes, draw = np.random.default_rng(0), np.arange(NODES), Draw.of(np.arange(SEEDS))
    dense = rng.standard_normal((NODES, NODES), np.float32) * (rng.random((NODES, NODES)) < 0.25)
    matrix, sizes = Sparse(sp.csr_array((dense + dense.T) / 8), nodes), [NODES] * 3
    x, y, w, mean, square = torch.from_numpy(rng.random((5, SEEDS, NODES, width), np.float32) - 0.4)
    dropout, coefs, labels = Dropout(draw, 1, 0.4, 0.2), y[:, :3, None].clone(), torch.from_numpy(nodes % width)
    square, penalty, shares = square.abs(), x.new_zeros(SEEDS), x.new_ones(NODES)

    def step() -> list[Tensor]:
        product, saved = run.sparse_product(matrix, x, dropout)
        run.adam(w, x, mean, square, draw.clock, Rates(0.1, 0.01), penalty)
        dz, dcoefs = run.clenshaw_t(matrix, sizes, y, coefs, x[:, :, None])
        assert dcoefs is not None
        return [
            *(product, run.sparse_product_t(saved, y), run.matmul(x, y.mT), run.matmul(x.mT, y), w, penalty),
            run.combine(Affine(NODES, x, y[:, 0], y, 0.5, x[:, 0]), Gate(True, dropout, nodes)),
            run.combine(Affine(NODES, x), Gate(True, dropout, nodes)),
            run.combine(Affine(NODES, x), Gate(True, dropout, nodes), y),
            run.column_sums(x, y, x[:, 0]),
            *(run.clenshaw(matrix, sizes, x[:, :, None], coefs), dz, dcoefs),
            *run.cross_entropy(x, labels, shares),
            *run.disagreement(torch.stack([x, y], 1), 0.5),
        ]

    repeated = run.repeated(step)
    for draw.clock[0] in (1, 2):
        outputs = repeated()
    return [output.clone() for output in outputs]
