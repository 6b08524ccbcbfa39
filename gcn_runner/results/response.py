"""The frequency response that a run learned."""

from collections import defaultdict
from typing import Any

import numpy as np

from gcn_runner.errors import UserError
from gcn_runner.files import Arrays
from gcn_runner.nn.architectures import traits_of
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.learned import NUMBERS, PREFIX
from gcn_runner.spectral.response import Response, sample
from gcn_runner.spectral.stored import stored_basis

MOST_CHANNELS = 8
CURVE_POINTS = 201


def learned_response(checkpoint: Checkpoint) -> dict[str, Any]:
    """Each filtering layer's response, as the mean and deviation over the runs, and any learned arguments."""
    filter = checkpoint.filter
    design = checkpoint.design
    lambda_max = checkpoint.index.lambda_max
    layers = traits_of(design).response_layers(design)
    if filter is None or lambda_max is None or not layers:
        raise UserError(f"{design.name} has no frequency response to draw: no one filter serves all its nodes.")
    lam = checkpoint.constants["frequencies"] if filter.basis is None else np.linspace(0, lambda_max, CURVE_POINTS)
    curves = defaultdict(list)
    arguments = defaultdict(list)
    for run in checkpoint.trained_runs():
        weights = run.weights
        response = stored_basis(checkpoint.constants, weights)
        basis = None if response is None else sample(response, 2 * lam / lambda_max)
        for layer in layers:
            for name, curve in _layer_curves(filter, basis, weights, layer).items():
                curves[name].append(curve)
        for key, values in weights.items():
            if key.startswith(PREFIX) and key != PREFIX + NUMBERS:
                arguments[key.removeprefix(PREFIX)].append(values)
    record: dict[str, Any] = {
        "model": design.name,
        "kind": "gain" if filter.matrices == 1 else "norm",
        "self_loops": filter.self_loops,
        "lambda": lam.tolist(),
        "layers": {name: _mean_and_deviation(by_run) for name, by_run in curves.items()},
    }
    if arguments:
        record["arguments"] = {name: _mean_and_deviation(by_run) for name, by_run in arguments.items()}
        if filter.terms == 1 and not filter.has_scalars:
            record["start"] = filter.sample(2 * lam / lambda_max)[:, 0].tolist()
    return record


def first_trained_response(checkpoint: Checkpoint) -> Response:
    """That of the first run's first filtering layer: its terms or, with scalars, their sum in the first channel.

    It is read at 2λ/λmax, as any filter is. A free response is linear between the graph's eigenvalues.
    """
    filter = checkpoint.filter
    assert filter is not None
    weights = next(checkpoint.trained_runs()).weights
    first_layer = traits_of(checkpoint.design).response_layers(checkpoint.design)[0]
    basis = stored_basis(checkpoint.constants, weights)
    theta = weights.get(f"{first_layer}.theta")
    if theta is None:
        assert basis is not None
        return basis
    scalars = theta[:, 0] if filter.per_channel else theta
    if filter.nonnegative:
        scalars = scalars.clip(0)
    if basis is None:
        return lambda lam: np.interp(lam, checkpoint.constants["frequencies"], scalars)
    return lambda lam: sample(basis, lam) @ scalars


def _layer_curves(filter: Filter, basis: np.ndarray | None, weights: Arrays, layer: int) -> dict[str, np.ndarray]:
    """One run's response in one layer, by the name of its curve. `basis` is b_m(λ), as `[points, terms]`.

    With scalars it is Σ_m θ_m b_m(λ), for each of the first channels if they have their own.
    """
    name = str(layer + 1)
    theta = weights.get(f"{layer}.theta")
    if theta is None:
        assert basis is not None
        if filter.terms == 1:
            return {name: basis[:, 0]}
        return {name: _relative_norm(basis, weights[f"{layer}.weight"])}
    if filter.nonnegative:
        theta = theta.clip(0)
    gains = theta if basis is None else basis @ theta
    if not filter.per_channel:
        return {name: gains}
    return {f"{name}, channel {channel}": curve for channel, curve in enumerate(gains.T[:MOST_CHANNELS])}


def _relative_norm(basis: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """‖Σ_m b_m(λ) W_m‖ over its peak, where the W_m stand side by side in `weight`.

    Its square is Σ_mn b_m(λ) b_n(λ) ⟨W_m, W_n⟩, which needs no matrix for each λ.
    """
    terms = basis.shape[1]
    matrices = weight.reshape(len(weight), terms, -1).astype(np.float64)
    inner_products = np.einsum("imj,inj->mn", matrices, matrices)
    squares = ((basis @ inner_products) * basis).sum(axis=1)
    norms = np.sqrt(squares.clip(0))
    return norms / (norms.max() or 1)


def _mean_and_deviation(by_run: list[np.ndarray]) -> dict[str, list[float]]:
    return {"mean": np.mean(by_run, axis=0).tolist(), "std": np.std(by_run, axis=0).tolist()}
