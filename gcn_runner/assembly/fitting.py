"""Says how well a polynomial stands for a response: before training, and once its arguments are learned."""

import logging
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gcn_runner.errors import UserError
from gcn_runner.results.metrics import FitRecord
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.fit import HIGHEST_ORDER, lowest_order, miss_of, series
from gcn_runner.spectral.learned import NUMBERS
from gcn_runner.spectral.response import Response
from gcn_runner.training.records import Chunk, Outcome

log = logging.getLogger(__name__)

Arguments = Mapping[str, Any]  # one run's learned values


class Drift(NamedTuple):
    """A learned response, and the error that the polynomial has for it."""

    arguments: Arguments
    response: Response
    error: float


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


def with_learned_arguments(chunk: Chunk, filter: Filter | None) -> list[Outcome]:
    """The chunk's outcomes, each with the arguments that it learned. A run that diverged has None for each."""
    if filter is None or filter.learned is None:
        return chunk.outcomes
    outcomes = []
    for place, outcome in enumerate(chunk.outcomes):
        weights = {name: values[place] for name, values in chunk.weights.items()}
        learned = {}
        for name, value in filter.learned.values_in(weights).items():
            is_usable = not outcome.diverged and np.isfinite(value).all()
            learned[name] = value.tolist() if is_usable else None
        outcomes.append(replace(outcome, learned=learned))
    return outcomes


def fit_record(filter: Filter, tolerance: float, outcomes: Iterable[Outcome]) -> FitRecord | None:
    """None for a filter that is not fitted."""
    runs = [outcome.learned for outcome in outcomes if outcome.learned and None not in outcome.learned.values()]
    error = checked_error(filter, tolerance, runs)
    return FitRecord(order=filter.fit.order, error=error) if filter.fit else None


def checked_error(filter: Filter, tolerance: float, runs: Iterable[Arguments]) -> float:
    """A polynomial's largest error, at the start or with any run's learned arguments. It warns if that has drifted.

    The order was chosen for the starting values, and a steeper response needs a higher one.
    """
    from gcn_runner.propagation.learned import response_at  # which imports torch

    starting_error = filter.fit.miss.error if filter.fit else 0.0
    if filter.learned is None or filter.degree is None:
        return starting_error
    drifts = []
    for arguments in runs:
        response = response_at(filter.learned, arguments)
        error = _error(filter, response)
        if math.isinf(error):
            log.warning("With the learned %s, the response is not finite on [0, 2].", _spelled(arguments))
        elif error > starting_error:
            drifts.append(Drift(arguments, response, error))
    if not drifts:
        return starting_error
    worst = max(drifts, key=lambda drift: drift.error)
    has_jump = filter.fit is not None and filter.fit.has_jump  # of which there was a warning already
    if worst.error > tolerance and not has_jump:
        _warn_of_drift(worst, filter.degree, tolerance)
    return worst.error


def _warn_of_drift(drift: Drift, order: int, tolerance: float) -> None:
    sufficient = lowest_order(drift.response, tolerance)
    cure = f"No order up to {HIGHEST_ORDER} would." if sufficient is None else f"Order {sufficient} would."
    log.warning(
        "With the learned %s, order %d does not meet model.tolerance=%g: it is off by %.2g. %s",
        _spelled(drift.arguments),
        order,
        tolerance,
        drift.error,
        cure,
    )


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
        if name == NUMBERS:
            continue
        numbers = ",".join(f"{number:.3g}" for number in np.ravel(value))
        words.append(f"{name}={numbers}" if np.size(value) == 1 else f"{name}=[{numbers}]")
    return ", ".join(words)
