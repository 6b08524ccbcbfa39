"""The frequency response that a run learned."""

from collections import defaultdict
from typing import Any

import numpy as np

from gcn_runner.results.checkpoint import Checkpoint


def learned_response(checkpoint: Checkpoint) -> dict[str, Any]:
    """Each filtering layer's response, as the mean and deviation over the runs.

    With scalars it is Σ_m θ_m b_m(λ). With a matrix for each term it is ‖Σ_m b_m(λ) W_m‖, over its peak.
    """
    filter, model = checkpoint.filter, checkpoint.model
    if filter.basis is None:
        lam, basis = checkpoint.constants["frequencies"], None
    else:
        lam = np.linspace(0, checkpoint.lambda_max, 201)
        basis = filter.sample(2 * lam / checkpoint.lambda_max)
    curves = defaultdict(list)
    for _, weights in checkpoint.runs():
        for layer in range(model.layers) if model.propagate == "each" else [model.layers - 1]:
            if (theta := weights.get(f"{layer}.theta")) is not None:
                theta = theta.clip(0) if filter.nonnegative else theta
                curves[layer].append(theta if basis is None else basis @ theta)
            else:
                assert basis is not None
                w = weights[f"{layer}.weight"]
                w = w.reshape(len(w), filter.terms, -1).astype(np.float64)
                norm = np.sqrt(((basis @ np.einsum("imj,inj->mn", w, w)) * basis).sum(axis=1).clip(0))
                curves[layer].append(norm / (norm.max() or 1))
    return {
        "model": model.name,
        "kind": "norm" if filter.theta is None else "gain",
        "self_loops": filter.self_loops,
        "lambda": lam.tolist(),
        "layers": {
            str(layer + 1): {"mean": np.mean(own, axis=0).tolist(), "std": np.std(own, axis=0).tolist()}
            for layer, own in curves.items()
        },
    }
