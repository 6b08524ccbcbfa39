"""The directions in which the rows of a matrix are largest."""

import numpy as np
import scipy.sparse as sp

POWER_STEPS = 4


def leading_subspace(matrix: np.ndarray | sp.csr_array, count: int) -> np.ndarray:
    """`[columns, count]`, orthonormal, by the subspace iteration Q ← qr(Mᵀ M Q) (Halko et al. 2011).

    It spans about what the first right singular vectors of M do.
    """
    directions = np.random.default_rng(0).standard_normal((matrix.shape[1], count), np.float32)
    for _ in range(POWER_STEPS):
        directions, _ = np.linalg.qr(matrix.T @ (matrix @ directions))
    return directions
