"""Says how well a polynomial stands for a response: before training, and once its arguments are learned."""

import logging
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gcn_runner.errors import UserError
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.fit import HIGHEST_ORDER, lowest_order, miss_of, series
from gcn_runner.spectral.learned import LearnedResponse
from gcn_runner.spectral.response import Response

log = logging.getLogger(__name__)

Arguments = Mapping[str, Any]  # one run's learned values


def announce_fit(filter: Filter, tolerance: float) -> None:
    fit = filter.fit
    if fit is None:
        return
    error, lam = fit.miss
    miss = f"off by up to {error:.2g} of the response's size, at λ = {lam:.3g}"
    if fit.has_jump:
        log.warning(
            "The response has a jump, which no polynomial can follow. Its fit of order %d is damped (Jackson), "
            "and is %s. A higher K makes the slope there steeper.",
            fit.order,
            miss,
        )
    elif error > tolerance and filter.fit_order is None:
        log.warning(
            "No order up to %d meets model.tolerance=%g. The fit of order %d is %s. K= sets another order.",
            HIGHEST_ORDER,
            tolerance,
            fit.order,
            miss,
        )
    else:
        log.info("The response is fitted by Chebyshev polynomials of order %d, which are %s.", fit.order, miss)


def error_after_learning(filter: Filter, tolerance: float, runs: Iterable[Arguments]) -> float:
    """The polynomial's largest error, at the start or with any run's learned arguments. It warns if that has drifted.

    The order was chosen for the starting values, and a steeper response needs a higher one.
    """
    from gcn_runner.propagation.learned import response_at  # which imports torch

    starting_error = filter.fit.miss.error if filter.fit else 0.0
    if filter.learned is None or filter.degree is None:
        return starting_error
    largest_error = starting_error
    worst_response = None
    for arguments in runs:
        response = response_at(filter.learned, arguments)
        error = _error(filter, response)
        if math.isinf(error):
            log.warning("With the learned %s, the response is not finite on [0, 2].", _spelled(arguments))
        elif error > largest_error:
            largest_error = error
            worst_response = response
            worst_arguments = arguments
    has_jump = filter.fit is not None and filter.fit.has_jump
    if worst_response and largest_error > tolerance and not has_jump:
        order = lowest_order(worst_response, tolerance)
        log.warning(
            "With the learned %s, order %d does not meet model.tolerance=%g: it is off by %.2g. %s",
            _spelled(worst_arguments),
            filter.degree,
            tolerance,
            largest_error,
            f"Order {order} would." if order is not None else f"No order up to {HIGHEST_ORDER} would.",
        )
    return largest_error


def _error(filter: Filter, response: Response) -> float:
    """Infinite for a response that is not finite."""
    assert filter.degree is not None
    damping = filter.fit.damping if filter.fit else 1.0
    try:
        return miss_of(response, damping * series(response, filter.degree)).error
    except UserError:
        return math.inf


def _spelled(arguments: Arguments) -> str:
    """As in "t=2.41"."""
    words = []
    for name, value in arguments.items():
        numbers = np.ravel(value)
        if len(numbers) == 1:
            words.append(f"{name}={numbers[0]:.3g}")
        else:
            words.append(name)
    return ", ".join(words)


def plain_values(learned: LearnedResponse, weights: Mapping[str, np.ndarray], run: int) -> dict[str, Any]:
    """One run's learned arguments as numbers and lists, from weights that have the runs on their first axis."""
    values = learned.values_in({name: by_run[run] for name, by_run in weights.items()})
    return {name: value.tolist() for name, value in values.items()}
