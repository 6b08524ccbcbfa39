"""How outputs stand for labels, as in a generalized linear model.

Labels come as *values* y, `[items, outputs]`, with NaN for a blank. Outputs z estimate them by their *means* μ(z).
In every family the loss has the gradient μ - y in z, and the curvature Var(y | z). So a predictor that is
written in these terms serves every problem.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import expit, log_softmax, logit, softmax

LEAST_PROBABILITY = 1e-12


class Family(ABC):
    @abstractmethod
    def means(self, outputs: np.ndarray) -> np.ndarray:
        """μ(z)."""

    @abstractmethod
    def outputs(self, means: np.ndarray) -> np.ndarray:
        """The z with these means. Estimates that are no possible means are first moved to ones that are."""

    @abstractmethod
    def variances(self, means: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def losses(self, outputs: np.ndarray, values: np.ndarray) -> np.ndarray:
        """-log p(y | z) up to a constant, by cell. An item's loss is the sum of its row."""

    def guesses(self, means: np.ndarray) -> np.ndarray:
        """The likeliest values."""
        return means

    def balancing(self, values: np.ndarray, training_values: np.ndarray) -> np.ndarray:
        """Weights for the cells of `values`, with which every answer counts alike over the training items."""
        return np.ones_like(values)

    def loss(self, outputs: np.ndarray, values: np.ndarray) -> float:
        """The mean over the items."""
        return float(np.nansum(self.losses(outputs.astype(np.float64), values)) / len(values))


class Probabilities(Family):
    """Its means are the chances that values are 1."""

    def variances(self, means: np.ndarray) -> np.ndarray:
        return means * (1 - means)

    @abstractmethod
    def forecasts(self, outputs: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities that a person would act on, and for each whether it came true."""


class Categorical(Probabilities):
    """A row of values has a single 1. μ = softmax(z)."""

    def means(self, outputs: np.ndarray) -> np.ndarray:
        return softmax(outputs, axis=1)

    def outputs(self, means: np.ndarray) -> np.ndarray:
        return log_softmax(np.log(means.clip(LEAST_PROBABILITY)), axis=1)

    def forecasts(self, outputs: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of each item's likeliest class."""
        return self.means(outputs).max(axis=1), values[np.arange(len(values)), outputs.argmax(axis=1)]

    def losses(self, outputs: np.ndarray, values: np.ndarray) -> np.ndarray:
        return -values * log_softmax(outputs, axis=1)

    def guesses(self, means: np.ndarray) -> np.ndarray:
        return (means.argmax(axis=1)[:, None] == np.arange(means.shape[1])).astype(means.dtype)

    def balancing(self, values: np.ndarray, training_values: np.ndarray) -> np.ndarray:
        sizes = training_values.sum(axis=0).clip(1)
        return (values / sizes).sum(axis=1, keepdims=True) * sizes.mean()


class Bernoulli(Probabilities):
    """Each value is 0 or 1. μ = 1 / (1 + exp(-z))."""

    def means(self, outputs: np.ndarray) -> np.ndarray:
        return expit(outputs)

    def outputs(self, means: np.ndarray) -> np.ndarray:
        return logit(means.astype(np.float64).clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))

    def forecasts(self, outputs: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.means(outputs).ravel(), values.ravel()

    def losses(self, outputs: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, outputs) - values * outputs

    def guesses(self, means: np.ndarray) -> np.ndarray:
        return means.round()

    def balancing(self, values: np.ndarray, training_values: np.ndarray) -> np.ndarray:
        having = training_values.sum(axis=0).clip(1)
        lacking = (1 - training_values).sum(axis=0).clip(1)
        return (values / having + (1 - values) / lacking) * len(training_values) / 2


class Gaussian(Family):
    """The values are standardized numbers. μ = z."""

    def means(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def outputs(self, means: np.ndarray) -> np.ndarray:
        return means

    def variances(self, means: np.ndarray) -> np.ndarray:
        return np.ones_like(means)

    def losses(self, outputs: np.ndarray, values: np.ndarray) -> np.ndarray:
        return (outputs - values) ** 2 / 2
