"""A frequency response is a function of λ. It returns one term b(λ), or a list of terms b_m(λ)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gcn_runner.errors import UserError

Response = Callable[[np.ndarray], Any]


def terms_of(values: Any) -> list[Any]:
    """What a response returned, as a list of terms."""
    if isinstance(values, list | tuple) or np.ndim(values) == 2:
        return list(values)
    return [values]


def sample(response: Response, lam: np.ndarray) -> np.ndarray:
    """b_m(λ), as `[len(lam), terms]`. A term may be a constant.

    >>> sample(lambda lam: [1, 1 - lam], np.array([0.0, 2.0])).tolist()
    [[1.0, 1.0], [1.0, -1.0]]
    """
    with np.errstate(all="ignore"):
        values = response(lam.copy())
    try:
        columns = [np.broadcast_to(np.asarray(term, np.float64), lam.shape) for term in terms_of(values)]
        table = np.stack(columns, axis=1)
    except (ValueError, TypeError) as error:
        raise UserError("The filter should return a number for each λ, or a list of such arrays.") from error
    finite = np.isfinite(table).all(axis=1)
    if not finite.all():
        raise UserError(f"The filter is not finite at λ = {lam[~finite][0]:.4g}. It has to be, on [0, 2].")
    return table
