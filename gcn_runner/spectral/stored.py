"""A response as numbers, for a checkpoint: a polynomial's coefficients, or else a fine table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gcn_runner.files import Arrays
from gcn_runner.spectral import chebyshev
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.learned import NUMBERS, PREFIX, LearnedResponse
from gcn_runner.spectral.response import Response

TABLE_POINTS = 4097


def table_grid(lam: np.ndarray) -> np.ndarray:
    """The frequencies of a table: evenly spaced ones, and a graph's own `lam`, where it has to be exact."""
    return np.union1d(np.linspace(0, 2, TABLE_POINTS), lam)


def filter_arrays(filter: Filter, lam: np.ndarray) -> Arrays:
    """The filter as training found it, on a graph where it is read at `lam`."""
    if filter.basis is None:
        return {}
    if filter.degree is None:
        grid = table_grid(lam)
        arrays = {"grid": grid, "table": filter.sample(grid)}
    else:
        arrays = {"coefficients": filter.coefficients}
    if filter.learned:
        for name, start in filter.learned.start.items():
            arrays[PREFIX + name] = start.ravel()
    return arrays


def stored_basis(arrays: Arrays, weights: Mapping[str, np.ndarray] | None = None) -> Response | None:
    """The inverse of `filter_arrays`. With a run's `weights`, it is the response that the run learned.

    A table is linear between its points.
    """
    numbers = _numbers(arrays)
    if numbers is None:
        return None
    if weights and PREFIX + NUMBERS in weights:
        numbers = weights[PREFIX + NUMBERS].reshape(numbers.shape).astype(np.float64)
    if "grid" in arrays:
        return lambda lam: [np.interp(lam, arrays["grid"], term) for term in numbers.T]
    return lambda lam: chebyshev.evaluate(numbers, lam).T


def stored_learning(arrays: Arrays) -> LearnedResponse | None:
    """Stands in for a function with learned arguments, by reading each run's numbers from its weights."""
    start = {key.removeprefix(PREFIX): values for key, values in arrays.items() if key.startswith(PREFIX)}
    numbers = _numbers(arrays)
    if not start or numbers is None:
        return None

    def function(lam: Any, **arguments: Any) -> Any:
        """From tensors to a tensor. Nothing trains on it, so it needs no gradient."""
        response = stored_basis(arrays, {PREFIX + NUMBERS: arguments[NUMBERS].numpy(force=True)})
        assert response is not None
        return lam.new_tensor(np.array(response(lam.numpy(force=True))))

    return LearnedResponse(function, start | {NUMBERS: numbers})


def _numbers(arrays: Arrays) -> np.ndarray | None:
    return arrays.get("coefficients", arrays.get("table"))
