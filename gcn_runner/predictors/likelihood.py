"""The loss of some labelled items, with the derivatives that a fit needs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gcn_runner.targets.families import Family

LEAST_TOTAL = 1e-12  # of a column's weights, so that one with no known value has the mean 0


@dataclass(frozen=True, eq=False)
class Likelihood:
    """L(z) = Σ w · loss(z, y), over the cells of `[items, outputs]`. A blank has the weight 0."""

    family: Family
    values: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, family: Family, values: np.ndarray, weights: np.ndarray | float = 1.0) -> Self:
        return cls(family, np.nan_to_num(values), np.where(np.isnan(values), 0.0, weights))

    def mean_values(self) -> np.ndarray:
        """`[1, outputs]`: the constant means with the lowest loss."""
        totals = self.weights.sum(axis=0, keepdims=True)
        return (self.weights * self.values).sum(axis=0) / totals.clip(LEAST_TOTAL)

    def loss(self, outputs: np.ndarray) -> float:
        return float((self.weights * self.family.losses(outputs, self.values)).sum())

    def mean_loss(self, outputs: np.ndarray) -> float:
        return self.loss(outputs) / len(self.values)

    def gradients(self, outputs: np.ndarray) -> np.ndarray:
        """∂L/∂z = w (μ - y)."""
        return self.weights * (self.family.means(outputs) - self.values)

    def curvatures(self, outputs: np.ndarray) -> np.ndarray:
        """∂²L/∂z² = w Var(y | z), for each output alone."""
        return self.weights * self.family.variances(self.family.means(outputs))
