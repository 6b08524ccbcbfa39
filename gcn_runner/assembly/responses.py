"""A model's response as a fixed filter, for `task=spectrum` to study."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gcn_runner.assembly.models import blueprint_of
from gcn_runner.nn.architectures import traits_of
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.response import first_trained_response
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter


@dataclass(frozen=True, eq=False)
class ModelResponse:
    """The `filter` learns nothing: any scalars are multiplied in, which leaves one term."""

    model: str
    filter: Filter
    tolerance: float
    is_trained: bool

    @property
    def identity(self) -> list[Any]:
        filter = self.filter
        response = filter.sample(np.linspace(0, 2, 257)).round(8) + 0.0  # which turns -0.0 into 0.0
        shape = [filter.degree, filter.fit_order, filter.self_loops, filter.lambda_max]
        return [self.model, self.tolerance, *shape, response]


def chosen_response(settings: Settings) -> ModelResponse | None:
    """The response with which the model starts. None for a torch module, or any model that has no one filter."""
    model = settings.effective_model
    if model.filter is None:
        return None
    blueprint = blueprint_of(model, settings.config_dirs)
    design = blueprint.design
    filter = blueprint.filter
    if filter is None or design.portfolio or not traits_of(design).response_layers(design):
        return None
    fixed = replace(filter, theta=None, per_channel=False, gains=None, eta=(), learned=None)
    if filter.basis is None:
        if not callable(filter.theta):  # it starts at random
            return None
        fixed = replace(fixed, basis=filter.theta)
    elif filter.has_scalars:
        scalars = _starting_scalars(filter)
        fixed = replace(fixed, basis=lambda lam: filter.sample(lam) @ scalars)
    return ModelResponse(design.name, fixed, design.tolerance, is_trained=False)


def trained_response(checkpoint: Checkpoint) -> ModelResponse:
    """That of a checkpoint's first run, in its first filtering layer."""
    stored = checkpoint.filter
    assert stored is not None
    filter = Filter(first_trained_response(checkpoint), stored.degree, stored.self_loops, stored.lambda_max)
    return ModelResponse(checkpoint.design.name, filter, checkpoint.design.tolerance, is_trained=True)


def _starting_scalars(filter: Filter) -> np.ndarray:
    """θ ⊙ gains(η), as `[terms]`."""
    scalars = np.ones(filter.terms) if filter.theta is None else np.array(filter.theta, np.float64)
    if filter.nonnegative:
        scalars = scalars.clip(0)
    if filter.gains:
        import torch

        scalars = scalars * filter.gains(torch.tensor(filter.eta, dtype=torch.float32)).numpy(force=True)
    return scalars
