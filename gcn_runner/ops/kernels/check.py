"""Whether the kernels agree with their twins, as compiled for this processor. Compilers have faults too."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_runner.ops.dropout import WORD_COUNT, Draw, Dropout
from gcn_runner.ops.kernels.host import Kernels
from gcn_runner.ops.kernels.workspace import Workspace
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import Affine, Finish, Gate, Primitives, Rates
from gcn_runner.ops.twins import Twins

SEEDS = 3
NODES = 70
WIDTHS = (7, 24, 48, 83)  # each takes vectors of another length, and most leave the last one partly filled
ORDER = 2
TOLERANCE = 1e-3


@torch.no_grad()
def agree() -> bool:
    twins = Twins(torch.device("cpu"), torch.float32)
    with Workspace(threads=1) as workspace:
        kernels = Kernels(workspace)
        for width in WIDTHS:
            for actual, expected in zip(_results(kernels, width), _results(twins, width), strict=True):
                if not torch.allclose(actual, expected, rtol=TOLERANCE, atol=TOLERANCE):
                    return False
    return True


def _symmetric_matrix(rng: np.random.Generator) -> Sparse:
    is_stored = rng.random((NODES, NODES)) < 0.25
    entries = rng.standard_normal((NODES, NODES), np.float32) * is_stored / 8
    return Sparse(sp.csr_array(entries + entries.T), np.arange(NODES))


def _results(primitives: Primitives, width: int) -> list[Tensor]:
    """What every primitive gives in a second epoch, which the kernels replay."""
    rng = np.random.default_rng(0)

    def random(*shape: int) -> Tensor:
        return torch.from_numpy(rng.random(shape, np.float32) - 0.4)

    matrix = _symmetric_matrix(rng)
    sizes = [NODES] * (ORDER + 1)
    draw = Draw.of(np.arange(SEEDS))
    dropout = Dropout(draw, site=1, rate=0.4, node_rate=0.2)
    gate = Gate(relu=True, dropout=dropout, nodes=matrix.nodes)
    x = random(SEEDS, NODES, width)
    y = random(SEEDS, NODES, width)
    z = random(SEEDS, NODES, 1, width)
    coefs = random(SEEDS, ORDER + 1, 1, width)
    factors = random(SEEDS, width)
    square_matrices = random(SEEDS, width, width)
    finish = Finish(y=y, c=factors, gate=gate)
    labels = torch.arange(NODES) % width
    shares = torch.ones(NODES)
    weights = random(SEEDS, NODES, width)
    mean = random(SEEDS, NODES, width)
    square = random(SEEDS, NODES, width).abs()
    penalty = torch.zeros(SEEDS)

    def step() -> list[Tensor]:
        product, saved = primitives.sparse_product(matrix, x, dropout)
        primitives.adam(weights, x, mean, square, draw.clock, Rates(lr=0.1, decay=0.01), penalty)
        dz, dcoefs = primitives.clenshaw_t(matrix, sizes, y, coefs, z)
        assert dcoefs is not None
        return [
            product,
            primitives.sparse_product_t(saved, y),
            primitives.sparse_product(matrix, x, None, finish)[0],
            primitives.matmul(x, y.mT),
            primitives.matmul(x, square_matrices, finish),
            primitives.matmul(x.mT, y),
            primitives.combine(Affine(NODES, x=x, a=factors, y=y, b=0.5, c=factors), gate),
            primitives.combine(Affine(NODES, x), gate),
            primitives.combine(Affine(NODES, x), gate, sign=y),
            primitives.column_sums(x, y, centre=factors),
            primitives.clenshaw(matrix, sizes, z, coefs),
            dz,
            dcoefs,
            *primitives.cross_entropy(x, labels, shares),
            *primitives.disagreement(torch.stack([x, y], 1), temperature=0.5),
            primitives.random_words(draw, site=2, positions=matrix.nodes) / WORD_COUNT,
            weights,
            penalty,
        ]

    repeated = primitives.repeated(step)
    draw.clock[0] = 1
    repeated()
    draw.clock[0] = 2
    return [result.clone() for result in repeated()]
