"""Turns each seed's learned arguments into the numbers that a pass multiplies by."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.fit import SERIES_POINTS, series_matrix
from gcn_runner.spectral.learned import PREFIX, LearnedResponse
from gcn_runner.spectral.response import Response, terms_of


def sample_in_torch(response: LearnedResponse, lam: Tensor, arguments: Mapping[str, Tensor]) -> Tensor:
    """b_m(λ), as `[len(lam), terms]`, with gradients for the arguments."""
    values = response.function(lam.clone(), **arguments)
    columns = [torch.as_tensor(term, dtype=lam.dtype, device=lam.device) for term in terms_of(values)]
    return torch.stack([column.expand_as(lam) for column in columns], dim=1)


def response_at(response: LearnedResponse, values: Mapping[str, Any]) -> Response:
    """The response for these values of its arguments, as a function of a NumPy array."""

    def in_numpy(lam: np.ndarray) -> list[Any]:
        arguments = {name: torch.tensor(value, dtype=torch.float64) for name, value in values.items()}
        with torch.no_grad():
            terms = terms_of(response.function(torch.from_numpy(lam), **arguments))
        return [term.numpy(force=True) if torch.is_tensor(term) else term for term in terms]

    return in_numpy


@dataclass(frozen=True, eq=False)
class LearnedTable:
    """Maps a model's weights to `[seeds, rows, terms]`, with gradients for the response's arguments.

    The rows are b_m at the frequencies `lam`. With a `series` matrix they are Chebyshev coefficients instead:
    `damping` ⊙ (`series` @ b_m(`lam`)). A fit is linear in the response, so gradients pass through it exactly.
    """

    response: LearnedResponse
    lam: Tensor
    series: Tensor | None = None
    damping: Tensor | float = 1.0

    def __call__(self, weights: Mapping[str, Tensor]) -> Tensor:
        by_seed = {name: weights[PREFIX + name] for name in self.response.start}
        any_argument = next(iter(by_seed.values()))
        tables = []
        for seed in range(len(any_argument)):
            arguments = {}
            for name, start in self.response.start.items():
                arguments[name] = by_seed[name][seed].double().reshape(start.shape)
            tables.append(self._of_one_seed(arguments))
        return torch.stack(tables).to(any_argument.dtype)

    def _of_one_seed(self, arguments: Mapping[str, Tensor]) -> Tensor:
        values = sample_in_torch(self.response, self.lam, arguments)
        if self.series is None:
            return values
        return self.damping * (self.series @ values)


def learned_values(filter: Filter, lam: np.ndarray, device: torch.device) -> LearnedTable | None:
    """The response at `lam`. None for a filter that has no learned arguments."""
    if filter.learned is None:
        return None
    return LearnedTable(filter.learned, torch.tensor(lam, device=device))


def learned_coefficients(filter: Filter, device: torch.device) -> LearnedTable | None:
    """A polynomial's coefficients. None for a filter that has no learned arguments."""
    if filter.learned is None:
        return None
    order = len(filter.coefficients) - 1
    lam = torch.tensor(SERIES_POINTS, device=device)
    series = torch.tensor(series_matrix(order), device=device)
    damping = torch.tensor(filter.fit.damping, device=device) if filter.fit else 1.0
    return LearnedTable(filter.learned, lam, series, damping)
