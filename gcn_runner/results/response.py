"""The frequency response that a run learned."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from gcn_runner.errors import UserError
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.settings.model import Design

MOST_CHANNELS = 8


def learned_response(checkpoint: Checkpoint) -> dict[str, Any]:
    """Each filtering layer's response, as the mean and deviation over the runs.

    With scalars it is Σ_m θ_m b_m(λ), for each of the first channels if they have their own. With a matrix for each
    term it is ‖Σ_m b_m(λ) W_m‖, over its peak.
    """
    filter, design, lambda_max = checkpoint.filter, checkpoint.design, checkpoint.index.lambda_max
    if filter is None or lambda_max is None or design.network == "dagnn":
        raise UserError(f"{design.name} has no frequency response to draw: no one filter serves all its nodes.")
    if filter.basis is None:
        lam, basis = checkpoint.constants["frequencies"], None
    else:
        lam = np.linspace(0, lambda_max, 201)
        basis = filter.sample(2 * lam / lambda_max)
    curves = defaultdict(list)
    for _, weights in checkpoint.runs():
        for layer in _filtering_layers(design):
            if (theta := weights.get(f"{layer}.theta")) is not None:
                theta = theta.clip(0) if filter.nonnegative else theta
                gains = theta if basis is None else basis @ theta
                for c, own in enumerate(gains.reshape(len(lam), -1).T[:MOST_CHANNELS]):
                    curves[f"{layer + 1}" + f", channel {c}" * filter.per_channel].append(own)
            else:
                assert basis is not None
                w = weights[f"{layer}.weight"]
                w = w.reshape(len(w), filter.terms, -1).astype(np.float64)
                norm = np.sqrt(((basis @ np.einsum("imj,inj->mn", w, w)) * basis).sum(axis=1).clip(0))
                curves[f"{layer + 1}"].append(norm / (norm.max() or 1))
    return {
        "model": design.name,
        "kind": "norm" if filter.theta is None else "gain",
        "self_loops": filter.self_loops,
        "lambda": lam.tolist(),
        "layers": {
            name: {"mean": np.mean(own, axis=0).tolist(), "std": np.std(own, axis=0).tolist()}
            for name, own in curves.items()
        },
    }


def _filtering_layers(design: Design) -> Sequence[int]:
    """In GCNII and GRAND the filter is fixed, so one layer stands for all."""
    if design.network in ("gcn2", "grand"):
        return [0]
    return design.filtering_layers if design.network == "stack" else range(design.layers)
