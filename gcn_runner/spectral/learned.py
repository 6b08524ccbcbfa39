"""A response whose own arguments are learned, such as the time t in exp(-tλ)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

# Among a model's weights, the argument t is "learned.t". A checkpoint runs no code, so it holds each run's
# response as numbers too: a polynomial's coefficients, or else a table.
PREFIX = "learned."
NUMBERS = "response as numbers"  # the name of no function's argument


@dataclass(frozen=True, eq=False)
class LearnedResponse:
    """A `function` of λ and of some arguments, all float64 tensors, and the values that those `start` with."""

    function: Callable[..., Any]
    start: Mapping[str, np.ndarray]

    def values_in(self, weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The arguments among one run's weights."""
        return {name: weights[PREFIX + name].reshape(start.shape) for name, start in self.start.items()}
